"""A student's gradients, judged."""

import re
from dataclasses import replace
from difflib import get_close_matches

from pydantic import ConfigDict, Field

from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.jobs.numbers import from_json
from tapewalk.jobs.options import as_name, options_for
from tapewalk.jobs.requests import ProgramRequest
from tapewalk.jobs.sources import read
from tapewalk.limits import Limits
from tapewalk.runs.encoding import NON_FINITE
from tapewalk.runs.names import node_names
from tapewalk.runs.replay import resumed
from tapewalk.runs.run import Options
from tapewalk.schema.common import Numbers
from tapewalk.schema.practice import GradeReply, Verdict
from tapewalk.tutor.grading import Grader


class GradeRequest(ProgramRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"program": "x = 3\ny = x * x + x", "answers": {"x": 3}}]}
    )

    answers: dict[str, Numbers] = Field(
        description='Gradients by node name: numbers, text such as "1/3", or null for not reached.'
    )
    rtol: float = Field(0.005, ge=0, allow_inf_nan=False, description="Relative tolerance.")
    atol: float = Field(1e-9, ge=0, allow_inf_nan=False, description="Absolute tolerance.")


def grade(request: GradeRequest, limits: Limits) -> GradeReply:
    """A student's answers judged, with the likely mistake."""
    if request.fault or request.mode in ("forward", "evaluate"):
        message = "grade judges answers against the correct backward pass."
        raise TapewalkError("bad_request", message, "Leave out `mode` and `fault`.")
    options = replace(options_for(request, limits), mode="reverse")
    result = read(request.program, limits).run(options)
    assert result.tape and result.output_node is not None
    names = node_names(result)
    ids = {name: id for id, name in enumerate(names)}
    # As in `gradients`, an input's name means the leaf that the output's own pass used.
    ids |= {name: found.node for name, found in result.inputs.items() if found.node is not None}

    verdicts: dict[str, Verdict] = {}
    answers: dict[int, Value | None] = {}
    for name, answer in request.answers.items():
        node = _node_called(name, ids)
        if node in answers:
            raise TapewalkError("bad_request", f"`answers` names the node {names[node]} twice.")
        if not isinstance(answer, str) or answer in NON_FINITE:
            answers[node] = None if answer is None else from_json(answer, "answers", limits)
            continue
        try:
            answers[node] = _worked_out(answer, limits)
        except TapewalkError as error:
            verdicts[name] = _unreadable(error)

    grader = Grader(result.tape, result.output_node, result.seed, names, request.rtol, request.atol)
    with resumed(result, limits):
        graded = grader.grade(answers)
    return {
        "results": {
            name: verdicts.get(name) or graded[ids[as_name(name)]] for name in request.answers
        }
    }


def _node_called(name: str, ids: dict[str, int]) -> int:
    if as_name(name) not in ids:
        close = get_close_matches(name[:80], ids, n=1)
        hint = f"Did you mean {close[0]}?" if close else "The reply of trace names every node."
        raise TapewalkError("bad_request", f"The program has no node called {name[:80]}.", hint)
    return ids[as_name(name)]


def _worked_out(text: str, limits: Limits) -> Value | None:
    if text.strip().lower() == "not reached":
        return None
    if re.fullmatch(r"[-−]?\d+,\d+", text.strip()):
        raise TapewalkError("syntax", "Write a decimal point, or put a vector in [brackets].")
    return read(text, limits).run(Options(mode="evaluate", limits=limits)).value


def _unreadable(error: TapewalkError) -> Verdict:
    cause = "It holds a name." if error.code == "missing_input" else str(error)
    message = f"That could not be read as a number, such as -0.25 or 1/3. {cause}"
    return {"correct": False, "mistake": None, "message": message, "unreadable": True}
