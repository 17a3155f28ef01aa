"""Judges a backward pass that is written by hand, against the tape of its own forward pass.

graph, names    the forward pass: its true gradients, and what the student calls its values
reading         each assignment, read as a sum over paths of that graph (lines, matching)
blame           back from the gradients that end up wrong, to the lines at fault
                (shortfalls, walkers)
diagnosis       which mistake gives that number
wording, mends  what to say, and what to write in its place (spelling)
rules           the rules that a program gives to operations of its own
"""

from collections.abc import Iterator
from dataclasses import replace

from tapewalk.runs.pacing import Deadline
from tapewalk.runs.program import EditableProgram
from tapewalk.runs.replay import resumed
from tapewalk.runs.run import Options, Run
from tapewalk.schema.review import ReviewReply
from tapewalk.tutor.review.diagnosis import WrongLine
from tapewalk.tutor.review.judgement import Judgement, judge
from tapewalk.tutor.review.mends import proved_mend
from tapewalk.tutor.review.report import Report
from tapewalk.tutor.review.rules import checked_rules
from tapewalk.tutor.review.steps import step_of

__all__ = ["review"]


def review(program: EditableProgram, options: Options) -> ReviewReply:
    options = replace(options, seconds_after_pass=0)
    reviewer = _Reviewer(program, options)
    run = program.run(replace(options, log=True))
    judgement = reviewer.judged(program.text, run)
    return reviewer.of_hand_pass(judgement, run) if judgement else reviewer.of_rules()


class _Reviewer:
    def __init__(self, program: EditableProgram, options: Options) -> None:
        self._program, self._options, self._clock = program, options, Deadline(options.limits)

    def judged(self, text: str, run: Run) -> Judgement | None:
        with resumed(run, self._options.limits):
            return judge(run, text, self._clock) if run.by_hand else None

    def of_hand_pass(self, judgement: Judgement, run: Run) -> ReviewReply:
        assert run.backward_passes
        number = self._options.backward_pass or run.backward_passes["count"]
        report, first_wrong = Report(judgement), None
        with resumed(run, self._options.limits):
            if judgement.faults:
                # Before the mend, while the program's own text is still the one that is compiled.
                step = step_of(judgement.faults[0], judgement.hand, self._traced(number))
                fault, mend = self._mended(judgement, judgement.faults[0])
                first_wrong = report.first_wrong(fault, step, mend)
            return {
                "ok": first_wrong is None,
                "output": {"name": run.output_name},
                "backward_pass": number,
                "lines": report.lines(),
                "gradients": report.gradients(),
                "first_wrong": first_wrong,
            }

    def _mended(self, judgement: Judgement, fault: WrongLine) -> tuple[WrongLine, str | None]:
        for suspected in _suspected(judgement, fault):
            if mend := proved_mend(judgement, suspected, self._judged_afresh):
                return suspected, mend
        return fault, proved_mend(judgement, fault, self._judged_afresh)

    def of_rules(self) -> ReviewReply:
        number = self._options.backward_pass or 1
        run = self._traced(number)
        with resumed(run, self._options.limits):
            rules = sorted(checked_rules(run, self._clock), key=lambda r: r.line["span"]["start"])
        verdicts = {rule.line["verdict"] for rule in rules} - {"unknown"}
        return {
            "ok": "wrong" not in verdicts if verdicts else None,
            "output": {"name": run.output_name},
            "backward_pass": number,
            "lines": [rule.line for rule in rules],
            "gradients": [],
            "first_wrong": next((rule.wrong for rule in rules if rule.wrong), None),
        }

    def _traced(self, number: int) -> Run:
        """The run whose steps `trace` shows."""
        options = replace(self._options, backward_pass=number, record=True, watch=True)
        return self._program.run(options)

    def _judged_afresh(self, text: str) -> Judgement | None:
        if self._clock.left() < self._clock.seconds / 3:
            return None
        return self.judged(
            text, self._program.with_text(text).run(replace(self._options, log=True))
        )


def _suspected(judgement: Judgement, fault: WrongLine) -> Iterator[WrongLine]:
    """Mistakes that no single edge shows. One is named only if undoing it makes the line right."""
    if fault.mistake == "factor" and fault.factor < 0:  # later lines may make up for its size
        flipped = -fault.reading.value(judgement.graph)
        yield replace(fault, mistake="sign", factor=-1, expected=flipped)
    elif not (fault.mistake or fault.other):
        if fault.assignment.kind == "part":
            was_written = fault.line.previous and fault.line.previous.sources
            other = fault.line.previous if was_written else None
            yield replace(fault, mistake="overwrite", other=other)
        yield replace(fault, mistake="missing_transpose", link=None, paths=(), guesses=[])
