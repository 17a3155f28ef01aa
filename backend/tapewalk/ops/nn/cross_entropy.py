"""`cross_entropy`: −Σ target · log softmax(z). Class numbers stand for one-hot targets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tapewalk.engine.basics import add_up, broadcast_to
from tapewalk.engine.family import refusing_complex
from tapewalk.engine.op import Op, Params, Rule
from tapewalk.engine.values import Box, Value, shape_of
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import (
    Array,
    Target,
    Whole,
    given,
    public,
    real_number,
    require_axes,
    require_single,
    whole,
    whole_array,
    with_optional,
)
from tapewalk.ops.array.joining import as_array
from tapewalk.ops.array.reductions import lined_up, over, total
from tapewalk.ops.array.shaping import reshaped
from tapewalk.ops.core import where
from tapewalk.ops.nn.family import nn
from tapewalk.ops.nn.losses import reduction_named
from tapewalk.ops.nn.normalizing import _log_softmax, log_softmax, softmax


def _onehot(z: Value, labels: Value) -> Value:
    """A label of -1, which marks an ignored row, gives zeros."""
    axis = min(z.ndim - 1, 1)
    hot = np.asarray(labels)[..., None] == np.arange(z.shape[axis])
    return (np.moveaxis(hot, -1, axis) if z.ndim > 2 else hot).astype(float)


onehot = nn.opaque("onehot", _onehot, internal=True, text="onehot($labels)")


def _cross_entropy(
    z: Value,
    target: Value = None,
    weight: Value = 1.0,
    label_smoothing: Value = 0.0,
    *,
    labels: Value = None,
    reduction: str = "mean",
) -> Value:
    axis = min(z.ndim - 1, 1)
    plain = target is None and z.ndim == 2 and reduction == "mean" and not label_smoothing
    if plain and z.size and labels.min() >= 0:  # the usual case needs only each true class
        return 0 - _log_softmax(z, axis)[np.arange(len(z)), labels].sum() / len(z)
    weight = np.reshape(weight, (-1,) + (1,) * (z.ndim - axis - 1))
    if labels is None:
        counted, count = 1, z.size // z.shape[axis]
    else:
        target = _onehot(z, labels)
        counted, count = target.sum(axis, keepdims=True), (target * weight).sum()
    shares = weight * ((1 - label_smoothing) * target + label_smoothing / z.shape[axis] * counted)
    # A class that is ruled out by a logit of −inf costs nothing if it has no share.
    losses = 0 - (shares * np.where(shares == 0, 0, _log_softmax(z, axis))).sum(axis)
    if reduction == "none":
        return losses
    return losses.sum() / count if reduction == "mean" else losses.sum()


@dataclass
class _Terms:
    """The pieces of the formula, for one call. Each `to_…` is `d` times one input's slopes."""

    z: Value
    target: Value = None
    weight: Value = None
    label_smoothing: Value = None
    labels: Value = None
    reduction: str = "mean"

    def __post_init__(self) -> None:
        self.axis = 1 if self.z.ndim > 1 else None
        self.classes = self.z.shape[self.axis or 0]
        self.counted: Value = 1
        self.count: Value = self.z.size // self.classes
        if self.weight is not None:
            self.weight = self.per_class(self.weight)
        if self.labels is not None:
            self.target = onehot(self.z, labels=self.labels)
            kept = np.asarray(self.labels) >= 0
            self.counted = 1 if kept.all() else np.expand_dims(kept * 1.0, self.axis or 0)
            self.count = int(kept.sum())
            if self.weight is not None:
                self.count = total(self.target * self.weight)

    def per_class(self, v: Value) -> Value:
        return reshaped(v, v.shape + (1,) * (self.z.ndim - 2)) if shape_of(v) else v

    def weighted(self, v: Value) -> Value:
        return v if self.weight is None else v * self.weight

    def smoothed(self) -> Value:
        if (s := self.label_smoothing) is None:
            return self.target
        even = s / self.classes
        return (1 - s) * self.target + (even * self.counted if shape_of(self.counted) else even)

    def averaged(self, v: Value) -> Value:
        alone = isinstance(self.count, int) and self.count <= 1
        return v / self.count if self.reduction == "mean" and not alone else v

    def surprise(self) -> Value:
        return -log_softmax(self.z, **given(axis=self.axis))

    def to_logits(self, d: Value, y: Value) -> Value:
        shares, p = self.weighted(self.smoothed()), softmax(self.z, **given(axis=self.axis))
        if self.labels is None or self.weight is not None or shape_of(self.counted):
            p = p * total(shares, **over(self.axis))  # which is 1 for plain class numbers
        return d * (p - shares)

    def to_target(self, d: Value, y: Value) -> Value:
        slope = self.weighted(self.surprise())
        return d * (slope if self.label_smoothing is None else (1 - self.label_smoothing) * slope)

    def to_weight(self, d: Value, y: Value) -> Value:
        shares = self.smoothed()
        slope = shares * where((shares == 0) & (self.z == -np.inf), 0, self.surprise())
        if self.labels is not None and self.reduction == "mean":
            slope = slope - y * self.target  # the weights are in the denominator too
        return d * slope

    def to_smoothing(self, d: Value, y: Value) -> Value:
        return d * self.weighted((self.counted / self.classes - self.target) * self.surprise())

    def scale(self, position: int) -> Callable[[Value, Value], Value]:
        return (self.to_logits, self.to_target, self.to_weight, self.to_smoothing)[position]


def _vjp(position: int, g: Value, y: Value, inputs: Sequence[Value], params: Params) -> Value:
    terms = _Terms(*inputs, **params)
    g = lined_up(g, terms.axis) if terms.reduction == "none" else g
    back = terms.averaged(terms.scale(position)(g, y))
    if position == 2 and back.ndim > 2:  # broadcasting would line the classes up with the last axis
        return total(back, axis=tuple(range(2, back.ndim)))
    return back


def _jvp(tangents: Sequence[Value], y: Value, inputs: Sequence[Value], params: Params) -> Value:
    terms = _Terms(*inputs, **params)
    changes = add_up(
        terms.scale(position)(terms.per_class(d) if position == 2 else d, y)
        for position, d in enumerate(tangents)
        if d is not None
    )
    axis = terms.axis if terms.reduction == "none" else None
    return terms.averaged(total(broadcast_to(changes, terms.z.shape), **given(axis=axis)))


cross_entropy: Op = nn.define(
    "cross_entropy",
    _cross_entropy,
    Rule("general", _vjp, _jvp),
    check=refusing_complex("cross_entropy"),
    story=[
        "scaled by the predicted probabilities minus the true ones",
        "scaled by the surprise at each class, −log of its probability",
        "scaled by the loss of this class",
        "scaled by the extra loss of an even target over the true one",
    ],
)


@public(nn)
def cross_entropy_(
    input: Array,
    target: Target,
    weight: Array = None,
    *,
    ignore_index: Whole = -100,
    reduction: str = "mean",
    label_smoothing: Array = 0.0,
) -> Value:
    """The mean of −log softmax at the true class. `input` holds logits, with the classes along
    axis 1, and `target` holds class numbers or, in the shape of `input`, probabilities."""
    name = "cross_entropy"
    require_axes(name, input, 1, "one logit for each class")
    require_single(name, label_smoothing=label_smoothing)
    if not 0 <= real_number(name, "label_smoothing", label_smoothing) <= 1:
        raise TapewalkError("math", f"{name}: label_smoothing must lie between 0 and 1.")
    classes = input.shape[min(input.ndim - 1, 1)]
    if not classes:
        raise TapewalkError("shape", f"{name}: logits of shape {input.shape} have no class.")
    if weight is not None and weight.shape != (classes,):
        message = f"{name}: weight has the shape {weight.shape}, for {classes} classes."
        raise TapewalkError("shape", message, "Give one weight for each class.")
    params: Params = reduction_named(name, reduction)
    optional = {"weight": (weight, 1.0), "label_smoothing": (label_smoothing, 0.0)}
    ignore_index = whole(name, "ignore_index", ignore_index)
    if _shape_of_nested(target) == input.shape:
        if ignore_index >= 0:
            raise TapewalkError("type", f"{name}: ignore_index works only with class numbers.")
        return with_optional(cross_entropy, [input, as_array(target, name)], optional, **params)
    params["labels"] = labels = _class_numbers(input, target, classes, ignore_index)
    inputs = [input]
    if weight is not None or isinstance(label_smoothing, Box):  # they come after the target
        inputs.append(_onehot(input, labels))
    return with_optional(cross_entropy, inputs, optional, **params)


def _shape_of_nested(x: Any) -> tuple[int, ...]:
    if isinstance(x, list | tuple):
        return (len(x), *_shape_of_nested(x[0])) if x else (0,)
    return shape_of(x)


def _class_numbers(z: Value, target: Any, classes: int, ignore_index: int) -> Value:
    rows, shape = z.shape[:1] + z.shape[2:] if z.ndim > 1 else (), _shape_of_nested(target)
    if shape != rows and not (z.ndim == 1 and shape == (1,)):
        message = (
            f"cross_entropy: a target of shape {shape} does not fit logits of shape {z.shape}."
        )
        hint = f"Give class numbers of shape {rows}, or probabilities of shape {z.shape}."
        raise TapewalkError("shape", message, hint)
    labels = whole_array("cross_entropy", "a class number", target).reshape(rows)
    if rows and ignore_index < 0 <= labels.min(initial=0) and labels.max(initial=0) < classes:
        return labels.copy()
    ignored = labels == ignore_index
    if (outside := labels[((labels < 0) | (labels >= classes)) & ~ignored]).size:
        message = f"cross_entropy: there is no class {outside[0]} among {classes} logits."
        raise TapewalkError("index", message, f"Classes are numbered from 0 to {classes - 1}.")
    labels = np.where(ignored, -1, labels)
    return labels if rows else int(labels)
