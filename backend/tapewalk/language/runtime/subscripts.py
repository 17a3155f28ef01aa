"""`x[key]` and `x[key] = v` on arrays, lists, text and dicts."""

from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import lists, objects
from tapewalk.language.runtime.arrays import read
from tapewalk.language.runtime.classes import Instance
from tapewalk.language.runtime.comparisons import key_of
from tapewalk.language.runtime.convert import as_tensor, count, element, length, listed
from tapewalk.language.runtime.exceptions import raised
from tapewalk.language.runtime.machine import Machine
from tapewalk.language.runtime.tensor import Tensor
from tapewalk.language.runtime.text import represent
from tapewalk.language.runtime.values import (
    MISSING,
    NUMBERS,
    Builtin,
    Items,
    LibraryObject,
    describe,
    is_callable,
)
from tapewalk.language.runtime.writes import write
from tapewalk.language.spelling import did_you_mean
from tapewalk.ops.arguments import whole

_GENERIC: Final = ("tuple", "list", "dict", "set")


def get_item(machine: Machine, container: Any, key: Any) -> Any:
    if type(container) is Tensor:
        machine.budget.step(0)
        return element(machine, container, count(key))
    if type(container) is dict:
        if (key := key_of(key)) not in container:
            raise no_such_key(container, key)
        return container[key]
    if type(container) is Instance:
        return objects.required(container, "__getitem__", key)
    if type(container) is Builtin and container.name in _GENERIC:
        return container  # as in the alias `Point = tuple[float, float]`
    if isinstance(container, LibraryObject):
        if container.subscript:
            return container.subscript(key)
        container = container if container.items is None else tuple(container.items)
    if not isinstance(container, list | tuple | str | range | Items):
        hint = "Call it with round brackets." if is_callable(container) else None
        raise TapewalkError("type", f"This is {describe(container)}, which has no items.", hint)
    key = count(key)
    if type(key) is slice:
        container = listed(container) if isinstance(container, Items) else container
        key = whole_slice(key)
        if type(container) is not range:
            machine.budget.items(len(range(len(container))[key]))
        return lists.sliced(machine, container, key) if type(container) is list else container[key]
    if type(key) in NUMBERS or type(container) is str:
        item = container[position_in(container, key)]
        if type(item) is Tensor and item.view:
            read(machine, item)  # so that an input's item gets its node here
        return item
    return element(machine, as_tensor(container), key)


def set_item(machine: Machine, container: Any, key: Any, value: Any) -> None:
    if type(container) is dict:
        machine.budget.require_length(len(container) + 1)
        container[key_of(key)] = value
    elif type(container) is list and type(key := count(key)) in (int, float, bool, slice):
        _set_in_list(machine, container, key, value)
    elif type(container) is list:  # with an array's index, which Python would refuse
        array = as_tensor(container).copy()
        write(array, value, key)
        container[:] = lists.as_list(machine, array, None)
    elif type(container) is Tensor:
        write(container, value, count(key))
    elif type(container) is Instance:
        objects.required(container, "__setitem__", key, value)
    else:
        message = f"This is {describe(container)}, whose items cannot be changed."
        raise TapewalkError("type", message, "Use a list or an array.")


def delete_item(machine: Machine, container: Any, key: Any) -> None:
    if type(container) is Tensor and container.typed_as:
        machine.roles.start_over_with_list(container)
    if type(container) is Instance:
        objects.required(container, "__delitem__", key)
    elif type(container) is dict:
        if container.pop(key_of(key), MISSING) is MISSING:
            raise no_such_key(container, key)
    elif type(container) is list:
        machine.budget.step(len(container) // 1000)
        key = count(key)
        del container[whole_slice(key) if type(key) is slice else position_in(container, key)]
    else:
        message = f"This is {describe(container)}, whose items cannot be deleted."
        raise TapewalkError("type", message, "For an array, use `np.delete(x, i)`.")


def _set_in_list(machine: Machine, items: list[Any], key: Any, value: Any) -> None:
    if type(key) is not slice:
        items[position_in(items, key)] = value
        return
    key, places = whole_slice(key), len(range(len(items))[whole_slice(key)])
    single = type(value) in NUMBERS or (type(value) is Tensor and not value.value.shape)
    new = [value] * places if single else listed(value)
    if key.step not in (None, 1) and len(new) != places:
        raise TapewalkError("shape", f"{len(new)} item(s) do not fit this slice.")
    machine.budget.items(len(items) + len(new))
    items[key] = new


def whole_slice(key: slice) -> slice:
    ends = (key.start, key.stop, key.step)
    key = slice(*(None if end is None else whole("indexing", "a slice", end) for end in ends))
    if key.step == 0:
        raise TapewalkError("index", "The step of a slice cannot be 0.")
    return key


def position_in(items: Any, key: Any) -> int:
    position, size = whole("indexing", "an index", key), length(items)
    if not -size <= position < size:
        message = f"The index {position} is out of range: this has {size} item(s)."
        hint = f"Indices start at 0, so the last one is {size - 1}." if size else None
        raise TapewalkError("index", message, hint)
    return position


def no_such_key(container: dict[Any, Any], key: Any) -> TapewalkError:
    words = [word[:80] for word in list(container)[:100] if type(word) is str]
    hint = did_you_mean(key, words) if type(key) is str else None
    return raised("KeyError", "index", f"This dict has no key {represent(key)[:80]}.", hint)
