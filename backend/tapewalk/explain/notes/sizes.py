"""The notes `vanishing` and `exploding`: a gradient that shrinks or grows step after step.

One tiny or huge factor is just the program's scale, and says nothing about depth.
"""

import math
from typing import NamedTuple

from tapewalk.digits import digits
from tapewalk.explain.notes.evidence import Evidence
from tapewalk.runs.sizes import largest
from tapewalk.schema.common import Note

_FACTOR = 1e5
_TOO_MUCH = math.log(_FACTOR)  # in all
_WITHOUT_THE_WORST = math.log(1e3)
_NOTICEABLE = math.log(1.01)  # in one step
_FEWEST_STEPS = 5
_SATURATING = {"sigmoid", "tanh", "softmax", "erf"}


class Drift(NamedTuple):
    """How a gradient's size has changed in one direction on the way to a node, as logarithms."""

    total: float = 0
    worst: float = 0
    worst_node: int = -1
    steps: int = 0
    saturations: int = 0

    @property
    def is_steady(self) -> bool:
        return self.steps >= _FEWEST_STEPS and self.total - self.worst > _WITHOUT_THE_WORST


def is_extreme(least: float, most: float, unit: float) -> bool:
    """Whether derivatives of these sizes are far enough from `unit` to be worth a look."""
    return least * _FACTOR < unit or most > unit * _FACTOR


def vanishing(evidence: Evidence) -> list[Note]:
    drifts, inputs = _drifts(evidence, direction=-1), set(evidence.input_nodes)

    def is_saturated(drift: Drift) -> bool:
        return drift.worst > _TOO_MUCH and evidence.op_name(drift.worst_node) in _SATURATING

    # A weight that every round shares hides the fading, so a recurrent net's states count too.
    faded = [
        node
        for node, drift in drifts.items()
        if (drift.is_steady and (node in inputs or drift.saturations >= _FEWEST_STEPS))
        or (is_saturated(drift) and node in inputs)
    ]
    faded = [node for node in faded if node not in evidence.noise]
    if not faded:
        return []
    node = max(faded, key=lambda node: (node in inputs, drifts[node].total))
    drift = drifts[node]
    if is_saturated(drift):
        cause = f"{evidence.called(drift.worst_node)} is saturated, so its slope is nearly 0"
        cure = "Scale its input towards 0, with smaller weights or layer_norm."
    else:
        cause = f"the chain rule multiplies the slopes on its way, and {drift.steps} are below 1"
        cure = "Use fewer layers or rounds, relu in place of sigmoid or tanh, or a skip: h + f(h)."
    message = f"The gradient has vanished to {_size_at(evidence, node)}: {cause}. {cure}"
    return [evidence.note("vanishing", node, message)]


def exploding(evidence: Evidence) -> list[Note]:
    drifts = _drifts(evidence, direction=1)
    grown = [node for node in evidence.input_nodes if drifts.get(node, Drift()).is_steady]
    if not grown:
        return []
    node = max(grown, key=lambda node: drifts[node].total)
    message = (
        f"The gradient has exploded to {_size_at(evidence, node)}: the chain rule multiplies the "
        f"slopes on its way, and it grew at {drifts[node].steps} steps. Use smaller weights or "
        "fewer rounds, or clip the gradient before an update."
    )
    return [evidence.note("exploding", node, message)]


def _drifts(evidence: Evidence, direction: int) -> dict[int, Drift]:
    """The nodes that drifted too far, each followed back through its user of largest gradient."""
    output, tangent = evidence.run.output_node, evidence.run.tangent
    if tangent is not None and not is_extreme(largest(tangent), largest(tangent), 1):
        return {}
    sizes = {node: size for node, size in evidence.sizes.items() if 0 < size < math.inf}
    if output not in sizes:
        return {}
    extreme = max(sizes.values()) if direction > 0 else min(sizes.values())
    if direction * (math.log(extreme) - math.log(sizes[output])) < _TOO_MUCH:
        return {}
    drifts, through = {output: Drift()}, dict[int, int]()

    def is_skip(user: int) -> bool:
        """What shrinks past one has cancelled, as the start does in Newton's method or descent."""
        return direction < 0 and evidence.op_name(user) in ("add", "subtract")

    def rank(user: int) -> tuple[bool, float]:
        return is_skip(user), sizes[user]

    for node in sorted(sizes, reverse=True):
        if (user := through.get(node)) is not None:
            change = direction * (math.log(sizes[node]) - math.log(sizes[user]))
            change = min(change, 0) if is_skip(user) else change
            drifts[node] = _after(drifts[user], change, user, evidence.op_name(user))
        record = evidence.records[node]
        for position in record.live if node in drifts else ():
            input = record.inputs[position]
            if input not in through or rank(node) >= rank(through[input]):
                through[input] = node
    return {node: drift for node, drift in drifts.items() if drift.total > _TOO_MUCH}


def _after(drift: Drift, change: float, user: int, op_name: str) -> Drift:
    counts = change > _NOTICEABLE
    return Drift(
        drift.total + change,
        *max((drift.worst, drift.worst_node), (change, user)),
        drift.steps + counts,
        drift.saturations + (op_name in _SATURATING and change >= 0),
    )


def _size_at(evidence: Evidence, node: int) -> str:
    return f"{digits(evidence.sizes[node])} by the time it reaches {evidence.called(node)}"
