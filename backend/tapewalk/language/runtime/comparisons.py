"""Comparisons, `in`, and what can be a key, on a program's values."""

import operator
from typing import Any, Final

import numpy as np

from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import objects
from tapewalk.language.runtime.arrays import joined, peek
from tapewalk.language.runtime.budget import Traversal
from tapewalk.language.runtime.classes import Class, Instance
from tapewalk.language.runtime.convert import array, count, length, listed, number, plain, truth
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.operators import Operator, from_mask
from tapewalk.language.runtime.tensor import PYTHON, TORCH, Tensor
from tapewalk.language.runtime.values import (
    MISSING,
    NUMBERS,
    Builtin,
    Function,
    Items,
    LibraryObject,
    describe,
)
from tapewalk.ops import core

_KEPT_AS_KEYS: Final = (Instance, Class, Function, Builtin, LibraryObject)

_REALS: Final = (int, float, np.float64)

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
    if Instance in kinds:
        return objects.operate(how.symbol, a, b)
    if how.on_numbers and kinds == {set}:
        machine.budget.items(len(a))
        return how.on_numbers(a, b)
    # The short cut for a loop's test. Inside an `@op`, a rule may be running on symbols.
    if how.on_numbers and kinds <= {int, float, Tensor} and not machine.autograd.closed_over:
        left, right = (peek(machine, x) if type(x) is Tensor else x for x in (a, b))
        if type(left) in _REALS and type(right) in _REALS and joined((a, b)).library is not TORCH:
            return how.on_numbers(number(a), number(b))
    ordering = how is not EQUAL and how is not NOT_EQUAL
    numeric = kinds <= {*NUMBERS, Tensor, list, tuple, range} and kinds & {*NUMBERS, Tensor}
    if kinds in ({list}, {tuple}) and ordering and machine.survey.is_python:
        pairs = zip(listed(a), b, strict=False)
        first = next(((x, y) for x, y in pairs if not same(x, y)), (len(a), len(b)))
        return compare(machine, how, *first)
    if not ordering and (not numeric or _differ_in_python(machine, a, b)):
        return same(a, b) == (how is EQUAL)
    machine.budget.step(0)
    left, right = (array(x) if type(x) is Tensor else plain(x) for x in (a, b))
    if ordering and "c" in (left.dtype.kind, right.dtype.kind):
        message = f"`{how.symbol}` cannot put complex numbers in order."
        raise TapewalkError("type", message, "Compare abs(z), real(z) or imag(z).")
    return from_mask(machine, how.op(left, right), a, b)


def _differ_in_python(machine: Machine, a: Any, b: Any) -> bool:
    """A list is never equal to a plain number."""
    items, other = (a, b) if type(a) in (list, tuple) else (b, a)
    plain_number = type(other) in NUMBERS or (type(other) is Tensor and other.library is PYTHON)
    return machine.survey.is_python and type(items) in (list, tuple) and plain_number


def same(a: Any, b: Any, walk: Traversal | None = None, depth: int = 0) -> bool:
    """Python's `==` on lists, tuples, dicts and whatever they hold."""
    if a is b:
        return True
    if type(a) is type(b) and isinstance(a, list | tuple | dict):
        if len(a) != len(b):
            return False
        walk = walk or Traversal(current().budget)
        walk.enter(len(a), depth)
        if isinstance(a, dict):
            pairs = list(a.items())  # an `__eq__` may change it
            return all(same(x, b.get(key, MISSING), walk, depth + 1) for key, x in pairs)
        return all(same(x, y, walk, depth + 1) for x, y in zip(a, b, strict=False))
    if type(a) is Instance or type(b) is Instance:
        return bool(a == b)
    if type(a) is set:
        current().budget.items(len(a))
    if {type(a), type(b)} == {str, Builtin}:  # as in `x.dtype == np.float64`
        return bool(getattr(a, "name", a) == getattr(b, "name", b))
    if Tensor in (type(a), type(b)):
        both_numeric = {type(a), type(b)} <= {*NUMBERS, Tensor, list}
        return both_numeric and np.array_equal(plain(a), plain(b))
    return type(a) is not slice and bool(a == b)


def contains(container: Any, item: Any) -> bool:
    if type(container) in (dict, set):
        return key_of(item) in container
    if type(container) is Instance and container.has("__contains__"):
        return truth(container.special("__contains__", item))
    if type(container) is str and type(item) is str:
        return item in container
    if type(container) is Tensor:
        return bool(core.equal(plain(container), plain(item)).any())
    if type(container) is range:
        item = count(item) if type(item) in (Tensor, float) else item
        return type(item) in (int, bool) and length(container) > 0 and item in container
    if not isinstance(container, list | tuple | Items | Instance):
        raise TapewalkError("type", f"`in` cannot look inside {describe(container)}.")
    walk = Traversal(current().budget)
    return any(same(item, other, walk) for other in listed(container))


def key_of(value: Any, walk: Traversal | None = None, depth: int = 0) -> Any:
    """A dict's key, or a set's item."""
    if type(value) is str or type(value) in NUMBERS or value is None:
        return value
    if type(value) in _KEPT_AS_KEYS or (type(value) is Tensor and value.library >= TORCH):
        return value
    if type(value) is tuple:
        walk = walk or Traversal(current().budget)
        walk.enter(len(value), depth)
        return tuple(key_of(item, walk, depth + 1) for item in value)
    if type(value) is Tensor and not value.value.shape:
        found = count(value)
        return found if type(found) in NUMBERS else found.item()
    message = f"A dict's key or a set's item cannot be {describe(value)}."
    raise TapewalkError("type", message)
