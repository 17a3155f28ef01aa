"""Products of vectors and matrices. Each factor gets the gradient times the other, transposed."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tapewalk.engine.basics import conjugate
from tapewalk.engine.budget import reserve
from tapewalk.engine.op import Op
from tapewalk.engine.shapes import broadcast_shape
from tapewalk.engine.values import Shape, Value
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import Array, public
from tapewalk.ops.array.family import array
from tapewalk.ops.array.shaping import adjoint, as_column, as_row, reshaped, swapaxes, transpose

# Up to this size, a matrix used by a whole batch gets one gradient for each use, for the engine
# to sum where a student can watch. Past it, one product does the summing too.
_SMALL_BATCH = 4096
_STORY = [
    "multiplied on the right by the other factor, transposed",
    "multiplied on the left by the other factor, transposed",
]


def _require_fit(name: str, a: Shape, b: Shape) -> None:
    if a and b and a[-1] == b[-2:][0]:
        return
    written = f"matmul: {a} @ {b}" if name == "matmul" else f"{name}: {a} and {b}"
    if not (a and b):
        message = f"{written}: a single number has no rows or columns"
        raise TapewalkError("shape", message, "To scale by a number, use *.")
    inner = b[-2:][0]
    left, right = ("columns" if a[1:] else "elements"), ("rows" if b[1:] else "elements")
    hint = None
    if len(b) == 2 and a[-1] == b[1]:
        hint = "Did you mean A @ B.T?"
    elif len(a) == 2 and a[0] == inner:
        hint = "Did you mean A.T @ B?"
    elif len(b) == 2 and b[1] == a[-2:][0]:
        hint = "Did you mean B @ A?"
    message = f"{written}: {a[-1]} {left} on the left, {inner} {right} on the right"
    raise TapewalkError("shape", message, hint or "These two lengths must be equal.")


def batch_shape(name: str, a: Shape, b: Shape) -> Shape:
    """What the axes before the last two broadcast to."""
    try:
        return broadcast_shape(name, [a[:-2], b[:-2]])
    except TapewalkError as error:
        message = f"{name}: {a} and {b}: the batch axes {a[:-2]} and {b[:-2]} do not fit."
        raise TapewalkError("shape", message, error.hint) from None


def _check_matmul(a: Value, b: Value) -> None:
    reserve("matmul", _product_shape(a.shape, b.shape))


@lru_cache(maxsize=1024)
def _product_shape(a: Shape, b: Shape) -> Shape:
    _require_fit("matmul", a, b)
    return (*batch_shape("matmul", a, b), *a[-2:-1], *b[1:][-1:])


def _in_rows(x: Value) -> Value:
    """The rows of a whole batch in one matrix."""
    return reshaped(x, (math.prod(x.shape[:-1]), x.shape[-1]))


def _to_the_left(g: Value, a: Value, b: Value) -> Value:
    if b.ndim == 1:
        if a.ndim == 2:
            return outer(g, conjugate(b))
        return (as_column(g) if g.ndim else g) * conjugate(b)
    if a.ndim == 1:
        if b.ndim == 2:
            return matmul(conjugate(b), g)
        return reshaped(matmul(conjugate(b), as_column(g)), b.shape[:-1])
    if a.ndim == 2 and b.ndim > 2 and math.prod(b.shape[:-2]) * a.size > _SMALL_BATCH:
        g_columns, b_columns = (_in_rows(swapaxes(x, axis1=-2, axis2=-1)) for x in (g, b))
        return matmul(transpose(g_columns), conjugate(b_columns))
    return matmul(g, adjoint(b))


def _to_the_right(g: Value, a: Value, b: Value) -> Value:
    if a.ndim == 1:
        if b.ndim == 1:
            return g * conjugate(a)
        return outer(conjugate(a), g) if b.ndim == 2 else as_column(conjugate(a)) * as_row(g)
    if b.ndim == 1:
        return matmul(adjoint(_in_rows(a)), reshaped(g, (g.size,)))
    if b.ndim == 2 and a.ndim > 2 and math.prod(a.shape[:-2]) * b.size > _SMALL_BATCH:
        return matmul(adjoint(_in_rows(a)), _in_rows(g))
    return matmul(adjoint(a), g)


def _matmul_back(position: int, g: Value, inputs: Sequence[Value]) -> Value:
    return _to_the_right(g, *inputs) if position else _to_the_left(g, *inputs)


matmul: Op = array.product(
    "matmul", np.matmul, _matmul_back, check=_check_matmul, symbol="@", story=_STORY
)


def _check_dot(a: Value, b: Value) -> None:
    if a.ndim and b.ndim:
        _require_fit("dot", a.shape, b.shape)
        reserve("dot", (*a.shape[:-1], *b.shape[:-2], *b.shape[1:][-1:]))


def _dot_back(position: int, g: Value, inputs: Sequence[Value]) -> Value:
    a, b = inputs
    if not (a.ndim and b.ndim):
        return g * conjugate(inputs[1 - position])
    if b.ndim <= 2:
        return _matmul_back(position, g, inputs)
    # Every row of `a` meets every column of `b`, so this is one product of two big matrices.
    columns = swapaxes(b, axis1=-2, axis2=-1)
    left, right = _in_rows(a), _in_rows(columns)
    g = reshaped(g, (left.shape[0], right.shape[0]))
    if position == 0:
        return reshaped(matmul(g, conjugate(right)), a.shape)
    back = reshaped(matmul(transpose(g), conjugate(left)), columns.shape)
    return swapaxes(back, axis1=-2, axis2=-1)


dot = array.product(
    "dot",
    np.dot,
    _dot_back,
    check=_check_dot,
    story=["multiplied by the other factor, since each element met its partner there"],
)


def _outer_back(position: int, g: Value, inputs: Sequence[Value]) -> Value:
    other = inputs[1 - position]
    back = matmul(transpose(g) if position else g, conjugate(reshaped(other, (other.size,))))
    return reshaped(back, inputs[position].shape)


outer: Op = array.product(
    "outer",
    np.outer,
    _outer_back,
    check=lambda a, b: reserve("outer", (a.size, b.size)),
    story=[
        "summed along each row, weighted by the other vector",
        "summed down each column, weighted by the other vector",
    ],
)


@public(array)
def dot_(a: Array, b: Array) -> Value:
    """The sum of products over the last axis of `a` and the rows of `b`."""
    return dot(a, b)


@public(array)
def outer_(a: Array, b: Array) -> Value:
    """The matrix of each element of `a` times each element of `b`."""
    return outer(a, b)
