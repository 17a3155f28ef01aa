"""The inputs and parameters inside objects, each named by the attributes that lead to it."""

import ast
from collections.abc import Callable, Iterator
from typing import Any, Final

from tapewalk.language.runtime import convert, inputs
from tapewalk.language.runtime.classes import Instance, number_name
from tapewalk.language.runtime.machine import Machine
from tapewalk.language.runtime.objects import holds_a_gradient
from tapewalk.language.runtime.skipped import is_skipped
from tapewalk.language.runtime.tensor import BOOL, FLOAT, Tensor
from tapewalk.language.survey.definitions import Definition
from tapewalk.schema.common import Span

_DEEPEST: Final = 12
_HOLDERS: Final = (Instance, list, tuple, dict)


def _parts(machine: Machine, path: str, value: Any) -> Iterator[tuple[str, Any, Any, Any]]:
    """Each part of an object at or under `value`: its name, its holder, its key there, and itself.
    An object that stands for a number has only that part, under its own name."""
    seen = set()

    def under(path: str, holder: Any, depth: int, inside: bool) -> Iterator[Any]:
        if id(holder) in seen or depth > _DEEPEST or is_skipped(holder):
            return
        seen.add(id(holder))
        is_object = type(holder) is Instance
        table = holder.attributes if is_object else holder
        machine.budget.items(len(table))
        if is_object and (number := number_name(holder)):
            yield path, holder, number, table[number]
            return
        for key, part in list(table.items() if type(table) is dict else enumerate(table)):
            if type(part) in _HOLDERS or inside or is_object:
                name = _attribute_path(path, key) if is_object else inputs.path_to(path, key)
                if is_object and holds_a_gradient(name.rpartition(".")[2]) and not _is_module(part):
                    continue
                if type(part) in _HOLDERS:
                    yield from under(name, part, depth + 1, inside or is_object)
                else:
                    yield name, holder, key, part

    return under(path, value, 0, False) if type(value) in _HOLDERS else iter(())


def _is_module(part: Any) -> bool:
    return type(part) is Instance or (type(part) is Tensor and part.leaf is not None)


def _attribute_path(path: str, key: Any) -> str:
    if type(key) is not str:
        return inputs.path_to(path, key)
    return f"{path}[{key[:80]}]" if key.isdigit() else f"{path}.{key[:80]}"


def _waits(machine: Machine, part: Any) -> bool:
    return type(part) is Tensor and part.leaf in machine.leaves.waiting


def label_waiting(machine: Machine, name: str, value: Any) -> None:
    """Gives new parameters the best name so far. A shorter path to them may still follow."""
    if _waits(machine, value):
        value.name = name
    for path, _, _, part in _parts(machine, name, value):
        if _waits(machine, part):
            part.name = path


def define(
    machine: Machine, name: str, value: Any, text: Definition, span_of: Callable[[ast.AST], Span]
) -> None:
    """For an assignment outside any def or loop: places the parameters of the objects that it
    binds and, if it makes those objects from no other, turns their numbers into inputs."""
    if not machine.objects.made:
        return
    read = (machine.variables.get(other) for other in text.mentions)
    is_new = not any(type(other) is Instance and not is_skipped(other) for other in read)
    span = span_of(text.value)
    for path, holder, key, part in _parts(machine, name, value):
        is_number = type(holder) is Instance and key == number_name(holder)
        if _waits(machine, part):
            part.name = path
            machine.leaves.place(part.leaf, path)
        elif is_new and type(holder) is not tuple and _is_input(machine, part, is_number):
            typed = _literal(text.value) if holder is value and is_number else None
            tensor = convert.as_tensor(part).copy()
            inputs.leaf_for(
                machine, tensor, path, span, span_of(typed) if typed else None, always=is_number
            )
            (holder.attributes if type(holder) is Instance else holder)[key] = tensor


def _is_input(machine: Machine, part: Any, is_number: bool) -> bool:
    """A whole number is a size, unless its object stands for it."""
    if type(part) is Tensor:
        is_own = part.leaf is None and not part.requires_grad and part.view is None
        kind = part.kind if is_own else BOOL
    else:
        kind = convert.as_tensor(part).kind if type(part) in (int, float, complex) else BOOL
    return kind is not BOOL if is_number else kind is FLOAT and not machine.survey.has_marks


def _literal(call: ast.expr) -> ast.expr | None:
    """The `2.0` of `Value(2.0)`, which another number could be typed over."""
    match call:
        case ast.Call(ast.Name(), [ast.Constant() | ast.UnaryOp(_, ast.Constant()) as first, *_]):
            return first
    return None
