"""Finds, among a trace's steps, the edge that a wrong line stands for."""

import numpy as np

from tapewalk.engine.values import concrete
from tapewalk.runs.run import Run
from tapewalk.tutor.review.diagnosis import WrongLine
from tapewalk.tutor.review.reading import HandPass


def step_of(fault: WrongLine, hand: HandPass, traced: Run) -> int | None:
    """The trace has a tape of its own, so a node is known by its place in the text and its value.
    An edge to a constant has no step, and then the nearest before it on the line's path will do."""
    graph = hand.graph
    on_path = [link for path in fault.paths[:1] for link in reversed(path.links)]
    for link in [*filter(None, [fault.link]), *on_path, *graph.uses[fault.reading.target]]:
        for index, flow in enumerate(traced.flows):
            edge = flow.edge
            if (
                edge.position == link.position
                and traced.origins[edge.node].span == hand.spans[link.node]
                and edge.op.name == graph.edge(link).op.name
                and np.array_equal(concrete(edge.result), graph.values[link.node], equal_nan=True)
            ):
                return index_of(traced, index)
    return None


def index_of(traced: Run, flow: int) -> int:
    """The flows come after the forward steps and the seed."""
    assert traced.tape
    return len(traced.tape.records) + 1 + flow
