"""Diagonals and triangles of matrices."""

import numpy as np

from tapewalk.engine.budget import reserve
from tapewalk.engine.op import Op
from tapewalk.engine.values import Shape, Value
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import (
    Array,
    Whole,
    describe,
    given,
    many_axes,
    public,
    require_axes,
    whole,
)
from tapewalk.ops.array.family import array
from tapewalk.ops.array.indexing import scatter


def _times_identity(
    g: Value, shape: Shape, offset: int = 0, axis1: int = 0, axis2: int = 1
) -> Value:
    on_diagonal = np.eye(shape[axis1], shape[axis2], offset, dtype=bool)
    return np.moveaxis(np.where(on_diagonal, g[..., None, None], 0), (-2, -1), (axis1, axis2))


trace: Op = array.linear(
    "trace",
    np.trace,
    lambda g, x, **which: times_identity(g, shape=x.shape, **which),
    story=["copied to each element of the diagonal, with 0 everywhere else"],
)
times_identity: Op = array.linear(
    "times_identity",
    _times_identity,
    lambda g, x, shape, **which: trace(g, **which),
    internal=True,
    text="$0 · I",
    latex=r"$0 \cdot I",
    story=["summed along the diagonal"],
)


def _within(name: str, what: str, offset: Whole, x: Value) -> int | None:
    """Every diagonal outside the matrix gives the same result, and NumPy overflows on far ones."""
    return max(-max(x.shape), min(whole(name, what, offset), max(x.shape))) or None


@public(array)
def trace_(a: Array, offset: Whole = 0, axis1: Whole = 0, axis2: Whole = 1) -> Value:
    """The sum of the diagonal."""
    require_axes("trace", a, 2, "a matrix")
    first, second = many_axes("trace", (axis1, axis2), a.shape)
    axes = {} if (first, second) == (0, 1) else {"axis1": first, "axis2": second}
    return trace(a, **given(offset=_within("trace", "the offset", offset, a)), **axes)


def _check_diag(x: Value, k: int = 0) -> None:
    if x.ndim == 1:
        reserve("diag", (x.size + abs(k),) * 2)


def _diag_back(g: Value, x: Value, k: int = 0) -> Value:
    if x.ndim == 1 or x.shape == (g.size + abs(k),) * 2:
        return diag(g, **given(k=k or None))
    steps = np.arange(g.size)
    return scatter(g, key=(steps + max(-k, 0), steps + max(k, 0)), shape=x.shape)


diag: Op = array.linear(
    "diag",
    np.diag,
    _diag_back,
    check=_check_diag,
    story=["along the diagonal only, since no other element plays a part"],
)


@public(array)
def diag_(v: Array, k: Whole = 0) -> Value:
    """A matrix's diagonal as a vector, or a vector as a diagonal matrix."""
    if v.ndim not in (1, 2):
        raise TapewalkError(
            "shape", f"diag needs a vector or a matrix, and was given {describe(v)}."
        )
    k = whole("diag", "k", k) or None if v.ndim == 1 else _within("diag", "k", k, v)
    return diag(v, **given(k=k))


def _triangle(name: str, side: str) -> Op:
    op: Op = array.linear(
        name,
        getattr(np, name),
        lambda g, x, **k: op(g, **k),
        check=lambda x, **_: reserve(name, x.shape * 2) if x.ndim == 1 else None,
        story=[f"only in the {side} triangle, which is all that was kept"],
    )
    return op


tril = _triangle("tril", "lower")
triu = _triangle("triu", "upper")


@public(array)
def tril_(m: Array, k: Whole = 0) -> Value:
    """The matrix with 0 above its diagonal number `k`."""
    require_axes("tril", m, 1, "a matrix")
    return tril(m, **given(k=_within("tril", "k", k, m)))


@public(array)
def triu_(m: Array, k: Whole = 0) -> Value:
    """The matrix with 0 below its diagonal number `k`."""
    require_axes("triu", m, 1, "a matrix")
    return triu(m, **given(k=_within("triu", "k", k, m)))
