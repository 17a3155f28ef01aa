"""The note `kink`: a result that rests on a convention, because there is no true derivative.

Being at a kink is not enough, since the gradient there may be 0 whichever slope is chosen. So the
pass is replayed with another slope at the kink, to see whether any input's gradient changes.
"""

from dataclasses import replace
from typing import TypeAlias

import numpy as np

from tapewalk.engine.backward import Edge
from tapewalk.engine.op import Kink
from tapewalk.engine.values import Value
from tapewalk.explain.notes.evidence import Evidence
from tapewalk.runs.sizes import largest
from tapewalk.schema.common import Note

Found: TypeAlias = dict[int, list[tuple[Kink, Value]]]  # by node: each kink, and where it is met


def kinks(evidence: Evidence) -> list[Note]:
    found = _kinks_met(evidence)
    if not found or not (felt := _felt(evidence, found)):
        return []
    suspects = evidence.few(felt)
    if len(felt) > 1:
        suspects = [n for n in suspects if _felt(evidence, {n: found[n]})] or suspects[:1]
    return [_note(evidence, node, found[node][0][0]) for node in suspects]


def _kinks_met(evidence: Evidence) -> Found:
    found: Found = {}
    for node, record in enumerate(evidence.records):
        if record.op and record.op.kinks and evidence.is_differentiated(node):
            for kink in record.op.kinks:
                if any(position in kink.positions for position in record.live):
                    mask = kink.at(*evidence.inputs_of(node), **record.params)
                    if np.count_nonzero(mask) and node in evidence.gradients:
                        found.setdefault(node, []).append((kink, np.asarray(mask)))
    return found


def _felt(evidence: Evidence, found: Found) -> list[int]:
    """The nodes whose kinks a gradient meets, if other slopes there would change a result."""
    met = set()

    def with_another_slope(edge: Edge, g: Value) -> Value:
        sent = evidence.parts.rule(edge, g)
        for kink, mask in found.get(edge.node, ()):
            if edge.position in kink.positions:
                # Uneven, so that changes do not cancel; but what one of two tied inputs gains,
                # the other loses, as under any convention.
                uneven = 2 + np.sin(np.arange(sent.size)).reshape(sent.shape)
                change = _at_kink(mask, g, sent.shape) * uneven * (-1) ** edge.position
                if np.any(change):
                    met.add(edge.node)
                    sent = sent + change
        return sent

    other = evidence.replay(replace(evidence.parts, rule=with_another_slope))
    pairs = ((evidence.gradients[n], other[n]) for n in evidence.input_nodes if n in other)
    same = all(np.allclose(a, b, rtol=1e-9, atol=0, equal_nan=True) for a, b in pairs)
    return [] if same else sorted(met)


def _at_kink(mask: Value, g: Value, shape: tuple[int, ...]) -> Value:
    """The gradient that meets the kink. `mask` has the result's shape or the input's."""
    if g.shape == shape and mask.shape == shape:
        return np.where(mask, g, 0)
    if mask.shape == shape:
        return np.where(mask, largest(g), 0)
    return largest(np.where(mask, g, 0) if mask.shape == g.shape else g)


def _note(evidence: Evidence, node: int, kink: Kink) -> Note:
    message = (
        f"{evidence.called(node)} is exactly at a kink: {kink.convention}. The result rests on "
        "this convention, and other libraries may differ. Move the input a little to avoid it."
    )
    return evidence.note("kink", node, message)
