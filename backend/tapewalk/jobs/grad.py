"""The output of a program and its derivatives."""

import math
from dataclasses import replace
from time import monotonic

from tapewalk.errors import TapewalkError
from tapewalk.explain.notes import notes_on
from tapewalk.explain.notes.monitor import Monitor
from tapewalk.jobs.options import options_for
from tapewalk.jobs.replies import (
    grad_reply,
    numbers_in_grad_reply,
    require_reply_fits,
)
from tapewalk.jobs.requests import ProgramRequest
from tapewalk.jobs.sources import read
from tapewalk.limits import Limits
from tapewalk.runs.program import Program
from tapewalk.runs.run import Options
from tapewalk.schema.common import GradReply, Note
from tapewalk.tutor.faults import without_effect


def grad(request: ProgramRequest, limits: Limits) -> GradReply:
    """The output and its derivatives, in full, with no drawing."""
    deadline = monotonic() + limits.timeout_seconds
    source, options = read(request.program, limits), options_for(request, limits)
    options = replace(options, seconds_after_pass=math.inf)
    monitor = None if options.mode == "reverse" else Monitor()
    result = source.run(replace(options, observer=monitor))
    require_reply_fits(numbers_in_grad_reply(result), limits)
    if not monitor:
        notes = notes_on(result, options.mode, options.parts)
    else:
        notes = _notes_from_a_tape(source, options, deadline) if monitor.suspects(result) else []
    return grad_reply(result, notes + without_effect(request.fault, options.mode))


def _notes_from_a_tape(source: Program, options: Options, deadline: float) -> list[Note]:
    """A second run gets half of the time that is left, so that a note never costs the answer."""
    limits = replace(options.limits, timeout_seconds=(deadline - monotonic()) / 2)
    try:
        result = source.run(replace(options, record=True, limits=limits))
    except TapewalkError:  # too long for a tape, but it has its answer
        return []
    return notes_on(result, options.mode, options.parts)
