"""Forward mode: each value travels with its tangent, as the dual number value + tangent·ε."""

from collections.abc import Sequence

from tapewalk.engine.basics import broadcast_to, real_part
from tapewalk.engine.dispatch import Handler, dispatch
from tapewalk.engine.op import Op, Params
from tapewalk.engine.rules import rule_for
from tapewalk.engine.values import Box, Value, as_value, is_complex, zeros_like


class Dual(Box):
    __slots__ = ("tangent",)

    def __init__(self, handler: "Forward", value: Value, tangent: Value) -> None:
        self.handler, self.value, self.tangent = handler, as_value(value), as_value(tangent)


class Forward(Handler):
    """A value whose tangent is zero stays unboxed, so that zero never meets an infinite slope."""

    def handle(self, op: Op, args: Sequence[Value], params: Params) -> Value:
        values = [self.unbox(arg) for arg in args]
        result = dispatch(op, values, params)
        tangents = [
            arg.tangent if self.owns(arg) and position not in op.blocked else None
            for position, arg in enumerate(args)
        ]
        if self.muted or all(tangent is None for tangent in tangents):
            return result
        tangent = rule_for(op, "forward").jvp(tangents, result, values, params)
        if not is_complex(result):
            tangent = real_part(tangent)
        return Dual(self, result, broadcast_to(tangent, result.shape))

    def tangent_of(self, x: Value) -> Value:
        return x.tangent if self.owns(x) else zeros_like(x)
