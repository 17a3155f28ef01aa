import json
from pathlib import Path

import numpy as np
import pytest

from tests.asking import (
    ask,
    codes,
    differentiated,
)
from tests.tutor.by_hand import Worksheet

LEVELS = range(1, 9)
IN_WHOLE_NUMBERS = range(1, 6)


def made(number, level):
    return ask("problem", number=number, level=level)


def test_released_problems_never_change():
    released = json.loads(Path(__file__).with_name("released_problems.json").read_text())
    assert len(released) == 20
    for number, level, program in released:
        assert made(number, level)["program"] == program


@pytest.mark.parametrize("level", LEVELS)
def test_a_class_gets_different_problems(level):
    assert len({made(number, level)["program"] for number in range(100)}) >= 95


@pytest.mark.parametrize("level", LEVELS)
def test_problems_can_be_worked_by_hand_and_rest_on_no_kink(level):
    for number in range(60):
        program = made(number, level)["program"]
        sheet = Worksheet(program)
        gradients = sheet.gradients()
        assert set(made(number, level)["ask"]) <= gradients.keys()
        for value in [*sheet.values.values(), *gradients.values()]:
            is_short = np.allclose(value, np.round(value, 4), rtol=0, atol=1e-12)
            assert is_short or level not in IN_WHOLE_NUMBERS
            assert np.all(np.abs(value) < 5000)
        reply = differentiated(program)
        assert "kink" not in codes(reply)
        for name, gradient in reply["gradients"].items():
            assert np.allclose(gradient, gradients[name])


def test_the_next_problem_is_never_one_whose_inputs_all_get_0():
    def is_flat(number):
        gradients = Worksheet(made(number, 2)["program"]).gradients()
        return not any(np.any(gradients.get(name, 0)) for name in "xy")

    flat = {number for number in range(130) if is_flat(number)}
    assert flat
    for number in range(120):
        assert made(number, 2)["next"] == min(set(range(number + 1, 130)) - flat)
