"""The drawing of a trace without the rest of it, for another style, room or fold."""

from tapewalk.explain.walkthrough import Walkthrough
from tapewalk.jobs.replies import require_steps_fit
from tapewalk.jobs.requests import TraceRequest
from tapewalk.jobs.sources import read
from tapewalk.jobs.trace import drawn, step_options_for, tracing_options, with_what_ran
from tapewalk.limits import Limits
from tapewalk.runs.run import RunError
from tapewalk.schema.drawing import DrawingReply


def drawing(request: TraceRequest, limits: Limits) -> DrawingReply:
    """The `svg` that `trace` gives for the same request, and nothing else."""
    options = tracing_options(request, limits)
    try:
        result = read(request.program, limits).run(options)
    except RunError as error:
        raise with_what_ran(error, options, request) from None
    require_steps_fit(result, limits)
    walk = Walkthrough(result, options.mode, options.parts, step_options_for(request))
    return {"svg": drawn(walk, request).svg}
