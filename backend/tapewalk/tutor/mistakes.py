"""The mistakes that students make by hand, each as a backward pass with one part swapped."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tapewalk.engine.backward import CORRECT, Edge, Parts, apply_rule
from tapewalk.engine.faults import FAULTS
from tapewalk.engine.values import Value, ones_like, zeros_like
from tapewalk.ops.array.products import dot, matmul
from tapewalk.ops.core import multiply
from tapewalk.ops.nn.activations import relu


@dataclass(frozen=True)
class Mistake:
    code: str
    parts: Parts
    message: str
    """`{where}` stands for the edge that it was made on."""
    can_happen_on: Callable[[Edge], bool] = lambda edge: True
    """Spares replays that would change nothing."""
    needs_fan_out: bool = False
    """It is made only on the way to a value that is used more than once."""
    on_one_edge: bool = True
    throughout: bool = True


def _local_slope_alone(edge: Edge, g: Value) -> Value:
    return apply_rule(edge, ones_like(g))


def _nothing(edge: Edge, g: Value) -> Value:
    return zeros_like(apply_rule(edge, g))


def _negated(edge: Edge, g: Value) -> Value:
    return -apply_rule(edge, g)


def _value_as_slope(edge: Edge, g: Value) -> Value:
    right = apply_rule(edge, g)
    if edge.result.shape not in ((), right.shape):
        return right
    return np.broadcast_to(g * edge.result, right.shape)


def _untransposed(edge: Edge, g: Value) -> Value:
    other = edge.inputs[-1 - edge.position]
    square = other.ndim >= 2 and other.shape[-1] == other.shape[-2]
    # Unless the other factor is square, the product without its transpose does not exist.
    if edge.op not in (matmul, dot) or not square:
        return apply_rule(edge, g)
    inputs = list(edge.inputs)
    inputs[1 - edge.position] = np.swapaxes(other, -1, -2)  # the rule transposes it back
    return apply_rule(replace(edge, inputs=inputs), g)


def is_relu(edge: Edge) -> bool:
    """However it is spelt: `relu(x)`, `maximum(0, x)`, `x * (x > 0)` or `x[x < 0] = 0`."""
    x = edge.inputs[edge.position]
    return edge.op is relu or (
        np.isrealobj(x) and bool(np.any(x <= 0)) and np.array_equal(edge.result, np.maximum(x, 0))
    )


def _unmasked(edge: Edge, g: Value) -> Value:
    return g if is_relu(edge) else apply_rule(edge, g)


MISTAKES = [
    Mistake(
        "overwrite",
        FAULTS["overwrite"],
        "A contribution replaced the earlier ones {where}. A value that is used more than once "
        "gets the sum of all its contributions.",
        needs_fan_out=True,
    ),
    Mistake(
        "missing_contribution",
        Parts(rule=_nothing),
        "The contribution {where} was left out. A value that is used more than once gets one "
        "from each use.",
        needs_fan_out=True,
        throughout=False,
    ),
    Mistake(
        "forgot_upstream",
        Parts(rule=_local_slope_alone),
        "Only the local derivative was sent {where}. The chain rule multiplies it by the "
        "gradient that has come back so far.",
    ),
    Mistake(
        "swap_operands",
        FAULTS["swap_operands"],
        "The factors were swapped {where}. In a product, each factor's slope is the other factor.",
        lambda edge: edge.op is multiply,
    ),
    Mistake("sign", Parts(rule=_negated), "The sign is flipped {where}."),
    Mistake(
        "value_for_derivative",
        Parts(rule=_value_as_slope),
        "The operation's value was used as its slope {where}. The slope is its derivative.",
    ),
    Mistake(
        "missing_transpose",
        Parts(rule=_untransposed),
        "A transpose is missing {where}. For A @ B, A gets g @ B.T and B gets A.T @ g.",
        lambda edge: edge.op in (matmul, dot),
    ),
    Mistake(
        "mean_unbroadcast",
        FAULTS["mean_unbroadcast"],
        "The copies of a broadcast value were averaged {where}. Their gradients are summed.",
        lambda edge: any(x.shape for x in edge.inputs),
    ),
    Mistake(
        "relu_no_mask",
        Parts(rule=_unmasked),
        "The gradient went through relu everywhere {where}. It stops where the input was not "
        "positive.",
        is_relu,
    ),
    Mistake(
        "wrong_order",
        FAULTS["wrong_order"],
        "A node passed its gradient on before it was complete. Collect all of a node's "
        "contributions first.",
        on_one_edge=False,
    ),
]


def on_one_edge(wrong: Parts, chosen: Edge) -> Parts:
    def parts_for(edge: Edge) -> Parts:
        return wrong if (edge.node, edge.position) == (chosen.node, chosen.position) else CORRECT

    return Parts(
        rule=lambda edge, g: parts_for(edge).rule(edge, g),
        unbroadcast=lambda edge, unsummed: parts_for(edge).unbroadcast(edge, unsummed),
        accumulate=lambda edge, total, sent: parts_for(edge).accumulate(edge, total, sent),
    )
