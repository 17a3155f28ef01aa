"""The replies of `grade` and `problem`."""

from typing import NotRequired

from typing_extensions import TypedDict


class Verdict(TypedDict):
    correct: bool
    mistake: str | None
    """The mistake that gives this very number, `carried_over`, or null when none does."""
    message: str
    unreadable: NotRequired[bool]
    """The answer was text that is not a number or a sum that can be worked out."""


class GradeReply(TypedDict):
    results: dict[str, Verdict]


class ProblemReply(TypedDict):
    number: int
    level: int
    topic: str
    program: str
    ask: list[str]
    """The nodes whose gradients to work out, in the order of the backward pass."""
