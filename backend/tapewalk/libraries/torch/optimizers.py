"""`torch.optim`. A step is an in-place update of each parameter that has a gradient."""

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from tapewalk import optimizers
from tapewalk.engine.values import Value, zeros_like
from tapewalk.errors import TapewalkError
from tapewalk.language.advice import REAL_PYTORCH
from tapewalk.language.namespaces import bare, torch, torch_nn
from tapewalk.language.runtime import convert, grads
from tapewalk.language.runtime.arrays import peek
from tapewalk.language.runtime.budget import Allocation
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.classes import OBJECT, Class, Instance
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import TORCH, Tensor
from tapewalk.language.runtime.values import NUMBERS, LibraryObject, Setting, describe
from tapewalk.language.runtime.writes import update, write
from tapewalk.libraries.defining import define, record
from tapewalk.libraries.standard import DEFAULT_DICT

optim = torch.child("optim")


def _tensors(params: Any) -> list[Tensor]:
    found = [params] if type(params) is Tensor else convert.listed(params)
    for item in found:
        if type(item) is not Tensor or item.leaf is None:
            message = f"A list of parameters is needed here, and it holds {describe(item)}."
            hint = "Make each with `requires_grad=True`, and compute nothing on that line."
            raise TapewalkError("type", message, hint)
    return found


def _gradients(tensors: list[Tensor]) -> list[tuple[Tensor, Tensor]]:
    """Those that a backward pass has reached since they were cleared."""
    current().budget.step(len(tensors))
    return [(tensor, grad) for tensor in tensors if tensor.leaf and (grad := tensor.leaf.grad)]


def clear_gradients(tensors: list[Tensor], set_to_none: bool) -> None:
    for tensor, grad in _gradients(tensors):
        if set_to_none:
            grads.set_grad(tensor, None)
        else:
            write(grad, zeros_like(grad.value), tracked=False)


def _groups(params: Any, settings: dict[str, Any]) -> list[dict[str, Any]]:
    given = [params] if type(params) is Tensor else convert.listed(params)
    groups: Any = given if given and type(given[0]) is dict else [{"params": given}]
    if not all(type(group) is dict and "params" in group for group in groups):
        raise TapewalkError("type", 'Each group of parameters is a dict with the key "params".')
    return [{**settings, **group, "params": _tensors(group["params"])} for group in groups]


def _setting(value: Any) -> Any:
    if type(value) in NUMBERS:
        return value
    if type(value) in (list, tuple):
        return [convert.number(item) for item in convert.listed(value)]
    return convert.number(value)


def _optimizer(
    rule: Callable[..., Value], params: Any, decoupled: bool = False, **settings: Any
) -> LibraryObject:
    """The settings are read at each step, since a program may change them in `param_groups`."""
    groups, machine = _groups(params, settings), current()
    memories: dict[Tensor, optimizers.Memory] = {}

    def step() -> None:
        for group in convert.listed(groups):
            if unknown := next(filter(group.get, _LACKING), None):
                message = f"The optimizer's setting `{unknown}` is not part of this language."
                raise TapewalkError("unsupported", message, REAL_PYTORCH)
            chosen = {name: _setting(group[name]) for name in settings}
            move(_tensors(group["params"]), **chosen)

    def move(tensors: list[Tensor], lr: float, weight_decay: float, **others: Any) -> None:
        for tensor, grad in _gradients(tensors):
            value, gradient = peek(machine, tensor), peek(machine, grad)
            if tensor not in memories:
                memories[tensor] = {"step": 0, "held": Allocation(machine.budget, 2 * value.nbytes)}
            memory = memories[tensor]
            memory["step"] += 1
            if decoupled:
                value = value * (1 - lr * weight_decay)
            elif weight_decay:
                gradient = gradient + weight_decay * value
            direction = rule(gradient, memory, memory["step"], **others)
            machine.misuse.stale.read(tensor.leaf)
            update(machine, tensor, value - lr * direction)

    def zero_grad(set_to_none: bool = True) -> None:
        for group in convert.listed(groups):
            clear_gradients(_tensors(group["params"]), set_to_none)

    return record("an optimizer", step, zero_grad, param_groups=groups)


_BASE: Final = Class("Optimizer", OBJECT)
optim.add(Optimizer=_BASE)
optim.child("optimizer").add(Optimizer=_BASE, required=None)


@_BASE.method("__init__")
def _start(self: Instance, params: Any, defaults: Any) -> None:
    """For an optimizer of the program's own."""
    state = call(DEFAULT_DICT, bare.find("dict"))
    self.attributes.update(defaults=defaults, param_groups=_groups(params, defaults), state=state)


@_BASE.method("zero_grad")
def _clear(self: Instance, set_to_none: Any = True) -> None:
    for group in convert.listed(self.attributes["param_groups"]):
        clear_gradients(_tensors(group["params"]), convert.truth(set_to_none))


_LACKING: Final = ("maximize", "amsgrad", "centered", "lr_decay")


@define(optim, names="SGD")
def sgd(
    params: Any,
    lr: float = 1e-3,
    momentum: float = 0.0,
    dampening: float = 0.0,
    weight_decay: float = 0.0,
    nesterov: bool = False,
) -> LibraryObject:
    speed: Any = {"momentum": momentum, "dampening": dampening, "nesterov": nesterov}
    return _optimizer(optimizers.sgd, params, lr=lr, weight_decay=weight_decay, **speed)


def _adam(name: str, usual_decay: float, decoupled: bool) -> None:
    @define(optim, names=name)
    def adam(
        params: Any,
        lr: float = 1e-3,
        betas: Any = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = usual_decay,
    ) -> LibraryObject:
        settings = {"lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay}
        return _optimizer(optimizers.adam, params, decoupled, **settings)


_adam("Adam", 0.0, decoupled=False)
_adam("AdamW", 0.01, decoupled=True)


@define(optim, names="RMSprop")
def rmsprop(
    params: Any, lr: float = 0.01, alpha: float = 0.99, eps: float = 1e-8, weight_decay: float = 0.0
) -> LibraryObject:
    return _optimizer(
        optimizers.rmsprop, params, lr=lr, alpha=alpha, eps=eps, weight_decay=weight_decay
    )


@define(optim, names="Adagrad")
def adagrad(
    params: Any, lr: float = 0.01, *, weight_decay: float = 0.0, eps: float = 1e-10
) -> LibraryObject:
    return _optimizer(optimizers.adagrad, params, lr=lr, weight_decay=weight_decay, eps=eps)


@define(torch_nn.child("utils"), names="clip_grad_norm_")
def clip_grad_norm(params: Setting, max_norm: float) -> Tensor:
    reached = [grad for _, grad in _gradients(_tensors(params))]
    length = np.linalg.norm([np.linalg.norm(convert.plain(grad)) for grad in reached])
    for grad in reached:
        write(grad, convert.plain(grad) * min(1.0, max_norm / (length + 1e-6)), tracked=False)
    return Tensor(length, TORCH)
