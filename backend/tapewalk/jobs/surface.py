"""The loss on a grid of two inputs' values, for a contour plot."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from tapewalk.errors import TapewalkError
from tapewalk.jobs.options import as_name, options_for
from tapewalk.jobs.requests import ProgramRequest
from tapewalk.jobs.sources import read
from tapewalk.limits import Limits
from tapewalk.runs.pacing import Deadline, cost_of
from tapewalk.runs.replay import weighted
from tapewalk.schema.train import SurfaceReply

FEWEST_POINTS, MOST_POINTS = 7, 41  # along each side
SHARE_OF_TIME = 0.3


class Axis(BaseModel):
    model_config = ConfigDict(extra="forbid")

    input: str = Field(description="The name of a real scalar input.")
    low: float = Field(ge=-1e300, le=1e300)
    high: float = Field(ge=-1e300, le=1e300)


EXAMPLE: dict[str, Any] = {
    "program": "w = 1; b = 0\nloss = (2w + b - 3)^2",
    "x": {"input": "w", "low": -1, "high": 3},
    "y": {"input": "b", "low": -2, "high": 2},
}


class SurfaceRequest(ProgramRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [EXAMPLE]})

    x: Axis
    y: Axis


def surface(request: SurfaceRequest, limits: Limits) -> SurfaceReply:
    """The loss on a grid of two scalar inputs' values. A slow program gets a coarser grid."""
    clock = Deadline(limits)
    source = read(request.program, limits)
    options = replace(options_for(request, limits), mode="evaluate", tangents=None)
    first = source.run(replace(options, record=True))
    across, up = as_name(request.x.input), as_name(request.y.input)
    scalars = [n for n, x in first.inputs.items() if isinstance(x.value, float) and not x.counts]
    if across == up or across not in scalars or up not in scalars:
        message = "`x` and `y` must name two different inputs, each a real scalar."
        raise TapewalkError("bad_request", message)
    seed = np.ones(first.value.shape) if options.seed is None else options.seed

    def loss_at(x: float, y: float) -> float | None:
        try:
            value = source.run(replace(options, moved={across: x, up: y})).value
        except TapewalkError:
            return None
        with np.errstate(all="ignore"):
            loss = weighted(seed, value) if value.size == seed.size else math.nan
        return loss if math.isfinite(loss) else None

    affordable = math.isqrt(int(SHARE_OF_TIME * clock.seconds / cost_of(source, first)))
    side = min(MOST_POINTS, max(FEWEST_POINTS, affordable))
    xs, ys = (np.linspace(axis.low, axis.high, side) for axis in (request.x, request.y))
    losses: list[list[float | None]] = [[] for _ in ys]
    for point in clock.rounds(side**2, "Running the program on a grid", "Use a smaller program."):
        row, column = divmod(point, side)
        losses[row].append(loss_at(xs[column], ys[row]))
    return {"x": xs.tolist(), "y": ys.tolist(), "losses": losses}
