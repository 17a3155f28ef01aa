"""The ways to define an operation. Each takes the least that yields both modes.

`details` are further fields of `Op`, such as `check`, `kinks`, `latex` and `story`.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from tapewalk.engine.basics import add_up, conjugate
from tapewalk.engine.op import EVERY_INPUT, Jvp, Op, Params, Rule, Vjp
from tapewalk.engine.rules import RuleSet, duplicate_rule
from tapewalk.engine.shapes import broadcasting
from tapewalk.engine.transpose import jvp_from, vjp_from
from tapewalk.engine.values import Value, is_complex, zeros_like
from tapewalk.errors import TapewalkError

Function: TypeAlias = Callable[..., Value]
Values: TypeAlias = Sequence[Value]


class Family:
    """Operations whose rules are loaded and unloaded together."""

    def __init__(self, name: str, *ops: Op) -> None:
        self.name = name
        self._ops = {op.name: op for op in ops}

    def __iter__(self) -> Iterator[Op]:
        return iter(self._ops.values())

    @property
    def rules(self) -> RuleSet:
        return RuleSet((op, op.rule) for op in self if op.rule)

    def define(self, name: str, compute: Function, rule: Rule | None, **details: Any) -> Op:
        if name in self._ops:
            raise duplicate_rule(name, self.name)
        op = self._ops[name] = Op(name, self.name, compute, rule, **details)
        return op

    def elementwise(
        self,
        name: str,
        compute: Function,
        *changes: Function | None,
        real_only: bool = False,
        **details: Any,
    ) -> Op:
        """One function `(d, result, *inputs)` for each input: how much the result changes when
        that input changes by `d`. That is `d` times the partial derivative, and it serves both
        modes. None stands for an input that gets no gradient."""
        given = {position: change for position, change in enumerate(changes) if change}

        def vjp(position: int, g: Value, out: Value, inputs: Values, params: Params) -> Value:
            if is_complex(out):  # a complex gradient is scaled by the slope's conjugate
                return conjugate(given[position](conjugate(g), out, *inputs, **params))
            return given[position](g, out, *inputs, **params)

        check = broadcasting(name) if len(changes) > 1 else None
        details.setdefault("check", refusing_complex(name, check) if real_only else check)
        details["blocked"] = tuple(i for i in range(len(changes)) if i not in given)
        rule = Rule("elementwise", vjp, _one_term_an_input(changes))
        return self.define(name, compute, rule, **details)

    def linear(self, name: str, compute: Function, transpose: Function, **details: Any) -> Op:
        """One input, and `transpose(g, x)`. The tangent goes through the operation itself."""
        rule = Rule(
            "linear",
            vjp=lambda _, g, out, inputs, params: transpose(g, inputs[0], **params),
            jvp=lambda tangents, out, inputs, params: op(tangents[0], **params),
        )
        op: Op = self.define(name, compute, rule, **details)
        return op

    def joining(self, name: str, compute: Function, transpose: Function, **details: Any) -> Op:
        """Linear in all its inputs taken together, as `stack` is. `transpose(position, g, inputs)`
        picks one input's share."""

        def jvp(tangents: Values, out: Value, inputs: Values, params: Params) -> Value:
            pairs = zip(tangents, inputs, strict=True)
            return op(*(zeros_like(x) if t is None else t for t, x in pairs), **params)

        rule = Rule("linear", lambda i, g, _, xs, params: transpose(i, g, xs, **params), jvp)
        op: Op = self.define(name, compute, rule, **details)
        return op

    def product(self, name: str, compute: Function, transpose: Function, **details: Any) -> Op:
        """Linear in each input while the others stand still, as `matmul` is. The product rule
        gives the tangent, and `transpose(position, g, inputs)` the way back."""

        def jvp(tangents: Values, out: Value, inputs: Values, params: Params) -> Value:
            moving = ((i, t) for i, t in enumerate(tangents) if t is not None)
            return add_up(op(*inputs[:i], t, *inputs[i + 1 :], **params) for i, t in moving)

        rule = Rule("product", lambda i, g, _, xs, params: transpose(i, g, xs, **params), jvp)
        op: Op = self.define(name, compute, rule, **details)
        return op

    def general(
        self,
        name: str,
        compute: Function,
        *,
        jvp: Sequence[Function] = (),
        vjp: Sequence[Function] = (),
        **details: Any,
    ) -> Op:
        """One function `(tangent or g, result, *inputs)` for each input, in either direction or
        in both. A direction that is left out is the other's transpose."""

        def pull(position: int, g: Value, out: Value, inputs: Values, params: Params) -> Value:
            return vjp[position](g, out, *inputs, **params)

        if not (jvp or vjp):
            return self.define(name, compute, None, **details)
        push: Jvp = _one_term_an_input(jvp) if jvp else jvp_from(pull)
        back: Vjp = pull if vjp else vjp_from(push)
        return self.define(name, compute, Rule("general", back, push), **details)

    def opaque(self, name: str, compute: Function, **details: Any) -> Op:
        """A node that no gradient passes through."""
        return self.define(name, compute, None, blocked=EVERY_INPUT, **details)

    def comparison(self, name: str, compute: Function, **details: Any) -> Op:
        """Gives a plain mask, and leaves no node."""
        details.setdefault("check", broadcasting(name))
        return self.opaque(name, compute, recorded=False, internal=True, **details)


def _one_term_an_input(terms: Sequence[Any]) -> Jvp:
    def jvp(tangents: Values, out: Value, inputs: Values, params: Params) -> Value:
        moving = ((i, t) for i, t in enumerate(tangents) if t is not None)
        return add_up(terms[i](t, out, *inputs, **params) for i, t in moving)

    return jvp


def refusing_complex(name: str, then: Callable[..., object] | None = None) -> Callable[..., None]:
    """The check for an operation that has no meaning for complex numbers."""

    def check(*inputs: Value, **params: object) -> None:
        if any(map(is_complex, inputs)):
            message = f"{name} needs real numbers, and was given a complex one."
            raise TapewalkError("type", message, "Take real(z), imag(z) or abs(z) first.")
        if then:
            then(*inputs, **params)

    return check
