"""Where a pass by hand begins. With no loss to go by, its own first lines have to say."""

from collections.abc import Iterator
from typing import Final

import numpy as np

from tapewalk.engine.values import concrete
from tapewalk.runs.assignments import Assignment, Log
from tapewalk.runs.gradient_names import is_backward_function
from tapewalk.runs.run import Run
from tapewalk.tutor.review.graph import Start, ancestors
from tapewalk.tutor.review.lines import fitted
from tapewalk.tutor.review.names import Names, is_loss_name

_MOST_OPENINGS: Final = 3
_MOST_VALUES: Final = 4
_OF_A_MEASURE: Final = {"abs", "sqrt", "norm"}


def starts(run: Run, log: Log) -> Iterator[Start]:
    """One, if the program has a loss or supplies a gradient for its output. Otherwise guesses."""
    assert run.tape and run.output_node is not None
    records, output = run.tape.records, run.output_node
    forward = ancestors(records, output)
    names = Names(log, forward, output)
    later = [
        a
        for a in log.assignments
        if a.node not in forward and np.any(concrete(records[a.node].value))
    ]

    def fits(assignment: Assignment, node: int) -> bool:
        value, shape = concrete(records[assignment.node].value), records[node].value.shape
        return fitted(value, shape) is not None or not value.shape

    for assignment in later:
        claim = names.claim(assignment)
        if (
            claim
            and claim.is_sure
            and not claim.top
            and output in claim.of
            and fits(assignment, output)
        ):
            is_loss = is_loss_name(run.output_name) and records[output].value.size == 1
            is_shared = len(claim.of) > 1 and records[output].value.size == 1
            if not (records[assignment.node].op and (is_loss or is_shared)):
                yield Start(output, assignment.node)
                return
    if records[output].value.size == 1:
        yield Start(output)
        if _is_a_loss(run, log, forward):
            return
    elif is_loss_name(run.output_name):
        yield Start(output)
    openings = [a for a in later if a.node > output or a.kind == "argument"]
    openings = [a for a in openings if _may_open(a, names, log)]
    latest = [node for node in sorted(forward, reverse=True) if records[node].op]
    for opening in list({a.node: a for a in reversed(openings)}.values())[::-1][:_MOST_OPENINGS]:
        claim, value = names.claim(opening), concrete(records[opening.node].value)
        alike = [node for node in latest if fitted(value, records[node].value.shape) is not None]
        alike.sort(key=lambda node: not (claim and node in claim.of))
        yield from (Start(node, opening.node) for node in alike[:_MOST_VALUES])
    for node in latest[
        :_MOST_VALUES
    ]:  # `error = y - p` may serve both a printed measure and the pass
        if (op := records[node].op) and op.name == "subtract" and node in names.first:
            yield from (Start(x, node) for x in records[node].inputs if records[x].op)


def _is_a_loss(run: Run, log: Log, forward: set[int]) -> bool:
    """A mean absolute error or a root is often printed beside the gradient of a squared one."""
    assert run.tape and run.output_node is not None
    records, node = run.tape.records, run.output_node
    if not any(assignment.node == node for assignment in log.assignments):
        return False
    if not is_loss_name(run.output_name):
        return not _has_residual(run, log, forward)
    while (op := records[node].op) and op.name not in _OF_A_MEASURE:
        computed = [x for x in records[node].inputs if records[x].op]
        if len(computed) != 1 or op.name == "subtract":
            return True
        node = computed[0]
    return op is None


def _has_residual(run: Run, log: Log, forward: set[int]) -> bool:
    """Whether the output is a prediction: a later line compares it with a target of its own."""
    assert run.tape
    records = run.tape.records
    return any(
        record.op
        and record.op.name == "subtract"
        and run.output_node in record.inputs
        and not all(x in forward for x in record.inputs)
        and any(x != run.output_node and x in named for x in record.inputs)
        for named in [{assignment.node for assignment in log.assignments}]
        for record in records[run.output_node :]
    )


def _may_open(assignment: Assignment, names: Names, log: Log) -> bool:
    claim = names.claim(assignment)
    if assignment.kind == "argument" and is_backward_function(log.calls[assignment.call].function):
        return True
    return not claim.top if claim else is_loss_name(assignment.name)
