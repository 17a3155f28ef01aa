"""PyTorch's names, with PyTorch's meanings."""

from tapewalk.libraries.torch import (  # noqa: F401
    algebra,
    arranging,
    autograd,
    functional,
    layers,
    optimizers,
    tensors,
)
