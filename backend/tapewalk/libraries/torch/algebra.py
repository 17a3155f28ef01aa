"""Arithmetic, statistics and linear algebra, where PyTorch's arguments are not NumPy's."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tapewalk.engine.basics import conjugate
from tapewalk.engine.values import Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import (
    numpy,
    numpy_fft,
    numpy_linalg,
    torch,
    torch_fft,
    torch_linalg,
    torch_methods,
)
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.values import NOT_MASK, Record, Tensor, is_int
from tapewalk.libraries.defining import Plain, define, share, xp
from tapewalk.libraries.numpy import algebra, arranging
from tapewalk.libraries.torch.arranging import gather
from tapewalk.ops import core, getitem
from tapewalk.ops.arguments import Array, Whole, choice, listed, one_axis, optional_axes, whole
from tapewalk.ops.array import first_max, first_min
from tapewalk.ops.array.indexing import along
from tapewalk.ops.array.shaping import reshaped

_formula = define(torch, torch_methods)
_keeping_whole = define(torch, torch_methods, adds=NOT_MASK)
share(
    numpy,
    "exp2 deg2rad rad2deg trunc fmod heaviside nan_to_num inner vdot kron tensordot trapezoid "
    "bmm=matmul mv=matmul ger=outer inverse=inv",
    torch,
    torch_methods,
)
share(numpy_linalg, "matrix_power pinverse=pinv", torch, torch_methods)
share(
    numpy_linalg, "norm svd qr cross pinv eigvalsh svdvals cond multi_dot matrix_rank", torch_linalg
)
share(numpy_fft, "fftfreq rfftfreq fftshift ifftshift", torch_fft)


def _times(factor: Any, x: Value) -> Value:
    return x if factor is None else xp.multiply(factor, x)


@_keeping_whole
def add(input: Array, other: Array, *, alpha: Array = None) -> Value:
    return xp.add(input, _times(alpha, other))


@define(torch, torch_methods, names="sub subtract", adds=NOT_MASK)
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


def _with_indices(values: Value, indices: Value) -> Record:
    return convert.several(values=current().tensor(values, NOT_MASK), indices=indices)


def _extreme(name: str, of_two: Callable[..., Value], along_axis: Callable[..., Value]) -> None:
    @define(torch, torch_methods, names=name, adds=NOT_MASK)
    def extreme(
        input: Array, other: Any = None, keepdim: bool = False, *, dim: Whole = None
    ) -> Any:
        unnamed = type(other) is Tensor and other.name is None  # as `torch.tensor(0)` is
        if other is not None and (unnamed or not is_int(other)):
            return of_two(input, convert.array(other))
        if (axis := dim if other is None else convert.count(other)) is None:
            return getattr(xp, name)(input)
        indices = getattr(xp, f"arg{name}")(concrete(input), axis, keepdim)
        return _with_indices(along_axis(input, axis, keepdim), indices)


_extreme("max", core.maximum, first_max)
_extreme("min", core.minimum, first_min)


@_formula
def argsort(input: Plain, dim: Whole = -1, descending: bool = False, stable: bool = False) -> Value:
    keys = 0.0 - input if descending else input
    return np.argsort(keys, one_axis("argsort", dim, input.shape), stable=True)


@_formula
def sort(input: Array, dim: Whole = -1, descending: bool = False, stable: bool = False) -> Record:
    values = xp.sort(input, dim, descending=descending)
    return _with_indices(values, argsort(concrete(input), dim, descending))


@_formula
def topk(input: Array, k: Whole, dim: Whole = -1, largest: bool = True) -> Record:
    axis, k = one_axis("topk", dim, input.shape), whole("topk", "k", k, least=0)
    if k > input.shape[axis]:
        raise TapewalkError("index", f"topk: k is {k}, and the axis has {input.shape[axis]}.")
    indices = argsort(concrete(input), axis, largest)[along(axis, slice(k))]
    return _with_indices(gather(input, axis, indices), indices)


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
def svd(input: Array, some: bool = True) -> Record:
    """Gives V, where `linalg.svd` gives its transpose."""
    u, values, vh = xp.svd(input, not some)
    return convert.several(U=u, S=values, V=conjugate(xp.swapaxes(vh, -1, -2)))


@_formula
def qr(input: Array, some: bool = True) -> Any:
    return xp.qr(input, "reduced" if some else "complete")


@_formula
def logdet(input: Array) -> Value:
    sign, size = xp.slogdet(input)
    return xp.where(sign < 0, np.nan, size) if np.any(sign < 0) else size


@define(torch_linalg, adds=0, view=True)
def diagonal(A: Array, *, offset: Whole = 0, dim1: Whole = -2, dim2: Whole = -1) -> Value:
    return arranging.diagonal(A, offset, dim1, dim2)


@define(torch_linalg)
def solve(A: Array, B: Array) -> Value:
    """A batch of vectors, which NumPy would read as one matrix."""
    if B.ndim > 1 and B.shape == A.shape[:-1]:
        return reshaped(xp.solve(A, B[..., None]), B.shape)
    return xp.solve(A, B)
