"""How a gradient becomes a step, for `train` and for a program's `torch.optim`.

The definitions, the settings' names and their defaults are PyTorch's. Each optimizer takes one
parameter's gradient, its own `memory` of that parameter, and the number of the step from 1. It
returns the direction that the learning rate then scales.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from tapewalk.engine.values import Value

Memory: TypeAlias = dict[str, Value]
Optimizer: TypeAlias = Callable[[Value, Memory, int], Value]


def sgd(
    g: Value,
    memory: Memory,
    step: int,
    momentum: float = 0.0,
    dampening: float = 0.0,
    nesterov: bool = False,
) -> Value:
    if not momentum:
        return g
    velocity = momentum * memory["velocity"] + (1 - dampening) * g if "velocity" in memory else g
    memory["velocity"] = velocity
    return g + momentum * velocity if nesterov else velocity


def adam(
    g: Value, memory: Memory, step: int, betas: Sequence[float] = (0.9, 0.999), eps: float = 1e-8
) -> Value:
    first, second = betas
    # Both averages start from 0, which these divisions make up for.
    mean = _average(memory, "mean", g, first) / (1 - first**step)
    square = _average(memory, "square", _by_part(np.square, g), second) / (1 - second**step)
    return _normalized(mean, square, eps)


def rmsprop(g: Value, memory: Memory, step: int, alpha: float = 0.99, eps: float = 1e-8) -> Value:
    return _normalized(g, _average(memory, "square", _by_part(np.square, g), alpha), eps)


def adagrad(g: Value, memory: Memory, step: int, eps: float = 1e-10) -> Value:
    memory["total"] = memory.get("total", 0) + _by_part(np.square, g)
    return _normalized(g, memory["total"], eps)


def _average(memory: Memory, key: str, value: Value, keep: float) -> Value:
    memory[key] = keep * memory.get(key, 0) + (1 - keep) * value
    return memory[key]


def _normalized(g: Value, square: Value, eps: float) -> Value:
    return _by_part(lambda g, square: g / (np.sqrt(square) + eps), g, square)


def _by_part(f: Callable[..., Value], *values: Value) -> Value:
    """Treats a complex number as a pair of real ones."""
    if not np.iscomplexobj(values[0]):
        return f(*values)
    return f(*map(np.real, values)) + 1j * f(*map(np.imag, values))
