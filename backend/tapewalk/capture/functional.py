"""The recipes for `torch.nn.functional`. See `recipes`."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from tapewalk.capture import layers
from tapewalk.capture.recipes import RECIPES, Labeller, recipe, require, scribed, xp
from tapewalk.capture.tensors import numbers_of
from tapewalk.engine.values import Value, as_value, concrete
from tapewalk.ops import getitem

# Activations

recipe("sigmoid")(layers.sigmoid)
recipe("tanh")(layers.tanh)
recipe("relu")(lambda x, inplace=False: xp.relu(x))
recipe("silu")(lambda x, inplace=False: xp.silu(x))
recipe("gelu")(xp.gelu)
recipe("elu")(lambda x, alpha=1.0, inplace=False: xp.elu(x, alpha))
recipe("leaky_relu")(lambda x, negative_slope=0.01, inplace=False: xp.leaky_relu(x, negative_slope))
recipe("hardtanh")(lambda x, min_val=-1, max_val=1, inplace=False: xp.clip(x, min_val, max_val))
recipe("relu6")(lambda x, inplace=False: xp.clip(x, 0, 6))
recipe("softplus")(lambda x, beta=1.0, threshold=20: xp.softplus(x, beta))


def _along_dim(ours: Callable[..., Value]) -> Callable[..., Value]:
    def normalize(input: Value, dim: int | None = None, **_: object) -> Value:
        return ours(input, int(input.ndim not in (0, 1, 3)) if dim is None else dim)

    return normalize


RECIPES.update(softmax=_along_dim(xp.softmax), log_softmax=_along_dim(xp.log_softmax))

# Layers

RECIPES.update(conv1d=xp.conv1d, conv2d=xp.conv2d, layer_norm=xp.layer_norm)


@recipe("linear")
def _linear(input: Value, weight: Value, bias: Value = None) -> Value:
    require(weight.ndim == 2 and input.size)
    return layers.linear(input, weight) if bias is None else layers.linear(input, weight, bias)


@recipe("max_pool2d")
def _max_pool2d(input: Value, *args: Any, return_indices: bool = False, **kwargs: Any) -> Value:
    return xp.max_pool2d(input, *args, **kwargs)


@recipe("embedding")
def _embedding(input: Value, weight: Value, padding_idx: int | None = None, **how: Any) -> Value:
    require(padding_idx is None or not np.any(input == padding_idx % len(weight)))
    require(how.get("max_norm") is None and not how.get("scale_grad_by_freq"))
    return getitem(weight, input)


@recipe("batch_norm")
def _batch_norm(
    input: Value,
    running_mean: Value,
    running_var: Value,
    *,
    weight: Value,
    bias: Value,
    training: bool,
    momentum: float,
    eps: float,
) -> Value:
    require((weight is None) == (bias is None))
    if training:
        affine = () if weight is None else (weight, bias)
        return layers.batch_norm(input, *affine, **({} if eps == 1e-5 else {"eps": eps}))
    spread = xp.sqrt(layers.per_channel(running_var, input) + eps)
    unit = (input - layers.per_channel(running_mean, input)) / spread
    if weight is None:
        return unit
    return unit * layers.per_channel(weight, input) + layers.per_channel(bias, input)


def _dropout(
    name: str, labeller: Labeller, input: Value, p: float, training: bool, inplace: bool = False
) -> Value:
    """A recipe runs under its call's own random state, so ones come out as the mask."""
    ones = labeller.like(input).holding(np.ones(input.shape))
    drawn = as_value(numbers_of(getattr(torch.nn.functional, name)(ones, p, training)))
    mask = layers.dropout_mask(input, p=p, _drawn=drawn)
    return layers.dropout(input, labeller.named("mask", mask))


for _name in ("dropout", "dropout1d", "dropout2d", "dropout3d"):
    scribed(_name)(partial(_dropout, _name))


@scribed("scaled_dot_product_attention")
def _attention(
    labeller: Labeller,
    query: Value,
    key: Value,
    value: Value,
    attn_mask: Value = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Value:
    scale = 1 / math.sqrt(query.shape[-1]) if scale is None else scale
    scores = labeller.named("scores", query @ xp.swapaxes(key, -2, -1) * scale)
    if is_causal:
        attn_mask = np.tri(*scores.shape[-2:], dtype=bool)
    if attn_mask is not None:
        is_mask = attn_mask.dtype == bool
        scores = xp.where(attn_mask, scores, -np.inf) if is_mask else scores + attn_mask
    weights = labeller.named("weights", xp.softmax(scores, -1))
    if dropout_p:
        weights = _dropout("dropout", labeller, weights, dropout_p, True)
    return weights @ value


# Losses


def _loss(*names: str) -> Callable[[Callable[..., Value]], Callable[..., Value]]:
    """`size_average` and `reduce` are deprecated, and None unless somebody insists."""

    def register(function: Callable[..., Value]) -> Callable[..., Value]:
        @recipe(*names)
        def loss(*args: Any, size_average: Any = None, reduce: Any = None, **kwargs: Any) -> Value:
            require(size_average is None and reduce is None)
            return function(*args, **{k: v for k, v in kwargs.items() if v is not None})

        return function

    return register


def _reduced(terms: Value, reduction: str) -> Value:
    return terms if reduction == "none" else getattr(xp, reduction)(terms)


_loss("mse_loss")(xp.mse_loss)
_loss("cross_entropy")(xp.cross_entropy)


@_loss("l1_loss")
def _l1_loss(input: Value, target: Value, *, reduction: str) -> Value:
    return _reduced(xp.abs(input - target), reduction)


@_loss("binary_cross_entropy")
def _binary_cross_entropy(input: Value, target: Value, **how: Any) -> Value:
    p = concrete(input)
    require(not np.any((p > 0) & (p < 1e-11)))  # there PyTorch's slope has a floor
    return xp.binary_cross_entropy(input, target, **how)


@_loss("binary_cross_entropy_with_logits")
def _binary_cross_entropy_with_logits(input: Value, target: Value, *, reduction: str) -> Value:
    how = {} if reduction == "mean" else {"reduction": reduction}
    return layers.binary_cross_entropy_with_logits(input, target, **how)


@_loss("nll_loss")
def _nll_loss(input: Value, target: Value, *, ignore_index: int, reduction: str) -> Value:
    require(input.ndim == 2 and not np.any(target == ignore_index))
    return _reduced(-getitem(input, (np.arange(len(target)), target)), reduction)
