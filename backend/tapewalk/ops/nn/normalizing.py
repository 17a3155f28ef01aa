"""Operations in which each element depends on its whole row."""

from collections.abc import Callable

import numpy as np

from tapewalk.engine.family import refusing_complex
from tapewalk.engine.op import Op, Params
from tapewalk.engine.values import Value, shape_of
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import (
    Array,
    Whole,
    given,
    optional_axes,
    public,
    require_axes,
    require_single,
    wholes,
    with_optional,
)
from tapewalk.ops.array.reductions import Axis, mean, over, reducing, reduction, total, var
from tapewalk.ops.core import sqrt
from tapewalk.ops.nn.family import nn


def _peak(x: Value, axis: Axis) -> Value:
    """What to subtract so that exp cannot overflow. It changes no result."""
    peak = x.max(axis, keepdims=True, initial=-np.inf)
    return np.where(np.isfinite(peak), peak, 0)


def _softmax(x: Value, axis: Axis = None) -> Value:
    powers = np.exp(x - _peak(x, axis))
    return powers / powers.sum(axis, keepdims=True)


def _log_softmax(x: Value, axis: Axis = None) -> Value:
    shifted = x - _peak(x, axis)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def _logsumexp(x: Value, axis: Axis = None, keepdims: bool = False) -> Value:
    peak = _peak(x, axis)
    sums = np.exp(x - peak).sum(axis, keepdims=keepdims)
    return np.log(sums) + peak.reshape(sums.shape)


def _softmax_changes(d: Value, y: Value, x: Value, axis: Axis = None) -> Value:
    return y * (d - total(d * y, **over(axis)))


def _log_softmax_changes(d: Value, y: Value, x: Value, axis: Axis = None) -> Value:
    return d - total(softmax(x, **given(axis=axis)) * d, **over(axis))


def _log_softmax_back(g: Value, y: Value, x: Value, axis: Axis = None) -> Value:
    return g - softmax(x, **given(axis=axis)) * total(g, **over(axis))


softmax: Op = nn.general(
    "softmax",
    _softmax,
    jvp=[_softmax_changes],
    vjp=[_softmax_changes],
    check=refusing_complex("softmax"),
    story=[
        "less its weighted average, then scaled by each probability: one rises as the rest fall"
    ],
)
log_softmax = nn.general(
    "log_softmax",
    _log_softmax,
    jvp=[_log_softmax_changes],
    vjp=[_log_softmax_back],
    check=refusing_complex("log_softmax"),
    story=["less its total, which is shared out by probability"],
)
logsumexp = reduction(
    nn,
    "logsumexp",
    _logsumexp,
    lambda d, y, x, axis: d * softmax(x, **given(axis=axis)),
    check=refusing_complex("logsumexp"),
    story=["shared out by softmax, so the largest element gets the most"],
)


def along_axis(name: str, x: Value, axis: Whole) -> Params:
    """A vector has only one axis, so its nodes and formulas need not name it."""
    axis = optional_axes(name, axis, x.shape or (1,))
    return {} if x.ndim <= 1 and axis == 0 else given(axis=axis)


@public(nn)
def softmax_(x: Array, axis: Whole = -1) -> Value:
    """`exp(x)`, scaled to sum to 1 along the axis."""
    return softmax(x, **along_axis("softmax", x, axis))


@public(nn)
def log_softmax_(x: Array, axis: Whole = -1) -> Value:
    """`log(softmax(x))`, without its overflow or underflow."""
    return log_softmax(x, **along_axis("log_softmax", x, axis))


@public(nn)
def logsumexp_(a: Array, axis: Whole = None, keepdims: bool = False) -> Value:
    """`log(sum(exp(a)))`, without its overflow or underflow."""
    return logsumexp(a, **reducing("logsumexp", a, axis, keepdims))


_EPS = 1e-5


def _layer_norm(
    x: Value, weight: Value = 1.0, bias: Value = 0.0, eps: Value = 1e-5, *, axis: Axis = None
) -> Value:
    if not x.size:
        return x
    centred = x - x.mean(axis, keepdims=True)
    return centred / np.sqrt(np.square(centred).mean(axis, keepdims=True) + eps) * weight + bias


def _standardized(x: Value, eps: Value, axis: Axis) -> Value:
    optional = {"weight": (None, 1.0), "bias": (None, 0.0), "eps": (eps, _EPS)}
    return with_optional(layer_norm, [x], optional, **given(axis=axis))


def _through_standardizing(d: Value, x: Value, eps: Value, axis: Axis) -> Value:
    unit, rows = _standardized(x, eps, axis), over(axis)
    return (d - mean(d, **rows) - unit * mean(d * unit, **rows)) / sqrt(var(x, **rows) + eps)


def _input_changes(
    d: Value,
    y: Value,
    x: Value,
    weight: Value = None,
    bias: Value = None,
    eps: Value = _EPS,
    *,
    axis: Axis = None,
) -> Value:
    change = _through_standardizing(d, x, eps, axis)
    return change if weight is None else change * weight


def _input_back(
    g: Value,
    y: Value,
    x: Value,
    weight: Value = None,
    bias: Value = None,
    eps: Value = _EPS,
    *,
    axis: Axis = None,
) -> Value:
    return _through_standardizing(g if weight is None else g * weight, x, eps, axis)


def _weight_changes(
    d: Value,
    y: Value,
    x: Value,
    weight: Value,
    bias: Value = None,
    eps: Value = _EPS,
    *,
    axis: Axis = None,
) -> Value:
    return d * _standardized(x, eps, axis)


_OTHER_INPUTS: list[Callable[..., Value]] = [
    _weight_changes,
    lambda d, *_, **__: d,
    lambda d, y, x, weight, bias, eps, axis=None: (
        d * ((bias - y) / (2 * (var(x, **over(axis)) + eps)))
    ),
]
layer_norm: Op = nn.general(
    "layer_norm",
    _layer_norm,
    jvp=[_input_changes, *_OTHER_INPUTS],
    vjp=[_input_back, *_OTHER_INPUTS],
    check=refusing_complex("layer_norm"),
    story=[
        "less the parts that would only shift or stretch the row, then divided by its spread",
        "scaled by the normalized values that this weight multiplied",
        "unchanged, as in a sum",
        "scaled by how much a larger eps shrinks the normalized values",
    ],
)


@public(nn)
def layer_norm_(
    input: Array,
    normalized_shape: Whole = None,
    weight: Array = None,
    bias: Array = None,
    eps: Array = _EPS,
) -> Value:
    """Gives the last axes mean 0 and variance 1, then scales by `weight` and adds `bias`."""
    require_axes("layer_norm", input, 1, "an array")
    require_single("layer_norm", eps=eps)
    shape = input.shape[-1:]
    if normalized_shape is not None:
        shape = wholes("layer_norm", "normalized_shape", normalized_shape)
    if not shape or input.shape[-len(shape) :] != shape:
        message = f"layer_norm: the input's shape {input.shape} does not end in {shape}."
        raise TapewalkError("shape", message, f"Type layer_norm(x, {input.shape[-1:]}).")
    for what, value in (("weight", weight), ("bias", bias)):
        if shape_of(value) not in ((), shape):
            message = f"layer_norm: the {what} has the shape {value.shape}, and needs {shape}."
            raise TapewalkError("shape", message)
    optional = {"weight": (weight, 1.0), "bias": (bias, 0.0), "eps": (eps, _EPS)}
    axes = along_axis("layer_norm", input, tuple(range(-len(shape), 0)))
    return with_optional(layer_norm, [input], optional, **axes)
