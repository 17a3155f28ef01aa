"""A pass that has been cut out, as a program with no branches, for any mode to run."""

from contextlib import nullcontext
from dataclasses import replace

from tapewalk.engine.dispatch import no_grad
from tapewalk.engine.tape import Record
from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.language.compiler.context import Code, located
from tapewalk.language.passes.cut import PassInput
from tapewalk.language.passes.tracker import Chosen
from tapewalk.language.runtime.leaves import Leaf
from tapewalk.language.runtime.machine import Machine, Scope
from tapewalk.language.runtime.parts import Candidate
from tapewalk.language.runtime.tensor import OWN, Tensor


def replaying(chosen: Chosen) -> Code:
    """Each record of the cut gives one node, so that the ids of the two tapes agree."""
    found, cut = chosen.found, chosen.cut
    inputs = {cut.ids[node]: (n, x) for n, x in found.inputs.items() for node in x.nodes}

    def run(scope: Scope) -> None:
        machine, values = scope.machine, list[Value]()
        recorder, options = machine.recorder, machine.options
        tape, tensors = recorder.tape, dict[str, Tensor]()
        is_unchanged = options.mode in ("reverse", "evaluate") and not options.inputs
        recorder.groups += cut.groups if recorder.shown else ()
        for node, (record, origin) in enumerate(zip(cut.records, cut.origins, strict=True)):
            try:
                if node in inputs:
                    values.append(_input(machine, tensors, *inputs[node], record.value))
                elif tape and (is_unchanged or not record.op):
                    values.append(tape.append(replace(record)))
                elif is_unchanged or not record.op:
                    values.append(record.value)
                else:
                    machine.budget.step()
                    values.append(_computed(record, values, cut.records))
            except TapewalkError as error:
                raise located(error, origin.span or found.span) from None
            if tape:
                name = inputs[node][0] if node in inputs else origin.name
                group = origin.group if recorder.shown else None
                recorder.origins[node:] = [replace(origin, name=name, group=group)]
        output = cut.ids[found.output]
        if tape and found.name and output not in inputs:
            recorder.origins[output].name = found.name
        loss = Tensor(values[output], OWN, requires_grad=cut.records[output].requires_grad)
        machine.outputs.last_backward = Candidate(loss, found.name, found.span, found.seed)

    return run


def _input(
    machine: Machine, tensors: dict[str, Tensor], name: str, input: PassInput, value: Value
) -> Value:
    leaves = machine.leaves
    if tensor := tensors.get(name):
        assert tensor.leaf
        leaves.update(tensor, tensor.leaf, value, None)
        return tensor.value
    leaf = Leaf(True, None)
    if (old := input.leaf) and input.is_first_version:
        leaf.value_span, leaf.constructor, leaf.item = old.value_span, old.constructor, old.item
    tensor = tensors[name] = leaves.expect(Tensor(value, OWN), leaf)
    leaves.place(leaf, name)
    return tensor.value


def _computed(record: Record, values: list[Value], records: list[Record]) -> Value:
    assert record.op
    was_muted = not record.live and any(records[node].requires_grad for node in record.inputs)
    with no_grad() if was_muted else nullcontext():
        return record.op(*(values[node] for node in record.inputs), **record.params)
