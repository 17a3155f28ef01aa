"""Between a program's values and the engine's. Each function says clearly what it cannot take."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Final

import numpy as np

from tapewalk.engine.budget import MAX_AXES, reserve
from tapewalk.engine.values import Box, Value, as_value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import objects
from tapewalk.language.runtime.arrays import joined, peek, read, result, share
from tapewalk.language.runtime.budget import Traversal
from tapewalk.language.runtime.classes import Instance, is_instance, number_name
from tapewalk.language.runtime.exceptions import EXCEPTIONS, Raised
from tapewalk.language.runtime.leaves import is_whole
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.tensor import BOOL, FLOAT, INT, TORCH, Kind, Tensor
from tapewalk.language.runtime.values import (
    MISSING,
    NUMBERS,
    Builtin,
    Cast,
    Function,
    Items,
    LibraryObject,
    Method,
    describe,
)
from tapewalk.ops import getitem
from tapewalk.ops.arguments import whole, wholes
from tapewalk.ops.array.joining import stack_

_ENGINE_VALUES: Final = (Box, np.ndarray, np.generic)
LARGEST_EXACT: Final = 2**53  # past it, floats skip whole numbers
NARROW_TYPE: Final = (
    "All arithmetic is float64, so this is not rounded or wrapped to the smaller type."
)
STATEMENTS_A_ROW: Final = 5  # taking it is an operation, and so is what is done with it
_SEQUENCES: Final = (list, tuple, range, Items)


def array(value: Any) -> Value:
    """A number, a tensor or a nested list as one value of the engine. A mask stays boolean."""
    kind = type(value)
    if kind is Tensor:
        return read(current(), value)
    if kind in NUMBERS:
        return _number(value)
    if isinstance(value, _ENGINE_VALUES):
        return value
    if isinstance(value, _SEQUENCES):
        return _from_items(current(), value, Traversal(current().budget), 0)
    if kind is Instance and type(found := value.special("__float__")) in (Tensor, float):
        return array(found)
    raise not_a_number(value)


def input_array(value: Any) -> Any:
    """The array for a list that is an unchanged input. Any other value stays as it is."""
    found = current().leaves.lists.get(id(value))
    return found.array if found and found.is_intact() else value


def as_tensor(value: Any) -> Tensor:
    if type(value) is Tensor or type(value := input_array(value)) is Tensor:
        return value
    tensor = result(current(), array(value), joined([value]), BOOL)
    if type(value) is int and abs(value) >= LARGEST_EXACT:
        tensor.exact = value
    return tensor


def _number(value: Any) -> Value:
    if type(value) is bool:
        return np.bool(value)
    return np.complex128(value) if type(value) is complex else np.float64(value)


def _from_items(machine: Machine, items: Any, walk: Traversal, depth: int) -> Value:
    if type(whole := input_array(items)) is Tensor:
        return read(machine, whole)
    walk.enter(length(items), depth)
    kinds = set(map(type, items := list(items)))
    if kinds <= NUMBERS:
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
    elif isinstance(value, LibraryObject) and value.items is not None:
        hint = f"Pick one of its parts: {', '.join(f'.{name}' for name in value.members)}."
    elif type(value) is Instance and (name := number_name(value)):
        hint = f"Its number is in `.{name[:80]}`. Keep such objects in a list, not in an array."
    elif type(value) is set:
        hint = (
            "Curly brackets make a set. Group with round ones, and write an array in square ones."
        )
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
    if type(value) is Tensor:
        return peek(machine, value)
    return array(_opened(machine, value, Traversal(machine.budget), 0))


def _opened(machine: Machine, value: Any, walk: Traversal, depth: int) -> Any:
    if type(value := input_array(value)) is Tensor:
        return peek(machine, value)
    if isinstance(value, list | tuple):
        walk.enter(len(value), depth)
        return [_opened(machine, item, walk, depth + 1) for item in value]
    return concrete(value)


def count(value: Any) -> Any:
    """An axis, shape, count or index, with every tensor in it opened and known to serve as one."""
    if type(value) is int or value is None:
        return value
    return _counts(current(), value, Traversal(current().budget), 0)


def _counts(machine: Machine, value: Any, walk: Traversal, depth: int) -> Any:
    if type(value) is Tensor:
        found = peek(machine, value)
        machine.roles.counted |= value.sources
        if value.exact is not None:
            return value.exact
        if found.shape or found.dtype.kind not in "fiu":
            return found
        return int(found) if abs(found) < LARGEST_EXACT and found == int(found) else float(found)
    if isinstance(value, _SEQUENCES):
        walk.enter(length(value), depth)
        items = [_counts(machine, item, walk, depth + 1) for item in value]
        return tuple(items) if type(value) is tuple else items
    if type(value) is slice:
        ends = (value.start, value.stop, value.step)
        return slice(*(_counts(machine, end, walk, depth + 1) for end in ends))
    if type(value) is float and value.is_integer() and abs(value) < LARGEST_EXACT:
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
    shape: tuple[int, ...] = plain(value).shape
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
    if type(value) is not Tensor or value.kind is FLOAT or type(item) is not float:
        return item
    return value.exact if value.exact is not None else int(item) if item.is_integer() else item


def option(value: Any) -> Any:
    """A flag, a name or a setting."""
    if value is None or type(value) is str or type(value) in NUMBERS:
        return value
    if isinstance(value, Tensor):
        found = count(value)
        return found if type(found) in NUMBERS else number(value)
    raise TapewalkError("type", f"A setting is needed here, and this is {describe(value)}.")


def truth(value: Any) -> bool:
    if type(value) is Instance:
        found = value.special("__bool__" if value.has("__bool__") else "__len__")
        return found is MISSING or bool(number(found))
    if type(value) is not Tensor:
        return bool(value)
    found = peek(current(), value)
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
        current().budget.items(len(value))
        return list(value)
    if type(value) is set:
        return objects.in_order(value)
    if type(value) is Instance:
        return _items_of(value)
    if isinstance(value, LibraryObject) and value.items is not None:
        return value.items
    if isinstance(value, Tensor) and (shape := value.value.shape):
        site = current().site

        def row(position: int) -> Tensor:
            machine = current()
            found = element(machine, value, position)
            machine.recorder.place(site)
            return found

        return Items(shape[0], row, [value])
    hint = "To count up to it, use `range(n)`." if describe(value) == "a number" else None
    message = f"A list, a range or an array is needed here, and this is {describe(value)}."
    raise TapewalkError("type", message, hint)


def _items_of(owner: Instance) -> Any:
    if owner.has("__getitem__") and owner.has("__len__") and not owner.has("__iter__"):
        size = integer("len", "a length", owner.special("__len__"))
        return Items(max(size, 0), partial(owner.special, "__getitem__"), ())
    iterator = objects.required(owner, "__iter__")
    if not (type(iterator) is Instance and iterator.has("__next__")):
        return sequence(iterator)
    found: list[Any] = []
    try:
        while True:
            current().budget.step()
            found.append(iterator.special("__next__"))
    except Raised as error:
        if not is_instance(error.exception, EXCEPTIONS["StopIteration"]):
            raise
    return found


def listed(value: Any) -> list[Any]:
    """A sequence's items, in a new list."""
    items = sequence(value)
    current().budget.items(length(items))
    if type(value) is Tensor:
        current().budget.step(STATEMENTS_A_ROW * len(items))
    return list(items)


def element(machine: Machine, tensor: Tensor, key: Any) -> Tensor:
    """`tensor[key]`, for a key that `count` has opened."""
    part = result(machine, getitem(read(machine, tensor), key), tensor, BOOL)
    if part.value.shape:
        part.typed_as = tensor.typed_as
    elif type(key) is tuple:
        part.is_array = any(each is ... for each in key)  # `a[0, ...]` is a view with no axes
    if (part.value.shape or part.is_array or part.library is TORCH) and _is_basic(key):
        share(part, tensor, partial(getitem, key=key))
    return part


def _is_basic(key: Any) -> bool:
    """Whether NumPy answers it with a view and not a copy."""
    parts = key if type(key) is tuple else (key,)
    return all(part is None or part is ... or type(part) in (int, slice) for part in parts)


def is_engines(returned: Any) -> bool:
    """Whether a built-in returned something that `wrap` must work on."""
    if isinstance(returned, list | tuple):
        return bool(returned) and isinstance(returned[0], _ENGINE_VALUES)
    return isinstance(returned, _ENGINE_VALUES)


def wrap(returned: Any, like: Tensor, least: Kind = FLOAT) -> Any:
    """What a built-in returned, as a program's value. Lists and tuples are opened one level."""
    if isinstance(returned, _ENGINE_VALUES):
        return result(current(), returned, like, least)
    if type(returned) is Cast:
        return cast(wrap(returned.value, like, least), returned.dtype)
    if not is_engines(returned):
        return returned
    items = [wrap(x, like, least) if isinstance(x, _ENGINE_VALUES) else x for x in returned]
    if fields := getattr(returned, "_fields", None):
        members = dict(zip(fields, items, strict=True))
        return LibraryObject(f"the results ({', '.join(fields)})", members, items)
    return type(returned)(items)


def kind_of(dtype: Any) -> Kind:
    """A type may be spelt `np.int64`, `int` or "int64"."""
    name = dtype.name if isinstance(dtype, Builtin) else dtype
    if not isinstance(name, str):
        message = f"A type such as `float` or `int` is needed here, and this is {describe(dtype)}."
        raise TapewalkError("type", message)
    if name.endswith(("int8", "16", "half")):
        current().note("differs", NARROW_TYPE)
    return BOOL if "bool" in name else INT if "int" in name or "long" in name.lower() else FLOAT


def cast(tensor: Tensor, dtype: Any) -> Tensor:
    """A `dtype` changes no number, except that booleans index in another way than numbers."""
    if dtype is None:
        return tensor
    if (kind := kind_of(dtype)) is BOOL:
        return result(current(), concrete(tensor.value) != 0, tensor)
    typed = result(current(), as_value(tensor.value), tensor)
    if kind is INT and not note_kept_fractions(typed.value, "The `dtype` is of whole numbers"):
        typed.kind = INT
    return typed


def note_kept_fractions(value: Value, reason: str) -> bool:
    if kept := not is_whole(concrete(value)):
        message = (
            f"{reason}, so NumPy and PyTorch would drop these fractions. Here all arithmetic is "
            "float64, and they are kept. To drop them, write `.astype(int)`."
        )
        current().note("differs", message)
        current().misuse.kept_fractions = True
    return kept


def only_numbers(value: Any, is_number: Callable[[Any], bool] = lambda item: False) -> bool:
    """Whether this is a list, not empty, of Python's numbers or of such lists. `is_number` may
    let other items pass as numbers."""
    walk = Traversal(current().budget)

    def holds(items: Sequence[Any], depth: int) -> bool:
        walk.enter(len(items), depth)
        if NUMBERS.issuperset(map(type, items)):
            return bool(items)
        return all(
            type(item) in NUMBERS
            or (type(item) is list and holds(item, depth + 1))
            or is_number(item)
            for item in items
        )

    return type(value) is list and holds(value, 0)
