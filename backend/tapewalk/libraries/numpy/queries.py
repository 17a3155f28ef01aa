"""Questions about arrays. The answers are masks, counts and positions, so no gradient passes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tapewalk.engine.budget import reserve
from tapewalk.engine.values import Value, as_value
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import array_methods, numpy
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.subscripts import get_item
from tapewalk.language.runtime.tensor import BOOL, INT, Tensor
from tapewalk.language.runtime.values import NUMBERS, Items, LibraryObject, Plain
from tapewalk.libraries.defining import define, fit, record, xp
from tapewalk.ops.arguments import Array, Whole, one_axis, optional_axes, whole, whole_array, wholes


def answer(mask: Value) -> Any:
    return mask if mask.shape else bool(mask)


def _test(name: str, ufunc: Callable[..., Value], of_two: bool) -> None:
    def one(x: Plain) -> Any:
        return answer(ufunc(x))

    def two(x1: Plain, x2: Plain) -> Any:
        fit(name, x1, x2)
        return answer(ufunc(x1, x2))

    define(numpy, names=name)(two if of_two else one)


for _ufunc in (
    *(np.isnan, np.isinf, np.isfinite, np.logical_not),
    *(np.logical_and, np.logical_or, np.logical_xor, np.equal, np.not_equal),
    *(np.less, np.less_equal, np.greater, np.greater_equal),
):
    _test(_ufunc.__name__, _ufunc, _ufunc.nin == 2)


@define(numpy)
def isclose(
    a: Plain, b: Plain, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Any:
    fit("isclose", a, b)
    return answer(np.isclose(a, b, rtol, atol, equal_nan))


@define(numpy)
def allclose(
    a: Plain, b: Plain, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    return bool(np.all(isclose(a, b, rtol, atol, equal_nan)))


@define(numpy)
def array_equal(a1: Plain, a2: Plain) -> bool:
    return bool(np.array_equal(a1, a2))


_testing = numpy.child("testing")


@define(_testing)
def assert_allclose(actual: Plain, desired: Plain, rtol: float = 1e-7, atol: float = 0) -> None:
    if not allclose(actual, desired, rtol, atol, equal_nan=True):
        gap = np.max(np.abs(as_value(actual) - desired))
        raise TapewalkError("math", f"The assertion failed: the values differ by up to {gap:.3g}.")


@define(_testing)
def assert_almost_equal(actual: Plain, desired: Plain, decimal: float = 7) -> None:
    assert_allclose(actual, desired, 0, 1.5 * 0.1**decimal)


@define(numpy)
def isscalar(element: Any) -> bool:
    return type(element) in NUMBERS or (type(element) is Tensor and not element.value.shape)


@define(numpy, array_methods)
def argsort(a: Plain, axis: Whole = -1, kind: str | None = None) -> Value:
    return np.argsort(a, None if axis is None else one_axis("argsort", axis, a.shape), stable=True)


@define(numpy)
def argwhere(a: Plain) -> Value:
    reserve("argwhere", (int(np.count_nonzero(a)), a.ndim))
    return np.argwhere(a)


@define(numpy, array_methods)
def nonzero(a: Plain) -> tuple[Value, ...]:
    return tuple(argwhere(a).T)


@define(numpy, least=BOOL)
def where(condition: Plain, x: Array = None, y: Array = None) -> Any:
    return nonzero(condition) if x is None and y is None else xp.where(condition, x, y)


@define(numpy)
def count_nonzero(a: Plain, axis: Whole = None) -> Value:
    return np.sum(a != 0, optional_axes("count_nonzero", axis, a.shape))


@define(numpy, least=INT)
def unique(ar: Array, *, return_counts: bool = False) -> Any:
    _, first, counts = np.unique(convert.plain(ar), return_index=True, return_counts=True)
    values = xp.ravel(ar)[first]
    return (values, counts) if return_counts else values


@define(numpy)
def bincount(x: Whole, *, minlength: Whole = 0) -> Value:
    numbers = whole_array("bincount", "each number", x)
    least = whole("bincount", "minlength", minlength, least=0)
    reserve("bincount", [max(least, int(numbers.max(initial=0)) + 1)])
    return np.bincount(numbers, minlength=least)


@define(numpy)
def unravel_index(indices: Whole, shape: Whole) -> tuple[Value, ...]:
    places = whole_array("unravel_index", "an index", indices)
    lengths = wholes("unravel_index", "a length", shape, least=0)
    reserve("unravel_index", (len(lengths), *places.shape))
    return np.unravel_index(places, lengths)


@define(numpy)
def ndindex(*shape: Whole) -> Items:
    lengths = convert.shape("ndindex", convert.spread(shape))

    def at(position: int) -> tuple[int, ...]:
        current().budget.step()
        return tuple(map(int, np.unravel_index(position, lengths)))

    return Items(int(np.prod(lengths)), at, [0])


@define(numpy)
def ndenumerate(arr: Any) -> Items:
    array = convert.as_tensor(arr)
    places = ndindex(array.value.shape)
    return Items(
        len(places), lambda n: (places[n], convert.element(current(), array, places[n])), [arr]
    )


@define(numpy)
def nditer(op: Any, flags: Any = None, op_flags: Any = None) -> LibraryObject:
    """As gradient checks use it: `while not it.finished: … it.multi_index … it.iternext()`."""
    places = iter(ndindex(convert.shape_of(op)))

    def iternext() -> bool:
        place = next(places, None)
        cursor.members.update(multi_index=place, finished=place is None)
        return place is not None

    cursor = record("an `nditer`, for `while not it.finished:`", iternext)
    iternext()
    layout = convert.plain(op).flags
    if flags is None and layout.forc:  # a `for` gets a view of each number, in memory's order
        flat = call(numpy.find("ravel"), call(numpy.find("transpose"), op) if layout.fnc else op)

        def number(i: int) -> Any:
            return get_item(current(), flat, (i, ...))

        cursor.items = Items(convert.shape_of(flat)[0], number, [op])
    return cursor


@define(numpy)
def finfo(dtype: Any = None) -> Any:
    """The limits of the type that is asked about, though the arithmetic is float64."""
    name = getattr(dtype, "name", dtype)
    limits = np.finfo(name if name in ("float32", "float16") else "float64")
    fields = {"eps": limits.eps, "max": limits.max, "min": limits.min, "tiny": limits.tiny}
    return LibraryObject("the limits of a type", {name: float(x) for name, x in fields.items()})
