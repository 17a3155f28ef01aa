"""Seeding the libraries' streams of random numbers."""

from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import bare, numpy_random, torch
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import NUMPY, TORCH, Library

_SEEDING_COST: Final = 20  # statements


def seed_number(seed: Any) -> int:
    """No seed is the seed 0, so that every run gives the same numbers."""
    current().budget.step(_SEEDING_COST)
    number = convert.integer("seed", "the seed", 0 if seed is None else seed)
    if not 0 <= number < 2**32:
        raise TapewalkError("type", "A seed must be a whole number from 0 to 4,294,967,295.")
    return number


@torch.define("manual_seed", takes_library=True)
@numpy_random.define(takes_library=True)
def seed(library: Library, seed: Any = 0) -> None:
    current().streams.seed(library, seed_number(seed))


@bare.define()
def manual_seed(seed: Any = 0) -> None:
    for library in (NUMPY, TORCH):
        current().streams.seed(library, seed_number(seed))
