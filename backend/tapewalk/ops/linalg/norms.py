"""`norm`, of vectors and of matrices. At 0 each has a corner, where its slope is taken as 0."""

import math
from typing import Any, TypeAlias

import numpy as np

from tapewalk.engine.op import Kink
from tapewalk.engine.values import Value, concrete, zeros_like
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import (
    Array,
    Whole,
    choice,
    describe,
    flag,
    given,
    listed,
    many_axes,
    public,
    real_number,
)
from tapewalk.ops.array.products import matmul
from tapewalk.ops.array.reductions import (
    Axis,
    largest,
    over,
    reduction,
    require_elements,
    smallest,
    tied,
    to_the_winners,
    total,
)
from tapewalk.ops.array.shaping import as_row, transpose
from tapewalk.ops.core import absolute, divide_or_zero, equal, logical_or, power, sign, where
from tapewalk.ops.linalg.family import linalg
from tapewalk.ops.linalg.matrices import require_finite
from tapewalk.ops.linalg.spectra import svd

Order: TypeAlias = float | str | None  # None is the square root of the sum of squares
_SPECTRAL = (2, -2, "nuc")


def _norm(x: Value, ord: Any = None, axis: Axis = None, keepdims: bool = False) -> Value:
    if ord is None:
        return np.sqrt(np.square(np.abs(x)).sum(axis, keepdims=keepdims))
    return np.linalg.norm(x, ord, axis, keepdims)


def _extreme_of(d: Value, sizes: Value, axis: Axis, ord: float) -> Value:
    extreme = (largest if ord > 0 else smallest)(sizes, **over(axis))
    return to_the_winners(d, extreme, sizes, axis)


def _vector_scale(d: Value, y: Value, x: Value, axis: Axis, ord: Any) -> Value:
    if ord == 0:  # a count
        return zeros_like(d * x)
    if ord == 1:
        return d * sign(x)
    if math.isinf(ord):
        return _extreme_of(d, absolute(x), axis, ord) * sign(x)
    if np.all(concrete(x)):
        return d * (sign(x) * power(absolute(x) / y, ord - 1))
    flat = logical_or(equal(x, 0), equal(y, 0))
    ratio = where(flat, 1, absolute(x)) / where(flat, 1, y)
    return where(flat, 0, d * (sign(x) * power(ratio, ord - 1)))


def _spectral_slope(x: Value, axes: tuple[int, ...], ord: Any) -> Value:
    order = (*(i for i in range(x.ndim) if i not in axes), *axes)
    moved = order != tuple(range(x.ndim))
    a = transpose(x, axes=order) if moved else x
    u, s, vh = (svd(a, result=result) for result in ("U", "S", "Vh"))
    shares = sign(s) if ord == "nuc" else _extreme_of(sign(s), s, s.ndim - 1, ord)
    slope = matmul(u * as_row(shares), vh)
    return transpose(slope, axes=tuple(np.argsort(order).tolist())) if moved else slope


def _summed_then_compared(axes: tuple[int, ...], ord: Any) -> tuple[int, ...]:
    """The 1-norm of a matrix sums down its columns, and the ∞-norm along its rows."""
    return axes if abs(ord) == 1 else axes[::-1]


def _scale(d: Value, y: Value, x: Value, axis: Axis, ord: Any = None) -> Value:
    if ord is None:
        return d * divide_or_zero(x, y)
    if len(axes := listed(axis, x.ndim)) == 1:
        return _vector_scale(d, y, x, axis, ord)
    if ord in _SPECTRAL:
        return d * _spectral_slope(x, axes, ord)
    summed, compared = _summed_then_compared(axes, ord)
    return _extreme_of(d, total(absolute(x), **over(summed)), compared, ord) * sign(x)


def _sizes(x: Value, axis: Axis, ord: Any) -> tuple[Value, Axis]:
    """The sizes that this norm adds up or chooses among, and the axis along which they lie."""
    if len(axes := listed(axis, x.ndim)) == 1:
        return np.abs(x), axis
    if ord in _SPECTRAL:
        return np.linalg.svd(np.moveaxis(x, axes, (-2, -1)), compute_uv=False), -1
    summed, compared = _summed_then_compared(axes, ord)
    return np.abs(x).sum(summed, keepdims=True), compared


def _at_zero(x: Value, ord: Any = None, axis: Axis = None, **_: object) -> Value:
    at_zero = _norm(x, ord, axis, keepdims=True) == 0
    is_vector = len(listed(axis, x.ndim)) == 1
    if ord in ("nuc", -2) and not is_vector:
        s = _sizes(x, axis, ord)[0]
        return np.any(s <= 1e-14 * s[..., :1])  # a singular value is 0 only to within rounding
    adds_sizes = ord is not None and (-math.inf < ord <= 1 if is_vector else ord not in _SPECTRAL)
    return at_zero | ((x == 0) & adds_sizes)


def _tied(x: Value, ord: Any = None, axis: Axis = None, **_: object) -> Value:
    if ord in (None, "nuc") or (len(listed(axis, x.ndim)) == 1 and math.isfinite(ord)):
        return np.False_
    return np.any(tied(np.max if ord > 0 else np.min, *_sizes(x, axis, ord)))


norm = reduction(
    linalg,
    "norm",
    _norm,
    _scale,
    kinks=[
        Kink(_at_zero, "a length has a corner at 0, where its slope is taken as 0"),
        Kink(_tied, "several parts tie for the size that this norm takes, and share the gradient"),
    ],
    text="‖$0‖",
    latex=r"\left\lVert $0\right\rVert",
    story=["along the direction in which the length grows fastest"],
)


@public(linalg)
def norm_(x: Array, ord: Order = None, axis: Whole = None, keepdims: bool = False) -> Value:
    """The length of a vector along one axis, or a norm of a matrix along two."""
    axes = tuple(range(x.ndim)) if axis is None else many_axes("norm", axis, x.shape)
    if len(axes) not in (1, 2) and (ord is not None or axis is not None):
        message = f"norm works along one axis or two, and was given {len(axes)} of {describe(x)}."
        raise TapewalkError("shape", message, "Choose with axis=, or flatten with ravel(x).")
    along = None if axis is None else axes[0] if len(axes) == 1 else axes
    if (ord := _order(ord, is_matrix=len(axes) == 2)) is not None:
        require_elements("norm", x, along)
        if len(axes) == 2 and ord in _SPECTRAL:
            require_finite("norm", concrete(x))
    return norm(x, **given(ord=ord, axis=along, keepdims=flag("norm", "keepdims", keepdims)))


def _order(ord: Any, is_matrix: bool) -> Order:
    if ord is None:
        return None
    if isinstance(ord, str):
        choice("norm", "a named ord", ord, ("fro", "nuc"))
        if not is_matrix:
            raise TapewalkError("shape", f'norm: ord="{ord}" needs a matrix, not a vector.')
        return None if ord == "fro" else ord
    number = real_number("norm", "ord", ord)
    if math.isnan(number) or (is_matrix and abs(number) not in (1, 2, math.inf)):
        message = (
            f"norm: there is no {'matrix' if is_matrix else 'vector'} norm of order {number:g}."
        )
        raise TapewalkError("math", message, 'A matrix has "fro", "nuc", ±1, ±2 and ±inf.')
    return None if number == 2 and not is_matrix else int(number) if number.is_integer() else number
