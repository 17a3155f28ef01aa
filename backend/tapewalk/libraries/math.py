"""Python's `math`, where it has more than the operations or means something else."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, Final

from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.language import namespaces
from tapewalk.language.runtime import convert, operators
from tapewalk.language.runtime.arrays import joined, result
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import INT, PYTHON
from tapewalk.libraries import python
from tapewalk.libraries.defining import define, xp
from tapewalk.ops.arguments import Array, Arrays, Whole, whole

_LARGEST_COUNT: Final = 10_000

_function = define(namespaces.math)
namespaces.math.add(tau=math.tau)


@_function
def log(x: Array, base: Array = None) -> Value:
    return xp.log(x) if base is None else xp.divide(xp.log(x), xp.log(base))


@_function
def pow(x: Array, y: Array) -> Value:
    return xp.power(x, y)


@_function
def hypot(*coordinates: Array) -> Value:
    return reduce(xp.hypot, coordinates) if len(coordinates) > 1 else xp.norm(list(coordinates))


@_function
def remainder(x: Array, y: Array) -> Value:
    """From the nearest multiple of `y`, where NumPy's is from the one below."""
    return xp.subtract(x, xp.round(xp.divide(x, y)) * y)


@_function
def fsum(seq: Arrays) -> Value:
    return xp.sum(seq)


@define(namespaces.math, least=INT)
def prod(iterable: Array) -> Value:
    return xp.prod(iterable, 0)


@_function
def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return math.isclose(a, b, rel_tol=rel_tol, abs_tol=abs_tol)


def _rounding(name: str, step: Callable[[Any], Value]) -> None:
    """The result is a whole number, and the slope is 0."""

    @namespaces.math.define(name)
    def rounding(x: Any) -> Any:
        if type(x) in (int, float):
            return python.int_(step(x).item())
        tensor = result(current(), step(convert.array(x)), joined([x]))
        tensor.library, tensor.kind = PYTHON, INT
        return tensor


_rounding("floor", xp.floor)
_rounding("ceil", xp.ceil)
namespaces.math.define("trunc")(python.int_)


def _counting(name: str, count: Callable[..., int]) -> None:
    @define(namespaces.math, names=name)
    def counting(*numbers: Whole) -> Any:
        counts = [whole(name, "each number", number, least=0) for number in numbers]
        if max(counts) > _LARGEST_COUNT:
            raise TapewalkError("math", f"{name} takes numbers up to {_LARGEST_COUNT:,}.")
        return operators.in_range(count(*counts))


_counting("factorial", math.factorial)
_counting("comb", math.comb)
