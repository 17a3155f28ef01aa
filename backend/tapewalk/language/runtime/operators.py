"""Arithmetic and logic on a program's values."""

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
from tapewalk.language.runtime import formats, lists, objects
from tapewalk.language.runtime.arrays import covers, joined, read, result
from tapewalk.language.runtime.classes import Instance
from tapewalk.language.runtime.convert import (
    LARGEST_EXACT,
    array,
    as_tensor,
    count,
    number,
)
from tapewalk.language.runtime.exceptions import raise_inside_try
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.tensor import (
    BOOL,
    FLOAT,
    INT,
    NUMPY,
    OWN,
    PYTHON,
    TORCH,
    Kind,
    Tensor,
)
from tapewalk.language.runtime.values import (
    NUMBERS,
    describe,
    is_int,
)
from tapewalk.ops import core
from tapewalk.ops.array import matmul

_OPERANDS: Final = NUMBERS | {Tensor}
_ARRAY, _SCALAR, _FLOAT64 = np.ndarray, np.float64, np.dtype(float)
_FEW: Final = 100  # elements
_ON_COLLECTIONS: Final[dict[type, str]] = {set: "|&-", dict: "|"}
SUMMED_MASKS: Final = "Masks add as 0 and 1 here. NumPy would give a mask, and take `+` for `|`."
_BEYOND_EXACT: Final = (
    "These whole numbers are so large that float64 rounds them. "
    "The library keeps them in 64 bits, and wraps around past that."
)
_LARGEST_INT: Final = 2**1023  # past it float64 has only infinity


@dataclass(frozen=True)
class Operator:
    symbol: str
    op: Op
    on_numbers: Callable[[Any, Any], Any] | None
    least: Kind = INT


def _power(base: Any, exponent: Any) -> Any:
    if type(base) is int and type(exponent) is int and exponent > 0 and abs(base) > 1:
        limits, digits = current().budget.limits, exponent * math.log10(abs(base))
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
MULTIPLY: Final = Operator("*", core.multiply, operator.mul, least=BOOL)
DIVIDE: Final = Operator("/", core.divide, operator.truediv, least=FLOAT)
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


def binary(machine: Machine, how: Operator, a: Any, b: Any, bracketed: bool = False) -> Any:
    """`bracketed` says that an operand is written out as a list."""
    left, right = type(a), type(b)
    if left in NUMBERS and right in NUMBERS and how.on_numbers:
        return _on_numbers(how, a, b)
    if left is Instance or right is Instance:
        if left is not str or how is not MOD:
            return objects.operate(how.symbol, a, b)
    elif left is right and how.symbol in _ON_COLLECTIONS.get(left, ""):
        machine.budget.items(len(a) + len(b))
        return {"|": operator.or_, "&": operator.and_, "-": operator.sub}[how.symbol](a, b)
    if how is AND or how is OR:
        return _logical(machine, how, a, b)
    if left not in _OPERANDS or right not in _OPERANDS or Tensor not in (left, right):
        if (found := _as_in_python(machine, how, a, b, bracketed)) is not None:
            return found
        if machine.survey.is_python and all(map(_is_no_array, (a, b))):
            raise_inside_try(machine, "TypeError", f"`{how.symbol}` does not work on these lists.")
        a, b = as_tensor(a), as_tensor(b)
    elif machine.objects.trying and how.on_numbers and joined((a, b)).library is PYTHON:
        _on_numbers(how, number(a), number(b))  # which may raise
    return _on_tensors(machine, how, a, b)


def _is_no_array(value: Any) -> bool:
    return type(value) is not Tensor or value.library is PYTHON


def _on_numbers(how: Operator, a: Any, b: Any) -> Any:
    assert how.on_numbers
    try:
        return in_range(how.on_numbers(a, b))
    except (ArithmeticError, TypeError) as error:
        if isinstance(error, ArithmeticError):
            raise_inside_try(current(), type(error).__name__, str(error))
        return how.op(a, b).item()  # IEEE's infinity or NaN


def _on_tensors(machine: Machine, how: Operator, a: Any, b: Any) -> Any:
    """One of the two may be a Python number."""
    if type(a) is not Tensor:
        x, y, like = a, read(machine, b), b
    elif type(b) is not Tensor:
        x, y, like = read(machine, a), b, a
    else:
        x, y = read(machine, a), read(machine, b)
        like = a if covers(a, b) else b if covers(b, a) else joined((a, b))
    if like.kind is not FLOAT and (like := joined((a, b))).kind is not FLOAT:
        return _on_wholes(machine, how, a, b, result(machine, how.op(x, y), like, how.least))
    if _is_small(x) and _is_small(y):
        try:  # NumPy at once, since no handler looks on and no limit is near
            return result(machine, how.op.compute(x, y), like)
        except (ValueError, TypeError, AttributeError):
            pass  # the operation's own check says what is wrong
    machine.budget.step(0)
    return result(machine, how.op(x, y), like)


def _is_small(x: Any) -> bool:
    if (kind := type(x)) is _ARRAY:
        return 0 < x.size <= _FEW and x.dtype is _FLOAT64
    return kind is float or kind is _SCALAR or (kind is int and abs(x) < LARGEST_EXACT)


def _on_wholes(machine: Machine, how: Operator, a: Any, b: Any, found: Tensor) -> Any:
    """Sets right what float64 arithmetic gets wrong about masks and whole numbers."""
    machine.budget.step(0)
    if how in (ADD, MATMUL) and found.library >= NUMPY and is_mask(a) and is_mask(b):
        machine.note("differs", SUMMED_MASKS)
    grows = found.library >= NUMPY and found.kind is INT and how in (MULTIPLY, POWER)
    if grows and np.abs(concrete(found.value)).max(initial=0) > LARGEST_EXACT:
        machine.note("differs", _BEYOND_EXACT)
    if found.library > OWN or found.value.shape or not how.on_numbers or found.kind is not INT:
        return found
    near, operands = concrete(found.value), (number(a), number(b))
    if how is POWER and operands[1] < 0:
        found.kind = FLOAT
    elif LARGEST_EXACT <= max(abs(near), *map(abs, operands)) < _LARGEST_INT:
        exact = _on_numbers(how, *operands)
        if type(exact) is int and not math.isclose(exact, near):
            machine.autograd.detach(found, machine.site.span)
            return exact  # the node is of no use, as after `%`
        found.exact = exact if type(exact) is int else None
    return found


def _logical(machine: Machine, how: Operator, a: Any, b: Any) -> Any:
    if is_int(a) and is_int(b):
        return count(a) & count(b) if how is AND else count(a) | count(b)
    machine.budget.step(0)
    return from_mask(machine, how.op(_mask(how.symbol, a), _mask(how.symbol, b)), a, b)


def _as_in_python(machine: Machine, how: Operator, a: Any, b: Any, bracketed: bool) -> Any:
    """Operators on anything but numbers and arrays. None where the operands are meant as arrays."""
    if how is MOD and type(a) is str:
        return formats.percent(a, b)
    kinds = {type(a), type(b)}
    found = (
        lists.combine(machine, how.symbol, a, b, bracketed) if kinds & {str, tuple, list} else None
    )
    if found is None and str in kinds:
        message = f"`{how.symbol}` cannot combine {describe(a)} and {describe(b)}."
        raise TapewalkError("type", message, 'To put a number in text, write f"loss {x}".')
    return found


def is_mask(value: Any) -> bool:
    return type(value) is bool or (type(value) is Tensor and value.kind is BOOL)


def _mask(symbol: str, value: Any) -> Any:
    found = array(value)
    if joined([value]).kind is not BOOL:
        message = f"`{symbol}` works on masks, and this is {describe(value)}."
        raise TapewalkError(
            "type", message, "Put each comparison in brackets: `(x > 0) & (x < 1)`."
        )
    return found


def from_mask(machine: Machine, mask: Any, *operands: Any) -> Any:
    like = joined((), operands)
    if isinstance(mask, Box):  # a rule is being run on symbols
        return Tensor(mask, like.library, BOOL)
    return result(machine, mask, like) if mask.shape or like.library is TORCH else bool(mask)


def negative(machine: Machine, value: Any) -> Any:
    if type(value) in NUMBERS:
        return -value
    if type(value) is Instance:
        return objects.required(value, "__neg__")
    tensor = as_tensor(value)
    negated = result(machine, core.negative(read(machine, tensor)), tensor, INT)
    negated.exact = tensor.exact and -tensor.exact
    return negated


def positive(machine: Machine, value: Any) -> Any:
    if type(value) in NUMBERS:
        return +value
    if type(value) is Instance:
        return objects.required(value, "__pos__")
    return result(machine, array(value), joined([value]), BOOL)


def invert(machine: Machine, value: Any) -> Any:
    if type(value) is Instance:
        return objects.required(value, "__invert__")
    return from_mask(machine, core.equal(_mask("~", value), 0), value)
