"""The user's own names for parameters and other tensors that no call has computed."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import torch

from tapewalk.capture.graph import CallScope, Node
from tapewalk.capture.sources import is_users
from tapewalk.capture.stack import Stack
from tapewalk.capture.tensors import Tensor

_DEEPEST = 3  # model.layers[0].weight
_LONGEST_LIST = 200


class LeafNames:
    """A parameter has its name in `model.named_parameters()`. Among several models, that follows
    the model's own."""

    def __init__(self, nodes: Sequence[Node], stack: Stack) -> None:
        self._given = {id(node.tensor): node for node in nodes if node.tensor is not None}
        self._variables = list(stack.variables())
        self._in_variables = {id(value): name for name, value in reversed(self._variables)}
        self._in_models: dict[int, str] = {}
        self.parameters: dict[int, Tensor] = {}
        """Of the models that take part."""
        self._name_by_models(nodes)
        self._inside: dict[int, str] = {}
        self.look_for(n.tensor for n in self._given.values() if n.is_tracked and not n.name)

    def of(self, tensor: Tensor, at_first_use: str | None = None) -> str | None:
        key = id(tensor)
        name = self._in_models.get(key) or at_first_use
        return name or self._in_variables.get(key) or self._inside.get(key)

    def is_variable(self, tensor: Tensor) -> bool:
        """Whether the code that starts the pass has it by name, as it has the data."""
        return id(tensor) in self._in_variables and id(tensor) not in self._in_models

    def missing(self, others: Iterable[Tensor]) -> list[Tensor]:
        """Those of the models' parameters, and of `others`, that are not among the nodes."""
        expected = self.parameters | {id(tensor): tensor for tensor in others}
        return [tensor for key, tensor in expected.items() if key not in self._given]

    def look_for(self, tensors: Iterable[Tensor]) -> None:
        """In the lists, dicts and objects that variables hold."""
        wanted = {id(tensor) for tensor in tensors if not self.of(tensor)}
        waiting, seen = deque((name, value, 0) for name, value in self._variables), set()
        while wanted and waiting:
            name, value, depth = waiting.popleft()
            if id(value) in wanted:
                wanted.remove(id(value))
                self._inside[id(value)] = name
            elif depth < _DEEPEST and id(value) not in seen:
                seen.add(id(value))
                waiting += ((name + key, part, depth + 1) for key, part in _parts(value))

    def forget_variables(self) -> None:
        self._variables = []

    def _name_by_models(self, nodes: Sequence[Node]) -> None:
        held = (value for _, value in self._variables if _is_a(value, torch.nn.Module))
        modules = {id(m): m for m in chain(held, _called({node.place.scope for node in nodes}))}
        contents = [(m, [*m.named_parameters(), *m.named_buffers()]) for m in modules.values()]
        models, claimed = [], set[int]()
        for module, tensors in sorted(contents, key=lambda pair: -len(pair[1])):
            own = {id(tensor) for _, tensor in tensors} - claimed
            if not own.isdisjoint(self._given):
                models.append((module, [pair for pair in tensors if id(pair[1]) in own]))
                claimed |= own
        trained = [m for m, tensors in models if any(t.requires_grad for _, t in tensors)]
        for module, tensors in models:
            title = self._in_variables.get(id(module), type(module).__name__)
            prefix = "" if trained == [module] else f"{title}."
            self._in_models |= {id(tensor): prefix + name for name, tensor in tensors}
            self.parameters |= {id(t): t for _, t in tensors if t.requires_grad and t.is_leaf}


def _called(scopes: set[CallScope | None]) -> Iterator[Any]:
    """The outermost module around each of these scopes."""
    for scope in filter(None, scopes):
        yield from [around.module for around in scope.path() if around.module is not None][:1]


def _parts(value: object) -> Iterator[tuple[str, object]]:
    if _is_a(value, torch.nn.Module):
        module: Any = value
        yield from ((f".{name}", tensor) for name, tensor in module.named_parameters())
    if isinstance(value, list | tuple | dict):
        if len(value) <= _LONGEST_LIST:
            items = value.items() if isinstance(value, dict) else enumerate(value)
            yield from ((f"[{key!r}]", part) for key, part in items if isinstance(key, int | str))
    elif (code := getattr(type(value).__init__, "__code__", None)) and is_users(code.co_filename):
        yield from ((f".{name}", part) for name, part in getattr(value, "__dict__", {}).items())


def _is_a(value: object, kind: type) -> bool:
    """`isinstance` would wake a lazy proxy."""
    return issubclass(type(value), kind)
