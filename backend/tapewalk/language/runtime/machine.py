"""The state of one run. Nothing of it outlives the run, or is shared with another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Final

from tapewalk.engine.rules import RuleSet
from tapewalk.language.runtime.budget import Budget
from tapewalk.language.runtime.leaves import Leaves
from tapewalk.language.runtime.misuse import Misuse
from tapewalk.language.runtime.parts import Autograd, Objects, Outputs, Printer, Shortcuts, Streams
from tapewalk.language.runtime.recorder import Recorder, Site
from tapewalk.language.runtime.roles import Hints, Roles
from tapewalk.runs.run import Options
from tapewalk.schema.common import Note, Span

if TYPE_CHECKING:
    from tapewalk.language.passes.by_hand import ByHand
    from tapewalk.language.passes.tracker import Tracker
    from tapewalk.language.runtime.logbook import Logbook
    from tapewalk.language.survey import Survey

_machine: ContextVar[Machine] = ContextVar("machine")
current: Final = _machine.get


class Scope:
    """The variables of one call or comprehension, or of the program itself."""

    __slots__ = ("machine", "names", "parent")

    def __init__(self, machine: Machine, names: dict[str, Any], parent: Scope | None) -> None:
        self.machine, self.names, self.parent = machine, names, parent


class Machine:
    """Holds the parts of a run together, with its global names and its notes."""

    def __init__(
        self,
        survey: Survey,
        options: Options,
        hints: Hints,
        rules: RuleSet,
        budget: Budget,
        recorder: Recorder,
        leaves: Leaves,
    ) -> None:
        self.survey, self.options, self.rules = survey, options, rules
        self.budget, self.recorder, self.leaves = budget, recorder, leaves
        self.roles, self.autograd, self.outputs = Roles(hints), Autograd(), Outputs()
        self.printer, self.streams = Printer(budget.limits), Streams()
        self.misuse = Misuse()
        self.passes: Tracker | None = None
        """Only when one of the program's own backward passes is asked for, as is the next."""
        self.by_hand: ByHand | None = None
        self.shortcuts: dict[object, Shortcuts] = defaultdict(Shortcuts)
        self.objects = Objects()
        self.logbook: Logbook | None = None

        self.literals: Mapping[Any, Any] = {}
        """The numbers that the text keeps beside its tree."""
        self.variables: dict[str, Any] = {}
        self.imported: dict[str, Any] = {}
        self.built_in: dict[str, Any] = {}
        """The built-in names that have been looked up."""
        self.site = Site(survey.whole_text)
        """The call or operator that is being worked out."""
        self.notes: dict[str, Note] = {}
        self._passed_over: dict[str, Span] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        token = _machine.set(self)
        try:
            yield
        finally:
            _machine.reset(token)

    def note(self, code: str, message: str, span: Span | None = None) -> None:
        """Adds a note, by default on the present call. Each message is said once."""
        self.notes.setdefault(
            message, Note(code=code, message=message, span=span or self.site.span)
        )

    def pass_over(self, what: str) -> None:
        """One note says all that was left out, and points to the first of it."""
        if what not in self._passed_over:
            self._passed_over[what] = self.site.span
            message = (
                f"Passed over, since the numbers do not need them: {', '.join(self._passed_over)}."
            )
            first = min(self._passed_over.values(), key=lambda span: span["start"])
            self.notes["passed_over"] = Note(code="passed_over", message=message, span=first)
