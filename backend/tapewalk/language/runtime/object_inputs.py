"""The inputs and parameters inside objects, each named by the attributes that lead to it."""

import ast
from collections.abc import Callable, Iterator
from typing import Any, Final

from tapewalk.language.runtime import convert, inputs
from tapewalk.language.runtime.classes import Class, Instance, number_name
from tapewalk.language.runtime.machine import Machine
from tapewalk.language.runtime.objects import holds_a_gradient
from tapewalk.language.runtime.skipped import is_skipped
from tapewalk.language.runtime.tensor import BOOL, FLOAT, Tensor
from tapewalk.language.survey.definitions import Definition
from tapewalk.schema.common import Span

_DEEPEST: Final = 12
_FEW: Final = 50  # a longer list of plain numbers is data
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
                if (
                    is_object
                    and holds_a_gradient(name.rpartition(".")[2])
                    and not _holds_parameters(part)
                ):
                    continue
                if type(part) in _HOLDERS:
                    yield from under(name, part, depth + 1, inside or is_object)
                else:
                    yield name, holder, key, part

    return under(path, value, 0, False) if type(value) in _HOLDERS else iter(())


def _holds_parameters(part: Any) -> bool:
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
    binds and, if those objects are new, turns their numbers into inputs."""
    if not machine.objects.made:
        return
    is_new, span = _makes_new_objects(machine, text), span_of(text.value)
    for path, holder, key, part in _parts(machine, name, value):
        is_number = type(holder) is Instance and key == number_name(holder)
        if _waits(machine, part):
            part.name = path
            machine.leaves.place(part.leaf, path)
        elif is_new and _can_be_leaf(holder, part) and _is_input(machine, part, is_number):
            typed = _literal(text.value, part) if holder is value and is_number else None
            tensor = convert.as_tensor(part)  # an array stays itself, for its other holders
            inputs.leaf_for(
                machine, tensor, path, span, span_of(typed) if typed else None, is_number
            )
            if tensor is not part:
                (holder.attributes if type(holder) is Instance else holder)[key] = tensor


def _makes_new_objects(machine: Machine, text: Definition) -> bool:
    """`Net(settings)` does, and `net(x)` or `a * b` only computes with older ones."""
    match text.value:
        case ast.Call(ast.Name(called)) if type(machine.variables.get(called)) is Class:
            return True
    read = (machine.variables.get(other) for other in text.mentions)
    return not any(type(other) is Instance and not is_skipped(other) for other in read)


def _can_be_leaf(holder: Any, part: Any) -> bool:
    if type(part) is Tensor:
        return part.leaf is None and not part.requires_grad and part.view is None
    is_short = type(holder) is Instance or (type(holder) is not tuple and len(holder) <= _FEW)
    return is_short and type(part) in (int, float, complex)


def _is_input(machine: Machine, part: Any, is_number: bool) -> bool:
    """A whole number is a size, unless its object stands for it."""
    kind = convert.as_tensor(part).kind
    return kind is not BOOL if is_number else kind is FLOAT and not machine.survey.has_marks


def _literal(call: ast.expr, number: Any) -> ast.expr | None:
    """The `2.0` of `Value(2.0)`, which another number could be typed over."""
    match call:
        case ast.Call(ast.Name(), [first, *_]) if type(number) is not Tensor:
            is_literal = isinstance(getattr(first, "operand", first), ast.Constant)
            return first if is_literal and ast.unparse(first) == repr(number) else None
    return None
