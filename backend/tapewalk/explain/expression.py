"""Runs a real derivative rule on symbols, and gets back the expression that it computed.

This is one more handler. Its boxes carry an expression beside the value, so a rule that looks at
its numbers takes the same turn as it did in the pass itself.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

from tapewalk.engine.backward import Edge, apply_rule
from tapewalk.engine.basics import real_part
from tapewalk.engine.dispatch import Handler, dispatch
from tapewalk.engine.op import Op, Params
from tapewalk.engine.rules import rule_for
from tapewalk.engine.values import Box, Shape, Value, as_value, concrete, is_complex
from tapewalk.ops.core import equal, logical_and, logical_or

Role: TypeAlias = Literal["input", "result", "gradient", "tangent"]


class Symbol(NamedTuple):
    """An input or its tangent, by position; or the result or its gradient."""

    role: Role
    position: int
    shape: Shape


@dataclass(frozen=True, slots=True, eq=False)
class Constant:
    value: Value

    @property
    def shape(self) -> Shape:
        shape: Shape = self.value.shape
        return shape


@dataclass(frozen=True, slots=True, eq=False)
class Apply:
    """A part that a rule uses twice is one object, so compare these by identity."""

    op: Op
    args: tuple["Expression", ...]
    params: Params
    shape: Shape


Expression: TypeAlias = Symbol | Constant | Apply


class RuleRun(NamedTuple):
    """What a rule computed, and the inputs and result whose numbers it needed for that."""

    expression: Expression
    reads: tuple[Symbol, ...]


class Symbolic(Box):
    __slots__ = ("expression", "numbers")
    handler: "Symbols"

    def __init__(self, handler: "Symbols", expression: Expression, numbers: Value) -> None:
        self.handler, self.expression, self.numbers = handler, expression, numbers

    @property
    def value(self) -> Value:
        """A rule that opens the box, as an `if` does, needs numbers that its formula may hide."""
        self.handler.opened.append(self.expression)
        return self.numbers

    shape = property(lambda self: self.numbers.shape)
    dtype = property(lambda self: self.numbers.dtype)
    size = property(lambda self: self.numbers.size)

    # Under every other handler a comparison gives a plain mask, so rules use NumPy's signs on it.

    def __and__(self, other: Value) -> Value:
        return logical_and(self, other)

    def __or__(self, other: Value) -> Value:
        return logical_or(self, other)

    def __invert__(self) -> Value:
        return equal(self, 0)

    __rand__, __ror__ = __and__, __or__


class Symbols(Handler):
    """One use of an operation, with a symbol for each input and for the result."""

    follows_masks = True

    def __init__(self, op: Op, result: Value, inputs: Sequence[Value], params: Params) -> None:
        self.op, self.params = op, params
        self.opened: list[Expression] = []
        self.result = self._term("result", 0, result)
        self.inputs = [self._term("input", i, value) for i, value in enumerate(inputs)]

    def definition(self) -> Apply:
        """The operation itself."""
        args = tuple(term.expression for term in self.inputs)
        return Apply(self.op, args, self.params, self.result.shape)

    def backward(self, edge: Edge, g: Value, rule: Callable[..., Value] = apply_rule) -> Expression:
        """What `rule` sends along `edge`, before any broadcast is summed: `Flow.unsummed`."""
        with self:
            symbolic = replace(edge, result=self.result, inputs=self.inputs)
            sent = rule(symbolic, self._term("gradient", 0, g))
            return self._expression(sent, like=self.inputs[edge.position])

    def forward(self, tangents: Sequence[Value | None]) -> Expression:
        """The result's tangent, before it is broadcast. A tangent of None is zero."""
        with self:
            terms = [
                t if t is None else self._term("tangent", i, t) for i, t in enumerate(tangents)
            ]
            moved = rule_for(self.op, "forward").jvp(terms, self.result, self.inputs, self.params)
            return self._expression(moved, like=self.result)

    def run(self, rule: Callable[[], Expression]) -> RuleRun:
        """`rule` calls `backward` or `forward`."""
        self.opened.clear()
        expression = rule()
        parts = (part for whole in {expression, *self.opened} for part in parts_of(whole))
        reads = {p for p in parts if isinstance(p, Symbol) and p.role in ("input", "result")}
        return RuleRun(expression, tuple(sorted(reads)))

    def unbox(self, x: Value) -> Value:
        return x.numbers if self.owns(x) else as_value(x)

    def handle(self, op: Op, args: Sequence[Value], params: Params) -> Value:
        value = dispatch(op, [self.unbox(arg) for arg in args], params)
        if self.muted:
            return value
        return Symbolic(
            self, Apply(op, tuple(map(self._expression, args)), params, value.shape), value
        )

    def _term(self, role: Role, position: int, value: Value) -> Symbolic:
        value = concrete(value)
        return Symbolic(self, Symbol(role, position, value.shape), value)

    def _expression(self, x: Value, like: Value = None) -> Expression:
        if like is not None and not is_complex(like):
            x = real_part(x)  # as the engine does
        return x.expression if self.owns(x) else Constant(as_value(concrete(x)))


def parts_of(expression: Expression) -> list[Expression]:
    """Each distinct part once, after the parts that it is made of."""
    ordered: dict[Expression, None] = {}
    waiting = [expression]
    while waiting:
        part = waiting[-1]
        missing = [arg for arg in getattr(part, "args", ()) if arg not in ordered]
        if missing:
            waiting.extend(reversed(missing))
        else:
            ordered[waiting.pop()] = None
    return list(ordered)


def evaluate(expression: Expression, values: Mapping[tuple[Role, int], Value]) -> Value:
    """`values` holds each symbol's value by its role and position."""
    known: dict[Expression, Value] = {}
    for part in parts_of(expression):
        if isinstance(part, Apply):
            known[part] = part.op(*(known[arg] for arg in part.args), **part.params)
        else:
            known[part] = part.value if isinstance(part, Constant) else values[part[:2]]
    return known[expression]
