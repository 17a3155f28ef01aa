"""Rewrites an expression the way a teacher would, without changing its value."""

from collections.abc import Mapping

import numpy as np

from tapewalk.engine.basics import add, broadcast_to_op, conj
from tapewalk.engine.op import Op
from tapewalk.engine.values import Value, as_value
from tapewalk.explain.expression import Apply, Constant, Expression, Symbol, parts_of
from tapewalk.ops.core import divide, multiply, negative, power, reciprocal, square, subtract, where

# Working these out loses nothing. `log(3)` and `1 / 3` say more than their digits do.
_WORKED_OUT = {add, subtract, multiply, negative, square}


_times_ones = Op(
    "times_ones",
    "array",
    np.broadcast_to,
    internal=True,
    text="$0 · ones$shape",
    latex=r"$0 \cdot \mathrm{ones}$shape",
)


def with_slopes_of_one(part: Expression) -> Expression:
    """A sum's rule copies the gradient, which a teacher writes as a product with its slopes."""
    if isinstance(part, Apply) and part.op is broadcast_to_op:
        return Apply(_times_ones, part.args, part.params, part.shape)
    return part


def tidy(expression: Expression, known: Mapping[Symbol, Expression]) -> Expression:
    """`known` holds what to put in place of some symbols."""
    done: dict[Expression, Expression] = {}
    for part in parts_of(expression):
        if isinstance(part, Apply):
            args = tuple(done[arg] for arg in part.args)
            done[part] = _simplified(Apply(part.op, args, part.params, part.shape))
        else:
            done[part] = known.get(part, part) if isinstance(part, Symbol) else part
    return done[expression]


def _simplified(part: Apply) -> Expression:
    op, args = part.op, part.args
    numbers = [_number(arg) for arg in args]
    if None not in numbers and (op in _WORKED_OUT or not op.recorded) and not part.shape:
        return _constant(op(*numbers, **part.params))
    if op.rule and op.rule.kind == "elementwise":
        args = _without_needless_broadcasts(part)
    first, last = args[0], args[-1]
    if op is where and numbers[0] is not None:
        return args[1] if numbers[0] else args[2]
    if op is negative and (inner := _inside(first, negative)):
        return inner[0]
    if op is square and (inner := _inside(first, reciprocal)):
        return _apply(divide, _constant(1), _apply(square, *inner))
    if op is power and numbers[1] in (0, 1):
        return first if numbers[1] else _constant(1)
    if op is conj:
        return _conjugate(first)
    if op.family == "array" and op.name in ("sum", "mean") and not first.shape:
        return first
    if op is multiply:
        return _product(first, last)
    if op is divide:
        return _quotient(first, last)
    if op is add or op is subtract:
        return _sum(op, first, last)
    return Apply(op, args, part.params, part.shape)


def _conjugate(part: Expression) -> Expression:
    """conj(conj(g) · z) is g · conj(z)."""
    if inner := _inside(part, conj):
        return inner[0]
    if isinstance(part, Constant) and not np.iscomplexobj(part.value):
        return part
    if isinstance(part, Apply) and part.op in (multiply, negative) and _holds_a_derivative(part):
        return _apply(part.op, *map(_conjugate, part.args))
    return _apply(conj, part)


def _sum(op: Op, a: Expression, b: Expression) -> Expression:
    if _number(b) == 0:
        return a
    if _number(a) == 0:
        return b if op is add else _apply(negative, b)
    if inner := _inside(b, negative):
        return _apply(subtract if op is add else add, a, *inner)
    return _apply(op, a, b)


def _product(a: Expression, b: Expression) -> Expression:
    if _number(a) == 1 or _number(b) == 1:
        return b if _number(a) == 1 else a
    return _apply(multiply, a, b)


def _quotient(top: Expression, bottom: Expression) -> Expression:
    if _number(bottom) == 1:
        return top
    if (inner := _inside(top, divide)) and inner[1] == bottom:
        return _apply(divide, inner[0], _apply(square, bottom))
    # The incoming derivative stands in front, times the slope: g · 1/x.
    slope = _apply(divide, _constant(1), bottom)
    if (inner := _inside(top, negative)) and _is_derivative(inner[0]):
        return _apply(multiply, inner[0], _apply(negative, slope))
    if (inner := _inside(top, multiply)) and _is_derivative(inner[0]):
        return _apply(multiply, inner[0], _apply(divide, inner[1], bottom))
    if _holds_a_derivative(top):
        return _apply(multiply, top, slope)
    return _apply(divide, top, bottom)


def _without_needless_broadcasts(part: Apply) -> tuple[Expression, ...]:
    bare = tuple((_inside(arg, broadcast_to_op) or [arg])[0] for arg in part.args)
    return bare if np.broadcast_shapes(*(arg.shape for arg in bare)) == part.shape else part.args


def _is_derivative(part: Expression) -> bool:
    return isinstance(part, Symbol) and part.role in ("gradient", "tangent")


def _holds_a_derivative(part: Expression, depth: int = 3) -> bool:
    if isinstance(part, Apply) and depth:
        return any(_holds_a_derivative(arg, depth - 1) for arg in part.args)
    return _is_derivative(part)


def _inside(part: Expression, op: Op) -> tuple[Expression, ...]:
    return part.args if isinstance(part, Apply) and part.op is op else ()


def _number(part: Expression) -> Value | None:
    return part.value if isinstance(part, Constant) and not part.shape else None


def _constant(number: Value) -> Constant:
    return Constant(as_value(number))


def _apply(op: Op, *args: Expression) -> Apply:
    return Apply(op, args, {}, np.broadcast_shapes(*(arg.shape for arg in args)))
