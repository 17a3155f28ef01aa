"""The drawing alone, for an `<img>` in course notes."""

from pydantic import BaseModel, ConfigDict, Field

from tapewalk.drawing import DrawingOptions, draw
from tapewalk.errors import TapewalkError
from tapewalk.explain.walkthrough import Walkthrough
from tapewalk.jobs.replies import require_steps_fit
from tapewalk.jobs.requests import BackwardPass, DrawingStyle, Fault, Mode, ProgramRequest
from tapewalk.jobs.sources import read
from tapewalk.jobs.trace import tracing_options
from tapewalk.limits import Limits


class GraphRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    program: str = Field(description="The program's text.", examples=["x = 2; y = 3x + x^2"])
    step: int | None = Field(
        None, ge=0, description="An index into the steps of `trace`. The finished pass by default."
    )
    output: str | None = Field(None, description="The name to differentiate.")
    backward_pass: BackwardPass = None
    style: DrawingStyle = "boxes"
    mode: Mode = "reverse"
    fault: Fault | None = Field(None, description="A deliberate bug in the backward pass.")


def graph_svg(request: GraphRequest, limits: Limits) -> str:
    """The drawing of a program at one step, as SVG."""
    options = tracing_options(
        ProgramRequest(**request.model_dump(exclude={"step", "style"})), limits
    )
    result = read(request.program, limits).run(options)
    require_steps_fit(result, limits)
    nodes, steps = Walkthrough(result, options.mode, options.parts).for_drawing()
    if request.step is not None and request.step >= len(steps):
        message = f"There is no step {request.step}: this program's last is {len(steps) - 1}."
        raise TapewalkError("bad_request", message, "Leave `step` out for the finished pass.")
    view = DrawingOptions(request.style)
    return draw(nodes, steps, result.groups, result.output_node, view=view, step=request.step).svg
