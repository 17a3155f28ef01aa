"""A student's gradients, judged."""

from dataclasses import replace
from difflib import get_close_matches

from pydantic import ConfigDict, Field

from tapewalk.errors import TapewalkError
from tapewalk.jobs.numbers import from_json
from tapewalk.jobs.options import as_name, options_for
from tapewalk.jobs.requests import ProgramRequest
from tapewalk.jobs.sources import read
from tapewalk.limits import Limits
from tapewalk.runs.encoding import NON_FINITE
from tapewalk.runs.names import node_names
from tapewalk.runs.pacing import Deadline, TimeShare
from tapewalk.runs.replay import resumed
from tapewalk.runs.run import Run
from tapewalk.schema.common import Numbers
from tapewalk.schema.practice import GradeReply, Verdict
from tapewalk.tutor.answers import Answer, AnswerReader
from tapewalk.tutor.formulas import Vocabulary
from tapewalk.tutor.grading import Grader
from tapewalk.tutor.points import other_points

_SHARE_FOR_OTHER_POINTS = 0.5


class GradeRequest(ProgramRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"program": "x = 3\ny = x * x + x", "answers": {"x": 3}}]}
    )

    answers: dict[str, Numbers] = Field(
        description='Gradients by node name: numbers, text such as "1/3" or "h.T @ dz", or null '
        "for not reached."
    )
    rounded: bool = Field(False, description="Also accept text that is correctly rounded.")
    rtol: float = Field(0.005, ge=0, allow_inf_nan=False, description="Relative tolerance.")
    atol: float = Field(1e-9, ge=0, allow_inf_nan=False, description="Absolute tolerance.")


def grade(request: GradeRequest, limits: Limits) -> GradeReply:
    """A student's answers judged, with the likely mistake."""
    if request.fault or request.mode in ("forward", "evaluate"):
        message = "grade judges answers against the correct backward pass."
        raise TapewalkError("bad_request", message, "Leave out `mode` and `fault`.")
    options = replace(options_for(request, limits), mode="reverse", keep_variables=True)
    clock, program = Deadline(limits), read(request.program, limits)
    result = program.run(options)
    assert result.tape and result.output_node is not None
    names = node_names(result)
    ids = {name: id for id, name in enumerate(names)}
    # As in `gradients`, an input's name means the leaf that the output's own pass used.
    ids |= {name: found.node for name, found in result.inputs.items() if found.node is not None}

    def find_points() -> list[Run]:
        return other_points(program, options, result, TimeShare(clock, _SHARE_FOR_OTHER_POINTS))

    vocabulary = Vocabulary(ids, result)
    reader = AnswerReader(program, result, vocabulary, find_points, request.rounded)
    verdicts: dict[int, Verdict] = {}
    answers: dict[int, Answer] = {}
    for name, given in request.answers.items():
        node = _node_called(name, ids)
        if node in answers or node in verdicts:
            raise TapewalkError("bad_request", f"`answers` names the node {names[node]} twice.")
        if not isinstance(given, str) or given in NON_FINITE:
            answers[node] = Answer(None if given is None else from_json(given, "answers", limits))
        elif isinstance(reading := reader.read(given, node), Answer):
            answers[node] = reading
        else:
            verdicts[node] = reading

    grader = Grader([result, *reader.points], answers, names, request.rtol, request.atol)
    with resumed(result, limits):
        verdicts |= grader.grade()
    return {"results": {name: verdicts[ids[as_name(name)]] for name in request.answers}}


def _node_called(name: str, ids: dict[str, int]) -> int:
    if as_name(name) not in ids:
        close = get_close_matches(name[:80], ids, n=1)
        hint = f"Did you mean {close[0]}?" if close else "The reply of trace names every node."
        raise TapewalkError("bad_request", f"The program has no node called {name[:80]}.", hint)
    return ids[as_name(name)]
