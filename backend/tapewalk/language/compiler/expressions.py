"""Literals, containers, indexing, attributes and choices."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.attributes import attribute
from tapewalk.language.compiler.context import Code, Context, expression, located
from tapewalk.language.runtime import convert, formats, text
from tapewalk.language.runtime.comparisons import key_of
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.operators import in_range
from tapewalk.language.runtime.subscripts import get_item
from tapewalk.language.runtime.values import describe

Items = Callable[[Scope], list[Any]]


@expression.register
def _constant(node: ast.Constant, context: Context) -> Code:
    value = in_range(node.value)
    return lambda scope: value


def items(nodes: Sequence[ast.expr], context: Context) -> Items:
    """The values of a list's items or a call's arguments, with each `*` spread out."""
    starred = [isinstance(node, ast.Starred) for node in nodes]
    codes = [expression(n.value if isinstance(n, ast.Starred) else n, context) for n in nodes]
    if any(starred):

        def spread(scope: Scope) -> list[Any]:
            found: list[Any] = []
            for code, star in zip(codes, starred, strict=True):
                found += convert.listed(code(scope)) if star else [code(scope)]
                scope.machine.budget.require_length(len(found))
            return found

        return spread
    if len(codes) == 1:
        only = codes[0]
        return lambda scope: [only(scope)]
    if len(codes) < 8:
        return lambda scope: [code(scope) for code in codes]

    def many(scope: Scope) -> list[Any]:
        scope.machine.budget.items(len(codes))
        return [code(scope) for code in codes]

    return many


@expression.register
def _list(node: ast.List, context: Context) -> Code:
    return literal(node) if node in context.source.literals else items(node.elts, context)


def literal(node: ast.expr) -> Code:
    """Its numbers come from the run, since texts with other numbers share this code."""
    return lambda scope: _copied(scope, scope.machine.literals[node])


def _copied(scope: Scope, numbers: Any) -> Any:
    if type(numbers) is not list:
        return numbers
    scope.machine.budget.items(len(numbers) + 1)
    return [_copied(scope, item) if type(item) is list else item for item in numbers]


@expression.register
def _tuple(node: ast.Tuple, context: Context) -> Code:
    values = items(node.elts, context)
    return lambda scope: tuple(values(scope))


@expression.register
def _set(node: ast.Set, context: Context) -> Code:
    values = items(node.elts, context)
    return lambda scope: set(map(key_of, values(scope)))


@expression.register
def _dict(node: ast.Dict, context: Context) -> Code:
    pairs = [
        (expression(key, context) if key else None, expression(value, context))
        for key, value in zip(node.keys, node.values, strict=True)
    ]

    def build(scope: Scope) -> dict[Any, Any]:
        scope.machine.budget.items(len(pairs))
        table = {}
        for key, value in pairs:
            if key:
                name = key_of(key(scope))
                table[name] = value(scope)
            else:
                table.update(as_dict(scope, value(scope)))
        return table

    return build


def as_dict(scope: Scope, value: Any) -> dict[Any, Any]:
    if type(value) is not dict:
        raise TapewalkError("type", f"`**` spreads a dict, and this is {describe(value)}.")
    scope.machine.budget.items(len(value))
    return value


@expression.register
def _slice(node: ast.Slice, context: Context) -> Code:
    ends = [part or ast.Constant(None) for part in (node.lower, node.upper, node.step)]
    values = items(ends, context)
    return lambda scope: slice(*values(scope))


@expression.register
def _subscript(node: ast.Subscript, context: Context) -> Code:
    container, key = expression(node.value, context), expression(node.slice, context)
    site = context.site(node, [node.value])

    def pick(scope: Scope) -> Any:
        machine, owner, index = scope.machine, container(scope), key(scope)
        machine.site = site
        try:
            found = get_item(machine, owner, index)
        except TapewalkError as error:
            if isinstance(node.value, ast.List) and type(index) is tuple:
                error.hint = "Is a comma missing between two rows? Write `[[1, 2], [3, 4]]`."
            raise located(error, site.span) from None
        machine.recorder.place(site, (owner,))
        return found

    return pick


@expression.register
def _attribute(node: ast.Attribute, context: Context) -> Code:
    owner, name, site = expression(node.value, context), node.attr, context.site(node)

    def read(scope: Scope) -> Any:
        try:
            return attribute(scope.machine, site, owner(scope), name)
        except TapewalkError as error:
            raise located(error, site.span) from None

    return read


def condition(node: ast.expr, context: Context) -> Callable[[Scope], bool]:
    code, span = expression(node, context), context.span(node)

    def holds(scope: Scope) -> bool:
        value = code(scope)
        try:
            return value if type(value) is bool else convert.truth(value)
        except TapewalkError as error:
            raise located(error, span) from None

    return holds


@expression.register
def _choice(node: ast.IfExp, context: Context) -> Code:
    holds = condition(node.test, context)
    yes, no = expression(node.body, context), expression(node.orelse, context)
    return lambda scope: yes(scope) if holds(scope) else no(scope)


@expression.register
def _and_or(node: ast.BoolOp, context: Context) -> Code:
    *first, last = [expression(value, context) for value in node.values]
    decisive, span = isinstance(node.op, ast.Or), context.span(node)

    def decide(scope: Scope) -> Any:
        scope.machine.budget.items(len(first))
        try:
            for code in first:
                if convert.truth(value := code(scope)) == decisive:
                    return value
        except TapewalkError as error:
            raise located(error, span) from None
        return last(scope)

    return decide


@expression.register
def _f_string(node: ast.JoinedStr, context: Context) -> Code:
    pieces = [expression(piece, context) for piece in node.values]
    return lambda scope: text.joined(piece(scope) for piece in pieces)


@expression.register
def _field(node: ast.FormattedValue, context: Context) -> Code:
    value, site = expression(node.value, context), context.site(node.value)
    spec = expression(node.format_spec or ast.Constant(""), context)
    conversion = chr(node.conversion) if node.conversion > 0 else None

    def write(scope: Scope) -> str:
        found, layout = value(scope), spec(scope)
        scope.machine.site = site
        try:
            return formats.formatted(found, layout, conversion)
        except TapewalkError as error:
            raise located(error, site.span) from None

    return write
