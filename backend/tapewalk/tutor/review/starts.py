"""Where a pass by hand begins. With no loss to go by, its own first lines have to say."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Final

import numpy as np

from tapewalk.engine.tape import Record
from tapewalk.engine.values import concrete
from tapewalk.ops.core import negative
from tapewalk.runs.ancestors import ancestors
from tapewalk.runs.assignments import Assignment, Log
from tapewalk.runs.gradient_names import is_backward_function
from tapewalk.runs.run import Run
from tapewalk.tutor.review.graph import Start
from tapewalk.tutor.review.lines import fitted
from tapewalk.tutor.review.names import Names, is_loss_name

_MOST_OPENINGS: Final = 3
_MOST_VALUES: Final = 4
_MOST_NAMED_VALUES: Final = 2
_OF_A_MEASURE: Final = {"abs", "sqrt", "norm"}


def starts(run: Run, log: Log) -> Iterator[Start]:
    """One, if the program has a loss or supplies a gradient for its output. Otherwise guesses."""
    assert run.tape and run.output_node is not None
    records, output = run.tape.records, run.output_node
    forward = ancestors(records, [output])
    names = Names(run, forward, output)
    later = [
        a
        for a in log.assignments
        if a.node not in forward and np.any(concrete(records[a.node].value))
    ]

    everything = {assignment.node for assignment in log.assignments}
    residuals = (a.node for a in later if _is_a_residual(records[a.node], output, everything))
    first = next(residuals, None)
    if first is not None and not is_loss_name(run.output_name):
        # What is made from the prediction with no look at its target is only a slope.
        informed = set(records[first].inputs) - forward
        for node, record in enumerate(records):
            if not informed.isdisjoint(record.inputs):
                informed.add(node)
        later = [a for a in later if a.node in informed or not records[a.node].op]

    def fits(assignment: Assignment, node: int) -> bool:
        value, shape = concrete(records[assignment.node].value), records[node].value.shape
        return fitted(value, shape) is not None or not value.shape

    def is_computed(assignment: Assignment) -> bool:
        return not forward.isdisjoint(ancestors(records, [assignment.node]))

    is_one_number = records[output].value.size == 1
    for assignment in later:
        claim = names.claim(assignment)
        if not (claim and claim.is_sure and not claim.top and output in claim.of):
            continue
        is_a_slip = is_one_number and (is_loss_name(run.output_name) or len(claim.of) > 1)
        if fits(assignment, output) and not (is_a_slip and is_computed(assignment)):
            yield Start(output, assignment.node)
            if not is_computed(assignment):
                return
            break
    else:
        if is_one_number or is_loss_name(run.output_name):
            yield Start(output)
        if is_one_number and _is_a_loss(run, log, forward):
            return

    computed = (n for n in sorted(forward, reverse=True) if records[n].op)
    latest = [n for n in computed if n in names.first or records[n].op is not negative]
    for opening in islice(_openings(records, later, output, names, log), _MOST_OPENINGS):
        claim, value = names.claim(opening), concrete(records[opening.node].value)
        alike = [node for node in latest if fitted(value, records[node].value.shape) is not None]
        alike = [node for node in alike if node in names.first or not _is_a_minus(records[node])]
        alike.sort(key=lambda node: not (claim and node in claim.of))
        named = [node for node in alike if node in names.first]
        tried = dict.fromkeys([*named[:_MOST_NAMED_VALUES], *alike[:_MOST_VALUES]])
        yield from (Start(node, opening.node) for node in tried)
    # `error = y - p` may serve both a printed measure and the pass.
    for node in latest[:_MOST_VALUES]:
        if (op := records[node].op) and op.name == "subtract" and node in names.first:
            yield from (Start(x, node) for x in records[node].inputs if records[x].op)


def _is_a_minus(record: Record) -> bool:
    """The `-z` inside a sigmoid is no other start than `z`, and would excuse a wrong sign."""
    return record.op is not None and record.op.name == "negative"


def _openings(
    records: Sequence[Record], later: list[Assignment], output: int, names: Names, log: Log
) -> Iterator[Assignment]:
    """The lines that may hold the first gradient. One that is made from a gradient does not."""
    seen: set[int] = set()
    gradients: set[int] = set()
    named = {assignment.node for assignment in log.assignments}
    for assignment in later:
        node, claim = assignment.node, names.claim(assignment)
        is_passed = assignment.kind == "argument" and is_backward_function(
            log.calls[assignment.call].function
        )
        is_named = not claim.top if claim else is_loss_name(assignment.name)
        is_named |= not claim and _is_a_residual(records[node], output, named)
        if node not in seen and (is_passed or (is_named and node > output)):
            if gradients.isdisjoint(ancestors(records, [node])):
                yield assignment
            seen.add(node)
            gradients.update([node] if claim else [])


def _is_a_residual(record: Record, output: int, named: set[int]) -> bool:
    is_difference = record.op is not None and record.op.name == "subtract"
    return is_difference and output in record.inputs and named.issuperset(record.inputs)


def _is_a_loss(run: Run, log: Log, forward: set[int]) -> bool:
    """A mean absolute error or a root is often printed beside the gradient of a squared one."""
    assert run.tape and run.output_node is not None
    records, node = run.tape.records, run.output_node
    named = {assignment.node for assignment in log.assignments}
    if node not in named and not is_loss_name(run.origins[node].name or ""):  # as after `.item()`
        return False
    if not is_loss_name(run.output_name):  # a prediction is compared with a target of its own
        differences = (r for r in records[node:] if r.op and r.op.name == "subtract")
        return not any(node in r.inputs and (named - forward) & set(r.inputs) for r in differences)
    while (op := records[node].op) and op.name not in _OF_A_MEASURE:
        computed = [x for x in records[node].inputs if records[x].op]
        if len(computed) != 1 or op.name == "subtract":
            return True
        node = computed[0]
    return op is None
