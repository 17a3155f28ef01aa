"""`owner.name`, looked up in our own tables and nowhere else."""

from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language import namespaces
from tapewalk.language.advice import advice
from tapewalk.language.runtime.calls import call_at
from tapewalk.language.runtime.machine import Machine
from tapewalk.language.runtime.recorder import Site
from tapewalk.language.runtime.values import (
    MISSING,
    NUMBERS,
    Builtin,
    Method,
    Namespace,
    Record,
    Tensor,
    describe,
)
from tapewalk.language.spelling import did_you_mean


def attribute(machine: Machine, site: Site, owner: Any, name: str) -> Any:
    found = find(machine, owner, name)
    if found is MISSING:
        raise no_attribute(machine, owner, name)
    if type(found) is Method and found.builtin.is_property:
        return call_at(machine, site, found, (), {})
    if type(found) is Builtin and found.is_property and type(owner) is Record:
        return call_at(machine, site, found, (), {})
    return found


def find(machine: Machine, owner: Any, name: str) -> Any:
    if type(owner) is Namespace:
        return owner.find(name)
    if type(owner) is Record:
        return owner.members.get(name, MISSING)
    for table in _tables(machine, owner):
        if (builtin := table.find(name)) is not MISSING:
            return Method(builtin, owner)
    return MISSING


def _tables(machine: Machine, owner: Any) -> tuple[Namespace, ...]:
    of_arrays = (
        namespaces.torch_methods if machine.survey.torch else namespaces.array_methods_or_torch
    )
    kind = type(owner)
    if kind is Tensor or kind in NUMBERS:
        return (of_arrays,)
    if kind is list:
        return namespaces.list_methods, of_arrays
    return (
        (namespaces.dict_methods,)
        if kind is dict
        else (namespaces.text_methods,)
        if kind is str
        else ()
    )


def no_attribute(machine: Machine, owner: Any, name: str) -> TapewalkError:
    shown = name[:80]
    if name.startswith("__"):
        return TapewalkError("unsupported", f"`.{shown}` is not part of this language.")
    if error := advice(f"{owner.name if type(owner) is Namespace else ''}.{name}"):
        return error
    if type(owner) is Namespace:
        message, known = f"There is no `{owner.name}.{shown}` here.", owner.names()
        otherwise = "Write it out with the operations that there are, in a `def`."
    else:
        message = f"This is {describe(owner)}, which has no `.{shown}`."
        known = set(owner.members) if type(owner) is Record else set()
        known = known.union(*(table.names() for table in _tables(machine, owner)))
        otherwise = "`.grad` is None until `.backward()` has run." if owner is None else ""
    return TapewalkError("unknown_name", message, did_you_mean(name, known) or otherwise or None)
