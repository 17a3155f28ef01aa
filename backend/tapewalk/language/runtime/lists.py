"""Lists under `+` and `*`, and the bracket lists that are inputs.

In a program with no import, such an input is an array until it grows. Otherwise it is a real list,
whose items are views of one leaf that reach the tape when they are first used.
"""

from functools import partial
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arrays import is_mutable, peek
from tapewalk.language.runtime.leaves import InputList
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.tensor import INT, JAX, NUMPY, PYTHON, Tensor, View
from tapewalk.language.runtime.values import NUMBERS, is_int
from tapewalk.ops import getitem
from tapewalk.ops.arguments import whole

_STATEMENTS_AN_ITEM: Final = 3


def as_list(machine: Machine, array: Tensor, typed: Any) -> list[Any]:
    """The list for the input `array`. `typed` has the numbers as the program gave them."""
    machine.budget.step(_STATEMENTS_AN_ITEM * array.value.size)

    def build(part: Tensor, key: tuple[int, ...], typed: Any) -> Any:
        if not part.value.shape:
            part.library = PYTHON
            if type(typed) is int and typed == part.value:
                part.kind = INT
            return part
        length = part.value.shape[0]
        given = typed if type(typed) is list and len(typed) == length else [None] * length
        items = [build(_part(array, (*key, i)), (*key, i), given[i]) for i in range(length)]
        return _remember(machine, items, part)

    found: list[Any] = build(array, (), typed)
    return found


def repeats_a_row(value: Any) -> bool:
    """As `[[0] * 2] * 2` does. One leaf could not show that its rows are the same list."""
    rows = [row for row in value if type(row) is list] if type(value) is list else []
    return len(set(map(id, rows))) < len(rows) or any(map(repeats_a_row, rows))


def _part(array: Tensor, key: Any) -> Tensor:
    """`array[key]`, with no node yet."""
    part, view = array.copy(), array.shared()
    part.value = peek(current(), array)[key]
    part.view = View(view.storage, (*view.steps, partial(getitem, key=key)), -1, False)
    return part


def _remember(machine: Machine, items: list[Any], array: Tensor) -> list[Any]:
    machine.leaves.lists[id(items)] = InputList(items, items.copy(), array, machine.leaves.lists)
    return items


def sliced(machine: Machine, items: list[Any], key: slice) -> list[Any]:
    """A slice of an input is one node too."""
    array, found = convert.input_array(items), items[key]
    if type(array) is not Tensor or not found:
        return found
    machine.budget.step(len(found))
    return _remember(machine, found, _part(array, key))


def combine(machine: Machine, symbol: str, a: Any, b: Any, bracketed: bool) -> Any:
    """Python's `+` and `*` of text, tuples and lists. None where the operands are meant as arrays.
    `bracketed` says that one of them is written out as a list."""
    budget, is_python = machine.budget, machine.survey.is_python
    if not is_python:
        a, b = convert.input_array(a), convert.input_array(b)
    if symbol == "+" and type(a) is type(b):
        if type(a) is list and not (is_python or _is_no_array(a) or _is_no_array(b)):
            if convert.only_numbers(a) and convert.only_numbers(b) and not bracketed:
                return None
            raise ambiguous_join()
        if type(a) is Tensor:
            return None
        (budget.text if type(a) is str else budget.items)(len(a) + len(b))
        if type(a) is list and len(a) == len(b) and not bracketed:
            _note_reading(machine, [a, b], "`+` joins these lists", "np.add(a, b)")
        return a + b
    items, times = (a, b) if type(a) in (str, tuple, list) else (b, a)
    if symbol != "*" or type(items) not in (str, tuple, list):
        return None
    if type(items) is not str and not _holds_no_numbers(items):
        if type(times) is Tensor and times.library is NUMPY and is_mutable(times):
            return None
        if not (is_int(times) or (is_python and type(times) is bool)):
            return None
        if type(items) is list and not is_python:
            if bracketed and len(items) == 1:
                raise _ambiguous_repeat()
            return None
    copies = max(0, whole("*", "the number of copies", convert.count(times)))
    (budget.text if type(items) is str else budget.items)(len(items) * copies)
    _note_reading(machine, [items], "`*` repeats this list", "np.multiply(a, n)")
    return items * copies


def appended_to(machine: Machine, items: Any) -> bool:
    """Whether `items + [v]` appends, which it does to a list even with no import."""
    if type(items) is Tensor and items.typed_as:
        machine.roles.start_over_with_list(items)
    if type(items) is list and not machine.survey.is_python:
        _note_reading(machine, [items], "`+ [v]` appends one item", "a + v")
    return type(items) is list


def extend(machine: Machine, items: list[Any], more: Any) -> bool:
    """`items += more`, unless that is meant as arithmetic."""
    if not machine.survey.is_python:
        if type(more) not in (list, tuple) or type(convert.input_array(items)) is Tensor:
            return False
        if len(items) == len(more) > 1 and all(map(convert.only_numbers, (items, more))):
            raise ambiguous_join()
    elif type(more) in NUMBERS or (type(more) is Tensor and not more.value.shape):
        return False
    grow(machine, items, convert.listed(more))
    return True


def grow(machine: Machine, items: list[Any], more: list[Any]) -> None:
    machine.budget.require_length(len(items) + len(more))
    items += more


def _note_reading(machine: Machine, operands: list[Any], reading: str, otherwise: str) -> None:
    if any(type(convert.input_array(items)) is Tensor for items in operands):
        message = f"{reading}, as in Python. To work element by element, write `{otherwise}`."
        machine.note("read_as", message)


def _holds_no_numbers(items: Any) -> bool:
    return type(items) is list and bool(items) and (items[0] is None or type(items[0]) is str)


def _is_no_array(items: list[Any]) -> bool:
    """A list of another library's arrays, such as parameters, was written for Python."""
    first = items[0] if items else 0
    return first.library >= JAX if type(first) is Tensor else type(first) not in (*NUMBERS, list)


def ambiguous_join() -> TapewalkError:
    return TapewalkError(
        "unsupported",
        "`+` between two lists joins them in Python, but adds them in mathematics.",
        "Write `[*a, *b]` or `concatenate([a, b])` to join, or `array(a) + array(b)` to add.",
    )


def _ambiguous_repeat() -> TapewalkError:
    return TapewalkError(
        "unsupported",
        "`[v] * n` repeats the list in Python, but multiplies it in mathematics.",
        "Write `full(n, v)` or `[v for _ in range(n)]` to repeat, or `array([v]) * n` to multiply.",
    )
