"""What the tape shows about lines that may be a backward pass written by hand: which values are
gradients, which are parameters, and what was computed from the parameters alone."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Final

from tapewalk.language.passes import words
from tapewalk.language.passes.holders import Holder
from tapewalk.language.passes.marks import Marks
from tapewalk.language.runtime.machine import Machine
from tapewalk.runs.ancestors import ancestors
from tapewalk.runs.assignments import Assignment, Log
from tapewalk.runs.gradient_names import (
    bare,
    hints,
    is_any_gradient,
)
from tapewalk.schema.common import Span

_SUMS: Final = ("add", "subtract")


@dataclass
class RegionRecord:
    """What the tracker saw while one region ran."""

    span: Span
    """Its first marked statement."""
    start: int
    """The tape's length when the pass before it ended."""
    first_entry: int
    """The log's length then."""
    holders: Mapping[int, Holder]
    receiver: int | None = None
    made: set[int] = field(default_factory=set)
    """The nodes that the marked statements made."""
    updates: list["Update"] = field(default_factory=list)


@dataclass
class Update:
    old: int
    step: int
    new: int
    whole: tuple[int, int] | None = None
    """The array before and after, if only a part of it moved."""
    keeps_old: bool = False
    """The new part is stored beside the old one."""


def updates_in(machine: Machine, nodes: range, spans: Collection[Span]) -> Iterator[Update]:
    """Those among the `nodes` of one statement, whose `+` or `-` stand at `spans`."""
    records, origins = machine.recorder.records, machine.recorder.origins
    for node in nodes:
        record = records[node]
        if record.op and record.op.name in _SUMS and origins[node].span in spans:
            update = Update(record.inputs[0], record.inputs[1], node)
            for later in range(node + 1, min(node + 3, nodes.stop)):
                if (op := records[later].op) and op.name == "index_assign":
                    update.whole = records[later].inputs[0], later
            yield update


class DataFlow:
    def __init__(
        self, machine: Machine, log: Log, marks: Marks, seen: RegionRecord, updated: Collection[int]
    ) -> None:
        """`updated` has what earlier passes made of the parameters."""
        self._machine, self._seen, self._records = machine, seen, machine.recorder.records
        self._log, self._marks = log, marks
        self._names: dict[int, list[Assignment]] = defaultdict(list)
        for entry in log.assignments:
            self._names[entry.node].append(entry)
        self._losses = {entry.node for entry in log.assignments if words.loss_rank(entry.name) > 1}
        self._updated = updated = {*updated, *self._from_earlier_gradients()}
        replacing = [update for update in seen.updates if not update.keeps_old]
        self._moved = {update.new: update.old for update in replacing}
        self._moved |= {u.whole[1]: u.whole[0] for u in replacing if u.whole}
        self._gradients = [
            entry
            for entry in log.assignments[seen.first_entry :]
            if entry.kind != "argument" and self._is_gradient(entry)
        ]
        made = {entry.node for entry in self._gradients} & seen.made
        made |= {update.step for update in seen.updates}
        ends = made | {entry.node for entry in self._gradients}
        self._used = ancestors(self._records, ends, updated)
        self._parameters = self._find_parameters()
        self._depends: dict[int, int] = {}
        """For each forward node, the parameters that it depends on, with a bit for each."""
        self._late: set[int] = set()
        self._sharing: set[int] = set()
        self._follow(made)

    def _from_earlier_gradients(self) -> set[int]:
        """What earlier passes made, whether or not it looked like an update."""
        earlier = filter(self._is_gradient, self._log.assignments[: self._seen.first_entry])
        found = {e.node for e in earlier if self._names[e.node][0] is e and e.kind != "argument"}
        found = {node for node in found if self._records[node].op}
        for node in range(min(found, default=self._seen.start), self._seen.start):
            if not found.isdisjoint(self._records[node].inputs):
                found.add(node)
        return found

    def _is_gradient(self, entry: Assignment) -> bool:
        if entry.node in self._losses:
            return False
        name = entry.name
        if entry.kind == "return":
            return name.partition("()")[0] in self._marks.backward_functions
        parts = (bare(name), name)
        return any(part.partition("[")[0] in self._marks.gradient_names for part in parts) or (
            bare(name).rstrip("0123456789") in self._marks.gradient_names
        )

    def _namesakes(self) -> set[str]:
        return {hint.of.lower() for entry in self._gradients for hint in hints(entry.name)}

    def _find_parameters(self) -> list[int]:
        moved = [u.whole[0] if u.whole else u.old for u in self._seen.updates]
        if moved := [node for node in moved if node not in self._moved]:
            return list(dict.fromkeys(moved))
        namesakes, starts = self._namesakes(), self._starts()
        named = [
            node
            for node in starts
            if any(bare(entry.name).lower() in namesakes for entry in self._names[node])
        ]
        return named or [node for node in starts if node in self._used]

    def _starts(self) -> list[int]:
        """The values with a name that the forward pass starts from."""
        starts = {
            node: entries[0]
            for node, entries in sorted(self._names.items())
            if entries and (not self._records[node].op or node in self._updated)
            if not self._is_seed(entries[0].name)
        }
        latest = {e.variable: node for node in starts for e in self._names[node]}.values()
        return sorted(set(latest) | (starts.keys() & self._used))

    def _is_seed(self, name: str) -> bool:
        return is_any_gradient(name) or bare(name) in self._marks.gradient_names

    def _follow(self, made: set[int]) -> None:
        records, origins, depends = self._records, self._machine.recorder.origins, self._depends
        depends |= {node: 1 << i for i, node in enumerate(self._parameters)}
        tainted = {node for node in made if records[node].op} - depends.keys() - self._residuals()
        first = min((n for n in self._used if records[n].op), default=self._seen.start)
        for node in range(min(first, self._seen.start), len(origins)):
            operands = records[node].inputs
            if node in self._moved:
                depends[node] = depends.get(self._moved[node], 0)
                self._late.add(node)
            elif node in depends or node in self._updated:
                continue
            elif node in tainted or origins[node].derivative or not tainted.isdisjoint(operands):
                tainted.add(node)
            elif any(map(depends.get, operands)):
                depends[node] = 0
                for operand in operands:
                    depends[node] |= depends.get(operand, 0)
                if node in self._used or not self._sharing.isdisjoint(operands):
                    self._sharing.add(node)
                if not self._late.isdisjoint(operands):
                    self._late.add(node)

    def _residuals(self) -> set[int]:
        """The differences that a loss is made of, though one may be called `delta`."""
        records = self._records
        behind = ancestors(records, self._losses, {*self._updated, *self._moved})
        return {node for node in behind if (op := records[node].op) and op.name == "subtract"}

    def _forward(self) -> list[int]:
        """What was computed from the parameters, and from no gradient."""
        own = {*self._parameters, *self._moved}
        return [node for node, bits in self._depends.items() if bits and node not in own]

    def _spellings(self, node: int) -> list[str]:
        """Its names, and those of the number that `float` or `.item()` took from it."""
        entries = self._names.get(node, [])
        names = [entry.name.removesuffix("()") for entry in entries if entry.kind != "argument"]
        for entry in self._names.get(node + 1, ()) if node + 1 < len(self._records) else ():
            taken, source = self._records[node + 1], self._records[node]
            is_number = source.value.size == taken.value.size == 1
            if is_number and not taken.op and taken.value == source.value:
                names.append(entry.name)
        return names

    def _shape(self, node: int) -> tuple[int, ...]:
        shape: tuple[int, ...] = self._records[node].value.shape
        return shape

    @cached_property
    def _first_gradient(self) -> float:
        made = [entry.node for entry in self._gradients if entry.node not in self._depends]
        made = [node for node in made if self._records[node].op]
        return min([*made, *(update.step for update in self._seen.updates)], default=math.inf)
