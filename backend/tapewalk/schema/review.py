"""The reply of `review`."""

from typing import Literal, NotRequired, TypeAlias

from typing_extensions import TypedDict

from tapewalk.schema.common import Numbers, Span

Verdict: TypeAlias = Literal["right", "wrong", "carried_over", "unknown"]


class ReviewedLine(TypedDict):
    """A line that ran several times is listed once, with its worst verdict."""

    span: Span
    name: str
    of: str
    """The forward value whose gradient it holds."""
    verdict: Verdict


class Comparison(TypedDict):
    """The student's number beside the true one. Of arrays, the element that differs most."""

    name: str
    """The variable. An object of an engine goes by its own name here: `b.grad` for `other.grad`."""
    yours: Numbers
    true: Numbers
    index: list[int]
    shape: list[int]
    your_shape: NotRequired[list[int]]
    """Given if it does not fit `shape`. The numbers are then null."""


class ReviewedGradient(Comparison):
    """What a variable held in the end."""

    of: str
    verdict: Verdict
    line: int


class FirstWrong(TypedDict):
    span: Span
    name: str
    of: str
    mistake: str | None
    message: str
    """Code and names stand between backticks."""
    step: int | None
    """The step of `trace`, for the same pass, that the line stands for."""
    numbers: Comparison
    """What the line leaves, and what it should leave."""
    mend: str | None
    """Text for the place of `span`. The program was run with it, and the line was right."""


class ReviewedOutput(TypedDict):
    name: str


class ReviewReply(TypedDict):
    ok: bool | None
    """False when a line is wrong. Null when no gradient by hand could be judged."""
    output: ReviewedOutput
    backward_pass: int
    """Which of the program's passes was reviewed."""
    lines: list[ReviewedLine]
    gradients: list[ReviewedGradient]
    first_wrong: FirstWrong | None
