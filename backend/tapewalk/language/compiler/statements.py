"""Blocks, branches and the small statements."""

import ast
from typing import Any

from tapewalk.language.compiler.blocks import block
from tapewalk.language.compiler.context import (
    BREAK,
    CONTINUE,
    Code,
    Context,
    expression,
    statement,
)
from tapewalk.language.compiler.expressions import condition
from tapewalk.language.compiler.places import place
from tapewalk.language.runtime.classes import Instance
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.parts import Candidate
from tapewalk.language.runtime.values import is_callable


@statement.register
def _expression(node: ast.Expr, context: Context) -> Code:
    code, span = expression(node.value, context), context.span(node)
    name = node.value.id if isinstance(node.value, ast.Name) else None

    def evaluate(scope: Scope) -> None:
        value = code(scope)
        if context.in_function:
            return
        scope.machine.outputs.offer(value, name, span)
        # `x.sum` must not pass for the line before it.
        if is_callable(value) and type(value) is not Instance:
            scope.machine.outputs.last = Candidate(value, name, span)

    return evaluate


@statement.register
def _if(node: ast.If, context: Context) -> Code:
    branches = [node]
    while len(rest := branches[-1].orelse) == 1 and isinstance(rest[0], ast.If):
        branches.append(rest[0])
    cases = [(condition(case.test, context), block(case.body, context)) for case in branches]
    otherwise = block(branches[-1].orelse, context)

    def choose(scope: Scope) -> Any:
        for holds, body in cases:
            if holds(scope):
                return body(scope)
        return otherwise(scope)

    return choose


@statement.register
def _delete(node: ast.Delete, context: Context) -> Code:
    places = [place(part, context) for t in node.targets for part in getattr(t, "elts", [t])]

    def delete(scope: Scope) -> None:
        for spot in places:
            spot.delete(scope, spot.locate(scope))

    return delete


@statement.register
def _return(node: ast.Return, context: Context) -> Code:
    code = expression(node.value or ast.Constant(None), context)
    return lambda scope: (code(scope),)


@statement.register
def _jump(node: ast.Break | ast.Continue, context: Context) -> Code:
    leave = BREAK if isinstance(node, ast.Break) else CONTINUE
    return lambda scope: leave


@statement.register
def _pass(node: ast.Pass, context: Context) -> Code:
    """The reader leaves one in the place of a notebook's command."""
    site = context.site(node)

    def pass_over(scope: Scope) -> None:
        scope.machine.site = site
        scope.machine.pass_over("notebook commands")

    return (lambda scope: None) if context.label(site.span) == "pass" else pass_over


@statement.register
def _nothing(node: ast.Global | ast.Nonlocal, context: Context) -> Code:
    return lambda scope: None
