"""Programs in the manner of course handouts, against what the real libraries print."""

import json
from pathlib import Path

import pytest

from tests.asking import (
    differentiated,
)
from tests.handouts.printing import differences

HERE = Path(__file__).parent
PRINTED = json.loads((HERE / "printed.json").read_text())
OTHER_DRAWS = {"jax_09_random_keys", "torch_14_random_weights"}
DRAWS_OVERWRITTEN = {"torch_20_module_classes"}
SAME = sorted(PRINTED.keys() - OTHER_DRAWS)
FLOAT32 = 2e-5  # PyTorch and JAX compute in it, and a training loop adds its errors up


def reply_to(name):
    program = (HERE / "programs" / f"{name}.txt").read_text()
    return differentiated(program)


def test_each_handout_has_its_answer():
    assert {path.stem for path in HERE.glob("programs/*")} == PRINTED.keys()


@pytest.mark.parametrize("name", SAME)
def test_prints_the_same_numbers(name):
    reply = reply_to(name)
    rtol = FLOAT32 if name.startswith(("torch", "jax")) else 1e-9
    unused = {"random"} if name in DRAWS_OVERWRITTEN else set()
    assert not differences(reply["printed"], PRINTED[name], rtol)
    assert not {"differs", "random"} & ({note["code"] for note in reply["notes"]} - unused)


@pytest.mark.parametrize("name", sorted(OTHER_DRAWS))
def test_says_that_its_random_numbers_are_others(name):
    assert "random" in [note["code"] for note in reply_to(name)["notes"]]
