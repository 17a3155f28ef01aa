"""Seeding the program's stream of random numbers."""

from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import bare, numpy_random, torch
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.machine import current

_SEEDING_COST: Final = 20  # statements


def seed_number(seed: Any) -> int:
    """No seed is the seed 0, so that every run gives the same numbers."""
    current().allowance.step(_SEEDING_COST)
    number = convert.integer("seed", "the seed", 0 if seed is None else seed)
    if not 0 <= number < 2**32:
        raise TapewalkError("type", "A seed must be a whole number from 0 to 4,294,967,295.")
    return number


@bare.define("manual_seed")
@torch.define("manual_seed")
@numpy_random.define()
def seed(seed: Any = 0) -> None:
    current().random.seed(seed_number(seed))
