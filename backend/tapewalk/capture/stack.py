"""Follows Python's call stack, for the line, the scope and the name of each node."""

import operator
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import torch
from torch.utils.checkpoint import checkpoint

from tapewalk.capture.graph import CallScope, Instruction, Node, Position
from tapewalk.capture.sources import Loop, Sources, is_users
from tapewalk.capture.tensors import Tensor

CHECKPOINT = "checkpoint"
_ATTENTION = torch.nn.functional.multi_head_attention_forward.__code__


@dataclass(slots=True)
class _Round:
    loop: Loop
    scope: CallScope
    number: int
    items: list[object]
    """The values of the loop's variables. When they change, another round has begun."""


@dataclass(slots=True)
class _Level:
    """A frame that was running at the last call. Holding it keeps its variables readable."""

    frame: FrameType
    depth: int
    first_order: int
    """Nodes from this one on were made while it ran."""
    scope: CallScope | None
    user: FrameType | None
    """The nearest frame of the user's own code: this one, or a caller."""
    rounds: list[_Round] = field(default_factory=list)

    @property
    def innermost(self) -> CallScope | None:
        return self.rounds[-1].scope if self.rounds else self.scope

    @property
    def site(self) -> Instruction | None:
        return self.user and Instruction(self.user.f_code, self.user.f_lasti)


class Stack:
    def __init__(self, sources: Sources, node_of: Callable[[Tensor], Node | None]) -> None:
        self._sources, self._node_of = sources, node_of
        self._levels: list[_Level] = []
        self._depths: dict[FrameType, int] = {}
        self._children: dict[int, tuple[Any, dict[int, str]]] = {}

    def place(self, order: int) -> Position:
        """Where the program is. Nodes that have been assigned since the last call get names."""
        frame: FrameType | None = sys._getframe(1)
        new = []
        while frame and frame not in self._depths:
            new.append(frame)
            frame = frame.f_back
        kept = self._depths[frame] + 1 if frame else 0
        for level in reversed(self._levels[max(kept - 1, 0) :]):
            self._name_nodes(level)
        while len(self._levels) > kept:
            del self._depths[self._levels.pop().frame]
        if self._levels:
            self._count_rounds(self._levels[-1])
        for frame in reversed(new):
            if frame.f_globals.get("__package__") != __package__:
                self._enter(frame, order)
        return Position(self._levels[-1].site, self._levels[-1].innermost)

    def variables(self) -> Iterator[tuple[str, Any]]:
        """Those of the user's running code, from the outermost frame in."""
        frames = [level.frame for level in self._levels if level.frame is level.user]
        spaces = [*(frame.f_globals for frame in frames[-1:]), *(f.f_locals for f in frames)]
        for space in {id(space): space for space in spaces}.values():
            yield from ((name, value) for name, value in space.items() if _is_name(name))

    def name_of(self, thing: object) -> str | None:
        return next((name for name, value in self.variables() if value is thing), None)

    def clear(self) -> None:
        self._levels, self._depths, self._children = [], {}, {}

    def _enter(self, frame: FrameType, order: int) -> None:
        outer = self._levels[-1] if self._levels else _Level(frame, -1, order, None, None)
        user = frame if is_users(frame.f_code.co_filename) else outer.user
        level = _Level(frame, outer.depth + 1, order, self._scope(frame, outer), user)
        self._depths[frame] = level.depth
        self._levels.append(level)
        self._count_rounds(level)

    def _scope(self, frame: FrameType, outer: _Level) -> CallScope | None:
        code, parent = frame.f_code, outer.innermost
        name = code.co_name
        owner = frame.f_locals.get("self") if name in ("forward", "__call__") else None
        if name == "forward" and isinstance(owner, torch.nn.Module):
            if parent and parent.module is owner:  # super().forward(…)
                return parent
            return CallScope("call", self._label(owner, parent), parent, outer.site, owner)
        if name == CHECKPOINT and frame.f_globals.get("__name__") == checkpoint.__module__:
            return CallScope("call", CHECKPOINT, parent, outer.site)
        if is_users(code.co_filename) and not name.startswith("<"):
            label = name if owner is None else type(owner).__name__
            return CallScope("call", label, parent, outer.site)
        return parent

    def _label(self, module: Any, scope: CallScope | None) -> str:
        """`fc1 (Linear)`: its name in the module that called it, or else the variable's."""
        while scope and scope.module is None:
            scope = scope.parent
        name = self._names_in(scope.module).get(id(module)) if scope else None
        name, kind = name or self.name_of(module), type(module).__name__
        return f"{name} ({kind})" if name else kind

    def _names_in(self, module: Any) -> dict[int, str]:
        if id(module) not in self._children:
            names = {id(child): name for name, child in module.named_modules()}
            self._children[id(module)] = module, names
        return self._children[id(module)][1]

    def _count_rounds(self, level: _Level) -> None:
        frame, before = level.frame, level.rounds
        if frame is not level.user:
            return
        level.rounds = []
        for depth, loop in enumerate(self._sources.loops(frame.f_code, frame.f_lineno or 0)):
            variables = frame.f_locals
            items = [variables.get(name) for name in loop.variables]
            if any(isinstance(item, torch.nn.Module) for item in items):
                break  # the modules are its rounds
            last = before[depth] if depth < len(before) and before[depth].loop is loop else None
            if last and all(map(operator.is_, items, last.items)):
                level.rounds.append(last)
                continue
            whole = CallScope("loop", loop.label, level.innermost, level.site)
            whole, number = (last.scope.parent or whole, last.number + 1) if last else (whole, 1)
            scope = CallScope("round", f"round {number}", whole, level.site)
            level.rounds.append(_Round(loop, scope, number, items))
            before = []

    def _name_nodes(self, level: _Level) -> None:
        if level.frame is not level.user and level.frame.f_code is not _ATTENTION:
            return
        variables = list(level.frame.f_locals.items())
        attributes = getattr(level.frame.f_locals.get("self"), "__dict__", {})
        variables += attributes.items()
        for name, value in variables:
            node = self._node_of(value) if type(value) is torch.Tensor else None
            is_its_own = node and node.order >= level.first_order and _is_name(name)
            if node and is_its_own and (node.name is None or level.depth < node.name_depth):
                node.name, node.name_depth = name, level.depth


def _is_name(name: object) -> bool:
    """Notebooks keep results in `_` and `_7`, and pytest in `@py_assert1`."""
    return isinstance(name, str) and name != "self" and name[:1].isalpha()
