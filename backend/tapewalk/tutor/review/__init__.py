"""Judges a backward pass that is written by hand, against the tape of its own forward pass.

graph, names    the forward pass: its true gradients, and what the student calls its values
reading         each assignment, read as a sum over paths of that graph (lines, matching)
blame           back from the gradients that end up wrong, to the lines at fault (shortfalls)
diagnosis       which mistake gives that number
wording, mends  what to say, and what to write in its place (spelling)
"""

from dataclasses import replace

from tapewalk.runs.pacing import Clock
from tapewalk.runs.program import EditableProgram
from tapewalk.runs.replay import resumed
from tapewalk.runs.run import Options, Run
from tapewalk.schema.review import ReviewReply
from tapewalk.tutor.review.judgement import Judgement, judge
from tapewalk.tutor.review.mends import proved_mend
from tapewalk.tutor.review.report import Report
from tapewalk.tutor.review.steps import step_of

__all__ = ["review"]


def review(program: EditableProgram, options: Options) -> ReviewReply:
    clock = Clock(options.limits)
    run = program.run(replace(options, log=True))

    def judged(text: str, run: Run) -> Judgement | None:
        with resumed(run, options.limits):
            return judge(run, text, clock)

    def judged_afresh(text: str) -> Judgement | None:
        if clock.left() < clock.seconds / 3:
            return None
        return judged(text, program.with_text(text).run(replace(options, log=True)))

    reply: ReviewReply = {
        "ok": None,
        "output": None,
        "backward_pass": None,
        "lines": [],
        "gradients": [],
        "first_wrong": None,
    }
    if not (judgement := judged(program.text, run)):
        return reply
    report = Report(judgement)
    with resumed(run, options.limits):
        reply["ok"], reply["output"] = not judgement.faults, {"name": run.output_name}
        reply["lines"], reply["gradients"] = report.lines(), report.gradients()
        for fault in judgement.faults[:1]:
            mend = proved_mend(judgement, fault, judged_afresh)
            traced = program.run(replace(options, record=True, watch=True))
            step = step_of(fault, judgement.hand, traced)
            reply["first_wrong"] = report.first_wrong(fault, step, mend)
    return reply
