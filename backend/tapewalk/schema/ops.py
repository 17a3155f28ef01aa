"""The reply of `ops`."""

from typing_extensions import TypedDict

from tapewalk.schema.trace import Written


class EdgeRule(Written):
    """What one input is sent, as a formula."""

    target: str
    sentence: str


class Operation(TypedDict):
    name: str
    family: str
    signature: str
    example: str
    """A program that uses it. The formulas are in that program's names and for its shapes."""
    definition: Written | None
    rules: list[EdgeRule]
    """Reverse mode, one for each input. Empty for an operation that passes no gradient."""
    forward: Written | None
    """The result's tangent."""
    kinks: list[str]
    """The conventions where there is no true derivative."""
