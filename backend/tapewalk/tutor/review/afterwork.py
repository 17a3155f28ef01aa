"""What is done to a finished gradient on its way to the update. It is no part of the pass."""

from tapewalk.tutor.review.graph import Graph
from tapewalk.tutor.review.lines import GradientLine, Reading


def is_afterwork(graph: Graph, reading: Reading) -> bool:
    """Clipping, weight decay, momentum and the learning rate all change a right gradient."""
    line = reading.line
    assert line
    op = graph.records[line.node].op
    if op and op.name in ("add", "subtract") and _has_weight_decay(graph, line, reading.target):
        return True
    if not reading.sources or not op:
        return False
    if op.name == "clip" or any(source.flaw == "afterwork" for source in reading.sources):
        return True
    if any(graph.links[source.target] for source in reading.sources):
        return False
    is_added = op.name in ("add", "subtract", "index_assign") and any(
        source.target == reading.target and not source.is_complete(graph)
        for source in reading.sources
    )
    is_named_otherwise = bool(line.claim and line.claim.is_sure) and all(
        source.target != reading.target for source in reading.sources
    )
    is_averaged = reading.scale and any(source.scale != 1 for source in reading.sources)
    return not (is_added or is_named_otherwise or (is_averaged and op.symbol == "/"))


def _has_weight_decay(graph: Graph, line: GradientLine, target: int) -> bool:
    """It is often added to the gradient and left out of the loss that is printed."""
    terms = [graph.values[x] for x in graph.records[line.node].inputs]
    if (
        graph.links[target]
        or graph.true[target].size < 2
        or any(x.shape != graph.true[target].shape for x in terms)
    ):
        return False
    return any(
        graph.ratio(one, graph.true[target]) and graph.ratio(other, graph.values[target])
        for one, other in (terms, reversed(terms))
    )
