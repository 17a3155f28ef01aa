"""A backward pass written by hand, judged line by line."""

from dataclasses import replace

from tapewalk.jobs.options import options_for
from tapewalk.jobs.requests import ProgramRequest
from tapewalk.jobs.sources import read
from tapewalk.limits import Limits
from tapewalk.runs.run import Options
from tapewalk.schema.review import ReviewReply
from tapewalk.tutor.review import review as review_program


def review(request: ProgramRequest, limits: Limits) -> ReviewReply:
    """The gradients that a program works out by hand, judged against its own forward pass."""
    right = Options()
    options = replace(
        options_for(request, limits), mode=right.mode, tangents=None, parts=right.parts
    )
    return review_program(read(request.program, limits), options)
