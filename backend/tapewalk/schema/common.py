"""Pieces that many replies share."""

from typing import Any, NotRequired, TypeAlias

from typing_extensions import TypedDict

# A number or nested lists of numbers. "NaN", "Infinity", "-Infinity" and {"re", "im"} are numbers.
Numbers: TypeAlias = Any


class Span(TypedDict):
    """A piece of the text as typed: code points from 0, `end` exclusive; line and column from 1."""

    start: int
    end: int
    line: int
    column: int


class Note(TypedDict):
    code: str
    message: str
    node: NotRequired[int]
    span: NotRequired[Span]


class Output(TypedDict):
    name: str
    shape: list[int]
    value: Numbers
    tangent: NotRequired[Numbers]


class BackwardPasses(TypedDict):
    """The backward passes that the program ran itself."""

    count: int
    lines: list[int]
    """Where they start, each line once, in the order of running."""


class ShownPass(TypedDict):
    number: int
    line: int
    by_hand: bool
    """The program works it out itself."""


class GradReply(TypedDict):
    output: Output
    gradients: NotRequired[dict[str, Numbers]]
    notes: list[Note]
    printed: str
    backward_passes: NotRequired[BackwardPasses]
    """If the request has `backward_pass`."""
