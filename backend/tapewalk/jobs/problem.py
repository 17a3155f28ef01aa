"""A practice program."""

from itertools import count

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from tapewalk.jobs.sources import read
from tapewalk.limits import Limits
from tapewalk.runs.run import Options
from tapewalk.schema.practice import ProblemReply
from tapewalk.tutor.problems import LEVELS, problem_lines


class ProblemRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    number: int = Field(1, ge=0, le=2**53, description="Any whole number, such as a student's.")
    level: int = Field(
        1, ge=min(LEVELS), le=max(LEVELS), description="From chains to recurrent cells."
    )


def problem(request: ProblemRequest, limits: Limits) -> ProblemReply:
    """A program to work by hand. A number and a level give the same one in every release."""
    lines = problem_lines(request.number, request.level)
    names = [line.partition(" = ")[0] for line in lines[:-1] if "const(" not in line]
    return {
        "number": request.number,
        "level": request.level,
        "topic": LEVELS[request.level][0],
        "program": "\n".join(lines) + "\n",
        "ask": names[::-1],
        "next": next(n for n in count(request.number + 1) if _has_a_slope(n, request.level)),
    }


def _has_a_slope(number: int, level: int) -> bool:
    run = read("\n".join(problem_lines(number, level)), Limits()).run(Options())
    return any(np.any(np.abs(g) > 1e-9) for g in (run.gradients or {}).values() if g is not None)
