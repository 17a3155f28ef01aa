"""Compares our gradients with PyTorch's, allowing for what its precision can explain.

Ours are worked out in float64, from PyTorch's own values. A gradient whose terms cancel, such as
that of a bias before a batch norm, is mostly rounding in PyTorch. So where the two are not plainly
close, the pass runs again with rounding-sized noise on every edge, to see how far that moves it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tapewalk.engine.backward import Edge, Parts, apply_rule, backward
from tapewalk.engine.values import Value
from tapewalk.runs.run import Run

_MOST_ROUNDINGS = 100
# Their slopes are differences of nearly equal numbers, such as a probability and 1.
_CANCELLING = {
    *("cross_entropy", "softmax", "log_softmax", "logsumexp", "softplus", "gelu", "silu", "elu"),
    *("layer_norm", "batch_norm", "var", "std", "tanh", "expm1"),
    "binary_cross_entropy_with_logits",
}


class Mismatch(NamedTuple):
    node: int
    ours: Value
    theirs: Value
    """At the element where they are furthest apart."""


def differences(
    run: Run, theirs: Mapping[tuple[int, ...], Value], epsilon: float, tiniest: float
) -> list[Mismatch]:
    """`theirs` holds PyTorch's gradient for each tensor, by the nodes that stand for it."""
    slack = min(_MOST_ROUNDINGS, 0.5 / math.sqrt(epsilon))
    noisy: Mapping[int, Value] | None = None
    found = []
    for nodes, expected in theirs.items():
        ours = _total(run.node_gradients, nodes, expected)
        is_number = np.isfinite(ours) & np.isfinite(expected)
        error = np.where(is_number, np.abs(ours - expected), 0)
        error = np.where(np.isfinite(ours) != np.isfinite(expected), np.inf, error)
        allowed = slack * (epsilon * _largest(expected) + tiniest)
        if error.max(initial=0) > allowed:
            noisy = _with_rounding(run, epsilon) if noisy is None else noisy
            allowed += slack * _largest(_total(noisy, nodes, expected) - ours)
        if error.max(initial=0) > allowed:
            worst = np.argmax(error)
            found.append(Mismatch(nodes[0], ours.flat[worst], expected.flat[worst]))
    return found


def _total(gradients: Mapping[int, Value], nodes: Sequence[int], like: Value) -> Value:
    return np.asarray(sum((gradients.get(node, 0) for node in nodes), np.zeros(like.shape)))


def _largest(value: Value) -> float:
    return float(np.abs(value).max(initial=0, where=np.isfinite(value)))


def _with_rounding(run: Run, epsilon: float) -> Mapping[int, Value]:
    assert run.tape and run.output_node is not None
    random = np.random.default_rng(0)

    def noise(like: Value) -> Value:
        return epsilon * (random.integers(0, 2, like.shape, np.int8) - 0.5) * 2

    def rounded(value: Value) -> Value:
        return value * (1 + noise(value))

    def rule(edge: Edge, g: Value) -> Value:
        if edge.op.name not in _CANCELLING:
            return rounded(apply_rule(edge, rounded(g)))
        inputs = [rounded(edge.inputs[0]), *edge.inputs[1:]]
        sent = apply_rule(replace(edge, inputs=inputs), rounded(g))
        share = min(1, g.size / edge.inputs[0].shape[0]) if edge.inputs[0].shape else 1
        return sent + noise(sent) * _largest(g) * share

    return backward(run.tape, run.output_node, run.seed, parts=Parts(rule=rule))
