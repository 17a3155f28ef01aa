"""Reverse mode, forward mode, effects and `grad(y, x)` agree on the programs of `make compare`."""

import pytest

from benchmarks.compare.modes import TOLERANCE, errors_between_modes
from benchmarks.compare.programs import random_program
from benchmarks.compare.recipes import RECIPES


@pytest.mark.parametrize(("seed", "name"), list(enumerate(RECIPES)))
def test_the_modes_agree_to_second_order(seed, name):
    program = random_program(seed)
    assert name in program.calls
    errors = errors_between_modes(program)
    assert max(errors.values()) <= TOLERANCE, program.text
