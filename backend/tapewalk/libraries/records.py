"""Dataclasses, named tuples and enums: classes that are filled in from a list of names."""

from typing import Any, Final

from tapewalk.language.namespaces import library
from tapewalk.language.runtime import convert, objects, text
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.classes import NOT_IMPLEMENTED, OBJECT, Class, Descriptor, Instance
from tapewalk.language.runtime.comparisons import same
from tapewalk.language.runtime.machine import Scope, current
from tapewalk.language.runtime.subscripts import get_item
from tapewalk.language.runtime.values import MISSING, Builtin, Function, LibraryObject
from tapewalk.libraries.objects import hash_

_FIELD: Final = "a field"
_RECORD: Final = Class("record", OBJECT)
NAMED_TUPLE: Final = Class("NamedTuple", _RECORD, stands_for="tuple")
dataclasses = library("dataclasses")


def _values(self: Instance) -> tuple[Any, ...]:
    return tuple(self.attributes[name] for name in convert.listed(self.cls.fields))


@_RECORD.method("__repr__")
def _as_written(self: Instance) -> str:
    pairs = (f"{name}={text.represent(value)}" for name, value in asdict(self).items())
    return f"{self.cls.name}({text.joined(pairs, ', ')})"


@_RECORD.method("__eq__")
def _equal(self: Instance, other: Any) -> Any:
    alike = type(other) is Instance and other.cls is self.cls
    return same(_values(self), _values(other)) if alike else NOT_IMPLEMENTED


_RECORD.method("__hash__")(lambda self: hash_(_values(self)))
NAMED_TUPLE.method("__iter__")(_values)
NAMED_TUPLE.method("__len__")(lambda self: len(self.cls.fields))
NAMED_TUPLE.method("__getitem__")(lambda self, key: get_item(current(), _values(self), key))


@dataclasses.define()
@NAMED_TUPLE.method("_asdict")
def asdict(record: Instance) -> dict[str, Any]:
    return dict(zip(record.cls.fields, _values(record), strict=True))


@dataclasses.define()
@NAMED_TUPLE.method("_replace")
def replace(record: Instance, /, **changes: Any) -> Any:
    return call(record.cls, **asdict(record) | changes)


@dataclasses.define()
def field(
    *,
    default: Any = MISSING,
    default_factory: Any = None,
    init: Any = True,
    repr: Any = True,
    compare: Any = True,
) -> LibraryObject:
    made = default_factory or Builtin("default", lambda: default)
    return LibraryObject(_FIELD, {" init": convert.truth(init), " make": made})


def _is_field(value: Any) -> bool:
    return type(value) is LibraryObject and value.description == _FIELD


@NAMED_TUPLE.method("__init_subclass__")
def _give_init(cls: Class) -> None:
    if cls.is_library:
        raise TypeError
    machine = current()
    defaults = {name: cls.find(name) for name in convert.listed(cls.fields)}
    taken = [n for n, given in defaults.items() if not _is_field(given) or given.members[" init"]]

    def initialise(scope: Scope) -> None:
        record = scope.names[" self"]
        for name in convert.listed(cls.fields):
            value = scope.names.get(name, defaults[name])
            if (
                value := call(value.members[" make"]) if _is_field(value) else value
            ) is not MISSING:
                objects.store(record, name, value)
        record.special("__post_init__")

    given = {name: value for name, value in defaults.items() if value is not MISSING}
    scope = Scope(machine, {}, None)
    made = Function("__init__", [" self", *taken], (), None, None, given, initialise, scope)
    cls.members.setdefault("__init__", made)


@dataclasses.define()
def dataclass(
    cls: Any = None, /, *, eq: Any = True, frozen: Any = False, slots: Any = False
) -> Any:
    if cls is None:
        return Builtin("dataclass", lambda cls: dataclass(cls, eq=eq))
    _give_init(cls)
    cls.members.setdefault("__repr__", _RECORD.members["__repr__"])
    if convert.truth(eq) and "__eq__" not in cls.members:
        cls.members = {**_RECORD.members, **cls.members}
    return cls


def namedtuple(typename: Any, field_names: Any) -> Class:
    names = field_names.replace(",", " ").split() if type(field_names) is str else field_names
    fields = tuple(map(text.show, convert.listed(names)))
    _give_init(cls := Class(text.show(typename), NAMED_TUPLE, {}, fields, False, "tuple"))
    return cls


_ENUM: Final = Class("Enum", OBJECT)
_AUTO: Final = LibraryObject("the next number")
library("enum").add(Enum=_ENUM, auto=Builtin("auto", lambda: _AUTO))
_ENUM.method("__repr__")(lambda self: f"{self.cls.name}.{self.attributes['name']}")


@_ENUM.method("__init_subclass__")
def _make_members(cls: Class) -> None:
    if cls.is_library:
        raise TypeError
    last = 0
    for name, value in list(cls.members.items()):
        if type(value) not in (Function, Descriptor):
            last = last + 1 if value is _AUTO else value
            cls.members[name] = member = objects.new_instance(current(), cls)
            member.attributes.update(name=name, value=last)
