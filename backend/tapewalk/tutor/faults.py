"""Sets a faulty pass beside the right one."""

from collections.abc import Sequence

import numpy as np

from tapewalk.engine.faults import FAULTS
from tapewalk.engine.values import Value, concrete
from tapewalk.explain.excerpts import Excerpts
from tapewalk.runs.run import Run
from tapewalk.schema.common import Note
from tapewalk.schema.trace import Step

# For each fault: why it did no harm, and a program that it does harm.
_HARMLESS = {
    "overwrite": (
        "no node has a nonzero gradient yet when another contribution reaches it, so nothing is "
        "lost by overwriting",
        "x = 3; y = x * x + x",
    ),
    "wrong_order": (
        "every node's gradient is already complete when it is first visited",
        "x = 3; h = x * x; y = h + sin(h)",
    ),
    "relu_no_mask": (
        "no gradient meets a relu whose input is 0 or less, so there is nothing to mask",
        "x = [-1, 2]; y = sum(relu(x))",
    ),
    "swap_operands": (
        "no gradient meets an elementwise product of two different numbers",
        "a = 2; b = 5; y = a * b",
    ),
    "mean_unbroadcast": (
        "nothing that gets a nonzero gradient is broadcast, so there is no sum to get wrong",
        "b = [1, 2]; y = sum(ones((3, 2)) + b)",
    ),
}


def correct_steps(steps: Sequence[Step], faulty: Run, right: Run, excerpts: Excerpts) -> int | None:
    """Writes the right numbers into the steps that have wrong ones, and returns the first."""
    assert faulty.tape and right.tape
    # A program that reads its own gradients goes wrong before its backward pass.
    for node, (a, b) in enumerate(zip(faulty.tape.records, right.tape.records, strict=False)):
        if a.op is not b.op and repr(a.op) != repr(b.op):
            return node
        if not _agree(concrete(a.value), concrete(b.value)):
            return node
    should = {(flow.edge.node, flow.edge.position): flow.contribution for flow in right.flows}
    totals: dict[int, Value] = {}
    first = None
    for index, flow in enumerate(faulty.flows, len(steps) - len(faulty.flows)):
        target = flow.edge.target
        contribution = should.get((flow.edge.node, flow.edge.position), flow.contribution)
        totals[target] = totals[target] + contribution if target in totals else contribution
        for key, wrong, correct in (
            ("correct_contribution", flow.contribution, contribution),
            ("correct_total", flow.total, totals[target]),
        ):
            if not _agree(wrong, correct):
                excerpts.put(steps[index], key, correct, target)
                first = index if first is None else first
    return first


def why_harmless(fault: str, mode: str) -> Note:
    if notes := without_effect(fault, mode):
        return notes[0]
    why, example = _HARMLESS[fault]
    return _harmless(why, f"Try it on: {example}")


def without_effect(fault: str | None, mode: str) -> list[Note]:
    """A note, if the fault can do nothing in this mode, whatever the program."""
    if fault in FAULTS and mode in ("forward", "evaluate"):
        why = f"{mode} mode has no backward pass"
    elif fault == "wrong_order" and mode == "effects":
        why = "handlers can only return newest first"
    else:
        return []
    return [_harmless(why, "Switch to reverse mode.")]


def _harmless(why: str, cure: str) -> Note:
    message = f"This bug makes no difference here: {why}. {cure}"
    return {"code": "fault_harmless", "message": message}


def _agree(a: Value, b: Value) -> bool:
    """Adding in another order may change the last digits, and that is no fault."""
    if a.shape != b.shape:
        return False
    if not a.shape and a == b:
        return True
    return bool(np.allclose(a, b, rtol=1e-11, atol=0, equal_nan=True))
