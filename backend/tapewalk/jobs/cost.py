"""The memory and the arithmetic of a pass."""

from dataclasses import replace

from tapewalk.analysis.cost import cost_of
from tapewalk.jobs.options import options_for
from tapewalk.jobs.requests import ProgramRequest
from tapewalk.jobs.sources import read
from tapewalk.limits import Limits
from tapewalk.runs.replay import resumed
from tapewalk.schema.cost import CostReply


def cost(request: ProgramRequest, limits: Limits) -> CostReply:
    """What reverse mode would spend on this pass, beside forward mode and finite differences."""
    options = replace(options_for(request, limits), mode="reverse", record=True, watch=True)
    result = read(request.program, limits).run(options)
    with resumed(result, limits):
        return cost_of(result)
