"""A run with every node, every step and the drawing."""

import logging
import math
from collections.abc import Collection
from dataclasses import replace

from tapewalk.drawing import Drawing, DrawingOptions, draw
from tapewalk.engine.backward import CORRECT
from tapewalk.errors import TapewalkError
from tapewalk.explain.excerpts import CORNER_SIZES, Excerpts
from tapewalk.explain.named_nodes import StepOptions
from tapewalk.explain.notes import notes_on
from tapewalk.explain.walkthrough import Walkthrough
from tapewalk.jobs.options import options_for
from tapewalk.jobs.replies import (
    by_name,
    grad_reply,
    numbers_in,
    numbers_in_grad_reply,
    require_reply_fits,
    require_steps_fit,
)
from tapewalk.jobs.requests import ProgramRequest, TraceRequest
from tapewalk.jobs.sources import read
from tapewalk.limits import Limits
from tapewalk.runs.run import Options, RunError
from tapewalk.schema.common import Note
from tapewalk.schema.trace import Node, Step, TraceReply
from tapewalk.tutor.faults import correct_steps, why_harmless, without_effect

logger = logging.getLogger(__name__)

PREVIEW_SECONDS = 0.05  # most programs end by then, and need no second request

_NO_DRAWING: Note = {
    "code": "no_drawing",
    "message": "This tape could not be drawn. Its table and its steps are complete.",
}


class PartialTraceError(TapewalkError):
    """An error, with the trace of what ran before it."""

    def __init__(self, error: TapewalkError, nodes: list[Node], steps: list[Step], svg: str):
        super().__init__(error.code, error.message, error.hint, error.span, **error.details)
        self.nodes, self.steps, self.svg = nodes, steps, svg


def trace(request: TraceRequest, limits: Limits) -> TraceReply:
    """The output and its derivatives, with every node, every step and the drawing."""
    seconds = PREVIEW_SECONDS if request.preview else math.inf
    options = replace(tracing_options(request, limits), seconds_after_pass=seconds)
    source = read(request.program, limits)
    try:
        result = source.run(options)
    except RunError as error:
        raise with_what_ran(error, options, request) from None
    assert result.output_node is not None
    require_steps_fit(result, limits)
    right = None
    if request.fault:
        is_right = without_effect(request.fault, options.mode)
        right = result if is_right else source.run(replace(options, parts=CORRECT))

    walk = Walkthrough(result, options.mode, options.parts, step_options_for(request))
    beside = numbers_in_grad_reply(result)
    if right:
        beside += numbers_in((right.gradients or {}).values())
    excerpts = _largest_excerpts(walk, set(request.whole), beside, limits, copies=2 if right else 1)
    nodes, steps = walk.nodes(excerpts), walk.steps(excerpts)
    svg, dot = _svg_and_dot(walk, request)
    notes = notes_on(result, options.mode, options.parts)
    reply: TraceReply = {
        **grad_reply(result, notes if svg else [*notes, _NO_DRAWING]),  # type: ignore[typeddict-item]
        "nodes": nodes,
        "steps": steps,
        "groups": result.groups,
        "inputs": [
            {
                "name": name,
                "node": input.node,
                "span": input.span,
                "counts": input.counts,
                "constructor": input.constructor,
                "item": input.item,
                "why_no_gradient": input.why_no_gradient,
            }
            for name, input in result.inputs.items()
            if input.node is not None
        ],
        "output_node": result.output_node,
        "passes": {
            "forward": sum(input.value.size for input in result.inputs.values()),
            "reverse": result.value.size,
        },
        "svg": svg,
        "dot": dot,
    }
    if result.backward_passes:
        reply["outputs"] = result.outputs
    if result.shown_pass:
        reply["shown_pass"] = result.shown_pass
    if result.is_unfinished:
        reply["unfinished"] = True
    if right and request.fault:
        reply["first_wrong_step"] = correct_steps(steps, result, right, excerpts)
        reply["correct_gradients"] = by_name(right.gradients or {})
        if reply["first_wrong_step"] is None:
            reply["notes"].append(why_harmless(request.fault, options.mode))
    reply["steps"] = walk.with_checkpoints(steps)
    if (wrong := reply.get("first_wrong_step")) is not None:
        reply["first_wrong_step"] = [*map(id, reply["steps"])].index(id(steps[wrong]))
    return reply


def step_options_for(request: TraceRequest) -> StepOptions:
    source = request.program if request.by_source else None
    return StepOptions(
        request.notation, source, request.cells, request.recompute, request.subscripts
    )


def tracing_options(request: ProgramRequest, limits: Limits) -> Options:
    options = options_for(request, limits)
    return replace(options, record=True, watch=True, node_limit="max_trace_nodes")


def _largest_excerpts(
    walk: Walkthrough, whole: Collection[int], beside: int, limits: Limits, copies: int = 1
) -> Excerpts:
    """The largest corners that fit in one reply with `beside` other numbers."""
    arrays = list(walk.arrays())
    if beside + copies * numbers_in(value for value, _ in arrays) <= limits.max_reply_numbers:
        return Excerpts(whole=whole)
    for most in CORNER_SIZES:
        excerpts = Excerpts(most, whole)
        count = beside + copies * excerpts.count(arrays)
        if count <= limits.max_reply_numbers:
            break
    require_reply_fits(count, limits)
    return excerpts


def drawn(walk: Walkthrough, request: TraceRequest) -> Drawing:
    room = (request.room[0], request.room[1]) if request.room else None
    view = DrawingOptions(request.style, room, tuple(request.folds.items()))
    groups, output = walk.run.groups, walk.run.output_node
    return draw(*walk.for_drawing(), groups, output, view=view, open=request.open)


def _svg_and_dot(walk: Walkthrough, request: TraceRequest) -> tuple[str, str]:
    try:
        drawing = drawn(walk, request)
        return drawing.svg, drawing.dot
    except Exception as error:  # whatever goes wrong in a picture, the numbers are still sent
        logger.error("Drawing failed with %s", type(error).__name__)
        return "", ""


def with_what_ran(error: RunError, options: Options, request: TraceRequest) -> TapewalkError:
    partial = error.run
    try:
        require_steps_fit(partial, options.limits)
        walk = Walkthrough(partial, options.mode, options.parts, step_options_for(request))
        excerpts = _largest_excerpts(walk, (), 0, options.limits)
    except TapewalkError:
        return error
    nodes, steps = walk.nodes(excerpts), walk.steps(excerpts)
    return PartialTraceError(error, nodes, steps, _svg_and_dot(walk, request)[0])
