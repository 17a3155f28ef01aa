"""The run of a whole program in which its passes are counted, and one of them is cut out."""

import math
from collections.abc import Mapping
from dataclasses import replace

from tapewalk.engine.rules import RuleSet
from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.language.attempt import Attempt
from tapewalk.language.compiler import Code
from tapewalk.language.compiler.logged import names_with_gradients
from tapewalk.language.passes.by_hand import ByHand
from tapewalk.language.passes.regions import Regions
from tapewalk.language.passes.rolling import PinnedTape, RollingTape
from tapewalk.language.passes.tracker import PassComplete, Tracker
from tapewalk.language.reader import Source
from tapewalk.language.runtime.budget import Budget
from tapewalk.language.runtime.logbook import Logbook
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.roles import Hints
from tapewalk.language.survey import Survey
from tapewalk.runs.run import Options, Run


class Recording(Attempt):
    def __init__(
        self,
        source: Source,
        survey: Survey,
        options: Options,
        hints: Hints,
        rules: RuleSet,
        budget: Budget,
        regions: Regions,
        pins: tuple[Mapping[int, Value], int] | None = None,
    ) -> None:
        tape = PinnedTape(*pins) if pins else RollingTape()
        options = replace(options, mode="reverse", record=True, watch=False, tangents=None)
        super().__init__(source, survey, replace(options, log=False), hints, rules, budget, tape)
        machine = self.machine = self._machine
        machine.options, machine.leaves.keeps_versions, budget.foresees = options, False, False
        if regions.starting_at or options.log:
            machine.logbook = Logbook(machine, names_with_gradients(source.tree))
        marks = regions.marks
        calls_backward = any("backward" in line.calls for line in marks.lines.values())
        has_engine = "backward" in marks.functions
        needs_tape = survey.has_marks or ((survey.needs_tape or calls_backward) and not has_engine)
        wanted = math.inf if options.backward_pass == -1 else options.backward_pass
        self.tracker = Tracker(
            machine, tape, wanted, machine.logbook, needs_tape or hints.needs_tape
        )
        machine.passes = self.tracker
        if regions.starting_at:
            machine.by_hand = ByHand(self.tracker, regions, source.span)
        self.seconds_after_pass = options.seconds_after_pass
        self.stopped_by: Exception | None = None
        """What ended the program early, after the chosen pass."""

    def _differentiate(self, code: Code) -> None:
        machine, tracker = self._machine, self.tracker
        try:
            with tracker.tape:
                try:
                    self._supply_free_names()
                    code(Scope(machine, machine.variables, None))
                except RecursionError:
                    raise machine.budget.too_deep() from None
                finally:
                    machine.printer.is_finished = True
                    machine.recorder.fill(machine.site.span)
                tracker.settle()
        except PassComplete as stop:
            self.stopped_by = stop
        except TapewalkError as error:
            machine.options = replace(machine.options, seconds_after_pass=math.inf)
            tracker.settle()
            if not tracker.chosen or (machine.roles.read_none and "None" in error.message):
                raise
            self.stopped_by = error

    def _finished(self) -> Run:
        """Its tape is shown only with an error, and only if it is whole and short enough."""
        result, tape = super()._finished(), self.tracker.tape
        if tape.floor or len(tape.records) > getattr(
            self._options.limits, self._options.node_limit
        ):
            result.tape, result.origins, result.groups = RollingTape(), [], []
        return result
