"""Operations that keep every element once. Each sends the gradient back by undoing its move."""

import math

import numpy as np

from tapewalk.engine.basics import broadcast_to, conjugate, sum_to
from tapewalk.engine.budget import reserve
from tapewalk.engine.op import Op
from tapewalk.engine.values import Shape, Value
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import (
    Array,
    Axes,
    Whole,
    given,
    listed,
    many_axes,
    one_axis,
    optional_axes,
    public,
    wholes,
)
from tapewalk.ops.array.family import array

_RESHAPED = ["with the same numbers, put back in the input's shape"]


def _reshape(x: Value, shape: Shape) -> Value:
    return x.reshape(shape)


def reshaped(x: Value, shape: Shape) -> Value:
    """`reshape` for rules: the shape that `x` already has records nothing."""
    return x if x.shape == shape else reshape(x, shape=shape)


def _shaped_like(g: Value, x: Value, **_: object) -> Value:
    return reshaped(g, x.shape)


reshape: Op = array.linear(
    "reshape",
    _reshape,
    _shaped_like,
    check=lambda x, shape: reserve("reshape", shape),
    story=_RESHAPED,
)
ravel = array.linear("ravel", np.ravel, _shaped_like, story=_RESHAPED)
squeeze = array.linear("squeeze", np.squeeze, _shaped_like, story=_RESHAPED)
expand_dims = array.linear(
    "expand_dims",
    np.expand_dims,
    _shaped_like,
    check=lambda x, axis: reserve("expand_dims", x.shape + (1,) * np.size(axis)),
    story=_RESHAPED,
)


@public(array)
def reshape_(a: Array, shape: Whole) -> Value:
    """The same elements in a new shape. One length may be -1, and is then worked out."""
    asked = lengths = wholes("reshape", "a length", shape, least=-1)
    reserve("reshape", (1,) * len(asked))
    known = math.prod(length for length in asked if length != -1)
    if asked.count(-1) > 1:
        raise TapewalkError("shape", f"reshape: only one length of {asked} may be -1.")
    if -1 in asked and known:
        lengths = tuple(a.size // known if length == -1 else length for length in asked)
    if -1 in lengths or math.prod(lengths) != a.size:
        room = f"needs a multiple of {known}" if -1 in asked else f"holds {known}"
        message = f"reshape: the shape {a.shape} holds {a.size} elements, and {asked} {room}."
        raise TapewalkError("shape", message, "reshape never adds or drops an element.")
    return reshape(a, shape=lengths)


@public(array)
def ravel_(a: Array) -> Value:
    """All the elements in one vector, row after row."""
    return ravel(a)


@public(array)
def squeeze_(a: Array, axis: Whole = None) -> Value:
    """Drops axes of length 1."""
    axis = optional_axes("squeeze", axis, a.shape)
    for i in listed(axis, ndim=0):
        if a.shape[i] != 1:
            message = f"squeeze: axis {i} of the shape {a.shape} has length {a.shape[i]}, not 1."
            raise TapewalkError("shape", message)
    return squeeze(a, **given(axis=axis))


@public(array)
def expand_dims_(a: Array, axis: Whole) -> Value:
    """Adds axes of length 1."""
    axes = many_axes("expand_dims", axis, a.shape, len(wholes("expand_dims", "the axis", axis)))
    return expand_dims(a, axis=axes[0] if len(axes) == 1 else axes)


def _transposed_back(g: Value, x: Value, axes: Axes | None = None) -> Value:
    return transpose(g) if axes is None else transpose(g, axes=tuple(np.argsort(axes).tolist()))


transpose: Op = array.linear(
    "transpose",
    np.transpose,
    _transposed_back,
    story=["transposed back, so that each number returns to the place it came from"],
)
swapaxes: Op = array.linear(
    "swapaxes",
    np.swapaxes,
    lambda g, x, **axes: swapaxes(g, **axes),
    story=["with the same two axes swapped back"],
)


@public(array)
def transpose_(a: Array, axes: Whole = None) -> Value:
    """The axes in a new order, or reversed."""
    if axes is not None and len(axes := many_axes("transpose", axes, a.shape)) != a.ndim:
        message = f"transpose: {axes} must list all {a.ndim} axes of the shape {a.shape}."
        raise TapewalkError("shape", message, "To exchange two axes, use swapaxes.")
    return transpose(a, **given(axes=axes))


@public(array)
def swapaxes_(a: Array, axis1: Whole, axis2: Whole) -> Value:
    """Exchanges two axes."""
    first, second = (one_axis("swapaxes", axis, a.shape) for axis in (axis1, axis2))
    return swapaxes(a, axis1=first, axis2=second)


def adjoint(a: Value) -> Value:
    """`A.T` for rules: of each matrix in a batch, and conjugated if complex."""
    return conjugate(transpose(a) if a.ndim == 2 else swapaxes(a, axis1=-2, axis2=-1))


def as_column(v: Value) -> Value:
    return expand_dims(v, axis=-1)


def as_row(v: Value) -> Value:
    """A vector that lines up with the columns of a matrix. Broadcasting does it for a lone one."""
    return v if v.ndim == 1 else expand_dims(v, axis=-2)


flip: Op = array.linear(
    "flip", np.flip, lambda g, x, **axis: flip(g, **axis), story=["flipped back"]
)


def _rolled_back(g: Value, x: Value, shift: int | tuple[int, ...], **axis: int | Axes) -> Value:
    return roll(g, shift=-shift if isinstance(shift, int) else tuple(-s for s in shift), **axis)


roll: Op = array.linear("roll", np.roll, _rolled_back, story=["rolled the other way"])


@public(array)
def flip_(m: Array, axis: Whole = None) -> Value:
    """The elements in reverse order, along these axes or along all."""
    return flip(m, **given(axis=optional_axes("flip", axis, m.shape)))


@public(array)
def roll_(a: Array, shift: Whole, axis: Whole = None) -> Value:
    """Moves each element `shift` places on. What falls off the end comes back at the start."""
    shifts = wholes("roll", "the shift", shift)
    if axis is None:
        return roll(a, shift=sum(shifts) % max(a.size, 1) if len(shifts) > 1 else sum(shifts))
    axes = tuple(one_axis("roll", i, a.shape) for i in wholes("roll", "the axis", axis))
    if not (shifts and axes) or (len(shifts) != len(axes) and 1 not in (len(shifts), len(axes))):
        raise TapewalkError("shape", f"roll: {len(shifts)} shifts do not fit {len(axes)} axes.")
    return roll(a, shift=_alone(shifts), axis=_alone(axes))


def _alone(numbers: tuple[int, ...]) -> int | tuple[int, ...]:
    return numbers[0] if len(numbers) == 1 else numbers


@public(array)
def broadcast_to_(array: Array, shape: Whole) -> Value:
    """Copies `array` along new axes, and along those of length 1, up to this shape."""
    return broadcast_to(array, wholes("broadcast_to", "a length", shape, least=0))


@public(array)
def sum_to_(x: Array, shape: Whole) -> Value:
    """Sums `x` down to this shape, undoing a broadcast."""
    return sum_to(x, wholes("sum_to", "a length", shape, least=0))
