import random

import pytest

from tests.fuzz.programs import program
from tests.fuzz.verdict import MODES, require_well_formed


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("mode", MODES)
def test_any_program_gives_a_reply_or_a_clear_error(mode, traced):
    chance = random.Random(f"{mode} {traced}")
    for _ in range(150):
        require_well_formed(program(chance.choice), mode, traced)
