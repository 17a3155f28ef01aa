"""Goes through the log in the order of running, and reads each line that may hold a gradient."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Final

import numpy as np

from tapewalk.engine.values import Value
from tapewalk.runs.ancestors import ancestors
from tapewalk.runs.assignments import Assignment
from tapewalk.runs.gradient_names import bare, is_any_gradient
from tapewalk.runs.pacing import Deadline
from tapewalk.runs.run import Run
from tapewalk.tutor.review.afterwork import is_afterwork
from tapewalk.tutor.review.graph import Graph
from tapewalk.tutor.review.lines import GradientLine, Reading
from tapewalk.tutor.review.locals import read_local
from tapewalk.tutor.review.matching import Matcher
from tapewalk.tutor.review.names import Claim, Names
from tapewalk.tutor.review.updates import Update, updates_in

_OVER: Final = frozenset({-1})  # in the place of sources: it comes from an updated parameter
_PRODUCTS: Final = ("multiply", "matmul", "dot")
_MOST_SOURCES: Final = 64
_MOST_NEAR: Final = 12
_LARGEST_STEP: Final = 0.011  # of a finite difference


class HandPass:
    """A backward pass written by hand, read against the forward pass in `graph`."""

    def __init__(self, graph: Graph, run: Run, clock: Deadline) -> None:
        assert run.log
        self.graph, log = graph, run.log
        self.log, self.spans = log, [origin.span for origin in run.origins]
        self.labels = [origin.name for origin in run.origins]
        self.names = Names(run, graph.true, graph.start.output)
        self.matcher = Matcher(graph)
        self.lines: list[GradientLine] = []
        self.updates: list[Update] = []
        self._possible_updates = {update.node: update for update in updates_in(graph)}
        self._storing: dict[int, list[Assignment]] = defaultdict(list)
        for assignment in log.assignments:
            self._storing[id(graph.values[assignment.node])].append(assignment)
        self._applied_to = {
            node: update
            for update in self._possible_updates.values()
            if len(update.applied) > 1 or self._is_stored_back(update)
            for node in update.applied
        }
        self._at_node: dict[int, list[GradientLine]] = defaultdict(list)
        self._factors: dict[int, list[int]] = defaultdict(list)
        """For each node, the factors of the elementwise products that it is in."""
        for node, record in enumerate(graph.records):
            for x in record.inputs if graph.operation(node) == "multiply" else ():
                self._factors[x] += record.inputs
        self._in_variable: dict[Hashable, GradientLine] = {}
        seed = graph.start.seed
        self._behind_seed = set() if seed is None else ancestors(graph.records, [seed]) - {seed}
        self.is_seed_guessed = seed in graph.forward or not graph.forward.isdisjoint(
            self._behind_seed
        )
        """The first gradient comes from a loss that is not written, so nothing can check it."""
        self._behind_seed -= graph.forward
        self._passed: dict[int, list[int]] = defaultdict(list)
        self._feeds: list[frozenset[int]] = []
        """For each node, the nearest nodes behind it that gradient lines hold."""
        self._updated_by: dict[int, Assignment] = {}
        """For a parameter's new value and its transpose, the update."""
        self._first_step = min((n for n in graph.forward if graph.records[n].op), default=0)
        for order, assignment in enumerate(log.assignments):
            clock.require_time("Reviewing this pass", "Review a smaller version of it.")
            if self._begins_another_pass(assignment):
                break
            if not self.names.is_foreign(assignment):
                self._enter(assignment, order)

    def follows_the_tape(self, line: GradientLine) -> bool:
        """Whether it passes a gradient along some edge, which is hard to do by chance."""
        if line.node == self.graph.start.seed or self.graph.is_zero(self.graph.values[line.node]):
            return False
        matched = (r for r in line.readings if r.flaw not in ("unmatched", "afterwork"))
        return any(not r.is_copy and r.target != self.graph.start.output for r in matched)

    def lines_in(self, line: GradientLine) -> list[GradientLine]:
        """The lines around it that ran in the same call, itself first."""
        own = line.assignment
        near = sorted(self.lines, key=lambda other: abs(other.order - line.order))[:_MOST_NEAR]
        return [other for other in near if other.assignment.call == own.call]

    def passed_as(self, source: GradientLine, line: GradientLine) -> str:
        """What a gradient is called in the function where `line` is."""
        own = (a for a in self.log.assignments[: line.order] if a.call == line.assignment.call)
        names = [a.name for a in own if a.node == source.node and a.kind != "return"]
        return source.name if source.name in names or not names else names[-1]

    def _begins_another_pass(self, assignment: Assignment) -> bool:
        """As a notebook's next cell does: with a new input, or the output's seed again."""
        graph, node = self.graph, assignment.node
        is_constant = not graph.records[node].op and node not in graph.forward
        if assignment.kind != "assign" or not is_constant or node in self._at_node:
            return False
        if graph.is_zero(graph.values[node]) or not any(line.sources for line in self.lines):
            return False
        if previous := self._in_variable.get(assignment.variable):
            was_seeded = previous.users or not graph.is_zero(graph.values[previous.node])
            return bool(
                was_seeded and previous.claim and previous.claim.of == (graph.start.output,)
            )
        inputs = (self.names.first[leaf] for leaf in graph.leaves if leaf in self.names.first)
        return not assignment.reads and any(a.variable == assignment.variable for a in inputs)

    def _enter(self, assignment: Assignment, order: int) -> None:
        node, claim = assignment.node, self.names.claim(assignment)
        if assignment.kind == "argument":
            self._passed[assignment.call].append(node)
            if node in self._at_node:
                return
        for update in self._follow_up_to(node):
            if self._is_meant_as(update, assignment, claim):
                self._enter_update(update, assignment, order)
        if self._feeds[node] is _OVER or node in self._behind_seed:
            return
        if node != self.graph.start.seed and self._is_forward(assignment, claim):
            return
        sources = self._sources(assignment, node)
        is_plain = not sources and not claim and node != self.graph.start.seed
        is_computed = self.graph.records[node].op and assignment.kind != "argument"
        if is_plain and (node in self._at_node or not is_computed):
            return
        if not sources and self._is_a_setting(node, claim):
            return
        claim = self._completed(claim, assignment, sources)
        if node == self.graph.start.seed and not sources:
            claim = Claim(
                (self.graph.start.output,), is_on_object=bool(claim and claim.is_on_object)
            )
        line = GradientLine(
            assignment, order, claim, sources, self._in_variable.get(assignment.variable)
        )
        if self._updated_by:
            given = {source.node for source in sources}
            used = ancestors(self.graph.records, [node, *given], given)
            line.late_for = next((a for n, a in self._updated_by.items() if n in used), None)
        self._read(line)
        if claim and self._is_a_slope(line):
            return
        if sources or claim or any(reading.flaw is None for reading in line.readings):
            self._keep(line)

    def _is_a_slope(self, line: GradientLine) -> bool:
        """What multiplies a gradient is no gradient itself, though it be called `hidden_grad`."""
        if line.sources or line.is_local or line.node == self.graph.start.seed:
            return False
        if any(reading.flaw != "unmatched" for reading in line.readings):
            return False
        factors = self._factors.get(line.node, ())
        return any(x != line.node and x in self._at_node for x in factors)

    def _is_forward(self, assignment: Assignment, claim: Claim | None) -> bool:
        """`dx = x2 - x1` in a distance is no gradient, and `dpred = error` is one."""
        if assignment.node not in self.graph.forward:
            return False
        if not (claim and (claim.of or is_any_gradient(assignment.name))):
            return True
        is_first = self.names.first.get(assignment.node, assignment) is assignment
        return is_first or assignment.kind in ("argument", "return")

    def _is_a_setting(self, node: int, claim: Claim | None) -> bool:
        """A constant such as `dt = 0.1`, or what was worked out before the forward pass.
        But sums start from 0, and a pass from 1."""
        graph, value = self.graph, self.graph.values[node]
        if node in graph.forward or node == graph.start.seed:
            return False
        if graph.is_zero(value):
            return not (claim and (claim.of or graph.records[node].op))
        if graph.records[node].op:
            return node < self._first_step
        return node < graph.start.output or not (claim and (claim.of or np.all(value == 1)))

    def _read(self, line: GradientLine) -> None:
        graph = self.graph
        wrong = {source.node: source.local for source in line.sources if source.local is not None}
        if wrong:
            line.mended_value = graph.revalued(line.node, wrong)
        if line.is_local:
            read_local(graph, line)
        elif line.claim or line.sources:
            line.readings = self.matcher.read(line)
        else:
            line.readings = self.matcher.looked_up(line)
        line.mended_value = None
        for reading in line.readings:
            if reading.flaw and is_afterwork(graph, reading):
                reading.flaw, reading.scale = "afterwork", None
            elif (lost := self._discarded_by(reading)) is not None:
                reading.flaw, reading.scale, reading.discarded = "discards", None, lost
                reading.sources.append(lost)

    def _discarded_by(self, reading: Reading) -> Reading | None:
        graph, line = self.graph, reading.line
        assert line
        previous = line.previous
        if (
            not previous
            or previous.users
            or previous in line.sources
            or reading.flaw
            or line.is_local
        ):
            return None
        old = next((old for old in previous.readings if old.target == reading.target), None)
        if old is None or old.value(graph) is None or graph.is_zero(old.value(graph)):
            return None
        is_reset = not line.sources and graph.is_zero(reading.value(graph))
        if is_reset and (old.is_complete(graph) or not old.scale):
            return None
        return None if previous.node in self._applied_to or reading.is_complete(graph) else old

    def _completed(
        self, claim: Claim | None, assignment: Assignment, sources: list[GradientLine]
    ) -> Claim | None:
        """Where the name does not say whose gradient it is, its use may."""
        if claim and claim.of:
            return claim
        is_handed_back = (
            assignment.kind == "return" and assignment.node in self._passed[assignment.call]
        )
        for source in () if is_handed_back else sources:
            if source.node == assignment.node and source.claim and source.claim.of:
                return replace(source.claim, is_on_object=False)
        if claim and assignment.kind == "return":
            given = (
                line for n in self._passed[assignment.call] for line in self._at_node.get(n, ())
            )
            results = {reading.target for line in given for reading in line.readings}
            if taken := self.names.taken_by_twin(results):
                return Claim(taken)
        update = self._applied_to.get(assignment.node)
        return Claim((update.parameter,)) if update else claim

    def _keep(self, line: GradientLine) -> None:
        self.lines.append(line)
        self._at_node[line.node].append(line)
        self._in_variable[line.assignment.variable] = line
        for source in line.sources:
            source.users.append(line)

    def _is_stored_back(self, update: Update) -> bool:
        """`w = w - step` is an update, though it has no rate, and `x - x_mean` is none."""
        first = self.names.first.get(update.parameter)
        return any(
            a.kind == "update" or (first and bare(first.name) == bare(a.name))
            for a in self._storing[id(self.graph.values[update.node])]
        )

    def _is_meant_as(self, update: Update, assignment: Assignment, claim: Claim | None) -> bool:
        is_stored = assignment.node == update.node or not self.graph.records[assignment.node].op
        if not is_stored or (claim and claim.of and assignment.kind != "return"):
            return False
        first = self.names.first.get(update.parameter)
        has_its_name = first and bare(first.name) == bare(assignment.name)
        is_in_place = assignment.kind == "update"
        return bool(has_its_name or is_in_place or self._feeds[update.step])

    def _enter_update(self, update: Update, assignment: Assignment, order: int) -> None:
        """`w += x.T @ delta` holds a gradient that has no name of its own."""
        if self._feeds[update.node] is _OVER:
            return
        self._feeds[update.node], self._updated_by[update.node] = _OVER, assignment
        self.updates.append(update)
        if not any(node in self._at_node for node in update.applied):
            step = replace(assignment, node=update.step, holder=-1, key=update.node)
            sources = self._sources(assignment, update.step)
            line = GradientLine(
                step, order, Claim((update.parameter,)), sources, None, is_step=True
            )
            self._read(line)
            if any(reading.flaw != "afterwork" for reading in line.readings):
                self._keep(line)

    def _follow_up_to(self, last: int) -> list[Update]:
        """Extends `_feeds` over the new nodes, and gives those that look like updates."""
        graph, feeds = self.graph, self._feeds
        new = range(len(feeds), last + 1)
        for node in new:
            found: frozenset[int] = frozenset()
            for x in () if node in graph.forward else self._operands(node):
                behind = frozenset({x}) if x in self._at_node else feeds[x]
                found = _OVER if _OVER in (found, behind) else found | behind if found else behind
            is_lost = len(found) > _MOST_SOURCES or self._is_finite_difference(node)
            feeds.append(_OVER if is_lost else found)
        return [self._possible_updates[node] for node in new if node in self._possible_updates]

    def _operands(self, node: int) -> Sequence[int]:
        """A gradient that is multiplied by an updated parameter is still a part of the pass."""
        graph, inputs = self.graph, self.graph.records[node].inputs
        old = [x for x in inputs if x not in self._updated_by]
        if graph.operation(node) == "transpose" and not old:
            self._updated_by[node] = self._updated_by[inputs[0]]
        if graph.operation(node) in _PRODUCTS and len(old) == 1:
            feeds = self._feeds[old[0]]
            return old if feeds is not _OVER and (feeds or old[0] in self._at_node) else inputs
        return inputs

    def _is_finite_difference(self, node: int) -> bool:
        records = self.graph.records
        op = records[node].op
        if node in self.graph.forward or not op or op.symbol != "/":
            return False
        top, bottom = records[node].inputs
        step: Value = self.graph.values[bottom]
        is_difference = (inner := records[top].op) is not None and inner.name == "subtract"
        is_small = not step.shape and abs(step) <= 2 * _LARGEST_STEP
        return is_difference and is_small and bottom not in self.graph.forward

    def _behind(self, assignment: Assignment, node: int) -> frozenset[int]:
        if node in self._at_node:
            return frozenset({node})
        if self.graph.records[node].op or not np.any(self.graph.values[node]):
            return self._feeds[node]
        # It was worked out off the tape, as by `.item()` or in place under `no_grad`.
        return frozenset(read.node for read in assignment.reads if read.node in self._at_node)

    def _sources(self, assignment: Assignment, node: int) -> list[GradientLine]:
        """One node can have several names. The statement means those that it spells out."""
        spelt = {(bare(read.text).partition("[")[0], read.node) for read in assignment.reads}
        found: list[GradientLine] = []
        for behind in sorted(self._behind(assignment, node)):
            lines = self._at_node[behind]
            meant = [line for line in lines if (bare(line.name).partition("[")[0], behind) in spelt]
            if lines[-1].assignment.kind == "return" and not lines[-1].users:
                meant = lines[-1:]
            if meant or behind not in self.graph.forward:
                found += {line.name: line for line in meant}.values() or lines[-1:]
        return found
