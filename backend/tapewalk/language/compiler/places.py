"""What can stand on the left of `=`: a name, an item, or an attribute such as `.grad`."""

import ast
from abc import ABC, abstractmethod
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.attributes import attribute
from tapewalk.language.compiler.context import Context, expression
from tapewalk.language.runtime import aliasing, convert, parameters
from tapewalk.language.runtime.dtypes import note_kept_fractions
from tapewalk.language.runtime.machine import Machine, Scope
from tapewalk.language.runtime.operators import key_of
from tapewalk.language.runtime.subscripts import get_item, position_in, whole_slice
from tapewalk.language.runtime.values import (
    FROM_VARIABLE,
    NOT_MASK,
    NOT_WHOLE,
    Record,
    Tensor,
    describe,
    is_int,
)
from tapewalk.ops import setitem


def holder_of(scope: Scope, name: str) -> Scope:
    """The nearest scope that has this name, or else the program's own."""
    while name not in scope.names and scope.parent:
        scope = scope.parent
    return scope


def bind(scope: Scope, name: str, value: Any) -> None:
    scope.names[name] = value
    if type(value) is Tensor:
        machine = scope.machine
        value.traits |= FROM_VARIABLE
        depth = machine.allowance.depth if scope.parent else 0
        if value.name is None or not (depth or machine.variables.get(value.name) is value):
            value.name = name
        if name != "_":
            machine.recorder.name(value.value, name, depth)


class Place(ABC):
    """`locate` evaluates a place's parts once, so that `x[f()] += 1` calls `f` once."""

    @abstractmethod
    def locate(self, scope: Scope) -> Any: ...

    @abstractmethod
    def get(self, scope: Scope, at: Any) -> Any: ...

    @abstractmethod
    def set(self, scope: Scope, at: Any, value: Any) -> None: ...

    def change(self, scope: Scope, at: Any, old: Any, new: Any, key: Any = None) -> None:
        """What NumPy would do in place: `old`, or only `old[key]`, has become `new`."""
        machine = scope.machine
        if machine.no_grad and parameters.is_parameter(old):
            return parameters.update(old, new)
        if type(old) is Tensor and type(new) is Tensor and machine.survey.changes_in_place:
            aliasing.overwrite(old, new, key)
        self.rebind(scope, at, new)

    def rebind(self, scope: Scope, at: Any, value: Any) -> None:
        self.set(scope, at, value)


def place(node: ast.expr, context: Context) -> Place:
    if isinstance(node, ast.Name):
        return Variable(node, context)
    if isinstance(node, ast.Subscript):
        return Item(node, context)
    return Attribute(node, context) if isinstance(node, ast.Attribute) else Temporary(node, context)


class Temporary(Place):
    """The `f(x)` of `f(x)[0] = 1`."""

    def __init__(self, node: ast.expr, context: Context) -> None:
        self._read = expression(node, context)

    def locate(self, scope: Scope) -> Any:
        return None

    def get(self, scope: Scope, at: Any) -> Any:
        return self._read(scope)

    def set(self, scope: Scope, at: Any, value: Any) -> None:
        """Nothing holds it. Whatever shares its memory has been marked as changed."""


class Variable(Temporary):
    def __init__(self, node: ast.Name, context: Context) -> None:
        super().__init__(node, context)
        self._name = node.id
        self._is_global = node.id in context.globals
        self._is_nonlocal = node.id in context.nonlocals

    def set(self, scope: Scope, at: Any, value: Any) -> None:
        if self._is_nonlocal:
            scope = holder_of(scope, self._name)
        while self._is_global and scope.parent:
            scope = scope.parent
        bind(scope, self._name, value)

    def rebind(self, scope: Scope, at: Any, value: Any) -> None:
        bind(holder_of(scope, self._name), self._name, value)


class Item(Place):
    def __init__(self, node: ast.Subscript, context: Context) -> None:
        self._outer, self._key = place(node.value, context), expression(node.slice, context)
        self._site = context.site(node)

    def locate(self, scope: Scope) -> Any:
        outer = self._outer.locate(scope)
        return outer, self._outer.get(scope, outer), self._key(scope)

    def get(self, scope: Scope, at: Any) -> Any:
        scope.machine.site = self._site
        found = get_item(scope.machine, at[1], at[2])
        scope.machine.recorder.place(self._site)
        return found

    def set(self, scope: Scope, at: Any, value: Any) -> None:
        machine, (outer, container, key) = scope.machine, at
        machine.site = self._site
        if type(container) is dict:
            machine.allowance.require_length(len(container) + 1)
            container[key_of(key)] = value
        elif type(container) is list and _is_plain(key := convert.count(key)):
            _set_in_list(machine, container, key, value)
        elif machine.survey.is_python and _outgrows(container, key, value):
            rows = convert.listed(container)
            rows[position_in(rows, convert.count(key))] = value
            machine.recorder.place(self._site)
            self._outer.rebind(scope, outer, rows)
        elif type(container) in (Tensor, list):
            key, machine.traits = convert.count(key), 0
            array = convert.array(container)
            adds = machine.traits & NOT_MASK
            item = convert.array(value) if adds else convert.plain(value) != 0
            whole = adds and type(container) is Tensor and not container.traits & NOT_WHOLE
            if whole and machine.survey.imports_arrays:
                note_kept_fractions(item, "This array was made of whole numbers")
            new = machine.tensor(setitem(array, key, item), 0)
            machine.recorder.place(self._site)
            self._outer.change(scope, outer, container, new, aliasing.basic(key))
        else:
            message = f"This is {describe(container)}, whose items cannot be changed."
            raise TapewalkError("type", message, "Use a list or an array.")

    def change(self, scope: Scope, at: Any, old: Any, new: Any, key: Any = None) -> None:
        if type(at[1]) is Tensor:  # `old` is a part of it, so the change is the array's own
            return self.set(scope, at, new)
        super().change(scope, at, old, new, key)


def _outgrows(container: Any, key: Any, value: Any) -> bool:
    """As in `grads = [0, 0]` and then `grads[0] = W`, which only a list can take."""
    if not (type(container) is Tensor and container.was_list and type(value) is Tensor):
        return False
    return is_int(key) and value.value.shape not in ((), container.value.shape[1:])


def _is_plain(key: Any) -> bool:
    return type(key) in (int, float, bool, slice)


def _set_in_list(machine: Machine, items: list[Any], key: Any, value: Any) -> None:
    if type(key) is not slice:
        items[position_in(items, key)] = value
        return
    key, new = whole_slice(key), convert.listed(value)
    if key.step not in (None, 1) and len(new) != len(range(len(items))[key]):
        raise TapewalkError("shape", f"{len(new)} item(s) do not fit this slice.")
    machine.allowance.items(len(items) + len(new))
    items[key] = new


class Attribute(Place):
    def __init__(self, node: ast.Attribute, context: Context) -> None:
        self._owner, self._name = expression(node.value, context), node.attr
        self._site = context.site(node)

    def locate(self, scope: Scope) -> Any:
        return self._owner(scope)

    def get(self, scope: Scope, at: Any) -> Any:
        return attribute(scope.machine, self._site, at, self._name)

    def set(self, scope: Scope, at: Any, value: Any) -> None:
        name, scope.machine.site = self._name, self._site
        if type(at) is Record and name in at.settable:
            at.members[name] = value
            return
        if name not in ("data", "grad", "requires_grad", "label"):
            message = f"`.{name[:80]}` cannot be assigned to."
            raise TapewalkError("unsupported", message, "Use a variable, a list or a dict.")
        tensor = parameters.require_tensor(at, name)
        if name == "data":
            tensor.view = None  # it gets new memory, and the old stays as it was
            parameters.update(tensor, value)
        elif name == "grad":
            parameters.set_grad(tensor, value)
        elif name == "requires_grad":
            parameters.set_requires_grad(tensor, convert.truth(value))

    def change(self, scope: Scope, at: Any, old: Any, new: Any, key: Any = None) -> None:
        scope.machine.site = self._site
        if self._name == "data":
            return parameters.update(parameters.require_tensor(at, "data"), new)
        if self._name == "grad":
            self.set(scope, at, new)
            if scope.machine.survey.torch and at.leaf and type(old) is Tensor:
                parameters.update(old, new)  # other names may hold it
                at.leaf.grad = old
            return None
        super().change(scope, at, old, new, key)
