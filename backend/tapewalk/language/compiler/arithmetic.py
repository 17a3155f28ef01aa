"""Operators and comparisons."""

import ast
import re
from collections.abc import Callable
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.compiler.context import Code, Context, expression, located
from tapewalk.language.compiler.expressions import condition
from tapewalk.language.runtime import comparisons, convert, lists, operators
from tapewalk.language.runtime.machine import Machine, Scope
from tapewalk.language.runtime.operators import binary
from tapewalk.language.runtime.tensor import TORCH, Tensor
from tapewalk.language.runtime.values import NUMBERS

Combine = Callable[[Machine, Any, Any], Any]

OPERATORS: Final = {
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
    ast.Lt: comparisons.LESS,
    ast.LtE: comparisons.LESS_EQUAL,
    ast.Gt: comparisons.GREATER,
    ast.GtE: comparisons.GREATER_EQUAL,
    ast.Eq: comparisons.EQUAL,
    ast.NotEq: comparisons.NOT_EQUAL,
}
_LISTS: Final = (ast.List, ast.ListComp)
_UNARY: Final = {ast.USub: operators.negative, ast.UAdd: operators.positive}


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
            machine.budget.step(0)
        for combine, operand in links:
            value = combine(machine, value, operand(scope))
        return value

    return fold


def combining(
    node: ast.BinOp | ast.AugAssign, left: ast.expr, right: ast.expr, context: Context
) -> Combine:
    how = OPERATORS[type(node.op)]  # the reader refuses shifts, and reads `^` as a power
    site, is_caret = context.site(node, (left, right)), context.source.is_caret(node)
    bracketed = isinstance(left, _LISTS) or isinstance(right, _LISTS)
    appends = adds_one_item(node, left, right) and not context.survey.is_python

    def combine(machine: Machine, a: Any, b: Any) -> Any:
        machine.site = site
        try:
            if is_caret and operators.is_mask(a) and operators.is_mask(b):
                hint = "For exclusive or, write `a != b`."
                raise TapewalkError(
                    "unsupported", "`^` is a power here, and these are masks.", hint
                )
            if appends and lists.appended_to(machine, a):
                return convert.listed(a) + b
            result = binary(machine, how, a, b, bracketed)
        except TapewalkError as error:
            if how in (operators.MATMUL, operators.MULTIPLY) and error.hint:
                error.hint = _with_operands(error.hint, left, right, context)
            raise located(error, site.span) from None
        if type(result) is not float:
            machine.recorder.place(site, (a, b))
            if type(result) is Tensor and result.library is TORCH:
                machine.misuse.after_operation(machine, (a, b), result, by_operator=True)
        return result

    return combine


def adds_one_item(node: ast.BinOp | ast.AugAssign, left: ast.expr, right: ast.expr) -> bool:
    """Whether it has the form `h + [v]`."""
    one = isinstance(right, ast.List) and [type(item) is ast.Starred for item in right.elts] == [
        False
    ]
    return one and isinstance(node.op, ast.Add) and not isinstance(left, _LISTS)


def _with_operands(hint: str, left: ast.expr, right: ast.expr, context: Context) -> str:
    """A hint such as "Did you mean A @ B.T?", with the program's own text for A and B."""

    def operand(letter: re.Match[str]) -> str:
        node = left if letter[0] == "A" else right
        text = context.label(context.span(node))
        return f"({text})" if isinstance(node, ast.BinOp | ast.UnaryOp | ast.IfExp) else text

    return re.sub(r"\b[AB]\b", operand, hint) if " @ " in hint else hint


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
        machine.site = site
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
                right, machine.site = operand(scope), site
                answer, left = test(machine, left, right), right
        except TapewalkError as error:
            raise located(error, site.span) from None
        return answer

    return compare


def _comparing(operator: ast.cmpop) -> Combine:
    if how := _COMPARISONS.get(type(operator)):
        return lambda machine, a, b: comparisons.compare(machine, how, a, b)
    wanted = isinstance(operator, ast.In | ast.Is)
    if isinstance(operator, ast.In | ast.NotIn):
        return lambda machine, a, b: comparisons.contains(b, a) == wanted
    return lambda machine, a, b: _is(a, b) == wanted


def _is(a: Any, b: Any) -> bool:
    """Equal numbers are the same, so that no answer depends on how Python stores them."""
    return a is b or (type(a) is type(b) and type(a) in (*NUMBERS, str) and a == b)
