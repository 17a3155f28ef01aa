"""An operation, defined once: how to compute it, how to write it, and its derivative rule."""

import sys
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Final, TypeAlias

from tapewalk.engine.dispatch import dispatch
from tapewalk.engine.values import Value
from tapewalk.schema.common import Span

EVERY_INPUT: Final = range(sys.maxsize)

Params: TypeAlias = dict[str, Any]
Vjp: TypeAlias = Callable[[int, Value, Value, Sequence[Value], Params], Value]
Jvp: TypeAlias = Callable[[Sequence[Value | None], Value, Sequence[Value], Params], Value]


@dataclass(frozen=True)
class Rule:
    """Both directions of a derivative. A rule calls only operations, so it can be differentiated
    in turn, and run on symbols to get the formula that a student sees."""

    kind: str
    vjp: Vjp
    """(position, g, result, inputs, params): what the input at `position` is sent."""
    jvp: Jvp
    """(tangents, result, inputs, params): the result's tangent. A tangent of None is zero."""
    written: Mapping[str, Span | None] = field(default_factory=dict, compare=False)
    """Which of "vjp" and "jvp" a program wrote itself. One that it left out is the transpose.
    Once one has run, it has the place in the text that gives its result."""


@dataclass(frozen=True)
class Kink:
    """A place with no true derivative, where the rule follows a convention.

    These are the only places where a rule may act differently because of its inputs' values.
    """

    at: Callable[..., Any]
    """(*plain inputs, **params): true for each element that is at the kink."""
    convention: str
    positions: Container[int] = EVERY_INPUT


@dataclass(frozen=True, eq=False, repr=False)
class Op:
    """Arrays are passed by position. Axes, shapes and indices are parameters, passed by name."""

    name: str
    family: str
    compute: Callable[..., Any]
    rule: Rule | None = None
    check: Callable[..., object] | None = None
    """Runs before `compute` on the same arguments, to refuse wrong shapes and huge results."""
    blocked: Container[int] = ()
    """The positions of the inputs that get no gradient."""
    recorded: bool = True
    """False for comparisons, which give a plain mask that no handler follows."""
    kinks: Sequence[Kink] = ()
    internal: bool = False
    """True for an operation that only rules call."""
    for_one_call: bool = False
    """It is made anew at each call, so it brings its rule along and no `RuleSet` keeps it."""
    symbol: str | None = None
    """The Python operator that spells it."""
    text: str | None = None
    latex: str | None = None
    """How to write it, when not as `name(…)`. `$0` and `$1` stand for its inputs."""
    story: Sequence[str] = ()
    """For each input, or one for all: how the gradient changes on its way back, as a phrase."""

    def __call__(self, *args: Value, **params: Any) -> Value:
        return dispatch(self, args, params)

    def __repr__(self) -> str:
        return self.name
