"""What the review works with: a line that ran, the ways to read it, and the paths that it sums."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from tapewalk.engine.basics import sum_to
from tapewalk.engine.values import Shape, Value
from tapewalk.runs.assignments import Assignment
from tapewalk.tutor.review.graph import Graph, GraphEdge
from tapewalk.tutor.review.names import Claim

Flaw = Literal["unmatched", "rescaled", "discards", "afterwork"]
"""`afterwork` is what is done to a finished gradient, such as clipping it. It is never blamed."""


@dataclass(eq=False)
class GradientLine:
    """One run of an assignment that may hold a gradient."""

    assignment: Assignment
    order: int
    claim: Claim | None
    sources: list[GradientLine]
    """The gradient lines that its value was computed from."""
    previous: GradientLine | None
    """What its variable held before."""
    readings: list[Reading] = field(default_factory=list)
    """The likeliest first. The lines that use it show which one the student meant."""
    users: list[GradientLine] = field(default_factory=list)
    is_step: bool = False
    """It is what an update adds to a parameter, so any multiple of the gradient will do."""
    local: Value | None = None
    """For a local derivative that is wrong, its true value."""
    late_for: Assignment | None = None
    """The update of a parameter that it multiplies by, if that has already run."""
    mended_value: Value | None = None
    """While it is read: what it would be if the wrong local derivatives that it uses were right."""

    @property
    def node(self) -> int:
        return self.assignment.node

    @property
    def name(self) -> str:
        return self.assignment.name

    @property
    def is_local(self) -> bool:
        return bool(self.claim and self.claim.top)

    def value(self, graph: Graph, target: int) -> Value | None:
        """In the shape of `target`, if it can be taken for a gradient of that."""
        value = graph.values[self.node] if self.mended_value is None else self.mended_value
        is_named = bool(self.claim and target in self.claim.of)
        return fitted(value, graph.values[target].shape, stretch=is_named)


@dataclass(eq=False)
class Reading:
    """A line taken as some or all of the gradient of `target`."""

    line: GradientLine | None
    """None for the gradient that the pass starts from, which needs no line."""
    target: int
    scale: float | None = 1.0
    """How many times the true contributions it holds. None if it holds something else."""
    paths: Sequence[GradientPath] = ()
    sources: list[Reading] = field(default_factory=list)
    flaw: Flaw | None = None
    discarded: Reading | None = None
    is_true: bool = False
    """With no line: it stands for the true gradient of its target, and else for ones."""

    def value(self, graph: Graph) -> Value:
        if self.line is None:
            true = graph.true[self.target]
            return true if self.is_true else np.ones(true.shape)[()]
        return self.line.value(graph, self.target)

    def is_complete(self, graph: Graph) -> bool:
        return bool(
            self.scale and graph.same(self.value(graph) / self.scale, graph.true[self.target])
        )

    @property
    def is_copy(self) -> bool:
        return len(self.paths) == 1 and not self.paths[0].links and self.flaw is None

    @cached_property
    def root(self) -> GradientPath:
        return GradientPath(self, None, (), self.target)


class GradientPath:
    """A way back from a gradient that the student has, and what arrives at its `end`."""

    __slots__ = ("_onward", "_values", "end", "links", "parent", "source")

    def __init__(
        self, source: Reading, parent: GradientPath | None, links: tuple[GraphEdge, ...], end: int
    ) -> None:
        self.source, self.parent, self.links, self.end = source, parent, links, end
        self._values: dict[Graph, Value] = {}
        self._onward: list[GradientPath] | None = None

    def value(self, graph: Graph) -> Value:
        if graph not in self._values:
            self._values[graph] = (
                graph.pull(self.links[-1], self.parent.value(graph))
                if self.parent
                else self.source.value(graph)
            )
        return self._values[graph]

    def onward(self, graph: Graph) -> list[GradientPath]:
        if self._onward is None:
            self._onward = [
                GradientPath(self.source, self, (*self.links, link), graph.target(link))
                for link in graph.links[self.end]
            ]
        return self._onward


def paths_from(
    graph: Graph, sources: Sequence[Reading], most: int, earliest: int = 0
) -> Iterator[list[GradientPath]]:
    """The paths of no edge, then of one, and so on, that end at `earliest` or a later node."""
    level = [source.root for source in sources if source.root.value(graph) is not None]
    while most > 0 and (level := [path for path in level if path.end >= earliest][:most]):
        yield level
        most -= len(level)
        level = [longer for path in level for longer in path.onward(graph)]


def behind(
    readings: Sequence[Reading], passes: Callable[[Reading], bool] = lambda reading: True
) -> list[Reading]:
    """These and all that they were made from, as far back as each `passes`, in running order."""
    found = dict.fromkeys(filter(passes, readings))
    waiting = list(found)
    while waiting:
        for source in waiting.pop().sources:
            if source not in found and passes(source):
                found[source] = None
                waiting.append(source)
    return sorted(found, key=lambda reading: reading.line.order if reading.line else -1)


def fitted(value: Value, shape: Shape, stretch: bool = False) -> Value | None:
    """A row will do for a vector. With `stretch`, so will the transposed layout, one number for
    many equal ones, and the gradients of a broadcast value's copies before they are summed."""
    if value.shape == shape:
        return value
    if _lengths(value.shape) == _lengths(shape):
        return value.reshape(shape)[()]
    if not stretch:
        return None
    if value.shape == shape[::-1]:
        return value.T
    if _stretches(value.shape, shape):
        return np.broadcast_to(value, shape)
    return sum_to(value, shape) if _stretches(shape, value.shape) else None


def _lengths(shape: Shape) -> list[int]:
    return [length for length in shape if length != 1]


def _stretches(small: Shape, big: Shape) -> bool:
    pairs = zip(reversed(small), reversed(big), strict=False)
    return len(small) <= len(big) and all(a in (1, b) for a, b in pairs)
