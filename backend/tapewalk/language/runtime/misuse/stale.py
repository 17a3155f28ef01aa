"""The note `stale_grad`: a backward pass adds to a gradient that an update has already used."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tapewalk.engine.values import Value, concrete
from tapewalk.language.runtime.tensor import TORCH
from tapewalk.schema.common import Span

if TYPE_CHECKING:
    from tapewalk.language.runtime.leaves import Leaf
    from tapewalk.language.runtime.machine import Machine


@dataclass
class _History:
    """Of one value of a leaf's `.grad`."""

    numbers: Value
    was_read: bool = False
    used_on: int = 0
    """The line of the update that used it, or a gradient that it was added to."""
    piled_up_at: Span | None = None


class StaleGradients:
    """A pile that is cleared before any use does no harm, as when two networks take turns."""

    def __init__(self) -> None:
        self._histories: dict[Leaf, _History] = {}
        self._harmless: set[int] = set()

    def _of(self, leaf: Leaf) -> _History | None:
        """None once the program has cleared or changed the gradient."""
        history = self._histories.get(leaf)
        return history if history and history.numbers is _numbers(leaf) else None

    def read(self, leaf: Leaf | None) -> None:
        if history := leaf and self._of(leaf):
            history.was_read = True

    def updated(self, machine: Machine, leaf: Leaf) -> None:
        if (history := self._of(leaf)) and history.was_read:
            _note(machine, leaf, history)
            history.used_on = machine.site.span["line"]

    def used_on(self, leaf: Leaf) -> int:
        """Call before a backward pass adds to this gradient, and hand the answer to `added`."""
        if history := self._of(leaf):
            return history.used_on if history.used_on and np.any(history.numbers) else 0
        if (cleared := self._histories.get(leaf)) and cleared.piled_up_at:
            self._harmless.add(cleared.piled_up_at["start"])
        return 0

    def added(self, machine: Machine, leaf: Leaf, used_on: int) -> None:
        span = machine.site.span if used_on else None
        self._histories[leaf] = _History(_numbers(leaf), False, used_on, span)

    def finish(self, machine: Machine) -> None:
        for leaf in self._histories:
            history = self._of(leaf)
            if history and (span := history.piled_up_at) and span["start"] not in self._harmless:
                _note(machine, leaf, history)


def _numbers(leaf: Leaf) -> Value:
    grad = leaf.grad
    return grad and concrete((grad.view.storage.contents if grad.view else grad).value)


def _note(machine: Machine, leaf: Leaf, history: _History) -> None:
    if history.piled_up_at and not any(n["code"] == "stale_grad" for n in machine.notes.values()):
        name = (leaf.name or "p")[:80]
        in_torch = leaf.grad and leaf.grad.library is TORCH
        cure = (
            f"`{name}.grad = None` or `optimizer.zero_grad()`" if in_torch else f"`{name}.grad = 0`"
        )
        machine.note(
            "stale_grad",
            f"This pass adds to the gradient of `{name}`, which the update on line "
            f"{history.used_on} has already used, so each step repeats all the earlier ones. "
            f"Clear every parameter's gradient before each pass, with {cure}.",
            history.piled_up_at,
        )
