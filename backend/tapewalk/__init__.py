"""Step through automatic differentiation, one rule at a time."""

from collections.abc import Callable
from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

from tapewalk.derivatives import grad, hessian, jacobian, jvp, value_and_grad, vjp
from tapewalk.engine.family import Family
from tapewalk.errors import TapewalkError

if TYPE_CHECKING:
    from tapewalk.notebook import Capture, Trace
    from tapewalk.schema.review import ReviewReply

__all__ = [
    "Family",
    "TapewalkError",
    "capture",
    "grad",
    "hessian",
    "jacobian",
    "jvp",
    "review",
    "trace",
    "value_and_grad",
    "vjp",
]


def trace(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> "Trace":
    """Runs `f(*args, **kwargs)` and its backward pass. Each of `args` is differentiated."""
    from tapewalk.notebook import Trace
    from tapewalk.tracing import trace_function

    return Trace(trace_function(f, args, kwargs))


def review(program: str, backward_pass: int | None = None) -> "ReviewReply":
    """Judges the gradients that a program's or a notebook's text works out by hand. Python never
    runs it."""
    from tapewalk.ipynb import program_in
    from tapewalk.jobs.requests import ProgramRequest
    from tapewalk.jobs.review import review
    from tapewalk.limits import Limits

    request = ProgramRequest.model_validate({"program": program, "backward_pass": backward_pass})
    return review(request.model_copy(update={"program": program_in(request.program)}), Limits())


# Its first import binds the package's name here, so that must come before the function's.
_import_module("tapewalk.capture")


def capture(backward_pass: int = -1) -> "Capture":
    """Mirrors what real PyTorch does inside a `with` block. The last pass is kept by default."""
    from tapewalk.notebook import Capture

    return Capture(backward_pass)
