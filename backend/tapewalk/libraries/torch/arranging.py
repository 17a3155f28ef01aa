"""Shapes, joining and picking, where PyTorch's arguments are not NumPy's."""

import math
from itertools import accumulate
from typing import Any

import numpy as np

from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import torch, torch_methods
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import BOOL, TORCH, Tensor
from tapewalk.language.runtime.values import Plain, Setting
from tapewalk.libraries.defining import define, xp
from tapewalk.libraries.numpy import arranging
from tapewalk.ops import getitem, setitem
from tapewalk.ops.arguments import Array, Whole, many_axes, one_axis, whole, wholes
from tapewalk.ops.array.indexing import along

_moving = define(torch, torch_methods, least=BOOL)
_viewing = define(torch, torch_methods, least=BOOL, view=True)


@_viewing
def transpose(input: Array, dim0: Whole, dim1: Whole) -> Value:
    return xp.swapaxes(input, dim0, dim1)


@_viewing
def t(input: Array) -> Value:
    return xp.transpose(input)


@_viewing
def permute(input: Array, *order: Whole, dims: Whole = None) -> Value:
    return xp.transpose(input, convert.spread(order) if dims is None else dims)


@_viewing
def flatten(input: Any, start_dim: Whole = 0, end_dim: Whole = -1) -> Any:
    """With nothing to merge, it is the tensor itself."""
    shape = convert.shape_of(input)
    first, last = (one_axis("flatten", dim, shape or (1,)) for dim in (start_dim, end_dim))
    if shape and first == last and type(input) is Tensor and input.library is TORCH:
        return input
    merged = math.prod(shape[first : last + 1])
    return xp.reshape(convert.array(input), (*shape[:first], merged, *shape[last + 1 :]))


@_viewing
def squeeze(input: Array, dim: Whole = None) -> Value:
    """An axis whose length is not 1 stays."""
    if dim is not None:
        shape = input.shape or (1,)
        dim = [axis for axis in many_axes("squeeze", dim, shape) if input.shape[axis:][:1] == (1,)]
    return input if dim == [] else xp.squeeze(input, dim)


@define(torch_methods, names="view_as reshape_as", least=BOOL, view=True)
def view_as(x: Array, other: Setting) -> Value:
    return xp.reshape(x, convert.shape_of(other))


@define(torch_methods, least=BOOL, view=True)
def expand(x: Array, *sizes: Whole) -> Value:
    lengths = wholes("expand", "a length", convert.spread(sizes))
    own = (-1,) * (len(lengths) - x.ndim) + x.shape
    return xp.broadcast_to(x, [n if n != -1 else own[axis] for axis, n in enumerate(lengths)])


@define(torch_methods, least=BOOL, view=True)
def expand_as(x: Array, other: Setting) -> Value:
    return xp.broadcast_to(x, convert.shape_of(other))


@define(torch_methods, names="repeat tile", least=BOOL)
def repeat(x: Array, *sizes: Whole) -> Value:
    return xp.tile(x, convert.spread(sizes))


@_moving
def repeat_interleave(input: Array, repeats: Whole, dim: Whole = None) -> Value:
    return xp.repeat(input, repeats, dim)


@_moving
def flip(input: Array, *axes: Whole, dims: Whole = None) -> Value:
    """A copy, where NumPy gives a view."""
    return xp.flip(input, convert.spread(axes) if axes else dims)


_moving(arranging.flipud)
_moving(arranging.fliplr)


@_moving
def roll(input: Array, shifts: Whole, dims: Whole = None) -> Value:
    return xp.roll(input, shifts, dims)


@_viewing
def diagonal(input: Array, offset: Whole = 0, dim1: Whole = 0, dim2: Whole = 1) -> Value:
    return arranging.diagonal(input, offset, dim1, dim2)


@_viewing
def split(tensor: Array, split_size: Whole, dim: Whole = 0) -> tuple[Value, ...]:
    """By the length of each part, where NumPy goes by their number."""
    length = tensor.shape[axis := one_axis("split", dim, tensor.shape)]
    if not np.ndim(split_size):
        step = whole("split", "the length of a part", split_size, least=1)
        return tuple(arranging.pieces(tensor, range(step, length, step), axis))
    ends = list(accumulate(wholes("split", "each length", split_size, least=0)))
    if ends[-1] != length:
        message = f"split: the lengths add up to {ends[-1]}, and the axis has {length}."
        raise TapewalkError("shape", message)
    return tuple(arranging.pieces(tensor, ends[:-1], axis))


@_viewing
def chunk(input: Array, chunks: Whole, dim: Whole = 0) -> Any:
    length = input.shape[one_axis("chunk", dim, input.shape)]
    return split(input, -(-length // whole("chunk", "chunks", chunks, least=1)), dim)


@_viewing
def unbind(input: Array, dim: Whole = 0) -> tuple[Value, ...]:
    axis = one_axis("unbind", dim, input.shape)
    current().budget.step(convert.STATEMENTS_A_ROW * input.shape[axis])
    return tuple(getitem(input, along(axis, i)) for i in range(input.shape[axis]))


@_moving
def gather(input: Array, dim: Whole, index: Whole) -> Value:
    return getitem(input, arranging.key_along("gather", index, dim, input.shape))


@_moving
def scatter(input: Array, dim: Whole, index: Whole, src: Array) -> Value:
    key = arranging.key_along("scatter", index, dim, input.shape)
    corner = tuple(map(slice, np.shape(index)))
    return setitem(input, key, getitem(src, corner) if src.shape else src)


@_moving
def index_select(input: Array, dim: Whole, index: Whole) -> Value:
    return arranging.take(input, index, dim)


@_moving
def masked_fill(input: Array, mask: Plain, value: Array) -> Value:
    return xp.where(mask, value, input)


@define(torch, least=BOOL)
def meshgrid(*tensors: Any, indexing: str = "ij") -> Any:
    lines = tensors[0] if len(tensors) == 1 and type(tensors[0]) in (list, tuple) else tensors
    return arranging.meshgrid(*convert.arrays(lines), indexing=indexing)
