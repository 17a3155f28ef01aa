"""Reverse mode with no tape.

The program runs in a greenlet, and each operation is an effect that suspends it. The handler
computes the value, resumes the rest of the program, and waits. When the rest returns, the result's
gradient is complete, and the handler passes it to the inputs. So the waiting handlers, on Python's
own call stack, remember all that a tape would.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from greenlet import getcurrent, greenlet

from tapewalk.engine.backward import CORRECT, Edge, Parts, Watcher, send
from tapewalk.engine.budget import Meter
from tapewalk.engine.dispatch import Handler, dispatch
from tapewalk.engine.op import Op, Params
from tapewalk.engine.values import Box, Value, as_value


class GradCell(Box):
    """A value with room for its gradient. `depth` counts the handlers waiting once it is made."""

    __slots__ = ("depth", "grad", "id")

    def __init__(self, handler: "Effects", id: int, value: Value, depth: int) -> None:
        self.handler, self.id, self.value, self.depth = handler, id, value, depth
        self.grad: Value | None = None


@dataclass(slots=True)
class Effect:
    op: Op
    args: Sequence[Value]
    params: Params
    live: Sequence[int]


class Effects(Handler):
    def __init__(self, parts: Parts = CORRECT, watch: Watcher | None = None) -> None:
        self._parts, self._watch = parts, watch
        self._ids = count()
        self._meter = Meter()

    def leaf(self, value: Value) -> GradCell:
        return GradCell(self, next(self._ids), as_value(value), depth=0)

    def run(self, program: Callable[[], tuple[Value, Value]]) -> None:
        """`program` returns its output and that output's seed. Afterwards each cell that was
        reached holds its `grad`."""
        recursion_limit = sys.getrecursionlimit()
        with self:
            self._handler_side, self._program = getcurrent(), greenlet(program)
            self._program.gr_context = self._handler_side.gr_context
            try:
                self._on_effect(self._program.switch(), depth=1)
            finally:
                if not self._program.dead:
                    self._program.throw()
                sys.setrecursionlimit(recursion_limit)

    def handle(self, op: Op, args: Sequence[Value], params: Params) -> Value:
        """On the program's side: performs the effect, and is resumed with its result."""
        live = [i for i, arg in enumerate(args) if self.owns(arg) and i not in op.blocked]
        if self.muted or not live:
            return dispatch(op, [self.unbox(arg) for arg in args], params)
        return self._handler_side.switch(Effect(op, args, params, live))

    def _on_effect(self, effect: Effect | tuple[Value, Value], depth: int) -> None:
        if not isinstance(effect, Effect):  # the program has returned
            output, seed = effect
            if self.owns(output):
                output.grad = as_value(seed)
            return
        sys.setrecursionlimit(sys.getrecursionlimit() + 1)  # room for this waiting handler
        inputs = [self.unbox(arg) for arg in effect.args]
        try:
            value = dispatch(effect.op, inputs, effect.params)
            self._meter.count(value)
        except Exception as error:  # it belongs to the line that performed the effect
            return self._on_effect(self._program.throw(error), depth)
        result = GradCell(self, next(self._ids), value, depth)

        self._on_effect(self._program.switch(result), depth + 1)  # the whole rest of the program

        if result.grad is not None:
            for position in effect.live:
                cell = effect.args[position]
                edge = Edge(result.id, position, cell.id, effect.op, value, inputs, effect.params)
                cell.grad = send(edge, result.grad, cell.grad, self._parts, self._watch)
