"""Follows the regions of the text that may be backward passes written by hand, as they run."""

import ast
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Final

from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.language.passes.cut import Pass
from tapewalk.language.passes.dataflow import RegionRecord, updates_in
from tapewalk.language.passes.holders import Holder, holders_in, node_in, tensors_in
from tapewalk.language.passes.loss import HandWrittenPass
from tapewalk.language.passes.plots import assigned
from tapewalk.language.passes.regions import Region, Regions, receiver_of
from tapewalk.language.passes.tracker import Tracker
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.recorder import Site
from tapewalk.language.runtime.roles import StartOver
from tapewalk.language.runtime.skipped import skipped
from tapewalk.runs.ancestors import ancestors
from tapewalk.schema.common import Span

Code = Callable[[Scope], Any]

_NODES_OF_A_LONG_STATEMENT: Final = 5_000


class ByHand:
    def __init__(self, tracker: Tracker, regions: Regions, span_of: Callable[[ast.AST], Span]):
        self._tracker, self.regions, self._span_of = tracker, regions, span_of
        self._is_pass: dict[Region, bool] = {}
        """What the tape showed when each first ran."""
        self._is_in_region = self._has_update = self._has_gradient = False
        self._line = 0
        self._evidence: RegionRecord | None = None
        self._is_watching = False
        self._updated: set[int] = set()
        self._unrecorded: list[Value] = []

    def run_region(self, region: Region, code: Code, scope: Scope) -> Any:
        tracker, is_pass = self._tracker, self._is_pass.get(region)
        if self._is_in_region or is_pass is False or _is_librarys(scope):
            return code(scope)
        is_skimmed = is_pass and not tracker.chosen and not tracker.may_choose(ahead=1)
        if is_skimmed:
            tracker.record(False)
        self._is_watching = not (is_skimmed or tracker.chosen)
        self._is_in_region, self._has_update, self._has_gradient = True, False, False
        self._line, self._evidence, library_passes = 0, None, tracker.library_passes
        try:
            leave = code(scope)
        finally:
            self._is_in_region = self._is_watching = False
            if is_skimmed and not tracker.chosen:
                tracker.record(True)
        only_updates = region.is_round and tracker.library_passes == library_passes
        if self._has_gradient or (self._has_update and only_updates):
            self._complete(region, scope)
        elif self._evidence:
            self._remember(self._evidence)
        return leave

    def run_aside(self, statement: ast.stmt, code: Code, scope: Scope) -> Any:
        """A long statement is tried with no tape. If it only serves a plot, it is left out."""
        tracker, hints = self._tracker, scope.machine.roles.hints
        if hints.unrecorded is None or tracker.chosen or tracker.needs_tape or self._is_in_region:
            return code(scope)
        position = self._span_of(statement)["start"]
        if position in hints.unrecorded and self.regions.plots.serves_only_them(statement):
            scope.machine.site = Site(self._span_of(statement))
            scope.machine.pass_over("long work for plots")
            scope.names.update(dict.fromkeys(assigned(statement), skipped("plots")))
            return None
        if position in hints.unrecorded:
            tracker.record(False)
            code(scope)
            tracker.record(True)
            tensors = (tensor for _, tensor in tensors_in(scope, math.inf) if tensor.computed)
            values = ((t.view.storage.contents if t.view else t).value for t in tensors)
            self._unrecorded += [value for value in values if not tracker.tape.owns(value)]
            return None
        meter = tracker.tape.meter
        spare = max(meter.nodes_left - _NODES_OF_A_LONG_STATEMENT, 0)
        meter.nodes_left -= spare
        try:
            return code(scope)
        except TapewalkError as error:
            if error.details.get("limit") not in ("max_nodes", "max_tape_bytes"):
                raise
            raise StartOver(replace(hints, unrecorded=hints.unrecorded | {position})) from None
        finally:
            meter.nodes_left += spare

    def _require_history(self, seen: RegionRecord, found: Pass | None) -> None:
        """Starts over if the pass uses a value that was computed with no tape."""
        records, lost = self._tracker.tape.records, set(map(id, self._unrecorded))
        used = ancestors(records, [*seen.made, *([found.output] if found else [])])
        if any(id(records[node].value) in lost for node in used):
            raise StartOver(replace(self._tracker.machine.roles.hints, unrecorded=None))

    def _complete(self, region: Region, scope: Scope) -> None:
        tracker, seen, found = self._tracker, self._evidence, None
        if seen and tracker.logbook and not tracker.chosen:
            if tracker.may_choose() or region not in self._is_pass:
                tracker.machine.recorder.fill(seen.span)
                seen.holders = {**_objects_in(scope), **seen.holders}
                log, marks = tracker.logbook.log, self.regions.marks
                found = HandWrittenPass(tracker.machine, log, marks, seen, self._updated).find()
                if self._unrecorded:
                    self._require_history(seen, found)
                self._is_pass.setdefault(region, found is not None)
                if not found:
                    return
            self._remember(seen)
        tracker.complete(self._line, found, scope)

    def _remember(self, seen: RegionRecord) -> None:
        """A new set, since a pass that has been found still refers to the old one."""
        new = [update.whole[1] if update.whole else update.new for update in seen.updates]
        self._updated = {*new, *(n for n in self._updated if n >= self._tracker.tape.floor)}

    def run_mark(self, statement: ast.stmt, line: int, code: Code, scope: Scope) -> Any:
        """A statement that works out a gradient, or updates a parameter, or both."""
        is_counted = self._has_gradient and not self._is_watching
        if is_counted or not self._is_in_region or _is_librarys(scope):
            return code(scope)
        tracker, marks = self._tracker, self.regions.marks
        seen = self._watch(statement, scope) if self._is_watching else None
        first, library_passes = len(tracker.tape.records), tracker.library_passes
        self._line = self._line or line
        leave = code(scope)
        if tracker.library_passes != library_passes:  # it was the library's `.backward()`
            return leave
        is_update = statement in marks.updates
        self._has_update |= is_update
        self._has_gradient |= statement in marks.gradients
        if seen:
            made = range(first, len(tracker.tape.records))
            tracker.machine.recorder.fill(self._span_of(statement))
            spans = [self._span_of(node) for node in marks.updates.get(statement, ())]
            for update in updates_in(tracker.machine, made, spans) if is_update else ():
                update.keeps_old = statement in self.regions.histories
                seen.updates.append(update)
            seen.made.update(made)
        return leave

    def _watch(self, statement: ast.stmt, scope: Scope) -> RegionRecord:
        tracker = self._tracker
        if not self._evidence:
            holders = holders_in(scope)
            span = self._span_of(statement)
            self._evidence = RegionRecord(span, tracker.start, tracker.first_entry, holders)
            if isinstance(receiver := receiver_of(statement), ast.Name):
                self._evidence.receiver = node_in(scope, receiver.id)
        return self._evidence


def _objects_in(scope: Scope) -> dict[int, Holder]:
    """A notebook's cells may make more of them in the midst of a region."""
    return {node: holder for node, holder in holders_in(scope).items() if holder.is_object}


def _is_librarys(scope: Scope) -> bool:
    """The `backward` of a `Function` or a custom rule is a part of the library's pass."""
    autograd = scope.machine.autograd
    return bool(autograd.deriving or autograd.closed_over)
