"""The note `cancelled`: a gradient that is 0 because the outputs of softmax sum to 1."""

from tapewalk.explain.noise import is_level
from tapewalk.explain.notes.evidence import Evidence
from tapewalk.schema.common import Note


def cancelled(evidence: Evidence) -> list[Note]:
    if evidence.mode == "forward":
        return []
    level = (
        node
        for node, record in enumerate(evidence.records)
        if record.op
        and record.op.name == "softmax"
        and record.live
        and node in evidence.gradients
        and evidence.values[node].size > 1
        and is_level(evidence.gradients[node], record.params.get("axis"))
    )
    return [evidence.note("cancelled", node, _why(evidence, node)) for node in evidence.few(level)]


def _why(evidence: Evidence, node: int) -> str:
    return (
        f"The gradient through {evidence.called(node)} is 0, because its outputs always sum to 1 "
        "and here they all count equally. A number such as 1e−17 in its place is rounding noise. "
        "Differentiate one output, as in p[0], or a loss such as cross_entropy."
    )
