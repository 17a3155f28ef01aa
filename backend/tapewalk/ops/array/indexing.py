"""`x[key]` and `x[key] = v`."""

from typing import Any, TypeAlias

import numpy as np

from tapewalk.engine.budget import reserve
from tapewalk.engine.op import Op
from tapewalk.engine.shapes import broadcast_shape
from tapewalk.engine.values import Shape, Value, as_value
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import describe, plain_array, whole, whole_array
from tapewalk.ops.array.family import array
from tapewalk.ops.core import where

Key: TypeAlias = tuple[Any, ...]  # of ints, slices, None, ..., and integer or boolean arrays


def _index(x: Value, key: Key) -> Value:
    return x[key]


def _scatter(g: Value, key: Key, shape: Shape) -> Value:
    result = np.zeros(shape, g.dtype)
    if any(isinstance(part, np.ndarray) for part in key):
        np.add.at(result, key, g)  # an index may come up more than once
    else:
        result[key] = g
    return result


index: Op = array.linear(
    "index",
    _index,
    lambda g, x, key: scatter(g, key=key, shape=x.shape),
    story=["placed where the elements were picked from, with 0 everywhere else"],
)
scatter: Op = array.linear(
    "scatter",
    _scatter,
    lambda g, x, key, shape: index(g, key=key),
    internal=True,
    text="put_back($0, at=[$key])",
    latex=r"\mathrm{put\_back}\left($0, \text{ at }[$key]\right)",
    story=["read from the places that the numbers were put in"],
)


def pick(x: Value, *key: Any) -> Value:
    """`x[key]` for rules, whose keys need no checking."""
    return index(x, key=key)


def along(axis: int, part: int | slice) -> Key:
    return (*[slice(None)] * axis, part)


def _index_assign(x: Value, v: Value, key: Key) -> Value:
    result = np.array(x, np.result_type(x, v))
    while v.shape[:1] == (1,):
        v = v[0]
    result[key] = v
    return result


def _assigned_back(position: int, g: Value, inputs: list[Value], key: Key) -> Value:
    if position == 0:
        return index_assign(g, 0, key=key)
    share = index(g, key=key)
    if any(isinstance(part, np.ndarray) and part.dtype != bool for part in key):
        # Of several writes to one place, only the last survives.
        writes = np.arange(share.size).reshape(share.shape)
        survivors = _index_assign(np.zeros(g.shape, int), writes, key)[key] == writes
        share = share if survivors.all() else where(survivors, share, 0)
    extra = inputs[1].ndim - share.ndim
    return pick(share, *[None] * extra) if extra > 0 else share


index_assign: Op = array.joining(
    "index_assign",
    _index_assign,
    _assigned_back,
    text="($0 with [$key] = $1)",
    latex=r"\left($0 \text{ with }[$key] = $1\right)",
    story=["with 0 in the places that were overwritten", "read from the places it was written to"],
)


def getitem(x: Value, key: Any) -> Value:
    """`x[key]`."""
    x = as_value(x)
    if type(key) is int and x.shape and -x.shape[0] <= key < x.shape[0]:
        return index(x, key=(key,))
    key = _as_key(key)
    reserve("indexing", _picked_shape(x, key))
    return index(x, key=key)


def setitem(x: Value, key: Any, value: Value) -> Value:
    """A copy of `x` in which `x[key]` is `value`."""
    x, key, value = as_value(x), _as_key(key), as_value(value)
    reserve("indexing", room := _picked_shape(x, key))
    lined_up = zip(reversed(value.shape), (*reversed(room), *[1] * value.ndim), strict=False)
    if any(length not in (1, fit) for length, fit in lined_up):
        message = f"A value of shape {value.shape} does not fit the places of shape {room}"
        raise TapewalkError("shape", f"{message} that this index picks from {x.shape}.")
    return index_assign(x, value, key=key)


def _as_key(key: Any) -> Key:
    return tuple(map(_as_part, key if isinstance(key, tuple) else [key]))


def _as_part(part: Any) -> Any:
    if part is None or part is Ellipsis:
        return part
    if isinstance(part, slice):
        ends = (part.start, part.stop, part.step)
        part = slice(*(None if n is None else whole("indexing", "a slice", n) for n in ends))
        if part.step == 0:
            raise TapewalkError("index", "The step of a slice cannot be 0.")
        return part
    found = plain_array("indexing", "an index", part)
    if found.dtype == bool:
        return found
    found = whole_array("indexing", "an index", found)
    return found if found.ndim else int(found)


def _is_mask(part: Any) -> bool:
    return isinstance(part, np.ndarray) and part.dtype == bool


def _axes_used(part: Any) -> int:
    return 0 if part is None or part is Ellipsis else part.ndim if _is_mask(part) else 1


def _picked_shape(x: Value, key: Key) -> Shape:
    """The shape of `x[key]`, or the reason why there is none."""
    used = sum(map(_axes_used, key))
    if used > x.ndim:
        message = f"Too many indices: {used} for {describe(x)}, which has {x.ndim} axes."
        raise TapewalkError("index", message)
    if sum(part is Ellipsis for part in key) > 1:
        raise TapewalkError("index", "An index may hold ... only once.")
    reserve("indexing", (1,) * (len(key) - 1))
    kept: list[int] = []
    picks: dict[int, Shape] = {}  # by position in the key
    axis = first_pick = 0
    for position, part in enumerate(key):
        if part is None:
            kept.append(1)
        elif part is Ellipsis:
            kept += x.shape[axis : (axis := axis + x.ndim - used)]
        elif isinstance(part, slice):
            kept.append(len(range(*part.indices(x.shape[axis]))))
        else:
            first_pick = first_pick if picks else len(kept)
            picks[position] = _shape_of_picks(part, x.shape, axis)
        axis += _axes_used(part)
    # NumPy puts the picked axes where their indices stand, or first if those stand apart.
    at = first_pick if picks and max(picks) - min(picks) < len(picks) else 0
    picked = broadcast_shape("indexing", [(), *picks.values()])
    return (*kept[:at], *picked, *kept[at:], *x.shape[axis:])


def _shape_of_picks(part: Any, shape: Shape, axis: int) -> Shape:
    if _is_mask(part):
        if part.shape != shape[axis : axis + part.ndim]:
            message = f"A mask of shape {part.shape} does not fit the shape {shape} at axis {axis}."
            raise TapewalkError("index", message, "A mask needs one True or False an element.")
        return (int(np.count_nonzero(part)),)
    part, length = np.asarray(part), shape[axis]
    if (outside := part[(part < -length) | (part >= length)]).size:
        message = (
            f"The index {outside[0]} is out of range: axis {axis} of {shape} has length {length}."
        )
        hint = f"Indices start at 0, so the last one is {length - 1}." if length else None
        raise TapewalkError("index", message, hint)
    return tuple(part.shape)
