"""Judges one logged run: a verdict for each gradient line, and the faults among them."""

from collections.abc import Iterator
from functools import cached_property

from tapewalk.errors import TapewalkError
from tapewalk.runs.pacing import Deadline
from tapewalk.runs.run import Run
from tapewalk.schema.review import Verdict
from tapewalk.tutor.review.blame import Blame
from tapewalk.tutor.review.graph import Graph, Start
from tapewalk.tutor.review.lines import GradientLine, Reading, behind
from tapewalk.tutor.review.reading import HandPass
from tapewalk.tutor.review.starts import starts


class Judgement:
    def __init__(self, hand: HandPass, text: str) -> None:
        self.hand, self.graph, self.text = hand, hand.graph, text
        self._blame = Blame(hand, text)
        self.faults, self.results = self._blame.faults, self._blame.results

    def reading(self, line: GradientLine) -> Reading | None:
        return self._blame.meant.get(line) or next(iter(line.readings), None)

    @cached_property
    def verdicts(self) -> dict[GradientLine, Verdict]:
        """Lines that are not gradients, such as the pieces of a long product, have none."""
        wrong = {fault.line for fault in self.faults if not fault.place}
        spoilt = {fault.reading.line for fault in self.faults}
        needed = {r.line for r in behind([r for r in self.results if r.line and r.line.claim])}
        found: dict[GradientLine, Verdict] = {}
        for line in self.hand.lines:
            reading = self.reading(line)
            inherits = not spoilt.isdisjoint(line.sources)
            verdict = "wrong" if line in wrong else self._verdict(line, reading, inherits)
            if inherits and verdict != "right":
                spoilt.add(line)
            is_gradient = verdict != "unknown" and (line.claim or line in needed or line.sources)
            if (
                verdict == "wrong"
                or is_gradient
                or (line.claim and line.claim.of and (line.sources or line.users))
            ):
                found[line] = verdict
        found = {
            line: verdict
            for line, verdict in found.items()
            if line.assignment.kind != "argument" or verdict == "wrong"
        }
        if not self.faults and not any(
            verdict == "right" and self.hand.follows_the_tape(line)
            for line, verdict in found.items()
        ):
            return {}
        return found

    def _verdict(self, line: GradientLine, reading: Reading | None, inherits: bool) -> Verdict:
        if reading is None or reading.flaw == "afterwork":
            return "unknown"
        if reading in self._blame.accepted or (reading.scale == 1 and line.is_local):
            return "right"
        if reading.scale == 1 and (not inherits or reading.is_complete(self.graph)):
            return "right"
        if reading in self._blame.redeemed:
            is_finished = any(user.previous is line for user in line.users)
            return "right" if reading.flaw != "unmatched" or is_finished else "unknown"
        if reading.flaw == "unmatched":
            finished = (self.reading(user) for user in line.users if user.previous is line)
            return "right" if any(r and r.scale for r in finished) and not inherits else "unknown"
        if inherits:
            return "carried_over"
        return "right" if reading.scale and self.hand.is_seed_guessed else "unknown"

    @property
    def merit(self) -> tuple[int, int]:
        """How well this way of starting explains the student's lines."""
        followed = [v for line, v in self.verdicts.items() if self.hand.follows_the_tape(line)]
        doubts = sum(verdict in ("wrong", "unknown") for verdict in self.verdicts.values())
        return followed.count("right") - len(self.faults), -doubts


def judge(run: Run, text: str, clock: Deadline) -> Judgement | None:
    """The judgement that is kindest to the student, of those that the program leaves open."""
    best = None
    for judgement in _judgements(run, text, clock):
        if judgement.verdicts and (best is None or judgement.merit > best.merit):
            best = judgement
            if set(best.verdicts.values()) == {"right"} and not best.faults:
                break
    return best


def _judgements(run: Run, text: str, clock: Deadline) -> Iterator[Judgement]:
    if not (run.tape and run.log and run.output_node is not None):
        return
    named = {assignment.node for assignment in run.log.assignments}

    def judged(start: Start, side: int) -> Judgement:
        assert run.tape
        return Judgement(HandPass(Graph(run.tape.records, start, named, side), run, clock), text)

    for start in starts(run, run.log):
        try:
            yield (first := judged(start, 0))
            if any(map(first.graph.is_at_a_kink, first.graph.true)):
                yield from (judged(start, side) for side in (-1, 1))
        except TapewalkError as error:
            if error.code != "missing_rule":
                raise
