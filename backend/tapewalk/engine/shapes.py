"""Broadcasting, and what to tell a student when shapes do not fit."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import combinations

from tapewalk.engine.budget import reserve
from tapewalk.engine.values import Shape, Value
from tapewalk.errors import TapewalkError


def broadcast_shape(name: str, shapes: Sequence[Shape]) -> Shape:
    """The shape that all of `shapes` stretch to."""
    return _stretched(name, *shapes)


@lru_cache(maxsize=1024)
def _stretched(name: str, *shapes: Shape) -> Shape:
    result = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis in range(-len(shape), 0):
            if result[axis] == 1:
                result[axis] = shape[axis]
            elif shape[axis] not in (1, result[axis]):
                raise _clash(name, shapes, axis)
    return tuple(result)


def _clash(name: str, shapes: Sequence[Shape], axis: int) -> TapewalkError:
    long = [shape for shape in shapes if len(shape) >= -axis and shape[axis] != 1]
    a, b = next((a, b) for a, b in combinations(long, 2) if a[axis] != b[axis])
    message = (
        f"{name}: the shapes {a} and {b} do not fit: axis {len(a) + axis} of the first has "
        f"length {a[axis]}, and axis {len(b) + axis} of the second has length {b[axis]}."
    )
    return TapewalkError("shape", message, _cure(name, a, b))


def _cure(name: str, a: Shape, b: Shape) -> str:
    vector, matrix = sorted((a, b), key=lambda shape: sum(length != 1 for length in shape))
    with_a_vector = len(matrix) == 2 and 1 not in matrix and (len(vector) == 1 or 1 in vector)
    if name == "multiply" and len(a) == len(b) == 2 and a[1] == b[0]:
        return "`*` multiplies element by element. Did you mean A @ B?"
    if len(a) == 2 and a == b[::-1]:
        return "Did you mean to transpose one with .T?"
    if with_a_vector and name == "add" and len(vector) <= 2:
        if vector[1:] == (1,) and vector[0] != matrix[1]:
            return f"A bias that is a column needs one number for each row: {matrix[0]} of them."
        return (
            f"A bias is a row with one number for each column, so its length must be {matrix[1]}."
        )
    if with_a_vector and vector == matrix[:1]:
        return "To give each row its own number, make the vector a column: v[:, None]."
    return "Shapes are lined up from the right, and each pair of lengths must be equal or hold a 1."


def broadcasting(name: str) -> Callable[..., None]:
    """The check for an operation whose inputs stretch to one shape."""

    def check(first: Value, *others: Value, **_: object) -> None:
        shape = first.shape
        for other in others:
            if other.shape and other.shape != shape:
                return reserve(name, _stretched(name, shape, *[x.shape for x in others]))

    return check


@lru_cache(maxsize=1024)
def stretched_axes(small: Shape, big: Shape) -> tuple[int, ...]:
    """The axes of `big` that broadcasting added to `small`, or stretched from length 1."""
    added = len(big) - len(small)
    return tuple(i for i in range(len(big)) if i < added or small[i - added] != big[i])


@lru_cache(maxsize=1024)
def require_stretches(name: str, small: Shape, big: Shape) -> None:
    fits = len(small) <= len(big) and all(
        a in (1, b) for a, b in zip(reversed(small), reversed(big), strict=False)
    )
    if not fits or min(big, default=0) < 0:
        message = f"{name}: broadcasting cannot turn the shape {small} into {big}."
        raise TapewalkError("shape", message, "It adds axes on the left and stretches length 1.")
