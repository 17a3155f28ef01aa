"""`owner.name`, looked up in our own tables and nowhere else."""

from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language import namespaces
from tapewalk.language.advice import BEYOND_A_FIRST_COURSE, REAL_PYTORCH, advice
from tapewalk.language.runtime import convert, grads, objects, parameters
from tapewalk.language.runtime.calls import call_at
from tapewalk.language.runtime.classes import Bound, Class, Descriptor, Instance, Super
from tapewalk.language.runtime.exceptions import raised
from tapewalk.language.runtime.machine import Machine
from tapewalk.language.runtime.recorder import Site
from tapewalk.language.runtime.tensor import NUMPY, TORCH, Tensor
from tapewalk.language.runtime.values import (
    MISSING,
    NUMBERS,
    Builtin,
    Function,
    LibraryObject,
    Method,
    Namespace,
    describe,
)
from tapewalk.language.runtime.writes import replace_data
from tapewalk.language.spelling import did_you_mean

_LIST_ONLY: Final = {
    *("append", "extend", "insert", "pop", "remove"),
    *("clear", "reverse", "sort", "index", "count"),
}
_TABLES: Final[dict[type, tuple[Namespace, ...]]] = {
    dict: (namespaces.dict_methods,),
    set: (namespaces.set_methods,),
    tuple: (namespaces.tuple_methods,),
    str: (namespaces.text_methods,),
}


def attribute(machine: Machine, site: Site, owner: Any, name: str) -> Any:
    machine.site = site
    found = find(machine, owner, name)
    if found is MISSING:
        raise no_attribute(machine, owner, name)
    if type(found) is Bound and type(found.function) is Descriptor:
        return call_at(machine, site, Bound(found.function.function, found.receiver), (), {})
    if type(found) is Method and found.builtin.is_property:
        return call_at(machine, site, found, (), {})
    if type(found) is Builtin and found.is_property and type(owner) is LibraryObject:
        return call_at(machine, site, found, (), {})
    return found


def find(machine: Machine, owner: Any, name: str) -> Any:
    if type(owner) is Namespace:
        return owner.find(name)
    if type(owner) in (Instance, Class, Super):
        return objects.find(owner, name)
    if type(owner) is LibraryObject:
        return owner.members.get(name, MISSING)
    if type(owner) is Descriptor:
        return objects.property_member(owner, name)
    if name == "__name__" and type(owner) in (Function, Builtin):
        return owner.name
    if type(owner) is Tensor and owner.typed_as and name in _LIST_ONLY:
        machine.roles.start_over_with_list(owner)
    if type(owner) is Tensor and owner.attributes and name in owner.attributes:
        return owner.attributes[name]
    for table in _tables(machine, owner):
        if (builtin := table.find(name)) is not MISSING:
            return Method(builtin, owner)
    return MISSING


def _tables(machine: Machine, owner: Any) -> tuple[Namespace, ...]:
    if type(owner) is Tensor and owner.library >= NUMPY:
        return (namespaces.METHODS[owner.library],)
    of_arrays = namespaces.METHODS[machine.survey.default_library]
    if type(owner) is Tensor or type(owner) in NUMBERS:
        return (of_arrays,)
    if type(owner) is list:
        return namespaces.list_methods, of_arrays
    return _TABLES.get(type(owner), ())


def _takes_any_attribute(owner: Any) -> bool:
    return type(owner) is Tensor and owner.library is TORCH


def set_attribute(owner: Any, name: str, value: Any) -> None:
    if type(owner) in (Instance, Class):
        return objects.set_attribute(owner, name, value)
    if name not in ("data", "grad", "requires_grad", "label"):
        if _takes_any_attribute(owner) and namespaces.METHODS[TORCH].find(name) is MISSING:
            owner.attributes = owner.attributes or {}
            owner.attributes[name] = value
            return None
        message = f"`.{name[:80]}` cannot be assigned to."
        raise TapewalkError("unsupported", message, "Use a variable, a list or a dict.")
    tensor = parameters.require_tensor(owner, name)
    if name == "data":
        replace_data(tensor, value)
    elif name == "grad":
        grads.set_grad(tensor, value)
    elif name == "requires_grad":
        parameters.set_requires_grad(tensor, convert.truth(value))


def no_attribute(machine: Machine, owner: Any, name: str) -> TapewalkError:
    shown = name[:80]
    if isinstance(owner, Instance | Class | Super):
        cls: Any = owner.after if isinstance(owner, Super) else getattr(owner, "cls", owner)
        known = {
            *filter(lambda key: type(key) is str, getattr(owner, "attributes", ())),
            *cls.members,
        }
        message = f"This is {describe(owner)}, which has no `.{shown}`."
        return raised(
            "AttributeError", "unknown_name", message, did_you_mean(name, list(known)[:200])
        )
    if name.startswith("__"):
        return TapewalkError("unsupported", f"`.{shown}` is not part of this language.")
    if error := advice(f"{owner.name if type(owner) is Namespace else ''}.{name}"):
        return error
    if type(owner) is Namespace:
        message, known = f"There is no `{owner.name}.{shown}` here.", owner.names()
        otherwise = BEYOND_A_FIRST_COURSE
        if owner.library is None and not did_you_mean(name, known):
            return TapewalkError("unsupported", message, otherwise)
    else:
        message = f"This is {describe(owner)}, which has no `.{shown}`."
        known = set(owner.members) if type(owner) is LibraryObject else set()
        known = known.union(*(table.names() for table in _tables(machine, owner)))
        otherwise = "`.grad` is None until `.backward()` has run." if owner is None else ""
    hint = did_you_mean(name, known) or otherwise or None
    if getattr(owner, "library", None) is TORCH and hint != BEYOND_A_FIRST_COURSE:
        hint = f"{hint} {REAL_PYTORCH}" if hint else BEYOND_A_FIRST_COURSE
    if owner is None or type(owner) in NUMBERS:
        return raised("AttributeError", "unknown_name", message, hint)
    return TapewalkError("unknown_name", message, hint)
