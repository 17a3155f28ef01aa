"""What the right side of an assignment says about the input that it may define."""

import ast
from dataclasses import dataclass
from typing import Final

from tapewalk.language.survey.uses import Place, Role, last_name, walk

_MEASURES: Final = {"len", "shape", "ndim", "size", "numel", "dim"}
_CONSTRUCTORS: Final = {"array", "tensor", "randn", "rand", "normal", "uniform", "zeros", "ones"}
_WRAPPERS: Final = {"param", "const", "Value", "tensor", "Tensor", "array", "Parameter"}


@dataclass(frozen=True)
class Definition:
    value: ast.expr
    reads: frozenset[str]
    """The names whose numbers it uses, as against their shapes or their use as counts."""
    mentions: frozenset[str]
    measures: bool
    """It takes a length or a shape."""
    constructs: bool
    """It calls a constructor, so its items are leaves of their own."""
    has_function: bool


def definition(value: ast.expr) -> Definition:
    reads, mentions, names = set(), set(), set()
    has_function = False
    for node, role, place in walk(value, Place(value)):
        names.add(last_name(node))
        has_function |= isinstance(node, ast.Lambda)
        if isinstance(node, ast.Name) and node.id not in place.local:
            mentions.add(node.id)
            if role not in (Role.COUNT, Role.NEAR_COUNT, Role.MEASURED):
                reads.add(node.id)
    measures, constructs = bool(names & _MEASURES), bool(names & _CONSTRUCTORS)
    return Definition(
        value, frozenset(reads), frozenset(mentions), measures, constructs, has_function
    )


def numbers_in(value: ast.expr | None, marked: bool) -> ast.expr | None:
    """The part that other numbers could be typed over: the `2.0` of `param(2.0)`."""
    inner = None
    while isinstance(value, ast.Call):
        if last_name(value.func) in _WRAPPERS and value.args:
            inner = value = value.args[0]
            marked = False
        elif isinstance(value.func, ast.Attribute) and value.func.attr == "requires_grad_":
            value = value.func.value
        else:
            break
    return inner if marked else value
