"""A gradient is a sum over paths, of the product of the local derivatives along each.

The paths can double in number at every node. Backpropagation adds them all up in one step an edge,
because it sums what they share before it multiplies. Counting them uses the same trick.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tapewalk.engine.backward import CORRECT, Edge, dependents, newest_first, send
from tapewalk.engine.tape import Record
from tapewalk.engine.values import Value
from tapewalk.runs.replay import edges_of


@dataclass
class Paths:
    """From the node `leaf` to the node `output`."""

    records: Sequence[Record]
    leaf: int
    output: int

    def count(self) -> int:
        """A backward pass in which every local derivative is 1."""
        counts = {self.output: 1}
        for node, position in newest_first(self.records, self.output):
            record = self.records[node]
            target = record.inputs[position]
            counts[target] = counts.get(target, 0) + counts[node]
            if position == record.live[-1]:
                del counts[node]  # these numbers can run to thousands of digits
        return counts.get(self.leaf, 0)

    def backward_steps(self) -> int:
        return sum(1 for _ in newest_first(self.records, self.output))

    def each(self, seed: Value) -> Iterator[tuple[list[Edge], Value]]:
        """Each path's edges from the leaf on, and its product: the seed, sent along it alone."""
        leads_there = dependents(self.records, [self.leaf], self.output)
        if self.output == self.leaf:
            yield [], seed
        trail: list[Edge] = []
        choices = [(edges_of(self.records, self.output), seed)]
        while choices:
            edges, g = choices[-1]
            edge = next((edge for edge in edges if edge.target in leads_there), None)
            del trail[len(choices) - 1 :]
            if edge is None:
                choices.pop()
                continue
            trail.append(edge)
            product = send(edge, g, None, CORRECT, None)
            if edge.target == self.leaf:
                yield trail[::-1], product
            else:
                choices.append((edges_of(self.records, edge.target), product))


def local_derivative(edge: Edge) -> Value | None:
    """None unless the edge joins two real scalars."""
    ends = edge.result, edge.inputs[edge.position]
    if any(end.shape or np.iscomplexobj(end) for end in ends):
        return None
    return send(edge, np.float64(1), None, CORRECT, None)
