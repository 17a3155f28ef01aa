"""`grad(y, x)`: the gradient of a value that is already on the tape."""

from collections.abc import Iterable
from typing import Any, Final

import numpy as np

from tapewalk.engine.backward import backward, newest_first
from tapewalk.engine.basics import add_up
from tapewalk.engine.tape import Tape, Taped
from tapewalk.engine.trees import leaves, tree_map
from tapewalk.engine.values import Box, Value, concrete, ones_like, zeros_like
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arrays import joined
from tapewalk.language.runtime.leaves import fitted
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.tensor import OWN, Library, Tensor
from tapewalk.language.runtime.trees import from_tree, to_tree
from tapewalk.libraries.rule_uses import RuleUses

_DISPUTED: Final = {"abs", "clip", "leaky_relu", "norm", "hypot", "std", "maximum", "minimum"}


def note_kinks(machine: Machine, nodes: Iterable[int]) -> None:
    """A derivative that is only printed rests on a convention as much as the output's does."""
    records = machine.recorder.records
    for record in (records[node] for node in nodes if machine.survey.imports_arrays):
        if record.op and record.op.name in _DISPUTED:
            inputs = [concrete(records[node].value) for node in record.inputs]
            if np.any((kink := record.op.kinks[0]).at(*inputs, **record.params)):
                message = f"This derivative meets a kink: {kink.convention}."
                machine.note("kink", f"{message} Other libraries may differ.")


def derived(library: Library, *operands: Any) -> Tensor:
    """What the arguments and results of a transform are like."""
    like = joined(operands)
    like.library, like.computed = library if library > OWN else max(like.library, OWN), True
    return like


def gradient_of(
    y: Any,
    x: Any,
    seed: Any = None,
    keep: bool | None = None,
    stays: bool = True,
    reached: set[int] | None = None,
) -> Any:
    """dy/dx for a tensor `x`, or a list or dict of them. The pass lands on the tape.
    Only PyTorch gives `keep`, which is its `retain_graph`, and `stays`, its `create_graph`.
    `reached` gains the positions of the tensors that get a gradient."""
    machine = current()
    output, sources = _live(convert.array(y)), tree_map(_live, to_tree(x))
    start = ones_like(output) if seed is None else convert.array(seed)
    fitted("The output's gradient", concrete(start), output)
    like = derived(OWN, y, x, seed)
    machine.roles.differentiated |= like.sources
    machine.recorder.place(machine.site)
    passes = None if machine.autograd.deriving or machine.autograd.closed_over else machine.passes
    if passes:
        passes.before_backward()
    for source in leaves(sources):
        _require_same_tape(output, source)
    first = len(machine.recorder.records)
    if not isinstance(output, Taped) or not isinstance(tape := output.handler, Tape):
        return from_tree(tree_map(zeros_like, sources), like)
    own = [source.id for source in leaves(sources) if tape.owns(source)]
    in_torch = keep is not None and tape is machine.recorder.tape
    versions = _versions(machine, output.id, own) if in_torch else {id: [id] for id in own}
    wanted = [node for nodes in versions.values() for node in nodes]
    uses = RuleUses(machine.recorder)
    with machine.autograd.in_derivative():
        found = backward(tape, output.id, start, watch=uses.watch, only=wanted, record=True)
    nodes = {n for id in found if (n := machine.recorder.node_of(tape.box(id))) is not None}
    note_kinks(machine, nodes)
    if keep is not None and in_torch:
        machine.misuse.after_backward(machine, convert.as_tensor(y), seed is not None, found, keep)
        for leaf in filter(None, map(machine.leaves.at_node.get, found)):
            leaf.trained = True
    machine.recorder.place_derivative(machine.site.span, "grad", nodes)
    uses.mark()
    if passes:
        made = range(first, len(tape.records) if stays else 0)
        passes.after_backward(
            convert.as_tensor(y), output, None if seed is None else start, found, made
        )

    def parts(source: Value) -> list[Value]:
        return [found[n] for n in versions[source.id] if n in found] if tape.owns(source) else []

    if reached is not None:
        reached |= {i for i, source in enumerate(leaves(sources)) if parts(source)}
    totals = tree_map(lambda x: add_up(parts(x) or [zeros_like(x)]), sources)
    return from_tree(totals, like)


def _versions(machine: Machine, output: int, sources: list[int]) -> dict[int, list[int]]:
    """A parameter that was updated in place is one tensor to PyTorch, and several nodes here."""
    records, at_node = machine.recorder.records, machine.leaves.at_node
    used: dict[object, set[int]] = {}
    for node, position in newest_first(records, output):
        if leaf := at_node.get(target := records[node].inputs[position]):
            used.setdefault(leaf, set()).add(target)
    return {id: sorted({id, *used.get(at_node.get(id), ())}) for id in sources}


def _live(value: Value) -> Value:
    """Opens the boxes of handlers that have finished."""
    while isinstance(value, Box) and value.handler.level == np.inf:
        value = value.value
    return value


def _require_same_tape(output: Value, source: Value) -> None:
    on_tape = isinstance(source, Taped) and isinstance(source.handler, Tape)
    inner = isinstance(output, Box) and on_tape and output.handler.level > source.handler.level
    if inner or (isinstance(source, Box) and not on_tape):
        raise TapewalkError(
            "unsupported",
            "`grad(y, x)` cannot reach this x from inside another derivative.",
            "Write y as a function of x, and use `grad(f)(x)`, which nests anywhere.",
        )
    if not (on_tape and source.handler.records[source.id].requires_grad):
        raise TapewalkError(
            "type",
            "`grad(y, x)` needs an x that is differentiated, and this one is a constant.",
            "Mark it with `x = param(…)` before computing y.",
        )
