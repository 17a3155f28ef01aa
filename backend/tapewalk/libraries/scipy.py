"""`scipy.special`, `stats.norm`, and the parts of `scipy.linalg` whose defaults are not NumPy's."""

import math
from typing import Any

import numpy as np

from tapewalk.engine.values import Value, as_value, concrete
from tapewalk.language.namespaces import jax_scipy, scipy, scipy_linalg, scipy_special
from tapewalk.libraries.defining import define, fit, xp
from tapewalk.ops.arguments import Array, Whole, choice
from tapewalk.ops.nn.activations import normal_cdf

_special = define(scipy_special)


@_special
def softmax(x: Array, axis: Whole = None) -> Value:
    return xp.softmax(x, tuple(range(x.ndim)) if axis is None else axis)


@_special
def log_softmax(x: Array, axis: Whole = None) -> Value:
    return xp.log_softmax(x, tuple(range(x.ndim)) if axis is None else axis)


@_special
def logsumexp(a: Array, axis: Whole = None, *, keepdims: bool = False) -> Value:
    return xp.logsumexp(a, axis, keepdims)


@_special
def logit(x: Array) -> Value:
    return xp.log(x / (1 - x))


@_special
def ndtr(x: Array) -> Value:
    return normal_cdf(x)


@_special
def erfc(x: Array) -> Value:
    return 2 * normal_cdf(x * -math.sqrt(2))  # 1 − erf(x) would lose every digit in the tail


@_special
def xlogy(x: Array, y: Array) -> Value:
    fit("xlogy", x, y)
    if np.any(both := (concrete(x) == 0) & (concrete(y) <= 0)):
        y = xp.where(both, 1, y)
    return x * xp.log(y)


_norm = scipy.child("stats").child("norm")
jax_scipy.child("stats").child("norm", _norm)


@define(_norm)
def logpdf(x: Array, loc: Array = 0.0, scale: Array = 1.0) -> Value:
    fit("logpdf", *map(as_value, (x, loc, scale)))
    return -(((x - loc) / scale) ** 2) / 2 - xp.log(as_value(scale * math.sqrt(math.tau)))


@define(_norm)
def pdf(x: Array, loc: Array = 0.0, scale: Array = 1.0) -> Value:
    return xp.exp(logpdf(x, loc, scale))


@define(_norm)
def cdf(x: Array, loc: Array = 0.0, scale: Array = 1.0) -> Value:
    fit("cdf", *map(as_value, (x, loc, scale)))
    return normal_cdf((x - loc) / scale)


@define(scipy_linalg)
def cholesky(a: Array, lower: bool = False) -> Value:
    return xp.cholesky(a, upper=not lower)


@define(scipy_linalg)
def qr(a: Array, *, mode: str = "full") -> Any:
    full = choice("qr", "mode", mode, ("full", "economic")) == "full"
    return xp.qr(a, "complete" if full else "reduced")


@define(scipy_linalg)
def solve_triangular(a: Array, b: Array, *, lower: bool = False) -> Value:
    return xp.solve(xp.tril(a) if lower else xp.triu(a), b)
