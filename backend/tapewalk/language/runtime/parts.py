"""The small parts of a run's state."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, Any, Final

import numpy as np

from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime.classes import Instance, number_of
from tapewalk.language.runtime.tensor import Library, Tensor
from tapewalk.language.runtime.values import NUMBERS, LibraryObject
from tapewalk.limits import Limits
from tapewalk.schema.common import Span

if TYPE_CHECKING:
    from tapewalk.language.passes.transforms import TransformCall

_CONTAINERS: Final = (list, tuple, dict)


@dataclass(slots=True)
class Candidate:
    """What may turn out to be the output."""

    value: Any
    name: str | None
    span: Span
    seed: Value = None


@dataclass
class Outputs:
    """The candidates, among which `language.output` chooses."""

    last: Candidate | None = None
    last_array: Candidate | None = None
    last_printed: Candidate | None = None
    last_backward: Candidate | None = None
    got_nothing: Candidate | None = None
    """An assignment, after the last value, of a call that returned nothing."""

    def offer(self, value: Any, name: str | None, span: Span) -> None:
        """A value of a statement outside any def."""
        if type(value) is Instance:
            value = number_of(value)
        if type(value) is Tensor or type(value) in NUMBERS:
            self.last = self.last_array = Candidate(value, name, span)
            self.got_nothing = None
        elif value.items if type(value) is LibraryObject else type(value) in _CONTAINERS and value:
            self.last = Candidate(value, name, span)


@dataclass(slots=True)
class Shortcuts:
    """What one statement has learnt about running on plain arrays."""

    ways: list[Callable[[Any], None]] = field(default_factory=list)
    allowed: list[list[Any]] = field(default_factory=list)
    """The operands' shapes with which it has run within the limits."""
    tries: int = 0


class Printer:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._length = limits, 0
        self.lines: list[str] = []
        self.options: dict[str, Any] = {}
        self.is_finished = False
        """The program has ended, though its rules may still be run."""
        self._muted = False

    @contextmanager
    def muted(self, muted: bool) -> Iterator[None]:
        """Around code that runs once more than it would in its library."""
        before, self._muted = self._muted, self._muted or muted
        try:
            yield
        finally:
            self._muted = before

    def write(self, line: str) -> None:
        if self._muted:
            return
        self._length += len(line)
        if self._length > self._limits.max_reply_numbers:
            what = "The program prints too many characters."
            hint = "Print only some rounds: `if step % 100 == 0:`."
            raise self._limits.exceeded("max_reply_numbers", what, hint)
        self.lines.append(line)


@dataclass
class Objects:
    """What classes and exceptions keep for the length of a run."""

    made: int = 0
    identified: dict[int, tuple[int, Any]] = field(default_factory=dict)
    """The other values whose `id` was asked for."""
    trying: int = 0
    """How many `try` blocks with an `except` are under way."""
    handling: list[TapewalkError] = field(default_factory=list)


class Streams:
    """One stream of random numbers for each library."""

    def __init__(self) -> None:
        self._streams: dict[Library, np.random.RandomState] = {}
        self._latest_seed = 0

    @cached_property
    def python(self) -> Random:
        return Random(0)

    def of(self, library: Library) -> np.random.RandomState:
        """A stream with no seed of its own starts from the latest one that was given."""
        if library not in self._streams:
            self._streams[library] = np.random.RandomState(self._latest_seed)
        return self._streams[library]

    def seed(self, library: Library, seed: int) -> None:
        self._latest_seed = seed
        self.of(library).seed(seed)


@dataclass
class Autograd:
    """The state of the program's own differentiation. `runtime.grads` works on it."""

    no_grad: bool = False
    deriving: int = 0
    """How many of the program's own derivatives are under way."""
    closed_over: Callable[[Tensor], Value] | None = None
    """Inside an `@op`: gives the value of a tensor, which may come from outside it."""
    transform: "TransformCall | None" = None
    """The outermost of them, while the program's passes are being counted."""
    returned_at: Span | None = None
    """The last line of the function that has just ended, by which a custom rule is known."""
    passes: int = 0
    node_grads: dict[int, Tensor] = field(default_factory=dict)
    """The `.grad` of the nodes that are no leaves."""
    retained: set[int | None] = field(default_factory=set)
    """The nodes on which `retain_grad()` was called."""
    detached: dict[int, Span] = field(default_factory=dict)

    @contextmanager
    def in_derivative(self) -> Iterator[None]:
        self.deriving += 1
        try:
            yield
        finally:
            self.deriving -= 1

    def detach(self, tensor: Tensor, span: Span) -> None:
        """Remembers that a differentiated value got out there without a node."""
        if tensor.requires_grad:
            self.detached.setdefault(span["start"], span)
