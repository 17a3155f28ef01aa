"""Training computes the tape again only where the text would give the same tape."""

import pytest

from tapewalk.language.attempt import Attempt
from tests.asking import ask


@pytest.fixture
def runs(monkeypatch):
    seen, run = [], Attempt.run
    monkeypatch.setattr(Attempt, "run", lambda self, code: seen.append(1) or run(self, code))
    return seen


def test_a_program_with_no_choices_is_read_only_a_few_times(runs):
    losses = ask("train", "w = 4\nloss = w * w", steps=30, lr=0.25)["losses"]
    assert losses == [16 / 4**step for step in range(31)]
    assert len(runs) <= 4


@pytest.mark.parametrize(
    "loss",
    [
        "w if w > 0 else 2 * w",
        "w * (w > 0) + 2 * w * (w <= 0)",
        "where(w > 0, w, 2 * w)",
        "[w, 2 * w][argmin([w, 2 * w])]",
        "sorted([w, 2 * w])[0]",
    ],
)
def test_a_choice_that_changes_late_is_followed(loss):
    losses = ask("train", f"w = 4.5\nloss = {loss}", steps=6, lr=1)["losses"]
    assert losses == [4.5, 3.5, 2.5, 1.5, 0.5, -1, -5]


def test_a_constant_made_from_an_input_follows_it():
    text = "w = param(4)\nloss = w * const(w)"
    assert ask("train", text, steps=3, lr=0.5)["losses"] == [16, 4, 1, 0.25]
