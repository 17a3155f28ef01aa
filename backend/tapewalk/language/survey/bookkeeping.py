"""The names that hold bookkeeping, which stays constant so that training never moves it."""

import ast
from collections.abc import Iterator
from typing import Final

from tapewalk.language.survey.uses import TAKES_COUNTS, NameUse, Outline, Role, last_name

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
    """Arrays of zeros that are written by index: at their first use, or else in some way other
    than a parameter's update, such as `w[i] -= step`."""
    return frozenset(
        name
        for name, value, uses in _first_uses(outline)
        if _is_blank(value)
        if any(map(_is_written, uses)) or _is_overwritten(outline.uses[name])
    )


def _is_blank(value: ast.expr) -> bool:
    match value:
        case ast.Call(ast.Attribute(ast.Call() as array, "reshape" | "view" | "astype")):
            value = array
    return isinstance(value, ast.Call) and last_name(value.func) in _BLANK


def _first_uses(outline: Outline) -> Iterator[tuple[str, ast.expr, list[NameUse]]]:
    """Each name with its first value, and its uses in the first statement that reads it."""
    for name, value in outline.first_values.items():
        uses = [use for use in outline.uses.get(name, ()) if use.role is not Role.MEASURED]
        if uses:
            first = uses[0].place.statement
            yield name, value, [use for use in uses if use.place.statement is first]


def _grows(use: NameUse, operators: tuple[type, ...]) -> bool:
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


def _is_written(use: NameUse) -> bool:
    match use.place.statement:
        case ast.Assign(_, ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(array, "at"))))):
            return array is use.node
    return _written_item(use) is not None


def _is_overwritten(uses: list[NameUse]) -> bool:
    """Whether an item gets a value that does not come from its old one, before any line outside a
    loop has computed with the array."""
    for use in uses:
        statement = use.place.statement
        if isinstance(statement, ast.Assign) and (item := _written_item(use)):
            read = (node for node in ast.walk(statement.value) if isinstance(node, ast.Subscript))
            whole = isinstance(item.slice, ast.Slice)
            return not whole and ast.unparse(item) not in map(ast.unparse, read)
        if not use.place.in_loop and use.role not in (Role.SHOWN, Role.MEASURED):
            return False
    return False


def _written_item(use: NameUse) -> ast.Subscript | None:
    """The `a[i]` of `a[i] = v`, if this use is its `a`."""
    match use.place.statement:
        case ast.Assign(targets):
            places = [part for target in targets for part in getattr(target, "elts", [target])]
        case ast.AugAssign(target):
            places = [target]
        case _:
            return None
    for place in places:
        inner = place
        while isinstance(inner, ast.Subscript):
            inner = inner.value
        if inner is use.node and isinstance(place, ast.Subscript):
            return place
    return None
