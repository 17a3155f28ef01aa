"""Activations. None overflows, and no slope is a difference of two nearly equal numbers."""

import math

import numpy as np

from tapewalk.engine.op import Kink, Op
from tapewalk.engine.values import Value
from tapewalk.ops.arguments import Array, choice, given, public, real_number, with_optional
from tapewalk.ops.core import exp, expm1, greater, less, square, tanh, where
from tapewalk.ops.nn.family import nn


def _relu(x: Value) -> Value:
    return np.maximum(x, 0.0)


relu = nn.elementwise(
    "relu",
    _relu,
    lambda d, y, x: where(greater(x, 0), d, 0),
    real_only=True,
    kinks=[Kink(lambda x: x == 0, "relu has a corner at 0, where its slope is taken as 0")],
    story=["only where the input was positive; elsewhere relu is flat, and passes 0"],
)


def _leaky_relu(x: Value, negative_slope: Value = 0.01) -> Value:
    return np.where(x > 0, x, negative_slope * x)


leaky_relu = nn.elementwise(
    "leaky_relu",
    _leaky_relu,
    lambda d, y, x, negative_slope=0.01: where(greater(x, 0), d, negative_slope * d),
    lambda d, y, x, negative_slope: where(greater(x, 0), 0, d * x),
    real_only=True,
    kinks=[
        Kink(
            lambda x, negative_slope=0.01: (x == 0) & (negative_slope != 1),
            "leaky_relu has a corner at 0, where it takes its negative side's slope",
            positions=[0],
        )
    ],
    story=[
        "unchanged where the input was positive, and scaled by the small slope elsewhere",
        "scaled by the inputs on the negative side, which this slope multiplied",
    ],
)


@public(nn)
def leaky_relu_(input: Array, negative_slope: Array = 0.01) -> Value:
    """The input where it is positive, and `negative_slope` times it elsewhere."""
    return with_optional(leaky_relu, [input], {"negative_slope": (negative_slope, 0.01)})


def _negative_side(x: Value) -> Value:
    return np.minimum(x, 0.0)


# Keeps exp from overflowing in the branch of elu that is not taken.
negative_side = nn.elementwise(
    "negative_side",
    _negative_side,
    lambda d, y, x: where(less(x, 0), d, 0),
    internal=True,
    kinks=[Kink(lambda x: x == 0, "the slope of elu has a corner at 0, where it is taken as flat")],
    text="$0",  # in the branch that is taken, it changes nothing
    latex="$0",
    story=["only where the input was negative"],
)


def _elu(x: Value, alpha: Value = 1.0) -> Value:
    return np.where(x > 0, x, alpha * np.expm1(_negative_side(x)))


def _elu_changes(d: Value, y: Value, x: Value, alpha: Value = None) -> Value:
    slope = exp(negative_side(x))
    return where(greater(x, 0), d, d * (slope if alpha is None else alpha * slope))


elu = nn.elementwise(
    "elu",
    _elu,
    _elu_changes,
    lambda d, y, x, alpha: d * expm1(where(greater(x, 0), 0, x)),
    real_only=True,
    kinks=[
        Kink(
            lambda x, alpha=1.0: (x == 0) & (alpha != 1),
            "this elu has a corner at 0, where it takes its negative side's slope",
            positions=[0],
        )
    ],
    story=[
        "unchanged where the input was positive, and fading exponentially below 0",
        "scaled by the curve on the negative side, which alpha multiplied",
    ],
)


@public(nn)
def elu_(input: Array, alpha: Array = 1.0) -> Value:
    """The input where it is positive, and `alpha * (exp(input) - 1)` elsewhere."""
    return with_optional(elu, [input], {"alpha": (alpha, 1.0)})


def _sigmoid(x: Value) -> Value:
    small = np.exp(-np.abs(x))
    return np.where(x > 0, 1, small) / (1 + small)


def _sigmoid_slope(x: Value) -> Value:
    small = np.exp(-np.abs(x))  # σ(1 − σ) would lose every digit once σ rounds to 1
    return small / np.square(1 + small)


sigmoid: Op = nn.elementwise(
    "sigmoid",
    _sigmoid,
    lambda d, y, x: d * sigmoid_slope(x),
    real_only=True,
    latex=r"\sigma\left($0\right)",
    story=["scaled by the slope of sigmoid, which is 1/4 at 0 and fades on both sides"],
)
sigmoid_slope: Op = nn.elementwise(
    "sigmoid_slope",
    _sigmoid_slope,
    lambda d, y, x: d * -(y * tanh(x / 2)),
    internal=True,
    text="sigmoid($0) · (1 − sigmoid($0))",
    latex=r"\sigma\left($0\right) \cdot \left(1 - \sigma\left($0\right)\right)",
)


def _silu(x: Value) -> Value:
    return x * _sigmoid(x)


silu = nn.elementwise(
    "silu",
    _silu,
    lambda d, y, x: d * (sigmoid(x) + x * sigmoid_slope(x)),
    real_only=True,
    story=["by the product rule, since silu is the input times its sigmoid"],
)


def _softplus(x: Value, beta: Value = 1.0, *, threshold: float = math.inf) -> Value:
    return np.where(beta * x > threshold, x, np.logaddexp(beta * x, 0) / beta)


def _softplus_changes(
    d: Value, y: Value, x: Value, beta: Value = None, *, threshold: float | None = None
) -> Value:
    scaled = x if beta is None else beta * x
    change = d * sigmoid(scaled)
    return change if threshold is None else where(greater(scaled, threshold), d, change)


def _beta_changes(
    d: Value, y: Value, x: Value, beta: Value, *, threshold: float | None = None
) -> Value:
    change = d * ((x * sigmoid(beta * x) - y) / beta)
    return change if threshold is None else where(greater(beta * x, threshold), 0, change)


softplus = nn.elementwise(
    "softplus",
    _softplus,
    _softplus_changes,
    _beta_changes,
    real_only=True,
    story=[
        "scaled by the sigmoid of the input, which is the slope of softplus",
        "scaled by how far a sharper bend would lower the curve",
    ],
)


@public(nn)
def softplus_(input: Array, beta: Array = 1.0, threshold: float | None = None) -> Value:
    """`log(1 + exp(beta * input)) / beta`, a smooth relu. Past `threshold`, the input itself."""
    threshold = None if threshold is None else real_number("softplus", "threshold", threshold)
    return with_optional(softplus, [input], {"beta": (beta, 1.0)}, **given(threshold=threshold))


def _normal_cdf(x: Value) -> Value:
    return np.vectorize(math.erfc, otypes=[float])(-x / math.sqrt(2)) / 2


def _normal_pdf(x: Value) -> Value:
    return np.exp(-np.square(x) / 2) / math.sqrt(2 * math.pi)


normal_cdf = nn.elementwise(
    "normal_cdf",
    _normal_cdf,
    lambda d, y, x: d * normal_pdf(x),
    internal=True,
    text="Φ($0)",
    latex=r"\Phi\left($0\right)",
    story=["scaled by the bell curve φ, since Φ is the area under it"],
)
normal_pdf: Op = nn.elementwise(
    "normal_pdf",
    _normal_pdf,
    lambda d, y, x: d * -(x * y),
    internal=True,
    text="φ($0)",
    latex=r"\varphi\left($0\right)",
)


def _gelu_logit(x: Value) -> Value:
    """The tanh form's (1 + tanh u) / 2 is sigmoid(2u), which keeps its digits on the far left."""
    return 2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)


def _gelu(x: Value, approximate: str = "none") -> Value:
    return x * (_sigmoid(_gelu_logit(x)) if approximate == "tanh" else _normal_cdf(x))


def _gelu_changes(d: Value, y: Value, x: Value, approximate: str = "none") -> Value:
    if approximate == "none":
        return d * (normal_cdf(x) + x * normal_pdf(x))
    logit, logit_slope = _gelu_logit(x), 2 * math.sqrt(2 / math.pi) * (1 + 0.134145 * square(x))
    return d * (sigmoid(logit) + x * sigmoid_slope(logit) * logit_slope)


gelu = nn.elementwise(
    "gelu",
    _gelu,
    _gelu_changes,
    real_only=True,
    story=["by the product rule, since gelu is the input times Φ, the area under the bell curve φ"],
)


@public(nn)
def gelu_(input: Array, approximate: str = "none") -> Value:
    """The input times the chance that a normal draw is below it."""
    approximate = choice("gelu", "approximate", approximate, ("none", "tanh"))
    return gelu(input, **given(approximate=approximate != "none" and approximate))
