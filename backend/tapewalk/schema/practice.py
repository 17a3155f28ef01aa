"""The replies of `grade` and `problem`."""

from typing import NotRequired

from typing_extensions import TypedDict


class Verdict(TypedDict):
    correct: bool
    mistake: str | None
    """The mistake that gives this very number, `carried_over`, or null when none does."""
    message: str
    also: NotRequired[list[str]]
    """Other mistakes that give the same number."""
    unreadable: NotRequired[bool]
    """The answer could not be judged: it is no number or formula, or it has too few digits."""


class GradeReply(TypedDict):
    results: dict[str, Verdict]


class ProblemReply(TypedDict):
    number: int
    level: int
    topic: str
    program: str
    ask: list[str]
    """The nodes whose gradients to work out, in the order of the backward pass."""
    next: int
    """The next number at this level whose inputs do not all have the gradient 0."""
