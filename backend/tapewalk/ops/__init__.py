"""Every operation, one module or folder a family."""

from tapewalk.ops import array, core, nn, operators
from tapewalk.ops.array import as_array, getitem, setitem
from tapewalk.ops.table import Function, functions_of

__all__ = ["FAMILIES", "FUNCTIONS", "Function", "as_array", "getitem", "setitem"]

FAMILIES = {family.name: family for family in (core.core, array.array, nn.nn)}
FUNCTIONS = functions_of(FAMILIES.values())
operators.install(FUNCTIONS)
