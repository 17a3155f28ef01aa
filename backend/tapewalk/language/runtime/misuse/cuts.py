"""The note `graph_cut`: a tracked value leaves the graph, and then feeds a loss.

Each place that cuts has a bit in `Tensor.sources`, which results inherit.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Final

from tapewalk.engine.backward import newest_first
from tapewalk.engine.values import concrete
from tapewalk.language.runtime.misuse.refusals import is_tracked
from tapewalk.language.runtime.tensor import Tensor
from tapewalk.schema.common import Span

if TYPE_CHECKING:
    from tapewalk.language.runtime.leaves import Leaf
    from tapewalk.language.runtime.machine import Machine

_KEEP_THE_TENSOR: Final = "Compute the loss with the tensor itself, and with `torch` functions."
_CURES: Final = {
    "`torch.tensor`": "Use the tensor itself, and join several with `torch.stack`.",
    "`.item()`": _KEEP_THE_TENSOR,
    "`.tolist()`": _KEEP_THE_TENSOR,
    "`float`": _KEEP_THE_TENSOR,
    "`math`": _KEEP_THE_TENSOR,
    "`.detach()`": "Leave `.detach()` out.",
    "`.data`": "Leave `.data` out.",
    "`no_grad`": "Move this line out of the `no_grad` block.",
    "a new leaf": "Use the tensor itself: it already requires grad.",
}
_ON_PURPOSE: Final = ("`.detach()`", "`.data`", "`no_grad`", "a new leaf")


@dataclass(eq=False)
class Cut:
    by: str
    span: Span
    bit: int
    parameters: list[Leaf]
    """Those that the value came from."""
    on_purpose: bool
    """It may well be meant, so it counts only if a parameter gets no gradient at all."""
    node: int = 0
    """The latest that was cut there."""
    feeds_loss: bool = False

    @property
    def cure(self) -> str:
        return _CURES[self.by]


@dataclass
class Cuts:
    _cuts: dict[tuple[int, int], Cut] = field(default_factory=dict)
    _bits: int = 0
    why_no_gradient: dict[str, str] = field(default_factory=dict)
    """For each parameter that a cut has left with none."""

    def add(self, machine: Machine, sources: Sequence[Tensor], result: Tensor, by: str) -> bool:
        """`result` has the numbers of `sources` without their graph. False if that loses none."""
        tracked = (tensor for tensor in sources if is_tracked(machine, tensor))
        found = (machine.recorder.node_of(tensor.value) for tensor in tracked)
        nodes = [n for n in found if n is not None and not machine.misuse.saved.is_used_up(n)]
        if not nodes:
            return False
        span = machine.site.span
        if (cut := self._cuts.get(place := (span["start"], span["end"]))) is None:
            behind = [*dict.fromkeys(_parameters_behind(machine, nodes))]
            cut = Cut(by, span, machine.leaves.new_source(), behind, by in _ON_PURPOSE)
            self._cuts[place] = cut
            self._bits |= cut.bit
        cut.node = nodes[0]
        result.sources |= cut.bit
        return True

    def carry_into_leaf(self, machine: Machine, sources: int, leaf: Tensor) -> None:
        """A new parameter may be made of another's numbers on purpose."""
        for cut in self._among(sources):
            cut.on_purpose = True
            if machine.recorder.records[cut.node].op:
                leaf.sources |= cut.bit

    def find_edges(self, machine: Machine, operands: Sequence[Tensor], result: Tensor) -> None:
        """Marks the constants by which cut values have just come back onto the tape."""
        recorder = machine.recorder
        if result.sources & self._bits and (last := recorder.node_of(result.value)) is not None:
            for tensor in operands:
                for cut in self._among(tensor.sources):
                    for node in recorder.records[last].inputs:
                        record = recorder.records[node]
                        if not record.op and concrete(record.value) is concrete(tensor.value):
                            recorder.origins[node].cut_from = cut.node

    def reached(self, machine: Machine, loss: Tensor) -> Cut | None:
        """Call at a backward pass. Gives the first cut on the way to its loss."""
        cuts = self._among(loss.sources)
        for cut in cuts:
            cut.feeds_loss = True
        return cuts[0] if cuts else None

    def finish(self, machine: Machine) -> None:
        for cut in (cut for cut in self._cuts.values() if cut.feeds_loss):
            untrained = (leaf.name or "" for leaf in cut.parameters if not leaf.trained)
            starved = [name for name in untrained if name not in self.why_no_gradient]
            for name in starved:
                self.why_no_gradient[name] = (
                    f"cut by {cut.by.strip('`')} on line {cut.span['line']}"
                )
            if starved:
                effect = f"no gradient at all reaches {_listed(starved)}"
            elif cut.parameters and not cut.on_purpose:
                names = [leaf.name or "" for leaf in cut.parameters]
                effect = f"the gradient of {_listed(names)} lacks this part"
            else:
                continue
            cause = (
                f"The graph is cut here, by {cut.by}: the numbers go on to the loss as constants"
            )
            machine.note("graph_cut", f"{cause}, so {effect}. {cut.cure}", cut.span)

    def _among(self, sources: int) -> list[Cut]:
        if not sources & self._bits:
            return []
        return [cut for cut in self._cuts.values() if cut.bit & sources]


def _parameters_behind(machine: Machine, nodes: list[int]) -> Iterator[Leaf]:
    records, seen = machine.recorder.records, set[int]()
    for last in nodes:
        if last not in seen:
            edges = newest_first(records, last) if records[last].op else ()
            seen |= {last, *(records[node].inputs[position] for node, position in edges)}
    for node in sorted(seen):
        if (leaf := machine.leaves.at_node.get(node)) and leaf.marked and leaf.name:
            yield leaf


def _listed(names: list[str]) -> str:
    shown = ", ".join(f"`{name[:80]}`" for name in names[:3])
    return shown if len(names) <= 3 else f"{shown} and {len(names) - 3} more"
