"""`cholesky` and `qr`, the factorizations with a triangular factor."""

from typing import NamedTuple

import numpy as np

from tapewalk.engine.budget import reserve
from tapewalk.engine.op import Kink, Op
from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import Array, choice, flag, given, public
from tapewalk.ops.array.products import matmul
from tapewalk.ops.array.shaping import adjoint
from tapewalk.ops.linalg.family import linalg
from tapewalk.ops.linalg.inverses import inverse
from tapewalk.ops.linalg.matrices import (
    SPARE_COLUMNS,
    _symmetric,
    chain,
    change_with_spares,
    first_columns,
    first_rows,
    free_columns,
    gradient_without_spares,
    require_finite,
    require_matrix,
    require_square,
    symmetric,
    with_zeros,
)


def _lower_half(a: Value) -> Value:
    """The lower triangle, with half the diagonal. Adding its transpose restores a symmetric `a`."""
    return (np.tril(a) + np.tril(a, -1)) / 2


lower_half: Op = linalg.linear(
    "lower_half",
    _lower_half,
    lambda g, a: lower_half(g),
    internal=True,
    story=["only in the lower triangle, and halved on the diagonal"],
)


def _cholesky(a: Value, upper: bool = False) -> Value:
    return np.linalg.cholesky(_symmetric(a), upper=upper)


def _check_cholesky(a: Value, upper: bool = False) -> None:
    require_square("cholesky", a)
    require_finite("cholesky", a)
    try:
        _cholesky(a, upper)
    except np.linalg.LinAlgError:
        message = "cholesky: the matrix is not positive definite, so it has no such factor."
        raise TapewalkError("math", message, "All its eigenvalues must be above 0.") from None


def _cholesky_changes(d: Value, y: Value, a: Value, upper: bool = False) -> Value:
    undo = inverse(lower := adjoint(y) if upper else y)
    change = matmul(lower, lower_half(chain(undo, symmetric(d), adjoint(undo))))
    return adjoint(change) if upper else change


def _cholesky_back(g: Value, y: Value, a: Value, upper: bool = False) -> Value:
    lower, g = (adjoint(y), adjoint(g)) if upper else (y, g)
    undo = inverse(lower)
    return symmetric(chain(adjoint(undo), lower_half(matmul(adjoint(lower), g)), undo))


cholesky = linalg.general(
    "cholesky",
    _cholesky,
    jvp=[_cholesky_changes],
    vjp=[_cholesky_back],
    check=_check_cholesky,
    story=["through A = L Lᵀ solved for the change in L, as √x has the slope 1/(2√x)"],
)


@public(linalg)
def cholesky_(a: Array, *, upper: bool = False) -> Value:
    """The lower triangular `L` for which `L @ L.T` is `(a + a.T) / 2`."""
    return cholesky(a, **given(upper=flag("cholesky", "upper", upper)))


class QRResult(NamedTuple):
    Q: Value
    R: Value


def _qr(a: Value, result: str, complete: bool = False) -> Value:
    return getattr(np.linalg.qr(a, "complete" if complete else "reduced"), result)


def _check_qr(a: Value, result: str, complete: bool = False) -> None:
    require_matrix("qr", a)
    if complete:
        reserve("qr", a.shape[:-1] + a.shape[-2:-1])


# With M = Qᵀ dA R⁻¹, the change splits into a turn of Q, which is antisymmetric, and a stretch
# of R, which is upper triangular. A wide matrix's Q depends only on its first columns.


def _factors(a: Value) -> tuple[Value, Value, Value]:
    """Q, R, and the inverse of the square part of R."""
    q, r = qr(a, result="Q"), qr(a, result="R")
    return q, r, inverse(first_columns(r, q.shape[-1]))


def _qr_changes(d: Value, y: Value, a: Value, result: str, complete: bool = False) -> Value:
    q, r, undo = _factors(a)
    moved = matmul(first_columns(d, q.shape[-1]), undo)
    m = matmul(adjoint(q), moved)
    stretch = adjoint(lower_half(m + adjoint(m)))
    if result == "Q":
        return change_with_spares(moved - matmul(q, stretch), y)
    return with_zeros(matmul(adjoint(q), d) - matmul(m - stretch, r), *y.shape[-2:])


def _stretch_back(g: Value) -> Value:
    return 2 * symmetric(lower_half(adjoint(g)))


def _qr_back(g: Value, y: Value, a: Value, result: str, complete: bool = False) -> Value:
    q, r, undo = _factors(a)
    if result == "Q":
        g = gradient_without_spares(g, y, q.shape[-1])
        moved = g - matmul(q, _stretch_back(matmul(adjoint(q), g)))
        return with_zeros(matmul(moved, adjoint(undo)), *a.shape[-2:])
    g = first_rows(g, q.shape[-1])
    m = matmul(g, adjoint(r))
    turn = with_zeros(matmul(_stretch_back(m) - m, adjoint(undo)), *g.shape[-2:])
    return matmul(q, g + turn)


def _has_free_columns(a: Value, result: str, complete: bool = False) -> Value:
    return free_columns(a) if complete and result == "Q" else np.False_


qr: Op = linalg.general(
    "qr",
    _qr,
    jvp=[_qr_changes],
    vjp=[_qr_back],
    check=_check_qr,
    kinks=[Kink(_has_free_columns, SPARE_COLUMNS)],
    story=["through A = QR, where Q can only turn and R must stay triangular"],
)


@public(linalg)
def qr_(a: Array, mode: str = "reduced") -> QRResult | Value:
    """An orthogonal `Q` and an upper triangular `R` whose product is `a`. `mode="r"` gives `R`."""
    if choice("qr", "mode", mode, ("reduced", "complete", "r")) == "r":
        return qr(a, result="R")
    params = given(complete=mode == "complete")
    return QRResult(*(qr(a, result=result, **params) for result in QRResult._fields))
