"""`conv1d` and `conv2d`, which as in PyTorch do not flip the kernel.

The output, the input's gradient and the kernel's gradient are the three sides of one sum,
Σ g · kernel · input. So each is linear in the other two, and their rules only call each other.
"""

import math
from typing import Any

import numpy as np

from tapewalk.engine.family import refusing_complex
from tapewalk.engine.op import Op, Params
from tapewalk.engine.values import Shape, Value
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import Array, Whole, choice, public, whole
from tapewalk.ops.array.reductions import total
from tapewalk.ops.array.shaping import reshaped
from tapewalk.ops.nn.family import nn
from tapewalk.ops.nn.windows import Padding, for_each_axis, positions, require_room, taps


def _sliding(
    axes: int, stride: Shape = (), padding: Padding = (), dilation: Shape = ()
) -> tuple[Shape, Padding, Shape]:
    return stride or (1,) * axes, padding or ((0, 0),) * axes, dilation or (1,) * axes


def _channels_first(x: Value, axes: int) -> Value:
    return np.moveaxis(x, -axes - 1, 0)


def _padded(x: Value, padding: Padding) -> Value:
    return np.pad(x, ((0, 0),) * (x.ndim - len(padding)) + padding)


def _grouped(x: Value, groups: int) -> Value:
    """One matrix for each group, with a row for each of its channels."""
    return x.reshape(groups, len(x) // groups, math.prod(x.shape[1:]))


def _conv(x: Value, kernel: Value, bias: Value = None, *, groups: int = 1, **how: Any) -> Value:
    axes, window = kernel.ndim - 2, kernel.shape[2:]
    stride, padding, dilation = _sliding(axes, **how)
    out = positions(x.shape[-axes:], window, stride, padding, dilation)
    image = _padded(_channels_first(x, axes), padding)
    result = np.zeros((len(kernel), *x.shape[: -axes - 1], *out))
    sums = _grouped(result, groups)
    for tap, under in taps(window, out, stride, dilation):
        sums += _grouped(kernel[tap], groups) @ _grouped(image[under], groups)
    result = np.moveaxis(result, 0, -axes - 1)
    return result if bias is None else result + bias.reshape(bias.shape + (1,) * axes)


def _conv_transpose(g: Value, kernel: Value, shape: Shape, groups: int = 1, **how: Any) -> Value:
    axes = kernel.ndim - 2
    stride, padding, dilation = _sliding(axes, **how)
    image = _padded(_channels_first(np.zeros(shape), axes), padding)
    rows = _grouped(_channels_first(g, axes), groups)
    for tap, under in taps(kernel.shape[2:], g.shape[-axes:], stride, dilation):
        image[under] += (_grouped(kernel[tap], groups).mT @ rows).reshape(image[under].shape)
    inside = (slice(p[0], p[0] + n) for p, n in zip(padding, shape[-axes:], strict=True))
    return np.moveaxis(image[(..., *inside)], 0, -axes - 1)


def _correlate(x: Value, g: Value, shape: Shape, groups: int = 1, **how: Any) -> Value:
    axes = len(shape) - 2
    stride, padding, dilation = _sliding(axes, **how)
    image = _padded(_channels_first(x, axes), padding)
    rows = _grouped(_channels_first(g, axes), groups)
    result = np.zeros(shape)
    for tap, under in taps(shape[2:], g.shape[-axes:], stride, dilation):
        result[tap] = (rows @ _grouped(image[under], groups).mT).reshape(shape[:2])
    return result


def _convolved(x: Value, kernel: Value, **how: Any) -> Value:
    return (conv1d if kernel.ndim == 3 else conv2d)(x, kernel, **how)


def _bias_back(g: Value, y: Value, x: Value, kernel: Value, bias: Value, **_: Any) -> Value:
    return total(g, axis=tuple(i for i in range(g.ndim) if i != g.ndim - kernel.ndim + 1))


def _convolution(name: str) -> Op:
    return nn.general(
        name,
        _conv,
        jvp=[
            lambda d, y, x, kernel, *_, **how: _convolved(d, kernel, **how),
            lambda d, y, x, kernel, *_, **how: _convolved(x, d, **how),
            lambda d, y, x, kernel, *_, **how: reshaped(d, d.shape + (1,) * (kernel.ndim - 2)),
        ],
        vjp=[
            lambda g, y, x, kernel, *_, **how: conv_transpose(g, kernel, shape=x.shape, **how),
            lambda g, y, x, kernel, *_, **how: correlate(x, g, shape=kernel.shape, **how),
            _bias_back,
        ],
        check=refusing_complex(name),
        story=[
            "spread back over each window, weighted by the kernel",
            "times the window that the kernel lay on, summed over all its positions",
            "summed over all the positions of each channel",
        ],
    )


conv1d = _convolution("conv1d")
conv2d = _convolution("conv2d")
conv_transpose: Op = nn.product(
    "conv_transpose",
    _conv_transpose,
    lambda position, h, inputs, shape, **how: (
        correlate(h, inputs[0], shape=inputs[1].shape, **how)
        if position
        else _convolved(h, inputs[1], **how)
    ),
    internal=True,
    text="conv_transpose($0, $1)",
    story=["convolved with the kernel", "summed over all the positions of the kernel"],
)
correlate: Op = nn.product(
    "correlate",
    _correlate,
    lambda position, h, inputs, shape, **how: (
        _convolved(inputs[0], h, **how)
        if position
        else conv_transpose(inputs[1], h, shape=inputs[0].shape, **how)
    ),
    internal=True,
    text="correlate($0, $1)",
    story=["spread back over each window", "used as a kernel on the input"],
)


def _require_channels(name: str, axes: int, x: Shape, kernel: Shape, groups: int) -> None:
    size = "length" if axes == 1 else "height, width"
    if len(x) - axes not in (1, 2) or len(kernel) != axes + 2:
        message = (
            f"{name} needs an input of shape (batch, channels, {size}), where batch may be left "
            f"out, and a kernel of shape (outputs, channels, {size}). It got {x} and {kernel}."
        )
        raise TapewalkError("shape", message, "Add axes of length 1 with x[None, None].")
    if x[-axes - 1] != kernel[1] * groups:
        message = f"{name}: the input {x} has {x[-axes - 1]} channels, and the kernel {kernel}"
        raise TapewalkError("shape", f"{message} needs {kernel[1] * groups}.")
    if kernel[0] % groups:
        message = f"{name}: the {kernel[0]} outputs of {kernel} do not divide into {groups} groups."
        raise TapewalkError("shape", message)


def _padding(name: str, padding: Any, window: Shape, stride: Shape, dilation: Shape) -> Padding:
    if not isinstance(padding, str):
        return tuple((p, p) for p in for_each_axis(name, "padding", padding, len(window), 0))
    if choice(name, "padding", padding, ("valid", "same")) == "valid":
        return ((0, 0),) * len(window)
    if max(stride) > 1:
        raise TapewalkError("shape", f'{name}: padding="same" needs a stride of 1.')
    lost = (max(d * (k - 1), 0) for k, d in zip(window, dilation, strict=True))
    return tuple((n // 2, n - n // 2) for n in lost)


def _call(op: Op, axes: int, x: Value, kernel: Value, bias: Value, *sliding: Any) -> Value:
    name, window = op.name, kernel.shape[2:]
    stride, padding, dilation, groups = sliding
    groups = whole(name, "groups", groups, least=1)
    _require_channels(name, axes, x.shape, kernel.shape, groups)
    if bias is not None and bias.shape != kernel.shape[:1]:
        message = f"{name}: the bias has the shape {bias.shape}, for the kernel {kernel.shape}."
        raise TapewalkError(
            "shape", message, f"Give one bias for each of {kernel.shape[0]} outputs."
        )
    stride = for_each_axis(name, "stride", stride, axes, least=1)
    dilation = for_each_axis(name, "dilation", dilation, axes, least=1)
    padding = _padding(name, padding, window, stride, dilation)
    channels = (*x.shape[: -axes - 1], kernel.shape[0])
    require_room(name, x.shape, window, stride, padding, dilation, channels, kernel.shape[1])
    asked: Params = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    usual = dict(zip(asked, (*_sliding(axes), 1), strict=True))
    params = {key: value for key, value in asked.items() if value != usual[key]}
    return op(x, kernel, **params) if bias is None else op(x, kernel, bias, **params)


@public(nn)
def conv1d_(
    input: Array,
    weight: Array,
    bias: Array = None,
    stride: Whole = 1,
    padding: Whole = 0,
    dilation: Whole = 1,
    groups: Whole = 1,
) -> Value:
    """Slides kernels of shape (outputs, channels, length) along (batch, channels, length)."""
    return _call(conv1d, 1, input, weight, bias, stride, padding, dilation, groups)


@public(nn)
def conv2d_(
    input: Array,
    weight: Array,
    bias: Array = None,
    stride: Whole = 1,
    padding: Whole = 0,
    dilation: Whole = 1,
    groups: Whole = 1,
) -> Value:
    """Slides kernels (outputs, channels, height, width) over (batch, channels, height, width)."""
    return _call(conv2d, 2, input, weight, bias, stride, padding, dilation, groups)
