"""Checks the rules one operation at a time, to name the one that is wrong.

Each is tried at the inputs that the operation really had.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from tapewalk.analysis.check.differences import CrossSection, random_weights, rounding_in
from tapewalk.engine.backward import CORRECT, Edge, send
from tapewalk.engine.forward import Dual, Forward
from tapewalk.engine.tape import Record
from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.runs.pacing import TimeShare
from tapewalk.runs.replay import edges_of, unit_at, units_of, weighted

T = TypeVar("T")


class Pullback(NamedTuple):
    """A gradient of an operation's result, what the rule sends back, and the rounding in both."""

    g: Value
    sent: Value
    noise: float


class Trial(NamedTuple):
    pull: Pullback
    element: int | None
    """Which element of the input moves. None for all of them, in a random direction."""
    size: float
    direction: Value


@dataclass(frozen=True)
class WrongRule:
    edge: Edge
    trial: Trial
    claim: float
    numeric: float
    forward: bool


class RuleCheck:
    def __init__(
        self,
        records: Sequence[Record],
        gradients: Mapping[int, Value],
        forward: bool,
        time: TimeShare,
    ) -> None:
        self._records, self._gradients = records, gradients
        self._forward, self._time = forward, time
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
        cost = 2e-4 + 3e-8 * (x.size + edge.result.size)
        try:
            if not self._spend(5 * cost):
                yield False
                return
            # An operation whose body reads a variable that has changed since cannot be replayed.
            if not np.array_equal(_apply(edge, x), edge.result, equal_nan=True):
                return
            for trial in self._directions(edge):
                claim, line = self._claim(edge, trial), _line(edge, trial)
                if self._forward and not np.isfinite(claim) and self._is_singular(edge, cost):
                    return
                if self._spend(3 * cost) and line.glance(claim).outcome == "unsettled":
                    found = self._spend(line.cost(cost)) and line.examine(claim)
                    if found and found.outcome == "differs":
                        self.wrong[edge.node] = WrongRule(
                            edge, trial, claim, found.numeric, self._forward
                        )
                        if trial.element is not None:
                            return
                yield True
        except TapewalkError:  # a rule that is missing or fails was not used, or the run had failed
            return

    def _is_singular(self, edge: Edge, cost: float) -> bool:
        """Whether some element has no finite slope, as sqrt has none at 0. A right forward rule
        then multiplies that element's tangent of 0 by infinity, whichever element moves."""
        x, g = edge.inputs[edge.position], np.ones(edge.result.shape)
        if not (np.isfinite(x).all() and np.isfinite(edge.result).all()):
            return True
        smallest = float(np.min(abs(x), where=abs(x) > 0, initial=1))
        line = _line(edge, Trial(_pull(edge, g[()]), None, smallest, random_weights(x)))
        return not self._spend(line.cost(cost)) or line.examine(np.nan).outcome == "undefined"

    def _directions(self, edge: Edge) -> Iterator[Trial]:
        """First at random: that covers a big array in one trial, and catches a rule that is right
        only for a gradient of 1. Then each element by itself, which makes a clearer message."""
        x = edge.inputs[edge.position]
        pull = _pull(edge, random_weights(edge.result))
        sizes = np.where(np.isfinite(x) & np.isfinite(pull.sent), np.maximum(abs(x), 1), 0)
        smallest = float(np.min(abs(x), where=abs(x) > 0, initial=1))
        yield Trial(pull, None, smallest, (random_weights(x) * sizes)[()])
        # The real gradient may be to blame for a NaN, as a 0 is when it meets an infinite slope.
        g = self._gradients.get(edge.node)
        if g is not None and np.isfinite((real := _pull(edge, g)).sent).all():
            pull = real
        for element in range(x.size):
            for unit in units_of(x):
                yield Trial(pull, element, float(abs(x.flat[element])), unit_at(x, element, unit))

    def _claim(self, edge: Edge, trial: Trial) -> float:
        (g, sent, _), direction = trial.pull, trial.direction
        if not self._forward:
            return weighted(np.where(direction != 0, sent, 0), direction)
        with Forward() as forward:
            result = _apply(edge, Dual(forward, edge.inputs[edge.position], direction))
        return weighted(g, np.where(g != 0, forward.tangent_of(result), 0))

    def _spend(self, seconds: float) -> bool:
        self.finished = self.finished and self._time.spend(seconds)
        return self.finished


def at_a_kink(edge: Edge) -> bool:
    kinks = (kink for kink in edge.op.kinks if edge.position in kink.positions)
    return any(np.any(kink.at(*edge.inputs, **edge.params)) for kink in kinks)


def _apply(edge: Edge, x: Value) -> Value:
    inputs = list(edge.inputs)
    inputs[edge.position] = x
    return edge.op(*inputs, **edge.params)


def _pull(edge: Edge, g: Value) -> Pullback:
    g = np.where(np.isfinite(edge.result), g, 0)[()]
    sent = send(edge, g, None, CORRECT, None)
    noise = rounding_in(g, edge.result) + rounding_in(sent, edge.inputs[edge.position])
    return Pullback(g, sent, noise)


def _line(edge: Edge, trial: Trial) -> CrossSection:
    def moved(t: float) -> Value | None:
        try:
            return _apply(edge, edge.inputs[edge.position] + t * trial.direction)
        except TapewalkError:
            return None

    return CrossSection(moved, edge.result, trial.pull.g, trial.size, trial.pull.noise)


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
