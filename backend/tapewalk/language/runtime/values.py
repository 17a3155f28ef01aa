"""What a program's names can hold.

Literals and loop counters are Python's own numbers, which leave no node. Text, None, ranges, lists,
tuples and dicts are Python's too. Every other value is one of the classes here.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Final, TypeVar

from tapewalk.engine.values import Value

if TYPE_CHECKING:
    from tapewalk.language.runtime.aliasing import View
    from tapewalk.language.runtime.leaves import Leaf
    from tapewalk.language.runtime.machine import Scope

# A tensor's traits are bits, and a result inherits those of its operands.
NOT_MASK: Final = 1
NOT_WHOLE: Final = 2  # without it, Python would hold an int, and print 9 for 9.0
REAL: Final = NOT_MASK | NOT_WHOLE
FROM_VARIABLE: Final = 4  # so it cannot be an input
FROM_INPUT: Final = 8  # a gradient flows back from it to a differentiated input
MICROGRAD: Final = 16  # a `Value`, which prints with its gradient
FIRST_FREE_TRAIT: Final = 32  # from here up, one for each input that could serve as a count

NUMBERS: Final = frozenset({bool, int, float, complex})
_F = TypeVar("_F", bound=Callable[..., Any])


class Tensor:
    """A number or array of the engine, with what the language has to remember about it."""

    __slots__ = ("held", "leaf", "name", "traits", "value", "view", "was_list")

    def __init__(self, value: Value, traits: int = REAL) -> None:
        self.value = value
        self.traits = traits
        self.name: str | None = None
        self.leaf: Leaf | None = None
        self.view: View | None = None
        self.held: object = None
        self.was_list = False
        """It was typed as a bracket list, and in Python would still be a list."""


@dataclass(eq=False)
class Function:
    """A `def` or a `lambda`."""

    name: str
    positional: Sequence[str]
    keyword_only: Sequence[str]
    rest: str | None
    keywords: str | None
    defaults: dict[str, Any]
    body: Callable[[Scope], Any]
    scope: Scope


@dataclass(eq=False)
class Builtin:
    """A function of the library. It takes a program's values, and may return the engine's."""

    name: str
    function: Callable[..., Any]
    adds: int = REAL
    """The traits of its result besides its operands'. 0 for one that only moves elements."""
    view: bool = False
    """In NumPy the result shares the first argument's memory."""
    blocks: bool = False
    """No gradient passes through it."""
    is_property: bool = False
    """It is called when it is read, as `x.shape` is."""


@dataclass(eq=False, slots=True)
class Method:
    builtin: Builtin
    receiver: Any


@dataclass(eq=False)
class Record:
    """Any other object of the library, such as the result of `svd` or a random generator."""

    description: str
    members: dict[str, Any] = field(default_factory=dict)
    items: Sequence[Any] | None = None
    """What it unpacks to."""
    subscript: Callable[[Any], Any] | None = None
    call: Builtin | None = None
    enter: Callable[[], AbstractContextManager[object]] | None = None
    """What `with` does."""
    settable: Sequence[str] = ()
    """The members that may be assigned to."""


class Namespace:
    """A table of names, such as `np.linalg`. A name that it lacks is looked up in `fallbacks`."""

    def __init__(self, name: str, *fallbacks: Namespace) -> None:
        self.name = name
        self.members: dict[str, Any] = {}
        self.fallbacks = list(fallbacks)

    def define(self, *names: str, **details: Any) -> Callable[[_F], _F]:
        """Registers a def under `names`, or else under its own name less a trailing underscore."""

        def register(function: _F) -> _F:
            for name in names or [function.__name__.removesuffix("_")]:
                self.members[name] = Builtin(name, function, **details)
            return function

        return register

    def child(self, name: str, *fallbacks: Namespace) -> Namespace:
        child = self.members[name] = Namespace(f"{self.name}.{name}", *fallbacks)
        return child

    def find(self, name: str) -> Any:
        """The member, or MISSING."""
        if name in self.members:
            return self.members[name]
        for fallback in self.fallbacks:
            if (found := fallback.find(name)) is not MISSING:
                return found
        return MISSING

    def names(self) -> set[str]:
        return set(self.members).union(*(fallback.names() for fallback in self.fallbacks))


MISSING: Final = object()


class Items:
    """A sequence whose items are made when they are asked for, so that the row which a loop takes
    from an array is a node of that round."""

    __slots__ = ("at", "length")

    def __init__(self, length: int, at: Callable[[int], Any]) -> None:
        self.length, self.at = length, at

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, position: int) -> Any:
        return self.at(range(self.length)[position])

    def __iter__(self) -> Iterator[Any]:
        return map(self.at, range(self.length))


def describe(value: Any) -> str:
    """A value's kind, to stand in a sentence."""
    match value:
        case Tensor():
            shape = value.value.shape
            return f"an array of shape {shape}" if shape else "a number"
        case Function() | Builtin():
            return f"the function `{value.name}`"
        case Method():
            return f"the method `{value.builtin.name}`"
        case Namespace():
            return f"the library `{value.name}`"
        case Record():
            return value.description
        case None | bool():
            return str(value)
    return "a number" if type(value) in NUMBERS else _KINDS.get(type(value), "a sequence")


_KINDS: Final[dict[type, str]] = {
    str: "text",
    list: "a list",
    tuple: "a tuple",
    dict: "a dict",
    range: "a range",
    slice: "a slice",
    type(...): "`...`",
}


def is_int(value: Any) -> bool:
    """After `n = 3`, the name holds a tensor here, and an int in Python."""
    if type(value) is Tensor:
        return not value.value.shape and value.traits & REAL == NOT_MASK
    return type(value) is int


def is_callable(value: Any) -> bool:
    if isinstance(value, Record):
        return value.call is not None
    return isinstance(value, Function | Builtin | Method)
