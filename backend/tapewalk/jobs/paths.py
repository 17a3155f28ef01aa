"""The paths from an input to the output, whose products sum to its gradient."""

from dataclasses import replace
from decimal import Decimal
from itertools import islice

from pydantic import Field

from tapewalk.analysis.paths import Paths, local_derivative
from tapewalk.engine.backward import Edge
from tapewalk.engine.values import zeros_like
from tapewalk.errors import TapewalkError
from tapewalk.jobs.options import as_name, options_for
from tapewalk.jobs.replies import (
    numbers_in,
    require_reply_fits,
)
from tapewalk.jobs.requests import ProgramRequest
from tapewalk.jobs.sources import read
from tapewalk.limits import Limits
from tapewalk.runs.encoding import to_json
from tapewalk.runs.names import node_names
from tapewalk.runs.replay import resumed
from tapewalk.runs.run import Run
from tapewalk.schema.paths import Path, PathEdge, PathsReply

# Listing stops after the path that takes it past either of these.
MOST_EDGES, MOST_ELEMENTS = 5_000, 20_000_000


class PathsRequest(ProgramRequest):
    input: str | None = Field(None, description="The first differentiated input by default.")
    most: int = Field(32, ge=0, le=1000, description="The most paths to list. All are counted.")


def paths(request: PathsRequest, limits: Limits) -> PathsReply:
    """Each path from an input to the output, with the product of its local derivatives."""
    options = replace(options_for(request, limits), mode="reverse", tangents=None)
    result = read(request.program, limits).run(options)
    name = _chosen_input(request.input, result)
    input, output = result.inputs[name], result.output_node
    assert result.tape and result.gradients and input.node is not None and output is not None
    size = numbers_in([input.value])
    require_reply_fits(2 * size, limits)
    most = min(request.most, limits.max_reply_numbers // (2 * size))

    found, names = Paths(result.tape.records, input.node, output), node_names(result)
    listed: list[Path] = []
    total, edge_count, elements = zeros_like(input.value), 0, 0
    with resumed(result, limits):
        for edges, product in islice(found.each(result.seed), most):
            written = [_written(edge, names[edge.node]) for edge in edges]
            listed.append({"edges": written, "product": to_json(product)})
            elements += sum(edge.result.size for edge in edges)
            total, edge_count = total + product, edge_count + len(edges)
            if edge_count > MOST_EDGES or elements > MOST_ELEMENTS:
                break
    return {
        "input": name,
        "output": result.output_name,
        "count": str(Decimal(found.count())),  # Python's own str stops at 4,300 digits
        "backward_steps": found.backward_steps(),
        "paths": listed,
        "total": to_json(total),
        "gradient": to_json(result.gradients[name]),
        "seed": None if result.value.shape else to_json(result.seed),
        "notes": result.notes,
    }


def _written(edge: Edge, name: str) -> PathEdge:
    local = to_json(local_derivative(edge))
    return {"node": edge.node, "operand": edge.position, "name": name, "local": local}


def _chosen_input(asked: str | None, result: Run) -> str:
    if not result.inputs:
        message = "A path starts at a differentiated input, and this program has none."
        raise TapewalkError("bad_request", message, "Give a name a value, as in x = 2.")
    name = next(iter(result.inputs)) if asked is None else as_name(asked)
    if name not in result.inputs:
        message = f"`input` is {name[:80]!r}, which is not a differentiated input."
        raise TapewalkError(
            "bad_request", message, f"Choose from: {', '.join(result.inputs)[:200]}"
        )
    return name
