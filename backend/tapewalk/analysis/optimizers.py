"""How a gradient becomes a step. The definitions and defaults are PyTorch's.

Each takes one input's gradient, its own `memory` of that input, and the number of the step from 1.
It returns the direction that the learning rate then scales.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from tapewalk.engine.values import Value

Memory: TypeAlias = dict[str, Value]
Optimizer: TypeAlias = Callable[[Value, Memory, int], Value]

MOMENTUM = 0.9
BETA1, BETA2, EPS = 0.9, 0.999, 1e-8


def sgd(g: Value, memory: Memory, step: int) -> Value:
    return g


def momentum(g: Value, memory: Memory, step: int) -> Value:
    memory["velocity"] = MOMENTUM * memory.get("velocity", 0) + g
    return memory["velocity"]


def adam(g: Value, memory: Memory, step: int) -> Value:
    memory["mean"] = BETA1 * memory.get("mean", 0) + (1 - BETA1) * g
    memory["square"] = BETA2 * memory.get("square", 0) + (1 - BETA2) * _by_part(np.square, g)
    # Both averages start from 0, which these divisions make up for.
    mean, square = memory["mean"] / (1 - BETA1**step), memory["square"] / (1 - BETA2**step)
    return _by_part(lambda mean, square: mean / (np.sqrt(square) + EPS), mean, square)


def _by_part(f: Callable[..., Value], *values: Value) -> Value:
    """Treats a complex number as a pair of real ones."""
    if not np.iscomplexobj(values[0]):
        return f(*values)
    return f(*map(np.real, values)) + 1j * f(*map(np.imag, values))


def without_zero_grad(optimizer: Optimizer) -> Optimizer:
    """The fault `no_zero_grad`: each gradient lands on top of all the earlier ones."""

    def piling_up(g: Value, memory: Memory, step: int) -> Value:
        memory["pile"] = memory.get("pile", 0) + g
        return optimizer(memory["pile"], memory, step)

    return piling_up


OPTIMIZERS: dict[str, Optimizer] = {"sgd": sgd, "momentum": momentum, "adam": adam}
