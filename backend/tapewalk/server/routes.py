"""The routes under /api/v1/. To add one, add its line to a table below."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_type_hints

from pydantic import BaseModel

from tapewalk.jobs.examples import examples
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


@cache
def request_model(job: Callable[..., Any]) -> type[BaseModel] | None:
    return get_type_hints(job).get("request")


def limits_in_force(limits: Limits) -> Limits:
    """The limits in force. The field `name` is the setting `TAPEWALK_NAME`."""
    return limits


# Each request is answered in a worker, by `job(request, limits)`.
ROUTES: list[Route] = []

# Answered once, when the server starts. A job may take `limits`, or the `folder` of examples.
FIXED_ROUTES = [
    Route("GET", "examples", examples),
    Route("GET", "limits", limits_in_force),
]
