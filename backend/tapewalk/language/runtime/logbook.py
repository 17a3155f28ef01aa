"""Keeps the log of assignments for a review, and puts each number that has a name on the tape."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from tapewalk.engine.tape import Tape, Taped
from tapewalk.engine.values import Box, Value
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arrays import read
from tapewalk.language.runtime.tensor import BOOL, INT, Tensor
from tapewalk.runs.assignments import Assignment, Kind, Log, LoggedCall, Read
from tapewalk.runs.gradient_names import GRADIENT_ATTRIBUTES, VALUE_ATTRIBUTES
from tapewalk.schema.common import Span

if TYPE_CHECKING:
    from tapewalk.language.runtime.machine import Machine

_MOST_ITEMS: Final = 256
_FEW_ITEMS: Final = 16  # enough to find a loss, where no line is to be judged
_DEEPEST: Final = 3


class Location(NamedTuple):
    """`holder[key]`, where the holder is a list, a dict, or the names of a scope or an object."""

    holder: Any
    key: Any
    name: str


class Logbook:
    def __init__(self, machine: Machine, differentiated: set[str]) -> None:
        self._machine = machine
        self._whole_numbers = {*differentiated, *VALUE_ATTRIBUTES, *GRADIENT_ATTRIBUTES}
        """Other whole numbers count and index, and stay off the tape."""
        self._most_items = _MOST_ITEMS if machine.options.log else _FEW_ITEMS
        self.log = Log()
        self._call = 0
        self._holders: dict[int, tuple[int, Any]] = {}  # which keeps them, and so their ids, alive
        self._held: dict[tuple[int, Hashable], int] = {}

    @property
    def is_open(self) -> bool:
        recorder = self._machine.recorder
        return recorder.tape is not None and not recorder.paused

    @property
    def function(self) -> str:
        return self.log.calls[self._call].function

    @contextmanager
    def calling(self, function: str, span: Span, arguments: dict[str, Any]) -> Iterator[None]:
        recorder, caller = self._machine.recorder, self._call
        call = LoggedCall(function, span, caller, len(recorder.records))
        self._call = len(self.log.calls)
        self.log.calls.append(call)
        try:
            for name in arguments:
                self.notice(Location(arguments, name, name), "argument", span)
            yield
        finally:
            call.end, self._call = len(recorder.records), caller

    def notice(
        self, location: Location, kind: Kind, span: Span, reads: Sequence[Read] = ()
    ) -> int | None:
        """The node in a slot. It is logged if it got there unseen, as a loop's variable does."""
        node = self._node_in(location, span)
        if (
            node is not None
            and self._held.get((self._number(location.holder), location.key)) != node
        ):
            self._write(location, node, kind, span, reads)
        return node

    def enter(
        self, location: Location, kind: Kind, span: Span, reads: Sequence[Read], depth: int = 0
    ) -> None:
        """Logs what a statement has just put in a slot, item by item."""
        value = location.holder[location.key]
        if (node := self._node_in(location, span)) is not None:
            self._write(location, node, kind, span, reads)
        elif (
            type(value) in (list, tuple, dict)
            and len(value) <= self._most_items >> depth
            and depth < _DEEPEST
        ):
            self._machine.budget.step(len(value))
            for key in value if type(value) is dict else range(len(value)):
                if type(key) in (int, str):
                    item = Location(value, key, f"{location.name}[{key!r}]")
                    self.enter(
                        item, "return" if kind == "return" else "assign", span, reads, depth + 1
                    )

    def _write(
        self, location: Location, node: int, kind: Kind, span: Span, reads: Sequence[Read]
    ) -> None:
        holder = self._number(location.holder)
        self._held[holder, location.key] = node
        entry = Assignment(kind, span, location.name, holder, location.key, node, self._call, reads)
        self.log.assignments.append(entry)

    def _number(self, holder: Any) -> int:
        return self._holders.setdefault(id(holder), (len(self._holders), holder))[0]

    def _node_in(self, location: Location, span: Span) -> int | None:
        machine, value = self._machine, convert.input_array(location.holder[location.key])
        counts = location.key not in self._whole_numbers
        if type(location.holder) is not tuple and (
            type(value) is float or (type(value) is int and not counts)
        ):
            value = location.holder[location.key] = convert.as_tensor(value)
            value.computed = True
        if type(value) is not Tensor or value.kind is BOOL or not (tape := machine.recorder.tape):
            return None
        is_count = value.kind is INT and counts and not value.value.shape
        if not (isinstance(read(machine, value), Box) or is_count):
            whole = value.view.storage.contents if value.view else value
            if not isinstance(whole.value, Box):
                whole.value = _on_tape(tape, whole.value)
            if value.view:
                value.view.version = -1  # so that it is derived again, from the leaf
        node = machine.recorder.node_of(read(machine, value))
        machine.recorder.fill(span)
        return node


def _on_tape(tape: Tape, value: Value) -> Taped:
    """`+=` under `no_grad` keeps only the numbers of its result, whose node is still the last."""
    last = tape.records[-1] if tape.records else None
    is_result = last and last.op and not last.requires_grad and last.value is value
    return tape.box(len(tape.records) - 1) if is_result else tape.leaf(value)
