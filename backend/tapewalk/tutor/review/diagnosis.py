"""Names a line's mistake, if replaying that mistake on one edge gives the student's number."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Final

import numpy as np

from tapewalk.engine.backward import CORRECT, Parts
from tapewalk.engine.values import Value
from tapewalk.runs.assignments import Assignment
from tapewalk.schema.common import Span
from tapewalk.tutor.mistakes import MISTAKES, Mistake
from tapewalk.tutor.review.graph import Graph, GraphEdge
from tapewalk.tutor.review.lines import GradientLine, GradientPath, Reading, paths_from
from tapewalk.tutor.review.matching import PATHS_TO_A_NAMED_VALUE, steady_ratio, usable
from tapewalk.tutor.review.reading import HandPass
from tapewalk.tutor.review.sums import adding_up, subsets

_MOST_PATHS: Final = 8
_MOST_LINKS: Final = 40
_MOST_NODES_ABOVE: Final = 200
_FEW: Final = 4

# The others are about which contributions are added, and when. The flow of data shows those.
_ON_AN_EDGE: Final = [m for m in MISTAKES if m.on_one_edge and not m.needs_fan_out]


@dataclass
class WrongLine:
    """A wrong line, and what is known about it."""

    line: GradientLine
    reading: Reading
    mistake: str | None = None
    link: GraphEdge | None = None
    """The edge that it was made on."""
    paths: Sequence[GradientPath] = ()
    """What the line should send or, for a missing contribution, what no line sends."""
    expected: Value | None = None
    factor: float = 1.0
    other: GradientLine | None = None
    """The line that it replaces, repeats, leaves out or runs too early for."""
    place: Span | None = None
    """Where to mark it, if that is not the line itself."""
    guesses: list[Sequence[GradientPath]] = field(default_factory=list)
    """With no mistake named: what the line may be meant to send, the likeliest first."""

    @property
    def assignment(self) -> Assignment:
        return self.line.assignment

    @property
    def span(self) -> Span:
        return self.place or self.assignment.span


class Diagnosis:
    def __init__(self, hand: HandPass) -> None:
        self._hand, self._graph = hand, hand.graph
        self._held: dict[int, list[Reading]] = {}
        for line in hand.lines:
            used = {s for user in line.users for r in user.readings[:1] for s in r.sources}
            for reading in [r for r in line.readings if r in used] or line.readings[:1]:
                if not line.is_local and reading.value(self._graph) is not None:
                    self._held.setdefault(reading.target, []).append(reading)

    def of_value(self, reading: Reading) -> WrongLine:
        """For a line that holds something other than the sum of some contributions."""
        line = reading.line
        assert line
        fault = WrongLine(line, reading)
        if line.local is not None:
            fault.paths, fault.expected = reading.paths, line.local
            return self._named(fault, list(reading.paths), []) or fault
        alike = (s for s in usable(line.sources) if s.target == reading.target)
        kept = [s.root for s in alike if s.value(self._graph) is not None][:1]
        kept = [] if self._graph.is_scaled(line.node) else kept
        arriving = self._arriving(line, reading.target)
        fresh = [p for p in arriving if p in reading.paths or not self._was_added(line, p)]
        if reading.value(self._graph) is not None:
            if found := self._repeated(
                fault, [p for p in arriving if self._was_added(line, p)], kept
            ):
                return found
            for keep in ([kept] if kept else []) + [[]]:
                if found := self._named(fault, fresh[:_MOST_PATHS], keep):
                    return found
        fault.guesses = list(self._guesses(line, fresh))
        fault.paths = fault.guesses[0] if fault.guesses else ()
        fault.link = fault.paths[0].links[-1] if fault.paths else None
        fault.expected = total(self._graph, [*kept, *fault.paths]) if fault.paths else None
        return fault

    def missing(self, reading: Reading) -> Sequence[GradientPath]:
        """The contributions that a short gradient lacks."""
        graph, line = self._graph, reading.line
        assert line and reading.scale
        lack = graph.true[reading.target] - reading.value(graph) / reading.scale
        from_uses = [
            path
            for node in dict.fromkeys(use.node for use in graph.uses[reading.target])
            for path in Reading(None, node, is_true=True).root.onward(graph)
            if path.end == reading.target
        ]
        is_on_object = line.claim and line.claim.is_on_object  # whose last line may be its first
        last = self._hand.lines[-1] if is_on_object else line
        for paths in (self._from_nearest(last, reading.target), from_uses):
            paths = sorted(paths, key=lambda path: self._hand.matcher.has_added(line, path))
            terms = [path.value(graph) / (path.source.scale or 1) for path in paths]
            if chosen := next(adding_up(graph, terms, lack), None):
                return [paths[i] for i in chosen]
        return ()

    def spare(self, reading: Reading) -> GradientLine | None:
        """An earlier line that has just what a short gradient lacks, and that nothing uses."""
        graph, line = self._graph, reading.line
        assert line
        lack = graph.true[reading.target] * (reading.scale or 1) - reading.value(graph)
        for other in self.holders(reading.target):
            is_unused = other.line and other.line.order < line.order and not other.line.users
            if is_unused and graph.same(other.value(graph), lack):
                return other.line
        return None

    def holders(self, node: int) -> list[Reading]:
        return self._held.get(node, [])

    def _was_added(self, line: GradientLine, path: GradientPath) -> bool:
        adder = self._hand.matcher.adder(line, path)
        return adder is not None and adder.order < line.order

    def _arriving(self, line: GradientLine, target: int) -> list[GradientPath]:
        """The paths to `target`: from the gradients that the line uses, then from any."""
        used = [s for s in usable(line.sources) if s.value(self._graph) is not None]
        used = [s for s in used if s.flaw != "unmatched"] or used
        paths = [*self._paths(used, target), *self._from_nearest(line, target)]
        return list(dict.fromkeys(paths))

    def _from_nearest(self, line: GradientLine, target: int) -> list[GradientPath]:
        """One path for each contribution, from the nearest gradient that is there by then."""
        graph, nearest = self._graph, {}
        above = [use.node for use in graph.uses[target]]
        for node in above:
            earlier = [r for r in self.holders(node) if r.line and r.line.order < line.order]
            if earlier and not graph.is_zero(earlier[-1].value(graph)):
                nearest[node] = earlier[-1]
            elif node == graph.start.output:
                nearest[node] = self._hand.matcher.start
            elif len(above) < _MOST_NODES_ABOVE:
                above += {use.node for use in graph.uses[node]}.difference(above)
        paths = self._paths(list(nearest.values()), target)
        return [p for p in paths if not any(link.node in nearest for link in p.links[1:])]

    def _paths(self, sources: Sequence[Reading], target: int) -> list[GradientPath]:
        levels = paths_from(self._graph, sources, PATHS_TO_A_NAMED_VALUE, target)
        return [path for level in levels for path in level if path.end == target and path.links]

    def _named(
        self, fault: WrongLine, paths: list[GradientPath], kept: list[GradientPath]
    ) -> WrongLine | None:
        graph = self._graph

        def added(at: Graph) -> Value:
            return fault.reading.value(at) - total(at, kept)

        for mistake, links in self._suspects(paths):
            terms = [_replayed(graph, path, mistake.parts, links) for path in paths]
            for chosen in adding_up(graph, terms, added(graph)):
                sent, twin = [paths[i] for i in chosen], graph.twin
                there = sum(_replayed(twin, path, mistake.parts, links) for path in sent)
                if twin.same(there, added(twin)) and not twin.same(there, total(twin, sent)):
                    fault.mistake, fault.link, fault.paths = mistake.code, links[0], sent
                    fault.expected = total(graph, [*kept, *sent])
                    return fault
        return self._factor(fault, paths, kept, added)

    def _factor(
        self,
        fault: WrongLine,
        paths: list[GradientPath],
        kept: list[GradientPath],
        added: Callable[[Graph], Value],
    ) -> WrongLine | None:
        graph = self._graph
        for chosen in (*subsets(min(len(paths), _FEW)), range(len(paths))):
            sent = [paths[i] for i in chosen]
            factor = sent and steady_ratio(graph, added, partial(total, paths=sent))
            if factor and not graph.same_ratio(factor, 1):
                fault.mistake = "sign" if graph.same_ratio(factor, -1) else "factor"
                fault.link, fault.paths, fault.factor = sent[0].links[-1], sent, factor
                fault.expected = total(graph, [*kept, *sent])
                return fault
        return None

    def _suspects(self, paths: Sequence[GradientPath]) -> Iterator[tuple[Mistake, list[GraphEdge]]]:
        """Each mistake on each edge, and on both edges of a node, as in `x * x`."""
        graph = self._graph
        ending_in = {step.links[-1]: step for path in paths for step in _steps(path)}
        links = list(ending_in)[:_MOST_LINKS]
        of_nodes = ([one for one in links if one.node == link.node] for link in links)
        groups = [[link] for link in links] + [group for group in of_nodes if len(group) > 1]
        for mistake in _ON_AN_EDGE:
            if mistake.code == "sign":  # any edge of a path flips it, and a minus is the likeliest
                groups.sort(key=lambda group: not _turns_the_sign(graph, group[0]))
            for group in groups:
                is_factor = mistake.code == "forgot_upstream" and self._has_constant_upstream(
                    ending_in[group[0]]
                )
                if mistake.can_happen_on(graph.edge(group[0])) and not is_factor:
                    yield mistake, group

    def _has_constant_upstream(self, step: GradientPath) -> bool:
        """Leaving out the 1/N of a mean is a factor, and no slip of the chain rule."""
        assert step.parent
        if step.parent.source.line and not step.parent.links:
            return False
        return self._graph.same(step.parent.value(self._graph), step.parent.value(self._graph.twin))

    def _repeated(
        self, fault: WrongLine, added: list[GradientPath], kept: list[GradientPath]
    ) -> WrongLine | None:
        graph = self._graph
        again = fault.reading.value(graph) - total(graph, kept)
        chosen = next(adding_up(graph, [path.value(graph) for path in added], again), None)
        if not (chosen and kept):
            return None
        fault.other = self._hand.matcher.adder(fault.line, added[chosen[0]])
        fault.link, fault.expected = added[chosen[0]].links[-1], total(graph, kept)
        return fault

    def _guesses(
        self, line: GradientLine, paths: list[GradientPath]
    ) -> Iterator[Sequence[GradientPath]]:
        """What no other line sends, and first what comes from the gradients that it uses."""
        graph = self._graph
        target = paths[0].end if paths else -1
        others = [r for r in self.holders(target) if r.line is not line and r.flaw != "unmatched"]
        sent = {path.links[-1] for other in others for path in other.paths if path.links}
        nearest = [p for p in self._from_nearest(line, target) if p in paths] if paths else []
        unsent = [path for path in nearest if path.links[-1] not in sent]
        from_used = [path for path in unsent if path.source.line in line.sources]
        found = [from_used, unsent, *([path] for path in paths[:_FEW])]
        for guess in dict.fromkeys(map(tuple, found)):
            if guess and np.isfinite(total(graph, guess)).all():
                yield guess


def total(graph: Graph, paths: Sequence[GradientPath]) -> Value:
    return sum((path.value(graph) for path in paths), np.float64(0))


def _steps(path: GradientPath) -> Iterator[GradientPath]:
    """The path, and each beginning of it that has an edge."""
    while path.parent:
        yield path
        path = path.parent


def _replayed(graph: Graph, path: GradientPath, parts: Parts, wrong: Sequence[GraphEdge]) -> Value:
    if not any(link in path.links for link in wrong):
        return path.value(graph)
    g = path.source.value(graph)
    for link in path.links:
        g = graph.pull(link, g, parts if link in wrong else CORRECT)
    return g


def _turns_the_sign(graph: Graph, link: GraphEdge) -> bool:
    op = graph.records[link.node].op
    return bool(op and (op.name == "negative" or (op.symbol in ("-", "/") and link.position)))
