"""Checks the rules one operation at a time, to name the one that is wrong.

Each is tried at the inputs that the operation really had, with the gradient that it really got.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from tapewalk.engine.backward import CORRECT, Edge, send
from tapewalk.engine.forward import Dual, Forward
from tapewalk.engine.tape import Record
from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.explain.check.differences import Line, random_weights, rounding_in
from tapewalk.explain.pacing import Allowance
from tapewalk.explain.replay import edges_of, unit_at, units_of, weighted

T = TypeVar("T")


@dataclass(frozen=True)
class WrongRule:
    edge: Edge
    element: int | None
    """Which element of the input was moved. None for all of them, in a random direction."""
    claim: float
    numeric: float


class RuleCheck:
    def __init__(
        self,
        records: Sequence[Record],
        gradients: Mapping[int, Value],
        forward: bool,
        allowance: Allowance,
    ) -> None:
        self._records, self._gradients = records, gradients
        self._forward, self._allowance = forward, allowance
        self.wrong: dict[int, WrongRule] = {}
        self.finished = True

    def check(self, nodes: Iterable[int]) -> None:
        """Takes turns among operations, and among each one's uses, in case time runs out."""
        uses: dict[object, list[int]] = {}
        for node in nodes:
            uses.setdefault(self._records[node].op, []).append(node)
        edges = (edge for node in in_turns(uses.values()) for edge in edges_of(self._records, node))
        for _ in in_turns(self._trials(edge) for edge in edges if not at_a_kink(edge)):
            if not self.finished:
                return

    def _trials(self, edge: Edge) -> Iterator[bool]:
        """Pauses after each direction that it has tried."""
        x = edge.inputs[edge.position]
        cost = 1e-4 + 3e-8 * (x.size + edge.result.size)
        g = self._gradients.get(edge.node)
        if g is None or not np.isfinite(g).all():
            g = random_weights(edge.result)
        g = np.where(np.isfinite(edge.result), g, 0)[()]
        try:
            if not self._spend(4 * cost):
                yield False
                return
            # An operation whose body reads a variable that has changed since cannot be replayed.
            if not np.array_equal(_apply(edge, x), edge.result, equal_nan=True):
                return
            sent = send(edge, g, None, CORRECT, None)
            noise = rounding_in(g, edge.result) + rounding_in(sent, x)
            for element, size, direction in _directions(x):
                claim = self._claim(edge, g, sent, direction)
                line = _line(edge, g, direction, size, noise)
                if self._spend(3 * cost) and line.glance(claim).outcome == "unsettled":
                    found = self._spend(line.cost(cost)) and line.examine(claim)
                    if found and found.outcome == "differs":
                        self.wrong[edge.node] = WrongRule(edge, element, claim, found.numeric)
                        if element is not None:
                            return
                yield True
        except TapewalkError:  # a rule that is missing or fails was not used, or the run had failed
            return

    def _claim(self, edge: Edge, g: Value, sent: Value, direction: Value) -> float:
        if not self._forward:
            return weighted(np.where(direction != 0, sent, 0), direction)
        with Forward() as forward:
            result = _apply(edge, Dual(forward, edge.inputs[edge.position], direction))
        return weighted(g, np.where(g != 0, forward.tangent_of(result), 0))

    def _spend(self, seconds: float) -> bool:
        self.finished = self.finished and self._allowance.spend(seconds)
        return self.finished


def at_a_kink(edge: Edge) -> bool:
    kinks = (kink for kink in edge.op.kinks if edge.position in kink.positions)
    return any(np.any(kink.at(*edge.inputs, **edge.params)) for kink in kinks)


def _apply(edge: Edge, x: Value) -> Value:
    inputs = list(edge.inputs)
    inputs[edge.position] = x
    return edge.op(*inputs, **edge.params)


def _line(edge: Edge, g: Value, direction: Value, size: float, noise: float) -> Line:
    def moved(t: float) -> Value | None:
        try:
            return _apply(edge, edge.inputs[edge.position] + t * direction)
        except TapewalkError:
            return None

    return Line(moved, edge.result, g, size, noise)


def _directions(x: Value) -> Iterator[tuple[int | None, float, Value]]:
    """All elements at once, which covers a big array in one trial, and then each by itself."""
    if x.size > 1:
        sizes = np.where(np.isfinite(x), np.where(x == 0, 1, abs(x)), 0)
        yield None, 1.0, random_weights(x) * sizes
    for element in range(x.size):
        for unit in units_of(x):
            yield element, float(abs(x.flat[element])), unit_at(x, element, unit)


def in_turns(groups: Iterable[Iterable[T]]) -> Iterator[T]:
    """The first item of each group, then the second of each, and so on."""
    waiting: Iterable[Iterator[T]] = map(iter, groups)
    while waiting:
        unfinished = []
        for group in waiting:
            for item in group:
                yield item
                unfinished.append(group)
                break
        waiting = unfinished
