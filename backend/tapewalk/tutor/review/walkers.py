"""Some engines have no rule for each operation. One line, `child.grad += local * node.grad`, serves
them all, and each operation stores its local derivatives. That line is seldom the wrong one."""

from dataclasses import replace

from tapewalk.schema.common import Span
from tapewalk.tutor.review.diagnosis import WrongLine
from tapewalk.tutor.review.graph import GraphEdge
from tapewalk.tutor.review.reading import HandPass


def at_its_source(hand: HandPass, fault: WrongLine) -> WrongLine:
    """Marks the line that supplied the wrong number, if the faulty one only passed it on."""
    link = fault.link or next(iter(hand.graph.uses[fault.reading.target]), None)
    if fault.place or fault.other or not (link and hand.names.has_engine):
        return fault
    if _serves_another_operation(hand, fault, link):
        return replace(fault, place=_where_stored(hand, fault, link) if fault.link else None)
    return replace(fault, place=_where_passed(hand, fault))


def _serves_another_operation(hand: HandPass, fault: WrongLine, link: GraphEdge) -> bool:
    """Whether the same statement does the chain rule's work for an operation of another kind."""
    graph, calls, made_in = hand.graph, hand.log.calls, hand.names.made_in
    own = calls[made_in(link.node)].function
    same_statement = (line for line in hand.lines if line.assignment.span == fault.span)
    readings = (r for line in same_statement for r in line.readings[:1] if r.flaw is None)
    return any(
        calls[made_in(path.links[-1].node)].function != own
        and (fault.mistake != "forgot_upstream" or (path.source.value(graph) != 1).any())
        for reading in readings
        for path in reading.paths
        if path.links
    )


def _where_stored(hand: HandPass, fault: WrongLine, link: GraphEdge) -> Span | None:
    """The operation's last statement that holds one of the numbers that the line read."""
    call, read = hand.names.made_in(link.node), {read.node for read in fault.assignment.reads}
    own = (a for a in reversed(hand.log.assignments) if a.call == call and a.kind != "argument")
    return next((a.span for a in own if a.node in read), hand.spans[link.node])


def _where_passed(hand: HandPass, fault: WrongLine) -> Span | None:
    """The call, if the line does no more than add an argument to its gradient."""
    own, graph = fault.assignment, hand.graph
    added = graph.records[own.node].inputs if graph.operation(own.node) == "add" else ()
    arguments = (a for a in hand.log.assignments if a.call == own.call and a.kind == "argument")
    return next((a.span for a in arguments if a.node in added[1:]), None)
