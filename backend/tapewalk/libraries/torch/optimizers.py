"""`torch.optim`. A step is an in-place update of each parameter that has a gradient."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import torch, torch_nn
from tapewalk.language.runtime import convert, parameters
from tapewalk.language.runtime.budget import Held
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import Tensor
from tapewalk.language.runtime.values import LibraryObject, describe
from tapewalk.language.runtime.writes import write
from tapewalk.libraries.defining import define, record

State: TypeAlias = dict[str, Any]  # what an optimizer remembers of one parameter

optim = torch.child("optim")


def _tensors(params: Any) -> list[Tensor]:
    found = [params] if type(params) is Tensor else convert.listed(params)
    for item in found:
        if type(item) is not Tensor or item.leaf is None:
            message = f"A list of parameters is needed here, and it holds {describe(item)}."
            hint = "Make each with `requires_grad=True`, and compute nothing on that line."
            raise TapewalkError("type", message, hint)
    return found


def _gradients(tensors: list[Tensor]) -> list[tuple[Tensor, Value]]:
    """Those that a backward pass has reached since they were cleared."""
    current().budget.step(len(tensors))
    found = ((tensor, tensor.leaf and tensor.leaf.grad) for tensor in tensors)
    return [(tensor, convert.plain(grad)) for tensor, grad in found if grad]


def clear_gradients(tensors: list[Tensor], set_to_none: bool) -> None:
    for tensor, _ in _gradients(tensors):
        parameters.set_grad(tensor, None if set_to_none else 0.0)


def _groups(params: Any, lr: float) -> list[dict[str, Any]]:
    given = [params] if type(params) is Tensor else convert.listed(params)
    groups: Any = given if given and type(given[0]) is dict else [{"params": given}]
    if not all(type(g) is dict and g.keys() - {"lr"} == {"params"} for g in groups):
        message = 'A group of parameters has the key "params", and may have "lr".'
        raise TapewalkError("unsupported", message, "For other settings, use a second optimizer.")
    return [{"lr": lr, **group, "params": _tensors(group["params"])} for group in groups]


def _optimizer(
    params: Any,
    lr: float,
    decay: float,
    direction: Callable[[State, Value], Value],
    decoupled: bool = False,
) -> LibraryObject:
    groups = _groups(params, lr)
    states: dict[Tensor, State] = {}

    def step() -> None:
        for group in convert.listed(groups):
            move(_tensors(group["params"]), convert.number(group["lr"]))

    def move(tensors: list[Tensor], rate: float) -> None:
        for tensor, gradient in _gradients(tensors):
            value = convert.plain(tensor)
            if tensor not in states:
                states[tensor] = {"held": Held(current().budget, 2 * value.nbytes)}
            if decoupled:
                value = value * (1 - rate * decay)
            elif decay:
                gradient = gradient + decay * value
            write(tensor, value - rate * direction(states[tensor], gradient), tracked=False)

    def zero_grad(set_to_none: bool = True) -> None:
        for group in convert.listed(groups):
            clear_gradients(_tensors(group["params"]), set_to_none)

    return record("an optimizer", step, zero_grad, param_groups=groups)


def _running_mean(state: State, key: str, value: Value, keep: float) -> Value:
    state[key] = keep * state.get(key, 0.0) + (1 - keep) * value
    return state[key]


@define(optim, names="SGD")
def sgd(
    params: Any,
    lr: float = 1e-3,
    momentum: float = 0.0,
    dampening: float = 0.0,
    weight_decay: float = 0.0,
    nesterov: bool = False,
) -> LibraryObject:
    def direction(state: State, g: Value) -> Value:
        if not momentum:
            return g
        speed = momentum * state["speed"] + (1 - dampening) * g if "speed" in state else g
        state["speed"] = speed
        return g + momentum * speed if nesterov else speed

    return _optimizer(params, lr, weight_decay, direction)


def _adam(name: str, usual_decay: float, decoupled: bool) -> None:
    @define(optim, names=name)
    def adam(
        params: Any,
        lr: float = 1e-3,
        betas: Any = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = usual_decay,
    ) -> LibraryObject:
        first, second = map(convert.number, convert.listed(betas))

        def direction(state: State, g: Value) -> Value:
            steps = state["steps"] = state.get("steps", 0) + 1
            mean = _running_mean(state, "mean", g, first) / (1 - first**steps)
            square = _running_mean(state, "square", np.abs(g) ** 2, second) / (1 - second**steps)
            return mean / (np.sqrt(square) + eps)

        return _optimizer(params, lr, weight_decay, direction, decoupled)


_adam("Adam", 0.0, decoupled=False)
_adam("AdamW", 0.01, decoupled=True)


@define(optim, names="RMSprop")
def rmsprop(
    params: Any, lr: float = 0.01, alpha: float = 0.99, eps: float = 1e-8, weight_decay: float = 0.0
) -> LibraryObject:
    def direction(state: State, g: Value) -> Value:
        return g / (np.sqrt(_running_mean(state, "square", np.abs(g) ** 2, alpha)) + eps)

    return _optimizer(params, lr, weight_decay, direction)


@define(optim, names="Adagrad")
def adagrad(
    params: Any, lr: float = 0.01, *, weight_decay: float = 0.0, eps: float = 1e-10
) -> LibraryObject:
    def direction(state: State, g: Value) -> Value:
        state["total"] = state.get("total", 0.0) + np.abs(g) ** 2
        return g / (np.sqrt(state["total"]) + eps)

    return _optimizer(params, lr, weight_decay, direction)


@define(torch_nn.child("utils"), names="clip_grad_norm_")
def clip_grad_norm(params: Any, max_norm: float) -> Value:
    gradients = _gradients(_tensors(params))
    length = np.linalg.norm([np.linalg.norm(gradient) for _, gradient in gradients])
    for tensor, gradient in gradients:
        parameters.set_grad(tensor, gradient * min(1.0, max_norm / (length + 1e-6)))
    return length
