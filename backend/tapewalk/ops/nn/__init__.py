"""The `nn` family: the parts of neural networks, with PyTorch's arguments.

In a rule, `g` is the result's gradient, `d` is a small change in one input, and `y` is the result.
"""

from tapewalk.ops.nn import activations as activations
from tapewalk.ops.nn import convolution as convolution
from tapewalk.ops.nn import cross_entropy as cross_entropy
from tapewalk.ops.nn import losses as losses
from tapewalk.ops.nn import normalizing as normalizing
from tapewalk.ops.nn import pooling as pooling
from tapewalk.ops.nn.family import nn

__all__ = ["nn"]
