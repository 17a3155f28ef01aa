"""`eigh` and `svd`. A vector turns towards each of the others, and the more so the closer their
values are. Where two values are equal the vectors have no derivative, and the result is NaN."""

from typing import NamedTuple

import numpy as np

from tapewalk.engine.budget import reserve, reserve_work
from tapewalk.engine.op import Kink, Op
from tapewalk.engine.values import Value, is_complex
from tapewalk.ops.arguments import Array, choice, flag, given, public
from tapewalk.ops.array.products import matmul
from tapewalk.ops.array.reductions import total
from tapewalk.ops.array.shaping import adjoint, as_column, as_row
from tapewalk.ops.core import imag, square
from tapewalk.ops.linalg.family import linalg
from tapewalk.ops.linalg.matrices import (
    SPARE_COLUMNS,
    _symmetric,
    chain,
    change_with_spares,
    diagonal,
    first_columns,
    free_columns,
    gradient_without_spares,
    require_finite,
    require_matrix,
    require_square,
    symmetric,
)


def _inverse_gaps(w: Value) -> Value:
    """1 / (w[j] − w[i]) in row i and column j, with 0 on the diagonal."""
    apart = w[..., None, :] - w[..., :, None]
    return 1 / np.where(np.eye(w.shape[-1], dtype=bool), np.inf, apart)


def _inverse_gaps_back(g: Value, y: Value, w: Value) -> Value:
    weighted = g * square(y)
    return total(weighted, axis=-1) - total(weighted, axis=-2)


inverse_gaps = linalg.general(
    "inverse_gaps",
    _inverse_gaps,
    jvp=[lambda d, y, w: (as_column(d) - as_row(d)) * square(y)],
    vjp=[_inverse_gaps_back],
    internal=True,
    story=["scaled by the square of each inverse gap, as for 1/x"],
)


def _repeated(values: Value) -> Value:
    """Where a sorted value equals a neighbour, to within rounding."""
    gaps = np.abs(np.diff(values, prepend=-np.inf, append=np.inf))
    rounding = 1e-14 * np.abs(values).max(-1, keepdims=True, initial=0)
    return np.minimum(gaps[..., 1:], gaps[..., :-1]) <= rounding


def _scaled_columns(a: Value, factors: Value) -> Value:
    return a * as_row(factors)


class EighResult(NamedTuple):
    eigenvalues: Value
    eigenvectors: Value


def _eigh(a: Value, result: str) -> Value:
    return getattr(np.linalg.eigh(_symmetric(a)), result)


def _check_eigh(a: Value, result: str) -> None:
    require_square("eigh", a)
    require_finite("eigh", a)


def _eigh_changes(d: Value, y: Value, a: Value, result: str) -> Value:
    if result == "eigenvalues":
        vectors = eigh(a, result="eigenvectors")
        return diagonal(chain(adjoint(vectors), d, vectors))
    gaps = inverse_gaps(eigh(a, result="eigenvalues"))
    return matmul(y, gaps * chain(adjoint(y), symmetric(d), y))


def _eigh_back(g: Value, y: Value, a: Value, result: str) -> Value:
    if result == "eigenvalues":
        vectors = eigh(a, result="eigenvectors")
        return matmul(_scaled_columns(vectors, g), adjoint(vectors))
    gaps = inverse_gaps(eigh(a, result="eigenvalues"))
    return symmetric(chain(y, gaps * matmul(adjoint(y), g), adjoint(y)))


eigh: Op = linalg.general(
    "eigh",
    _eigh,
    jvp=[_eigh_changes],
    vjp=[_eigh_back],
    check=_check_eigh,
    kinks=[
        Kink(
            lambda a, result: _repeated(_eigh(a, "eigenvalues")),
            "two eigenvalues are equal, so their eigenvectors are one choice among many, "
            "and have no derivative",
        )
    ],
    story=["along the eigenvectors: a value moves with its own, and a vector turns to the others"],
)


@public(linalg)
def eigh_(a: Array, UPLO: str = "L") -> EighResult:
    """The rising eigenvalues of `(a + a.T) / 2`, and its eigenvectors as columns. Both triangles
    of that matrix are the same, so either `UPLO` gives this."""
    choice("eigh", "UPLO", UPLO, ("L", "U"))
    return EighResult(*(eigh(a, result=result) for result in EighResult._fields))


class SVDResult(NamedTuple):
    U: Value
    S: Value
    Vh: Value


def _svd(a: Value, result: str, full_matrices: bool = False) -> Value:
    return getattr(np.linalg.svd(a, full_matrices), result)


def _check_svd(a: Value, result: str, full_matrices: bool = False) -> None:
    require_matrix("svd", a)
    if full_matrices:
        reserve("svd", a.shape[:-2] + (max(a.shape[-2:]),) * 2)
    if result != "S":
        reserve_work("svd", 2 * a.size * min(a.shape[-2:]))
    require_finite("svd", a)


# V is the U of the transposed matrix, so one pair of rules serves both.


def _side_and_other(y: Value, a: Value, result: str, **full: bool) -> tuple[Value, Value, Value]:
    """The result as columns, the needed columns of the other side, and the singular values."""
    s = svd(a, result="S")
    if result == "U":
        return y, first_columns(adjoint(svd(a, result="Vh", **full)), s.shape[-1]), s
    return adjoint(y), first_columns(svd(a, result="U", **full), s.shape[-1]), s


def _phase_turn(u: Value, inner: Value, s: Value) -> Value:
    """A complex pair of vectors can also change phase. Each side takes half of that."""
    return _scaled_columns(u, 0.5j * imag(diagonal(inner)) / s)


def _outside(u: Value, m: Value, inner: Value, s: Value) -> Value:
    """The part of `m` that the columns of a tall `u` cannot reach, over the singular values."""
    return (m - matmul(u, inner)) / as_row(s)


def _svd_changes(d: Value, y: Value, a: Value, result: str, **full: bool) -> Value:
    if result == "S":
        return diagonal(chain(adjoint(svd(a, result="U")), d, adjoint(svd(a, result="Vh"))))
    side, other, s = _side_and_other(y, a, result, **full)
    u, moved = first_columns(side, s.shape[-1]), matmul(d if result == "U" else adjoint(d), other)
    inner = matmul(adjoint(u), moved)
    change = matmul(u, inverse_gaps(square(s)) * (2 * symmetric(_scaled_columns(inner, s))))
    if is_complex(a):
        change = change + _phase_turn(u, inner, s)
    if u.shape[-2] > u.shape[-1]:
        change = change + _outside(u, moved, inner, s)
    change = change_with_spares(change, side)
    return change if result == "U" else adjoint(change)


def _svd_back(g: Value, y: Value, a: Value, result: str, **full: bool) -> Value:
    if result == "S":
        return matmul(_scaled_columns(svd(a, result="U"), g), svd(a, result="Vh"))
    side, other, s = _side_and_other(y, a, result, **full)
    u = first_columns(side, s.shape[-1])
    g = gradient_without_spares(g if result == "U" else adjoint(g), side, s.shape[-1])
    inner = matmul(adjoint(u), g)
    moved = matmul(u, _scaled_columns(2 * symmetric(inverse_gaps(square(s)) * inner), s))
    if is_complex(a):
        moved = moved + _phase_turn(u, inner, s)
    if u.shape[-2] > u.shape[-1]:
        moved = moved + _outside(u, g, inner, s)
    return matmul(moved, adjoint(other)) if result == "U" else matmul(other, adjoint(moved))


def _has_free_vectors(a: Value, result: str, full_matrices: bool = False) -> Value:
    if not full_matrices:
        return np.False_
    return free_columns(a) if result == "U" else free_columns(a.mT).mT


def _has_equal_values(a: Value, **_: object) -> Value:
    s = np.linalg.svd(a, compute_uv=False)
    return _repeated(np.concatenate([s, np.zeros((*s.shape[:-1], 1))], -1))[..., :-1]


svd: Op = linalg.general(
    "svd",
    _svd,
    jvp=[_svd_changes],
    vjp=[_svd_back],
    check=_check_svd,
    kinks=[
        Kink(
            _has_equal_values,
            "a singular value is 0 or equals another, so its vectors are one choice among many",
        ),
        Kink(_has_free_vectors, SPARE_COLUMNS),
    ],
    story=[
        "along the singular vectors: a value moves with its pair, and a vector turns to the others"
    ],
)


@public(linalg)
def svd_(a: Array, full_matrices: bool = True, compute_uv: bool = True) -> SVDResult | Value:
    """`U`, the falling singular values `S`, and `Vh`, for which `(U * S) @ Vh` is `a`."""
    full = flag("svd", "full_matrices", full_matrices) and len(set(a.shape[-2:])) > 1
    if not flag("svd", "compute_uv", compute_uv):
        return svd(a, result="S")
    params = given(full_matrices=full)
    return SVDResult(
        svd(a, result="U", **params), svd(a, result="S"), svd(a, result="Vh", **params)
    )
