"""A seeded share of what `make compare` runs."""

from tests.tutor.review.generated import planted
from tests.tutor.review.marked import reviewed, verdicts

CASES = [planted(seed) for seed in range(40)]


def test_every_line_of_a_right_program_is_right():
    assert all(set(verdicts(reviewed(case.right)).values()) == {"right"} for case in CASES)


def test_planted_mistakes_are_found_on_their_line():
    """Not all can be: after `dx = 2 * g` and `dx += g` for `x + x`, either line may be the slip."""
    found = [reviewed(case.wrong)["first_wrong"]["span"]["line"] == case.line for case in CASES]
    assert sum(found) >= 0.95 * len(CASES)
