"""The numbers that operations work on: float64 or complex128, bare or inside boxes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from tapewalk.engine.dispatch import Handler

Value: TypeAlias = Any  # a number, a NumPy array, or a Box around a Value
Shape: TypeAlias = tuple[int, ...]
Float64, NdArray, FLOAT64 = np.float64, np.ndarray, np.dtype(float)  # looked up once


class Box:
    """A value that a handler is following. `tapewalk.ops.operators` gives it `+`, `*` and so on."""

    __slots__ = ("handler", "value")
    __array_ufunc__ = None  # makes `array * box` call the box's method and not NumPy's

    handler: Handler
    value: Value

    @property
    def shape(self) -> Shape:
        shape: Shape = self.value.shape
        return shape

    @property
    def dtype(self) -> Any:
        return self.value.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return int(self.value.size)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.value})"


def as_value(x: Value) -> Value:
    """Python's numbers, and arrays of any type, as float64 or complex128. A box stays a box."""
    kind = type(x)
    if kind is Float64 or (kind is NdArray and x.dtype.char in "dD") or isinstance(x, Box):
        return x
    if kind is float or kind is int:
        return Float64(x)
    return np.asarray(x, np.complex128 if np.iscomplexobj(x) else np.float64)[()]


def concrete(x: Value) -> Value:
    """The plain number or array inside any number of boxes."""
    while type(x) is not NdArray and isinstance(x, Box):
        x = x.value
    return x


def shape_of(x: Value) -> Shape:
    return getattr(x, "shape", ())


def is_complex(x: Value) -> bool:
    kind = type(x)
    return kind is not Float64 and (x if kind is NdArray else as_value(x)).dtype.kind == "c"


def zeros_like(x: Value) -> Value:
    return np.zeros_like(as_value(concrete(x)))[()]


def ones_like(x: Value) -> Value:
    return np.ones(shape) if (shape := shape_of(x)) else Float64(1)
