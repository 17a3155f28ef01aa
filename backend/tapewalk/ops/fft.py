"""The `fft` family. Each transform is linear, and its transpose is the opposite transform."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tapewalk.engine.basics import real_part
from tapewalk.engine.budget import reserve
from tapewalk.engine.family import Family, refusing_complex
from tapewalk.engine.op import Op, Params
from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import (
    Array,
    Whole,
    choice,
    given,
    many_axes,
    one_axis,
    public,
    require_axes,
    whole,
    wholes,
)
from tapewalk.ops.array.copying import pad
from tapewalk.ops.array.indexing import along, index

fourier = Family("fft")


def _resized(g: Value, like: Value) -> Value:
    """Undoes the cutting, or the padding with zeros, that `n` did to the input."""
    for axis, length in enumerate(like.shape):
        if g.shape[axis] > length:
            g = index(g, key=along(axis, slice(length)))
    missing = tuple((0, length - have) for length, have in zip(like.shape, g.shape, strict=True))
    return g if g.shape == like.shape else pad(g, pad_width=missing)


def _rescaled(back: Value, count: int, norm: str | None, inverse: bool) -> Value:
    """Of two opposite transforms, one divides by the count. A transpose keeps its own scale."""
    if norm == "ortho":
        return back
    return back / count if inverse == (norm is None) else count * back


def _reserving(name: str) -> Callable[..., None]:
    def check(x: Value, n: int | None = None, axis: int = -1, norm: str | None = None) -> None:
        shape = list(x.shape)
        shape[axis] = n or (2 * (shape[axis] - 1) if name == "irfft" else shape[axis])
        reserve(name, shape)

    return refusing_complex(name, check) if name == "rfft" else check


def _reserving_planes(name: str) -> Callable[..., None]:
    def check(x: Value, s: Sequence[int] = (), axes: Sequence[int] = (), norm: Any = None) -> None:
        shape = list(x.shape)
        for axis, length in zip(axes[::-1], s[::-1], strict=False):  # in NumPy's order
            shape[axis] = length
            reserve(name, shape)

    return check


def _fft_back(g: Value, x: Value, n: int | None = None, **how: Any) -> Value:
    count = g.shape[how.get("axis", -1)]
    return _resized(_rescaled(ifft(g, **how), count, how.get("norm"), inverse=False), x)


def _ifft_back(g: Value, x: Value, n: int | None = None, **how: Any) -> Value:
    count = g.shape[how.get("axis", -1)]
    return _resized(_rescaled(fft(g, **how), count, how.get("norm"), inverse=True), x)


def _rfft_back(g: Value, x: Value, n: int | None = None, **how: Any) -> Value:
    count = n or x.shape[how.get("axis", -1)]
    back = real_part(ifft(g, n=count, **how))  # the frequencies that were left out get 0
    return _resized(_rescaled(back, count, how.get("norm"), inverse=False), x)


def _mirrored_twice(spectrum: Value, n: int, axis: int = -1) -> Value:
    """Doubles each frequency that also stands for its mirror image: all but 0 and n / 2."""
    doubled = np.array(spectrum)
    np.moveaxis(doubled, axis, 0)[1 : (n + 1) // 2] *= 2
    return doubled


mirrored_twice: Op = fourier.linear(
    "mirrored_twice",
    _mirrored_twice,
    lambda g, x, **params: mirrored_twice(g, **params),
    internal=True,
    text="mirrored_twice($0)",
    story=["doubled for each frequency that also stands for its mirror image"],
)


def _irfft_back(g: Value, x: Value, n: int | None = None, **how: Any) -> Value:
    count = g.shape[axis := how.get("axis", -1)]
    back = mirrored_twice(rfft(g, **how), n=count, axis=axis)
    return _resized(_rescaled(back, count, how.get("norm"), inverse=True), x)


def _plane_back(opposite: Op, g: Value, x: Value, s: Any = None, **how: Any) -> Value:
    count = math.prod(g.shape[axis] for axis in how.get("axes", (-2, -1)))
    return _resized(_rescaled(opposite(g, **how), count, how.get("norm"), opposite is fft2), x)


_TO_SIGNAL = ["through the inverse transform, since each sample is part of every frequency"]
_TO_SPECTRUM = ["through the forward transform, since each frequency is part of every sample"]
fft: Op = fourier.linear("fft", np.fft.fft, _fft_back, check=_reserving("fft"), story=_TO_SIGNAL)
ifft: Op = fourier.linear(
    "ifft", np.fft.ifft, _ifft_back, check=_reserving("ifft"), story=_TO_SPECTRUM
)
rfft: Op = fourier.linear(
    "rfft", np.fft.rfft, _rfft_back, check=_reserving("rfft"), story=_TO_SIGNAL
)
irfft: Op = fourier.linear(
    "irfft",
    np.fft.irfft,
    _irfft_back,
    check=_reserving("irfft"),
    story=["through the forward transform, twice over for a frequency that has a mirror image"],
)
fft2: Op = fourier.linear(
    "fft2",
    np.fft.fft2,
    lambda g, x, **how: _plane_back(ifft2, g, x, **how),
    check=_reserving_planes("fft2"),
    story=_TO_SIGNAL,
)
ifft2: Op = fourier.linear(
    "ifft2",
    np.fft.ifft2,
    lambda g, x, **how: _plane_back(fft2, g, x, **how),
    check=_reserving_planes("ifft2"),
    story=_TO_SPECTRUM,
)


def _scaling(name: str, norm: Any) -> Params:
    norm = choice(
        name, "norm", "backward" if norm is None else norm, ("backward", "ortho", "forward")
    )
    return given(norm=norm != "backward" and norm)


def _require_samples(name: str, a: Value, axis: int, least: int = 1) -> None:
    if a.shape[axis] < least:
        message = f"{name}: axis {axis} of the shape {a.shape} is too short to transform."
        raise TapewalkError(
            "shape", message, "Give the result's length with n=." if a.size else None
        )


def _along_a_line(op: Op, a: Value, n: Any, axis: Any, norm: Any) -> Value:
    require_axes(op.name, a, 1, "a vector")
    axis = one_axis(op.name, axis, a.shape)
    n = None if n is None else whole(op.name, "n", n, least=1)
    _require_samples(op.name, a, axis, least=2 if op is irfft and n is None else 1)
    return op(a, **given(n=n, axis=axis != a.ndim - 1 and axis), **_scaling(op.name, norm))


def _across_a_plane(op: Op, a: Value, s: Any, axes: Any, norm: Any) -> Value:
    require_axes(op.name, a, 2, "a matrix")
    axes = many_axes(op.name, axes, a.shape)
    s = None if s is None else wholes(op.name, "a length in s", s, least=1)
    if len(axes) != 2 or (s is not None and len(s) != 2):
        raise TapewalkError("shape", f"{op.name}: axes and s must each hold two numbers.")
    for axis in axes:
        _require_samples(op.name, a, axis)
    usual = s is None and axes == (a.ndim - 2, a.ndim - 1)
    return op(a, **given(s=s, axes=not usual and axes), **_scaling(op.name, norm))


@public(fourier)
def fft_(a: Array, n: Whole = None, axis: Whole = -1, norm: str | None = None) -> Value:
    """The discrete Fourier transform, after cutting or padding the axis to length `n`."""
    return _along_a_line(fft, a, n, axis, norm)


@public(fourier)
def ifft_(a: Array, n: Whole = None, axis: Whole = -1, norm: str | None = None) -> Value:
    """The inverse of `fft`."""
    return _along_a_line(ifft, a, n, axis, norm)


@public(fourier)
def rfft_(a: Array, n: Whole = None, axis: Whole = -1, norm: str | None = None) -> Value:
    """The transform of a real signal, without the half that mirrors the other."""
    return _along_a_line(rfft, a, n, axis, norm)


@public(fourier)
def irfft_(a: Array, n: Whole = None, axis: Whole = -1, norm: str | None = None) -> Value:
    """The inverse of `rfft`: a real signal of length `n`."""
    return _along_a_line(irfft, a, n, axis, norm)


@public(fourier)
def fft2_(a: Array, s: Whole = None, axes: Whole = (-2, -1), norm: str | None = None) -> Value:
    """`fft` along two axes."""
    return _across_a_plane(fft2, a, s, axes, norm)


@public(fourier)
def ifft2_(a: Array, s: Whole = None, axes: Whole = (-2, -1), norm: str | None = None) -> Value:
    """The inverse of `fft2`."""
    return _across_a_plane(ifft2, a, s, axes, norm)
