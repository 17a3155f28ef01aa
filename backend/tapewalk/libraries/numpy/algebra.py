"""Products, statistics and other formulas."""

import math
from typing import Any

import numpy as np

from tapewalk.engine.basics import conjugate
from tapewalk.engine.budget import reserve
from tapewalk.engine.values import Value, concrete, shape_of
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import numpy, numpy_fft, numpy_linalg
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arrays import joined
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import INT
from tapewalk.language.runtime.values import Builtin, Setting
from tapewalk.libraries.constructors import linspace
from tapewalk.libraries.defining import define, fit, xp
from tapewalk.libraries.numpy.arranging import diff, take
from tapewalk.libraries.numpy.linalg import pinv
from tapewalk.ops import getitem
from tapewalk.ops.arguments import (
    Array,
    Arrays,
    Whole,
    choice,
    many_axes,
    one_axis,
    require_axes,
    whole,
)
from tapewalk.ops.array.shaping import reshaped

_formula = define(numpy)
_keeping_whole = define(numpy, least=INT)

# Element by element


@_formula
def exp2(x: Array) -> Value:
    return xp.power(2.0, x)


@define(numpy, names="deg2rad radians")
def radians(x: Array) -> Value:
    return x * (math.pi / 180)


@define(numpy, names="rad2deg degrees")
def degrees(x: Array) -> Value:
    return x * (180 / math.pi)


@define(numpy, names="trunc fix")
def trunc(x: Array) -> Value:
    return xp.where(x < 0, xp.ceil(x), xp.floor(x))


@_keeping_whole
def fmod(x1: Array, x2: Array) -> Value:
    return xp.subtract(x1, trunc(xp.divide(concrete(x1), concrete(x2))) * x2)


@_formula
def heaviside(x1: Array, x2: Array) -> Value:
    return xp.where(x1 == 0, x2, np.heaviside(concrete(x1), 0))


@_formula
def nan_to_num(x: Array, *, nan: Array = 0.0, posinf: Array = None, neginf: Array = None) -> Value:
    plain, largest = concrete(x), np.finfo(float).max
    x = xp.where(np.isnan(plain), nan, x)
    x = xp.where(plain == np.inf, largest if posinf is None else posinf, x)
    return xp.where(plain == -np.inf, -largest if neginf is None else neginf, x)


@_keeping_whole
def polyval(p: Arrays, x: Array) -> Value:
    total = np.zeros(x.shape)
    for coefficient in p:
        current().budget.step()
        total = xp.add(total * x, coefficient)
    return total


@_formula
def logspace(
    start: Any, stop: Any, num: Setting = 50, endpoint: Setting = True, base: Array = 10
) -> Value:
    return xp.power(base, linspace(start, stop, num, endpoint))


@define(numpy_fft)
def fftfreq(n: Whole, d: Array = 1.0) -> Value:
    return xp.divide(np.fft.fftfreq(convert.shape("fftfreq", [n])[0]), d)


@define(numpy_fft)
def rfftfreq(n: Whole, d: Array = 1.0) -> Value:
    return xp.divide(np.fft.rfftfreq(convert.shape("rfftfreq", [n])[0]), d)


# Products


@_keeping_whole
def tensordot(a: Array, b: Array, axes: Whole = 2) -> Value:
    if type(axes) is int:
        count = min(whole("tensordot", "axes", axes, least=0), a.ndim + 1)
        axes = list(range(-count, 0)), list(range(count))
    left, right = many_axes("tensordot", axes[0], a.shape), many_axes("tensordot", axes[1], b.shape)
    summed = [a.shape[axis] for axis in left]
    if summed != [b.shape[axis] for axis in right]:
        message = f"tensordot: axes {left} of {a.shape} and {right} of {b.shape} differ in length."
        raise TapewalkError("shape", message)
    rows = [axis for axis in range(a.ndim) if axis not in left]
    columns = [axis for axis in range(b.ndim) if axis not in right]
    front, back = [a.shape[axis] for axis in rows], [b.shape[axis] for axis in columns]
    a = reshaped(xp.transpose(a, [*rows, *left]), (math.prod(front), math.prod(summed)))
    b = reshaped(xp.transpose(b, [*right, *columns]), (math.prod(summed), math.prod(back)))
    return xp.reshape(xp.matmul(a, b), (*front, *back))


@_keeping_whole
def inner(a: Array, b: Array) -> Value:
    return xp.dot(a, xp.swapaxes(b, -1, -2) if a.ndim and b.ndim > 1 else b)


@_keeping_whole
def vdot(a: Array, b: Array) -> Value:
    return xp.dot(conjugate(reshaped(a, (a.size,))), reshaped(b, (b.size,)))


@_keeping_whole
def kron(a: Array, b: Array) -> Value:
    ndim = max(a.ndim, b.ndim)
    left, right = ((1,) * (ndim - x.ndim) + x.shape for x in (a, b))
    blocks = xp.multiply(
        xp.reshape(a, [n for length in left for n in (length, 1)]),
        xp.reshape(b, [n for length in right for n in (1, length)]),
    )
    return xp.reshape(blocks, [m * n for m, n in zip(left, right, strict=True)])


@define(numpy, numpy_linalg, least=INT)
def cross(a: Array, b: Array) -> Value:
    if a.shape[-1:] != (3,) or b.shape[-1:] != (3,):
        message = f"cross needs vectors of 3 elements, and was given {a.shape} and {b.shape}."
        raise TapewalkError("shape", message, "In the plane, write a[0] * b[1] - a[1] * b[0].")
    fit("cross", a, b)
    after, before = (..., [1, 2, 0]), (..., [2, 0, 1])
    return a[after] * b[before] - a[before] * b[after]


def _slid(name: str, a: Value, kernel: Value, mode: str) -> Value:
    """`kernel`, which is no longer than `a`, slid along it."""
    if a.ndim != 1 or kernel.ndim != 1:
        message = f"{name} needs two vectors, and was given {a.shape} and {kernel.shape}."
        raise TapewalkError("shape", message, "For images, use conv2d.")
    mode = choice(name, "mode", mode, ("full", "same", "valid"))
    padding = {"full": kernel.size - 1, "same": kernel.size // 2, "valid": 0}[mode]
    found = xp.conv1d(a[None], kernel[None, None], padding=padding)
    return found[0, : a.size] if mode == "same" else found[0]


@_keeping_whole
def convolve(a: Array, v: Array, mode: str = "full") -> Value:
    longer, shorter = (v, a) if v.size > a.size else (a, v)
    return _slid("convolve", longer, xp.flip(shorter), mode)


@_keeping_whole
def correlate(a: Array, v: Array, mode: str = "valid") -> Value:
    if v.size > a.size:
        return xp.flip(_slid("correlate", v, a, mode))
    return _slid("correlate", a, v, mode)


# Statistics


@_formula
def average(a: Array, axis: Whole = None, weights: Array = None) -> Value:
    if weights is None:
        return xp.mean(a, axis)
    if weights.shape != a.shape and axis is not None:
        after = a.ndim - one_axis("average", axis, a.shape) - 1
        weights = xp.reshape(weights, (-1,) + (1,) * after)
    weights = xp.broadcast_to(weights, a.shape)
    return xp.sum(a * weights, axis) / xp.sum(weights, axis)


@_formula
def median(a: Array, axis: Whole = None) -> Value:
    ordered, axis = xp.sort(a, axis), axis or 0
    length = ordered.shape[axis]
    middle = xp.mean(take(ordered, sorted({(length - 1) // 2, length // 2}), axis), axis)
    spoilt = np.isnan(concrete(ordered)).any(axis)
    return xp.where(spoilt, np.nan, middle) if spoilt.any() else middle


@_formula
def cov(m: Array, *, rowvar: bool = True, bias: bool = False, ddof: Whole = None) -> Value:
    require_axes("cov", m, 1, "a vector or a matrix")
    rows = m if rowvar else xp.transpose(m)
    centred = rows - xp.mean(rows, -1, True)
    lost = (not bias) if ddof is None else whole("cov", "ddof", ddof)
    return xp.squeeze(
        xp.matmul(centred, conjugate(xp.transpose(centred))) / (rows.shape[-1] - lost)
    )


@define(numpy, names="trapezoid trapz")
def trapezoid(y: Array, x: Array = None, dx: Array = 1.0) -> Value:
    heights = getitem(y, (..., slice(1, None))) + getitem(y, (..., slice(None, -1)))
    return xp.sum(xp.multiply(dx if x is None else diff(x), heights), -1) / 2


@_formula
def gradient(f: Array, spacing: Array = 1.0) -> Value:
    if f.ndim != 1 or f.size < 2 or shape_of(spacing):
        message = "np.gradient takes a vector of samples here, and one number for their spacing."
        raise TapewalkError("unsupported", message, "For a function's derivative, use `grad(f)`.")
    slopes = diff(f) / spacing
    return xp.concatenate([slopes[:1], (slopes[:-1] + slopes[1:]) / 2, slopes[-1:]])


@_formula
def polyfit(x: Array, y: Array, deg: Whole) -> Value:
    reserve("polyfit", (x.size, terms := whole("polyfit", "deg", deg, least=0) + 1))
    powers = xp.power(xp.reshape(x, (-1, 1)), np.arange(terms)[::-1])
    scales = np.linalg.norm(concrete(powers), axis=0)  # as NumPy does, to keep the digits
    return xp.matmul(pinv(powers / scales) / scales[:, None], y)


@_formula
def vectorize(pyfunc: Any) -> Builtin:
    def run(*args: Any) -> Value:
        shape = fit("vectorize", *(arrays := convert.arrays(args)))
        current().budget.step(math.prod(shape))
        rows = zip(*(xp.ravel(xp.broadcast_to(x, shape)) for x in arrays), strict=True)
        found = [call(pyfunc, *convert.wrap(row, joined(args))) for row in rows]
        return call(numpy.find("reshape"), found, shape)

    return Builtin("vectorized", run)


@define(numpy)
def apply_along_axis(func1d: Any, axis: Whole, arr: Any, *args: Any) -> Any:
    if len(convert.shape_of(arr)) != 2:
        raise TapewalkError(
            "unsupported", "`apply_along_axis` takes only a matrix here.", "Use a loop."
        )
    rows = convert.listed(call(numpy.find("moveaxis"), arr, axis, -1))
    found = call(numpy.find("stack"), [call(func1d, row, *args) for row in rows])
    return found if axis in (1, -1) else call(numpy.find("moveaxis"), found, 0, -1)
