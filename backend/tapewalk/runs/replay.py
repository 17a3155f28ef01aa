"""Runs a finished tape again, with other values at some of its leaves."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from tapewalk.engine.backward import Edge
from tapewalk.engine.budget import within
from tapewalk.engine.forward import Dual, Forward
from tapewalk.engine.rules import using_rules
from tapewalk.engine.tape import Record
from tapewalk.engine.values import Value
from tapewalk.limits import Limits
from tapewalk.runs.run import Run


@contextmanager
def resumed(result: Run, limits: Limits) -> Iterator[None]:
    """The rules and limits that the program ran under, for more work on its tape."""
    with within(limits), using_rules(result.rules), np.errstate(all="ignore"):
        yield


def replay(
    records: Sequence[Record],
    leaves: Mapping[int, Value],
    outputs: Sequence[int],
    *,
    through_stops: bool = False,
) -> list[Value]:
    """The new values of `outputs`. Branches, masks and indices stay as they were recorded.

    A change travels only along the edges that a gradient does, unless `through_stops`.
    """
    changed = dict(leaves)
    for node in range(min(leaves, default=0), max(outputs, default=-1) + 1):
        record = records[node]
        positions = range(len(record.inputs)) if through_stops else record.live
        moved = [position for position in positions if record.inputs[position] in changed]
        if record.op and moved:
            inputs = [records[id].value for id in record.inputs]
            for position in moved:
                inputs[position] = changed[record.inputs[position]]
            changed[node] = record.op(*inputs, **record.params)
    return [changed.get(node, records[node].value) for node in outputs]


def forward_pass(
    records: Sequence[Record], leaf: int, tangent: Value, outputs: Sequence[int]
) -> list[Value]:
    """The tangents of `outputs`, by dual numbers."""
    with Forward() as forward:
        results = replay(records, {leaf: Dual(forward, records[leaf].value, tangent)}, outputs)
    return [forward.tangent_of(result) for result in results]


def edges_of(records: Sequence[Record], node: int) -> Iterator[Edge]:
    """The ways back from a node, in operand order."""
    record = records[node]
    inputs = [records[id].value for id in record.inputs]
    for position in record.live:
        assert record.op
        target = record.inputs[position]
        yield Edge(node, position, target, record.op, record.value, inputs, record.params)


def unit_at(like: Value, element: int, unit: complex = 1) -> Value:
    """Zeros in the shape of `like`, with `unit` at one element, counted in reading order."""
    direction = np.zeros(like.shape, np.result_type(like, unit))
    direction.flat[element] = unit
    return direction[()]


def units_of(value: Value) -> tuple[complex, ...]:
    """The directions in which one element can move."""
    return (1, 1j) if np.iscomplexobj(value) else (1,)


def weighted(weights: Value, value: Value) -> float:
    """The one real number whose gradient a backward pass gives when it starts from `weights`."""
    return float(np.vdot(weights, value).real)
