"""`max_pool2d`. Its input decides which element wins each window, and the gradient goes there."""

from typing import Any

import numpy as np

from tapewalk.engine.family import refusing_complex
from tapewalk.engine.op import Kink, Op
from tapewalk.engine.values import Shape, Value
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import Array, Whole, flag, public, require_axes
from tapewalk.ops.nn.family import nn
from tapewalk.ops.nn.windows import Padding, for_each_axis, positions, require_room, taps


def _winners(
    x: Value,
    kernel_size: Shape,
    stride: Shape = (),
    padding: Padding = ((0, 0), (0, 0)),
    dilation: Shape = (1, 1),
    last: bool = False,
) -> Value:
    """For each window, the flat index of its first (or last) largest element."""
    stride = stride or kernel_size
    out = positions(x.shape[-2:], kernel_size, stride, padding, dilation)
    border = ((0, 0),) * (x.ndim - 2) + padding
    values = np.pad(x, border)
    places = np.pad(np.arange(x.size).reshape(x.shape), border, constant_values=-1)
    best, winners = np.zeros(x.shape[:-2] + out), np.full(x.shape[:-2] + out, -1)
    for _, under in taps(kernel_size, out, stride, dilation):
        larger = values[under] >= best if last else values[under] > best
        wins = (places[under] >= 0) & (larger | (winners < 0) | np.isnan(values[under]))
        best, winners = np.where(wins, values[under], best), np.where(wins, places[under], winners)
    return winners


def _max_pool2d(x: Value, **how: Any) -> Value:
    return np.append(x, -np.inf)[_winners(x, **how)]  # a window of padding alone has the index -1


def _pool_like(d: Value, x: Value, **how: Any) -> Value:
    return np.append(d, 0)[_winners(x, **how)]


def _unpool(g: Value, x: Value, **how: Any) -> Value:
    sums = np.zeros(x.size + 1, g.dtype)
    np.add.at(sums, _winners(x, **how), g)
    return sums[:-1].reshape(x.shape)


def _tied(x: Value, **how: Any) -> Value:
    return _unpool(1.0 * (_winners(x, **how) != _winners(x, **how, last=True)), x, **how) > 0


max_pool2d = nn.general(
    "max_pool2d",
    _max_pool2d,
    jvp=[lambda d, y, x, **how: pool_like(d, x, **how)],
    vjp=[lambda g, y, x, **how: unpool(g, x, **how)],
    check=refusing_complex("max_pool2d"),
    kinks=[Kink(_tied, "elements of a window tie for largest, and the first gets the gradient")],
    story=["only to the largest element of each window; the others get 0"],
)
pool_like: Op = nn.general(
    "pool_like",
    _pool_like,
    jvp=[lambda d, y, v, x, **how: pool_like(d, x, **how)],
    vjp=[lambda g, y, v, x, **how: unpool(g, x, **how)],
    blocked=[1],
    internal=True,
    text="pool_like($0, $1)",
    story=["only to the winning place of each window"],
)
unpool: Op = nn.general(
    "unpool",
    _unpool,
    jvp=[lambda d, y, v, x, **how: unpool(d, x, **how)],
    vjp=[lambda g, y, v, x, **how: pool_like(g, x, **how)],
    blocked=[1],
    internal=True,
    text="unpool($0, $1)",
    story=["read from the winning place of each window"],
)


@public(nn)
def max_pool2d_(
    input: Array,
    kernel_size: Whole,
    stride: Whole = None,
    padding: Whole = 0,
    dilation: Whole = 1,
    ceil_mode: bool = False,
) -> Value:
    """The largest element of each window. The stride is the window's size unless it is given."""
    name = "max_pool2d"
    require_axes(name, input, 2, "an image, with a height and a width")
    window = for_each_axis(name, "kernel_size", kernel_size, 2, least=1)
    stride = window if stride is None else for_each_axis(name, "stride", stride, 2, least=1)
    dilation = for_each_axis(name, "dilation", dilation, 2, least=1)
    widths = for_each_axis(name, "padding", padding, 2, least=0)
    if any(2 * p > k for p, k in zip(widths, window, strict=True)):
        message = f"{name}: the padding {widths} is more than half of the window {window}."
        raise TapewalkError("shape", message)
    after = widths
    if flag(name, "ceil_mode", ceil_mode):
        after = tuple(map(_ceil_padding, input.shape[-2:], window, stride, widths, dilation))
    border = tuple(zip(widths, after, strict=True))
    require_room(name, input.shape, window, stride, border, dilation, input.shape[:-2], products=4)
    asked = {"stride": stride, "padding": border, "dilation": dilation}
    usual = {"stride": window, "padding": ((0, 0), (0, 0)), "dilation": (1, 1)}
    params = {key: value for key, value in asked.items() if value != usual[key]}
    return max_pool2d(input, kernel_size=window, **params)


def _ceil_padding(size: int, window: int, stride: int, padding: int, dilation: int) -> int:
    """Room at the far end for one more window, if it would start before the input ends."""
    slack = size + 2 * padding - dilation * (window - 1) - 1
    extra = -slack % stride
    return padding + extra if slack + extra < size + padding else padding
