"""An update may undo a gradient's sign, but all the updates of a pass must go the same way."""

import re
from collections.abc import Sequence
from typing import Final

import numpy as np

from tapewalk.tutor.review.lines import Reading, behind
from tapewalk.tutor.review.reading import HandPass

_MINIMISED: Final = re.compile(r"loss|cost|err|mse", re.IGNORECASE)


def moved_the_wrong_way(hand: HandPass, results: Sequence[Reading]) -> set[int]:
    """The parameters that climb a loss, or that go against most of the others."""
    graph, ways = hand.graph, dict[int, float]()
    for update in hand.updates:
        if ratio := graph.ratio(update.change(graph), graph.true[update.parameter]):
            ways[update.parameter] = np.sign(ratio)
    right = -1 if _is_minimised(hand) else np.sign(sum(ways.values()))
    if not right:  # as many go up as down, so trust those on whose way no sign is changed
        plain = (result for result in results if not any(map(_is_negative, behind([result]))))
        right = np.sign(sum(ways.get(result.target, 0) for result in plain))
    return {parameter for parameter, way in ways.items() if way == -right}


def _is_negative(reading: Reading) -> bool:
    return not (reading.line and reading.line.is_step) and (reading.scale or 0) < 0


def _is_minimised(hand: HandPass) -> bool:
    """A `cost` below zero may be a log-likelihood, which is rightly climbed."""
    graph, (output, seed) = hand.graph, hand.graph.start
    names = (a.name for a in hand.log.assignments if a.node == output)
    is_positive = graph.values[output].size == 1 and graph.values[output].item().real > 0
    return seed is None and is_positive and any(map(_MINIMISED.search, names))
