"""The notes on misuse that only show while PyTorch runs: cuts, `.grad`, and its own errors."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import torch
from torch.utils.weak import WeakIdKeyDictionary

from tapewalk.capture.graph import Cut, Instruction, Node, TorchCall, found
from tapewalk.capture.mirror import Mirror
from tapewalk.capture.naming import LeafNames
from tapewalk.capture.sources import Sources
from tapewalk.capture.tensors import Tensor, is_same
from tapewalk.schema.common import Note

_ON_PURPOSE = {"detach": "`.detach()`", "data": "`.data`", "no_grad": "`no_grad`"}
_BY_MISTAKE = {
    "item": "`.item()`",
    "tolist": "`.tolist()`",
    "__float__": "`float(…)`",
    "tensor": "`torch.tensor(…)`",
}
_CUT_BY = _ON_PURPOSE | _BY_MISTAKE
CUTS = set(_CUT_BY)
_CARRIERS: Any = (torch.Tensor, float, np.ndarray)
_MOST_NUMBERS_FOLLOWED = 1000
_MOST_OF_A_KIND = 3

_CHANGED = "modified by an inplace operation"
_CAUSES = {
    "backward through the graph a second time": (
        "An earlier backward() freed the values that this part of the graph had saved. Compute "
        "it again, detach() what is carried over from the last round, or pass retain_graph=True."
    ),
    "does not require grad and does not have a grad_fn": (
        "Nothing that this value is computed from is tracked. Mark an input with "
        "requires_grad=True, and look for a no_grad, .detach() or .item() on the way."
    ),
    "implicitly created only for scalar outputs": (
        "backward() starts from one number. Take the .sum() or .mean() first, or pass a seed."
    ),
    "leaf Variable that requires grad is being used in an in-place": (
        "A leaf's value may be needed on the way back. Update it under `with torch.no_grad():`."
    ),
    "Can't call numpy() on Tensor that requires grad": (
        "NumPy would leave the graph. Use torch's own function, or .detach() if that is meant."
    ),
    "can require gradients": "Whole numbers have no gradient. Write 1.0 for 1, or add .float().",
    _CHANGED: (
        "The backward pass needs a value that has since been overwritten{where}. Make a new tensor "
        "there (y = y + 1 for y += 1), or make that change after the last backward()."
    ),
}


class Misuse:
    def __init__(self, mirror: Mirror, sources: Sources) -> None:
        self._mirror, self._sources = mirror, sources
        self.notes: dict[tuple[str, Instruction | None], Note] = {}
        self.hooks: list[Instruction | None] = []
        self._cut_tensors: Any = WeakIdKeyDictionary()
        self._cut_numbers: dict[int, tuple[object, tuple[Cut, ...]]] = {}
        self._loose: dict[Instruction | None, Cut] = {}
        """Since the last pass, these have led to plain numbers, which cannot always be followed."""
        self._ever_reached = 0
        self._last_leaves: dict[int, Node] = {}
        self._write: Instruction | None = None

    # Cuts

    def cut(self, name: str, given: list[Tensor], returned: Any) -> None:
        """A call was given tracked tensors, and its result is not in the graph."""
        if name in CUTS or isinstance(returned, torch.Tensor):
            leaves = reduce(or_, map(self._mirror.leaves_behind, given))
            cut = Cut(name if name in CUTS else "no_grad", self._mirror.locate().site, leaves)
            self._mark(returned, (cut,))

    def carry(self, given: Any, returned: Any) -> None:
        """What is computed from a cut value is as cut off as that is."""
        if (self._cut_tensors or self._cut_numbers) and (cuts := self._cuts_of(given)):
            self._mark(returned, cuts)

    def use(self, call: TorchCall) -> None:
        if self._cut_tensors or self._cut_numbers:
            tensors = [node.tensor for node in call.inputs if node.tensor is not None]
            call.cuts = self._cuts_of((tensors, call.args))

    def cuts_in(
        self, nodes: Sequence[Node], names: LeafNames
    ) -> tuple[list[Note], dict[Tensor, str]]:
        """The notes on cuts that matter to this pass, and the leaves that get nothing."""
        reached = reduce(or_, (node.leaves for node in nodes), 0)
        fresh = [node.tensor for node in nodes if node.tensor is not None]
        cuts = dict.fromkeys(self._cuts_of(fresh[-1:]) if len(nodes) == 1 else ())
        cuts |= dict.fromkeys(cut for node in nodes if node.call for cut in node.call.cuts)
        notes, starved = dict[Instruction | None, Note](), dict[Tensor, str]()
        lines = {self._sources.line(node.place.site) for node in nodes} if self._loose else set()
        for cut in {**cuts, **dict.fromkeys(self._loose.values())}:
            behind = cut.leaves & ~reached & ~self._ever_reached
            lost = [leaf for leaf, bit in self._mirror.leaves() if bit & behind] if behind else []
            lost = [leaf for leaf in lost if leaf.requires_grad and leaf.grad is None]
            # Another model may be meant to be left out, as a GAN's generator is. And a number
            # that was lost sight of may only have been printed.
            is_near = cut in cuts or self._sources.line(cut.site) in lines - {""}
            if not is_near or (cut.how in _ON_PURPOSE and names.parameters):
                lost = [leaf for leaf in lost if id(leaf) in names.parameters]
            is_slip = cut in cuts and cut.how in _BY_MISTAKE
            if lost or (is_slip and cut.leaves & ~self._ever_reached):
                names.look_for(lost)
                why = f"cut by {_CUT_BY[cut.how].strip('`')}{self._sources.line(cut.site)}"
                starved |= dict.fromkeys(lost, why)
                notes[cut.site] = self._note("graph_cut", cut.site, _cut(cut, lost, names))
        return list(notes.values())[:_MOST_OF_A_KIND], starved

    def _cuts_of(self, given: Any) -> tuple[Cut, ...]:
        cuts: list[Cut] = []
        for item in found(given, _CARRIERS):
            if isinstance(item, torch.Tensor):
                cuts += self._cut_tensors.get(item, ())
            elif id(item) in self._cut_numbers:
                cuts += self._cut_numbers[id(item)][1]
        by_place = {(cut.how, cut.site): cut for cut in cuts}
        return tuple(by_place.values())

    def _mark(self, returned: Any, cuts: tuple[Cut, ...]) -> None:
        """A number is followed as the very object that it is, and a whole number not at all."""
        for item in found([returned], _CARRIERS):
            if not isinstance(item, torch.Tensor):
                self._loose |= {cut.site: cut for cut in cuts}
                if len(self._cut_numbers) < _MOST_NUMBERS_FOLLOWED:
                    self._cut_numbers[id(item)] = item, cuts
            elif item.is_floating_point() and not item.requires_grad:
                self._cut_tensors[item] = cuts

    # Gradients

    def read_grad(self, tensor: Tensor) -> None:
        if tensor.requires_grad and not tensor.is_leaf and not tensor.retains_grad:
            site, node = self._mirror.locate().site, self._mirror.node(tensor)
            name = f"`{node.name}`" if node.name else "This tensor"
            message = (
                f"{name} is not a leaf: it is computed{self._sources.line(node.place.site)}, so "
                "PyTorch leaves its `.grad` as None. Call `.retain_grad()` on it before "
                "backward(). If it is a weight, finish computing it, then call `.requires_grad_()`."
            )
            self._keep("not_leaf", site, message)

    def accumulate(self, leaves: Sequence[Node]) -> None:
        """A pass is about to add to the gradients of these leaves."""

        def is_stale(leaf: Node) -> bool:
            before, gradient = self._last_leaves.get(id(leaf.tensor)), leaf.tensor.grad  # type: ignore[union-attr]
            if not before or before.value is None or leaf.value is None or gradient is None:
                return False
            return not is_same(before.value, leaf.value) and bool(gradient.to_dense().any())

        def is_cleared(leaf: Node) -> bool:
            return id(leaf.tensor) in self._last_leaves and not is_stale(leaf)

        # A pass that also reaches another model's old gradients, as a GAN's does, is in order.
        is_same_model = all(id(leaf.tensor) in self._last_leaves for leaf in leaves)
        if is_same_model and sum(map(is_stale, leaves)) > sum(map(is_cleared, leaves)):
            message = (
                "This pass adds to gradients that an update has already used, so the next update "
                "takes the old ones again. Clear them first: `optimizer.zero_grad()`, or "
                "`w.grad = None` for each weight."
            )
            self._keep("stale_grad", self._mirror.place.site, message)
        self._last_leaves = {id(leaf.tensor): leaf for leaf in leaves}

    def finish_pass(self, outputs: Iterable[Node]) -> None:
        self._ever_reached |= reduce(or_, (node.leaves for node in outputs))
        self._cut_numbers, self._loose = {}, {}

    # PyTorch's errors

    def overwrite(self, tensors: Iterable[Tensor]) -> None:
        for tensor in tensors:
            for node in filter(None, map(self._mirror.known, (tensor, tensor._base))):
                node.overwritten = node.overwritten or self._mirror.place.site

    def blame(self, error: RuntimeError, outputs: list[Tensor]) -> None:
        """Finds the write that a backward pass tripped over, by asking for each saved value."""
        if _CHANGED not in str(error):
            return
        for grad_fn, node in self._mirror.graph_behind(outputs):
            for attribute in (a for a in dir(grad_fn) if a.startswith(("_saved_", "saved_t"))):
                if _is_lost(grad_fn, attribute):
                    inputs = node.call.inputs if node.call else []
                    suspects = [node] if "result" in attribute else [*inputs, node]
                    sites = (s.overwritten for x in suspects for s in _with_bases(x))
                    self._write = next(filter(None, sites), None)
                    return

    def explain(self, error: BaseException, site: Instruction | None) -> Note | None:
        """The cause of an error of PyTorch's that is about gradients."""
        said = str(error)
        cause = next((cause for sign, cause in _CAUSES.items() if sign in said), None)
        if cause is None:
            return None
        quoted = said.partition(": [")[0].partition(". ")[0].partition(" (")[0].rstrip(".")
        cause = cause.format(where=self._sources.line(self._write))
        message = f"PyTorch stops{self._sources.line(site)} with “{quoted}”. {cause}"
        return self._note("would_raise", self._write or site, message)

    def _keep(self, code: str, site: Instruction | None, message: str) -> None:
        if sum(kind == code for kind, _ in self.notes) < _MOST_OF_A_KIND:
            self.notes.setdefault((code, site), self._note(code, site, message))

    def _note(self, code: str, site: Instruction | None, message: str) -> Note:
        note: Note = {"code": code, "message": message}
        if span := self._sources.span(site):
            note["span"] = span
        return note


def _cut(cut: Cut, lost: list[Tensor], names: LeafNames) -> str:
    shown = ", ".join(f"`{names.of(leaf) or 'a parameter'}`" for leaf in lost[:3])
    more = f" and {len(lost) - 3} more" if lost[3:] else ""
    effect = f"no gradient at all reaches {shown}{more}" if lost else "the gradients lack this part"
    if cut.how in _ON_PURPOSE:
        cure = "Remove it, unless that part is meant not to learn."
    else:
        cure = "Keep it a tensor: use torch's own functions, and `torch.stack` for a list."
    cause = f"The graph is cut here, by {_CUT_BY[cut.how]}"
    return f"{cause}: the numbers go on to the loss as constants, so {effect}. {cure}"


def _is_lost(grad_fn: Any, attribute: str) -> bool:
    try:
        getattr(grad_fn, attribute)
    except RuntimeError as error:
        return _CHANGED in str(error)
    return False


def _with_bases(node: Node) -> Iterable[Node]:
    """The node, and those of which it may be a view."""
    yield node
    while node.is_view and node.call:
        node = node.call.inputs[0]
        yield node
