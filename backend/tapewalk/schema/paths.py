"""The reply of `paths`."""

from typing_extensions import TypedDict

from tapewalk.schema.common import Note, Numbers


class PathEdge(TypedDict):
    """An edge into `node`, from its input number `operand`. Ids are those of `trace`."""

    node: int
    operand: int
    name: str
    """The name of `node`."""
    local: Numbers
    """The local derivative. Null where it is a matrix: at an array, or a complex number."""


class Path(TypedDict):
    edges: list[PathEdge]
    """From the input to the output."""
    product: Numbers
    """Of the seed and the local derivatives, in the input's shape."""


class PathsReply(TypedDict):
    input: str
    output: str
    count: str
    """How many paths there are, in decimal digits: a JSON number would round it."""
    backward_steps: int
    """How many edges one backward pass takes to add them all up, for every input at once."""
    paths: list[Path]
    """The first few."""
    total: Numbers
    """The sum of the products of `paths`. When these are all, it is the gradient."""
    gradient: Numbers
    """By the backward pass, with the request's fault. Null if the input is not reached."""
    seed: Numbers
    """The output's own gradient, if that is a scalar."""
    notes: list[Note]
