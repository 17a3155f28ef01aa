"""PyTorch's common functions in our operations, by name and with PyTorch's own parameters.

A recipe need not cover every way to call its function. If it raises, or its value is not the one
that PyTorch got, the node takes PyTorch's rule. Tensors of real numbers arrive as boxes on the
tape, and indices and masks as arrays. A function with several results gives a function from the
result's number.
"""

import math
import operator
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import SimpleNamespace
from typing import Any, Literal, Protocol, TypeVar

import numpy as np

from tapewalk.capture import layers
from tapewalk.capture.tensors import TensorMeta
from tapewalk.capture.views import Window
from tapewalk.engine.values import Shape, Value, concrete
from tapewalk.ops import FUNCTIONS, getitem, setitem
from tapewalk.ops.array.indexing import along
from tapewalk.ops.array.reductions import first_max, first_min

Recipe = TypeVar("Recipe", bound=Callable[..., Any])

RECIPES: dict[str, Callable[..., Any]] = {}
SCRIBED: set[str] = set()
RESHAPING = {
    *("view", "view_as", "reshape", "reshape_as", "flatten", "unflatten", "ravel"),
    *("squeeze", "unsqueeze"),
}
STRETCHING = {"expand", "expand_as", "broadcast_to"}
"""The result's shape says all about these two kinds, however it was asked for."""

xp = SimpleNamespace(**{name: function.call for name, function in FUNCTIONS.items()})


class Labeller(Protocol):
    """Lets a recipe of many nodes name and group them."""

    def named(self, name: str, value: Value) -> Value: ...

    def inside(self, kind: Literal["loop", "round"], label: str) -> AbstractContextManager[None]:
        """The nodes that are made in the `with` block are one group."""

    def like(self, value: Value) -> TensorMeta:
        """As PyTorch holds an argument, or would hold a value that the recipe has computed."""


def recipe(*names: str) -> Callable[[Recipe], Recipe]:
    def register(function: Recipe) -> Recipe:
        RECIPES.update(dict.fromkeys(names, function))
        return function

    return register


def scribed(*names: str) -> Callable[[Recipe], Recipe]:
    """For a recipe that takes a `Labeller` before PyTorch's own arguments."""
    SCRIBED.update(names)
    return recipe(*names)


def require(condition: object) -> None:
    """For a use of the function that is better left to PyTorch."""
    if not condition:
        raise NotImplementedError


def _listed(items: tuple[Any, ...]) -> Shape:
    """`f(1, 2)` and `f((1, 2))` are one call."""
    return tuple(items[0] if len(items) == 1 and isinstance(items[0], tuple | list) else items)


# Arithmetic

for _name in (
    *("exp", "expm1", "log", "log2", "log10", "log1p", "sqrt", "square", "reciprocal", "abs"),
    *("sin", "cos", "tan", "sinh", "cosh", "erf", "sign", "floor", "ceil", "logaddexp", "hypot"),
    *("maximum", "minimum", "outer", "dot", "trace"),
):
    RECIPES[_name] = getattr(xp, _name)
for _name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh"):
    recipe(f"a{_name}", f"arc{_name}")(getattr(xp, f"arc{_name}"))
recipe("mul", "multiply", "rmul", "imul")(operator.mul)
recipe("div", "divide", "true_divide", "truediv", "idiv")(operator.truediv)
recipe("pow", "ipow")(operator.pow)
recipe("neg", "negative")(operator.neg)
recipe("matmul", "mm", "bmm", "mv")(operator.matmul)
recipe("rsub")(lambda a, b: b - a)
recipe("rdiv", "rtruediv")(lambda a, b: b / a)
recipe("rpow")(lambda a, b: b**a)
recipe("rmatmul")(lambda a, b: b @ a)
recipe("rsqrt")(lambda x: x**-0.5)
recipe("addmm")(lambda c, a, b: c + a @ b)
recipe("baddbmm")(lambda c, a, b: c + a @ b)
recipe("einsum")(lambda subscripts, *operands: xp.einsum(subscripts, *_listed(operands)))
recipe("where")(xp.where)
recipe("masked_fill")(lambda x, mask, value: xp.where(mask, value, x))
recipe("changed_unseen")(layers.changed_unseen)


@recipe("add", "radd", "iadd")
def _add(input: Value, other: Value, *, alpha: float = 1) -> Value:
    return input + (other if alpha == 1 else alpha * other)


@recipe("sub", "subtract", "isub")
def _subtract(input: Value, other: Value, *, alpha: float = 1) -> Value:
    return input - (other if alpha == 1 else alpha * other)


@recipe("clamp", "clip", "clamp_min")
def _clamp(input: Value, min: Value = None, max: Value = None) -> Value:
    bounds = [concrete(bound) for bound in (min, max) if bound is not None]
    require(not any(np.any(concrete(input) == bound) for bound in bounds))  # conventions differ
    if min is None or max is None:
        return xp.minimum(input, max) if min is None else xp.maximum(input, min)
    return xp.clip(input, min, max)


@recipe("clone", "contiguous", "to", "type", "type_as", "float", "double", "half", "cpu", "cuda")
def _copy(input: Value, *_: object, **__: object) -> Value:
    return layers.copy(input)


# Reductions


def _reducing(ours: Callable[..., Value]) -> Callable[..., Value]:
    def reduce(input: Value, dim: Any = None, keepdim: bool = False, **numpys: Any) -> Value:
        return ours(input, **{"axis": dim, "keepdims": keepdim, **numpys})

    return reduce


def _spread(ours: Callable[..., Value]) -> Callable[..., Value]:
    def spread(
        input: Value, dim: Any = None, unbiased: bool = True, keepdim: bool = False, **named: Any
    ) -> Value:
        ddof = named.pop("correction", int(unbiased))
        return _reducing(ours)(input, dim, keepdim, ddof=ddof, **named)

    return spread


def _extreme(of_all: Callable[..., Value], first: Any, of_two: Any) -> Callable[..., Value]:
    def extreme(input: Value, dim: Any = None, keepdim: bool = False) -> Value:
        if dim is None:
            return of_all(input)
        return first(input, dim, keepdim) if isinstance(dim, int) else of_two(input, dim)

    return extreme


for _name in ("sum", "mean", "prod", "logsumexp"):
    RECIPES[_name] = _reducing(getattr(xp, _name))
RECIPES.update(amax=_reducing(xp.max), amin=_reducing(xp.min))
RECIPES.update(var=_spread(xp.var), std=_spread(xp.std))
RECIPES.update(max=_extreme(xp.max, first_max, xp.maximum))
RECIPES.update(min=_extreme(xp.min, first_min, xp.minimum))
recipe("cumsum")(lambda input, dim: xp.cumsum(input, dim))


@recipe("norm", "linalg_norm", "linalg_vector_norm")
def _norm(input: Value, p: Any = None, dim: Any = None, keepdim: bool = False, **_: Any) -> Value:
    require(p in (None, 2, "fro"))
    return xp.norm(input, None, dim, keepdim)


# Arranging

recipe("t", "T")(xp.transpose)
recipe("mT")(lambda x: xp.swapaxes(x, -2, -1))
recipe("transpose", "swapaxes", "swapdims")(lambda x, dim0, dim1: xp.swapaxes(x, dim0, dim1))
recipe("permute")(lambda x, *dims: xp.transpose(x, _listed(dims)))
recipe("repeat", "tile")(lambda x, *counts: xp.tile(x, _listed(counts)))
recipe("flip")(lambda x, *dims: xp.flip(x, _listed(dims)))
recipe("roll")(lambda x, shifts, dims=None: xp.roll(x, shifts, dims))
recipe("tril")(lambda x, diagonal=0: xp.tril(x, diagonal))
recipe("triu")(lambda x, diagonal=0: xp.triu(x, diagonal))
recipe("diag")(lambda x, diagonal=0: xp.diag(x, diagonal))
recipe("cat", "concat", "concatenate")(lambda tensors, dim=0: xp.concatenate(tensors, dim))
recipe("stack")(lambda tensors, dim=0: xp.stack(tensors, dim))
recipe("getitem")(getitem)
recipe("setitem")(setitem)
recipe("view_of")(lambda base, window: Window.read(window, base))
recipe("with_view")(lambda base, window, view: Window.write(window, base, view))


@recipe("select", "index_select")
def _select(input: Value, dim: int, index: Any) -> Value:
    return getitem(input, along(dim % input.ndim, index))


@recipe("gather")
def _gather(input: Value, dim: int, index: Value) -> Value:
    key = list(np.indices(index.shape, sparse=True))
    key[dim] = index
    return getitem(input, tuple(key))


@recipe("unbind")
def _unbind(input: Value, dim: int = 0) -> Callable[[int], Value]:
    return lambda result: _select(input, dim, result)


@recipe("split", "split_with_sizes")
def _split(input: Value, sizes: Any, dim: int = 0) -> Callable[[int], Value]:
    def piece(result: int) -> Value:
        is_even = isinstance(sizes, int)
        start = result * sizes if is_even else sum(sizes[:result])
        return _select(input, dim, slice(start, start + (sizes if is_even else sizes[result])))

    return piece


@recipe("chunk")
def _chunk(input: Value, chunks: int, dim: int = 0) -> Callable[[int], Value]:
    return _split(input, math.ceil(input.shape[dim] / chunks), dim)
