"""Checks and small steps that the rules of this family share."""

import numpy as np

from tapewalk.engine.op import Op
from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import require_axes
from tapewalk.ops.array.copying import pad
from tapewalk.ops.array.diagonals import diag
from tapewalk.ops.array.indexing import pick
from tapewalk.ops.array.products import matmul
from tapewalk.ops.array.shaping import adjoint, expand_dims
from tapewalk.ops.linalg.family import linalg


def require_matrix(name: str, a: Value) -> None:
    require_axes(name, a, 2, "a matrix")


def require_square(name: str, a: Value) -> None:
    require_matrix(name, a)
    if a.shape[-1] != a.shape[-2]:
        message = f"{name} needs a square matrix, and the shape {a.shape} has {a.shape[-2]} rows"
        raise TapewalkError("shape", f"{message} and {a.shape[-1]} columns.")


def require_finite(name: str, a: Value) -> None:
    if not np.isfinite(a).all():
        raise TapewalkError("math", f"{name} cannot factor a matrix that holds NaN or infinity.")


def chain(first: Value, *factors: Value) -> Value:
    """`first @ … @ last`, as operations even when the factors are plain arrays."""
    for factor in factors:
        first = matmul(first, factor)
    return first


def per_matrix(number: Value) -> Value:
    """One number for each matrix of a batch, lined up to scale it."""
    return expand_dims(number, axis=(-2, -1)) if number.ndim else number


def diagonal(a: Value) -> Value:
    steps = np.arange(a.shape[-1])
    return diag(a) if a.ndim == 2 else pick(a, ..., steps, steps)


def first_columns(a: Value, count: int) -> Value:
    return a if a.shape[-1] == count else pick(a, ..., slice(count))


def first_rows(a: Value, count: int) -> Value:
    return a if a.shape[-2] == count else pick(a, ..., slice(count), slice(None))


def with_zeros(a: Value, rows: int, columns: int) -> Value:
    """`a` as the top left corner of a matrix of this size."""
    if a.shape[-2:] == (rows, columns):
        return a
    border = ((0, rows - a.shape[-2]), (0, columns - a.shape[-1]))
    return pad(a, pad_width=((0, 0),) * (a.ndim - 2) + border)


def _symmetric(a: Value) -> Value:
    return (a + np.conj(a.mT)) / 2


symmetric: Op = linalg.linear(
    "symmetric",
    _symmetric,
    lambda g, a: symmetric(g),
    internal=True,
    text="sym($0)",
    latex=r"\operatorname{sym}\left($0\right)",
    story=["averaged with its transpose"],
)

# A square orthogonal factor of a tall matrix has spare columns, which only have to be at right
# angles to the needed ones. They are taken to turn no more than that demands.

SPARE_COLUMNS = (
    "the spare singular or orthogonal vectors are one choice among many, "
    "and are taken to turn as little as they can"
)


def free_columns(a: Value) -> Value:
    """Which elements of the square factor of `a` are a choice. One real spare column is not."""
    rows, needed = a.shape[-2:]
    free = (np.arange(rows) >= needed) & (rows - needed > (0 if np.iscomplexobj(a) else 1))
    return np.broadcast_to(free, (*a.shape[:-1], rows))


def change_with_spares(d_needed: Value, full: Value) -> Value:
    """The change of the square factor `full`, from that of its needed columns."""
    count, size = d_needed.shape[-1], full.shape[-1]
    if count == size:
        return d_needed
    spares = pick(full, ..., slice(count, None))
    d_spares = -matmul(first_columns(full, count), matmul(adjoint(d_needed), spares))
    on_the_right = ((0, 0),) * (full.ndim - 1) + ((count, 0),)
    return with_zeros(d_needed, size, size) + pad(d_spares, pad_width=on_the_right)


def gradient_without_spares(g: Value, full: Value, count: int) -> Value:
    """The transpose of `change_with_spares`: the gradient of the `count` needed columns."""
    if count == full.shape[-1]:
        return g
    spares, g_spares = (pick(m, ..., slice(count, None)) for m in (full, g))
    turned = matmul(spares, matmul(adjoint(g_spares), first_columns(full, count)))
    return first_columns(g, count) - turned
