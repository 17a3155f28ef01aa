"""The operations, under NumPy's names. Any other name is NumPy's own."""

from typing import Any

import numpy as np

from tapewalk.engine.basics import broadcast_to as _stretched
from tapewalk.numpy import fft as fft
from tapewalk.numpy import linalg as linalg
from tapewalk.numpy._lookup import lookup as _lookup
from tapewalk.ops import as_array as _as_array
from tapewalk.ops import setitem as _setitem
from tapewalk.ops.arguments import holds_boxes as _holds_boxes
from tapewalk.ops.arguments import wholes as _wholes

__getattr__, __dir__ = _lookup(np, globals(), "core", "array", "nn", "einsum")


def array(object: Any, *args: Any, **kwargs: Any) -> Any:
    """`numpy.array`, which also takes lists that hold values being differentiated."""
    return _as_array(object) if _holds_boxes(object) else np.array(object, *args, **kwargs)


def asarray(a: Any, *args: Any, **kwargs: Any) -> Any:
    return _as_array(a) if _holds_boxes(a) else np.asarray(a, *args, **kwargs)


def full(shape: Any, fill_value: Any, *args: Any, **kwargs: Any) -> Any:
    if _holds_boxes(fill_value):
        return _stretched(_as_array(fill_value), _wholes("full", "a length", shape, least=0))
    return np.full(shape, fill_value, *args, **kwargs)


def setitem(x: Any, key: Any, value: Any) -> Any:
    """A copy of `x` in which `x[key]` is `value`."""
    return _setitem(_as_array(x), key, _as_array(value))
