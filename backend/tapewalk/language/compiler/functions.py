"""`def` and `lambda`."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.compiler.blocks import block
from tapewalk.language.compiler.context import Code, Context, expression, located, statement
from tapewalk.language.compiler.places import bind
from tapewalk.language.reader.trees import children
from tapewalk.language.runtime.calls import call_at
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.values import Function


def _function(
    name: str, arguments: ast.arguments, body: Code, formula: ast.expr | None, context: Context
) -> Code:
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
        outer = scope.parent if context.in_class and scope.parent else scope
        return Function(
            name, positional, keyword_only, rest, keywords, values, body, outer, formula
        )

    return make


@expression.register
def _lambda(node: ast.Lambda, context: Context) -> Code:
    inside = Context(context.source, context.survey, in_function=True)
    code, span = expression(node.body, inside), context.span(node.body)

    def body(scope: Scope) -> Any:
        value = code(scope)
        scope.machine.autograd.returned_at = span
        return value

    return _function("lambda", node.args, body, node.body, context)


@statement.register
def _def(node: ast.FunctionDef, context: Context) -> Code:
    inside = Context(
        context.source,
        context.survey,
        in_function=True,
        receiver=next((arg.arg for arg in node.args.args[:1] if context.in_class), None),
        globals=frozenset(_declared(node, ast.Global)),
        nonlocals=frozenset(_declared(node, ast.Nonlocal)),
    )
    lines = _refusing_generator(node, context) or block(node.body, inside)
    last = context.span(node.body[-1])

    def body(scope: Scope) -> Any:
        returned = lines(scope)
        scope.machine.autograd.returned_at = last
        return returned and returned[0]

    is_short = len(node.body) == 1 + bool(ast.get_docstring(node, clean=False))
    formula = only.value if is_short and isinstance(only := node.body[-1], ast.Return) else None
    make = _function(node.name, node.args, body, formula, context)
    decorate = decorating(node, context)
    return lambda scope: bind(scope, node.name, decorate(scope, make(scope)))


def _refusing_generator(node: ast.FunctionDef, context: Context) -> Code | None:
    """A generator is an error only when it is called."""
    pending: list[ast.AST] = list(node.body)
    while pending and not isinstance(found := pending.pop(), ast.Yield | ast.YieldFrom):
        pending += [] if isinstance(found, ast.FunctionDef) else children(found)

    def refuse(scope: Scope) -> None:
        hint = "Append each value to a list in place of `yield`, and return that list."
        raise context.unsupported(found, "A generator of one's own", hint)

    return refuse if isinstance(found, ast.Yield | ast.YieldFrom) else None


def decorating(
    node: ast.FunctionDef | ast.ClassDef, context: Context
) -> Callable[[Scope, Any], Any]:
    decorators = [(expression(d, context), context.site(d)) for d in reversed(node.decorator_list)]

    def decorate(scope: Scope, value: Any) -> Any:
        for decorator, site in decorators:
            try:
                value = call_at(scope.machine, site, decorator(scope), [value], {})
            except TapewalkError as error:
                raise located(error, site.span) from None
        return value

    return decorate


def _declared(node: ast.AST, kind: type[ast.Global | ast.Nonlocal]) -> Iterator[str]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, kind):
            yield from child.names
        elif isinstance(child, ast.stmt | ast.ExceptHandler) and not isinstance(
            child, ast.FunctionDef
        ):
            yield from _declared(child, kind)
