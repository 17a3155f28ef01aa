"""The handler that writes down every operation as it runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from tapewalk.engine.budget import FEW_OPERANDS, Meter
from tapewalk.engine.dispatch import Handler, dispatch
from tapewalk.engine.op import Op, Params
from tapewalk.engine.values import Box, Value, as_value


@dataclass(slots=True)
class Record:
    """One node. Its id is its index on the tape, so its inputs always have smaller ids."""

    op: Op | None  # None for a leaf
    inputs: Sequence[int]
    params: Params
    value: Value
    live: Sequence[int]  # the positions in `inputs` that a gradient flows back to
    requires_grad: bool


class Taped(Box):
    """A value that knows its place on a tape."""

    __slots__ = ("id",)

    def __init__(self, tape: "Tape", id: int, value: Value) -> None:
        self.handler, self.id, self.value = tape, id, value


class Tape(Handler):
    def __init__(self, node_limit: str = "max_nodes") -> None:
        self.records: list[Record] = []
        self.meter = Meter(node_limit)

    def leaf(self, value: Value, requires_grad: bool = False) -> Taped:
        return self.append(Record(None, (), {}, as_value(value), (), requires_grad))

    def handle(self, op: Op, args: Sequence[Value], params: Params) -> Taped:
        if len(args) > FEW_OPERANDS:
            self.meter.count_operands(len(args))
        inputs, values, live = [], [], []
        for position, arg in enumerate(args):
            if type(arg) is not Taped or arg.handler is not self:
                arg = self.leaf(arg)
            inputs.append(arg.id)
            values.append(arg.value)
            if self.records[arg.id].requires_grad and position not in op.blocked and not self.muted:
                live.append(position)
        value = dispatch(op, values, params)
        return self.append(Record(op, tuple(inputs), params, value, tuple(live), bool(live)))

    def box(self, id: int) -> Taped:
        return Taped(self, id, self.records[id].value)

    def append(self, record: Record) -> Taped:
        self.meter.count(record.value)
        self.records.append(record)
        return Taped(self, len(self.records) - 1, record.value)
