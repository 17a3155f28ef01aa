"""What a run has learnt about the inputs, for the next attempt."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    """What only a run can show about the inputs. A run that learns some of it starts over."""

    counts: frozenset[str] = frozenset()
    """Numbers that served as counts and nothing else."""
    only_input: str | None = None
    """It looks like a running total, but the program has no other input."""
    first_input: str | None = None
    """It gets forward mode's tangent, since the program switches an earlier one on or off."""
