"""The state of one run. Nothing of it outlives the run, or is shared with another."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, Any, Final

import numpy as np

from tapewalk.engine.rules import RuleSet
from tapewalk.engine.tape import Taped
from tapewalk.engine.values import Box, Value
from tapewalk.language.runtime.aliasing import changed_elsewhere
from tapewalk.language.runtime.allowance import Allowance, Held
from tapewalk.language.runtime.leaves import Leaves
from tapewalk.language.runtime.plan import Plan
from tapewalk.language.runtime.recorder import Recorder, Site
from tapewalk.language.runtime.values import (
    FROM_INPUT,
    FROM_VARIABLE,
    NOT_MASK,
    NOT_WHOLE,
    NUMBERS,
    REAL,
    Record,
    Tensor,
)
from tapewalk.runs.run import Options
from tapewalk.schema.common import Note, Span

if TYPE_CHECKING:
    from tapewalk.language.survey import Survey

_SMALL_ARRAY: Final = 16  # elements; the limit on statements bounds what such arrays can take
_CONTAINERS: Final = (list, tuple, dict)
_UNCHANGED_IN_JAX: Final = (
    "An array was changed in place, and its other names keep the old numbers, as in JAX. "
    "If it is a NumPy array, NumPy would show the change through all of them."
)
_machine: ContextVar[Machine] = ContextVar("machine")
current: Final = _machine.get


class Scope:
    """The variables of one call or comprehension, or of the program itself."""

    __slots__ = ("machine", "names", "parent")

    def __init__(self, machine: Machine, names: dict[str, Any], parent: Scope | None) -> None:
        self.machine, self.names, self.parent = machine, names, parent


class Ending:
    """What may turn out to be the output."""

    __slots__ = ("name", "seed", "span", "value")

    def __init__(self, value: Any, name: str | None, span: Span, seed: Value = None) -> None:
        self.value, self.name, self.span, self.seed = value, name, span, seed


class Machine:
    def __init__(
        self,
        survey: Survey,
        options: Options,
        plan: Plan,
        rules: RuleSet,
        allowance: Allowance,
        recorder: Recorder,
        leaves: Leaves,
    ) -> None:
        self.survey, self.options, self.plan, self.rules = survey, options, plan, rules
        self.allowance, self.recorder, self.leaves = allowance, recorder, leaves
        self.variables: dict[str, Any] = {}
        self.imported: dict[str, Any] = {}
        self.built_in: dict[str, Any] = {}
        """The built-in names that have been looked up."""
        self.made_leaves = False
        """Whether the value that is being assigned may hold leaves that wait for a name."""
        self.site = Site(survey.whole_text)
        """The call or operator that is being worked out."""
        self.traits = 0
        """Those of the tensors that it has read so far."""
        self.counted = 0
        """The traits of everything that has served as a count."""
        self.differentiated = 0
        """The traits of everything that the program itself has differentiated."""
        self.running_totals: list[str] = []
        self.counts: dict[str | None, Tensor] = {}
        """The numbers that would be inputs if they were not counts."""
        self.no_grad = False
        self.deriving = 0
        """How many of the program's own derivatives are under way."""
        self.admit: Callable[[Tensor], Value] | None = None
        """Inside an `@op`: decides on values from outside it."""
        self.backward_passes = 0
        self.node_grads: dict[int, Tensor] = {}

        self.last: Ending | None = None
        self.last_array: Ending | None = None
        self.last_printed: Ending | None = None
        self.last_backward: Ending | None = None
        self.got_nothing: Ending | None = None
        """An assignment, after the last value, of a call that returned nothing."""
        self.printed: list[str] = []
        self.printed_length = 0
        self.print_options: dict[str, Any] = {}
        self.notes: dict[str, Note] = {}
        self.detached: dict[int, Span] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        token = _machine.set(self)
        try:
            yield
        finally:
            _machine.reset(token)

    @contextmanager
    def in_derivative(self) -> Iterator[None]:
        self.deriving += 1
        try:
            yield
        finally:
            self.deriving -= 1

    @cached_property
    def random(self) -> np.random.RandomState:
        return np.random.RandomState(0)

    @cached_property
    def python_random(self) -> Random:
        return Random(0)

    def note(self, code: str, message: str) -> None:
        """Adds a note on the present call. Each message is said once."""
        self.notes.setdefault(message, Note(code=code, message=message, span=self.site.span))

    def offer(self, value: Any, name: str | None, span: Span) -> None:
        """A value of a statement outside any def. The last one is the output."""
        if type(value) is Tensor or type(value) in NUMBERS:
            self.last = self.last_array = Ending(value, name, span)
            self.got_nothing = None
        elif value.items if type(value) is Record else type(value) in _CONTAINERS and value:
            self.last = Ending(value, name, span)

    def read(self, tensor: Tensor) -> Value:
        """The engine's value, for an operation whose result will inherit the tensor's traits."""
        if tensor.leaf is not None and tensor.leaf.name is None:
            self.leaves.place_at_first_use(tensor, tensor.leaf)
        if tensor.view is not None and not tensor.view.is_current(tensor):
            if not self.survey.jax:
                raise changed_elsewhere(self._name_of(tensor))
            tensor.view = None
            self.note("differs", _UNCHANGED_IN_JAX)
        self.traits |= tensor.traits
        return tensor.value if self.admit is None else self.admit(tensor)

    def _name_of(self, tensor: Tensor) -> str | None:
        """Its own name may have passed to the array that took its place."""
        if tensor.name not in self.variables:
            return tensor.name
        return next((name for name, held in self.variables.items() if held is tensor), None)

    def tensor(self, value: Value, adds: int = REAL) -> Tensor:
        """The result of an operation on what has been read."""
        traits = self.traits | adds
        if self.no_grad:
            traits &= ~FROM_INPUT
        if not isinstance(value, Box):
            kind = value.dtype.kind
            if kind == "b":
                traits &= FROM_VARIABLE
            elif kind in "iu":
                traits = traits & ~NOT_WHOLE | NOT_MASK
            elif not traits & NOT_MASK:
                value = value != 0  # the engine moves a mask's elements as 0 and 1
        tensor = Tensor(value, traits)
        if type(value) is not Taped and value.size > _SMALL_ARRAY:
            tensor.held = Held(self.allowance, value.size * value.dtype.itemsize)
        return tensor

    def detach(self, tensor: Tensor) -> None:
        """Remembers that the present call let a differentiated value out without a node."""
        if tensor.traits & FROM_INPUT:
            self.detached.setdefault(self.site.span["start"], self.site.span)
