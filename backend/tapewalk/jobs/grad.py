"""The output of a program and its derivatives."""

from dataclasses import replace
from time import monotonic

from tapewalk.errors import TapewalkError
from tapewalk.explain.faults import without_effect
from tapewalk.explain.notes import notes_on
from tapewalk.explain.notes.lookout import Lookout
from tapewalk.jobs.options import options_for
from tapewalk.jobs.replies import (
    grad_reply,
    numbers_in_grad_reply,
    require_reply_fits,
)
from tapewalk.jobs.requests import ProgramRequest
from tapewalk.language.reader import Source, read
from tapewalk.language.result import Options
from tapewalk.language.run import run
from tapewalk.limits import Limits
from tapewalk.schema.common import GradReply, Note


def grad(request: ProgramRequest, limits: Limits) -> GradReply:
    """The output and its derivatives, in full, with no drawing."""
    deadline = monotonic() + limits.timeout_seconds
    source, options = read(request.program, limits), options_for(request, limits)
    lookout = None if options.mode == "reverse" else Lookout()
    result = run(source, replace(options, observer=lookout))
    require_reply_fits(numbers_in_grad_reply(result), limits)
    if not lookout:
        notes = notes_on(result, options.mode, options.parts)
    else:
        notes = _notes_from_a_tape(source, options, deadline) if lookout.suspects(result) else []
    return grad_reply(result, notes + without_effect(request.fault, options.mode))


def _notes_from_a_tape(source: Source, options: Options, deadline: float) -> list[Note]:
    """A second run gets half of the time that is left, so that a note never costs the answer."""
    limits = replace(options.limits, timeout_seconds=(deadline - monotonic()) / 2)
    try:
        result = run(source, replace(options, record=True, limits=limits))
    except TapewalkError:  # too long for a tape, but it has its answer
        return []
    return notes_on(result, options.mode, options.parts)
