"""Operators and comparisons."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.compiler.context import Code, Context, expression, located
from tapewalk.language.compiler.expressions import condition
from tapewalk.language.runtime import operators
from tapewalk.language.runtime.machine import Machine, Scope, current
from tapewalk.language.runtime.operators import binary, is_mask
from tapewalk.language.runtime.recorder import Site
from tapewalk.language.runtime.values import NOT_WHOLE, NUMBERS, Tensor

Combine = Callable[[Machine, Any, Any], Any]

_OPERATORS: Final = {
    ast.Add: operators.ADD,
    ast.Sub: operators.SUBTRACT,
    ast.Mult: operators.MULTIPLY,
    ast.Div: operators.DIVIDE,
    ast.FloorDiv: operators.FLOOR_DIVIDE,
    ast.Mod: operators.MOD,
    ast.Pow: operators.POWER,
    ast.MatMult: operators.MATMUL,
    ast.BitAnd: operators.AND,
    ast.BitOr: operators.OR,
}
_COMPARISONS: Final = {
    ast.Lt: operators.LESS,
    ast.LtE: operators.LESS_EQUAL,
    ast.Gt: operators.GREATER,
    ast.GtE: operators.GREATER_EQUAL,
    ast.Eq: operators.EQUAL,
    ast.NotEq: operators.NOT_EQUAL,
}
_UNARY: Final = {ast.USub: operators.negative, ast.UAdd: operators.positive}
_LISTS: Final = (ast.List, ast.ListComp)


@expression.register
def _binary(node: ast.BinOp, context: Context) -> Code:
    """`a + b + c` leans left, and is run as a loop so that its length costs no depth."""
    chain = [node]
    while isinstance(chain[-1].left, ast.BinOp):
        chain.append(chain[-1].left)
    first = expression(chain[-1].left, context)
    links = [
        (combining(link, link.left, link.right, context), expression(link.right, context))
        for link in reversed(chain)
    ]
    if len(links) == 1:
        combine, second = links[0]
        return lambda scope: combine(scope.machine, first(scope), second(scope))

    def fold(scope: Scope) -> Any:
        machine, value = scope.machine, first(scope)
        if len(links) > 3:
            machine.allowance.step(0)
        for combine, operand in links:
            value = combine(machine, value, operand(scope))
        return value

    return fold


def combining(
    node: ast.BinOp | ast.AugAssign, left: ast.expr, right: ast.expr, context: Context
) -> Combine:
    if (how := _OPERATORS.get(type(node.op))) is None:
        raise context.unsupported(node, "Shifting bits", "Multiply or divide by a power of 2.")
    site, check = context.site(node, (left, right)), _ambiguity(node, left, right, context)

    def combine(machine: Machine, a: Any, b: Any) -> Any:
        try:
            if check:
                check(a, b)
            result = binary(machine, how, a, b)
        except TapewalkError as error:
            raise located(error, site.span) from None
        if type(result) is Tensor:
            machine.recorder.place(site, (a, b))
        return result

    return combine


def _ambiguity(
    node: ast.BinOp | ast.AugAssign, left: ast.expr, right: ast.expr, context: Context
) -> Callable[[Any, Any], None] | None:
    """The check for spellings whose meaning in Python is another than in mathematics."""
    if context.source.is_caret(node):
        return _refuse_exclusive_or
    if isinstance(node, ast.BinOp) and (isinstance(left, _LISTS) or isinstance(right, _LISTS)):
        return {ast.Add: _refuse_joining, ast.Mult: _refuse_repeating}.get(type(node.op))
    if context.survey.is_python and isinstance(node.op, ast.Add | ast.Mult):
        lists = [x.id for x in (left, right) if getattr(x, "id", None) in context.survey.lists]  # type: ignore[attr-defined]
        if lists:
            return partial(
                _note_list_as_array, lists, isinstance(node.op, ast.Add), context.site(node)
            )
    return None


def _note_list_as_array(lists: list[str], adds: bool, site: Site, a: Any, b: Any) -> None:
    """For `xs + ys` and `xs * 2`, where Python would have kept the inputs as lists."""
    inputs = [x for x in (a, b) if type(x) is Tensor and x.leaf and x.name in lists]
    other = b if inputs and inputs[0] is a else a
    if inputs and (len(inputs) == 2 or type(other) is list if adds else type(other) is int):
        machine = current()
        machine.site = site
        machine.note(
            "differs",
            f"`{inputs[0].name}` is an input, and so an array: this works element by element. "
            f"Python would {'join the lists' if adds else 'repeat the list'}, as "
            f"`{'[*a, *b]' if adds else 'tile(a, n)'}` does here.",
        )


def _refuse_exclusive_or(a: Any, b: Any) -> None:
    if is_mask(a) and is_mask(b):
        hint = "For exclusive or, write `a != b`."
        raise TapewalkError("unsupported", "`^` is a power here, and these are masks.", hint)


def _refuse_joining(a: Any, b: Any) -> None:
    if type(a) is list and type(b) is list and not operators.holds_no_numbers(a, b):
        raise operators.ambiguous_join()


def _refuse_repeating(a: Any, b: Any) -> None:
    items, times = (a, b) if type(a) is list else (b, a)
    whole = type(times) is Tensor and not times.value.shape and not times.traits & NOT_WHOLE
    if (whole or type(times) is int) and len(items) == 1 and not operators.holds_no_numbers(items):
        raise TapewalkError(
            "unsupported",
            "`[v] * n` repeats the list in Python, but multiplies it in mathematics.",
            "Write `full(n, v)` or `[v for _ in range(n)]` to repeat, or `array([v]) * n` to "
            "multiply.",
        )


@expression.register
def _unary(node: ast.UnaryOp, context: Context) -> Code:
    if isinstance(node.op, ast.Not):
        holds = condition(node.operand, context)
        return lambda scope: not holds(scope)
    match node:
        case ast.UnaryOp(ast.USub(), ast.Constant(value=float() | int() as number)):
            negated = operators.in_range(-number)
            return lambda scope: negated
    operand, site = expression(node.operand, context), context.site(node, [node.operand])
    operator = _UNARY.get(type(node.op), operators.invert)

    def apply(scope: Scope) -> Any:
        machine, value = scope.machine, operand(scope)
        try:
            result = operator(machine, value)
        except TapewalkError as error:
            raise located(error, site.span) from None
        machine.recorder.place(site, (value,))
        return result

    return apply


@expression.register
def _comparison(node: ast.Compare, context: Context) -> Code:
    first, site = expression(node.left, context), context.site(node)
    links = [
        (_comparing(operator), expression(operand, context))
        for operator, operand in zip(node.ops, node.comparators, strict=True)
    ]

    def compare(scope: Scope) -> Any:
        machine, left = scope.machine, first(scope)
        answer: Any = True
        try:
            for test, operand in links:
                if answer is False:
                    break
                if answer is not True:
                    hint = "Write `(a < x) & (x < b)`."
                    raise TapewalkError("type", "Comparisons of arrays cannot be chained.", hint)
                right = operand(scope)
                answer, left = test(machine, left, right), right
        except TapewalkError as error:
            raise located(error, site.span) from None
        return answer

    return compare


def _comparing(operator: ast.cmpop) -> Combine:
    if how := _COMPARISONS.get(type(operator)):
        return lambda machine, a, b: operators.compare(machine, how, a, b)
    wanted = isinstance(operator, ast.In | ast.Is)
    if isinstance(operator, ast.In | ast.NotIn):
        return lambda machine, a, b: operators.contains(b, a) == wanted
    return lambda machine, a, b: _is(a, b) == wanted


def _is(a: Any, b: Any) -> bool:
    """Equal numbers are the same, so that no answer depends on how Python stores them."""
    return a is b or (type(a) is type(b) and type(a) in (*NUMBERS, str) and a == b)
