"""The names that hold bookkeeping, which stays constant so that training never moves it."""

import ast
from collections.abc import Iterator
from typing import Final

from tapewalk.language.survey.uses import TAKES_COUNTS, Outline, Role, Use, last_name

_BLANK: Final = {"zeros", "zeros_like", "empty", "empty_like"}
_GROWS_BY: Final = {0: (ast.Add, ast.Sub), 1: (ast.Mult, ast.Div)}


def counts(outline: Outline) -> frozenset[str]:
    """Those that the text plainly uses as counts alone. A run may find more."""
    if outline.assigned & TAKES_COUNTS:  # the roles took the program's own `ones` for the library's
        return frozenset()
    allowed = {Role.COUNT, Role.SHOWN, Role.MEASURED}
    return frozenset(
        name
        for name, uses in outline.uses.items()
        if Role.COUNT in (roles := {use.role for use in uses}) and roles <= allowed
        if not any(isinstance(use.node.ctx, ast.Store) for use in uses)
    )


def running_totals(outline: Outline) -> frozenset[str]:
    return frozenset(
        name
        for name, value, uses in _first_uses(outline)
        if isinstance(value, ast.Constant) and value.value in _GROWS_BY
        if len(uses) == 1 and uses[0].place.in_loop
        if _grows(uses[0], _GROWS_BY[value.value])  # type: ignore[index]
    )


def filled(outline: Outline) -> frozenset[str]:
    """Arrays of zeros whose first use writes to them by index."""
    return frozenset(
        name
        for name, value, uses in _first_uses(outline)
        if isinstance(value, ast.Call) and last_name(value.func) in _BLANK
        if any(_is_written(use) for use in uses)
    )


def _first_uses(outline: Outline) -> Iterator[tuple[str, ast.expr, list[Use]]]:
    """Each name with its first value, and its uses in the first statement that reads it."""
    for name, value in outline.first_values.items():
        uses = [use for use in outline.uses.get(name, ()) if use.role is not Role.MEASURED]
        if uses:
            first = uses[0].place.statement
            yield name, value, [use for use in uses if use.place.statement is first]


def _grows(use: Use, operators: tuple[type, ...]) -> bool:
    match use.place.statement:
        case ast.AugAssign(target, operator):
            return target is use.node and isinstance(operator, operators)
        case ast.Assign([ast.Name(name)], ast.BinOp() as total) if name == use.node.id:
            if total.right is use.node:
                return isinstance(total.op, operators[0])
            first: ast.expr = total
            while isinstance(first, ast.BinOp) and isinstance(first.op, operators):
                first = first.left
            return first is use.node
    return False


def _is_written(use: Use) -> bool:
    match use.place.statement:
        case ast.Assign([ast.Subscript() as target]) | ast.AugAssign(ast.Subscript() as target):
            inner: ast.expr = target
            while isinstance(inner, ast.Subscript):
                inner = inner.value
            return inner is use.node
        case ast.Assign(_, ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(array, "at"))))):
            return array is use.node
    return False
