"""`x[key]` on arrays, lists, text and dicts."""

from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.runtime.convert import count, element, length, listed, wrap
from tapewalk.language.runtime.machine import Machine
from tapewalk.language.runtime.operators import key_of
from tapewalk.language.runtime.parameters import as_tensor
from tapewalk.language.runtime.text import represent
from tapewalk.language.runtime.values import (
    NUMBERS,
    Items,
    Record,
    Tensor,
    describe,
    is_callable,
)
from tapewalk.language.spelling import did_you_mean
from tapewalk.ops.arguments import whole


def get_item(machine: Machine, container: Any, key: Any) -> Any:
    machine.traits = 0
    if type(container) is Tensor:
        machine.allowance.step(0)
        part = element(machine, container, count(key))
        part.was_list = container.was_list and bool(part.value.shape)
        if part.was_list and machine.survey.is_python and len(container.value.shape) == 1:
            part.view = None  # Python copies a slice of a list
        return part
    if type(container) is dict:
        if (key := key_of(key)) not in container:
            raise no_such_key(container, key)
        return container[key]
    if isinstance(container, Record):
        if container.subscript:
            return wrap(container.subscript(key))
        container = container if container.items is None else tuple(container.items)
    if not isinstance(container, list | tuple | str | range | Items):
        hint = "Call it with round brackets." if is_callable(container) else None
        raise TapewalkError("type", f"This is {describe(container)}, which has no items.", hint)
    key = count(key)
    if type(key) is slice:
        container = listed(container) if isinstance(container, Items) else container
        key = whole_slice(key)
        if type(container) is not range:
            machine.allowance.items(len(range(len(container))[key]))
        return container[key]
    if type(key) in NUMBERS or type(container) is str:
        return container[position_in(container, key)]
    return element(machine, as_tensor(container), key)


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
    return TapewalkError("index", f"This dict has no key {represent(key)[:80]}.", hint)
