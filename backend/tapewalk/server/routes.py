"""The routes under /api/v1/. To add one, add its line to a table below."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_type_hints

from pydantic import BaseModel

from tapewalk.jobs.check import check
from tapewalk.jobs.cost import cost
from tapewalk.jobs.drawing import drawing
from tapewalk.jobs.examples import examples
from tapewalk.jobs.export import export
from tapewalk.jobs.grad import grad
from tapewalk.jobs.grade import grade
from tapewalk.jobs.graph_svg import graph_svg
from tapewalk.jobs.jacobian import hessian, jacobian
from tapewalk.jobs.ops import ops
from tapewalk.jobs.paths import paths
from tapewalk.jobs.problem import problem
from tapewalk.jobs.review import review
from tapewalk.jobs.surface import surface
from tapewalk.jobs.trace import trace
from tapewalk.jobs.train import train
from tapewalk.limits import Limits

API = "/api/v1/"
JSON = "application/json"
SVG = "image/svg+xml"


@dataclass(frozen=True)
class Route:
    """The job's annotations and docstring are the route's documentation."""

    method: Literal["GET", "POST"]
    name: str
    job: Callable[..., Any]
    media_type: str = JSON
    timeout: str = "timeout_seconds"
    """The limit that holds its deadline."""
    is_training: bool = False
    """It always runs the program many times, so it waits in a lane of its own."""


@cache
def request_model(job: Callable[..., Any]) -> type[BaseModel] | None:
    return get_type_hints(job).get("request")


def limits_in_force(limits: Limits) -> Limits:
    """The limits in force. The field `name` is the setting `TAPEWALK_NAME`."""
    return limits


# Each request is answered in a worker, by `job(request, limits)`.
ROUTES = [
    Route("POST", "grad", grad),
    Route("POST", "trace", trace),
    Route("POST", "drawing", drawing),
    Route("GET", "graph.svg", graph_svg, media_type=SVG),
    Route("POST", "check", check),
    Route("POST", "review", review),
    Route("POST", "jacobian", jacobian),
    Route("POST", "hessian", hessian),
    Route("POST", "train", train, timeout="train_timeout_seconds", is_training=True),
    Route("POST", "surface", surface, is_training=True),
    Route("POST", "paths", paths),
    Route("POST", "cost", cost),
    Route("POST", "export", export),
    Route("POST", "grade", grade),
    Route("GET", "problem", problem),
]

# Answered once, when the server starts. A job may take `limits`, or the `folder` of examples.
FIXED_ROUTES = [
    Route("GET", "ops", ops),
    Route("GET", "examples", examples),
    Route("GET", "limits", limits_in_force),
]
