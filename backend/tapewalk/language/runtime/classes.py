"""Classes and their objects. They hold only a program's values, so they reach nothing of Python."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Final, Literal, TypeVar

from tapewalk.language.runtime.tensor import Tensor
from tapewalk.language.runtime.values import (
    MISSING,
    NUMBERS,
    Builtin,
    Described,
    Function,
    LibraryObject,
)

NOT_IMPLEMENTED: Final = LibraryObject("NotImplemented")
_HOLDS_THE_NUMBER: Final = ("data", "value", "val", "real", "primal")
_F = TypeVar("_F", bound=Callable[..., Any])


@dataclass(eq=False)
class Class(Described):
    name: str
    base: Class | None
    members: dict[str, Any] = field(default_factory=dict)
    fields: tuple[str, ...] = ()
    """The annotated names, its base's first, as a dataclass takes them."""
    is_library: bool = True
    """All runs share it, so no program may change it."""
    stands_for: str = ""
    """The built-in type that Python derives it from, as a named tuple is a `tuple`."""

    def describe(self) -> str:
        return f"the class `{self.name[:80]}`"

    def find(self, name: str) -> Any:
        """Its own or its nearest base's member, or MISSING."""
        cls: Class | None = self
        while cls:
            if name in cls.members:
                return cls.members[name]
            cls = cls.base
        return MISSING

    def derives_from(self, other: Class) -> bool:
        cls: Class | None = self
        while cls and cls is not other:
            cls = cls.base
        return cls is other

    def method(
        self, *names: str, kind: DescriptorKind = "method", relays: bool = False
    ) -> Callable[[_F], _F]:
        """Gives a library's class a def as a method, under `names` or else under its own."""

        def register(function: _F) -> _F:
            for name in names or [function.__name__]:
                shown = self.name if name == "__init__" else name
                self.members[name] = Descriptor(kind, Builtin(shown, function, relays=relays))
            return function

        return register


OBJECT: Final = Class("object", None)
DescriptorKind = Literal["method", "staticmethod", "classmethod", "property"]


class Instance(Described):
    """Its `serial` stands in for Python's address, so that a set has the same order in each run."""

    __slots__ = ("attributes", "cls", "serial")

    def __init__(self, cls: Class, attributes: dict[str, Any], serial: int = 0) -> None:
        self.cls, self.attributes, self.serial = cls, attributes, serial

    def describe(self) -> str:
        return f"an object of {self.cls.describe()}"

    def is_callable(self) -> bool:
        return self.has("__call__")

    def has(self, method: str) -> bool:
        return self.cls.find(method) is not MISSING

    def special(self, method: str, *args: Any) -> Any:
        """What a method such as `__add__` gives, or MISSING if there is none for these operands."""
        if (member := self.cls.find(method)) is MISSING:
            return MISSING
        found = _runtime().calls.call(bound(member, self, self.cls), *args)
        return MISSING if found is NOT_IMPLEMENTED else found

    def call(self, method: Any, *args: Any) -> Any:
        return _runtime().calls.call(Bound(method, self), *args)

    # Python's own dicts, sets and sorting take the program's objects, and ask these.

    def __hash__(self) -> int:
        found = self.special("__hash__")
        return self.serial if found is MISSING else hash(_runtime().convert.number(found))

    def __eq__(self, other: object) -> bool:
        found = self is other or self.special("__eq__", other)
        return found is not MISSING and bool(_runtime().convert.truth(found))

    def __lt__(self, other: object) -> bool:
        return bool(_runtime().convert.truth(_runtime().objects.operate("<", self, other)))

    def __gt__(self, other: object) -> bool:
        return bool(_runtime().convert.truth(_runtime().objects.operate(">", self, other)))


def _runtime() -> Any:
    """Calling needs every kind of value, so it cannot be imported above."""
    from tapewalk.language import runtime

    return runtime


@dataclass(eq=False)
class Descriptor(Described):
    """A member of a class that is no plain `def`."""

    kind: DescriptorKind
    function: Any
    setter: Any = None

    def describe(self) -> str:
        return f"a {self.kind}"

    def is_callable(self) -> bool:
        return False


@dataclass(eq=False, slots=True)
class Bound(Described):
    """A method with its object, or with its class."""

    function: Any
    receiver: Instance | Class

    @property
    def name(self) -> str:
        owner = self.receiver.cls if isinstance(self.receiver, Instance) else self.receiver
        method = getattr(self.function, "name", "")
        return owner.name if method in ("__call__", "__init__") else f"{owner.name}.{method}"

    def describe(self) -> str:
        return f"the method `{self.name[:80]}`"


@dataclass(eq=False)
class Super(Described):
    after: Class
    receiver: Instance | Class

    def describe(self) -> str:
        return f"the base of {self.after.describe()}"

    def is_callable(self) -> bool:
        return False


def bound(member: Any, receiver: Instance | None, cls: Class) -> Any:
    """A class's member, as it is seen from an object or, with no `receiver`, from the class."""
    if type(member) is Descriptor and member.kind != "property":
        if member.kind == "classmethod":
            return Bound(member.function, cls)
        is_method, member = member.kind == "method", member.function
    else:
        is_method = type(member) is Function or (type(member) is Builtin and member.wraps_a_def)
    return Bound(member, receiver) if is_method and receiver is not None else member


def is_instance(value: Any, cls: Class) -> bool:
    return type(value) is Instance and value.cls.derives_from(cls)


def number_name(owner: Instance) -> str | None:
    """The attribute that a student's `Value` or dual number stands for, such as `data`."""
    attributes, computes = owner.attributes, owner.has("__add__") or owner.has("__mul__")
    if not computes and "grad" not in attributes:
        return None
    names = (name for name in _HOLDS_THE_NUMBER if name in attributes)
    name = next(names, next(iter(attributes), None) if computes else None)
    kind = type(attributes.get(name))  # type: ignore[arg-type]
    return name if kind is Tensor or kind in NUMBERS else None


def number_of(value: Any) -> Any:
    """The number that an object stands for. Any other value stays as it is."""
    name = number_name(value) if type(value) is Instance else None
    return value if name is None else value.attributes[name]
