"""A program or its backward pass, as text to take away."""

from dataclasses import replace
from typing import Literal

from pydantic import ConfigDict, Field

from tapewalk.drawing import draw
from tapewalk.errors import TapewalkError
from tapewalk.explain.walkthrough import Walkthrough
from tapewalk.export import SCRIPTS, SOLUTIONS
from tapewalk.export.solution import SolutionOptions
from tapewalk.jobs.options import options_for
from tapewalk.jobs.replies import require_steps_fit
from tapewalk.jobs.requests import GradientNotation, ProgramRequest
from tapewalk.jobs.sources import read
from tapewalk.limits import Limits
from tapewalk.runs.replay import resumed
from tapewalk.runs.run import Options, Run
from tapewalk.schema.export import ExportReply


class ExportRequest(ProgramRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"program": "x = 2\ny = 3x + x^2", "format": "numpy"}]}
    )

    format: Literal["numpy", "torch", "jax", "latex", "markdown", "dot"] = Field(
        "numpy", description="A script, a worked solution, or the drawing's source."
    )
    notation: GradientNotation = "partial"
    symbols_only: bool = Field(False, description="A solution with formulas and no numbers.")
    table: bool = Field(False, description="A solution as the table of the two traces.")


def export(request: ExportRequest, limits: Limits) -> ExportReply:
    """The program or its backward pass as text: a script, a worked solution, or DOT."""
    _require_meaning(request)
    is_script = request.format in SCRIPTS
    options = replace(options_for(request, limits), record=True, watch=True)
    if is_script:
        options = replace(options, mode="reverse")
    result = read(request.program, limits).run(options)
    if request.format == "dot":
        return {"text": _dot(result, options)}
    with resumed(result, limits):
        if is_script:
            return {"text": SCRIPTS[request.format](result, request.program, limits).text()}
        kind = SolutionOptions(request.notation, request.symbols_only, request.table)
        solution = SOLUTIONS[request.format](result, request.program, options.mode, limits, kind)
        return {"text": solution.text()}


def _require_meaning(request: ExportRequest) -> None:
    if request.fault and request.format != "dot":
        message = (
            f"The {request.format} export holds the correct derivatives, so it takes no fault."
        )
        raise TapewalkError("bad_request", message, "Leave out `fault`.")
    if request.mode in ("forward", "evaluate") and request.format in SCRIPTS:
        message = f'The {request.format} export is a backward pass, not the mode "{request.mode}".'
        raise TapewalkError("bad_request", message, "Leave out `mode`.")


def _dot(result: Run, options: Options) -> str:
    require_steps_fit(result, options.limits)
    nodes, steps = Walkthrough(result, options.mode, options.parts).for_drawing()
    return draw(nodes, steps, result.groups, result.output_node).dot
