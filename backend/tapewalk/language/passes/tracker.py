"""Counts a program's backward passes as it runs, and copies out the one that was asked for.

It also decides what is recorded: a round far from the chosen one needs no names and no groups, and
a tape only if a library has to differentiate it.
"""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Final

from tapewalk.clock import monotonic
from tapewalk.engine.budget import Meter
from tapewalk.engine.values import Value, concrete
from tapewalk.language.passes.cut import (
    Pass,
    PassInput,
    PassTape,
    add_input,
    cut_out,
    language_input,
    renumbered_log,
)
from tapewalk.language.passes.holders import node_in, tensors_in
from tapewalk.language.passes.rolling import RollingTape
from tapewalk.language.runtime.leaves import Leaf
from tapewalk.language.runtime.logbook import Logbook
from tapewalk.language.runtime.machine import Machine, Scope
from tapewalk.language.runtime.roles import StartOver
from tapewalk.language.runtime.tensor import Tensor
from tapewalk.runs.ancestors import ancestors
from tapewalk.runs.assignments import Log
from tapewalk.schema.common import Span

_NODES_WORTH_FORGETTING: Final = 2_000
_BYTES_WORTH_FORGETTING: Final = 2_000_000
_SHARE_FOR_THE_REST: Final = 0.85  # of the time; the chosen pass is still to be explained
_SECONDS_TO_EXPLAIN_A_NODE: Final = 2e-4


class PassComplete(Exception):
    """The chosen pass is complete, and nothing after it is wanted."""


@dataclass
class Chosen:
    number: int
    line: int
    found: Pass
    cut: PassTape
    log: Log | None
    first_operation: int
    """By the ids of the program's tape."""
    statements: int
    """How many it takes to get this far."""
    detached: list[Span]
    """Where plain numbers had been taken off the tape by then."""


@dataclass(slots=True)
class _Unsettled:
    """A derivative that stays on the tape. If it feeds a later pass, it is a part of that one."""

    line: int
    nodes: range
    found: Pass | None


@dataclass
class Tracker:
    machine: Machine
    tape: RollingTape
    wanted: float | None
    """The number of the pass. Infinity only counts them, and None is the first by hand."""
    logbook: Logbook | None
    needs_tape: bool
    """A library may differentiate what any line computes."""

    count: int = 0
    lines: dict[int, None] = field(default_factory=dict)
    chosen: Chosen | None = None
    start: int = 0
    """The tape's length when the last pass ended."""
    first_entry: int = 0
    """The log's length then."""
    library_passes: int = 0
    stand_ins: dict[int, int] = field(default_factory=dict)
    lacks_output: bool = False
    """The request's `output` is not one of the chosen pass's values."""
    _unsettled: list[_Unsettled] = field(default_factory=list)
    _trained: set[Leaf] = field(default_factory=set)
    _held_bytes: float = 0
    _was_off: bool = False

    def may_choose(self, ahead: int = 0) -> bool:
        """Whether the chosen pass may be the next, or one of the `ahead` after it."""
        passes = self.count + len(self._unsettled) + 1 + ahead
        return not self.chosen and (self.wanted is None or passes >= self.wanted)

    def record(self, is_on: bool) -> None:
        machine, is_taped = self.machine, is_on or self.needs_tape
        machine.logbook, machine.recorder.shown = self.logbook if is_on else None, is_on
        machine.recorder.tape = self.tape if is_taped else None
        self.tape.level = 0 if is_taped else math.inf
        self._was_off |= not is_taped

    def before_backward(self) -> None:
        """Call when a library is about to walk the program's tape."""
        if self._was_off:
            raise StartOver(replace(self.machine.roles.hints, needs_tape=True))

    def after_backward(
        self, loss: Tensor, value: Value, seed: Value, reached: Collection[int], made: range
    ) -> None:
        """For `.backward()` and `grad(y, x)`. `made` has the nodes of a pass that is recorded."""
        machine, tape = self.machine, self.tape
        if tape.floor and any(map(tape.has_lost, reached)):
            raise StartOver(replace(machine.roles.hints, keeps_tape=True))
        if self._unsettled:
            fed = (u for u in self._unsettled if not any(node in u.nodes for node in reached))
            self._unsettled = list(fed)
        found = self._of_library(loss, value, seed) if self.may_choose() else None
        if not self.chosen:
            self._trained.update(filter(None, map(machine.leaves.at_node.get, reached)))
        self.library_pass(machine.site.span, found, made, min(reached, default=self.start))

    def _of_library(self, loss: Tensor, value: Value, seed: Value) -> Pass:
        machine, records = self.machine, self.tape.records
        if (output := machine.recorder.node_of(value)) is None:
            output = self.tape.leaf(concrete(value)).id
            machine.recorder.fill(machine.site.span)
        elif output < self.tape.floor:
            self.tape.recall(value)
        versions: dict[str, list[int]] = {}
        for node in sorted(ancestors(records, [output])):
            if (leaf := machine.leaves.at_node.get(node)) and records[node].requires_grad:
                versions.setdefault(leaf.name or "param", []).append(node)
        held = {tensor.leaf for _, tensor in tensors_in(Scope(machine, machine.variables, None))}
        inputs: dict[str, PassInput] = {}
        for name, leaf in machine.leaves.named.items():
            is_idle = leaf.marked and leaf.differentiated and leaf in held - self._trained
            last = machine.recorder.node_of(leaf.versions[-1])
            if nodes := versions.get(name) or ([last] if is_idle and last is not None else None):
                add_input(inputs, name, replace(language_input(machine, nodes[-1]), nodes=nodes))
        seed = None if seed is None else concrete(seed)
        return Pass(output, loss.name, machine.site.span, inputs, self.start, seed)

    def library_pass(self, span: Span, found: Pass | None, made: range, oldest: int) -> None:
        self.library_passes += 1
        found = None if self.wanted is None else found
        if made and self.needs_tape:
            self._unsettled.append(_Unsettled(span["line"], made, found))
            self._end_of_pass(0)
        else:
            self.complete(span["line"], found, oldest=oldest)

    def complete(
        self, line: int, found: Pass | None, scope: Scope | None = None, oldest: float = math.inf
    ) -> None:
        """`oldest` is the first node that the pass used. A later pass may use it again."""
        if self._unsettled:
            self.settle()
        self._count(line, found, scope)
        self._end_of_pass(int(min(self.start, oldest)))

    def settle(self) -> None:
        """No later pass will use the derivatives that are on the tape."""
        waiting, self._unsettled = self._unsettled, []
        for each in waiting:
            self._count(each.line, each.found, None)

    def _count(self, line: int, found: Pass | None, scope: Scope | None) -> None:
        self.count += 1
        self.lines[line] = None
        if found and not self.chosen and self.wanted in (None, self.count):
            self._choose(found, line, scope or Scope(self.machine, self.machine.variables, None))

    def _choose(self, found: Pass, line: int, scope: Scope) -> None:
        machine, records = self.machine, self.tape.records
        recorder, options = machine.recorder, machine.options
        recorder.fill(machine.site.span)
        if options.output is not None:
            self._move_output(found, options.output, scope)
        found.same_as = {**found.updated_from, **self.stand_ins}
        logged = self.logbook.log if self.logbook and options.log else None
        also: Iterable[int] = range(found.start, len(records)) if logged else ()
        cut = cut_out(recorder, found, set(also))
        operations = (node for node in cut.copied if cut.records[cut.ids[node]].op)
        first = min(found.start, next(operations, found.start))
        detached = list(machine.autograd.detached.values())
        log = logged and renumbered_log(logged, cut)
        self.chosen = Chosen(
            self.count, line, found, cut, log, first, machine.budget.statements, detached
        )
        self._hurry(len(cut.records))
        self.record(False)
        for _, tensor in () if self.needs_tape else tensors_in(scope):
            if self.tape.owns(tensor.value):
                tensor.value = tensor.value.value  # so that its operations take the short way

    def _move_output(self, found: Pass, name: str, scope: Scope) -> None:
        origins = self.machine.recorder.origins
        named = [node for node in range(found.start, len(origins)) if origins[node].name == name]
        held = node_in(scope, name)
        node = held if held is not None and held >= found.start else max(named, default=held)
        inputs = {node for input in found.inputs.values() for node in input.nodes}
        if node is None or inputs.isdisjoint(ancestors(self.tape.records, [node], inputs)):
            self.lacks_output = True
            return
        if node != found.output:
            found.output, found.seed, found.notes = node, None, []
        found.name = name

    def _hurry(self, nodes: int) -> None:
        budget, seconds = self.machine.budget, self.machine.options.seconds_after_pass
        if not seconds:
            raise PassComplete
        now, limits = monotonic(), budget.limits
        reserve = (1 - _SHARE_FOR_THE_REST) * limits.timeout_seconds
        reserve += _SECONDS_TO_EXPLAIN_A_NODE * min(nodes, limits.max_trace_nodes)
        budget.deadline = min(budget.deadline - reserve, now + seconds)

    def _end_of_pass(self, needed_from: int) -> None:
        """The limits on nodes and bytes count one pass."""
        tape, machine = self.tape, self.machine
        if len(tape.records) == self.start:
            return
        self.start, limits = len(tape.records), machine.budget.limits
        if not machine.roles.hints.keeps_tape:
            self._held_bytes += limits.max_tape_bytes - tape.meter.bytes_left
            nodes, tape.meter = self.start - tape.floor, Meter()
            if nodes > limits.max_nodes / 2 or self._held_bytes > limits.max_tape_bytes / 2:
                needed_from = max(needed_from, tape.floor + nodes // 2)
                self.settle()
            if nodes > _NODES_WORTH_FORGETTING or self._held_bytes > _BYTES_WORTH_FORGETTING:
                self._forget(needed_from)
        self.first_entry = len(self.logbook.log.assignments) if self.logbook else 0

    def _forget(self, end: int) -> None:
        if end <= self.tape.floor:
            return
        leaves, node_of = self.machine.leaves, self.machine.recorder.node_of
        leaves.at_node = {
            node: leaf
            for node, leaf in leaves.at_node.items()
            if node >= end or node_of(leaf.versions[-1]) == node
        }
        self.tape.forget(end, leaves.at_node)
        self._held_bytes = 0
        self.tape.meter.bytes_left -= self.tape.bytes_spared()
        if self.logbook:
            entries = self.logbook.log.assignments
            entries[:] = [entry for entry in entries if entry.node >= end]
