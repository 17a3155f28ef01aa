"""How large a value is. A trace asks it of every array, so the usual cases come first."""

import math

import numpy as np

from tapewalk.engine.values import Value

_SMALL = 4096  # elements, up to which NumPy's cost of a call is most of the time


def is_finite(value: Value) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    if value.size <= _SMALL and value.dtype.char == "d" and math.isfinite(np.vdot(value, value)):
        return True
    return bool(np.isfinite(value).all())


def largest(value: Value) -> float:
    """The largest magnitude in it."""
    if isinstance(value, float):
        return abs(float(value))
    if value.size > _SMALL and value.dtype.kind == "f":  # with no copy
        return float(max(value.max(), -value.min()))
    return float(np.maximum.reduce(np.abs(value), None, initial=0))
