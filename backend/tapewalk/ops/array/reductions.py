"""Operations that boil axes down to one number each."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from tapewalk.engine.basics import broadcast_to, conjugate
from tapewalk.engine.family import Family, refusing_complex
from tapewalk.engine.op import Kink, Op, Params
from tapewalk.engine.values import Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import (
    Array,
    Axes,
    Whole,
    flag,
    given,
    listed,
    one_axis,
    optional_axes,
    public,
    real_number,
)
from tapewalk.ops.array.family import array
from tapewalk.ops.array.shaping import expand_dims
from tapewalk.ops.core import divide_or_zero, equal, where

Axis: TypeAlias = int | Axes | None


def count(x: Value, axis: Axis) -> int:
    """How many elements go into each result."""
    return math.prod(x.shape[i] for i in listed(axis, x.ndim))


def lined_up(y: Value, axis: Axis = None, keepdims: bool = False) -> Value:
    """A reduction's result or gradient, with the axes that it needs to broadcast over the input."""
    if keepdims or axis is None:
        return y
    axes = listed(axis, ndim=0)
    return y if axes == tuple(range(len(axes))) else expand_dims(y, axis=axis)


def over(axis: Axis) -> Params:
    """The parameters with which a rule reduces, and can still broadcast the result."""
    return {} if axis is None else {"axis": axis, "keepdims": True}


def reducing(name: str, x: Value, axis: Any, keepdims: Any) -> Params:
    if axis is None and keepdims is False:
        return {}
    return given(axis=optional_axes(name, axis, x.shape), keepdims=flag(name, "keepdims", keepdims))


def reduction(
    family: Family,
    name: str,
    compute: Callable[..., Value],
    scale: Callable[..., Value],
    **details: Any,
) -> Op:
    """`scale(d, y, x, axis)` is `d` times each element's slope. Backward gives it the gradient,
    and forward gives it the tangent and sums what it returns."""

    def vjp(
        g: Value, y: Value, x: Value, axis: Axis = None, keepdims: bool = False, **params: Any
    ) -> Value:
        return scale(lined_up(g, axis, keepdims), lined_up(y, axis, keepdims), x, axis, **params)

    def jvp(
        d: Value, y: Value, x: Value, axis: Axis = None, keepdims: bool = False, **params: Any
    ) -> Value:
        terms = conjugate(scale(conjugate(d), lined_up(y, axis, keepdims), x, axis, **params))
        return total(terms, **given(axis=axis, keepdims=keepdims))

    return family.general(name, compute, jvp=[jvp], vjp=[vjp], **details)


def _sum(x: Value, axis: Axis = None, keepdims: bool = False) -> Value:
    return x.sum(axis, keepdims=keepdims)


def _mean(x: Value, axis: Axis = None, keepdims: bool = False) -> Value:
    sums = x.sum(axis, keepdims=keepdims)
    return sums / (x.size // max(sums.size, 1))


def _mean_back(g: Value, x: Value, axis: Axis = None, keepdims: bool = False) -> Value:
    return broadcast_to(lined_up(g, axis, keepdims) / count(x, axis), x.shape)


total: Op = array.linear(
    "sum",
    _sum,
    lambda g, x, **axes: broadcast_to(lined_up(g, **axes), x.shape),
    story=["copied to every element that went into the sum"],
)
mean = array.linear(
    "mean", _mean, _mean_back, story=["shared equally among the elements that were averaged"]
)


@public(array)
def sum_(a: Array, axis: Whole = None, keepdims: bool = False) -> Value:
    """The sum along these axes, or of everything."""
    return total(a, **reducing("sum", a, axis, keepdims))


@public(array)
def mean_(a: Array, axis: Whole = None, keepdims: bool = False) -> Value:
    """The average along these axes, or of everything."""
    return mean(a, **reducing("mean", a, axis, keepdims))


# Spread


def _deviations(x: Value, axis: Axis) -> Value:
    return x - mean(x, **over(axis))


def _var(x: Value, axis: Axis = None, keepdims: bool = False, ddof: float = 0) -> Value:
    squares = np.abs(x - _mean(x, axis, keepdims=True)) ** 2
    sums = squares.sum(axis, keepdims=keepdims)
    return sums / max(x.size // max(sums.size, 1) - ddof, 0)


def _all_equal(x: Value, axis: Axis = None, keepdims: bool = False) -> Value:
    highest = np.max(x, axis, keepdims=True, initial=-np.inf)
    return np.all(x == highest, axis, keepdims=keepdims)


def _std(x: Value, axis: Axis = None, keepdims: bool = False, ddof: float = 0) -> Value:
    # The mean of equal numbers can round away from them, which would hide the kink.
    spread = np.sqrt(_var(x, axis, keepdims, ddof))
    return np.where(_all_equal(x, axis, keepdims) & np.isfinite(spread), 0, spread)


def _var_scale(d: Value, y: Value, x: Value, axis: Axis, ddof: float = 0) -> Value:
    return d * (2 * _deviations(x, axis) / max(count(x, axis) - ddof, 0))


def _std_scale(d: Value, y: Value, x: Value, axis: Axis, ddof: float = 0) -> Value:
    return d * divide_or_zero(_deviations(x, axis), max(count(x, axis) - ddof, 0) * y)


var = reduction(
    array, "var", _var, _var_scale, story=["scaled by how far each element lies from the mean"]
)
std = reduction(
    array,
    "std",
    _std,
    _std_scale,
    kinks=[
        Kink(
            lambda x, axis=None, **_: np.broadcast_to(_all_equal(x, axis, True), x.shape),
            "std has a corner where all the values are equal, and its slope is taken as 0",
        )
    ],
    story=["scaled by how many standard deviations each element lies from the mean"],
)


def _spread(op: Op, a: Value, axis: Any, keepdims: Any, ddof: Any, correction: Any) -> Value:
    ddof = real_number(op.name, "ddof", ddof)
    if correction is not None:
        if ddof:
            raise TapewalkError(
                "type", f"{op.name}: ddof and correction are one setting. Give one."
            )
        ddof = real_number(op.name, "correction", correction)
    ddof = int(ddof) if ddof.is_integer() else ddof
    return op(a, **reducing(op.name, a, axis, keepdims), **given(ddof=ddof or None))


@public(array)
def var_(
    a: Array,
    axis: Whole = None,
    *,
    ddof: Whole = 0,
    keepdims: bool = False,
    correction: Whole = None,
) -> Value:
    """The squared distances from the mean, summed and divided by their count less `ddof`."""
    return _spread(var, a, axis, keepdims, ddof, correction)


@public(array)
def std_(
    a: Array,
    axis: Whole = None,
    *,
    ddof: Whole = 0,
    keepdims: bool = False,
    correction: Whole = None,
) -> Value:
    """The square root of `var`."""
    return _spread(std, a, axis, keepdims, ddof, correction)


# Extremes


def _max(x: Value, axis: Axis = None, keepdims: bool = False, ties: str = "split") -> Value:
    return x.max(axis, keepdims=keepdims)


def _min(x: Value, axis: Axis = None, keepdims: bool = False, ties: str = "split") -> Value:
    return x.min(axis, keepdims=keepdims)


def _first_equal(x: Value, y: Value, axis: int) -> Value:
    return (x == y) & (np.cumsum(x == y, axis) == 1)


first_equal = array.comparison("first_equal", _first_equal, text="first($0 == $1)")


def to_the_winners(d: Value, y: Value, x: Value, axis: Axis, ties: str = "split") -> Value:
    """`d` for the elements of `x` that equal its extreme `y`, and 0 for the rest."""
    if ties == "first":
        return where(first_equal(x, y, axis=axis), d, 0)
    won = equal(x, y)
    if np.any(np.sum(concrete(won), axis) > 1):
        d = d / total(won, **over(axis))
    return where(won, d, 0)


def tied(extreme: Callable[..., Value], x: Value, axis: Axis) -> Value:
    won = x == extreme(x, axis, keepdims=True)
    return won & (np.sum(won, axis, keepdims=True) > 1)


def require_elements(name: str, x: Value, axis: Axis = None, **_: object) -> None:
    if not count(x, axis):
        message = f"{name}: an array of shape {x.shape} has no element to choose along that axis."
        raise TapewalkError("shape", message)


def _choosing(name: str) -> Callable[..., None]:
    return refusing_complex(name, partial(require_elements, name))


def _extreme(name: str, compute: Callable[..., Value], which: str) -> Op:
    def tie(convention: str) -> Callable[..., Value]:
        return lambda x, axis=None, ties="split", **_: tied(compute, x, axis) & (ties == convention)

    kinks = [
        Kink(tie("split"), f"several elements tie for {which}, and share the gradient evenly"),
        Kink(tie("first"), f"several elements tie for {which}, and the first gets the gradient"),
    ]
    story = [f"only to the element that was the {which}; the others get 0"]
    return reduction(
        array, name, compute, to_the_winners, check=_choosing(name), kinks=kinks, story=story
    )


largest = _extreme("max", _max, "largest")
smallest = _extreme("min", _min, "smallest")
argmax = array.opaque("argmax", np.argmax, check=_choosing("argmax"))
argmin = array.opaque("argmin", np.argmin, check=_choosing("argmin"))


@public(array)
def max_(a: Array, axis: Whole = None, keepdims: bool = False) -> Value:
    """The largest element along these axes, or of all."""
    return largest(a, **reducing("max", a, axis, keepdims))


@public(array)
def min_(a: Array, axis: Whole = None, keepdims: bool = False) -> Value:
    """The smallest element along these axes, or of all."""
    return smallest(a, **reducing("min", a, axis, keepdims))


def _along_one(op: Op, x: Value, axis: Any, keepdims: Any, **params: str) -> Value:
    axis = None if axis is None else one_axis(op.name, axis, x.shape)
    return op(x, **reducing(op.name, x, axis, keepdims), **params)


def first_max(x: Value, axis: Any, keepdims: Any = False) -> Value:
    """PyTorch's `max` with `dim`, where a tie goes to the first."""
    return _along_one(largest, x, axis, keepdims, ties="first")


def first_min(x: Value, axis: Any, keepdims: Any = False) -> Value:
    return _along_one(smallest, x, axis, keepdims, ties="first")


@public(array)
def argmax_(a: Array, axis: Whole = None, keepdims: bool = False) -> Value:
    """The index of the first largest element. It passes no gradient."""
    return _along_one(argmax, a, axis, keepdims)


@public(array)
def argmin_(a: Array, axis: Whole = None, keepdims: bool = False) -> Value:
    """The index of the first smallest element. It passes no gradient."""
    return _along_one(argmin, a, axis, keepdims)
