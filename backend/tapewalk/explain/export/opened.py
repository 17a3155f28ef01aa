"""One node of the tape, opened up into the built-in operations of its body and its rule."""

from collections.abc import Sequence

from tapewalk.engine.backward import Edge, apply_rule
from tapewalk.engine.basics import real_part, sum_to
from tapewalk.engine.dispatch import dispatch
from tapewalk.engine.op import Op, Params
from tapewalk.engine.values import Value, is_complex
from tapewalk.explain.expression import Expression, Symbols


class Opened(Symbols):
    """A script has no `@op`, so one that is met on the way is followed into its body."""

    def __init__(self, op: Op, result: Value, inputs: Sequence[Value], params: Params) -> None:
        super().__init__(op, result, inputs, params)
        self.kinds: dict[Expression, str] = {}
        """NumPy's letter for the type of each part that was computed."""

    def handle(self, op: Op, args: Sequence[Value], params: Params) -> Value:
        if op.family == "custom":
            return op.compute(*args, **params)
        result = super().handle(op, args, params)
        if self.owns(result):
            self.kinds[result.expression] = result.dtype.kind
        return result

    def body(self) -> Expression:
        with self:
            return self._expression(dispatch(self.op, self.inputs, self.params))

    def contributions(self, edges: Sequence[Edge], g: Value) -> list[Expression]:
        """What each edge carries, in the shape of its target. The edges share their parts."""
        with self:
            gradient = self._term("gradient", 0, g)
            return [self._expression(self._sent(edge, gradient)) for edge in edges]

    def _sent(self, edge: Edge, gradient: Value) -> Value:
        target = self.inputs[edge.position]
        symbolic = Edge(
            edge.node, edge.position, edge.target, self.op, self.result, self.inputs, self.params
        )
        sent = apply_rule(symbolic, gradient)
        return sum_to(sent if is_complex(target) else real_part(sent), target.shape)
