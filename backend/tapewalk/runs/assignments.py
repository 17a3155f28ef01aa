"""The log of a run's assignments. One node can have several names, and one name several nodes."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tapewalk.schema.common import Span

Kind = Literal["assign", "update", "part", "argument", "return"]
"""An `update` is `x += …` and its kin, and a `part` changes some elements of an array."""


class Read(NamedTuple):
    """A name, attribute or item that a statement looked up, as it is written there."""

    text: str
    node: int


@dataclass(slots=True, eq=False)
class Assignment:
    """One number or array that a statement stored, passed or returned.

    A tuple, list or dict gives one for each of its items.
    """

    kind: Kind
    span: Span
    """The whole statement. For an argument, the call."""
    name: str
    """With its keys worked out: `dx`, `self.dW`, `grads['W1']`, `hs[3]`. What a function returns
    has the function's name, and in a tuple its position too: `backward()[1]`."""
    holder: int
    """A number for the scope, object, list or dict that holds it."""
    key: Hashable
    """Its name, attribute, position or key there."""
    node: int
    call: int
    """The call that the statement ran in, as an index of `Log.calls`."""
    reads: Sequence[Read] = ()

    @property
    def variable(self) -> tuple[int, Hashable]:
        return self.holder, self.key


@dataclass(slots=True)
class LoggedCall:
    """One call of a function that the program defines."""

    function: str
    span: Span | None
    parent: int | None
    first: int
    end: int = 0
    """It made the nodes from `first` up to, and without, `end`."""


@dataclass
class Log:
    """In a logged run every number that is given a name is on the tape, constants too."""

    assignments: list[Assignment] = field(default_factory=list)
    calls: list[LoggedCall] = field(default_factory=lambda: [LoggedCall("", None, None, 0)])
    """The first stands for the program itself."""
