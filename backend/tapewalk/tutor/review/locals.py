"""A local derivative, such as `dpdz`, is judged by itself: it is no gradient of the loss."""

import numpy as np

from tapewalk.engine.backward import Parts
from tapewalk.engine.values import Value
from tapewalk.tutor.review.graph import Graph
from tapewalk.tutor.review.lines import GradientLine, GradientPath, Reading, fitted, paths_from
from tapewalk.tutor.review.matching import PATHS_TO_A_NAMED_VALUE
from tapewalk.tutor.review.sums import adding_up

_UNSUMMED = Parts(unbroadcast=lambda edge, unsummed: unsummed)


def read_local(graph: Graph, line: GradientLine) -> None:
    """It is left without a reading where the derivative is a Jacobian, which has many layouts."""
    assert line.claim
    value = graph.values[line.node] if line.mended_value is None else line.mended_value
    doubted: tuple[Reading, Value] | None = None
    for top in reversed(line.claim.top[-8:]):
        levels = paths_from(graph, [Reading(None, top)], PATHS_TO_A_NAMED_VALUE, min(line.claim.of))
        arriving = [path for level in levels for path in level if path.end in line.claim.of]
        for target in dict.fromkeys(path.end for path in arriving):
            paths = [path for path in arriving if path.end == target]
            slopes = [_slopes(graph, path) for path in paths]
            fit = fitted(value, graph.values[top].shape, stretch=True)
            if fit is None or any(slope is None for slope in slopes):
                continue
            if chosen := next(adding_up(graph, slopes, fit), None):
                scale = 1.0 if line.mended_value is None else None
                line.readings = [Reading(line, target, scale, [paths[i] for i in chosen])]
                return
            doubted = doubted or (Reading(line, target, None, paths, flaw="unmatched"), sum(slopes))
    if doubted and line.claim.is_sure and doubted[1].shape == value.shape:
        line.readings, line.local = [doubted[0]], doubted[1]


def _slopes(graph: Graph, path: GradientPath) -> Value | None:
    """One for each element of the top, if every step acts on each element by itself."""
    slopes = np.ones(graph.values[path.source.target].shape)[()]
    for link in path.links:
        op, result = graph.records[link.node].op, graph.values[link.node]
        is_elementwise = op and op.rule and op.rule.kind == "elementwise"
        is_scalar = result.size == graph.values[graph.target(link)].size == 1
        if not (is_elementwise or is_scalar) or result.shape != slopes.shape:
            return None
        slopes = graph.pull(link, slopes, _UNSUMMED)
    return slopes if slopes.shape == graph.values[path.source.target].shape else None
