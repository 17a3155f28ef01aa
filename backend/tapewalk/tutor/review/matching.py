"""The ways to read one line: as a sum over paths from the gradients that it was made from."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Final

import numpy as np

from tapewalk.engine.values import Value
from tapewalk.tutor.review.graph import Graph
from tapewalk.tutor.review.lines import GradientLine, GradientPath, Reading, paths_from
from tapewalk.tutor.review.sums import adding_up, fingerprint, subsets

PATHS_TO_A_NAMED_VALUE: Final = 240
_PATHS_TO_ANY_VALUE: Final = 60
_PATHS_IN_AN_ENGINE: Final = 24
_MOST_READINGS: Final = 4
_MOST_IN_A_MULTIPLE: Final = 4  # terms, of which every subset is tried

Fit = Callable[[GradientLine, int, list[GradientPath]], Reading | None]


class Matcher:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.start = Reading(None, graph.start.output, is_true=True)
        self._added: dict[Hashable, GradientLine] = {}

    def read(self, line: GradientLine) -> list[Reading]:
        """A name is only a hint. Where the value is the gradient of something else, both readings
        are kept, and the lines that use it decide."""
        named = line.claim.of if line.claim else ()
        sources = usable(line.sources)
        if named and (found := self._exact(line, sources, named)):
            return self._settled(line, found)
        found = self._exact(line, sources, None) if sources or not named else []
        found = [self._past_a_minus(reading) for reading in found or self.looked_up(line)]
        # What a loss sends to its target is minus what it sends to the prediction.
        is_of_data = not sources and not any(self.graph.links[r.target] for r in found)
        if named or not found or is_of_data:
            multiples = self._search(line, [*sources, self.start], named or None, self._multiple)
            found += multiples or self._whole_multiples(line, named) or self._assumed(line, sources)
        is_read = sources and not named and found and found[0].flaw != "unmatched"
        if is_read and (inner := self.graph.before_activation(found[0].target)) is not None:
            found.append(Reading(line, inner, None, flaw="unmatched"))  # if it is used as that
        return self._settled(line, found)

    def _past_a_minus(self, reading: Reading) -> Reading:
        """Nobody means the gradient of an unnamed `-z` or `target - z`. It is that of `z`, with its
        sign flipped."""
        graph, target = self.graph, reading.target
        if graph.operation(target) not in ("negative", "subtract") or not reading.scale:
            return reading
        *others, last = graph.records[target].inputs
        is_meant = target in graph.named or target == graph.start.output
        if is_meant or last not in graph.true or any(graph.is_computed(x) for x in others):
            return reading
        if graph.values[last].shape != graph.values[target].shape:
            return reading
        paths = [path.onward(graph)[-1] for path in reading.paths]
        return Reading(reading.line, last, -reading.scale, paths, flaw="rescaled")

    def has_added(self, line: GradientLine, path: GradientPath) -> bool:
        return self.adder(line, path) is not None

    def adder(self, line: GradientLine, path: GradientPath) -> GradientLine | None:
        """The line that added this contribution to the same variable."""
        return self._added.get((line.assignment.variable, path))

    def _exact(
        self, line: GradientLine, sources: list[Reading], targets: Sequence[int] | None
    ) -> list[Reading]:
        sound = [source for source in sources if source.flaw != "unmatched"]
        found = self._search(line, sound, targets, self._sum)
        if not found and targets:
            found = self._search(line, [*sound, self.start], targets, self._sum)
            found = found or [r for target in targets if (r := self._true_sum(line, target))]
        if not found and len(sound) < len(sources):
            found = self._search(line, sources, targets, self._sum)
        return found

    def _search(
        self, line: GradientLine, sources: list[Reading], targets: Sequence[int] | None, fit: Fit
    ) -> list[Reading]:
        """The readings with the shortest paths."""
        most = most_paths(line) if targets else _PATHS_TO_ANY_VALUE
        wanted = set(targets or ())
        held = {
            source.target for source in sources if source.line and source.is_complete(self.graph)
        }
        arrived: dict[int, list[GradientPath]] = defaultdict(list)
        for level in paths_from(self.graph, sources, most, min(wanted, default=0)):
            ends: dict[int, None] = {}
            for path in level:
                is_repeat = line.previous in line.sources and self.has_added(line, path)
                is_covered = path.source is self.start and any(n in held for n, _ in path.links)
                if (not wanted or path.end in wanted) and not (is_repeat or is_covered):
                    arrived[path.end].append(path)
                    ends[path.end] = None
            fitting = (end for end in ends if line.value(self.graph, end) is not None)
            if found := [r for end in fitting if (r := fit(line, end, arrived[end]))]:
                return found[:_MOST_READINGS]
        return []

    def _sum(self, line: GradientLine, target: int, paths: list[GradientPath]) -> Reading | None:
        graph, value = self.graph, line.value(self.graph, target)
        for chosen in adding_up(graph, [path.value(graph) for path in paths], value):
            if reading := _reading(line, target, [paths[i] for i in chosen], graph):
                return reading
        if any(path.source.scale not in (1, None) for path in paths):  # this line may undo a factor
            for chosen in adding_up(graph, [_unscaled(graph, path) for path in paths], value):
                if reading := _reading(line, target, [paths[i] for i in chosen], graph):
                    return replace(reading, scale=1.0 if _is_sound(reading.paths) else None)
        return None

    def _multiple(
        self, line: GradientLine, target: int, paths: list[GradientPath]
    ) -> Reading | None:
        few = len(paths) <= _MOST_IN_A_MULTIPLE
        every = range(len(paths))
        for positions in subsets(len(paths)) if few else [*((i,) for i in every), tuple(every)]:
            chosen = [paths[i] for i in positions]
            scale = steady_ratio(
                self.graph,
                lambda graph: line.value(graph, target),
                partial(_unscaled_sum, chosen),
            )
            if scale and (reading := _reading(line, target, chosen, self.graph)):
                return replace(reading, scale=scale if _is_sound(chosen) else None, flaw="rescaled")
        return None

    def _true_sum(self, line: GradientLine, target: int) -> Reading | None:
        """However it was worked out: the whole gradient, or what some of the value's uses send."""
        graph, value = self.graph, line.value(self.graph, target)
        if value is None:
            return None
        if graph.same(value, graph.true[target]) or graph.is_zero(value):
            return Reading(line, target)
        if line.assignment.kind == "part" and line.previous:
            before = line.previous.value(graph, target)
            if before is not None and graph.same(
                value, np.where(value != before, graph.true[target], before)
            ):
                is_sound = any(r.target == target and r.scale == 1 for r in line.previous.readings)
                return Reading(line, target, 1.0 if is_sound else None)
        uses = graph.uses[target]
        sent = [graph.pull(use, graph.true[use.node]) for use in uses] if len(uses) > 1 else []
        return Reading(line, target) if any(adding_up(graph, sent, value)) else None

    def _whole_multiples(self, line: GradientLine, targets: Sequence[int]) -> list[Reading]:
        for target in targets[-_PATHS_TO_ANY_VALUE:]:
            fits = line.value(self.graph, target) is not None
            if fits and (scale := multiple_of_true(self.graph, line, target)):
                return [Reading(line, target, scale, flaw="rescaled")]
        return []

    def looked_up(self, line: GradientLine) -> list[Reading]:
        """The latest values of which it is the true gradient."""
        graph, value = self.graph, self.graph.values[line.node]
        if graph.is_zero(value) or not np.isfinite(value).all():
            return []
        marks, nodes = self._true_by_fingerprint
        mark, slack = fingerprint(value), 2 * graph.slack(float(np.max(abs(value))))
        near = nodes[bisect_left(marks, mark - slack) : bisect_right(marks, mark + slack)]
        found = (
            Reading(line, node)
            for node in sorted(near, reverse=True)[:_PATHS_TO_ANY_VALUE]
            if (fit := line.value(graph, node)) is not None and graph.same(fit, graph.true[node])
        )
        return list(found)[:_MOST_READINGS]

    @cached_property
    def _true_by_fingerprint(self) -> tuple[list[float], list[int]]:
        marked = ((fingerprint(g), node) for node, g in self.graph.true.items())
        ordered = sorted(pair for pair in marked if np.isfinite(pair[0]))
        return [mark for mark, _ in ordered], [node for _, node in ordered]

    def _assumed(self, line: GradientLine, sources: list[Reading]) -> list[Reading]:
        """It is no gradient. These are the values whose gradient it may be meant to be."""
        named = line.claim.of if line.claim else ()
        levels = paths_from(self.graph, sources or [self.start], most_paths(line))
        ends = dict.fromkeys(path.end for level in levels for path in level)
        fitting = [end for end in ends if line.value(self.graph, end) is not None]
        targets = fitting[: 3 * _MOST_READINGS]
        if named:  # or, as for `dh = dh * mask`, what the named value was made from
            meant = [end for end in ends if end in named] or list(reversed(named))
            own = [end for end in meant if line.value(self.graph, end) is not None] or meant[:1]
            is_held = any(source.target == own[0] and source.scale for source in sources)
            earlier = [end for end in targets if is_held and end < own[0] and end not in own]
            targets = own[:_MOST_READINGS] + earlier[: 2 * _MOST_READINGS]
        return [Reading(line, target, None, flaw="unmatched") for target in targets]

    def _settled(self, line: GradientLine, readings: list[Reading]) -> list[Reading]:
        graph = self.graph
        for reading in readings:
            value = reading.value(graph)
            if line.mended_value is not None:
                reading.scale = None
            elif value is not None and graph.same(value, graph.true[reading.target]):
                reading.scale, reading.flaw = 1.0, None
            on_paths = {path.source.line for path in reading.paths}
            reading.sources = [
                *dict.fromkeys(path.source for path in reading.paths if path.source.line),
                *(s.readings[0] for s in line.sources if s not in on_paths and s.readings),
            ]
            if reading.flaw is None:
                variable = line.assignment.variable
                self._added |= {(variable, path): line for path in reading.paths if path.links}
        return readings


def most_paths(line: GradientLine) -> int:
    """An engine's rule spans one operation, and runs hundreds of times."""
    return _PATHS_IN_AN_ENGINE if line.claim and line.claim.is_on_object else PATHS_TO_A_NAMED_VALUE


def usable(lines: Sequence[GradientLine]) -> list[Reading]:
    """The gradients that a line was made from. One that is none may be a piece of a product, so
    what that was made from counts too."""
    found: dict[Reading, None] = {}
    waiting = list(lines)
    for line in waiting:
        if not line.is_local:
            found |= dict.fromkeys(line.readings)
        if all(reading.flaw == "unmatched" for reading in line.readings):
            waiting += [source for source in line.sources if source not in waiting][
                : 8 - len(waiting)
            ]
    return list(found)


def steady_ratio(
    graph: Graph, value: Callable[[Graph], Value], to: Callable[[Graph], Value]
) -> float | None:
    """The constant that turns `to` into `value`, at the program's inputs and at others."""
    here = graph.ratio(value(graph), to(graph))
    there = here and graph.twin.ratio(value(graph.twin), to(graph.twin))
    return here if here and there and graph.same_ratio(there, here) else None


def multiple_of_true(graph: Graph, line: GradientLine, target: int) -> float | None:
    return steady_ratio(graph, lambda at: line.value(at, target), lambda at: at.true[target])


def _unscaled(graph: Graph, path: GradientPath) -> Value:
    return path.value(graph) / (path.source.scale or 1)


def _unscaled_sum(paths: Sequence[GradientPath], graph: Graph) -> Value:
    return sum(_unscaled(graph, path) for path in paths)


def _is_sound(paths: Sequence[GradientPath]) -> bool:
    return all(path.source.scale for path in paths)


def _reading(
    line: GradientLine, target: int, paths: list[GradientPath], graph: Graph
) -> Reading | None:
    """None if the paths take one line for two different gradients, or send one twice."""
    sources = {path.source for path in paths}
    if len({source.line for source in sources}) < len(sources):
        return None
    twice = Counter(path.links for path in paths if path.links)
    if any(twice[path.links] > 1 and path.source.is_complete(graph) for path in paths):
        return None
    scales = [path.source.scale for path in paths if not graph.is_zero(path.value(graph))] or [1.0]
    first = scales[0]
    agree = first and all(scale and graph.same_ratio(scale, first) for scale in scales)
    return Reading(line, target, first if agree else None, paths)
