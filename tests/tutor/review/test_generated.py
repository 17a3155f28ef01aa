"""A seeded share of what `make compare` runs."""

import pytest

from tests.tutor.review.generated import planted
from tests.tutor.review.marked import reviewed, verdicts


@pytest.mark.parametrize("seed", range(40))
def test_the_planted_mistake_is_found_and_the_right_program_is_right(seed):
    case = planted(seed)
    assert set(verdicts(reviewed(case.right)).values()) == {"right"}
    assert reviewed(case.wrong)["first_wrong"]["span"]["line"] == case.line
