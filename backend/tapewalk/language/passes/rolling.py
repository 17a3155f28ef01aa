"""A tape that can forget its old records, so that a long training loop fits on it."""

from collections.abc import Collection, Mapping, Sequence
from typing import Final

import numpy as np

from tapewalk.engine.op import Op, Params
from tapewalk.engine.tape import Record, Tape, Taped
from tapewalk.engine.values import Value, concrete

_CONSTANT: Final = Record(None, (), {}, np.float64(0), (), False)
_TRACKED: Final = Record(None, (), {}, np.float64(0), (), True)


class RollingTape(Tape):
    """Ids never change. A forgotten node that is used again comes back as a leaf."""

    def __init__(self) -> None:
        super().__init__()
        self.floor = 0
        """The nodes below it are forgotten, unless they were spared or have come back."""
        self._spared: set[int] = set()
        self._severed: set[int] = set()

    def handle(self, op: Op, args: Sequence[Value], params: Params) -> Taped:
        for arg in args if self.floor else ():
            if type(arg) is Taped and arg.id < self.floor and arg.handler is self:
                self.recall(arg)
        return super().handle(op, args, params)

    def recall(self, box: Taped) -> None:
        if (old := self.records[box.id]) is _CONSTANT or old is _TRACKED:
            self.records[box.id] = Record(None, (), {}, box.value, (), old.requires_grad)
            self._spared.add(box.id)
            if old is _TRACKED:
                self._severed.add(box.id)

    def forget(self, end: int, leaves: Collection[int]) -> None:
        """Forgets the nodes before `end`, but for `leaves` and the operands of later nodes."""
        records = self.records
        operands = {node for record in records[end:] for node in record.inputs}
        doomed = [*self._spared, *range(self.floor, end)]
        self._spared = {node for node in doomed if node in leaves or node in operands}
        self._severed &= self._spared
        for node in doomed:
            record = records[node]
            if node not in self._spared:
                records[node] = _TRACKED if record.requires_grad else _CONSTANT
            elif record.op:
                records[node] = Record(None, (), {}, record.value, (), record.requires_grad)
                if record.requires_grad:
                    self._severed.add(node)
        self.floor = max(self.floor, end)

    def bytes_spared(self) -> int:
        return sum(concrete(self.records[node].value).nbytes for node in self._spared)

    def has_lost(self, node: int) -> bool:
        """Whether a gradient should go on from this node, by edges that are forgotten."""
        return node < self.floor and (node in self._severed or self.records[node] is _TRACKED)


class PinnedTape(RollingTape):
    """Gives some nodes other values than the program does, from the node `start` on."""

    def __init__(self, pins: Mapping[int, Value], start: int) -> None:
        super().__init__()
        self._pins, self._start = pins, start
        self._waiting: list[Taped] = []

    def append(self, record: Record) -> Taped:
        box = super().append(record)
        if box.id in self._pins and self._pins[box.id].shape == record.value.shape:
            self._waiting.append(box)
        while self._waiting and box.id >= self._start - 1:
            pinned = self._waiting.pop()
            self.recall(pinned)
            pinned.value = self.records[pinned.id].value = concrete(self._pins[pinned.id])
        return box
