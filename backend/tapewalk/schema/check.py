"""The reply of `check`."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from tapewalk.schema.common import Note, Numbers


class CheckedInput(TypedDict):
    analytic: Numbers
    """The gradient, by the request's mode and fault. Zeros for an input that is not reached."""
    numeric: Numbers
    """By central differences. An element that was not nudged is null."""
    max_error: float
    verdict: Literal["agrees", "explained", "wrong", "unchecked"]
    """`explained`: the two differ, no rule is at fault, and a note says why."""
    checked: int
    """How many of its elements were nudged."""


class StepError(TypedDict):
    h: float
    error: float


class CheckReply(TypedDict):
    ok: bool
    """False when a rule is wrong, or the fault changes a gradient."""
    max_error: float
    """The largest relative error, whether or not a note explains it."""
    inputs: dict[str, CheckedInput]
    errors: list[StepError]
    """The error against the step size, for a log-log plot."""
    wrong_rules: list[str]
    """The operations whose rules are wrong."""
    weights: NotRequired[Numbers]
    """What an output that is not a scalar was weighted with. Send it as `seed` to `grad`."""
    notes: list[Note]
