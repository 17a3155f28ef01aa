"""Reverse mode: walk the tape from the output to the inputs, one edge at a time.

On each edge three things happen. The operation's rule turns its result's gradient into a
contribution. A contribution that was broadcast is summed back to the input's shape. Then it is
added to the input's running gradient.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush

from tapewalk.engine.basics import add, real_part, sum_to
from tapewalk.engine.op import Op, Params
from tapewalk.engine.rules import rule_for
from tapewalk.engine.tape import Record, Tape
from tapewalk.engine.values import Value, as_value, is_complex


@dataclass(slots=True)
class Edge:
    """The way back from `node` to `target`, which is its input number `position`."""

    node: int
    position: int
    target: int
    op: Op
    result: Value
    inputs: Sequence[Value]
    params: Params


@dataclass(slots=True)
class Flow:
    """What happened on one edge, for whoever is watching."""

    edge: Edge
    gradient: Value  # of `edge.node`
    unsummed: Value  # straight from the rule
    contribution: Value  # in the target's shape
    total: Value  # the target's running gradient afterwards


def newest_first(records: Sequence[Record], output: int) -> Iterator[tuple[int, int]]:
    """Each edge as (node, position). A node's users all come after it on the tape, so by the
    time it is reached, its gradient is complete."""
    waiting, seen = [-output], {output}  # a heap gives its smallest item, so the ids are negated
    while waiting:
        entry = records[node := -heappop(waiting)]
        for position in entry.live:
            if (target := entry.inputs[position]) not in seen:
                seen.add(target)
                heappush(waiting, -target)
            yield node, position


def apply_rule(edge: Edge, g: Value) -> Value:
    rule = rule_for(edge.op, "reverse")
    return rule.vjp(edge.position, g, edge.result, edge.inputs, edge.params)


def sum_back(edge: Edge, unsummed: Value) -> Value:
    return sum_to(unsummed, edge.inputs[edge.position].shape)


def add_to_total(edge: Edge, total: Value, contribution: Value) -> Value:
    return add(total, contribution)


@dataclass(frozen=True)
class Parts:
    """The moving parts of a backward pass. A deliberate bug is one of them swapped out."""

    order: Callable[[Sequence[Record], int], Iterator[tuple[int, int]]] = newest_first
    rule: Callable[[Edge, Value], Value] = apply_rule
    unbroadcast: Callable[[Edge, Value], Value] = sum_back
    accumulate: Callable[[Edge, Value, Value], Value] = add_to_total


CORRECT = Parts()
Watcher = Callable[[Flow], object]


def send(edge: Edge, g: Value, total: Value | None, parts: Parts, watch: Watcher | None) -> Value:
    """Passes the gradient `g` along one edge, and returns the target's new total."""
    unsummed = parts.rule(edge, g)
    if is_complex(unsummed) and not is_complex(edge.inputs[edge.position]):
        unsummed = real_part(unsummed)  # a real input cannot move in the imaginary direction
    contribution = parts.unbroadcast(edge, unsummed)
    total = contribution if total is None else parts.accumulate(edge, total, contribution)
    if watch:
        watch(Flow(edge, g, unsummed, contribution, total))
    return total


def backward(
    tape: Tape,
    output: int,
    seed: Value,
    *,
    parts: Parts = CORRECT,
    watch: Watcher | None = None,
    only: Collection[int] | None = None,
    record: bool = False,
) -> dict[int, Value]:
    """The gradient of each node that `output` reaches. A node that is missing was not reached.

    `only` keeps to the edges that lead to those nodes. With `record` the rules get boxes in place
    of numbers, so this pass lands on the tape too and can be differentiated in turn.
    """
    records = tape.records
    wanted = None if only is None else dependents(records, only, output)
    gradients = {output: as_value(seed)}
    current, result, inputs = -1, None, []
    for node, position in parts.order(records, output):
        entry = records[node]
        target = entry.inputs[position]
        if entry.op is None or (wanted is not None and target not in wanted):
            continue
        if node != current:
            current, result = node, tape.box(node) if record else entry.value
            inputs = [tape.box(id) if record else records[id].value for id in entry.inputs]
        edge = Edge(node, position, target, entry.op, result, inputs, entry.params)
        gradients[target] = send(edge, gradients[node], gradients.get(target), parts, watch)
    return gradients


def dependents(records: Sequence[Record], sources: Collection[int], last: int) -> set[int]:
    """`sources`, and the nodes up to `last` that a gradient flows back from to one of them."""
    found = set(sources)
    for node in range(min(sources, default=last), last + 1):
        if any(records[node].inputs[position] in found for position in records[node].live):
            found.add(node)
    return found
