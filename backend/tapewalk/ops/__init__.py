"""Every operation, one module a family."""

from tapewalk.ops import operators as operators
from tapewalk.ops.core import core as _core

FAMILIES = {family.name: family for family in (_core,)}
