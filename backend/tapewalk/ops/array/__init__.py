"""The `array` family: operations that move, combine or multiply whole arrays.

In a rule, `g` is the result's gradient, `d` is a small change in one input, and `y` is the result.
"""

from tapewalk.ops.array import copying as copying
from tapewalk.ops.array import diagonals as diagonals
from tapewalk.ops.array import scans as scans
from tapewalk.ops.array import sorting as sorting
from tapewalk.ops.array.family import array
from tapewalk.ops.array.indexing import getitem, index, index_assign, setitem
from tapewalk.ops.array.joining import as_array
from tapewalk.ops.array.products import matmul
from tapewalk.ops.array.reductions import first_max, first_min

RESHAPING = frozenset({"reshape", "ravel", "squeeze", "expand_dims", "transpose", "swapaxes"})
"""The operations that give the same elements in another shape."""

__all__ = [
    "RESHAPING",
    "array",
    "as_array",
    "first_max",
    "first_min",
    "getitem",
    "index",
    "index_assign",
    "matmul",
    "setitem",
]
