"""Which of some terms add up to a value."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, combinations
from typing import Final

import numpy as np

from tapewalk.engine.values import Value
from tapewalk.tutor.review.graph import Graph

_ALL_SUBSETS_UP_TO: Final = 8
_PAIRS_UP_TO: Final = 40


def subsets(count: int) -> Iterator[tuple[int, ...]]:
    """The smallest first. Of many terms: each, each pair, each run from the start, all but one."""
    every = range(count)
    if count <= _ALL_SUBSETS_UP_TO:
        return chain.from_iterable(combinations(every, size + 1) for size in every)
    singles, whole = combinations(every, 1), [tuple(every)]
    if count > _PAIRS_UP_TO:
        return chain(singles, whole)
    runs = (tuple(every[:size]) for size in range(3, count))
    return chain(singles, combinations(every, 2), runs, combinations(every, count - 1), whole)


def adding_up(graph: Graph, terms: Sequence[Value], value: Value) -> Iterator[tuple[int, ...]]:
    """The positions of each set of terms whose sum is `value`."""
    wanted, marks = fingerprint(value), [fingerprint(term) for term in terms]
    slack = graph.slack(float(np.max(abs(value), initial=0))) * 2
    for chosen in subsets(len(terms)):
        is_near = abs(sum(marks[i] for i in chosen) - wanted) <= slack
        if is_near and graph.same(value, sum(terms[i] for i in chosen)):
            yield chosen


def fingerprint(value: Value) -> float:
    """One number for an array. Those of a sum's terms add up to the sum's."""
    return float(np.real(value.ravel() @ _weights(value.size) if value.shape else value))


@lru_cache(maxsize=32)
def _weights(size: int) -> Value:
    return np.random.default_rng(0).uniform(0.1, 1, size) / max(size, 1)
