"""Operations that put arrays side by side. Each input gets its own piece of the gradient."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from tapewalk.engine.budget import reserve
from tapewalk.engine.values import Box, Value, as_value
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import (
    Arrays,
    Whole,
    holds_boxes,
    one_axis,
    plain_array,
    public,
    require_axes,
)
from tapewalk.ops.array.family import array
from tapewalk.ops.array.indexing import along, index
from tapewalk.ops.array.shaping import reshaped

_OWN_PIECE = ["cut down to the piece that this input supplied"]


def _stack(*arrays: Value, axis: int = 0) -> Value:
    return np.stack(arrays, axis) if axis else np.array(arrays)


stack = array.joining(
    "stack",
    _stack,
    lambda position, g, inputs, axis=0: index(g, key=along(axis, position)),
    story=_OWN_PIECE,
)


@public(array)
def stack_(arrays: Arrays, axis: Whole = 0) -> Value:
    """Arrays of one shape, joined along a new axis."""
    shape = _first("stack", arrays).shape
    axis = one_axis("stack", axis, shape, new=1)
    for position, other in enumerate(arrays):
        if other.shape != shape:
            message = f"Item 0 has the shape {shape} and item {position} has {other.shape}"
            hint = "To join arrays of different lengths end to end, use concatenate."
            raise TapewalkError("shape", f"{message}, so they cannot be stacked.", hint)
    reserve("stack", (*shape[:axis], len(arrays), *shape[axis:]))
    return stack(*arrays, axis=axis) if axis else stack(*arrays)


def _concatenate(*arrays: Value, axis: int | None, _starts: Sequence[int]) -> Value:
    return np.concatenate(arrays, axis)


def _own_piece(
    position: int, g: Value, inputs: Sequence[Value], axis: int | None, _starts: Sequence[int]
) -> Value:
    """`_starts` is worked out once. Adding up the lengths on every edge would be quadratic."""
    piece = index(g, key=along(axis or 0, slice(_starts[position], _starts[position + 1])))
    return reshaped(piece, inputs[position].shape)


concatenate = array.joining("concatenate", _concatenate, _own_piece, story=_OWN_PIECE)


@public(array)
def concatenate_(arrays: Arrays, axis: Whole = 0) -> Value:
    """Arrays joined along an axis that they already have. With `axis=None`, flattened first."""
    shape = _first("concatenate", arrays).shape
    if axis is None:
        starts = (0, *accumulate(x.size for x in arrays))
        reserve("concatenate", starts[-1:])
        return concatenate(*arrays, axis=None, _starts=starts)
    for x in arrays:
        require_axes("concatenate", x, 1, "arrays", "To put numbers in a vector, use stack.")
    axis = one_axis("concatenate", axis, shape)
    before, after = shape[:axis], shape[axis + 1 :]
    for other in (x.shape for x in arrays):
        if len(other) != len(shape) or (other[:axis], other[axis + 1 :]) != (before, after):
            raise _cannot_join(shape, other, axis)
    starts = (0, *accumulate(x.shape[axis] for x in arrays))
    reserve("concatenate", (*before, starts[-1], *after))
    return concatenate(*arrays, axis=axis, _starts=starts)


def _cannot_join(a: Sequence[int], b: Sequence[int], axis: int) -> TapewalkError:
    if len(a) != len(b):
        why = f"one has {len(a)} axes and the other {len(b)}"
    else:
        clash = next(i for i in range(len(a)) if i != axis and a[i] != b[i])
        why = f"axis {clash} has length {a[clash]} in one and {b[clash]} in the other"
    message = f"concatenate: the shapes {a} and {b} do not fit: {why}."
    return TapewalkError("shape", message, f"They may differ only along axis {axis}.")


def _first(name: str, arrays: Sequence[Value]) -> Value:
    if not arrays:
        raise TapewalkError("shape", f"{name} needs at least one array, and the list is empty.")
    return arrays[0]


def as_array(x: Any, name: str = "array") -> Value:
    """A number, an array or a nested list as one value. A list that holds boxes is stacked."""
    if isinstance(x, Box | np.ndarray | float):
        return as_value(x)
    if isinstance(x, list | tuple) and holds_boxes(x):
        return stack_([as_array(item, name) for item in x])
    return as_value(plain_array(name, "the argument", x))
