"""`torch.nn.functional`, beyond the operations of the `nn` family."""

import math
from typing import Any

import numpy as np

from tapewalk.engine.basics import add
from tapewalk.engine.budget import reserve
from tapewalk.engine.values import Value, as_value
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import (
    jax_nn,
    scipy_special,
    torch,
    torch_functional,
)
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import BOOL, INT
from tapewalk.libraries.defining import define, fit, xp
from tapewalk.libraries.torch.algebra import vector_norm
from tapewalk.libraries.torch.arranging import gather
from tapewalk.libraries.torch.sampling import rand
from tapewalk.ops import getitem
from tapewalk.ops.arguments import (
    Array,
    Whole,
    choice,
    require_axes,
    require_single,
    whole,
    whole_array,
    wholes,
)
from tapewalk.ops.array.indexing import along
from tapewalk.ops.array.products import matmul
from tapewalk.ops.array.shaping import transpose

_function = define(torch_functional)
# Layers


@_function
def linear(input: Array, weight: Array, bias: Array = None) -> Value:
    product = matmul(input, transpose(weight))
    return product if bias is None else add(product, bias)


@_function
def embedding(input: Whole, weight: Array) -> Value:
    return getitem(weight, whole_array("embedding", "an index", input))


@define(torch_functional, least=INT)
def one_hot(tensor: Whole, num_classes: Whole = -1) -> Value:
    labels = whole_array("one_hot", "a class number", tensor)
    classes = whole("one_hot", "num_classes", num_classes, least=-1)
    classes = int(labels.max()) + 1 if classes == -1 else classes
    _require_classes("one_hot", labels, classes)
    reserve("one_hot", (*labels.shape, classes))
    return (labels[..., None] == np.arange(classes)).astype(np.int64)


def _require_classes(name: str, labels: Value, classes: int) -> None:
    if (outside := labels[(labels < 0) | (labels >= classes)]).size:
        message = f"{name}: there is no class {outside[0]} among {classes}."
        raise TapewalkError("index", message, f"Classes are numbered from 0 to {classes - 1}.")


@_function
def dropout(input: Array, p: float = 0.5, training: bool = True) -> Value:
    if not 0 <= p <= 1:
        raise TapewalkError("math", "dropout: p must lie between 0 and 1.")
    if not training or p == 0:
        return input
    return input * ((rand(input.shape) >= p) / (1 - p or 1))


@define(torch_functional, least=BOOL)
def pad(input: Array, pad: Whole, mode: str = "constant", value: Array = None) -> Value:
    """The widths come in pairs, from the last axis backwards. A negative one cuts."""
    modes = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}
    widths = wholes("pad", "each width", pad)
    if len(widths) % 2 or len(widths) > 2 * input.ndim:
        message = f"F.pad: {len(widths)} widths do not suit the shape {input.shape}."
        raise TapewalkError("shape", message, "Give (left, right), or (left, right, top, bottom).")
    pairs = np.reshape(widths + (0,) * (2 * input.ndim - len(widths)), (-1, 2))[::-1]
    padded = xp.pad(
        input,
        np.maximum(pairs, 0),
        modes[choice("pad", "mode", mode, modes)],
        constant_values=value,
    )
    for axis, (before, after) in enumerate(np.minimum(pairs, 0)):
        if before or after:
            padded = getitem(padded, along(axis, slice(-before, after or None)))
    return padded


@_function
def avg_pool2d(input: Array, kernel_size: Whole, stride: Whole = None, padding: Whole = 0) -> Value:
    require_axes("avg_pool2d", input, 3, "channels, a height and a width")
    window = (wholes("avg_pool2d", "kernel_size", kernel_size, least=1) * 2)[:2]
    reserve("avg_pool2d", shape := (channels := input.shape[-3], 1, *window))
    kernel = np.full(shape, 1 / math.prod(window))
    return xp.conv2d(input, kernel, None, stride or window, padding, 1, channels)


@_function
def normalize(input: Array, p: float = 2, dim: Whole = 1, eps: Array = 1e-12) -> Value:
    return input / xp.maximum(vector_norm(input, p, dim, True), eps)


@define(torch, torch_functional)
def cosine_similarity(x1: Array, x2: Array, dim: Whole = 1, eps: Array = 1e-8) -> Value:
    shape = fit("cosine_similarity", x1, x2)
    a, b = (normalize(xp.broadcast_to(x, shape), 2, dim, eps) for x in (x1, x2))
    return xp.sum(a * b, dim)


@_function
def scaled_dot_product_attention(
    query: Array,
    key: Array,
    value: Array,
    attn_mask: Any = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
) -> Value:
    if attn_mask is not None:
        message = "scaled_dot_product_attention takes no `attn_mask` here."
        hint = "Write `softmax(scores.masked_fill(~mask, -inf), dim=-1) @ value`."
        raise TapewalkError("unsupported", message, hint)
    scores = xp.matmul(query, xp.swapaxes(key, -1, -2)) / math.sqrt(query.shape[-1])
    if is_causal:
        scores = xp.where(np.tri(*scores.shape[-2:]), scores, -np.inf)
    return xp.matmul(dropout(xp.softmax(scores), dropout_p), value)


# Activations


def _normalizing(name: str) -> None:
    @define(torch_functional, names=name)
    def normalizing(input: Array, dim: Whole = None) -> Value:
        if dim is None and input.ndim > 2:
            message = f"With no `dim`, {name} runs along the last axis. PyTorch picks another."
            current().note("differs", message)
        return getattr(xp, name)(input, -1 if dim is None else dim)


_normalizing("softmax")
_normalizing("log_softmax")


@define(torch_functional, names="logsigmoid")
@define(jax_nn)
@define(scipy_special, names="log_expit")
def log_sigmoid(x: Array) -> Value:
    return -xp.softplus(-x)


@_function
def hardtanh(input: Array, min_val: Array = -1.0, max_val: Array = 1.0) -> Value:
    return xp.clip(input, min_val, max_val)


@define(torch_functional, jax_nn)
def relu6(x: Array) -> Value:
    return xp.clip(x, 0, 6)


@define(torch, torch_functional, jax_nn)
def selu(x: Array) -> Value:
    return 1.0507009873554805 * xp.elu(x, 1.6732632423543772)


@define(torch_functional, jax_nn)
def mish(x: Array) -> Value:
    return x * xp.tanh(xp.softplus(x))


@_function
def softsign(x: Array) -> Value:
    return x / (1 + xp.abs(x))


# Losses


def _reduced(name: str, terms: Value, reduction: str) -> Value:
    if choice(name, "reduction", reduction, ("mean", "sum", "none")) == "none":
        return terms
    return xp.mean(terms) if reduction == "mean" else xp.sum(terms)


@_function
def l1_loss(input: Array, target: Array, *, reduction: str = "mean") -> Value:
    return _reduced("l1_loss", xp.abs(xp.subtract(input, target)), reduction)


@_function
def huber_loss(input: Array, target: Array, reduction: str = "mean", delta: Array = 1.0) -> Value:
    require_single("huber_loss", delta=delta)
    size = xp.abs(error := xp.subtract(input, target))
    terms = xp.where(size < delta, xp.square(error) / 2, delta * (size - delta / 2))
    return _reduced("huber_loss", terms, reduction)


@_function
def smooth_l1_loss(
    input: Array, target: Array, *, reduction: str = "mean", beta: Array = 1.0
) -> Value:
    if beta == 0:
        return l1_loss(input, target, reduction=reduction)
    return huber_loss(input, target, reduction, beta) / beta


@_function
def binary_cross_entropy_with_logits(
    input: Array,
    target: Array,
    weight: Array = None,
    *,
    reduction: str = "mean",
    pos_weight: Array = None,
) -> Value:
    name = "binary_cross_entropy_with_logits"
    if input.shape != target.shape:
        message = f"{name}: the logits have the shape {input.shape}, and the target {target.shape}."
        raise TapewalkError("shape", message, "Give one target for each logit.")
    if_true = target * xp.softplus(-input)
    if_true = if_true if pos_weight is None else xp.multiply(pos_weight, if_true)
    terms = if_true + (1 - target) * xp.softplus(input)
    return _reduced(name, terms if weight is None else xp.multiply(weight, terms), reduction)


@_function
def nll_loss(
    input: Array,
    target: Whole,
    weight: Array = None,
    *,
    ignore_index: Whole = -100,
    reduction: str = "mean",
) -> Value:
    require_axes("nll_loss", input, 1, "one log-probability for each class")
    labels, axis = whole_array("nll_loss", "a class number", target), min(input.ndim - 1, 1)
    if labels.shape != (rows := input.shape[:axis] + input.shape[axis + 1 :]):
        message = f"nll_loss: a target of shape {labels.shape} does not fit {input.shape}."
        raise TapewalkError("shape", message, f"Give class numbers of shape {rows}.")
    kept = labels != ignore_index
    _require_classes("nll_loss", labels := np.where(kept, labels, 0), input.shape[axis])
    terms = -xp.squeeze(gather(input, axis, np.expand_dims(labels, axis)), axis)
    if weight is None and kept.all():
        return _reduced("nll_loss", terms, reduction)
    shares = as_value(kept) if weight is None else getitem(weight, labels) * kept
    terms = xp.where(kept, terms * shares, 0)
    if reduction == "mean":
        return xp.sum(terms) / xp.sum(shares)
    return _reduced("nll_loss", terms, reduction)


@_function
def kl_div(
    input: Array, target: Array, *, reduction: str = "mean", log_target: bool = False
) -> Value:
    fit("kl_div", input, target)
    if log_target:
        terms = xp.exp(target) * (target - input)
    else:
        terms = target * (xp.log(xp.where(target == 0, 1, target)) - input)
    if reduction == "batchmean":
        return xp.sum(terms) / (input.shape or (1,))[0]
    return _reduced("kl_div", terms, reduction)
