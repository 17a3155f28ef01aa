"""What the language's operators and attributes do with the objects of a class."""

import re
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.runtime.classes import (
    OBJECT,
    Bound,
    Class,
    Descriptor,
    Instance,
    Super,
    bound,
)
from tapewalk.language.runtime.exceptions import raised
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.values import MISSING, NUMBERS, Builtin, describe

METHOD_OF: Final = {
    **{"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod"},
    **{"**": "pow", "@": "matmul", "&": "and", "|": "or"},
    **{"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"},
}
_MIRRORED: Final = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
_HOLDS_A_GRADIENT: Final = re.compile(r"grad|adjoint|deriv|delta|^_?d(?:[A-Z_]|[wb]\d*$)")


def new_instance(machine: Machine, cls: Class) -> Instance:
    machine.budget.step()
    machine.objects.made += 1
    return Instance(cls, {}, machine.objects.made)


def find(owner: Instance | Class | Super, name: str) -> Any:
    """The attribute, or MISSING. A property comes as a `Descriptor` that is bound to its object."""
    if isinstance(owner, Class):
        if (member := owner.find(name)) is MISSING and name in ("__name__", "__qualname__"):
            return owner.name
        return bound(member, None, owner)
    if isinstance(owner, Instance):
        receiver, cls, member = owner, owner.cls, owner.cls.find(name)
        if name in owner.attributes and not _is_property(member):
            return owner.attributes[name]
    else:
        member = (owner.after.base or OBJECT).find(name)
        if isinstance(owner.receiver, Class):
            return bound(member, None, owner.receiver)
        receiver, cls = owner.receiver, owner.receiver.cls
    if member is MISSING:
        return receiver.special("__getattr__", name) if owner is receiver else MISSING
    return Bound(member, receiver) if _is_property(member) else bound(member, receiver, cls)


def _is_property(member: Any) -> bool:
    return type(member) is Descriptor and member.kind == "property"


def operate(symbol: str, a: Any, b: Any) -> Any:
    """`a + b` or `a < b`, where one of them is an object."""
    method = METHOD_OF[symbol]
    for owner, name, other in ((a, method, b), (b, _MIRRORED.get(method, f"r{method}"), a)):
        if (
            type(owner) is Instance
            and (found := owner.special(f"__{name}__", other)) is not MISSING
        ):
            return found
    if method in ("eq", "ne"):
        return bool(a == b) == (method == "eq")
    cls, name = (a.cls, method) if type(a) is Instance else (b.cls, name)
    message = f"`{symbol}` cannot combine {describe(a)} and {describe(b)}."
    raise TapewalkError("type", message, f"Give `{cls.name[:80]}` a method `__{name}__`.")


def required(owner: Instance, method: str, *args: Any) -> Any:
    if (found := owner.special(method, *args)) is MISSING:
        raise TapewalkError("type", f"This is {describe(owner)}, which has no method `{method}`.")
    return found


def in_order(items: set[Any]) -> list[Any]:
    """Python's own order for numbers. That of text and functions would differ from run to run."""
    current().budget.items(len(items))
    return sorted(items, key=_unsteady_part)


def _unsteady_part(item: Any) -> Any:
    if type(item) is tuple:
        current().budget.items(len(item) + 4)
        parts = list(map(_unsteady_part, item))
        return repr([p or hash(x) for p, x in zip(parts, item, strict=True)]) if any(parts) else ""
    if type(item) in NUMBERS or type(item) is Instance:
        return ""
    return f"{getattr(item, 'name', None) or (item if type(item) is str else describe(item))} "


def holds_a_gradient(attribute: str) -> bool:
    return bool(_HOLDS_A_GRADIENT.search(attribute))


def property_member(prop: Descriptor, name: str) -> Any:
    """`@x.setter`."""
    if name != "setter":
        return MISSING
    return Builtin(name, lambda setter: Descriptor("property", prop.function, setter))


@OBJECT.method("__init__", "__init_subclass__")
def _nothing_to_set_up(self: Any) -> None:
    return None


OBJECT.method("__class__", kind="property")(lambda self: self.cls)


@OBJECT.method("__dict__", kind="property")
def _attributes(self: Instance) -> dict[str, Any]:
    return self.attributes if type(self.attributes) is dict else {}


@OBJECT.method("__setattr__")
def store(self: Instance, name: str, value: Any) -> None:
    if type(name) is not str:
        raise TypeError
    if not _is_property(member := self.cls.find(name)):
        self.attributes[name] = value
    elif member.setter is None:
        message = f"`.{name[:80]}` is a property with no setter, so it cannot be assigned to."
        raise raised("AttributeError", "type", message)
    else:
        self.call(member.setter, value)


def set_attribute(owner: Instance | Class, name: str, value: Any) -> None:
    if isinstance(owner, Instance):
        if owner.cls.find("__setattr__") is OBJECT.members["__setattr__"]:
            store(owner, name, value)
        else:
            owner.special("__setattr__", name, value)
    elif owner.is_library:
        message = f"A library's class, such as `{owner.name}`, cannot be changed here."
        raise TapewalkError("unsupported", message, "Derive a class of your own from it.")
    else:
        owner.members[name] = value
