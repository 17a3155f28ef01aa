"""The notes `dead_relu` and `not_reached`: inputs that training would never move."""

import numpy as np

from tapewalk.engine.backward import dependents
from tapewalk.engine.values import Value
from tapewalk.explain.notes.evidence import MOST_OF_A_KIND, Evidence
from tapewalk.runs.recorded import PyTorchRun
from tapewalk.schema.common import Note

_SMALLEST_TELLING_BATCH = 4


def dead_relus(evidence: Evidence) -> list[Note]:
    """Some units being off is ordinary. It is told only when it leaves an input with no slope."""
    relus = [
        node
        for node, record in enumerate(evidence.records)
        if record.op and record.op.name == "relu" and evidence.is_differentiated(node)
    ]
    off = {node: how for node in relus if (how := how_dead(evidence.inputs_of(node)[0]))}
    dead = {node: how for node, how in off.items() if evidence.sizes.get(node)}
    if not dead:
        return []
    starved = [n for n in evidence.input_nodes if not np.all(evidence.gradients.get(n, 1))]
    behind = dependents(evidence.records, starved, max(dead))
    cure = "Start with smaller weights or a positive bias, or use leaky_relu."
    return [
        evidence.note("dead_relu", node, f"{evidence.called(node)} {dead[node]} {cure}")
        for node in evidence.few(node for node in dead if node in behind)
    ]


def how_dead(x: Value) -> str | None:
    off = x < 0
    if x.size and off.all():
        what = "its input is" if x.size == 1 else "all of its inputs are"
        return f"is dead: {what} negative, so it passes no gradient and nothing before it learns."
    if x.ndim == 2 and len(x) >= _SMALLEST_TELLING_BATCH:
        units, dead = x.shape[1], int(off.all(axis=0).sum())
        if 2 * dead > units:
            return (
                f"has {dead} dead units of {units}: their inputs are negative in every row, so "
                "they pass no gradient and their weights never learn."
            )
    return None


def not_reached(evidence: Evidence) -> list[Note]:
    if evidence.run.tangent is not None and evidence.run.tangent.any():
        return []
    missed = [node for node in evidence.input_nodes if node not in evidence.gradients]
    if not missed or (evidence.mode == "forward" and _replay_failed(evidence)):
        return []
    blockers = _blockers(evidence)
    missed = [node for node in missed if not _serves_another_result(evidence, node, blockers)]
    notes = [_why_not(evidence, node, blockers) for node in missed[:MOST_OF_A_KIND]]
    if more := len(missed) - len(notes):
        notes[-1]["message"] += f" {more} more of the inputs {'are' if more > 1 else 'is'} too."
    return notes


def _serves_another_result(evidence: Evidence, node: int, blockers: dict[int, int]) -> bool:
    """A script that prints has several results, and the output is only the last of them."""
    is_stopped = blockers.get(node, evidence.run.output_node) != evidence.run.output_node
    return bool(evidence.run.printed and evidence.users[node]) and not is_stopped


def _replay_failed(evidence: Evidence) -> bool:
    output = evidence.run.output_node
    return output is not None and evidence.records[output].requires_grad and not evidence.gradients


def _blockers(evidence: Evidence) -> dict[int, int]:
    """For each node that the output reads without a gradient: the node that stops it."""
    blockers: dict[int, int] = {}
    for node in reversed(range(len(evidence.records))):
        record = evidence.records[node]
        if node in blockers or node in evidence.gradients or node == evidence.run.output_node:
            for position, input in enumerate(record.inputs):
                if position not in record.live:
                    blockers[input] = node
                elif node in blockers and input not in evidence.gradients:
                    blockers.setdefault(input, blockers[node])
    return blockers


def _why_not(evidence: Evidence, node: int, blockers: dict[int, int]) -> Note:
    name, output = evidence.names[node], evidence.run.output_name
    if node in blockers:
        stopper = evidence.records[blockers[node]]
        under = "" if stopper.op and stopper.op.blocked else " under no_grad"
        cause = f"it is used only through {evidence.called(blockers[node])}{under}"
        cause += ", which passes no gradient"
    else:
        cause = f"{output} is not computed from it by any differentiable operation"
        if detached := evidence.run.detached:
            cause += f" (line {detached[0]['line']} takes a plain number off the tape)"
    freeze = "requires_grad_(False)" if isinstance(evidence.run, PyTorchRun) else "const(…)"
    message = (
        f"{name} is not reached: {cause}. That is not the same as a gradient of 0. "
        f"Use it in computing {output}, or mark it with {freeze}."
    )
    return evidence.note("not_reached", node, message)
