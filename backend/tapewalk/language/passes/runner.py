"""The run that is about one of a program's own backward passes."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from tapewalk.engine.rules import RuleSet
from tapewalk.engine.values import Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.language.attempt import Attempt
from tapewalk.language.passes.cut import PassTape
from tapewalk.language.passes.recording import Recording
from tapewalk.language.passes.replay import replaying
from tapewalk.language.passes.tracker import Chosen, PassComplete
from tapewalk.language.run import Session
from tapewalk.language.runtime.misuse import refusals
from tapewalk.language.runtime.roles import Hints
from tapewalk.language.runtime.tensor import Tensor
from tapewalk.runs.gradient_names import hints
from tapewalk.runs.run import Options, Run, RunError
from tapewalk.schema.common import BackwardPasses, Note, Span

_TAPE_LIMITS: Final = ("max_nodes", "max_tape_bytes")
_UPDATE_OR_CALL: Final = re.compile(r"[-+]=|back|grad|update", re.IGNORECASE)
_OUT_OF_TIME: Final = ("timeout_seconds", "max_statements")


@dataclass
class _Recorded:
    recording: Recording
    whole: Run
    """What the whole program printed and noted."""

    @property
    def passes(self) -> BackwardPasses:
        tracker = self.recording.tracker
        return {"count": tracker.count, "lines": list(tracker.lines)}


class PassRunner:
    """`check` and `train` ask for one pass many times, so the latest recording is kept."""

    def __init__(self) -> None:
        self._latest: tuple[Options, _Recorded | None] | None = None

    def run(self, session: Session, options: Options) -> Run:
        if options.log and not session.program.regions.starting_at:
            return Run(RuleSet())  # only a pass by hand has a log, and the text holds none
        if self._latest is None or not _same_recording(self._latest[0], options):
            self._latest = options, _record(session, options)
        recorded = self._latest[1]
        chosen = recorded.recording.tracker.chosen if recorded else None
        if recorded is None or chosen is None or recorded.recording.tracker.lacks_output:
            return _of_default_output(session, replace(options, log=False), recorded)

        replaced = recorded.recording.machine.leaves.replaced
        moved = {n: x for n, x in options.inputs.items() if n not in replaced} | dict(options.moved)
        unknown = moved.keys() - chosen.found.inputs.keys()
        recorded.recording.refuse_unused_names(unknown)
        moved = {name: value for name, value in moved.items() if name not in unknown}
        recording = recorded.recording
        if moved or _is_late(chosen):
            recording = _with_other_values(session, options, recording, moved) or recording
        return _differentiated(session, options, recorded, recording, moved)


def _same_recording(a: Options, b: Options) -> bool:
    fields = ("backward_pass", "output", "log", "families")
    return (
        all(getattr(a, name) == getattr(b, name) for name in fields)
        and a.inputs.keys() == b.inputs.keys()
        and all(a.inputs[name] is b.inputs[name] for name in a.inputs)
    )


def _attempt(
    session: Session, options: Options, pins: tuple[Mapping[int, Value], int] | None = None
) -> _Recorded:
    program = session.program
    recording, whole = session.attempt(
        "passes",
        lambda known, rules, budget: Recording(
            program.source, program.survey, options, known, rules, budget, program.regions, pins
        ),
    )
    return _Recorded(recording, whole)


def _record(session: Session, options: Options) -> _Recorded | None:
    """None if the program has no pass of its own."""
    if not session.program.may_have_passes:
        return None
    try:
        recorded = _attempt(session, options)
    except RunError as error:
        if error.details.get("limit") in _TAPE_LIMITS and not session.program.survey.has_marks:
            return None  # the numbers that were put on the tape to find a pass may be to blame
        if error.details.get("limit") in _OUT_OF_TIME and options.backward_pass != 1:
            error.hint = "An earlier backward pass can be shown without waiting for the rest."
        raise
    count = recorded.passes["count"]
    if count and options.backward_pass == -1:
        last = _attempt(session, replace(options, backward_pass=count, seconds_after_pass=0))
        last.recording.stopped_by = None
        return _Recorded(last.recording, recorded.whole)
    return recorded if count else None


def _of_default_output(session: Session, options: Options, recorded: _Recorded | None) -> Run:
    count = recorded.passes["count"] if recorded else 1
    if (options.backward_pass or 0) > count:
        has = "only one backward pass" if count == 1 else f"{count:,} backward passes"
        message = f"There is no pass {options.backward_pass:,}: this program has {has}."
        raise TapewalkError("bad_request", message)
    result = session.run(options)
    if options.backward_pass is not None:
        lines = [result.output_span["line"]] if result.output_span else []
        result.backward_passes = recorded.passes if recorded else {"count": 1, "lines": lines}
    return result


def notes_on_default_output(session: Session, options: Options, result: Run) -> list[Note]:
    """For a request that names no pass, when its output is a hand-made gradient or an update."""
    program, span = session.program, result.output_span
    if not span or not _may_be_marked(program.source.text, span, result.output_name):
        return []
    marks, span_of = program.regions.marks, program.source.span
    here = [
        statement
        for statement in program.regions.marked
        if span_of(statement)["start"] <= span["start"] < span_of(statement)["end"]
    ]
    if not here and result.output_name not in marks.gradient_names:
        return []
    try:
        first = _record(session, replace(options, seconds_after_pass=0))
    except TapewalkError:
        return []
    if not (first and (chosen := first.recording.tracker.chosen)):
        return []
    loss = chosen.found.name
    if loss == result.output_name:
        return []
    is_update = any(statement in marks.updates for statement in here)
    what = "an updated weight" if is_update else "a gradient that the program works out by hand"
    which = f"`{loss}`" if loss else f"the value on line {chosen.found.span['line']}"
    message = (
        f"The output `{result.output_name}` looks like {what}, so these are not the gradients of "
        f"the loss, {which}. For those, send `backward_pass: 1`."
    )
    return [Note(code="output", message=message, span=span)]


def _may_be_marked(text: str, span: Span, name: str) -> bool:
    """A quick test, so that most programs need no search for passes."""
    line = text[span["start"] - span["column"] + 1 : span["end"]]
    return bool(hints(name)) or line.count(name) > 1 or bool(_UPDATE_OR_CALL.search(line))


def _is_late(chosen: Chosen) -> bool:
    """Whether the loss is computed only after the update."""
    return bool(chosen.found.updated_from)


def _with_other_values(
    session: Session, options: Options, base: Recording, moved: Mapping[str, Value]
) -> Recording | None:
    """The same pass with other inputs, so that its branches and masks follow them. A late loss is
    computed with the update undone. None if the pass then lies elsewhere on the tape."""
    chosen = base.tracker.chosen
    assert chosen
    found, typed, pins = chosen.found, dict(options.inputs), dict[int, Value]()
    for name, value in moved.items():
        input = found.inputs[name]
        if input.typed_name and chosen.number == 1:
            typed[input.typed_name] = value
        else:
            pins[input.nodes[0]] = np.asarray(value)[()]
    by_node = {found.inputs[name].nodes[0]: value for name, value in moved.items()}
    for new, old in found.updated_from.items():
        if old in chosen.cut.ids:
            pins[new] = by_node.get(old, concrete(chosen.cut.records[chosen.cut.ids[old]].value))
    options = replace(options, inputs=typed, backward_pass=chosen.number, seconds_after_pass=0)
    recording = _attempt(session, options, (pins, chosen.first_operation)).recording
    again = recording.tracker.chosen
    if not again or not moved.keys() <= again.found.inputs.keys():
        return None
    is_in_place = all(
        found.inputs[name].nodes[0] not in pins
        or again.found.inputs[name].nodes[0] == found.inputs[name].nodes[0]
        for name in moved
    )
    return recording if is_in_place else None


def _differentiated(
    session: Session,
    options: Options,
    recorded: _Recorded,
    recording: Recording,
    moved: Mapping[str, Value],
) -> Run:
    program, chosen, machine = session.program, recording.tracker.chosen, recording.machine
    assert chosen
    still_to_move = moved if recording is recorded.recording else {}
    options = replace(options, inputs=still_to_move, output=None, log=False, backward_pass=None)
    survey = replace(program.survey, uses={}, needs_tape=False)
    budget = session.budget()
    # The program's own rules still run on its machine, whose time may have run out.
    machine.budget.deadline, machine.budget.statements = budget.deadline, 0
    attempt = Attempt(program.source, survey, options, Hints(), machine.rules, budget)
    with session.using(machine.rules):
        result = attempt.run(replaying(chosen))
    assert isinstance(result, Run)

    found, whole = chosen.found, recorded.whole
    for name, input in result.inputs.items():
        if leaf := found.inputs[name].leaf:
            input.counts = bool(leaf.source & machine.roles.counted)
            input.why_no_gradient = machine.misuse.cuts.why_no_gradient.get(leaf.name or "")
    own = [note for note in found.notes if note["code"] != "seed" or options.seed is None]
    # A pass by hand finds its own inputs, however they were made.
    earlier = [n for n in whole.notes if not (found.by_hand and n["code"] == "not_input")]
    notes = [*_renumbered(earlier, chosen.cut), *own, *result.notes, *_cut_short(recorded)]
    result.notes = list({note["message"]: note for note in notes}.values())
    result.printed, result.statements = whole.printed, chosen.statements
    result.detached, result.backward_passes = chosen.detached, recorded.passes
    result.shown_pass = {"number": chosen.number, "line": chosen.line, "by_hand": found.by_hand}
    result.log, result.outputs = chosen.log, _outputs(result, recorded.recording)
    result.is_unfinished = _was_hurried(recorded.recording)
    return result


def _outputs(result: Run, recording: Recording) -> list[str]:
    """The pass's own values, and a last one that the program computes from a derivative."""
    nodes = zip(result.origins, result.tape.records if result.tape else (), strict=True)
    computed = (origin.name for origin, record in nodes if record.op and record.requires_grad)
    names = [name.partition("#")[0] for name in computed if name]
    last, is_alone = recording.machine.outputs.last, recording.tracker.count == 1
    if last and last.name and is_alone and not result.by_hand and type(last.value) is Tensor:
        names += [last.name] if last.value.requires_grad and not last.value.leaf else []
    return [name for name in dict.fromkeys(names) if name.isidentifier()]


def _renumbered(notes: list[Note], cut: PassTape) -> list[Note]:
    copies = [note.copy() for note in notes]
    for note in copies:
        if (node := note.pop("node", None)) in cut.ids:
            note["node"] = cut.ids[node]
    return copies


def _was_hurried(recording: Recording) -> bool:
    """Whether the request itself asked not to wait for the rest of the program."""
    error = recording.stopped_by
    is_late = isinstance(error, TapewalkError) and error.details.get("limit") == "timeout_seconds"
    return isinstance(error, PassComplete) or (is_late and recording.seconds_after_pass < math.inf)


def _cut_short(recorded: _Recorded) -> list[Note]:
    error, count = recorded.recording.stopped_by, recorded.passes["count"]
    if not isinstance(error, TapewalkError) or _was_hurried(recorded.recording):
        return []
    passes = "one backward pass" if count == 1 else f"{count:,} backward passes"
    if error.details.get("limit") in _OUT_OF_TIME:
        why = f"Time ran out after {passes}, so the rest of the program did not run."
    else:
        error = refusals.explained(error, recorded.whole.notes)
        where = f" on line {error.span['line']}" if error.span else ""
        why = f"After {passes}, the program stopped{where}: {error.message} {error.hint or ''}"
    note = Note(code="cut_short", message=f"{why.strip()} The pass that is shown is complete.")
    if error.span:
        note["span"] = error.span
    return [note]
