"""The output of a program and its derivatives."""

from collections.abc import Mapping
from dataclasses import replace
from time import monotonic

from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.explain.encoding import to_json
from tapewalk.explain.faults import without_effect
from tapewalk.explain.notes import notes_on
from tapewalk.explain.notes.lookout import Lookout
from tapewalk.jobs.numbers import numbers_in, require_reply_fits
from tapewalk.jobs.options import options_for
from tapewalk.jobs.requests import ProgramRequest
from tapewalk.language.reader import Source, read
from tapewalk.language.result import Options, Run
from tapewalk.language.run import run
from tapewalk.limits import Limits
from tapewalk.schema.common import GradReply, Note, Numbers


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


def numbers_in_grad_reply(result: Run) -> int:
    return numbers_in([result.value, result.tangent, *(result.gradients or {}).values()])


def grad_reply(result: Run, explanations: list[Note]) -> GradReply:
    reply: GradReply = {
        "output": {
            "name": result.output_name,
            "shape": list(result.value.shape),
            "value": to_json(result.value),
        },
        "notes": [*result.notes, *explanations],
        "printed": result.printed,
    }
    if result.tangent is not None:
        reply["output"]["tangent"] = to_json(result.tangent)
    if result.gradients is not None:
        reply["gradients"] = by_name(result.gradients)
    return reply


def by_name(values: Mapping[str, Value | None]) -> dict[str, Numbers]:
    return {name: to_json(value) for name, value in values.items()}
