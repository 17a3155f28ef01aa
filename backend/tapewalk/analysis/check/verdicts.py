"""Where a gradient and its differences part: who is to blame, or why nobody is.

A gradient is wrong when the rule of an operation fails its own check, or when a fault has changed
it. With every rule right the chain rule leaves no room for error, and any other gap has its cause
in the program or in the differences.
"""

from collections.abc import Callable, Container
from functools import cached_property

import numpy as np

from tapewalk.analysis.check.differences import EPSILON
from tapewalk.analysis.check.gradients import Probe, part_of
from tapewalk.analysis.check.rules import WrongRule, at_a_kink
from tapewalk.digits import ALL, USUAL, digits
from tapewalk.engine.backward import CORRECT, Flow
from tapewalk.engine.values import Value
from tapewalk.explain.notes.evidence import Evidence
from tapewalk.runs.replay import edges_of
from tapewalk.runs.run import Run
from tapewalk.schema.common import Note


def changed_by_fault(evidence: Evidence, faulty: Run) -> dict[str, int]:
    """For each input whose gradient the fault changes: the element that it changes most.

    Differences cannot see a slope that rounding hides, so this compares with the right pass.
    """
    assert evidence.run.gradients is not None and faulty.gradients is not None
    rounding: dict[int | None, Value] = {}

    def watch(flow: Flow) -> None:  # the same terms added in another order are no change
        size = np.nan_to_num(abs(flow.total) + abs(flow.contribution), posinf=0)
        rounding[flow.edge.target] = rounding.get(flow.edge.target, 0) + 4 * EPSILON * size

    evidence.replay(CORRECT, watch)
    changed = {}
    for name, input in evidence.run.inputs.items():
        pair = evidence.run.gradients[name], faulty.gradients.get(name)
        right, given = (np.zeros(input.value.shape) if g is None else g for g in pair)
        gap = np.nan_to_num(abs(given - right), nan=np.inf)
        same = (given == right) | (np.isnan(given) & np.isnan(right))
        if np.any(wrong := ~same & (gap > rounding.get(input.node, 0))):
            changed[name] = int(np.where(wrong, gap, 0).argmax())
    return changed


class Verdicts:
    def __init__(self, evidence: Evidence, wrong_rules: dict[int, WrongRule]) -> None:
        self._evidence, self._run, self._records = evidence, evidence.run, evidence.records
        self._wrong_rules = wrong_rules
        self._wrong_ops = {wrong.edge.op for wrong in wrong_rules.values()}

    def passes_a_wrong_rule(self, name: str) -> bool:
        return bool(self._wrong_rules) and self._run.inputs[name].node in self._after_wrong_rule

    def wrong_rule_notes(self, unused: dict[int, WrongRule]) -> list[Note]:
        """One for each operation, however often it was used. `unused` are the wrong rules of the
        other mode."""
        return [
            *(
                self._wrong_rule_note(wrong, "derivative rule")
                for wrong in _firsts(self._wrong_rules)
            ),
            *map(self._unused_rule_note, _firsts(unused)),
        ]

    def _unused_rule_note(self, wrong: WrongRule) -> Note:
        rule, other, mode = (
            ("jvp", "vjp", "forward") if wrong.forward else ("vjp", "jvp", "reverse")
        )
        note = self._wrong_rule_note(wrong, rule)
        note["message"] += f" This pass uses only its {other}, but {mode} mode would go wrong."
        return note

    def _wrong_rule_note(self, wrong: WrongRule, rule: str) -> Note:
        edge, element, g = wrong.edge, wrong.trial.element, wrong.trial.pull.g
        x, moved = edge.inputs[edge.position], self._evidence.names[edge.target]
        if element is None:
            where = f"With a random gradient coming in, and {moved} moving in a random direction"
        else:
            where = f"At {cell(moved, x, element)} = {digits(x.flat[element])}"
            if np.any(g != 1):
                where += f", with {'its gradient' if g.shape else digits(g)} coming in"
        claim, numeric = _apart(wrong.claim, wrong.numeric)
        message = (
            f"The {rule} of {edge.op.name} is wrong. {where}, the rule gives {claim}, "
            f"and differences of {edge.op.name} by itself give {numeric}."
        )
        if element is None:
            message += " Does the rule multiply by the gradient or tangent that it is given?"
        return self._evidence.note("wrong_rule", edge.node, message)

    def fault_note(self, name: str, element: int, given: Value | None) -> Note:
        assert self._run.gradients is not None
        right = self._run.gradients[name]
        wrong, correct = _apart(*(0 if g is None else g.flat[element] for g in (given, right)))
        place = cell(name, self._run.inputs[name].value, element)
        message = f"With the bug, the gradient of {place} is {wrong}, not {correct}."
        return self.note_on(name, "wrong_gradient", message)

    def why_they_differ(self, probe: Probe) -> Note:
        """For a probe that does not agree although no rule is wrong."""
        input, outcome = self._run.inputs[probe.name], probe.finding.outcome
        place = cell(probe.name, input.value, probe.element)
        claim, numeric = _apart(probe.claim, probe.finding.numeric)
        both = f"The gradient of {place} is {claim}, and differences give {numeric}"
        called = self._evidence.called

        if outcome == "differs" and not np.isfinite(probe.claim):
            message = (
                f"{both}. The program has a slope here and no rule is wrong, but the chain rule "
                "loses it on the way, as when a gradient or tangent of 0 meets an infinite slope."
            )
            return self.note_on(probe.name, "not_finite", message)
        if not np.isfinite(probe.claim) or not np.isfinite(part_of(input.value, probe.element, 1)):
            message = f"{both}. Differences cannot check a number that is not finite."
            return self.note_on(probe.name, "not_finite", message)
        if outcome == "undefined":
            message = (
                f"Just to one side of {place} the program fails, changes shape or is not finite, "
                "as at the edge of a function's domain. So there is no central difference."
            )
            return self.note_on(probe.name, "not_finite", message)
        if outcome != "blurred" and (stop := self._after_stop.get(input.node)) is not None:
            op = self._records[stop].op
            how = "" if op and op.name == "stop_gradient" else " under no_grad"
            message = f"{both}. The gradient is stopped at {called(stop)}{how}, {_SEE_ALL}"
            return self._evidence.note("stopped_gradient", stop, message)
        if (kink := self._after_kink.get(input.node)) is not None:
            message = (
                f"{both}. {called(kink)} is at a kink, where there is no true derivative: the rule "
                "follows a convention, while differences straddle the kink. No rule is at fault."
            )
            return self._evidence.note("kink", kink, message)
        if outcome == "differs" and self._run.detached:
            span = self._run.detached[0]
            message = (
                f"{both}. The gradient is stopped where a value leaves the tape as a plain "
                f"number, as on line {span['line']}, {_SEE_ALL}"
            )
            return {"code": "stopped_gradient", "message": message, "span": span}
        code, reason = _REASONS[outcome]
        return self.note_on(probe.name, code, f"{both}. {reason}")

    def note_on(self, name: str, code: str, message: str) -> Note:
        node = self._run.inputs[name].node
        if node is None:
            return {"code": code, "message": message}
        return self._evidence.note(code, node, message)

    @cached_property
    def _after_wrong_rule(self) -> Container[int | None]:
        return self._next(lambda node, _: self._records[node].op in self._wrong_ops)

    @cached_property
    def _after_stop(self) -> dict[int | None, int]:
        def stops(node: int, position: int) -> bool:
            record = self._records[node]
            carried = self._records[record.inputs[position]].requires_grad
            blocked = record.op and position in record.op.blocked
            on_purpose = not blocked or (record.op and record.op.name == "stop_gradient")
            return bool(carried and position not in record.live and on_purpose)

        return self._next(stops)

    @cached_property
    def _after_kink(self) -> dict[int | None, int]:
        def bends(node: int, position: int) -> bool:
            op = self._records[node].op
            edges = edges_of(self._records, node) if op and op.kinks else ()
            return any(edge.position == position and at_a_kink(edge) for edge in edges)

        return self._next(bends)

    def _next(self, marked: Callable[[int, int], bool]) -> dict[int | None, int]:
        """For each node whose way to the output takes a marked edge: the node after that edge."""
        found: dict[int | None, int] = {}
        read = {self._run.output_node}
        for node in reversed(range(len(self._records))):
            for position, input in enumerate(self._records[node].inputs if node in read else ()):
                read.add(input)
                if marked(node, position):
                    found[input] = node
                elif node in found:
                    found.setdefault(input, found[node])
        return found


_SEE_ALL = (
    "while differences see every way in which the output depends on the input. No rule is at fault."
)
_REASONS = {
    "corner": (
        "kink",
        "The program has a kink or a jump here, as on the boundary between two branches, so there "
        "is no true derivative: the gradient follows the side that ran, while differences "
        "straddle both. No rule is at fault.",
    ),
    "blurred": (
        "rounding",
        "No step h can measure this slope: rounding hides it, or the program changes too sharply "
        "nearby. The gap is within the error of the differences themselves.",
    ),
    "unsettled": ("sampled", "There was no time to try other steps and find out why."),
    "differs": (
        "stopped_gradient",
        "No rule was found wrong, so the output depends on this input in a way that the tape does "
        "not follow, such as a value made constant or a branch on its boundary, or on a scale too "
        "fine for differences.",
    ),
}


def _firsts(wrong_rules: dict[int, WrongRule]) -> list[WrongRule]:
    first = {wrong.edge.op: wrong for wrong in reversed(wrong_rules.values())}
    return list(reversed(first.values()))


def cell(name: str, like: Value, element: int) -> str:
    """`x`, or `W[0, 2]`."""
    index = np.unravel_index(element, like.shape) if like.shape else ()
    return f"{name}[{', '.join(map(str, index))}]" if index else name


def _apart(a: complex, b: complex) -> tuple[str, str]:
    """Two numbers, with as many digits as it takes to tell them apart."""
    pairs = ((digits(a, figures), digits(b, figures)) for figures in range(USUAL, ALL + 1))
    return next((pair for pair in pairs if pair[0] != pair[1]), (digits(a), digits(b)))
