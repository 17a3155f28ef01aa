"""Finds misused autograd while a program runs. Each finding is a note, and the program goes on."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from tapewalk.language.runtime.misuse.cuts import Cuts
from tapewalk.language.runtime.misuse.refusals import check_loss, given_to_numpy, is_tracked
from tapewalk.language.runtime.misuse.saved import SavedValues
from tapewalk.language.runtime.misuse.stale import StaleGradients
from tapewalk.language.runtime.tensor import NUMPY, TORCH, Tensor

if TYPE_CHECKING:
    from tapewalk.language.runtime.machine import Machine


class Misuse:
    def __init__(self) -> None:
        self.saved, self.cuts, self.stale = SavedValues(), Cuts(), StaleGradients()
        self.kept_fractions = False
        """If so, an array with fractions may be one of whole numbers in the real library."""

    def after_operation(
        self, machine: Machine, operands: Sequence[Any], result: Tensor, by_operator: bool = False
    ) -> None:
        """Call for a result of PyTorch's, once its nodes are placed."""
        if not machine.survey.has_marks or machine.autograd.closed_over:
            return
        tensors = []
        for operand in operands:
            for item in operand if type(operand) in (list, tuple) else (operand,):
                if type(item) is Tensor and item is not result:
                    tensors.append(item)
        mixes = by_operator and any(t.library is NUMPY and t.value.shape for t in tensors)
        if mixes and is_tracked(machine, result):
            given_to_numpy(machine)
        if result.requires_grad:
            self.saved.add(machine, tensors, result)
            self.cuts.find_edges(machine, tensors, result)
        elif machine.autograd.no_grad:
            self.cuts.add(machine, tensors, result, "`no_grad`")

    def after_backward(
        self, machine: Machine, loss: Tensor, seeded: bool, walked: Collection[int], keep: bool
    ) -> None:
        """`keep` is PyTorch's `retain_graph`."""
        if loss.library is TORCH:
            check_loss(machine, loss, seeded, self.cuts.reached(machine, loss))
            self.saved.use(machine, walked, keep)

    def finish(self, machine: Machine) -> None:
        self.cuts.finish(machine)
        self.stale.finish(machine)
