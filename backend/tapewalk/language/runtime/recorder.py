"""Writes down where each node of the tape came from: its span, its name and its group."""

from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Final, Literal

import numpy as np

from tapewalk.engine.tape import Record, Tape, Taped
from tapewalk.engine.values import Box, Value, concrete
from tapewalk.language.runtime.tensor import Tensor
from tapewalk.language.runtime.values import NUMBERS
from tapewalk.runs.run import Origin
from tapewalk.schema.common import Span
from tapewalk.schema.trace import Group

_LOOK_AHEAD: Final = 8  # operands that made no leaf, such as axes, are skipped


@dataclass(slots=True)
class Site:
    """Where an expression stands, and its parts: a call's arguments, or a list's items."""

    span: Span
    parts: Sequence["Site"] = ()


class Recorder:
    def __init__(self, tape: Tape | None, shown: bool) -> None:
        self.tape = tape
        self.shown = shown
        self.records: list[Record] = tape.records if tape else []
        self.origins: list[Origin] = []
        self.groups: list[Group] = []
        self.paused = False
        """Inside an `@op`, whose nodes belong to the line that uses it."""
        self.group: int | None = None
        self._named_at_depth: dict[int, int] = {}

    def node_of(self, value: Value) -> int | None:
        while isinstance(value, Box):
            if type(value) is Taped and value.handler is self.tape:
                return value.id
            value = value.value
        return None

    def place(self, site: Site, operands: Sequence[Any] = ()) -> None:
        """The nodes made since the last call come from `site`."""
        first = len(self.origins)
        new = len(self.records) - first
        if not new or self.paused:
            return
        if new == 1:
            self.origins.append(Origin(site.span, None, self.group))
            return
        self.fill(site.span)
        if self.shown:
            self._place_constants(first, deque(self._constants(operands, site.parts)))

    def fill(self, span: Span | None, derivative: int = 0) -> None:
        while len(self.origins) < len(self.records):
            self.origins.append(Origin(span, None, self.group, derivative))

    def _constants(
        self, values: Sequence[Any], sites: Sequence[Site]
    ) -> Iterator[tuple[Any, Span]]:
        for value, site in zip(values, sites, strict=False):
            if isinstance(value, list | tuple):
                inner = list(self._constants(value, site.parts))
                on_tape = any(self._on_tape(item) for item in value)
                yield from inner if on_tape else [(value, site.span)]
            elif not self._on_tape(value):
                yield value, site.span

    def _on_tape(self, value: Any) -> bool:
        return isinstance(value, Tensor) and self.node_of(value.value) is not None

    def _place_constants(self, first: int, constants: deque[tuple[Any, Span]]) -> None:
        for record, origin in zip(self.records[first:], self.origins[first:], strict=True):
            if record.op is None:
                for position, (value, span) in enumerate(islice(constants, _LOOK_AHEAD)):
                    if _became(value, concrete(record.value)):
                        origin.span = span
                        del constants[position]
                        break

    def place_derivative(self, span: Span, label: str, of_nodes: Collection[int]) -> None:
        """The nodes made since the last call are the backward pass of `of_nodes`."""
        if not self.paused:
            order = 1 + max((self.origins[node].derivative for node in of_nodes), default=0)
            group = self.open("derivative", label, span)
            self.fill(span, order)
            self.close(group)

    def name(self, value: Value, name: str, depth: int) -> None:
        """A node keeps its first name, unless that was local to a function that has returned."""
        node = self.node_of(value)
        if node is None or node >= len(self.origins) or self.paused:
            return
        if self.origins[node].name is None or depth < self._named_at_depth.get(node, 0):
            self.origins[node].name = name
            if depth or self._named_at_depth:
                self._named_at_depth[node] = depth

    def open(
        self, kind: Literal["call", "loop", "round", "derivative"], label: str, span: Span
    ) -> Group | None:
        if not self.shown or self.paused:
            return None
        id, first = len(self.groups), len(self.origins)
        group = Group(
            id=id, kind=kind, label=label, parent=self.group, first=first, last=first, span=span
        )
        self.groups.append(group)
        self.group = id
        return group

    def lineage(self, group: int | None) -> list[int]:
        """The group, and those around it."""
        found = []
        while group is not None:
            found.append(group)
            group = self.groups[group]["parent"]
        return found

    def close(self, group: Group | None) -> None:
        if group:
            self.group, group["last"] = group["parent"], len(self.origins) - 1
            if group["last"] < group["first"]:
                self.groups.pop()

    def make_names_unique(self, fixed: Collection[int]) -> None:
        """A reassigned `h` is `h`, `h#2`, `h#3`. The nodes in `fixed` keep the names they have."""
        names = UniqueNames({self.origins[node].name for node in fixed})
        for node, origin in enumerate(self.origins):
            if origin.name is not None and node not in fixed:
                origin.name = names.take(origin.name)


class UniqueNames:
    def __init__(self, taken: Collection[str | None] = ()) -> None:
        self._taken = set(taken)
        self._uses: Counter[str] = Counter()

    def take(self, base: str) -> str:
        name = base
        while name in self._taken:
            self._uses[base] += 1
            name = f"{base}#{self._uses[base] + 1}"
        self._taken.add(name)
        return name


def _became(operand: Any, leaf: Value) -> bool:
    if isinstance(operand, Tensor):
        value = concrete(operand.value)
        return value is leaf or np.array_equal(value, leaf, equal_nan=True)
    if type(operand) in NUMBERS:
        return not leaf.shape and bool(leaf == operand or operand != operand)
    return isinstance(operand, list | tuple | range) and leaf.shape[:1] == (len(operand),)
