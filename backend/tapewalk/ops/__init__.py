"""Every operation, one module or folder a family."""

from tapewalk.ops import array, core, einsum, fft, linalg, nn, operators
from tapewalk.ops.array import as_array, getitem, setitem
from tapewalk.ops.table import OpFunction, functions_of

__all__ = ["FAMILIES", "FUNCTIONS", "OpFunction", "as_array", "getitem", "setitem"]

_ALL = (core.core, array.array, nn.nn, linalg.linalg, fft.fourier, einsum.contractions)
FAMILIES = {family.name: family for family in _ALL}
FUNCTIONS = functions_of(FAMILIES.values())
operators.install(FUNCTIONS)
