"""What a program's names can hold.

Literals and loop counters are Python's own numbers, which leave no node. Text, None, ranges, lists,
tuples and dicts are Python's too. Every other value is a `Tensor`, or one of the classes here.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Annotated, Any, Final, NamedTuple, TypeAlias, TypeVar

from tapewalk.engine.values import Value
from tapewalk.language.runtime.tensor import FLOAT, INT, OWN, Kind, Library, Tensor
from tapewalk.ops.arguments import Array, Arrays

if TYPE_CHECKING:
    from tapewalk.language.runtime.machine import Scope

NUMBERS: Final = frozenset({bool, int, float, complex})
Caveat: TypeAlias = Callable[..., str | None]
"""From a call's arguments to a note on how the real library differs, if one is due."""

_F = TypeVar("_F", bound=Callable[..., Any])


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
    formula: object = None
    """The expression that it returns, if it does nothing else."""
    has_returned: bool = False


@dataclass(eq=False)
class Builtin:
    """A function of a library. It takes a program's values, and may return the engine's."""

    name: str
    function: Callable[..., Any]
    least: Kind = FLOAT
    """The lowest kind of its result. BOOL for one that only moves elements."""
    view: bool = False
    """The result shares the first argument's memory."""
    blocks: bool = False
    """No gradient passes through it."""
    is_property: bool = False
    """It is called when it is read, as `x.shape` is."""
    wraps_a_def: bool = False
    """In a class it is a method, as the `def` would be."""
    relays: bool = False
    """It only makes other calls, which see to their own nodes and results."""
    takes_library: bool = False
    """Its first argument is the library under whose prefix it was found."""
    library: Library | None = None
    """That of its result, if its prefix says. Otherwise the operands do."""
    caveats: Sequence[Caveat] = ()

    def under(self, library: Library | None) -> Builtin:
        if self.takes_library:
            function = partial(self.function, library or OWN)
            return replace(self, function=function, takes_library=False, library=library)
        return self if library is None else replace(self, library=library)

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return _parameters_of(self.function)

    @cached_property
    def _uses(self) -> dict[int | str, int]:
        """For each position and keyword: whether it is an operand, is looked at, or neither."""
        uses: dict[int | str, int] = {}
        for position, (name, parameter) in enumerate(self.parameters.items()):
            annotation = parameter.annotation
            use = 0 if annotation in _OPERANDS else 1 if annotation in _LOOKED_AT else 2
            uses["*" if parameter.kind is parameter.VAR_POSITIONAL else name] = use
            if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD:
                uses[position] = use
        return uses

    def operands(
        self, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> tuple[list[Any], list[Any]]:
        """The arguments that its result is computed from, and those that are only looked at."""
        uses = self._uses
        found: tuple[list[Any], ...] = [], [], []
        for position, arg in enumerate(args):
            found[uses[position if position in uses else "*"]].append(arg)
        for name, arg in kwargs.items():
            found[uses.get(name, 2)].append(arg)
        return found[0], found[1]


def _parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    found = getattr(function, "__signature__", None) or inspect.signature(function)
    if inspect.isfunction(function):
        function.__signature__ = found  # type: ignore[attr-defined]  # where inspect looks first
    return found.parameters


Plain: TypeAlias = Annotated[Any, "plain"]
"""For a built-in's parameter: an array that gets no gradient."""
Setting: TypeAlias = Annotated[Any, "setting"]
"""For a built-in's parameter: a value that is passed as it is, and is no operand."""
_OPERANDS: Final = (Array, Arrays, Any, inspect.Parameter.empty)
_LOOKED_AT: Final = (Plain, float, bool)


class Cast(NamedTuple):
    """A built-in's result, with the `dtype` that was asked for."""

    value: Value
    dtype: Any


@dataclass(eq=False, slots=True)
class Method:
    builtin: Builtin
    receiver: Any


@dataclass(eq=False)
class LibraryObject:
    """Any other object of the library, such as the result of `svd` or a random generator."""

    description: str
    members: dict[str, Any] = field(default_factory=dict)
    items: Sequence[Any] | Items | None = None
    """What it unpacks to."""
    subscript: Callable[[Any], Any] | None = None
    call: Builtin | None = None
    enter: Callable[[], AbstractContextManager[object]] | None = None
    """What `with` does."""


class Described:
    """A class, an object or a method. `runtime.classes` has them."""

    __slots__ = ()

    def describe(self) -> str:
        raise NotImplementedError

    def is_callable(self) -> bool:
        return True


class Namespace:
    """A table of names, such as `np.linalg`. A name that it lacks is looked up in `fallbacks`."""

    def __init__(self, name: str, *fallbacks: Namespace, library: Library | None = None) -> None:
        self.name, self.fallbacks, self.library = name, fallbacks, library
        self.members: dict[str, Any] = {}
        self.borrowed: dict[str, tuple[Namespace, str]] = {}
        self.caveats: dict[str, list[Caveat]] = {}
        self._found: dict[str, Any] = {}

    def add(self, **members: Any) -> None:
        """A name is given once, so the order in which modules give theirs cannot matter."""
        if twice := members.keys() & self.members.keys():
            raise LookupError(f"{self.name} already has {twice}")
        self.members |= members

    def define(self, *names: str, **details: Any) -> Callable[[_F], _F]:
        """Registers a def under `names`, or else under its own name less a trailing underscore."""

        def register(function: _F) -> _F:
            for name in names or [function.__name__.removesuffix("_")]:
                self.add(**{name: Builtin(name, function, **details)})
            return function

        return register

    def child(self, name: str, *fallbacks: Namespace, library: Library | None = None) -> Namespace:
        child = Namespace(f"{self.name}.{name}", *fallbacks, library=library or self.library)
        self.add(**{name: child})
        return child

    def find(self, name: str) -> Any:
        """The member, or MISSING."""
        if (found := self._found.get(name, MISSING)) is MISSING:
            found = self._defined(name)
            if type(found) is Builtin:
                found = replace(found.under(self.library), caveats=self.caveats.get(name, ()))
                self._found[name] = found
        return found

    def _defined(self, name: str) -> Any:
        if name in self.members:
            return self.members[name]
        if name in self.borrowed:
            source, name = self.borrowed[name]
            return source._defined(name)
        found = (fallback._defined(name) for fallback in self.fallbacks)
        return next((member for member in found if member is not MISSING), MISSING)

    def names(self) -> set[str]:
        return {*self.members, *self.borrowed}.union(*(other.names() for other in self.fallbacks))


MISSING: Final = object()


class Items:
    """A sequence whose items are made when they are asked for, so that the row which a loop takes
    from an array is a node of that round."""

    __slots__ = ("at", "length", "made_from")

    def __init__(self, length: int, at: Callable[[int], Any], made_from: Sequence[Any]) -> None:
        self.length, self.at, self.made_from = length, at, made_from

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
        case LibraryObject():
            return value.description
        case Described():
            return value.describe()
        case None | bool():
            return str(value)
    return "a number" if type(value) in NUMBERS else _KINDS.get(type(value), "a sequence")


_KINDS: Final[dict[type, str]] = {
    str: "text",
    list: "a list",
    tuple: "a tuple",
    dict: "a dict",
    set: "a set",
    range: "a range",
    slice: "a slice",
    type(...): "`...`",
}


def is_int(value: Any) -> bool:
    """After `n = 3`, the name holds a tensor here, and an int in Python."""
    if type(value) is Tensor:
        return not value.value.shape and value.kind is INT
    return type(value) is int


def is_callable(value: Any) -> bool:
    if isinstance(value, LibraryObject):
        return value.call is not None
    if isinstance(value, Described):
        return value.is_callable()
    return isinstance(value, Function | Builtin | Method)
