"""From a request to what the interpreter takes."""

import unicodedata
from collections.abc import Mapping

from tapewalk.engine.backward import CORRECT, Parts
from tapewalk.engine.faults import FAULTS
from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.jobs.numbers import from_json
from tapewalk.jobs.requests import ProgramRequest
from tapewalk.limits import Limits
from tapewalk.runs.run import Options
from tapewalk.schema.common import Numbers


def options_for(request: ProgramRequest, limits: Limits, *, training: bool = False) -> Options:
    """Use `dataclasses.replace` on the result to set `record`, `watch` or another mode."""
    tangents = request.tangents
    return Options(
        inputs=_values(request.inputs, "inputs", limits),
        output=None if request.output is None else as_name(request.output),
        backward_pass=request.backward_pass,
        seed=None if request.seed is None else from_json(request.seed, "seed", limits),
        mode=request.mode,
        tangents=None if tangents is None else _values(tangents, "tangents", limits),
        families=request.rules,
        parts=_parts(request, training),
        limits=limits,
    )


def require_derivatives(request: ProgramRequest, route: str) -> None:
    if request.mode == "evaluate":
        message = f'{route} needs derivatives, and the mode "evaluate" gives values only.'
        raise TapewalkError("bad_request", message, 'Use "reverse", "forward" or "effects".')


def as_name(text: str) -> str:
    """Python reads names in this form, so that `µ` and `μ` are one name."""
    return unicodedata.normalize("NFKC", text)


def _values(values: Mapping[str, Numbers], field: str, limits: Limits) -> dict[str, Value]:
    return {
        as_name(name): from_json(numbers, f"{field}.{name[:80]}", limits)
        for name, numbers in values.items()
    }


def _parts(request: ProgramRequest, training: bool) -> Parts:
    if request.fault == "no_zero_grad" and not training:
        message = "The fault no_zero_grad needs more than one backward pass."
        raise TapewalkError("bad_request", message, "Send it to /api/v1/train.")
    return FAULTS.get(request.fault or "", CORRECT)
