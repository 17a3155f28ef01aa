"""Random sequences of statements, beside CPython and NumPy."""

from collections import Counter

import pytest

from benchmarks.compare.sequences.statements import WITHOUT_TORCH
from benchmarks.compare.sequences.verdict import FINE, REQUESTS, judge
from benchmarks.compare.sequences.writer import random_program

PROGRAMS = 60


@pytest.mark.parametrize("kind", WITHOUT_TORCH)
def test_no_difference_is_silent(kind):
    require_no_silent_difference(kind)


def require_no_silent_difference(kind):
    outcomes = Counter()
    for seed in range(PROGRAMS):
        statements = random_program(seed, kind)
        verdict = judge(statements, REQUESTS[seed % len(REQUESTS)])
        assert verdict.outcome in FINE, "\n".join([*statements, verdict.detail])
        outcomes[verdict.outcome] += 1
    assert outcomes["agrees"] > 0.7 * PROGRAMS
