"""Arithmetic, statistics and linear algebra, where PyTorch's arguments are not NumPy's."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tapewalk.engine.basics import conjugate
from tapewalk.engine.values import Value, as_value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import (
    torch,
    torch_linalg,
    torch_methods,
)
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.tensor import BOOL, INT, TORCH, Tensor
from tapewalk.language.runtime.values import Plain, Setting, is_int
from tapewalk.libraries.defining import define, xp
from tapewalk.libraries.numpy import algebra, arranging
from tapewalk.libraries.torch.arranging import gather
from tapewalk.ops import getitem
from tapewalk.ops.arguments import Array, Whole, choice, listed, one_axis, optional_axes, whole
from tapewalk.ops.array import first_max, first_min
from tapewalk.ops.array.indexing import along
from tapewalk.ops.array.shaping import reshaped

_formula = define(torch, torch_methods)
_keeping_whole = define(torch, torch_methods, least=INT)


def _times(factor: Any, x: Value) -> Value:
    return x if factor is None else xp.multiply(factor, x)


@_keeping_whole
def add(input: Array, other: Array, *, alpha: Array = None) -> Value:
    return xp.add(input, _times(alpha, other))


@define(torch, torch_methods, names="sub subtract", least=INT)
def sub(input: Array, other: Array, *, alpha: Array = None) -> Value:
    return xp.subtract(input, _times(alpha, other))


@define(torch, torch_methods, names="div divide")
def div(input: Array, other: Array, *, rounding_mode: str | None = None) -> Value:
    if rounding_mode is None:
        return xp.divide(input, other)
    if choice("div", "rounding_mode", rounding_mode, ("floor", "trunc")) == "floor":
        return xp.floor_divide(input, other)
    return algebra.trunc(xp.divide(input, other))


@_formula
def addcmul(input: Array, tensor1: Array, tensor2: Array, *, value: Array = None) -> Value:
    return xp.add(input, _times(value, xp.multiply(tensor1, tensor2)))


@_formula
def addcdiv(input: Array, tensor1: Array, tensor2: Array, *, value: Array = None) -> Value:
    return xp.add(input, _times(value, xp.divide(tensor1, tensor2)))


@_formula
def rsqrt(input: Array) -> Value:
    return xp.reciprocal(xp.sqrt(input))


@_keeping_whole
def clamp_min(input: Array, min: Array) -> Value:
    return xp.clip(input, min)


@_keeping_whole
def clamp_max(input: Array, max: Array) -> Value:
    return xp.clip(input, None, max)


@define(torch)
def complex_(real: Array, imag: Array) -> Value:
    return xp.add(real, imag * 1j)


# Choosing and ordering


class _WithIndices(NamedTuple):
    values: Value
    indices: Value


class _Factors(NamedTuple):
    U: Value
    S: Value
    V: Value


def _extreme(name: str, of_two: str, along_axis: Callable[..., Value]) -> None:
    @define(torch, torch_methods, names=name, least=BOOL)
    def extreme(
        input: Any, other: Setting = None, keepdim: bool = False, *, dim: Whole = None
    ) -> Any:
        is_tensor = type(other) is Tensor and other.library is TORCH
        if other is not None and (is_tensor or not is_int(other)):
            return call(torch.find(of_two), input, other)
        input = as_value(convert.array(input))
        if (axis := dim if other is None else convert.count(other)) is None:
            return getattr(xp, name)(input)
        indices = getattr(xp, f"arg{name}")(concrete(input), axis, keepdim)
        return _WithIndices(along_axis(input, axis, keepdim), indices)


_extreme("max", "maximum", first_max)
_extreme("min", "minimum", first_min)


@_formula
def argsort(input: Plain, dim: Whole = -1, descending: bool = False, stable: bool = False) -> Value:
    keys = 0.0 - input if descending else input
    return np.argsort(keys, one_axis("argsort", dim, input.shape), stable=True)


@_keeping_whole
def sort(
    input: Array, dim: Whole = -1, descending: bool = False, stable: bool = False
) -> _WithIndices:
    values = xp.sort(input, dim, descending=descending)
    return _WithIndices(values, argsort(concrete(input), dim, descending))


@_keeping_whole
def topk(input: Array, k: Whole, dim: Whole = -1, largest: bool = True) -> _WithIndices:
    axis, k = one_axis("topk", dim, input.shape), whole("topk", "k", k, least=0)
    if k > input.shape[axis]:
        raise TapewalkError("index", f"topk: k is {k}, and the axis has {input.shape[axis]}.")
    indices = argsort(concrete(input), axis, largest)[along(axis, slice(k))]
    return _WithIndices(gather(input, axis, indices), indices)


@_keeping_whole
def median(input: Array) -> Value:
    """The lower of two middle elements, where NumPy takes their mean."""
    return getitem(xp.sort(input, None), (input.size - 1) // 2)


# Statistics


def _spread(name: str) -> None:
    @define(torch, torch_methods, names=name)
    def spread(
        input: Array,
        dim: Whole = None,
        unbiased: bool = True,
        keepdim: bool = False,
        *,
        correction: Whole = None,
    ) -> Value:
        if type(dim) is bool:
            dim, unbiased = None, dim
        lost = int(unbiased) if correction is None else correction
        return getattr(xp, name)(input, dim, ddof=lost, keepdims=keepdim)


_spread("var")
_spread("std")


@define(torch_linalg)
def vector_norm(x: Array, ord: float = 2, dim: Whole = None, keepdim: bool = False) -> Value:
    axes = listed(optional_axes("norm", dim, x.shape), x.ndim)
    if len(axes) == 1 or (ord == 2 and dim is None):
        return xp.norm(x, None if ord == 2 else ord, dim, keepdim)
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    rows = xp.reshape(xp.transpose(x, [*kept, *axes]), [*(x.shape[axis] for axis in kept), -1])
    lengths = xp.norm(rows, ord, -1)
    return xp.expand_dims(lengths, axes) if keepdim else lengths


@define(torch_linalg)
def matrix_norm(A: Array, ord: str = "fro", dim: Whole = (-2, -1), keepdim: bool = False) -> Value:
    return xp.norm(A, ord, dim, keepdim)


@_formula
def norm(input: Array, p: str = "fro", dim: Whole = None, keepdim: bool = False) -> Value:
    """A number `p` measures a matrix as one long vector, which `linalg.norm` does not."""
    if p == "nuc":
        return matrix_norm(input, p, dim or (-2, -1), keepdim)
    return vector_norm(input, 2 if p in ("fro", None) else p, dim, keepdim)


@_formula
def dist(input: Array, other: Array, p: float = 2) -> Value:
    return vector_norm(xp.subtract(input, other), p)


# Matrices


@_formula
def svd(input: Array, some: bool = True) -> _Factors:
    """Gives V, where `linalg.svd` gives its transpose."""
    u, values, vh = xp.svd(input, not some)
    return _Factors(U=u, S=values, V=conjugate(xp.swapaxes(vh, -1, -2)))


@_formula
def qr(input: Array, some: bool = True) -> Any:
    return xp.qr(input, "reduced" if some else "complete")


@_formula
def logdet(input: Array) -> Value:
    sign, size = xp.slogdet(input)
    return xp.where(sign < 0, np.nan, size) if np.any(sign < 0) else size


@define(torch_linalg, least=BOOL, view=True)
def diagonal(A: Array, *, offset: Whole = 0, dim1: Whole = -2, dim2: Whole = -1) -> Value:
    return arranging.diagonal(A, offset, dim1, dim2)


@define(torch_linalg)
def solve(A: Array, B: Array) -> Value:
    """A batch of vectors, which NumPy would read as one matrix."""
    if B.ndim > 1 and B.shape == A.shape[:-1]:
        return reshaped(xp.solve(A, B[..., None]), B.shape)
    return xp.solve(A, B)
