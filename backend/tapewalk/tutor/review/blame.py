"""Decides which lines are wrong.

It starts from the gradients that the pass ends with. If they are all right, no line is wrong,
however odd the way there. From one that is not, it goes back along the flow of data to the lines
that can explain it.
"""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from tapewalk.engine.values import Value
from tapewalk.runs.ancestors import ancestors
from tapewalk.runs.gradient_names import bare
from tapewalk.tutor.review.diagnosis import Diagnosis, WrongLine
from tapewalk.tutor.review.directions import moved_the_wrong_way
from tapewalk.tutor.review.graph import Graph
from tapewalk.tutor.review.lines import GradientLine, Reading, behind
from tapewalk.tutor.review.matching import multiple_of_true, steady_ratio
from tapewalk.tutor.review.reading import HandPass
from tapewalk.tutor.review.shortfalls import Shortfalls
from tapewalk.tutor.review.walkers import at_its_source


class Blame:
    def __init__(self, hand: HandPass, text: str) -> None:
        self.hand, self._graph = hand, hand.graph
        self._diagnosis = Diagnosis(hand)
        self.results = [self._meant(line) for line in self._last_lines()]
        """The gradients that no later line works on."""
        self.meant = {r.line: r for r in behind(self.results)[::-1]} | {
            r.line: r for r in self.results
        }
        """For each line, the reading that its users bear out."""
        self._is_flipped = any(map(self._climbs, self.results))
        self._astray = moved_the_wrong_way(hand, self.results)
        self.accepted = {result for result in self.results if self._is_accepted(result)}
        self.redeemed = self._redeemed()
        """Readings that are no true gradients, and lead to one."""
        self._shortfalls = Shortfalls(hand, self._diagnosis, self.results, text)
        self._diagnosed: dict[Reading, WrongLine | None] = {}
        self._first_of: dict[tuple[int, str], WrongLine] = {}
        found = (fault for r in self.results if r not in self.accepted for fault in self._faults(r))
        by_line = {fault.line: fault for fault in found}
        self.faults = self._without_conventions(
            sorted(by_line.values(), key=lambda f: f.line.order)
        )

    def _last_lines(self) -> Iterator[GradientLine]:
        lines, graph = self.hand.lines, self._graph
        carries_on: set[GradientLine] = set()
        replaced: set[GradientLine] = set()
        last = []
        for line in reversed(lines):
            flaws = {reading.flaw for reading in line.readings}
            is_used = not carries_on.isdisjoint(line.users)
            is_gradient = flaws - {"unmatched", "afterwork"} or (line.claim and line.claim.of)
            is_cleared = (
                line.previous and not line.sources and graph.is_zero(graph.values[line.node])
            )
            is_only_passed = line.assignment.kind == "argument" and not (line.sources or line.users)
            if "afterwork" in flaws or is_only_passed or (is_cleared and not is_used):
                continue
            if is_used or is_gradient:
                carries_on.add(line)
            if line.previous and _targets(line) & _targets(line.previous):
                replaced.add(line.previous)
            if is_gradient and line.readings and not is_used and line not in replaced:
                last.append(line)
        return reversed(last)

    def _meant(self, line: GradientLine) -> Reading:
        """`dh` may go on to hold the gradient of what `h` was made from, but of nothing else."""
        graph, claim = self._graph, line.claim
        named = [r for r in line.readings if claim and r.target in claim.of]
        updated = {update.parameter for update in self.hand.updates if line.node in update.applied}
        readings = [r for r in named if r.target in updated] or line.readings
        for reading in sorted(readings, key=lambda r: not r.is_complete(graph)):
            if reading.flaw is None and (reading in named or not (claim and claim.is_sure)):
                return reading
            is_earlier = any(reading.target in ancestors(graph.records, [r.target]) for r in named)
            if reading.flaw is None and (is_earlier or reading.target in updated):
                return reading
        return (named or line.readings)[0]

    def _climbs(self, result: Reading) -> bool:
        """`w += rate * delta`: the update undoes the sign of such a gradient."""
        value = result.value(self._graph)
        updates = (
            u for u in self.hand.updates if u.parameter == result.target and value is not None
        )
        is_step = bool(result.line and result.line.is_step)
        return not is_step and any(np.vdot(u.change(self._graph), value).real > 0 for u in updates)

    def _is_accepted(self, result: Reading) -> bool:
        graph, line = self._graph, result.line
        assert line
        if line.is_local:
            return result.scale is not None
        if result.value(graph) is None or self._is_left_unsummed(result):
            return False
        if not np.isfinite(graph.true[result.target]).all():
            return True
        if result.is_complete(graph):
            return self._is_accepted_scale(result, result.scale or 1)
        scale = None if result.scale else multiple_of_true(graph, line, result.target)
        return bool(scale and self._is_accepted_scale(result, scale))

    def _is_accepted_scale(self, result: Reading, scale: float) -> bool:
        graph, line = self._graph, result.line
        assert line
        if result.target in self._astray:
            return graph.same_ratio(scale, 1) and not line.is_step
        updates = [update for update in self.hand.updates if update.parameter == result.target]
        if self._climbs(result) or (self._is_flipped and not updates):
            scale = abs(scale)
        if line.is_step or graph.same_ratio(scale, 1) or (scale > 0 and self._rate_has_the_factor):
            return True
        for update in updates:
            is_the_step = graph.ratio(update.change(graph), result.value(graph)) in (1, -1) or (
                line.node == update.step
            )
            if (is_the_step and _worked_out(result).flaw) or (
                "delta" in bare(line.name).lower() and scale > 0
            ):
                return True
            if any(graph.same_ratio(rate, scale) for rate in update.rates(graph, line.node)):
                return scale > 1  # `w -= rate * dw / m` finishes the mean
        return False

    @cached_property
    def _rate_has_the_factor(self) -> bool:
        """Many courses leave the 2 of a square, or the size of the batch, to the learning rate.
        That shows where the loss is only worked out afterwards, or the sign is left out too."""
        graph, hand = self._graph, self.hand
        first = next((line.node for line in hand.lines if graph.records[line.node].op), 0)
        if not hand.updates or not (self._is_flipped or first < graph.start.output):
            return False
        rates = [
            steady_ratio(graph, update.change, partial(_true_gradient, update.parameter))
            for update in hand.updates
            if not graph.is_zero(graph.true[update.parameter])
        ]
        return all(rate and rate < 0 and graph.same_ratio(rate, rates[0] or 0) for rate in rates)

    def _is_left_unsummed(self, result: Reading) -> bool:
        graph, line = self._graph, result.line
        assert line
        if graph.values[line.node].size <= graph.values[result.target].size:
            return False
        return not self._reductions_of(line)

    def _is_averaged_later(self, result: Reading) -> bool:
        """It has one number for each sample, and their mean is given no name."""
        assert result.line
        sizes = (self._graph.values[node].size for node in (result.line.node, result.target))
        return next(sizes) > next(sizes) and "mean" in self._reductions_of(result.line)

    def _reductions_of(self, line: GradientLine) -> set[str]:
        """The sums and means that a later statement takes of it, as in `mean(b - db)`."""
        named = {assignment.node for assignment in self.hand.log.assignments}
        unnamed, found = {line.node}, set()
        for node, record in enumerate(self._graph.records[line.node :], line.node):
            if record.op and not unnamed.isdisjoint(record.inputs):
                found.add(record.op.name)
                unnamed.update({node} - named)
        return found & {"sum", "mean"}

    def _redeemed(self) -> set[Reading]:
        graph = self._graph
        sound = [r for r in self.meant.values() if r.scale == 1 and r.line and not r.line.is_local]
        waiting = [r for r in (*sound, *self.accepted) if not graph.is_zero(r.value(graph))]
        found = set(self.accepted)
        for reading in waiting:
            added_nothing = reading.is_copy and reading.scale == 1
            sources = [reading.paths[0].source] if added_nothing else reading.sources
            fresh = [source for source in sources if source.scale != 1 and source not in found]
            # An error that one step loses, as a sum loses what adds up to zero, is still an error.
            fresh = [s for s in fresh if s.scale or s.flaw or s.target == reading.target]
            found.update(fresh)
            waiting += fresh
        return found

    def _faults(self, result: Reading) -> list[WrongLine]:
        if result.value(self._graph) is not None and self._is_left_unsummed(result):
            assert result.line
            is_named = result.line.claim and result.line.claim.is_sure
            return (
                [WrongLine(_returned_by(result.line), result)]
                if is_named and self._is_confirmed()
                else []
            )
        if self._is_averaged_later(result):
            return []
        suspects = behind([result], lambda r: r.scale != 1 and r not in self.redeemed)
        if self._is_only_turned(result, suspects):
            return [self._turned_round(result)]
        if broken := self._broken(result, suspects):
            # What leads to nothing with a gradient's name may be no gradient at all.
            named = [r for r in suspects if r.line and r.line.claim and r.line.claim.of]
            broken = [r for r in behind(named, suspects.__contains__) if r in broken]
            found = {r: fault for r in broken if (fault := self._fault_in(r))}
            return [
                fault
                for r, fault in found.items()
                if fault.mistake
                or found.keys().isdisjoint(behind(r.sources, suspects.__contains__))
            ]
        if any(r.flaw == "afterwork" for r in suspects):
            return []
        if result.scale is None or not self._is_accepted_scale(result, result.scale):
            return self._rescaling(result, suspects)
        blamed = {fault.line for fault in self._diagnosed.values() if fault}
        is_spoilt = any(reading.line in blamed for reading in behind([result]))
        return [] if is_spoilt else self._shortfalls.behind(result)

    def _is_only_turned(self, result: Reading, suspects: list[Reading]) -> bool:
        assert result.line
        if result.target not in self._astray or any(r.line and r.line.is_local for r in suspects):
            return False
        return bool(result.scale or multiple_of_true(self._graph, result.line, result.target))

    def _turned_round(self, result: Reading) -> WrongLine:
        """The first line on the way, and on no right gradient's, that changes the sign."""
        moved = {update.parameter for update in self.hand.updates} - self._astray
        shared = {r.line for r in behind([r for r in self.results if r.target in moved])}

        def turns(reading: Reading) -> bool:
            before = next((source.scale for source in reading.sources if source.scale), 1)
            is_its_own = reading.flaw == "rescaled" and reading.line and not reading.line.is_step
            return bool(is_its_own) and (reading.scale or 0) * before < 0

        own = [r for r in behind([result]) if r.line not in shared and turns(r)]
        reading = own[0] if own else _worked_out(result)
        assert reading.line
        link = next((path.links[-1] for path in reading.paths if path.links), None)
        expected = -reading.value(self._graph)
        fault = WrongLine(reading.line, reading, "sign", link, reading.paths, expected, -1)
        return at_its_source(self.hand, fault)

    def _broken(self, result: Reading, suspects: list[Reading]) -> list[Reading]:
        """An odd line is no fault if it leads to a multiple of a true gradient, or is a piece of
        one."""
        graph = self._graph
        return [
            r
            for r in behind([result], lambda r: r in suspects and not r.is_complete(graph))
            if r.flaw == "discards" or (r.flaw == "unmatched" and not self._is_a_piece(r))
        ]

    def _is_a_piece(self, reading: Reading) -> bool:
        line = reading.line
        assert line
        return not (line.claim and line.claim.of) and self._graph.is_true_of_a_part(line.node)

    def _fault_in(self, reading: Reading) -> WrongLine | None:
        if reading not in self._diagnosed:
            assert reading.line
            statement = reading.line.assignment.span["start"], reading.line.name
            first = self._first_of.get(statement)
            if first and first.line.order < reading.line.order and not first.place:
                fault: WrongLine | None = WrongLine(
                    reading.line, reading
                )  # only the first is explained
            elif fault := self._diagnose(reading):
                self._first_of[statement] = fault = at_its_source(self.hand, fault)
            self._diagnosed[reading] = fault
        return self._diagnosed[reading]

    def _diagnose(self, reading: Reading) -> WrongLine | None:
        graph, line = self._graph, reading.line
        assert line
        if old := reading.discarded:
            links = [path.links[-1] for path in reading.paths if path.links]
            expected = old.value(graph) + reading.value(graph)
            link = links[0] if links else None
            return WrongLine(
                line, reading, "overwrite", link, reading.paths, expected, other=old.line
            )
        is_named = bool(line.claim and line.claim.of)
        is_borne_out = any(
            path.source is reading for user in line.users for r in user.readings for path in r.paths
        )
        if not (is_named or is_borne_out or line.claim) or (
            line.assignment.kind == "argument" and not line.sources
        ):
            return None
        readings = [reading] if is_named or is_borne_out else line.readings
        faults = [self._diagnosis.of_value(other) for other in readings]
        fault = next((fault for fault in faults if fault.mistake or fault.other), faults[0])
        if fault.other and fault.other.assignment.span == fault.span:
            return self._shortfalls.run_twice(fault)
        finished_by = [self.meant.get(user) for user in line.users if user.previous is line]
        is_piece = any(reading and reading.flaw == "unmatched" for reading in finished_by)
        is_unsure = not fault.mistake or line.assignment.kind == "part"
        if (is_piece or line.is_step) and is_unsure:
            return None
        if fault.mistake:
            return (
                fault
                if line.sources or self._follows_a_use(reading) or self._is_confirmed()
                else None
            )
        return fault if self._is_beyond_doubt(reading, is_borne_out) else None

    def _is_beyond_doubt(self, reading: Reading, is_borne_out: bool) -> bool:
        """For a line that no known mistake explains."""
        graph, line = self._graph, reading.line
        assert line
        is_named = line.claim and line.claim.is_sure and reading.target in line.claim.of
        if is_borne_out and line.readings[0].scale and not (self.accepted or is_named):
            return False  # it is some value's gradient, and the loss may not be the one printed
        if is_borne_out or line.local is not None:
            return self._is_confirmed() and (
                line.local is None or bool(line.users) or not graph.values[line.node].shape
            )
        if not (line.claim and line.claim.of and self._follows_a_use(reading)):
            return False
        if graph.forward.isdisjoint(ancestors(graph.records, [line.node])) and not line.sources:
            return False
        is_worked_on = any(user.node != line.node for user in line.users)
        if self.hand.is_seed_guessed or (reading.value(graph) is None and is_worked_on):
            return False
        if line.claim.is_sure:
            return self._is_confirmed() or graph.start.seed is None
        is_step = any(line.node == update.step for update in self.hand.updates)
        return reading.value(graph) is not None and not is_step and self._is_confirmed()

    def _follows_a_use(self, reading: Reading) -> bool:
        """A value has no gradient before anything is made from it."""
        assert reading.line
        uses = self._graph.uses[reading.target]
        first = self.hand.names.first_use(use.node for use in uses)
        return first <= reading.line.order

    def _is_confirmed(self) -> bool:
        """Whether some line follows the tape, so that this is a backward pass of this output."""
        return any(map(self.hand.follows_the_tape, self.hand.lines))

    def _rescaling(self, result: Reading, suspects: list[Reading]) -> list[WrongLine]:
        """The line that brought the factor in or, if others rightly make up for it, the line that
        fails to."""
        named = [r for r in suspects if r.line and (r.line.claim or r is result)]
        brought = [r for r in named if self._changes_scale(r)]
        if not any(r.line and r.line.claim and r.line.claim.of for r in suspects):
            return []
        superseded = {r.line.previous for r in brought if r.line}
        brought = [r for r in brought if r.line not in superseded]
        if not brought and result.line and result.line.claim and result.line.claim.is_on_object:
            # One rule's two mistakes may cancel on the way to another result.
            brought = [r for r in behind([result]) if self._changes_scale(r)]
        if not brought:
            shared = [r.line.assignment.span for r in self.redeemed if r.line]
            brought = [r for r in named[:1] if r.line and r.line.assignment.span not in shared]
        return [at_its_source(self.hand, self._scale_fault(brought[0]))] if brought else []

    def _changes_scale(self, reading: Reading) -> bool:
        if reading.flaw != "rescaled":
            return False
        before = next((source.scale for source in reading.sources if source.scale), 1)
        is_flip = reading.scale and self._graph.same_ratio(reading.scale, -before)
        return not (self._is_flipped and is_flip)

    def _scale_fault(self, reading: Reading) -> WrongLine:
        graph = self._graph
        fault = self._diagnosis.of_value(reading)
        is_unexplained = not (fault.mistake or fault.other)
        is_flipped_too = self._is_flipped and fault.mistake in ("factor", "sign")
        if reading.scale and (is_unexplained or is_flipped_too):
            fault.factor = abs(reading.scale) if self._is_flipped else reading.scale
            fault.mistake = "sign" if graph.same_ratio(fault.factor, -1) else "factor"
            fault.expected = reading.value(graph) / fault.factor
        return fault

    def _is_plainly_right(self, result: Reading) -> bool:
        """A parameter's gradient with the sign of the first line, which sets that of the rest."""
        claim = result.line.claim if result.line else None
        is_named = claim and claim.is_sure and result.target in claim.of
        return bool(is_named) and result.scale == 1 and not self._graph.links[result.target]

    def _without_conventions(self, faults: list[WrongLine]) -> list[WrongLine]:
        """With no loss written, its scale is the student's to choose, and so is taking the mean
        over a batch in each parameter's line."""
        scaled = [
            fault for fault in faults if fault.reading.flaw == "rescaled" and fault.reading.scale
        ]
        scaled = [
            fault for fault in scaled if fault.mistake in ("factor", "mean_unbroadcast", "sign")
        ]
        turned = {r.line for r in behind([r for r in self.results if r.target in self._astray])}
        scaled = [fault for fault in scaled if fault.line not in turned]
        if not self.hand.updates and any(self._is_plainly_right(r) for r in self.accepted):
            scaled = [fault for fault in scaled if fault.mistake != "sign"]
        if walks := [fault for fault in faults if fault.place and fault.mistake == "wrong_order"]:
            return walks[:1]  # which leaves other gradients short too
        if self._graph.start.seed is None:
            return faults
        if not self.hand.is_seed_guessed:
            lines = {fault.span["start"] for fault in scaled}
            if len(lines) < 2 or len({round(fault.reading.scale or 0, 9) for fault in scaled}) > 1:
                return faults
        return [fault for fault in faults if fault not in scaled]


def _worked_out(reading: Reading) -> Reading:
    """Where it was computed, if its own line only hands it on."""
    while reading.is_copy and reading.paths[0].source.line:
        reading = reading.paths[0].source
    return reading


def _returned_by(line: GradientLine) -> GradientLine:
    returns = (s for s in line.sources if s.node == line.node and s.assignment.kind == "return")
    return next(map(_returned_by, returns), line)


def _true_gradient(node: int, graph: Graph) -> Value:
    return graph.true[node]


def _targets(line: GradientLine) -> set[int]:
    return {reading.target for reading in line.readings}
