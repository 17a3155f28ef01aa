"""Finds the steps of gradient descent on the tape. They show what a gradient is taken to mean."""

from collections.abc import Iterator
from dataclasses import dataclass

from tapewalk.engine.values import Value
from tapewalk.tutor.review.graph import Graph


@dataclass(frozen=True)
class Update:
    """`w - rate * dw`."""

    node: int
    parameter: int
    step: int
    applied: tuple[int, ...]
    """The step, and what it is a constant multiple of."""

    def rates(self, graph: Graph, gradient: int) -> Iterator[float]:
        """The numbers that the step multiplies or divides this gradient by."""
        waiting = [node for node in self.applied if node > gradient]
        for node in waiting:
            inputs = [x for x in graph.records[node].inputs if x not in self.applied]
            yield from (abs(graph.values[x]) for x in inputs if not graph.values[x].shape)
            waiting += [x for x in inputs if x > gradient]

    def change(self, graph: Graph) -> Value:
        return graph.values[self.node] - graph.values[self.parameter]


def updates_in(graph: Graph) -> list[Update]:
    records = graph.records
    # PyTorch's update works on the parameter's bare numbers, which come to the tape as a new leaf.
    leaves = {id(graph.values[leaf]): leaf for leaf in graph.leaves}
    varies = set(graph.forward)
    found = []
    for node, record in enumerate(records):
        if node in graph.forward or not record.op:
            continue
        if not varies.isdisjoint(record.inputs):
            varies.add(node)
        if record.op.symbol in ("+", "-") and len(record.inputs) == 2:
            old, step = record.inputs
            parameter = None if records[old].op else leaves.get(id(graph.values[old]))
            fits = graph.values[node].shape == graph.values[old].shape
            if parameter is not None and fits and step in varies and step not in graph.forward:
                applied = tuple(_multiples(graph, step, varies))
                found.append(Update(node, parameter, step, applied))
    return found


def _multiples(graph: Graph, node: int, varies: set[int]) -> Iterator[int]:
    while True:
        yield node
        record = graph.records[node]
        inner = [x for x in record.inputs if x in varies]
        is_product = record.op and record.op.name in ("multiply", "divide", "negative")
        if not is_product or len(inner) != 1:
            return
        node = inner[0]
