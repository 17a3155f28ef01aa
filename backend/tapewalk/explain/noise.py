"""Gradients that are 0 on paper, and about 1e-17 in floats, because their terms cancel."""

from collections.abc import Iterable

import numpy as np

from tapewalk.engine.backward import Flow, apply_rule
from tapewalk.engine.values import Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.runs.sizes import largest

_ROUNDING = 1e-14  # of the terms: a sum this small has no digit that can be trusted


def may_hold_noise(sizes: Iterable[float]) -> bool:
    """Whether any of a pass's gradients is small enough beside the others to be worth a look."""
    nonzero = [size for size in sizes if size]
    return bool(nonzero) and min(nonzero) < 100 * _ROUNDING * max(nonzero)


class Noise:
    """Use it under the run's rules. A gradient that is tiny because a slope is tiny is no noise."""

    def __init__(self) -> None:
        self.edges: set[tuple[int, int]] = set()
        """The contributions that are noise, each as (node, operand)."""
        self.nodes: set[int] = set()
        """The nodes whose whole gradient is."""
        self._largest_term: dict[int, float] = {}

    def watch(self, flow: Flow) -> None:
        edge, terms = flow.edge, self._largest_term.get(flow.edge.target, 0)
        if edge.node in self.nodes or _cancels(flow):
            self.edges.add((edge.node, edge.position))
        else:
            terms = self._largest_term[edge.target] = max(terms, largest(flow.contribution))
        total = largest(flow.total)
        if total and (not terms or total <= _ROUNDING * terms):
            self.nodes.add(edge.target)
        else:
            self.nodes.discard(edge.target)


def is_level(g: Value, axis: int | tuple[int, ...] | None) -> bool:
    """Whether a gradient that is not 0 is the same all along an axis."""
    size = largest(g)
    return bool(g.shape and size and largest(g - g.mean(axis, keepdims=True)) <= _ROUNDING * size)


def _cancels(flow: Flow) -> bool:
    sent, g = largest(flow.contribution), flow.gradient
    if sent <= _ROUNDING * largest(flow.unsummed):
        return sent > 0
    if not g.shape or sent > _ROUNDING * largest(g) or flow.edge.op.family == "custom":
        return False
    # Terms that cancel no longer do once they are weighted unevenly.
    uneven = np.random.default_rng(0).uniform(1, 2, g.shape)
    try:
        return sent <= 100 * _ROUNDING * largest(concrete(apply_rule(flow.edge, g * uneven)))
    except TapewalkError:
        return False
