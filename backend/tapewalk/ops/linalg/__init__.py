"""The `linalg` family. Each operation takes one matrix, or a batch of them in its last two axes.

In a rule, `g` is the result's gradient, `d` is a small change in one input, and `y` is the result.
An operation with several results runs once for each, with `result=` naming the one to keep.
"""

from tapewalk.ops.linalg import determinants as determinants
from tapewalk.ops.linalg import inverses as inverses
from tapewalk.ops.linalg import norms as norms
from tapewalk.ops.linalg import spectra as spectra
from tapewalk.ops.linalg import triangular as triangular
from tapewalk.ops.linalg.family import linalg

__all__ = ["linalg"]
