"""What a run finds out about the parts that its inputs play."""

from dataclasses import dataclass, field, replace
from typing import NoReturn

from tapewalk.language.runtime.tensor import Tensor


@dataclass(frozen=True)
class Hints:
    """What only a run can show about the inputs. A run that learns some of it starts over."""

    counts: frozenset[str] = frozenset()
    """Numbers that served as counts and nothing else."""
    lists: frozenset[str] = frozenset()
    """Bracket lists that grow or shrink, so they cannot be arrays."""
    needs_tape: bool = False
    """A library walks the tape, so no round of a loop may run without one."""
    keeps_tape: bool = False
    """A backward pass goes far back, so the tape may forget nothing."""
    unrecorded: frozenset[int] | None = frozenset()
    """Where long statements start that seem to feed no pass by hand. None if one of them does."""
    only_input: str | None = None
    """It looks like a running total, but the program has no other input."""
    first_input: str | None = None
    """It gets forward mode's tangent, since the program switches an earlier one on or off."""
    zero_for_none: bool = False
    """The program stopped after it had read the None of a `.grad` that no pass reached."""


class StartOver(Exception):
    def __init__(self, hints: Hints) -> None:
        self.hints = hints


@dataclass
class Roles:
    hints: Hints
    counted: int = 0
    """The `sources` of everything that has served as a count."""
    differentiated: int = 0
    """The `sources` of everything that the program itself has differentiated."""
    running_totals: list[str] = field(default_factory=list)
    counts: dict[str | None, object] = field(default_factory=dict)
    """The values that would be inputs if they were not counts."""
    read_none: bool = False

    def start_over_with_list(self, tensor: Tensor) -> NoReturn:
        assert tensor.typed_as
        raise StartOver(replace(self.hints, lists=self.hints.lists | {tensor.typed_as}))
