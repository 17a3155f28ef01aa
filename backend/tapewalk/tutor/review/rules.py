"""A rule that the program gives to an operation is judged as `check` judges it: by differences."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from tapewalk.analysis.check.rules import RuleCheck, WrongRule
from tapewalk.digits import digits
from tapewalk.engine.backward import CORRECT, Edge, send
from tapewalk.runs.encoding import to_json
from tapewalk.runs.names import node_names
from tapewalk.runs.pacing import Deadline, TimeShare
from tapewalk.runs.run import Run
from tapewalk.schema.common import Span
from tapewalk.schema.review import FirstWrong, ReviewedLine
from tapewalk.tutor.review.steps import index_of

_SHARE_OF_TIME: Final = 0.15
_TOLERANCE: Final = 1e-5  # of a slope that was measured


@dataclass(frozen=True)
class CheckedRule:
    line: ReviewedLine
    wrong: FirstWrong | None = None


def checked_rules(run: Run, clock: Deadline) -> Iterator[CheckedRule]:
    """`run` is a traced one. Each rule is marked on the line that returns its result."""
    records = run.tape.records if run.tape else []
    names, time = node_names(run) if run.tape else [], TimeShare(clock, _SHARE_OF_TIME)
    for kind in ("vjp", "jvp"):
        uses: dict[int, list[int]] = {}
        rules = {n: r.op.rule for n, r in enumerate(records) if r.op and r.op.rule and r.live}
        nodes = [node for node, rule in rules.items() if kind in rule.written]
        check = RuleCheck(records, run.node_gradients, kind == "jvp", time)
        check.check(nodes)
        for node in nodes:
            if span := rules[node].written[kind]:
                uses.setdefault(span["start"], []).append(node)
        for used in uses.values():
            wrong = next((check.wrong[node] for node in used if node in check.wrong), None)
            record, span = records[used[0]], rules[used[0]].written[kind]
            assert record.op and span
            line: ReviewedLine = {
                "span": span,
                "name": record.op.name,
                "of": names[wrong.edge.target if wrong else record.inputs[record.live[0]]],
                "verdict": "wrong" if wrong else "right" if check.finished else "unknown",
            }
            yield CheckedRule(line, _first_wrong(run, wrong, span, line["of"]) if wrong else None)


def _first_wrong(run: Run, wrong: WrongRule, span: Span, of: str) -> FirstWrong:
    edge, element = wrong.edge, wrong.trial.element
    shape = edge.inputs[edge.position].shape
    index = [] if element is None else [int(i) for i in np.unravel_index(element, shape)]
    mistake, why = _mistake(wrong)
    steps = (
        i
        for i, f in enumerate(run.flows)
        if (f.edge.node, f.edge.target) == (edge.node, edge.target)
    )
    return {
        "span": span,
        "name": edge.op.name,
        "of": of,
        "mistake": mistake,
        "message": f"This rule of `{edge.op.name}` does not give its slope for `{of}`. {why}",
        "step": next((index_of(run, flow) for flow in steps), None),
        "numbers": {
            "name": f"d{of}",
            "yours": to_json(wrong.claim),
            "true": to_json(wrong.numeric),
            "index": index,
            "shape": list(shape),
        },
        "mend": None,
    }


def _mistake(wrong: WrongRule) -> tuple[str | None, str]:
    edge, g = wrong.edge, wrong.trial.pull.g
    if not wrong.forward and np.array_equal(_sent(edge, g), _sent(edge, 2 * g)):
        return "forgot_upstream", "It must multiply by the gradient that it is given."
    ratio = wrong.claim / wrong.numeric if wrong.numeric else 0
    if not wrong.forward and ratio and _holds_elsewhere(wrong, ratio):
        if abs(ratio + 1) < _TOLERANCE:
            return "sign", "The sign is flipped."
        return "factor", f"What it returns is {digits(ratio)} times what it should be."
    found = (
        f"It gives {digits(wrong.claim)}, where nudging the input gives {digits(wrong.numeric)}."
    )
    return None, found


def _holds_elsewhere(wrong: WrongRule, ratio: float) -> bool:
    """Whether the rule is off by the same factor at a slightly larger input."""
    edge, g, direction = wrong.edge, wrong.trial.pull.g, wrong.trial.direction

    def at(x: object) -> Edge:
        inputs = [x if i == edge.position else other for i, other in enumerate(edge.inputs)]
        return replace(edge, inputs=inputs, result=edge.op(*inputs, **edge.params))

    x, step = edge.inputs[edge.position] * 1.01, 1e-6
    slope = np.vdot(g, at(x + step * direction).result - at(x - step * direction).result) / (
        2 * step
    )
    claim = np.vdot(_sent(at(x), g), direction)
    return bool(abs(claim - ratio * slope) <= 10 * _TOLERANCE * abs(claim))


def _sent(edge: Edge, g: object) -> np.ndarray:
    return np.asarray(send(edge, g, None, CORRECT, None))
