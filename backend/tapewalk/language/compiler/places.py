"""What can stand on the left of `=`: a name, an item, or an attribute such as `.grad`."""

import ast
from abc import ABC, abstractmethod
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.attributes import attribute, no_attribute, set_attribute
from tapewalk.language.compiler.context import Context, expression
from tapewalk.language.runtime import object_inputs
from tapewalk.language.runtime.arrays import peek, read
from tapewalk.language.runtime.classes import Instance, number_of
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.skipped import is_skipped
from tapewalk.language.runtime.subscripts import delete_item, get_item, set_item
from tapewalk.language.runtime.tensor import Tensor
from tapewalk.language.runtime.values import MISSING


def holder_of(scope: Scope, name: str) -> Scope:
    """The nearest scope that has this name, or else the program's own."""
    while name not in scope.names and scope.parent:
        scope = scope.parent
    return scope


def bind(scope: Scope, name: str, value: Any) -> None:
    scope.names[name] = value
    if type(value) is Tensor:
        machine = scope.machine
        value.computed = True
        depth = machine.budget.depth if scope.parent else 0
        if value.name is None or not (depth or machine.variables.get(value.name) is value):
            value.name = name
        if name != "_":
            machine.recorder.name(value.value, name, depth)
    elif type(value) is Instance:
        machine = scope.machine
        if machine.leaves.just_made:
            object_inputs.label_waiting(machine, name, value)
        if type(number := number_of(value)) is Tensor and name != "_":
            machine.recorder.name(number.value, name, machine.budget.depth if scope.parent else 0)


class Place(ABC):
    """`locate` evaluates a place's parts once, so that `x[f()] += 1` calls `f` once."""

    @abstractmethod
    def locate(self, scope: Scope) -> Any: ...

    @abstractmethod
    def get(self, scope: Scope, at: Any) -> Any: ...

    @abstractmethod
    def set(self, scope: Scope, at: Any, value: Any) -> None: ...

    def delete(self, scope: Scope, at: Any) -> None:
        raise TapewalkError("type", "`del` takes a name, an item or an object's attribute.")

    def is_in_array(self, at: Any) -> bool:
        return False

    def rename(self, scope: Scope, at: Any) -> None:
        """The array that it holds has been written to, so its name passes to the new node."""
        return None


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
        """Nothing holds it."""


class Variable(Temporary):
    def __init__(self, node: ast.Name, context: Context) -> None:
        super().__init__(node, context)
        self._name, self._site = node.id, context.site(node)
        self._is_global = node.id in context.globals
        self._is_nonlocal = node.id in context.nonlocals

    def set(self, scope: Scope, at: Any, value: Any) -> None:
        if self._is_nonlocal:
            scope = holder_of(scope, self._name)
        while self._is_global and scope.parent:
            scope = scope.parent
        if type(value) is Tensor and value.view:  # so that there is a node to take the name
            read(scope.machine, value)
            scope.machine.recorder.place(self._site)
        bind(scope, self._name, value)

    def delete(self, scope: Scope, at: Any) -> None:
        scope.names.pop(self._name, None)

    def rename(self, scope: Scope, at: Any) -> None:
        holder = holder_of(scope, self._name)
        if type(array := holder.names.get(self._name)) is Tensor:
            peek(scope.machine, array)
            bind(holder, self._name, array)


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
        scope.machine.site = self._site
        set_item(scope.machine, at[1], at[2], value)
        scope.machine.recorder.place(self._site)
        self.rename(scope, at)

    def delete(self, scope: Scope, at: Any) -> None:
        scope.machine.site = self._site
        delete_item(scope.machine, at[1], at[2])

    def is_in_array(self, at: Any) -> bool:
        return type(at[1]) is Tensor

    def rename(self, scope: Scope, at: Any) -> None:
        if self.is_in_array(at):
            self._outer.rename(scope, at[0])


class Attribute(Place):
    def __init__(self, node: ast.Attribute, context: Context) -> None:
        self._owner, self._name = expression(node.value, context), node.attr
        self._site, self._label = context.site(node), context.label(context.span(node))

    def locate(self, scope: Scope) -> Any:
        return self._owner(scope)

    def get(self, scope: Scope, at: Any) -> Any:
        return attribute(scope.machine, self._site, at, self._name)

    def set(self, scope: Scope, at: Any, value: Any) -> None:
        scope.machine.site = self._site
        set_attribute(at, self._name, value)
        if type(at) is Instance:
            machine = scope.machine
            if machine.leaves.just_made:
                object_inputs.label_waiting(machine, self._name, value)
            if type(value) is Tensor:
                machine.recorder.name(value.value, self._label, machine.budget.depth)

    def delete(self, scope: Scope, at: Any) -> None:
        if type(at) is not Instance or is_skipped(at):
            return super().delete(scope, at)
        if at.attributes.pop(self._name, MISSING) is MISSING:
            raise no_attribute(scope.machine, at, self._name)
