"""The gradients beside central differences."""

from dataclasses import replace

from tapewalk.analysis.check.differences import random_weights
from tapewalk.analysis.check.report import CheckReport
from tapewalk.engine.backward import CORRECT
from tapewalk.jobs.options import options_for, require_derivatives
from tapewalk.jobs.replies import (
    numbers_in,
    numbers_in_inputs,
    require_reply_fits,
)
from tapewalk.jobs.requests import ProgramRequest
from tapewalk.jobs.sources import read
from tapewalk.limits import Limits
from tapewalk.runs.encoding import to_json
from tapewalk.runs.pacing import Deadline
from tapewalk.runs.replay import resumed
from tapewalk.schema.check import CheckReply


def check(request: ProgramRequest, limits: Limits) -> CheckReply:
    """The gradients beside central differences."""
    require_derivatives(request, "check")
    clock = Deadline(limits)
    source, options = read(request.program, limits), options_for(request, limits)
    if options.mode == "forward":
        source.run(options)  # so that an error is the one that forward mode gives
    right = replace(options, mode="reverse", tangents=None, parts=CORRECT)
    base = source.run(right)
    require_reply_fits(2 * numbers_in_inputs(base) + numbers_in([base.value]), limits)
    if options.seed is None and base.value.shape:
        # Under a bare sum, a rule that forgets or shuffles its gradient would pass.
        base = source.run(replace(right, seed=random_weights(base.value)))
    asked = base
    if options.mode == "effects" or (options.mode == "reverse" and request.fault):
        asked = source.run(replace(options, seed=base.seed))
    with resumed(base, limits):
        reply = CheckReport(source, options, base, asked, clock).write(request.fault)
    nudged = any(input["checked"] for input in reply["inputs"].values())
    movable = any(input.value.size for input in base.inputs.values() if not input.counts)
    if reply["ok"] and movable and not nudged:
        what = "Checking even one element, by two more runs of this program, would take too long."
        raise limits.exceeded("timeout_seconds", what, "Check a smaller version of it.")
    if base.value.shape:
        reply["weights"] = to_json(base.seed)
    return reply
