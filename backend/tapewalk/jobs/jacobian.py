"""Whole matrices of first and second derivatives."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from tapewalk.analysis.jacobian import Jacobian, gradient_nodes
from tapewalk.engine.values import Value, is_complex
from tapewalk.explain.notes import kink_notes
from tapewalk.jobs.options import options_for, require_derivatives
from tapewalk.jobs.replies import (
    numbers_in,
    numbers_in_inputs,
    output_of,
    require_reply_fits,
)
from tapewalk.jobs.requests import ProgramRequest
from tapewalk.jobs.sources import read
from tapewalk.limits import Limits
from tapewalk.runs.encoding import to_json
from tapewalk.runs.pacing import Deadline
from tapewalk.runs.replay import resumed
from tapewalk.runs.run import Options, Run
from tapewalk.schema.common import Note
from tapewalk.schema.jacobian import HessianReply, JacobianReply, MatrixReply
from tapewalk.tutor.faults import without_effect


def jacobian(request: ProgramRequest, limits: Limits) -> JacobianReply:
    """The derivative of each element of the output with respect to each element of each input."""
    require_derivatives(request, "jacobian")
    clock, options = Deadline(limits), options_for(request, limits)
    result, leaves = _record(request.program, options)
    result.notes = [note for note in result.notes if note["code"] != "seed"]  # no pass uses ones
    result.notes += without_effect(request.fault, request.mode)
    assert result.tape and result.output_node is not None
    outputs, inputs = numbers_in([result.value]), numbers_in_inputs(result)
    require_reply_fits(outputs * inputs, limits)
    matrix = Jacobian(result.tape, [result.output_node], leaves, options.parts)
    with resumed(result, limits):
        (row,) = matrix.blocks(options.mode, clock, "Jacobian")
    return {
        "jacobian": dict(zip(result.inputs, map(to_json, row), strict=True)),
        **_matrix_reply(result, matrix, _notes(result, [result.value], "output") + _nan_notes(row)),
    }


def hessian(request: ProgramRequest, limits: Limits) -> HessianReply:
    """The second derivatives of the output, for each pair of inputs."""
    require_derivatives(request, "hessian")
    clock, options = Deadline(limits), options_for(request, limits)
    result, leaves = _record(request.program, options)
    assert result.tape and result.output_node is not None
    require_reply_fits(numbers_in_inputs(result) ** 2, limits)
    # The notes read the tape before the backward pass lands on it.
    notes = _notes(result, [input.value for input in result.inputs.values()], "gradient")
    with resumed(result, limits):
        outputs = gradient_nodes(
            result.tape, result.output_node, result.seed, leaves, options.parts
        )
        matrix = Jacobian(result.tape, outputs, leaves, options.parts)
        rows = matrix.blocks(options.mode, clock, "Hessian")
    by_input = [dict(zip(result.inputs, map(to_json, row), strict=True)) for row in rows]
    return {
        "hessian": dict(zip(result.inputs, by_input, strict=True)),
        **_matrix_reply(result, matrix, notes + _nan_notes(chain.from_iterable(rows))),
    }


def _record(program: str, options: Options) -> tuple[Run, list[int]]:
    """A run with a tape, and its inputs' nodes. The passes of every mode start from that tape."""
    source = read(program, options.limits)
    if options.mode != "reverse":
        source.run(options)  # so that an error is the one that this mode gives
    result = source.run(replace(options, mode="reverse", tangents=None))
    return result, [input.node for input in result.inputs.values() if input.node is not None]


def _notes(result: Run, rows: list[Value], what: str) -> list[Note]:
    notes = [*result.notes, *kink_notes(result)]
    if any(map(is_complex, rows)) and any(is_complex(x.value) for x in result.inputs.values()):
        message = (
            f"For a complex input these are gradients of the {what}'s real part, as grad gives "
            f"them. Where the {what} has a complex derivative, they are its conjugate."
        )
        notes.append({"code": "complex", "message": message})
    return notes


def _nan_notes(blocks: Iterable[Value]) -> list[Note]:
    if not any(np.isnan(block).any() for block in blocks):
        return []
    message = (
        "Some cells are NaN. A pass sends 0 for every element but one, and 0 times an infinite or "
        "undefined slope is NaN, so one such slope can spoil cells that it has no part in."
    )
    return [{"code": "nan", "message": message}]


def _matrix_reply(result: Run, matrix: Jacobian, notes: list[Note]) -> MatrixReply:
    return {
        "output": output_of(result),
        "shapes": {name: list(input.value.shape) for name, input in result.inputs.items()},
        "passes": matrix.passes(),
        "notes": notes,
    }
