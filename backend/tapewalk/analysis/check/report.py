"""Runs the whole check, and writes down what it found."""

from typing import Literal

import numpy as np

from tapewalk.analysis.check.gradients import GradientCheck, Probe, part_of
from tapewalk.analysis.check.rules import RuleCheck
from tapewalk.analysis.check.verdicts import Verdicts, changed_by_fault
from tapewalk.engine.backward import CORRECT
from tapewalk.engine.values import Value, zeros_like
from tapewalk.explain.notes.evidence import MOST_OF_A_KIND, Evidence
from tapewalk.explain.notes.kinks import kinks
from tapewalk.runs.encoding import to_json
from tapewalk.runs.pacing import Deadline, TimeShare
from tapewalk.runs.program import Program
from tapewalk.runs.run import Options, Run
from tapewalk.schema.check import CheckedInput, CheckReply, StepError
from tapewalk.schema.common import Note, Numbers

FOR_RULES, FOR_ELEMENTS, FOR_THE_PLOT = 0.15, 0.3, 0.1  # shares of the time limit

# An input gets one note, on the most telling of the ways in which its elements differ.
GAPS = ["differs", "corner", "undefined", "blurred", "unsettled"]


class CheckReport:
    """`base` is the right backward pass, and `asked` the pass in the request's mode and with its
    fault. Both start from the same weights."""

    def __init__(self, source: Program, options: Options, base: Run, asked: Run, clock: Deadline):
        self._base, self._asked, self._clock = base, asked, clock
        self._forward = options.mode == "forward"
        self._evidence = evidence = Evidence(base, "reverse", CORRECT)
        self._changed = {} if asked is base else changed_by_fault(evidence, asked)

        for_rules = TimeShare(clock, FOR_RULES)
        self._rules = RuleCheck(evidence.records, base.node_gradients, self._forward, for_rules)
        self._rules.check(self._nodes(custom=True))
        self._unused = RuleCheck(
            evidence.records, base.node_gradients, not self._forward, for_rules
        )
        self._unused.check(self._with_another_rule())
        self._comparison = GradientCheck(source, options, base)
        self._probes: dict[str, list[Probe]] = {name: [] for name in base.inputs}
        probes = self._comparison.compare(TimeShare(clock, FOR_ELEMENTS))
        for probe in probes:
            self._probes[probe.name].append(probe)
        if any(probe.finding.outcome in ("differs", "unsettled") for probe in probes):
            self._rules.check(self._nodes(custom=False))
        self._verdicts = Verdicts(evidence, self._rules.wrong)

    def _nodes(self, *, custom: bool) -> list[int]:
        """A program's own operation counts even where this pass does not reach it, since a `grad`
        inside the program may have used its rule."""
        return [
            node
            for node, record in enumerate(self._evidence.records)
            if record.op and (record.op.family == "custom") == custom
            if custom or node in self._base.node_gradients
        ]

    def _with_another_rule(self) -> list[int]:
        """The nodes whose rule for this mode is right, and that were given one for the other."""
        wrong = {wrong.edge.op for wrong in self._rules.wrong.values()}
        ops = ((node, self._evidence.records[node].op) for node in self._nodes(custom=True))
        return [
            n for n, op in ops if op and op.rule and len(op.rule.written) == 2 and op not in wrong
        ]

    def write(self, fault: str | None) -> CheckReply:
        inputs = {name: self._input(name) for name in self._base.inputs}
        found = [*self._rules.wrong.values(), *self._unused.wrong.values()]
        wrong_rules = [wrong.edge.op.name for wrong in found]
        return {
            "ok": not wrong_rules and not self._changed,
            "max_error": max((input["max_error"] for input in inputs.values()), default=0.0),
            "inputs": inputs,
            "errors": self._errors(),
            "wrong_rules": list(dict.fromkeys(wrong_rules)),
            "notes": [
                *self._verdicts.wrong_rule_notes(self._unused.wrong),
                *self._fault_notes(fault),
                *self._gap_notes([name for name in inputs if inputs[name]["verdict"] != "wrong"]),
                *self._method_notes(inputs),
                *self._base.notes,
            ],
        }

    def _analytic(self, probe: Probe) -> float:
        if self._forward:
            return probe.claim
        return part_of(self._gradient(probe.name), probe.element, probe.unit)

    def _gradient(self, name: str) -> Value:
        gradient = (self._asked.gradients or {}).get(name)
        return zeros_like(self._base.inputs[name].value) if gradient is None else gradient

    def _input(self, name: str) -> CheckedInput:
        value, probes = self._base.inputs[name].value, self._probes[name]
        if self._forward:
            analytic = _where_known(value, probes, [probe.claim for probe in probes])
        else:
            analytic = to_json(self._gradient(name))
        return {
            "analytic": analytic,
            "numeric": _where_known(value, probes, [probe.finding.numeric for probe in probes]),
            "max_error": max((probe.error(self._analytic(probe)) for probe in probes), default=0.0),
            "verdict": self._verdict(name),
            "checked": len({probe.element for probe in probes}),
        }

    def _verdict(self, name: str) -> Literal["agrees", "explained", "wrong", "unchecked"]:
        if name in self._changed:
            return "wrong"
        if self._gap(name):
            return "wrong" if self._verdicts.passes_a_wrong_rule(name) else "explained"
        return "agrees" if self._probes[name] else "unchecked"

    def _gap(self, name: str) -> Probe | None:
        gaps = (probe for probe in self._probes[name] if probe.finding.outcome in GAPS)
        return min(gaps, key=lambda probe: GAPS.index(probe.finding.outcome), default=None)

    def _errors(self) -> list[StepError]:
        """Plots one element of each input: the one that is furthest off, or else the largest."""

        def step_options(probe: Probe) -> float:
            off = probe.finding.outcome in GAPS or probe.name in self._changed
            return probe.error(self._analytic(probe)) if off else 0

        chosen = [max(probes, key=step_options) for probes in self._probes.values() if probes]
        pairs = [(p, self._analytic(p)) for p in sorted(chosen, key=step_options, reverse=True)]
        errors = self._comparison.errors_by_step(pairs, TimeShare(self._clock, FOR_THE_PLOT))
        return [{"h": h, "error": error} for h, error in errors]

    def _fault_notes(self, fault: str | None) -> list[Note]:
        if not fault:
            return []
        if not self._changed:
            why = "forward mode has no backward pass" if self._forward else "it changes no gradient"
            message = f"The check cannot catch this bug here: {why}."
            return [{"code": "fault_harmless", "message": message}]
        (name, element), *others = self._changed.items()
        note = self._verdicts.fault_note(name, element, self._gradient(name))
        if others:
            note["message"] += f" It spoils the gradients of {len(self._changed)} inputs in all."
        return [note]

    def _gap_notes(self, names: list[str]) -> list[Note]:
        notes = [self._verdicts.why_they_differ(gap) for name in names if (gap := self._gap(name))]
        if all(note["code"] != "kink" for note in notes):
            notes += kinks(self._evidence)  # where the differences happen to match the convention
        kinds: dict[str, list[Note]] = {}
        for note in notes:
            kinds.setdefault(note["code"], []).append(note)
        for alike in kinds.values():
            if more := len(alike[MOST_OF_A_KIND:]):
                alike[MOST_OF_A_KIND - 1]["message"] += f" So it is for {more} more of the inputs."
        return [note for alike in kinds.values() for note in alike[:MOST_OF_A_KIND]]

    def _method_notes(self, inputs: dict[str, CheckedInput]) -> list[Note]:
        notes: list[Note] = []
        for name, input in self._base.inputs.items():
            if input.counts:
                message = f"{name} also serves as a count or an index, so it is not nudged."
                notes.append(self._verdicts.note_on(name, "count", message))
        if self._comparison.replayed:
            message = (
                "The program updates its own parameters, and the gradients are taken at their last "
                "values. So the differences nudge those values, and leave the earlier rounds alone."
            )
            notes.append({"code": "updated_parameters", "message": message})
        checked = sum(input["checked"] for input in inputs.values())
        elements = sum(self._base.inputs[name].value.size for name in self._comparison.names)
        if checked < elements:
            message = (
                f"Each element takes two more runs of the program, so there was time to nudge only "
                f"{checked:,} of the {elements:,}. Use smaller arrays to check them all."
            )
            notes.append({"code": "sampled", "message": message})
        if not (self._rules.finished and self._unused.finished):
            message = "There was time to try the operations' rules on only some of their inputs."
            notes.append({"code": "sampled", "message": message})
        return notes


def _where_known(like: Value, probes: list[Probe], numbers: list[float]) -> Numbers:
    """An array with each probe's number in its place, and null elsewhere."""
    values = np.zeros(like.size, like.dtype)
    for probe, number in zip(probes, numbers, strict=True):
        (values.real if probe.unit == 1 else values.imag)[probe.element] = number
    cells = np.full(like.size, None)
    known = [probe.element for probe in probes]
    cells[known] = np.array(to_json(values[known]), object)
    return cells.reshape(like.shape).tolist()
