"""What PyTorch saves for a backward pass. A write spoils a saved value, and a pass frees it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Final, NamedTuple

import numpy as np

from tapewalk.engine.tape import Record
from tapewalk.engine.values import concrete
from tapewalk.language.runtime.misuse.refusals import called, would_raise
from tapewalk.language.runtime.tensor import SavedUse, Tensor
from tapewalk.ops.array import RESHAPING
from tapewalk.schema.common import Span

if TYPE_CHECKING:
    from tapewalk.language.runtime.machine import Machine

_MOST_NODES: Final = 4
RESULT: Final = -1  # in the place of an input's position

# By the engine's names. Any other operation saves only values that no program can reach.
_VIEWS: Final = RESHAPING | {"broadcast_to"}
_NOTHING: Final = _VIEWS | {
    *("add", "subtract", "negative", "sum", "mean", "cumsum", "sum_to", "trace", "mod"),
    *("stack", "concatenate", "flip", "roll", "tile", "repeat", "pad", "tril", "triu", "diag"),
    *("sign", "floor", "ceil", "round", "floor_divide", "real", "imag", "conj"),
    *("index", "index_assign", "scatter"),  # but for an index that is an array
}
_OTHER_FACTOR: Final = {"multiply", "matmul", "dot", "outer"}
_BOTH: Final = {"prod", "max", "min", "std", "norm", "logsumexp", "cumprod"}
_RESULT: Final = _BOTH | {
    *("exp", "expm1", "sigmoid", "tanh", "tan", "relu", "sqrt", "reciprocal"),
    *("softmax", "log_softmax", "inv"),
}
_INPUTS: Final = _BOTH | {
    *("sin", "cos", "sinh", "cosh", "arcsin", "arccos", "arctan", "arcsinh", "arctanh", "erf"),
    *("log", "log1p", "log2", "log10", "abs", "square", "power", "var", "clip", "maximum"),
    *("minimum", "leaky_relu", "elu", "gelu", "silu", "softplus", "mse_loss"),
    *("binary_cross_entropy", "conv1d", "conv2d"),
}


def _saved_positions(record: Record) -> Sequence[int]:
    if not record.op or not (live := record.live) or (name := record.op.name) in _NOTHING:
        return ()
    if name in _OTHER_FACTOR:
        return (1 - live[0],) if len(live) == 1 else (1, 0)
    if "ties" in record.params:  # `max` along a `dim` saves only its indices
        return ()
    if name == "divide":
        return (0, 1) if 1 in live else (1,)
    inputs = range(len(record.inputs) if name in _INPUTS else 0)
    return (*inputs, RESULT) if name in _RESULT or (name == "power" and 1 in live) else inputs


def _saves_anything(record: Record) -> bool:
    if not record.op or not record.live or record.op.family == "custom":
        return False
    if record.op.name not in _NOTHING:
        return True
    return "key" in record.params and np.ndarray in map(type, record.params["key"])


class _Write(NamedTuple):
    span: Span
    what: str
    noticed: bool
    """PyTorch counts it. It does not count one through `.data` or NumPy."""


class SavedValues:
    def __init__(self) -> None:
        self._spoilt: dict[int, _Write] = {}
        self._freed: dict[int, int] = {}
        """For each node that a pass has gone through: its line, or 0 if that freed nothing."""

    def is_used_up(self, node: int | None) -> bool:
        return node in self._freed

    def add(self, machine: Machine, operands: Sequence[Tensor], result: Tensor) -> None:
        """Tells each tensor which nodes of this operation have saved it."""
        records, node_of = machine.recorder.records, machine.recorder.node_of
        by_node = {node_of(tensor.value): tensor for tensor in operands}
        if (last := node_of(result.value)) is None or last in by_node:
            return
        # A look-alike is a few nodes, and those before the last may save its operands too.
        nodes = [last]
        for node in islice(nodes, _MOST_NODES):
            record = records[node]
            for position in record.live:
                if record.inputs[position] not in by_node:
                    nodes.append(record.inputs[position])
            for position in _saved_positions(record):
                if position != RESULT:
                    tensor = _operand_at(record.inputs[position], records, by_node, operands)
                else:
                    tensor = result if node == last else None
                if tensor:
                    _save(tensor, node, position)

    def add_derivative(self, machine: Machine, inputs: Sequence[Tensor], nodes: range) -> None:
        """The nodes of a pass with `create_graph` save its inputs too."""
        by_node = {machine.recorder.node_of(tensor.value): tensor for tensor in inputs}
        for node in nodes:
            record = machine.recorder.records[node]
            for position in _saved_positions(record):
                if position != RESULT and (tensor := by_node.get(record.inputs[position])):
                    _save(tensor, node, position)

    def spare(self, machine: Machine, old: object, new: object) -> None:
        """Call before an in-place operation stores `new` in `old`. It saves a copy of `old`."""
        if type(old) is Tensor and type(new) is Tensor:
            node, saved_uses = machine.recorder.node_of(new.value), _saved_uses(old)
            saved_uses[:] = [use for use in saved_uses if use[:2] != (node, 0)]

    def spoil(
        self, machine: Machine, tensor: Tensor, new: object = None, noticed: bool = True
    ) -> None:
        """Call before a write to `tensor`. If that stores all of `new`, its saved uses move too."""
        saved_uses, counter = _saved_uses(tensor), tensor.view.counter if tensor.view else None
        for use in saved_uses:
            same = noticed and use.counter is counter
            earlier = self._spoilt.get(use.node)
            if not (self._freed.get(use.node) or (earlier and earlier.noticed >= same)):
                write = _Write(machine.site.span, called(tensor, "a tensor"), same)
                self._spoilt[use.node] = write
        saved_uses.clear()
        if type(new) is Tensor and new.saved_uses and not new.name:
            saved_uses += [use._replace(counter=counter) for use in new.saved_uses]

    def use(self, machine: Machine, walked: Collection[int], keep: bool) -> None:
        records, freed, line = machine.recorder.records, self._freed, machine.site.span["line"]
        for node in walked:
            if earlier := freed.get(node):
                _second_pass(machine, earlier)
                break
            if write := self._spoilt.get(node):
                _spoilt(machine, write, node)
        for node in () if keep else sorted(walked):
            record = records[node]
            if not record.live:
                freed.setdefault(node, 0)
            elif not freed.get(node):
                behind = map(freed.get, map(record.inputs.__getitem__, record.live))
                freed[node] = line * (_saves_anything(record) or any(behind))


def _operand_at(
    node: int,
    records: Sequence[Record],
    by_node: Mapping[int | None, Tensor],
    operands: Sequence[Tensor],
) -> Tensor | None:
    """The one that this node is, or is a view of. One that is not on the tape became a leaf."""
    while node not in by_node and (op := records[node].op) and op.name in _VIEWS:
        node = records[node].inputs[0]
    if node in by_node:
        return by_node[node]
    numbers = concrete(records[node].value)
    return next((tensor for tensor in reversed(operands) if tensor.value is numbers), None)


def _save(tensor: Tensor, node: int, position: int) -> None:
    _saved_uses(tensor).append(
        SavedUse(node, position, tensor.view.counter if tensor.view else None)
    )


def _saved_uses(tensor: Tensor) -> list[SavedUse]:
    return tensor.view.storage.contents.saved_uses if tensor.view else tensor.saved_uses


def _second_pass(machine: Machine, earlier: int) -> None:
    would_raise(
        machine,
        "Trying to backward through the graph a second time",
        f"The pass on line {earlier} has already freed the values that this graph saved. Compute "
        "the loss again before each pass, and `.detach()` whatever one round hands to the next. "
        f"If both passes are meant, write `retain_graph=True` on line {earlier}.",
    )


def _spoilt(machine: Machine, write: _Write, node: int) -> None:
    op, span = machine.recorder.records[node].op, machine.recorder.origins[node].span
    saver = f"`{op.name}` on line {span['line']}" if op and span else "an operation"
    cause = (
        f"Line {write.span['line']} changes {write.what} in place, and {saver} saved its old "
        "numbers for the backward pass."
    )
    cure = "Make a new tensor there (`h = h + 1`, not `h += 1`), or run the backward pass first."
    if write.noticed:
        quote = (
            "one of the variables needed for gradient computation has been modified by an "
            "inplace operation"
        )
        would_raise(machine, quote, f"{cause} {cure}", write.span)
    else:
        wrong = "PyTorch does not notice, and works out a wrong gradient from the new ones."
        machine.note("differs", f"{cause} {wrong} {cure}", write.span)
