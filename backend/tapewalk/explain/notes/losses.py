"""The notes `loss_broadcast` and `squashed_twice`: a loss that runs, and is not the one meant."""

from collections.abc import Iterator

from tapewalk.engine.values import Shape
from tapewalk.explain.notes.evidence import Evidence
from tapewalk.ops.array import RESHAPING
from tapewalk.schema.common import Note

COMPARING = {"subtract", "add", "multiply", "divide", "mse_loss", "binary_cross_entropy"}
SQUASHING = {"softmax", "sigmoid"}
_RESHAPING = RESHAPING | {"index"}


def _towards_the_loss(evidence: Evidence) -> Iterator[int]:
    origins = evidence.run.origins
    return (node for node in sorted(evidence.gradients) if not origins[node].derivative)


def column_meets_row(a: Shape, b: Shape) -> bool:
    return any(
        len(column) == 2 and column[1] == 1 < column[0] and row in (column[:1], column[::-1])
        for column, row in ((a, b), (b, a))
    )


def loss_broadcast(evidence: Evidence) -> list[Note]:
    if evidence.run.value.size != 1:
        return []
    found = (node for node in _towards_the_loss(evidence) if _is_unasked(evidence, node))
    return [_broadcast_note(evidence, node) for node in evidence.few(found)[:1]]


def _is_unasked(evidence: Evidence, node: int) -> bool:
    if evidence.op_name(node) not in COMPARING:
        return False
    a, b = evidence.records[node].inputs[:2]
    if not column_meets_row(evidence.values[a].shape, evidence.values[b].shape):
        return False
    two_inputs = not evidence.op_name(a) and not evidence.op_name(b)
    if two_inputs and evidence.op_name(node) in ("add", "multiply"):
        return False  # they were typed in these shapes, to make a table
    return not any(_was_laid_out(evidence, operand, node) for operand in (a, b))


def _was_laid_out(evidence: Evidence, node: int, user: int) -> bool:
    """Whether the text made it a column or a row, by `None` or a reshape."""
    while True:
        record, shape = evidence.records[node], evidence.values[node].shape
        if len(shape) != 2:
            return False
        if evidence.op_name(node) in _RESHAPING:
            return evidence.op_name(node) != "index" or None in _plain_parts(record.params["key"])
        # As in `x[:, None] ** 2 - y`, on the same line.
        alike = [other for other in record.inputs if evidence.values[other].shape == shape]
        if evidence.run.origins[node].name or len(alike) != 1:
            return False
        node = alike[0]


def _plain_parts(key: tuple[object, ...]) -> list[object]:
    return [part for part in key if not hasattr(part, "shape")]


def _broadcast_note(evidence: Evidence, node: int) -> Note:
    a, b = (value.shape for value in evidence.inputs_of(node)[:2])
    n = max(a)
    message = (
        f"In {evidence.called(node)}, the shapes {a} and {b} broadcast to ({n}, {n}), so every "
        "element of one meets every element of the other, and not just its own partner. Give both "
        "the same shape, as with .reshape(-1, 1). If all pairs are meant, write x[:, None]."
    )
    return evidence.note("loss_broadcast", node, message)


def squashed_twice(evidence: Evidence) -> list[Note]:
    found = {
        node: squash
        for node in _towards_the_loss(evidence)
        if _squashes_its_input(evidence, node)
        if evidence.op_name(squash := _source(evidence, node)) in SQUASHING
    }
    return [_squash_note(evidence, node, found[node]) for node in evidence.few(found)[:1]]


def _squashes_its_input(evidence: Evidence, node: int) -> bool:
    name, users = evidence.op_name(node), evidence.users
    if name == "softplus":  # a loss on logits is made of softplus(z) and softplus(-z)
        beside = users[evidence.records[node].inputs[0]]
        negated = (user for n in beside if evidence.op_name(n) == "negative" for user in users[n])
        return "softplus" in map(evidence.op_name, negated)
    if name == "sigmoid":
        return "binary_cross_entropy" in map(evidence.op_name, users[node])
    return name in ("cross_entropy", "log_softmax", "binary_cross_entropy_with_logits")


def _source(evidence: Evidence, node: int) -> int:
    """What made the first input of `node`, whatever its layout."""
    node = evidence.records[node].inputs[0]
    while evidence.op_name(node) in _RESHAPING:
        node = evidence.records[node].inputs[0]
    return node


def _squash_note(evidence: Evidence, node: int, squash: int) -> Note:
    own = "softmax" if evidence.op_name(node) in ("cross_entropy", "log_softmax") else "sigmoid"
    message = (
        f"This loss applies its own {own}, and its input has already been through "
        f"{evidence.called(squash)}. So the loss cannot fall near 0, and the gradients are too "
        f"small. Remove that {evidence.op_name(squash)}, and give the loss the raw scores."
    )
    return evidence.note("squashed_twice", node, message)
