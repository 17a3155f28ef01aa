"""A window that slides over the last axes of an array, as in convolution and pooling."""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from tapewalk.engine.budget import reserve, reserve_work
from tapewalk.engine.values import Shape
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import wholes

Padding: TypeAlias = tuple[tuple[int, int], ...]
_COST_OF_A_ROUND = 2000  # of a Python loop, in multiplications


def positions(
    size: Shape, kernel: Shape, stride: Shape, padding: Padding, dilation: Shape
) -> Shape:
    """How many places the window takes along each axis."""
    return tuple(
        (n + sum(p) - d * (k - 1) - 1) // s + 1
        for n, k, s, p, d in zip(size, kernel, stride, padding, dilation, strict=True)
    )


def taps(kernel: Shape, out: Shape, stride: Shape, dilation: Shape) -> Iterator[tuple[Any, Any]]:
    """For each element of the window: its index, and the index of all that it slides over."""
    for tap in np.ndindex(kernel):
        spans = zip(tap, out, stride, dilation, strict=True)
        yield (
            (..., *tap),
            (..., *(slice(t * d, t * d + (n - 1) * s + 1, s) for t, n, s, d in spans)),
        )


def for_each_axis(name: str, what: str, value: Any, axes: int, least: int) -> Shape:
    numbers = wholes(name, what, value, least)
    if len(numbers) not in (1, axes):
        allowed = "one number" if axes == 1 else f"one number or {axes}"
        raise TapewalkError("shape", f"{name}: {what} must be {allowed}, and is {numbers}.")
    return numbers * (axes // len(numbers))


def require_room(
    name: str,
    shape: Shape,
    kernel: Shape,
    stride: Shape,
    padding: Padding,
    dilation: Shape,
    channels: Shape,
    products: int = 1,
) -> None:
    """The window fits an input of this shape, and the result fits the limits. `channels` are the
    result's leading axes, and each of its elements takes `products` for each tap."""
    size = shape[-len(kernel) :]
    out = positions(size, kernel, stride, padding, dilation)
    padded = tuple(n + sum(p) for n, p in zip(size, padding, strict=True))
    if min(*out, *kernel, *size) < 1:
        reach = tuple(d * (k - 1) + 1 for k, d in zip(kernel, dilation, strict=True))
        message = f"{name}: a window of size {reach} does not fit an input of size {padded}"
        raise TapewalkError(
            "shape", f"{message} (shape {shape}).", "Use a smaller one, or padding."
        )
    reserve(name, shape[: -len(kernel)] + padded)
    reserve(name, channels + out)
    reserve_work(
        name, math.prod(kernel) * (math.prod(channels + out) * products + _COST_OF_A_ROUND)
    )
