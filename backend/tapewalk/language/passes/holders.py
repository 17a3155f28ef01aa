"""Which names, attributes and items hold which nodes at one moment."""

from collections.abc import Iterator
from typing import Any, Final, NamedTuple

from tapewalk.language.runtime import convert
from tapewalk.language.runtime.classes import Instance, number_name
from tapewalk.language.runtime.inputs import path_to
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.tensor import Tensor

_MOST_PARTS: Final = 20_000  # a long history of losses holds no parameters


class Holder(NamedTuple):
    path: str
    is_object: bool
    """An object that stands for the number, as a student's own `Value` does."""


def tensors_in(scope: Scope, most: float = _MOST_PARTS) -> Iterator[tuple[Holder, Tensor]]:
    """All that `scope` can reach, by the shortest paths first."""
    waiting: list[tuple[str, Any]] = []
    outer: Scope | None = scope
    while outer:
        waiting += outer.names.items()
        outer = outer.parent
    waiting.sort(key=lambda item: item[0] == "self")  # which says the least about an object
    seen = set()
    for path, value in waiting:
        value = convert.input_array(value)
        if type(value) is Tensor:
            yield Holder(path, False), value
        elif id(value) in seen or len(waiting) > most:
            continue
        elif type(value) is Instance and (key := number_name(value)):
            if type(number := value.attributes[key]) is Tensor:
                yield Holder(path, True), number
        elif type(value) is Instance:
            waiting += [(f"{path}.{key}", part) for key, part in value.attributes.items()]
        elif type(value) in (list, tuple, dict) and len(value) < most:
            items = value.items() if type(value) is dict else enumerate(value)
            waiting += [(path_to(path, key), part) for key, part in items]
        seen.add(id(value))


def holders_in(scope: Scope) -> dict[int, Holder]:
    found: dict[int, Holder] = {}
    for holder, tensor in tensors_in(scope):
        if (node := scope.machine.recorder.node_of(tensor.value)) is not None:
            found.setdefault(node, holder)
    return found


def node_in(scope: Scope, name: str) -> int | None:
    """That of a variable, or of the number that its object stands for."""
    outer: Scope | None = scope
    while outer and name not in outer.names:
        outer = outer.parent
    value = convert.input_array(outer.names[name]) if outer else None
    if type(value) is Instance and (key := number_name(value)):
        value = value.attributes[key]
    return scope.machine.recorder.node_of(value.value) if type(value) is Tensor else None
