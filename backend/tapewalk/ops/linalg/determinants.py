"""`det` and `slogdet`. The rules of `det` never divide, so they are exact for singular matrices."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tapewalk.engine.basics import add_up, conjugate
from tapewalk.engine.budget import reserve, reserve_work
from tapewalk.engine.op import Kink, Op, Params, Rule
from tapewalk.engine.values import Value, is_complex, zeros_like
from tapewalk.ops.arguments import Array, public
from tapewalk.ops.array.reductions import total
from tapewalk.ops.array.shaping import adjoint
from tapewalk.ops.core import imag
from tapewalk.ops.linalg.family import linalg
from tapewalk.ops.linalg.inverses import inverse
from tapewalk.ops.linalg.matrices import per_matrix, require_square


def _signed_minors(a: Value) -> Value:
    n = a.shape[-1]
    rest = np.array([np.delete(np.arange(n), i) for i in range(n)])
    minors = np.linalg.det(a[..., rest[:, None, :, None], rest[None, :, None, :]])
    return minors * (-1.0) ** np.add.outer(np.arange(n), np.arange(n)) + 0


def _signed_permutations(count: int) -> list[tuple[int, list[int]]]:
    found: list[tuple[int, list[int]]] = [(1, [])]
    for new in range(count):
        found = [
            (sign * (-1) ** (new - at), [*order[:at], new, *order[at:]])
            for sign, order in found
            for at in range(new + 1)
        ]
    return found


def _diagonal_cofactors(s: Value, directions: Sequence[Value]) -> Value:
    """`_cofactors` of diag(s). Leibniz's formula takes one row from each direction and one from
    the gradient, in every order, and the diagonal from the rows that are left."""
    n, count = s.shape[-1], len(directions) + 1
    rows = np.indices((n,) * count).reshape(count, -1)
    rows = rows[:, (np.diff(np.sort(rows, 0), axis=0) > 0).all(0)]
    rest = np.ones(s.shape[:-1] + rows.shape[1:], np.result_type(s, *directions))
    for i in range(n):
        rest *= np.where((rows == i).any(0), 1, s[..., i, None])
    result = np.zeros((*s.shape, n), rest.dtype)
    for sign, order in _signed_permutations(count):
        picked = (d[..., rows[i], rows[order[i]]] for i, d in enumerate(directions))
        places: Value = (..., rows[-1], rows[order[-1]])
        np.add.at(result, places, sign * rest * math.prod(picked))
    return result


def _cofactors(a: Value, *directions: Value) -> Value:
    """The matrix of cofactors, differentiated once along each of the directions."""
    if len(directions) >= a.shape[-1]:  # det has degree n
        return np.zeros(a.shape)
    if not directions and 1 < a.shape[-1] <= 6:
        return _signed_minors(a)  # slower, but a 0 comes out as exactly 0
    finite = np.isfinite(a).all((-2, -1), keepdims=True)
    u, s, vh = np.linalg.svd(np.where(finite, a, 0))
    turned = [np.conj(u.mT) @ d @ np.conj(vh.mT) for d in directions]
    orientation = np.sign(np.linalg.det(u @ vh))[..., None, None]
    result = orientation * (np.conj(u) @ _diagonal_cofactors(s, turned) @ np.conj(vh))
    return np.where(finite, result, np.nan)


def _check_cofactors(a: Value, *directions: Value) -> None:
    n, count = a.shape[-1], len(directions) + 1
    if 1 < count <= n:
        reserve("a higher derivative of det", shape := a.shape[:-2] + (n,) * count)
        reserve_work("a higher derivative of det", math.prod(shape) * math.factorial(count) * count)


def _cofactors_along(position: int, d: Value, inputs: Sequence[Value]) -> Value:
    """Moving the matrix adds a direction. The result is linear in each direction that it has."""
    a, *directions = inputs
    return cofactors(a, d, *(v for i, v in enumerate(directions, 1) if i != position))


def _cofactors_back(position: int, g: Value, y: Value, inputs: Sequence[Value], _: Params) -> Value:
    # Mixed derivatives agree in any order, so this map is its own transpose.
    return conjugate(_cofactors_along(position, conjugate(g), inputs))


def _cofactors_change(
    tangents: Sequence[Value], y: Value, inputs: Sequence[Value], _: Params
) -> Value:
    return add_up(_cofactors_along(i, d, inputs) for i, d in enumerate(tangents) if d is not None)


cofactors: Op = linalg.define(
    "cofactors",
    _cofactors,
    Rule("general", _cofactors_back, _cofactors_change),
    check=_check_cofactors,
    internal=True,
    story=["through the next derivative of the determinant"],
)


def _sum_of_each(terms: Value) -> Value:
    return total(terms) if terms.ndim == 2 else total(terms, axis=(-2, -1))


det = linalg.general(
    "det",
    np.linalg.det,
    jvp=[lambda d, y, a: _sum_of_each(cofactors(a) * d)],
    vjp=[lambda g, y, a: per_matrix(g) * conjugate(cofactors(a))],
    check=lambda a: require_square("det", a),
    story=["scaled by each element's cofactor, the signed determinant without its row and column"],
)


@public(linalg)
def det_(a: Array) -> Value:
    """The determinant."""
    return det(a)


class SlogdetResult(NamedTuple):
    sign: Value
    logabsdet: Value


def _slogdet(a: Value, result: str) -> Value:
    return getattr(np.linalg.slogdet(a), result)


def _slogdet_changes(d: Value, y: Value, a: Value, result: str) -> Value:
    if result == "sign" and not is_complex(a):
        return zeros_like(y)
    of_the_log = _sum_of_each(conjugate(adjoint(inverse(a))) * d)
    return y * imag(of_the_log) * 1j if result == "sign" else of_the_log


def _slogdet_back(g: Value, y: Value, a: Value, result: str) -> Value:
    if result == "sign":
        if not is_complex(a):
            return zeros_like(a)
        g = imag(conjugate(y) * g) * 1j  # a complex sign can only turn
    return per_matrix(g) * adjoint(inverse(a))


slogdet = linalg.general(
    "slogdet",
    _slogdet,
    jvp=[_slogdet_changes],
    vjp=[_slogdet_back],
    check=lambda a, result: require_square("slogdet", a),
    kinks=[
        Kink(
            lambda a, result: (result == "sign") & (_slogdet(a, "sign") == 0),
            "the sign of the determinant jumps here, and its slope is taken as 0",
        )
    ],
    story=["scaled by the transposed inverse, as ln x has the slope 1/x; the sign is flat"],
)


@public(linalg)
def slogdet_(a: Array) -> SlogdetResult:
    """The sign of the determinant, and the logarithm of its size."""
    return SlogdetResult(*(slogdet(a, result=result) for result in SlogdetResult._fields))
