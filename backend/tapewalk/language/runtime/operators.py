"""Arithmetic, comparisons and logic on a program's values."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final

import numpy as np

from tapewalk.engine.basics import add
from tapewalk.engine.op import Op
from tapewalk.engine.values import Box, concrete
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import text
from tapewalk.language.runtime.allowance import Walk
from tapewalk.language.runtime.convert import array, count, length, listed, only_numbers, plain
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.values import (
    FROM_VARIABLE,
    NOT_MASK,
    NUMBERS,
    REAL,
    Builtin,
    Items,
    Tensor,
    describe,
    is_int,
)
from tapewalk.ops import core
from tapewalk.ops.arguments import whole
from tapewalk.ops.array import matmul

_REALS: Final = (int, float, np.float64)
_LARGEST_INT: Final = 2**1023  # past it float64 has only infinity


@dataclass(frozen=True)
class Operator:
    symbol: str
    op: Op
    on_numbers: Callable[[Any, Any], Any] | None
    adds: int = NOT_MASK


def _power(base: Any, exponent: Any) -> Any:
    if type(base) is int and type(exponent) is int and exponent > 0 and abs(base) > 1:
        limits, digits = current().allowance.limits, exponent * math.log10(abs(base))
        if digits > limits.max_array_elements:
            raise limits.exceeded("max_array_elements", "This power would have too many digits.")
        if digits > math.log10(_LARGEST_INT):
            raise OverflowError
    result = base**exponent
    if type(result) is complex and complex not in (type(base), type(exponent)):
        return math.nan  # as NumPy has it
    return result


ADD: Final = Operator("+", add, operator.add)
SUBTRACT: Final = Operator("-", core.subtract, operator.sub)
MULTIPLY: Final = Operator("*", core.multiply, operator.mul, adds=0)
DIVIDE: Final = Operator("/", core.divide, operator.truediv, adds=REAL)
FLOOR_DIVIDE: Final = Operator("//", core.floor_divide, operator.floordiv)
MOD: Final = Operator("%", core.mod, operator.mod)
POWER: Final = Operator("**", core.power, _power)
MATMUL: Final = Operator("@", matmul, None)
AND: Final = Operator("&", core.logical_and, None)
OR: Final = Operator("|", core.logical_or, None)


def in_range(number: Any) -> Any:
    """A whole number stays exact while float64 could hold it."""
    if type(number) is int and not -_LARGEST_INT < number < _LARGEST_INT:
        return math.inf if number > 0 else -math.inf
    return number


def binary(machine: Machine, how: Operator, a: Any, b: Any) -> Any:
    left, right = type(a), type(b)
    if left in NUMBERS and right in NUMBERS and how.on_numbers:
        try:
            return in_range(how.on_numbers(a, b))
        except (ArithmeticError, TypeError):
            return how.op(a, b).item()  # IEEE's infinity or NaN
    machine.allowance.step(0)
    machine.traits = 0
    if how is AND or how is OR:
        return _answer(machine, how.op(_mask(how.symbol, a), _mask(how.symbol, b)))
    if left is Tensor and right is Tensor:
        return machine.tensor(how.op(machine.read(a), machine.read(b)), how.adds)
    if {left, right} & {str, tuple, list} and (joined := _as_in_python(how, a, b)) is not None:
        return joined
    return machine.tensor(how.op(array(a), array(b)), how.adds)


def _as_in_python(how: Operator, a: Any, b: Any) -> Any:
    """Text and tuples are joined and repeated. None where the operands are meant as arrays."""
    allowance = current().allowance
    if how is MOD and type(a) is str:
        return text.percent(a, b)
    if how is ADD and type(a) is type(b):
        survey = current().survey
        pasted = survey.is_python or survey.torch or survey.jax or survey.micrograd
        if type(a) is list and not (pasted or holds_no_numbers(a, b)):
            if only_numbers(a) and only_numbers(b):
                return None
            raise ambiguous_join()
        (allowance.text if type(a) is str else allowance.items)(len(a) + len(b))
        return a + b
    if how is MULTIPLY:
        items, times = (a, b) if type(a) in (str, tuple, list) else (b, a)
        copies = type(items) is str or holds_no_numbers(items)
        if copies or (type(items) is tuple and is_int(times)):
            times = max(0, whole("*", "the number of copies", count(times)))
            (allowance.text if type(items) is str else allowance.items)(len(items) * times)
            return items * times
    if str in (type(a), type(b)):
        message = f"`{how.symbol}` cannot combine {describe(a)} and {describe(b)}."
        raise TapewalkError("type", message, 'To put a number in text, write f"loss {x}".')
    return None


def is_list_in_python(value: Any) -> bool:
    if type(value) is Tensor:
        return value.was_list and current().survey.is_python
    return type(value) is list


def holds_no_numbers(*lists: Any) -> bool:
    """Whether one of them starts with text or None, so that it cannot be meant as an array."""
    return any(
        type(items) is list and items and (items[0] is None or type(items[0]) is str)
        for items in lists
    )


def ambiguous_join() -> TapewalkError:
    return TapewalkError(
        "unsupported",
        "`+` between two lists joins them in Python, but adds them in mathematics.",
        "Write `[*a, *b]` or `concatenate([a, b])` to join, or `array(a) + array(b)` to add.",
    )


def is_mask(value: Any) -> bool:
    return type(value) is bool or (type(value) is Tensor and not value.traits & NOT_MASK)


def _mask(symbol: str, value: Any) -> Any:
    machine = current()
    before, machine.traits = machine.traits, 0
    found = array(value)
    if machine.traits & NOT_MASK:
        message = f"`{symbol}` works on masks, and this is {describe(value)}."
        raise TapewalkError(
            "type", message, "Put each comparison in brackets: `(x > 0) & (x < 1)`."
        )
    machine.traits |= before
    return found


def _answer(machine: Machine, mask: Any) -> Any:
    if isinstance(mask, Box):  # a rule is being run on symbols
        return Tensor(mask, FROM_VARIABLE)
    return machine.tensor(mask) if mask.shape else bool(mask)


def negative(machine: Machine, value: Any) -> Any:
    if type(value) in NUMBERS:
        return -value
    machine.traits = 0
    return machine.tensor(core.negative(array(value)), NOT_MASK)


def positive(machine: Machine, value: Any) -> Any:
    machine.traits = 0
    return +value if type(value) in NUMBERS else machine.tensor(array(value), 0)


def invert(machine: Machine, value: Any) -> Any:
    machine.traits = 0
    return _answer(machine, core.equal(_mask("~", value), 0))


LESS: Final = Operator("<", core.less, operator.lt)
LESS_EQUAL: Final = Operator("<=", core.less_equal, operator.le)
GREATER: Final = Operator(">", core.greater, operator.gt)
GREATER_EQUAL: Final = Operator(">=", core.greater_equal, operator.ge)
EQUAL: Final = Operator("==", core.equal, operator.eq)
NOT_EQUAL: Final = Operator("!=", core.not_equal, operator.ne)


def compare(machine: Machine, how: Operator, a: Any, b: Any) -> Any:
    kinds = {type(a), type(b)}
    if how.on_numbers and (kinds <= {bool, int, float} or kinds == {str}):
        return how.on_numbers(a, b)
    # The short cut for a loop's test. Inside an `@op`, a rule may be running on symbols.
    if how.on_numbers and kinds <= {int, float, Tensor} and not machine.admit:
        left, right = (concrete(machine.read(x)) if type(x) is Tensor else x for x in (a, b))
        if type(left) in _REALS and type(right) in _REALS:
            return how.on_numbers(float(left), float(right))
    ordering = how is not EQUAL and how is not NOT_EQUAL
    numeric = kinds <= {*NUMBERS, Tensor, list, tuple, range} and kinds & {*NUMBERS, Tensor}
    if not ordering and (not numeric or (is_list_in_python(a) and is_list_in_python(b))):
        return same(a, b) == (how is EQUAL)
    machine.allowance.step(0)
    machine.traits = 0
    left, right = (array(x) if type(x) is Tensor else plain(x) for x in (a, b))
    if ordering and "c" in (left.dtype.kind, right.dtype.kind):
        message = f"`{how.symbol}` cannot put complex numbers in order."
        raise TapewalkError("type", message, "Compare abs(z), real(z) or imag(z).")
    return _answer(machine, how.op(left, right))


def same(a: Any, b: Any, walk: Walk | None = None, depth: int = 0) -> bool:
    """Python's `==` on lists, tuples, dicts and whatever they hold."""
    if a is b:
        return True
    if type(a) is type(b) and isinstance(a, list | tuple | dict):
        if len(a) != len(b):
            return False
        walk = walk or Walk(current().allowance)
        walk.enter(len(a), depth)
        if isinstance(a, dict):
            return all(key in b and same(a[key], b[key], walk, depth + 1) for key in a)
        return all(same(x, y, walk, depth + 1) for x, y in zip(a, b, strict=True))
    if {type(a), type(b)} == {str, Builtin}:  # as in `x.dtype == np.float64`
        return bool(getattr(a, "name", a) == getattr(b, "name", b))
    if Tensor in (type(a), type(b)):
        both_numeric = {type(a), type(b)} <= {*NUMBERS, Tensor, list}
        return both_numeric and np.array_equal(plain(a), plain(b))
    return type(a) is not slice and bool(a == b)


def contains(container: Any, item: Any) -> bool:
    if type(container) is dict:
        return key_of(item) in container
    if type(container) is str and type(item) is str:
        return item in container
    if type(container) is Tensor:
        return bool(core.equal(plain(container), plain(item)).any())
    if type(container) is range:
        item = count(item) if type(item) in (Tensor, float) else item
        return type(item) in (int, bool) and length(container) > 0 and item in container
    if not isinstance(container, list | tuple | Items):
        raise TapewalkError("type", f"`in` cannot look inside {describe(container)}.")
    walk = Walk(current().allowance)
    return any(same(item, other, walk) for other in listed(container))


def key_of(value: Any, walk: Walk | None = None, depth: int = 0) -> Any:
    """A dict's key."""
    if type(value) is str or type(value) in NUMBERS or value is None:
        return value
    if type(value) is tuple:
        walk = walk or Walk(current().allowance)
        walk.enter(len(value), depth)
        return tuple(key_of(item, walk, depth + 1) for item in value)
    if type(value) is Tensor and not value.value.shape:
        found = count(value)
        return found if type(found) in NUMBERS else found.item()
    message = f"A dict's key must be text, a number or a tuple, and this is {describe(value)}."
    raise TapewalkError("type", message)
