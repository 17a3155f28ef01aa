"""`torch.optim.lr_scheduler`. Each works from the rate that a group has now, so they combine."""

import math
from collections.abc import Callable
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language import attributes
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.subscripts import get_item, set_item
from tapewalk.language.runtime.values import LibraryObject
from tapewalk.libraries.defining import define, record
from tapewalk.libraries.torch.optimizers import optim

_schedulers = optim.child("lr_scheduler")


def _scheduler(
    optimizer: Any, rule: Callable[[int, float, float], float], at_once: bool = False
) -> LibraryObject:
    """`rule` takes the epoch, a group's rate, and the rate that it started with."""
    machine = current()
    groups = convert.listed(attributes.attribute(machine, machine.site, optimizer, "param_groups"))
    if not all(type(group) is dict for group in groups):
        raise TapewalkError("type", "A scheduler takes an optimizer.")

    def rates() -> list[float]:
        return [convert.number(get_item(machine, group, "lr")) for group in convert.listed(groups)]

    def get_last_lr() -> list[float]:
        return list(last)

    def step() -> None:
        epoch = scheduler.members["last_epoch"] = scheduler.members["last_epoch"] + 1
        last[:] = [rule(epoch, now, first) for now, first in zip(rates(), firsts, strict=True)]
        for group, rate in zip(groups, last, strict=True):
            set_item(machine, group, "lr", rate)

    last = rates()
    firsts = [convert.number(group.setdefault("initial_lr", group["lr"])) for group in groups]
    scheduler = record("a scheduler", step, get_last_lr, last_epoch=-at_once)
    if at_once:
        step()
    return scheduler


def _period(name: str, value: Any) -> int:
    if (period := convert.integer("a scheduler", name, value)) < 1:
        raise TapewalkError("type", f"`{name}` must be 1 or more.")
    return period


@define(_schedulers, names="StepLR")
def step_lr(optimizer: Any, step_size: Any, gamma: float = 0.1) -> LibraryObject:
    period = _period("step_size", step_size)
    return _scheduler(optimizer, lambda epoch, now, first: now if epoch % period else now * gamma)


@define(_schedulers, names="ExponentialLR")
def exponential_lr(optimizer: Any, gamma: float) -> LibraryObject:
    return step_lr(optimizer, 1, gamma)  # type: ignore[no-any-return]


@define(_schedulers, names="MultiStepLR")
def multi_step_lr(optimizer: Any, milestones: Any, gamma: float = 0.1) -> LibraryObject:
    epochs = list(map(convert.number, convert.listed(milestones)))

    def rule(epoch: int, now: float, first: float) -> float:
        return now * math.prod(gamma for each in convert.listed(epochs) if each == epoch)

    return _scheduler(optimizer, rule, at_once=True)


@define(_schedulers, names="LambdaLR")
def lambda_lr(optimizer: Any, lr_lambda: Any) -> LibraryObject:
    def rule(epoch: int, now: float, first: float) -> float:
        return first * float(convert.number(call(lr_lambda, epoch)))

    return _scheduler(optimizer, rule, at_once=True)


@define(_schedulers, names="CosineAnnealingLR")
def cosine_lr(optimizer: Any, T_max: Any, eta_min: float = 0.0) -> LibraryObject:
    period = _period("T_max", T_max)

    def height(epoch: int) -> float:
        return (1 + math.cos(math.pi * epoch / period)) / 2

    def rule(epoch: int, now: float, first: float) -> float:
        if (epoch - 1) % (2 * period) == period:  # it rises from the bottom again
            return now + (first - eta_min) * height(epoch)
        return eta_min + (now - eta_min) * height(epoch) / height(epoch - 1)

    return _scheduler(optimizer, rule)
