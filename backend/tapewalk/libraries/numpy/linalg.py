"""`np.linalg`, beyond the operations of the `linalg` family."""

from functools import reduce
from typing import Any

import numpy as np

from tapewalk.engine.values import Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import numpy_linalg
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import INT
from tapewalk.libraries.defining import define, xp
from tapewalk.ops import getitem
from tapewalk.ops.arguments import Array, Arrays, Whole, require_axes, whole
from tapewalk.ops.array.shaping import adjoint


@define(numpy_linalg, least=INT)
def trace(x: Array, *, offset: Whole = 0) -> Value:
    """Over the last two axes, where `np.trace` takes the first two."""
    return xp.trace(x, offset, -2, -1)


@define(numpy_linalg)
def eigvalsh(a: Array) -> Value:
    return xp.eigh(a).eigenvalues


@define(numpy_linalg)
def svdvals(x: Array) -> Value:
    return xp.svd(x, compute_uv=False)


@define(numpy_linalg)
def cond(x: Array) -> Value:
    values = svdvals(x)
    return getitem(values, (..., 0)) / getitem(values, (..., -1))


@define(numpy_linalg, least=INT)
def multi_dot(arrays: Arrays) -> Value:
    return reduce(xp.matmul, arrays)


@define(numpy_linalg)
def matrix_power(a: Array, n: Whole) -> Value:
    n = whole("matrix_power", "n", n)
    require_axes("matrix_power", a, 2, "a square matrix")
    if n == 0:
        return xp.broadcast_to(xp.diag(np.ones(a.shape[-1])), a.shape)
    result = a = xp.inv(a) if n < 0 else a
    for digit in f"{abs(n):b}"[1:]:
        current().budget.step()
        result = xp.matmul(result, result)
        result = xp.matmul(result, a) if digit == "1" else result
    return result


def _rank(a: Value) -> Value:
    values = svdvals(concrete(a))
    return (values > values[..., :1] * max(a.shape[-2:]) * np.finfo(float).eps).sum(-1)


@define(numpy_linalg, blocks=True)
def matrix_rank(A: Array) -> Value:
    return _rank(A)


@define(numpy_linalg)
def pinv(a: Array) -> Value:
    rank = _rank(a)
    if np.any(rank < min(a.shape[-2:])):
        u, values, vh = xp.svd(a, False)
        kept = np.arange(values.shape[-1]) < rank[..., None]
        inverted = xp.where(kept, 1 / xp.where(kept, values, 1), 0)
        return xp.matmul(adjoint(vh) * inverted[..., None, :], adjoint(u))
    if a.shape[-2] < a.shape[-1]:
        return adjoint(pinv(adjoint(a)))
    q, r = xp.qr(a)  # which, unlike svd, has a derivative where singular values repeat
    return xp.solve(r, adjoint(q))


@define(numpy_linalg)
def lstsq(a: Array, b: Array, rcond: float | None = None) -> Any:
    if rcond is not None and rcond > 0:
        raise TapewalkError("unsupported", "lstsq chooses its own cutoff.", "Write rcond=None.")
    x, rank = xp.matmul(pinv(a), b), int(_rank(a))
    residuals = np.zeros(0)
    if a.shape[0] > rank == a.shape[1]:
        residuals = xp.ravel(xp.sum(xp.square(xp.abs(xp.matmul(a, x) - b)), 0))
    return x, residuals, rank, svdvals(a)
