"""The forward pass as the judge of a backward one: its edges, and its true gradients."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Final, NamedTuple

import numpy as np

from tapewalk.engine.backward import CORRECT, Edge, Parts, send
from tapewalk.engine.tape import Record
from tapewalk.engine.values import Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.runs.ancestors import ancestors

_TOLERANCE: Final = 1e-7
_TOLERANCE_WITH_EPSILON: Final = 1e-3  # the 1e-8 in log(p + 1e-8) is rightly left out by hand
_LARGEST_EPSILON: Final = 2e-4
_STRAIGHT: Final = ("add", "subtract", "multiply", "negative")
_NUDGE: Final = 0.02


class GraphEdge(NamedTuple):
    """The edge from `node` back to its input at `position`."""

    node: int
    position: int


class Start(NamedTuple):
    """Where a backward pass begins. `seed` is the node that holds its first gradient, or None
    for a loss, whose own gradient is 1."""

    output: int
    seed: int | None = None


class Graph:
    """Every named value has a gradient here, since a student may work out that of the data too.

    `side` settles a tie such as relu at 0: from below (-1), from above (1), or as the engine does.
    """

    def __init__(
        self, records: Sequence[Record], start: Start, named: Collection[int], side: int = 0
    ) -> None:
        self.records, self.start, self._side = records, start, side
        self.named = named
        self.values = [concrete(record.value) for record in records]
        self.forward = ancestors(records, [start.output])
        self.leaves = [n for n in sorted(self.forward) if not records[n].op and n in named]
        self.links: dict[int, list[GraphEdge]] = {}
        for node in sorted(self.forward):
            op, inputs = records[node].op, enumerate(records[node].inputs)
            ways = [
                GraphEdge(node, i)
                for i, x in inputs
                if x in self.links and op and i not in op.blocked
            ]
            if ways or node in named or node == start.output:
                self.links[node] = ways
        self.uses: dict[int, list[GraphEdge]] = defaultdict(list)
        for node in reversed(self.links):
            if node == start.output or node in self.uses:
                for link in self.links[node]:
                    self.uses[self.target(link)].append(link)
        self.true = self._gradients()
        self._tolerance = _TOLERANCE_WITH_EPSILON if self._has_epsilon() else _TOLERANCE

    def target(self, link: GraphEdge) -> int:
        return self.records[link.node].inputs[link.position]

    def edge(self, link: GraphEdge) -> Edge:
        record = self.records[link.node]
        assert record.op
        inputs, result = [self.values[x] for x in record.inputs], self.values[link.node]
        if self._side and self.is_at_a_kink(link.node):
            inputs[link.position] = np.nextafter(inputs[link.position], self._side * np.inf)
            result = record.op(*inputs, **record.params)
        return Edge(*link, self.target(link), record.op, result, inputs, record.params)

    def pull(self, link: GraphEdge, g: Value, parts: Parts = CORRECT) -> Value:
        """What the edge sends back when its node has the gradient `g`."""
        return send(self.edge(link), g, None, parts, None)

    def revalued(self, node: int, others: Mapping[int, Value]) -> Value:
        """What a backward line would give with other values at some nodes, and the same forward."""
        values = dict(others)
        for step in sorted(ancestors(self.records, [node]) - self.forward - others.keys()):
            record = self.records[step]
            if record.op and not values.keys().isdisjoint(record.inputs):
                inputs = (values.get(x, self.values[x]) for x in record.inputs)
                values[step] = record.op(*inputs, **record.params)
        return values.get(node, self.values[node])

    def operation(self, node: int) -> str:
        op = self.records[node].op
        return op.name if op else ""

    def is_computed(self, node: int) -> bool:
        """Whether it is more than an input, or a part of one such as a sample."""
        while self.operation(node) == "index":
            node = self.records[node].inputs[0]
        return bool(self.operation(node))

    def is_scaled(self, node: int) -> bool:
        """Whether it multiplies or masks an earlier value, where most changes add to one."""
        if self.operation(node) == "index_assign":
            return self.is_zero(self.values[self.records[node].inputs[-1]])
        return self.operation(node) in ("multiply", "divide")

    def before_activation(self, node: int) -> int | None:
        """The `z`, if the node is a curve such as `1 / (1 + exp(-z))` of each element of it."""
        found, is_bent = None, False
        while (op := self.records[node].op) and op.rule and op.rule.kind == "elementwise":
            targets = {self.target(link) for link in self.links[node]}
            if len(targets) != 1:
                break
            node, is_bent = targets.pop(), is_bent or op.name not in _STRAIGHT
            found = node if is_bent else None
        return found

    def is_true_of_a_part(self, node: int) -> bool:
        """Whether it holds the gradient of `v[0]`, which has a node for each time it is read."""
        value = self.values[node]
        reads = (self.records[n] for n in self.true if self.operation(n) == "index")
        parts = (self.true[r.inputs[0]][r.params["key"]] for r in reads if r.inputs[0] in self.true)
        return not self.is_zero(value) and any(
            part.shape == value.shape and self.same(part, value) for part in parts
        )

    def is_at_a_kink(self, node: int) -> bool:
        op, params = self.records[node].op, self.records[node].params
        if not (op and op.kinks and op.rule and op.rule.kind == "elementwise"):
            return False
        inputs = [self.values[x] for x in self.records[node].inputs]
        return any(np.any(kink.at(*inputs, **params)) for kink in op.kinks)

    def same(self, a: Value, b: Value) -> bool:
        if not a.shape:
            return bool(abs(a - b) <= self.slack(max(abs(a), abs(b))))
        largest = max(abs(a).max(initial=0), abs(b).max(initial=0))
        return bool(abs(a - b).max(initial=0) <= self.slack(largest))

    def slack(self, size: float) -> float:
        """How far two ways to work out a number of this size may differ."""
        return self._tolerance * size + self._rounding

    def is_zero(self, value: Value) -> bool:
        return bool(np.all(abs(value) <= self._rounding))

    def ratio(self, value: Value, to: Value) -> float | None:
        """The one number that turns `to` into `value`, unless either is zero."""
        if self.is_zero(to) or self.is_zero(value):
            return None
        ratio = float(np.vdot(to, value).real / np.vdot(to, to).real)
        return ratio if self.same(value, ratio * to) else None

    def same_ratio(self, a: float, b: float) -> bool:
        return abs(a - b) <= 10 * self._tolerance * abs(b)

    @cached_property
    def sizes(self) -> set[int]:
        """What a mean may have been taken over."""
        shapes = {self.values[node].shape for node in self.forward}
        return {n for shape in shapes for n in (*shape, int(np.prod(shape))) if n > 1}

    @cached_property
    def twin(self) -> "Graph":
        """The same tape, the student's lines included, at slightly other inputs. Any number is a
        multiple of any other, so a factor or a named mistake has to hold here too."""
        twin, random = copy(self), np.random.default_rng(0)
        twin.values = values = list(self.values)
        moved = set(self._movable())
        for node, record in enumerate(self.records):
            if node in moved:
                values[node] = values[node] * (
                    1 + _NUDGE * random.uniform(0.3, 1, values[node].shape)
                )
            elif record.op and not moved.isdisjoint(record.inputs):
                try:
                    values[node] = record.op(*(values[x] for x in record.inputs), **record.params)
                except TapewalkError:  # a line that has nothing to do with the pass may not bear it
                    continue
                moved.add(node)
        twin.true = twin._gradients()
        return twin

    def _movable(self) -> Iterator[int]:
        """Labels and sizes stay, since a formula may rely on them, as `p - y` does on one-hot y."""
        for leaf in self.leaves:
            value = self.values[leaf]
            is_label = value.shape and np.isin(value, (0, 1)).all()
            if not is_label and (value.shape or value not in self.sizes):
                yield leaf
        if (seed := self.start.seed) is not None and not self.records[seed].op:
            yield seed

    def _gradients(self) -> dict[int, Value]:
        output, seed = self.start
        shape = self.values[output].shape
        first = np.ones(shape) if seed is None else self.values[seed]
        gradients = {
            output: (first.reshape(shape) if first.size > 1 else np.full(shape, first))[()]
        }
        for node in reversed(self.links):
            for link in self.links[node] if node in gradients else ():
                sent, target = self.pull(link, gradients[node]), self.target(link)
                gradients[target] = gradients[target] + sent if target in gradients else sent
        return gradients

    @cached_property
    def _rounding(self) -> float:
        """What is left when terms cancel, as they do for a bias before a normalisation."""
        sizes = (float(np.max(abs(g), initial=0)) for g in self.true.values())
        return 1e-14 * max((size for size in sizes if np.isfinite(size)), default=0)

    def _has_epsilon(self) -> bool:
        added = (
            self.records[n] for n in self.forward if (op := self.records[n].op) and op.symbol == "+"
        )
        terms = (
            self.values[x] for record in added for x in record.inputs if not self.records[x].op
        )
        return any(not term.shape and 0 < abs(term) < _LARGEST_EPSILON for term in terms)
