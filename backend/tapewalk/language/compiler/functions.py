"""`def` and `lambda`."""

import ast
from collections.abc import Iterator
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.compiler.context import Code, Context, expression, located, statement
from tapewalk.language.compiler.places import bind
from tapewalk.language.compiler.statements import block
from tapewalk.language.runtime.calls import call_at
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.values import Function


def _function(name: str, arguments: ast.arguments, body: Code, context: Context) -> Code:
    positional = [argument.arg for argument in (*arguments.posonlyargs, *arguments.args)]
    keyword_only = [argument.arg for argument in arguments.kwonlyargs]
    given = [
        *zip(reversed(positional), reversed(arguments.defaults), strict=False),
        *zip(keyword_only, arguments.kw_defaults, strict=True),
    ]
    defaults = [(key, expression(value, context)) for key, value in given if value]
    rest, keywords = (extra.arg if extra else None for extra in (arguments.vararg, arguments.kwarg))

    def make(scope: Scope) -> Function:
        values = {key: code(scope) for key, code in defaults}
        return Function(name, positional, keyword_only, rest, keywords, values, body, scope)

    return make


@expression.register
def _lambda(node: ast.Lambda, context: Context) -> Code:
    inside = Context(context.source, context.survey, in_function=True)
    return _function("lambda", node.args, expression(node.body, inside), context)


@statement.register
def _def(node: ast.FunctionDef, context: Context) -> Code:
    inside = Context(
        context.source,
        context.survey,
        in_function=True,
        globals=frozenset(_declared(node, ast.Global)),
        nonlocals=frozenset(_declared(node, ast.Nonlocal)),
    )
    lines = block(node.body, inside)

    def body(scope: Scope) -> Any:
        returned = lines(scope)
        return returned and returned[0]

    make = _function(node.name, node.args, body, context)
    decorators = [(expression(d, context), context.site(d)) for d in reversed(node.decorator_list)]

    def define(scope: Scope) -> None:
        function = make(scope)
        for decorator, site in decorators:
            try:
                function = call_at(scope.machine, site, decorator(scope), [function], {})
            except TapewalkError as error:
                raise located(error, site.span) from None
        bind(scope, node.name, function)

    return define


def _declared(node: ast.AST, kind: type[ast.Global | ast.Nonlocal]) -> Iterator[str]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, kind):
            yield from child.names
        elif isinstance(child, ast.stmt) and not isinstance(child, ast.FunctionDef):
            yield from _declared(child, kind)
