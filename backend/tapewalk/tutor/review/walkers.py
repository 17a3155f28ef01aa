"""Some engines have no rule for each operation. One line, `child.grad += local * node.grad`, serves
them all, and each operation stores its local derivatives. That line is seldom the wrong one."""

from dataclasses import replace

from tapewalk.schema.common import Span
from tapewalk.tutor.review.diagnosis import WrongLine
from tapewalk.tutor.review.graph import GraphEdge
from tapewalk.tutor.review.reading import HandPass


def at_its_source(hand: HandPass, fault: WrongLine) -> WrongLine:
    """Marks the line that supplied the wrong number, if the faulty one only passed it on."""
    if fault.place or fault.other or not (fault.link and hand.names.has_engine):
        return fault
    if _is_shared_and_sound(hand, fault, fault.link):
        return replace(fault, place=_where_stored(hand, fault, fault.link))
    return replace(fault, place=_where_handed_over(hand, fault))


def _is_shared_and_sound(hand: HandPass, fault: WrongLine, link: GraphEdge) -> bool:
    """Whether the statement serves another operation too, and does not make the mistake there."""
    graph, calls, made_in = hand.graph, hand.log.calls, hand.names.made_in
    same_statement = (line for line in hand.lines if line.assignment.span == fault.span)
    readings = (r for line in same_statement for r in line.readings[:1] if r.flaw is None)
    return any(
        calls[made_in(path.links[-1].node)].function != calls[made_in(link.node)].function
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


def _where_handed_over(hand: HandPass, fault: WrongLine) -> Span | None:
    """The rule that returned the number or the call that passed it, if the line only stores it or
    adds it to an object's gradient."""
    line, graph = fault.line, hand.graph
    if not (line.claim and line.claim.is_on_object):
        return None
    is_sum = graph.operation(line.node) == "add"
    number = graph.records[line.node].inputs[1] if is_sum else line.node
    earlier = [a for a in hand.log.assignments[: line.order] if a.node == number]
    returned = (a for a in earlier if a.kind == "return" and hand.names.claim(a))
    passed = (a for a in earlier if a.kind == "argument" and a.call == line.assignment.call)
    return next((a.span for a in (*returned, *passed)), None)
