"""Operations that copy elements. Each element gets the sum of the gradients of its copies."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from tapewalk.engine.budget import reserve
from tapewalk.engine.op import Op
from tapewalk.engine.values import Shape, Value, shape_of, zeros_like
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import (
    Array,
    Whole,
    choice,
    given,
    one_axis,
    public,
    require_axes,
    whole_array,
    wholes,
    with_optional,
)
from tapewalk.ops.array.family import array
from tapewalk.ops.array.indexing import pick, scatter
from tapewalk.ops.array.shaping import reshaped

Widths: TypeAlias = tuple[tuple[int, int], ...]
_SUMMED = ["summed over the copies that were made of each element"]


def _numbered(shape: Shape) -> Value:
    return np.arange(math.prod(shape)).reshape(shape)


def _sum_of_copies(g: Value, sources: Value, shape: Shape) -> Value:
    """`sources` says which element of the input each element of `g` belongs to."""
    sums = np.zeros(math.prod(shape), g.dtype)
    np.add.at(sums, np.ravel(sources), np.ravel(g))
    return sums.reshape(shape)


def _summing_copies(name: str, compute: Callable[..., Value], copy: Callable[..., Value]) -> Op:
    return array.linear(
        name,
        compute,
        lambda g, x, shape, **params: copy(g, **params),
        internal=True,
        text="sum_of_copies($0)",
        latex=r"\sum_{\text{copies}} $0",
        story=["copied to every element that went into each sum"],
    )


def _untile(g: Value, shape: Shape, reps: Shape) -> Value:
    return _sum_of_copies(g, np.tile(_numbered(shape), reps), shape)


def _check_tile(x: Value, reps: Shape) -> None:
    shape = (1,) * (len(reps) - x.ndim) + x.shape
    reps = (1,) * (x.ndim - len(reps)) + reps
    reserve("tile", [length * times for length, times in zip(shape, reps, strict=True)])
    if not x.size or 0 in reps:  # NumPy repeats one axis after another, and may shrink only last
        reserve("tile", [(length or 1) * (n or 1) for length, n in zip(shape, reps, strict=True)])


tile: Op = array.linear(
    "tile",
    np.tile,
    lambda g, x, reps: untile(g, shape=x.shape, reps=reps),
    check=_check_tile,
    story=_SUMMED,
)
untile: Op = _summing_copies("untile", _untile, tile)


@public(array)
def tile_(A: Array, reps: Whole) -> Value:
    """The whole array repeated, `reps` times along each axis."""
    return tile(A, reps=wholes("tile", "reps", reps, least=0))


def _unrepeat(g: Value, shape: Shape, repeats: Any, axis: int | None = None) -> Value:
    return _sum_of_copies(g, np.repeat(_numbered(shape), repeats, axis), shape)


def _check_repeat(x: Value, repeats: Any, axis: int | None = None) -> None:
    shape = [x.size] if axis is None else list(x.shape)
    length = shape[axis or 0]
    if not isinstance(repeats, int) and len(repeats) != length:
        message = f"repeat: {len(repeats)} counts do not fit {length} elements (shape {x.shape})."
        hint = "Give one count, or one for each element. To repeat the whole array, use tile."
        raise TapewalkError("shape", message, hint)
    shape[axis or 0] = length * repeats if isinstance(repeats, int) else sum(repeats)
    reserve("repeat", shape)


repeat: Op = array.linear(
    "repeat",
    np.repeat,
    lambda g, x, **params: unrepeat(g, shape=x.shape, **params),
    check=_check_repeat,
    story=_SUMMED,
)
unrepeat: Op = _summing_copies("unrepeat", _unrepeat, repeat)


@public(array)
def repeat_(a: Array, repeats: Whole, axis: Whole = None) -> Value:
    """Each element repeated where it stands, along an axis or in the flattened array."""
    counts = wholes("repeat", "a count", repeats, least=0)
    axis = None if axis is None else one_axis("repeat", axis, a.shape)
    return repeat(a, repeats=counts[0] if len(counts) == 1 else counts, **given(axis=axis))


def _pad(
    x: Value, constant_values: Value = 0, *, pad_width: Widths, mode: str = "constant"
) -> Value:
    if mode != "constant":
        return np.pad(x, pad_width, mode)  # type: ignore[call-overload]
    x = x.astype(np.result_type(x, constant_values), copy=False)
    return np.pad(x, pad_width, constant_values=constant_values)


def _unpad(g: Value, shape: Shape, pad_width: Widths, mode: str) -> Value:
    return _sum_of_copies(g, _pad(_numbered(shape), pad_width=pad_width, mode=mode), shape)


def _check_pad(x: Value, *_: Value, pad_width: Widths, mode: str = "constant", **__: Value) -> None:
    shape = [length + sum(widths) for length, widths in zip(x.shape, pad_width, strict=True)]
    reserve("pad", shape)
    if mode != "constant" and any(new and not old for old, new in zip(x.shape, shape, strict=True)):
        message = f'pad: the shape {x.shape} has an empty axis, so "{mode}" has nothing to copy.'
        raise TapewalkError("shape", message)


def _pad_changes(
    d: Value, y: Value, *_: Value, constant_values: float = 0, **params: Value
) -> Value:
    return pad(d, **params)


def _pad_back(
    g: Value, y: Value, x: Value, *_: Value, pad_width: Widths, mode: str = "constant", **__: Value
) -> Value:
    if mode != "constant":
        return unpad(g, shape=x.shape, pad_width=pad_width, mode=mode)
    spans = zip(pad_width, x.shape, strict=True)
    return pick(g, *(slice(before, before + length) for (before, _), length in spans))


def _constants_back(g: Value, y: Value, x: Value, values: Value, pad_width: Widths) -> Value:
    sources = _pad(np.full(x.shape, -1), _numbered(values.shape), pad_width=pad_width)
    border = sources >= 0
    sums = scatter(pick(g, border), key=(sources[border],), shape=(values.size,))
    return reshaped(sums, values.shape)


pad: Op = array.general(
    "pad",
    _pad,
    jvp=[_pad_changes, lambda d, y, x, values, **widths: pad(zeros_like(x), d, **widths)],
    vjp=[_pad_back, _constants_back],
    check=_check_pad,
    story=[
        "with the border cut off; a border made of copies first adds its part to the originals",
        "summed over the border that it fills",
    ],
)
unpad = _summing_copies("unpad", _unpad, pad)


@public(array)
def pad_(
    array: Array, pad_width: Whole, mode: str = "constant", *, constant_values: Array = None
) -> Value:
    """Adds a border of `(before, after)` elements along each axis."""
    require_axes("pad", array, 1, "an array")
    mode = choice("pad", "mode", mode, ("constant", "edge", "reflect", "symmetric", "wrap"))
    if mode != "constant" and constant_values is not None:
        raise TapewalkError("type", f'pad: the mode "{mode}" takes no constant_values.')
    widths = whole_array("pad", "pad_width", pad_width)
    for what, shape in (
        ("pad_width", widths.shape),
        ("constant_values", shape_of(constant_values)),
    ):
        if shape not in ((), (1,), (2,)) and not (
            len(shape) == 2 and shape[0] in (1, array.ndim) and shape[1] in (1, 2)
        ):
            message = f"pad: {what} has the shape {shape}, for an array of shape {array.shape}."
            hint = "Give one number, one pair (before, after), or a pair for each axis."
            raise TapewalkError("shape", message, hint)
    if (widths < 0).any():
        raise TapewalkError("shape", "pad: a width cannot be negative.", "To cut, use a slice.")
    pairs = tuple(map(tuple, np.broadcast_to(widths, (array.ndim, 2)).tolist()))
    params = given(pad_width=pairs, mode=mode != "constant" and mode)
    return with_optional(pad, [array], {"constant_values": (constant_values, 0)}, **params)
