"""Losses. Each is made of one term for each element, and those are averaged, summed or kept."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tapewalk.engine.family import refusing_complex
from tapewalk.engine.op import Kink, Op
from tapewalk.engine.shapes import broadcasting, require_stretches
from tapewalk.engine.values import Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import Array, choice, given, public, with_optional
from tapewalk.ops.array.reductions import mean, total
from tapewalk.ops.core import equal, log, log1p, logical_or, where
from tapewalk.ops.nn.family import nn


def reduction_named(name: str, reduction: Any) -> dict[str, str]:
    reduction = choice(name, "reduction", reduction, ("mean", "sum", "none"))
    return given(reduction=reduction != "mean" and reduction)


def _reduce(terms: Value, reduction: str) -> Value:
    if reduction == "none":
        return terms
    return terms.sum() / terms.size if reduction == "mean" else terms.sum()


def _loss(
    name: str, compute: Callable[..., Value], *changes: Callable[..., Value], **details: Any
) -> Op:
    """One function `(d, *inputs)` for each input: `d` times the slope of each term."""

    def vjp(change: Callable[..., Value]) -> Callable[..., Value]:
        def back(
            g: Value, y: Value, *inputs: Value, reduction: str = "mean", **params: Any
        ) -> Value:
            back = change(g, *inputs, **params)
            return back / back.size if reduction == "mean" and back.size != 1 else back

        return back

    def jvp(change: Callable[..., Value]) -> Callable[..., Value]:
        def push(
            d: Value, y: Value, *inputs: Value, reduction: str = "mean", **params: Any
        ) -> Value:
            terms = change(d, *inputs, **params)
            return terms if reduction == "none" else (mean if reduction == "mean" else total)(terms)

        return push

    check = refusing_complex(name, broadcasting(name))
    rules = {"jvp": [*map(jvp, changes)], "vjp": [*map(vjp, changes)]}
    return nn.general(name, compute, check=check, **rules, **details)


def _mse_loss(x: Value, target: Value, reduction: str = "mean") -> Value:
    return _reduce(np.square(x - target), reduction)


mse_loss = _loss(
    "mse_loss",
    _mse_loss,
    lambda d, x, target: d * (2 * (x - target)),
    lambda d, x, target: d * (2 * (target - x)),
    story=[
        "scaled by twice the error, so the worst predictions get the most",
        "scaled by minus twice the error: moving the target closes the same gap",
    ],
)


@public(nn)
def mse_loss_(input: Array, target: Array, *, reduction: str = "mean") -> Value:
    """The mean of the squared differences."""
    return mse_loss(input, target, **reduction_named("mse_loss", reduction))


def _binary_cross_entropy(
    p: Value, target: Value, weight: Value = 1.0, *, reduction: str = "mean"
) -> Value:
    if_true, if_false = np.maximum(np.log(p), -100), np.maximum(np.log1p(-p), -100)
    return _reduce(weight * (0 - target * if_true - (1 - target) * if_false), reduction)


def _near_certain(p: Value, *_: Value, **__: object) -> Value:
    return (p == 1) | ((p >= 0) & (p < math.exp(-100)))


def _clamped_logs(p: Value) -> tuple[Value, Value]:
    plain = concrete(p)
    if not np.any(near := _near_certain(plain)):
        return log(p), log1p(-p)
    low, high = near & (plain < 1), equal(p, 1)
    return where(low, -100, log(where(low, 1, p))), where(high, -100, log1p(-where(high, 0, p)))


def _weighted(d: Value, weight: Value) -> Value:
    return d if weight is None else d * weight


def _probability_changes(d: Value, p: Value, target: Value, weight: Value = None) -> Value:
    spread = p * (1 - p)
    if np.any(_near_certain(concrete(p))):
        spread = where(logical_or(equal(p, 0), equal(p, 1)), 1e-12, spread)
    return _weighted(d, weight) * ((p - target) / spread)


def _target_changes(d: Value, p: Value, target: Value, weight: Value = None) -> Value:
    if_true, if_false = _clamped_logs(p)
    return _weighted(d, weight) * (if_false - if_true)


def _weight_changes(d: Value, p: Value, target: Value, weight: Value) -> Value:
    return d * binary_cross_entropy(p, target, reduction="none")


binary_cross_entropy: Op = _loss(
    "binary_cross_entropy",
    _binary_cross_entropy,
    _probability_changes,
    _target_changes,
    _weight_changes,
    kinks=[
        Kink(
            _near_certain,
            "at a probability of 0 or 1, as in PyTorch, the logarithm stops at −100 and "
            "p(1 − p) is taken as 1e−12",
        )
    ],
    story=[
        "scaled by the error over p(1 − p), so a confident mistake gets a huge gradient",
        "scaled by how much more a 1 would cost than a 0",
        "scaled by the loss that this weight multiplied",
    ],
)


@public(nn)
def binary_cross_entropy_(
    input: Array, target: Array, weight: Array = None, *, reduction: str = "mean"
) -> Value:
    """The mean of `-(t * log(p) + (1 - t) * log(1 - p))`, for probabilities `p`."""
    name = "binary_cross_entropy"
    if input.shape != target.shape:
        message = f"{name}: the input has the shape {input.shape} and the target {target.shape}."
        raise TapewalkError("shape", message, "Give one target for each probability.")
    if weight is not None:
        require_stretches(name, weight.shape, input.shape)
    params = reduction_named(name, reduction)
    return with_optional(binary_cross_entropy, [input, target], {"weight": (weight, 1.0)}, **params)
