"""`inv` and `solve`."""

import numpy as np

from tapewalk.engine.basics import conjugate
from tapewalk.engine.budget import reserve
from tapewalk.engine.op import Op
from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import Array, describe, public
from tapewalk.ops.array.products import batch_shape, matmul, outer
from tapewalk.ops.array.shaping import adjoint, as_column, as_row, reshaped
from tapewalk.ops.linalg.family import linalg
from tapewalk.ops.linalg.matrices import chain, require_square

_ALL_DIGITS_LOST = 1e15


def _inverse(a: Value) -> Value:
    """The inverse, with NaN for each singular matrix."""
    try:
        return np.linalg.inv(a)
    except np.linalg.LinAlgError:
        singular = ~(np.linalg.slogdet(a).logabsdet > -np.inf)[..., None, None]
        return np.where(singular, np.nan, np.linalg.inv(np.where(singular, np.eye(a.shape[-1]), a)))


def _require_invertible(name: str, a: Value) -> None:
    require_square(name, a)
    # Rounding can hide the 0 of a matrix such as [[1, 2, 3], [4, 5, 6], [7, 8, 9]]. This sum is
    # how much the determinant magnifies that rounding, whatever the scale of each row and column.
    try:
        magnified = np.abs(a * np.linalg.inv(a).mT).sum((-2, -1))
    except np.linalg.LinAlgError:
        magnified = np.inf
    if np.any(magnified > _ALL_DIGITS_LOST):
        message = f"{name}: the matrix is singular (its determinant is 0), so it has no inverse."
        raise TapewalkError("math", message, "One of its rows is a combination of the others.")


def _inverting(name: str, **details: object) -> Op:
    return linalg.general(
        name,
        _inverse if details.get("internal") else np.linalg.inv,
        jvp=[lambda d, y, a: -chain(y, d, y)],
        vjp=[lambda g, y, a: -chain(transposed := adjoint(y), g, transposed)],
        latex="$0^{-1}",
        story=["between two copies of the transposed inverse, with a minus sign, as for 1/x"],
        **details,
    )


inv = _inverting("inv", check=lambda a: _require_invertible("inv", a))
# For rules: a slope that does not exist is a NaN with a note, and does not stop the pass.
inverse = _inverting("inverse", internal=True, text="inv($0)")


@public(linalg)
def inv_(a: Array) -> Value:
    """The inverse of a square matrix."""
    return inv(a)


def _check_solve(a: Value, b: Value) -> None:
    require_square("solve", a)
    if b.shape[-2:][:1] != a.shape[-1:]:
        message = f"solve: the matrix {a.shape} has {a.shape[-1]} rows, and the right side is"
        hint = f"It needs the shape ({a.shape[-1]},) or ({a.shape[-1]}, columns)."
        raise TapewalkError("shape", f"{message} {describe(b)}.", hint)
    batch = batch_shape("solve", a.shape, b.shape)
    reserve("solve", batch + b.shape[-2:])
    reserve("solve", batch + a.shape[-2:])  # the matrix is factored again for each right side
    _require_invertible("solve", a)


def _solve_like(a: Value, side: Value, b: Value) -> Value:
    """`solve`, where `side` is a vector or a batch of vectors if `b` is a vector."""
    if b.ndim == 1 and side.ndim > 1:
        return reshaped(solve(a, as_column(side)), side.shape)
    return solve(a, side)


def _matrix_changes(d: Value, y: Value, a: Value, b: Value) -> Value:
    if b.ndim == 1 and y.ndim > 1:
        return -reshaped(solve(a, matmul(d, as_column(y))), y.shape)
    return -solve(a, matmul(d, y))


def _side_back(g: Value, y: Value, a: Value, b: Value) -> Value:
    return _solve_like(adjoint(a), g, b)


def _matrix_back(g: Value, y: Value, a: Value, b: Value) -> Value:
    side = _side_back(g, y, a, b)
    if b.ndim > 1:
        return -matmul(side, adjoint(y))
    return -(outer(side, conjugate(y)) if y.ndim == 1 else as_column(side) * as_row(conjugate(y)))


solve: Op = linalg.general(
    "solve",
    np.linalg.solve,
    jvp=[_matrix_changes, lambda d, y, a, b: solve(a, d)],
    vjp=[_matrix_back, _side_back],
    check=_check_solve,
    story=[
        "solved with the transposed matrix, then times the solution, with a minus sign",
        "solved with the transposed matrix",
    ],
)


@public(linalg)
def solve_(a: Array, b: Array) -> Value:
    """The `x` for which `a @ x` is `b`."""
    return solve(a, b)
