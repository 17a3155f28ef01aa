"""Programs that are sequences of statements, run beside CPython, NumPy and PyTorch."""
