"""One node of the tape, opened up into the built-in operations of its body and its rule."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tapewalk.engine.backward import CORRECT, Flow, send
from tapewalk.engine.dispatch import dispatch
from tapewalk.engine.op import Op, Params
from tapewalk.engine.values import Value, concrete
from tapewalk.explain.expression import Constant, Expression, Symbols


class Opened(Symbols):
    """A script has no `@op`, so one that is met on the way is followed into its body."""

    def __init__(self, op: Op, result: Value, inputs: Sequence[Value], params: Params) -> None:
        super().__init__(op, result, inputs, params)
        self.kinds: dict[Expression, str] = {}
        """NumPy's letter for the type of each part that was computed."""
        self.is_frozen = False
        """An `@op` gave other numbers when it ran again, so those of the run stand in for it."""

    def handle(self, op: Op, args: Sequence[Value], params: Params) -> Value:
        if op.family == "custom":
            return op.compute(*args, **params)
        result = super().handle(op, args, params)
        if self.owns(result):
            self.kinds[result.expression] = result.dtype.kind
        return result

    def body(self) -> Expression:
        with self:
            return self._as_it_ran(dispatch(self.op, self.inputs, self.params), self.result.value)

    def contributions(self, flows: Sequence[Flow], g: Value) -> list[Expression]:
        """What each edge carries, in the shape of its target. The edges share their parts."""
        found = []
        with self:
            gradient = self._term("gradient", 0, g)
            for flow in flows:
                edge = replace(flow.edge, result=self.result, inputs=self.inputs)
                sent = send(edge, gradient, None, CORRECT, None)
                found.append(self._as_it_ran(sent, flow.contribution))
        return found

    def _as_it_ran(self, again: Value, first: Value) -> Expression:
        if self.op.family != "custom" or np.array_equal(concrete(again), first, equal_nan=True):
            return self._expression(again)
        self.is_frozen = True
        return Constant(first)
