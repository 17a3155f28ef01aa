"""Running sums and products, and `prod`. No rule here divides, so zeros need no special case."""

import math

import numpy as np

from tapewalk.engine.basics import conjugate
from tapewalk.engine.op import Op
from tapewalk.engine.values import Value
from tapewalk.ops.arguments import Array, Whole, given, listed, one_axis, public
from tapewalk.ops.array.family import array
from tapewalk.ops.array.reductions import Axis, reducing, reduction
from tapewalk.ops.array.shaping import flip, reshaped, transpose

# Backward, each running operation is the same one run from the far end.


def _cumsum_back(g: Value, x: Value, **axis: int) -> Value:
    return reshaped(flip(cumsum(flip(g, **axis), **axis), **axis), x.shape)


cumsum: Op = array.linear(
    "cumsum",
    np.cumsum,
    _cumsum_back,
    story=["summed from the far end, because each element is part of every later sum"],
)


def _previous(x: Value, axis: int, first: float = 0) -> Value:
    result = np.roll(x, 1, axis)
    np.moveaxis(result, axis, 0)[:1] = first
    return result


def _following(x: Value, axis: int) -> Value:
    return flip(previous(flip(x, axis=axis), axis=axis), axis=axis)


previous: Op = array.general(
    "previous",
    _previous,
    jvp=[lambda d, y, x, axis, first=0: previous(d, axis=axis)],
    vjp=[lambda g, y, x, axis, first=0: _following(g, axis)],
    internal=True,
    text="previous($0)",
    story=["moved one place back"],
)


def _carry(b: Value, a: Value, axis: int, backward: bool = False) -> Value:
    """y[i] = b[i] + a[i] * y[i - 1]. Backward, its transpose: y[i - 1] = b[i - 1] + a[i] * y[i]."""
    result = np.array(b, np.result_type(a, b))
    y, a = np.moveaxis(result, axis, 0), np.moveaxis(a, axis, 0)
    if backward:
        for i in range(len(y) - 1, 0, -1):
            y[i - 1] += a[i] * y[i]
    else:
        for i in range(1, len(y)):
            y[i] += a[i] * y[i - 1]
    return result


def _carry_changes(
    d: Value, y: Value, b: Value, a: Value, axis: int, backward: bool = False
) -> Value:
    change = _following(d * y, axis) if backward else d * previous(y, axis=axis)
    return carry(change, a, axis=axis, backward=backward)


def _carried_back(
    g: Value, y: Value, b: Value, a: Value, axis: int, backward: bool = False
) -> Value:
    return carry(g, conjugate(a), axis=axis, backward=not backward)


def _carry_factors_back(
    g: Value, y: Value, b: Value, a: Value, axis: int, backward: bool = False
) -> Value:
    back = _carried_back(g, y, b, a, axis, backward)
    if backward:
        return previous(back, axis=axis) * conjugate(y)
    return back * conjugate(previous(y, axis=axis))


carry: Op = array.general(
    "carry",
    _carry,
    jvp=[lambda d, y, b, a, **params: carry(d, a, **params), _carry_changes],
    vjp=[_carried_back, _carry_factors_back],
    internal=True,
    text="carry($0, $1)",
    story=[
        "carried the other way, through the same factors",
        "scaled by what this factor carried",
    ],
)


def _cumprod_changes(d: Value, y: Value, x: Value, axis: int = 0) -> Value:
    d, x = reshaped(d, y.shape), reshaped(x, y.shape)
    return carry(d * previous(y, axis=axis, first=1), x, axis=axis)


def _cumprod_back(g: Value, y: Value, x: Value, axis: int = 0) -> Value:
    later = carry(g, conjugate(reshaped(x, y.shape)), axis=axis, backward=True)
    return reshaped(later * conjugate(previous(y, axis=axis, first=1)), x.shape)


cumprod = array.general(
    "cumprod",
    np.cumprod,
    jvp=[_cumprod_changes],
    vjp=[_cumprod_back],
    story=["gathered from every later product, each scaled by its other factors"],
)


def _running(op: Op, a: Value, axis: Whole) -> Value:
    return op(a) if axis is None else op(a, axis=one_axis(op.name, axis, a.shape))


@public(array)
def cumsum_(a: Array, axis: Whole = None) -> Value:
    """The running sum along an axis, or through all the elements."""
    return _running(cumsum, a, axis)


@public(array)
def cumprod_(a: Array, axis: Whole = None) -> Value:
    """The running product along an axis, or through all the elements."""
    return _running(cumprod, a, axis)


def _in_columns(x: Value, axis: Axis) -> tuple[list[int], tuple[int, int]]:
    """An order of the axes, then a shape, that give each product a column of its own."""
    axes = range(x.ndim) if axis is None else np.atleast_1d(axis).tolist()
    rest = [i for i in range(x.ndim) if i not in axes]
    return [*axes, *rest], (
        math.prod(x.shape[i] for i in axes),
        math.prod(x.shape[i] for i in rest),
    )


def _others(x: Value, axis: Axis = None) -> Value:
    order, shape = _in_columns(x, axis)
    moved = np.transpose(x, order)
    columns = moved.reshape(shape)
    before = _previous(np.cumprod(columns, 0), 0, first=1)
    after = _previous(np.cumprod(columns[::-1], 0), 0, first=1)[::-1]
    return np.transpose((before * after).reshape(moved.shape), np.argsort(order))


def _others_changes(d: Value, y: Value, x: Value, axis: Axis = None) -> Value:
    order, shape = _in_columns(x, listed(axis, x.ndim))
    d, columns = (reshaped(transpose(v, axes=tuple(order)), shape) for v in (d, x))

    def before(columns: Value, d: Value) -> tuple[Value, Value]:
        running = cumprod(columns, axis=0)
        change = _cumprod_changes(d, running, columns)
        return previous(running, axis=0, first=1), previous(change, axis=0)

    left, d_left = before(columns, d)
    right, d_right = (flip(v, axis=0) for v in before(flip(columns, axis=0), flip(d, axis=0)))
    moved = reshaped(d_left * right + left * d_right, tuple(x.shape[i] for i in order))
    return transpose(moved, axes=tuple(np.argsort(order).tolist()))


others = array.general(
    "product_of_others",
    _others,
    jvp=[_others_changes],
    # This is a matrix of second derivatives, so it is its own transpose.
    vjp=[lambda g, y, x, **axis: conjugate(_others_changes(conjugate(g), y, x, **axis))],
    internal=True,
    text="product_of_others($0)",
    latex=r"\prod_{\text{others}} $0",
    story=["scaled, for each pair of elements, by the product of all the rest"],
)
prod = reduction(
    array,
    "prod",
    np.prod,
    lambda d, y, x, axis: d * conjugate(others(x, **given(axis=axis))),
    story=["scaled by the product of all the other factors"],
)


@public(array)
def prod_(a: Array, axis: Whole = None, keepdims: bool = False) -> Value:
    """The product along these axes, or of everything."""
    return prod(a, **reducing("prod", a, axis, keepdims))
