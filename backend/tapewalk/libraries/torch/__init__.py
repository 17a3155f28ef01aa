"""PyTorch's names, with PyTorch's meanings."""
