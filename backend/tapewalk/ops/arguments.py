"""From arguments as people type them to the inputs and parameters of an `Op`."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

import numpy as np

from tapewalk.engine.family import Family
from tapewalk.engine.op import Op, Params
from tapewalk.engine.values import Box, Shape, Value, concrete, is_complex, shape_of
from tapewalk.errors import TapewalkError

Kind: TypeAlias = Literal["array", "arrays", "whole", "target", "option"]
Axes: TypeAlias = tuple[int, ...]

# A parameter's annotation tells the interpreter what it is for. Any other makes it an "option".
Array: TypeAlias = Annotated[Any, "array"]
Arrays: TypeAlias = Annotated[Any, "arrays"]
Whole: TypeAlias = Annotated[Any, "whole"]  # axes, shapes and counts, which record nothing
Target: TypeAlias = Annotated[Any, "target"]  # class numbers, unless shaped like the first array

SIGNATURES: dict[tuple[str, str], Callable[..., Any]] = {}
_LARGEST_WHOLE = 2**53  # past it, floats skip whole numbers
_F = TypeVar("_F", bound=Callable[..., Any])


def public(family: Family) -> Callable[[_F], _F]:
    """Makes a def the way to call the operation of its name, less any trailing underscore. An
    operation that takes nothing but arrays needs none."""

    def register(function: _F) -> _F:
        SIGNATURES[family.name, function.__name__.rstrip("_")] = function
        return function

    return register


def given(**params: Any) -> Params:
    """Leaves out None and False, so that a node shows only what was asked for."""
    return {key: value for key, value in params.items() if value is not None and value is not False}


def with_optional(
    op: Op, inputs: Sequence[Value], optional: dict[str, tuple[Value, Value]], **params: Any
) -> Value:
    """Calls `op` with optional inputs, each given by name as (value or None, default).

    A plain number stays a parameter and makes no node. An array, or a number that a handler is
    following, becomes an input and gets its gradient.
    """
    names = list(optional)
    while names and _is_plain(value := optional[names[-1]][0]):
        name = names.pop()
        if value is not None and value != optional[name][1]:
            params[name] = float(value)
    pairs = (optional[name] for name in names)
    extra = (default if value is None else value for value, default in pairs)
    return op(*inputs, *extra, **params)


def _is_plain(value: Value) -> bool:
    return value is None or not (isinstance(value, Box) or shape_of(value) or is_complex(value))


def require_single(name: str, **numbers: Value) -> None:
    for what, number in numbers.items():
        if shape := shape_of(number):
            message = f"{name}: {what} must be one number, and has the shape {shape}."
            raise TapewalkError("shape", message)


def require_axes(name: str, x: Value, least: int, needs: str, hint: str | None = None) -> None:
    if x.ndim < least:
        raise TapewalkError("shape", f"{name} needs {needs}, and was given {describe(x)}.", hint)


def describe(x: Value) -> str:
    return f"an array of shape {x.shape}" if x.shape else "a single number, of shape ()"


def plain_array(name: str, what: str, value: Any) -> Any:
    """Numbers, boxes or nested lists of them, as one NumPy array that nothing follows."""
    try:
        found = np.asarray(_opened(value))
    except ValueError:
        raise TapewalkError("shape", f"{name}: the rows of {what} differ in length.") from None
    if found.dtype.kind not in "biufc":
        hint = "Is one of them very large?" if type(value) in (int, list, tuple) else None
        raise TapewalkError("type", f"{name}: {what} must be made of ordinary numbers.", hint)
    return found


def holds_boxes(x: Any) -> bool:
    return any(map(holds_boxes, x)) if isinstance(x, list | tuple) else isinstance(x, Box)


def _opened(value: Any) -> Any:
    return [_opened(item) for item in value] if isinstance(value, list | tuple) else concrete(value)


def whole_array(name: str, what: str, value: Any) -> Any:
    found = plain_array(name, what, value)
    if found.dtype.kind == "c":
        raise TapewalkError("type", f"{name}: {what} must be whole, not complex.")
    if found.dtype.kind == "f" and (wrong := found[found != np.round(found)]).size:
        message = f"{name}: {what} must be whole, and {wrong[0]:.10g} is not."
        raise TapewalkError("type", message, "Use int(…), or // in place of /.")
    if found.size and (found.max() > _LARGEST_WHOLE or found.min() < -_LARGEST_WHOLE):
        raise TapewalkError("index", f"{name}: {what} is far too large for any array.")
    return found.astype(np.intp, copy=False)


def whole(name: str, what: str, value: Any, least: float = -math.inf) -> int:
    if type(value) is not int or abs(value) > _LARGEST_WHOLE:
        found = whole_array(name, what, value)
        if found.ndim:
            raise TapewalkError("type", f"{name}: {what} must be one whole number, not several.")
        value = int(found)
    if value < least:
        raise TapewalkError("shape", f"{name}: {what} must be at least {least}, and is {value}.")
    return int(value)


def wholes(name: str, what: str, value: Any, least: float = -math.inf) -> tuple[int, ...]:
    """One whole number or several, as a tuple."""
    if not isinstance(value, tuple | list):
        value = [value] if type(value) is int else np.atleast_1d(whole_array(name, what, value))
        if isinstance(value, np.ndarray) and value.ndim == 1 and np.all(value >= least):
            return tuple(value.tolist())
    return tuple(whole(name, what, item, least) for item in value)


def one_axis(name: str, axis: Any, shape: Shape, new: int = 0) -> int:
    """The axis counted from the left, in an array of this shape that gains `new` axes."""
    number, ndim = whole(name, "the axis", axis), len(shape) + new
    if not -ndim <= number < ndim:
        message = f"{name}: there is no axis {number} for an array of shape {shape}."
        hint = f"Choose from 0 to {ndim - 1}, or from -1 to {-ndim} to count from the end."
        raise TapewalkError("index", message, hint if ndim else "A single number has no axes.")
    return number % ndim


def many_axes(name: str, axes: Any, shape: Shape, new: int = 0) -> Axes:
    given = wholes(name, "the axis", axes)[: len(shape) + new + 1]  # any more, and one repeats
    found = tuple(one_axis(name, axis, shape, new) for axis in given)
    if len(set(found)) < len(found):
        raise TapewalkError("index", f"{name}: the axes {found} name one axis twice.")
    return found


def optional_axes(name: str, axes: Any, shape: Shape) -> int | Axes | None:
    """None for every axis, else one axis or several in rising order."""
    if axes is None:
        return None
    found = many_axes(name, axes, shape)
    return found[0] if len(found) == 1 else tuple(sorted(found))


def listed(axis: int | Axes | None, ndim: int) -> Axes:
    """What `optional_axes` gave, always as a tuple."""
    return tuple(range(ndim)) if axis is None else (axis,) if isinstance(axis, int) else axis


def flag(name: str, what: str, value: Any) -> bool:
    value = concrete(value)
    if not (isinstance(value, int | float | np.bool | np.integer) and value in (0, 1)):
        raise TapewalkError("type", f"{name}: {what} must be True or False.")
    return bool(value)


def choice(name: str, what: str, value: Any, allowed: Collection[str]) -> str:
    if not (isinstance(value, str) and value in allowed):
        options = ", ".join(f'"{option}"' for option in allowed)
        raise TapewalkError("unsupported", f"{name}: {what} must be one of {options}.")
    return value


def real_number(name: str, what: str, value: Any) -> float:
    found = plain_array(name, what, value)
    if found.ndim or found.dtype.kind == "c":
        raise TapewalkError("type", f"{name}: {what} must be one real number.")
    return float(found)
