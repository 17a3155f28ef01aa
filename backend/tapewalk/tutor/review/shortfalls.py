"""A gradient made of right contributions can still lack one, or be used before it has them all."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from tapewalk.schema.common import Span
from tapewalk.tutor.review.diagnosis import Diagnosis, WrongLine
from tapewalk.tutor.review.graph import GraphEdge
from tapewalk.tutor.review.lines import GradientLine, Reading, behind
from tapewalk.tutor.review.matching import steady_ratio
from tapewalk.tutor.review.reading import HandPass


class Shortfalls:
    def __init__(
        self, hand: HandPass, diagnosis: Diagnosis, results: Sequence[Reading], text: str
    ) -> None:
        self._hand, self._graph, self._diagnosis = hand, hand.graph, diagnosis
        self._has_constants = "requires_grad" in text
        """An engine that has this switch rightly leaves some of its objects at zero."""
        self._given: dict[int, dict[Reading, GradientLine | None]] = defaultdict(dict)
        """For each value, the gradients that were passed on from it or that it ended with, each
        with the first line that used it."""
        for reading in behind(results):
            for source in reading.sources:
                if source.target != reading.target:
                    self._given[source.target].setdefault(source, reading.line)
        for result in results:
            self._given[result.target].setdefault(result, None)
        self._faults: dict[Reading, WrongLine | None] = {}

    def behind(self, result: Reading) -> list[WrongLine]:
        graph = self._graph
        if self._is_made_up_for(result):
            return []
        chain = behind([result], lambda r: r.scale is not None and not r.is_complete(graph))
        if not any(_is_named_for_it(reading) for reading in chain):
            return []
        short = [r for r in chain if r in self._given[r.target] and not self._adds_up(r)]
        if not short:
            return []
        first = max(short, key=lambda reading: reading.target)
        if first not in self._faults:
            self._faults[first] = self._fault(first)
        return [fault] if (fault := self._faults[first]) else []

    def run_twice(self, fault: WrongLine) -> WrongLine:
        """A walk that comes to a node twice sends its gradient on twice."""
        if not (place := self._walk(fault.line)):
            return fault
        return replace(fault, mistake="wrong_order", place=place)

    def _adds_up(self, reading: Reading) -> bool:
        """Parts of a gradient may be passed on one by one, as each sample's are."""
        graph = self._graph
        node, given = reading.target, self._given[reading.target]
        alike = (r for r, user in given.items() if user or not given[reading])
        parts = {r.line.node: r for r in alike if r.line}.values()
        if not all(part.scale for part in parts):
            return True
        whole = sum(part.value(graph) / (part.scale or 1) for part in parts)
        return graph.same(whole, graph.true[node])

    def _is_made_up_for(self, result: Reading) -> bool:
        """As by `w -= rate * (dw + decay * w)`, or by another variable."""
        graph, target = self._graph, result.target
        assert result.line
        true, own = graph.true[target], result.line.node
        updates = (u for u in self._hand.updates if u.parameter == target)
        if any(steady_ratio(graph, u.change, lambda at: at.true[target]) for u in updates):
            return True
        later = (n for n, record in enumerate(graph.records[own:], own) if own in record.inputs)
        sums = (graph.values[node] for node in later if graph.values[node].shape == true.shape)
        if not graph.is_zero(true) and any(graph.same(value, true) for value in sums):
            return True
        return any(r.is_complete(graph) and not user for r, user in self._given[target].items())

    def _fault(self, reading: Reading) -> WrongLine | None:
        graph, line, user = self._graph, reading.line, self._given[reading.target][reading]
        assert line
        expected = graph.true[reading.target] * (reading.scale or 1)
        missing = self._diagnosis.missing(reading)
        link = missing[0].links[-1] if missing else None
        later = [
            other.line
            for other in self._diagnosis.holders(reading.target)
            if user and other.line and other.line.order > user.order and other.is_complete(graph)
        ]
        if user and later:
            place = self._walk(user) if line.claim and line.claim.is_on_object else None
            return WrongLine(
                line, reading, "wrong_order", link, missing, expected, other=user, place=place
            )
        mistake = "missing_contribution" if missing else None
        fault = WrongLine(
            self._written(reading, link),
            reading,
            mistake,
            link,
            missing,
            expected,
        )
        fault.other = self._diagnosis.spare(reading) if missing else None
        return self._in_engine(fault, user) if line.claim and line.claim.is_on_object else fault

    def _written(self, reading: Reading, missing: GraphEdge | None) -> GradientLine:
        """The line that worked it out, and not one that only hands it on. But a function answers
        only for the uses that its forward twin made."""
        made_in, last = self._hand.names.made_in, reading.line
        while reading.is_copy and reading.paths[0].source.line:
            reading = reading.paths[0].source
        assert last and reading.line
        sent = [path.links[-1].node for path in reading.paths if path.links]
        is_inside = reading.line.assignment.call != last.assignment.call
        is_not_its_job = (
            is_inside and sent and missing and made_in(sent[0]) != made_in(missing.node)
        )
        return last if is_not_its_job else reading.line

    def _in_engine(self, fault: WrongLine, user: GradientLine | None) -> WrongLine | None:
        """An object's last line may be its constructor's, and the fault is in a rule."""
        graph = self._graph
        if fault.reading.target == graph.start.output:
            place = self._walk(user) if user else None
            return replace(fault, place=place) if place else fault
        if self._has_constants and graph.is_zero(fault.reading.value(graph)):
            return None
        source = fault.paths[0].source if fault.paths else None
        if not (source and fault.link):
            return fault
        holders = [r.line for r in self._diagnosis.holders(source.target) if r.line]
        rule = [
            u
            for holder in holders
            for u in holder.users
            if u.assignment.variable != holder.assignment.variable
        ]
        if rule:
            return replace(fault, line=rule[-1]) if self._walk(rule[-1]) else fault
        has_walked = any(self._walk(line) for line in self._hand.lines if line.sources)
        place = self._hand.spans[fault.link.node]
        return replace(fault, place=place) if has_walked and place else None

    def _walk(self, line: GradientLine) -> Span | None:
        """The call by which an engine runs one rule after another."""
        calls = self._hand.log.calls
        with_rules = {other.assignment.call for other in self._hand.lines if other.sources}
        rules_run = Counter(span["start"] for call in with_rules if (span := calls[call].span))
        call = calls[line.assignment.call]
        outer = calls[call.parent or 0]
        if call.span and rules_run[call.span["start"]] > 1:
            return call.span
        is_recursive = call.function == outer.function
        return call.span if is_recursive else None


def _is_named_for_it(reading: Reading) -> bool:
    claim = reading.line.claim if reading.line else None
    return bool(
        claim
        and reading.target in claim.of
        and (claim.is_sure or (reading.line and reading.line.assignment.kind != "return"))
    )
