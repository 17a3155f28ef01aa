"""Joining, splitting and picking."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from tapewalk.engine.budget import reserve
from tapewalk.engine.values import Shape, Value, as_value
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import array_methods, numpy, numpy_fft
from tapewalk.language.runtime import convert, parameters
from tapewalk.language.runtime.arrays import joined
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import BOOL, INT, NUMPY
from tapewalk.language.runtime.values import Builtin, LibraryObject
from tapewalk.language.runtime.writes import write
from tapewalk.libraries.constructors import arange, linspace
from tapewalk.libraries.defining import converting, define, fit, record, xp
from tapewalk.libraries.operations import OPERATIONS
from tapewalk.ops import getitem, setitem
from tapewalk.ops.arguments import (
    Array,
    Arrays,
    Whole,
    choice,
    many_axes,
    one_axis,
    require_axes,
    whole,
    whole_array,
    wholes,
)
from tapewalk.ops.array.indexing import along, scatter
from tapewalk.ops.array.shaping import reshaped

_moving = define(numpy, least=BOOL)


def _with_axes(x: Value, least: int) -> Value:
    return reshaped(x, (1,) * (least - x.ndim) + x.shape)


@define(numpy, least=BOOL, view=True)
def atleast_1d(a: Array) -> Value:
    return _with_axes(a, 1)


@define(numpy, least=BOOL, view=True)
def atleast_2d(a: Array) -> Value:
    return _with_axes(a, 2)


@_moving
def hstack(tup: Arrays) -> Value:
    parts = [_with_axes(x, 1) for x in tup]
    return xp.concatenate(parts, 1 if parts and parts[0].ndim > 1 else 0)


@_moving
def vstack(tup: Arrays) -> Value:
    return xp.concatenate([_with_axes(x, 2) for x in tup], 0)


def _as_columns(arrays: Sequence[Value]) -> list[Value]:
    return [x if x.ndim > 1 else reshaped(x, (x.size, 1)) for x in arrays]


@_moving
def column_stack(tup: Arrays) -> Value:
    return xp.concatenate(_as_columns(tup), 1)


@_moving
def append(arr: Array, values: Array, axis: Whole = None) -> Value:
    return xp.concatenate([arr, values], axis)


def _counted_out(span: slice) -> Value:
    """`0:6:2` is a range, and `0:1:5j` is five points with both ends."""
    start = 0 if span.start is None else span.start
    try:
        if type(span.step) is complex:
            return linspace(start, span.stop, int(abs(span.step)))
        return arange(NUMPY, span.start, span.stop, 1 if span.step is None else span.step)
    except (TypeError, ValueError, OverflowError):
        message = "This range needs an end, and real numbers."
        raise TapewalkError("type", message, "Write `0:6:2`, or `0:1:5j` for 5 points.") from None


def _joining(name: str, join: Callable[[list[Value]], Value]) -> None:
    def piece(item: Any) -> Value:
        return as_value(convert.array(_counted_out(item) if type(item) is slice else item))

    def subscript(key: Any) -> Value:
        items = key if type(key) is tuple else [key]
        like = joined(items)
        like.library = NUMPY
        return convert.wrap(join([piece(item) for item in items]), like)

    indexed = LibraryObject(f"`np.{name}`, which takes square brackets", subscript=subscript)
    numpy.add(**{name: indexed})


_joining("c_", lambda arrays: xp.concatenate(_as_columns(arrays), -1))
_joining("r_", lambda arrays: xp.concatenate([_with_axes(x, 1) for x in arrays]))


def pieces(x: Value, cuts: Sequence[int], axis: int) -> list[Value]:
    """The parts of `x` before, between and after the `cuts`."""
    current().budget.step(convert.STATEMENTS_A_ROW * len(cuts))
    return [getitem(x, along(axis, slice(*ends))) for ends in pairwise([0, *cuts, None])]


@define(numpy, least=BOOL, view=True)
def array_split(ary: Array, indices_or_sections: Whole, axis: Whole = 0) -> list[Value]:
    axis = one_axis("split", axis, ary.shape)
    if np.ndim(indices_or_sections):
        return pieces(ary, wholes("split", "each position", indices_or_sections), axis)
    parts = whole("split", "the number of parts", indices_or_sections, least=1)
    current().budget.items(parts)
    length, longer = divmod(ary.shape[axis], parts)
    return pieces(ary, [i * length + min(i, longer) for i in range(1, parts)], axis)


@define(numpy, least=BOOL, view=True)
def split(ary: Array, indices_or_sections: Whole, axis: Whole = 0) -> list[Value]:
    parts: list[Value] = array_split(ary, indices_or_sections, axis)
    if not np.ndim(indices_or_sections) and parts[0].shape != parts[-1].shape:
        message = f"split: the shape {ary.shape} does not divide into {len(parts)} equal parts."
        raise TapewalkError("shape", message, "For unequal parts, use np.array_split.")
    return parts


@define(numpy, least=BOOL, view=True)
def moveaxis(a: Array, source: Whole, destination: Whole) -> Value:
    sources, places = (many_axes("moveaxis", axes, a.shape) for axes in (source, destination))
    moved = dict(zip(places, sources, strict=True))
    others = (axis for axis in range(a.ndim) if axis not in sources)
    return xp.transpose(a, [moved[i] if i in moved else next(others) for i in range(a.ndim)])


@define(numpy, least=BOOL, view=True)
def flipud(m: Array) -> Value:
    return xp.flip(m, 0)


@define(numpy, least=BOOL, view=True)
def fliplr(m: Array) -> Value:
    return xp.flip(m, 1)


@define(numpy, least=BOOL, view=True)
def rot90(m: Array, k: Whole = 1) -> Value:
    require_axes("rot90", m, 2, "a matrix")
    turns = whole("rot90", "k", k) % 4
    m = xp.flip(m, (1, (0, 1), 0)[turns - 1]) if turns else m
    return xp.swapaxes(m, 0, 1) if turns % 2 else m


@define(numpy, array_methods, least=BOOL, view=True)
def diagonal(a: Array, offset: Whole = 0, axis1: Whole = 0, axis2: Whole = 1) -> Value:
    require_axes("diagonal", a, 2, "a matrix", "To make a diagonal matrix, use diag.")
    axes, offset = many_axes("diagonal", (axis1, axis2), a.shape), whole("diagonal", "k", offset)
    if axes != (a.ndim - 2, a.ndim - 1):
        a = moveaxis(a, axes, (-2, -1))
    if a.ndim == 2:
        return xp.diag(a, offset)
    row, column = max(-offset, 0), max(offset, 0)
    steps = np.arange(max(0, min(a.shape[-2] - row, a.shape[-1] - column)))
    return getitem(a, (..., steps + row, steps + column))


@define(numpy, least=BOOL)
def diag(v: Any, k: Whole = 0) -> Any:
    """Of a matrix, it is a view."""
    if len(convert.shape_of(v)) == 2:
        return call(numpy.find("diagonal"), v, k)
    return OPERATIONS["diag"](v, k)


@_moving
def diagflat(v: Array, k: Whole = 0) -> Value:
    return xp.diag(reshaped(v, (v.size,)), k)


@define(numpy, least=INT)
def diff(a: Array, n: Whole = 1, axis: Whole = -1) -> Value:
    axis = one_axis("diff", axis, a.shape)
    for _ in range(min(whole("diff", "n", n, least=0), a.shape[axis])):
        current().budget.step()
        a = getitem(a, along(axis, slice(1, None))) - getitem(a, along(axis, slice(None, -1)))
    return a


@_moving
def meshgrid(*xi: Array, indexing: str = "xy", sparse: bool = False) -> tuple[Value, ...]:
    axes = list(range(len(xi)))
    if choice("meshgrid", "indexing", indexing, ("xy", "ij")) == "xy":
        axes[:2] = reversed(axes[:2])
    reserve("meshgrid", shape := tuple(xi[axis].size for axis in axes))
    lines = (
        reshaped(x, (x.size,) + (1,) * (len(xi) - axis - 1))
        for x, axis in zip(xi, axes, strict=True)
    )
    return tuple(
        reshaped(line, (1,) * (len(xi) - line.ndim) + line.shape)
        if sparse
        else xp.broadcast_to(line, shape)
        for line in lines
    )


@define(numpy, array_methods, least=BOOL)
def take(a: Array, indices: Whole, axis: Whole = None) -> Value:
    places = whole_array("take", "an index", indices)
    if axis is None:
        return getitem(reshaped(a, (a.size,)), places)
    return getitem(a, along(one_axis("take", axis, a.shape), places))


def key_along(name: str, indices: Any, axis: Any, shape: Shape, grid: Shape | None = None) -> Any:
    """The key that uses `indices` along one axis, and counts through `grid` along the others."""
    places, axis = whole_array(name, "an index", indices), one_axis(name, axis, shape)
    if places.ndim != len(shape):
        message = f"{name}: indices of shape {places.shape} need as many axes as {shape}."
        raise TapewalkError("shape", message, "Add an axis with indices[:, None].")
    key = list(np.indices(grid or places.shape, sparse=True))
    key[axis] = places
    return tuple(key)


@_moving
def take_along_axis(arr: Array, indices: Whole, axis: Whole = -1) -> Value:
    return getitem(arr, key_along("take_along_axis", indices, axis, arr.shape, arr.shape))


@_moving
def delete(arr: Array, obj: Whole, axis: Whole = None) -> Value:
    length = arr.size if axis is None else arr.shape[one_axis("delete", axis, arr.shape)]
    return take(arr, np.flatnonzero(setitem(np.ones(length), obj, 0.0)), axis)


def added_at(x: Value, key: Any, values: Value) -> Value:
    """`x` with `values` added at `key`, once for each time that `key` names a place."""
    places = getitem(np.arange(x.size).reshape(x.shape), key).astype(np.intp)
    fit("add", places, values)
    if np.unique(places).size == places.size:
        return setitem(x, key, getitem(x, key) + values)
    spread = xp.broadcast_to(values, places.shape)
    return x + scatter(spread, key=np.unravel_index(places, x.shape), shape=x.shape)


def _add_at(a: Any, indices: Whole, b: Any) -> None:
    tensor = parameters.require_tensor(a, "at")
    array, values = (as_value(convert.array(x)) for x in (tensor, b))
    write(tensor, convert.wrap(added_at(array, indices, values), joined([a, b]), INT))


_add = record("the function `add`", at=Builtin("at", converting(_add_at)))
_add.call = Builtin("add", OPERATIONS["add"], INT, library=NUMPY)
numpy.add(add=_add)


@define(numpy)
def fill_diagonal(a: Any, val: Any) -> None:
    x = convert.array(parameters.require_tensor(a, "fill_diagonal"))
    require_axes("fill_diagonal", x, 2, "a matrix")
    write(a, val, (np.arange(min(x.shape)),) * x.ndim)


def _shifted(x: Value, axes: Any, sign: int) -> Value:
    chosen = range(x.ndim) if axes is None else many_axes("fftshift", axes, x.shape)
    return xp.roll(x, [sign * (x.shape[axis] // 2) for axis in chosen], list(chosen))


@define(numpy_fft, least=BOOL)
def fftshift(x: Array, axes: Whole = None) -> Value:
    return _shifted(x, axes, 1)


@define(numpy_fft, least=BOOL)
def ifftshift(x: Array, axes: Whole = None) -> Value:
    return _shifted(x, axes, -1)
