"""Deliberate bugs. Each is the real backward pass with one part swapped for a wrong one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tapewalk.engine.backward import Edge, Parts, apply_rule, sum_back
from tapewalk.engine.tape import Record
from tapewalk.engine.values import Value


def depth_first(records: Sequence[Record], output: int) -> Iterator[tuple[int, int]]:
    """Follows each edge as far as it goes, so a node passes on the first thing that it gets."""
    visited = {output}
    path = [(output, iter(records[output].live))]
    while path:
        node, positions = path[-1]
        position = next(positions, None)
        if position is None:
            path.pop()
            continue
        yield node, position
        target = records[node].inputs[position]
        if target not in visited:
            visited.add(target)
            path.append((target, iter(records[target].live)))


def keep_the_last(edge: Edge, total: Value, contribution: Value) -> Value:
    return contribution


def relu_without_mask(edge: Edge, g: Value) -> Value:
    return g if (edge.op.family, edge.op.name) == ("nn", "relu") else apply_rule(edge, g)


def other_factors_rule(edge: Edge, g: Value) -> Value:
    swapped = replace(edge, position=1 - edge.position) if edge.op.symbol == "*" else edge
    return apply_rule(swapped, g)


def average_back(edge: Edge, unsummed: Value) -> Value:
    summed = sum_back(edge, unsummed)
    return summed / (unsummed.size / summed.size) if unsummed.size > summed.size else summed


FAULTS = {
    "overwrite": Parts(accumulate=keep_the_last),
    "wrong_order": Parts(order=depth_first),
    "relu_no_mask": Parts(rule=relu_without_mask),
    "swap_operands": Parts(rule=other_factors_rule),
    "mean_unbroadcast": Parts(unbroadcast=average_back),
}
