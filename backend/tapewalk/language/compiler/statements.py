"""Blocks, branches and the small statements."""

import ast
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.compiler.context import (
    BREAK,
    CONTINUE,
    Code,
    Context,
    expression,
    located,
    statement,
)
from tapewalk.language.compiler.expressions import condition
from tapewalk.language.runtime import text
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.parts import Candidate
from tapewalk.language.runtime.values import LibraryObject, describe, is_callable


def block(nodes: Sequence[ast.stmt], context: Context) -> Code:
    lines = [(statement(node, context), context.span(node)) for node in nodes]

    def run(scope: Scope) -> Any:
        step = scope.machine.budget.step
        for code, span in lines:
            try:
                step()
                if (leave := code(scope)) is not None:
                    return leave
            except TapewalkError as error:
                raise located(error, span) from None
        return None

    return run


@statement.register
def _expression(node: ast.Expr, context: Context) -> Code:
    code, span = expression(node.value, context), context.span(node)
    name = node.value.id if isinstance(node.value, ast.Name) else None

    def evaluate(scope: Scope) -> None:
        value = code(scope)
        if context.in_function:
            return
        scope.machine.outputs.offer(value, name, span)
        if is_callable(value):  # as in `x.sum`, which must not pass for the line before it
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
def _with(node: ast.With, context: Context) -> Code:
    if named := next((item.optional_vars for item in node.items if item.optional_vars), None):
        raise context.unsupported(named, "`with … as`", "Write `with no_grad():`.")
    managers = [
        (expression(item.context_expr, context), context.span(item.context_expr))
        for item in node.items
    ]
    body = block(node.body, context)

    def run(scope: Scope) -> Any:
        with ExitStack() as stack:
            for code, span in managers:
                manager = code(scope)
                if not isinstance(manager, LibraryObject) or manager.enter is None:
                    message = f"`with` cannot work with {describe(manager)}."
                    raise TapewalkError("type", message, "Write `with no_grad():`.", span)
                stack.enter_context(manager.enter())
            return body(scope)

    return run


@statement.register
def _assert(node: ast.Assert, context: Context) -> Code:
    holds = condition(node.test, context)
    remark = expression(node.msg or ast.Constant(""), context)

    def check(scope: Scope) -> None:
        if not holds(scope):
            said = text.show(remark(scope))[:200]
            raise TapewalkError(
                "math", f"This `assert` does not hold{': ' + said if said else '.'}"
            )

    return check


@statement.register
def _raise(node: ast.Raise, context: Context) -> Code:
    label = context.label(context.span(node))

    def stop(scope: Scope) -> None:
        raise TapewalkError("math", f"The program stopped itself, with `{label}`.")

    return stop


@statement.register
def _delete(node: ast.Delete, context: Context) -> Code:
    if not all(isinstance(target, ast.Name) for target in node.targets):
        raise context.unsupported(node, "`del` of an item", "Use `.pop(…)`.")
    names = [target.id for target in node.targets if isinstance(target, ast.Name)]

    def delete(scope: Scope) -> None:
        for name in names:
            scope.names.pop(name, None)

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
def _nothing(node: ast.Pass | ast.Global | ast.Nonlocal, context: Context) -> Code:
    return lambda scope: None
