"""Between a program's values and the engine's. Each function says clearly what it cannot take."""

from collections.abc import Callable, Sequence
from typing import Any, Final

import numpy as np

from tapewalk.engine.budget import MAX_AXES, reserve
from tapewalk.engine.values import Box, Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import aliasing
from tapewalk.language.runtime.allowance import Walk
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.values import (
    FROM_VARIABLE,
    NOT_MASK,
    NOT_WHOLE,
    NUMBERS,
    REAL,
    Builtin,
    Function,
    Items,
    Method,
    Record,
    Tensor,
    describe,
)
from tapewalk.ops import getitem
from tapewalk.ops.arguments import whole, wholes
from tapewalk.ops.array.joining import stack_

_TRAITS: Final = {bool: 0, int: NOT_MASK, float: REAL, complex: REAL}
_ENGINE_VALUES: Final = (Box, np.ndarray, np.generic)
STATEMENTS_A_ROW: Final = 5  # taking it is an operation, and so is what is done with it
_SEQUENCES: Final = (list, tuple, range, Items)


def array(value: Any) -> Value:
    """A number, a tensor or a nested list as one value of the engine. A mask stays boolean."""
    machine = current()
    kind = type(value)
    if kind is Tensor:
        return machine.read(value)
    if kind in NUMBERS:
        machine.traits |= _TRAITS[kind]
        return _number(value)
    if isinstance(value, _ENGINE_VALUES):
        machine.traits |= REAL
        return value
    if isinstance(value, _SEQUENCES):
        return _from_items(machine, value, Walk(machine.allowance), 0)
    raise not_a_number(value)


def _number(value: Any) -> Value:
    if type(value) is bool:
        return np.bool(value)
    return np.complex128(value) if type(value) is complex else np.float64(value)


def _from_items(machine: Machine, items: Any, walk: Walk, depth: int) -> Value:
    walk.enter(length(items), depth)
    kinds = set(map(type, items := list(items)))
    if kinds <= NUMBERS:
        for kind in kinds or [float]:
            machine.traits |= _TRAITS[kind]
        return np.array(items, bool if kinds == {bool} else complex if complex in kinds else float)
    rows: list[Value] = []
    for item in items:
        nested = isinstance(item, _SEQUENCES)
        rows.append(_from_items(machine, item, walk, depth + 1) if nested else array(item))
        if len(rows) == 1:
            reserve("This list", (len(items), *rows[0].shape)[: MAX_AXES + 1])
        elif rows[-1].shape != rows[0].shape:
            raise TapewalkError(
                "shape",
                f"The items of this list differ in shape: item 0 has {rows[0].shape}, "
                f"and item {len(rows) - 1} has {rows[-1].shape}.",
                "Every row of an array needs the same length.",
            )
    return stack_(rows) if any(isinstance(row, Box) for row in rows) else np.array(rows)


def not_a_number(value: Any) -> TapewalkError:
    hint = None
    if isinstance(value, Function | Builtin):
        hint = f"Call it, as in `{value.name}(x)`, or assign a number to that name first."
    elif isinstance(value, Method):
        hint = f"Call it: `.{value.builtin.name}()`."
    elif isinstance(value, Record) and value.items is not None:
        hint = f"Pick one of its parts: {', '.join(f'.{name}' for name in value.members)}."
    elif value is None:
        hint = "A function with no `return` gives None, and so does `.grad` before `.backward()`."
    message = f"A number or an array is needed here, and this is {describe(value)}."
    return TapewalkError("type", message, hint)


def arrays(value: Any) -> list[Value]:
    """The arrays of a list, or the rows of an array."""
    return [array(item) for item in listed(value)]


def plain(value: Any) -> Value:
    """Like `array`, for a use that passes no gradient and makes no node."""
    machine = current()
    before = machine.traits
    opened = _opened(machine, value, Walk(machine.allowance), 0)
    found = array(opened)
    machine.traits = before | machine.traits & FROM_VARIABLE
    return found


def _opened(machine: Machine, value: Any, walk: Walk, depth: int) -> Any:
    if type(value) is Tensor:
        return concrete(machine.read(value))
    if isinstance(value, list | tuple):
        walk.enter(len(value), depth)
        return [_opened(machine, item, walk, depth + 1) for item in value]
    return concrete(value)


def count(value: Any) -> Any:
    """An axis, shape, count or index, with every tensor in it opened and known to serve as one."""
    if type(value) is int or value is None:
        return value
    machine = current()
    before = machine.traits
    found = _counts(machine, value, Walk(machine.allowance), 0)
    machine.traits = before
    return found


def _counts(machine: Machine, value: Any, walk: Walk, depth: int) -> Any:
    if type(value) is Tensor:
        found = concrete(machine.read(value))
        machine.counted |= value.traits
        if found.shape or found.dtype.kind not in "fiu":
            return found
        return int(found) if abs(found) < 2**53 and found == int(found) else float(found)
    if isinstance(value, _SEQUENCES):
        walk.enter(length(value), depth)
        items = [_counts(machine, item, walk, depth + 1) for item in value]
        return tuple(items) if type(value) is tuple else items
    if type(value) is slice:
        ends = (value.start, value.stop, value.step)
        return slice(*(_counts(machine, end, walk, depth + 1) for end in ends))
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if type(value) in NUMBERS or value is None or value is ... or isinstance(value, _ENGINE_VALUES):
        return value
    raise TapewalkError("type", f"A whole number is needed here, and this is {describe(value)}.")


def integer(name: str, what: str, value: Any) -> int:
    return whole(name, what, count(value))


def shape(name: str, value: Any) -> tuple[int, ...]:
    """The shape of an array that `name` is about to make, once it is known to be allowed."""
    lengths = wholes(name, "a length", count(value), least=0)
    reserve(name, lengths)
    return lengths


def shape_of(value: Any) -> tuple[int, ...]:
    """An array's shape. Asking for it is no use of the array's numbers."""
    machine = current()
    before = machine.traits
    shape: tuple[int, ...] = plain(value).shape
    machine.traits = before
    return shape


def spread(values: tuple[Any, ...]) -> Any:
    """`f(2, 3)` and `f((2, 3))` mean the same shape."""
    return values[0] if len(values) == 1 else values


def number(value: Any) -> Any:
    """One number as Python holds it. No gradient passes."""
    if type(value) in NUMBERS:
        return value
    found = plain(value)
    if found.size != 1:
        message = f"One number is needed here, and this is an array of shape {found.shape}."
        raise TapewalkError("shape", message, "Pick an element, or take the sum or the mean.")
    item = found.item()
    whole = isinstance(value, Tensor) and not value.traits & NOT_WHOLE
    return int(item) if whole and type(item) is float and item.is_integer() else item


def option(value: Any) -> Any:
    """A flag, a name or a setting."""
    if value is None or type(value) is str or type(value) in NUMBERS:
        return value
    if isinstance(value, Tensor):
        found = count(value)
        return found if type(found) in NUMBERS else number(value)
    raise TapewalkError("type", f"A setting is needed here, and this is {describe(value)}.")


def truth(value: Any) -> bool:
    if type(value) is not Tensor:
        return bool(value)
    if value.was_list and current().survey.is_python:
        return True  # an empty list is never an input
    found = concrete(current().read(value))
    if found.size != 1:
        message = f"An array of shape {found.shape} is neither true nor false."
        hint = "To choose element by element, use `where(mask, a, b)`, and `&` `|` `~` on masks."
        raise TapewalkError("type", message, hint + " For one answer, use `any` or `all`.")
    return bool(found)


def length(items: Any) -> int:
    if type(items) is range:  # whose len() overflows
        return max(0, -((items.start - items.stop) // items.step))
    return len(items)


def sequence(value: Any) -> Any:
    """What a loop goes over. It has a length and can be indexed."""
    if isinstance(value, (*_SEQUENCES, str)):
        return value
    if isinstance(value, dict):
        current().allowance.items(len(value))
        return list(value)
    if isinstance(value, Record) and value.items is not None:
        return value.items
    if isinstance(value, Tensor) and (shape := current().read(value).shape):
        site = current().site

        def row(position: int) -> Tensor:
            machine = current()
            found = element(machine, aliasing.as_it_is_now(value), position)
            machine.recorder.place(site)
            return found

        return Items(shape[0], row)
    hint = "To count up to it, use `range(n)`." if describe(value) == "a number" else None
    message = f"A list, a range or an array is needed here, and this is {describe(value)}."
    raise TapewalkError("type", message, hint)


def listed(value: Any) -> list[Any]:
    """A sequence's items, in a new list."""
    items = sequence(value)
    current().allowance.items(length(items))
    if type(value) is Tensor:
        current().allowance.step(STATEMENTS_A_ROW * len(items))
    return list(items)


def element(machine: Machine, tensor: Tensor, key: Any) -> Tensor:
    """`tensor[key]`, for a key that `count` has opened."""
    before, machine.traits = machine.traits, 0
    result = machine.tensor(getitem(machine.read(tensor), key), 0)
    machine.traits = before
    if tensor.held and result.value.shape and aliasing.basic(key) is not None:
        result.held = tensor.held  # a slice, however small, keeps the whole array in memory
    if machine.survey.changes_in_place and (parts := aliasing.basic(key)) is not None:
        aliasing.share(result, tensor, parts)
    return result


def wrap(result: Any, adds: int = REAL) -> Any:
    """What a built-in returned, as a program's value. Lists and tuples are opened one level."""
    if isinstance(result, _ENGINE_VALUES):
        return current().tensor(result, adds)
    if isinstance(result, list | tuple) and any(isinstance(x, _ENGINE_VALUES) for x in result):
        items = [wrap(x, adds) if isinstance(x, _ENGINE_VALUES) else x for x in result]
        if fields := getattr(result, "_fields", None):
            return several(**dict(zip(fields, items, strict=True)))
        return type(result)(items)
    return result


def several(**parts: Any) -> Record:
    """Results that can be unpacked, indexed, or read by name."""
    members = {name: wrap(part) for name, part in parts.items()}
    return Record(f"the results ({', '.join(parts)})", members, list(members.values()))


def to_tree(value: Any) -> Any:
    """Lists, tuples and dicts of tensors, as the engine's transforms take them. A list of plain
    numbers is one array."""
    return _to_tree(value, Walk(current().allowance), 0)


def _to_tree(value: Any, walk: Walk, depth: int) -> Any:
    if isinstance(value, Record) and value.items is not None:
        value = tuple(value.items)
    if not isinstance(value, list | tuple | dict):
        return None if value is None else array(value)
    walk.enter(len(value), depth)
    if isinstance(value, dict):
        return {key: _to_tree(item, walk, depth + 1) for key, item in value.items()}
    if isinstance(value, list) and only_numbers(value):
        return array(value)
    return type(value)(_to_tree(item, walk, depth + 1) for item in value)


def from_tree(tree: Any) -> Any:
    if isinstance(tree, dict):
        return {key: from_tree(tree[key]) for key in tree_keys(tree)}
    if isinstance(tree, list | tuple):
        return type(tree)(map(from_tree, tree))
    return wrap(tree)


def tree_keys(table: dict[Any, Any]) -> list[Any]:
    """JAX puts a dict's keys in order."""
    comparable = set(map(type, table)) in ({str}, {int})
    return sorted(table) if current().survey.jax and comparable else list(table)


def only_numbers(value: Any, is_number: Callable[[Any], bool] = lambda item: False) -> bool:
    """Whether this is a list, not empty, of Python's numbers or of such lists. `is_number` may
    let other items pass as numbers."""
    walk = Walk(current().allowance)

    def holds(items: Sequence[Any], depth: int) -> bool:
        walk.enter(len(items), depth)
        return bool(items) and all(
            type(item) in NUMBERS
            or (type(item) is list and holds(item, depth + 1))
            or is_number(item)
            for item in items
        )

    return type(value) is list and holds(value, 0)
