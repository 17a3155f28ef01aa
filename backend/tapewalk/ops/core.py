"""The `core` family: operations that work on each element by itself.

In a rule, `d` is a small change in one input, `y` is the result, and the rest are the inputs.
"""

import math

import numpy as np

from tapewalk.engine.basics import add, conj, conjugate, real, real_part
from tapewalk.engine.family import Family
from tapewalk.engine.op import Kink, Op
from tapewalk.engine.values import Value, concrete, is_complex, zeros_like
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import Array, Whole, given, public, whole

core = Family("core", add, conj, real)

# Comparing and selecting

less = core.comparison("less", np.less, symbol="<")
less_equal = core.comparison("less_equal", np.less_equal, symbol="<=")
greater = core.comparison("greater", np.greater, symbol=">")
greater_equal = core.comparison("greater_equal", np.greater_equal, symbol=">=")
equal = core.comparison("equal", np.equal, symbol="==")
not_equal = core.comparison("not_equal", np.not_equal, symbol="!=")
logical_and = core.comparison("logical_and", np.logical_and, symbol="&")
logical_or = core.comparison("logical_or", np.logical_or, symbol="|")

where: Op = core.elementwise(
    "where",
    np.where,
    None,
    lambda d, y, condition, a, b: where(condition, d, 0),
    lambda d, y, condition, a, b: where(condition, 0, d),
    story=["only where this branch was taken"],
)


def _unchanged(x: Value) -> Value:
    return x


stop_gradient = core.opaque("stop_gradient", _unchanged)


def divide_or_zero(a: Value, b: Value) -> Value:
    """`a / b`, but 0 where `b` is 0, at every order. For lengths, which have a kink at 0."""
    if np.all(concrete(b)):
        return a / b
    at_zero = equal(b, 0)
    return where(at_zero, 0, a / where(at_zero, 1, b))


def _to_the_winner(d: Value, lost: Value, a: Value, b: Value) -> Value:
    if np.any(concrete(a) == concrete(b)):
        d = where(equal(a, b), d / 2, d)
    return where(lost, 0, d)


_TIE = Kink(lambda a, b: a == b, "the two values tie, so each gets half of the gradient")
maximum = core.elementwise(
    "maximum",
    np.maximum,
    lambda d, y, a, b: _to_the_winner(d, a < b, a, b),
    lambda d, y, a, b: _to_the_winner(d, b < a, a, b),
    real_only=True,
    kinks=[_TIE],
    story=["only where it was the larger of the two"],
)
minimum = core.elementwise(
    "minimum",
    np.minimum,
    lambda d, y, a, b: _to_the_winner(d, a > b, a, b),
    lambda d, y, a, b: _to_the_winner(d, b > a, a, b),
    real_only=True,
    kinks=[_TIE],
    story=["only where it was the smaller of the two"],
)
clip = core.elementwise(
    "clip",
    np.clip,
    lambda d, y, x, low, high: where(logical_and(low < x, x < high), d, 0),
    lambda d, y, x, low, high: where(logical_and(x <= low, low < high), d, 0),
    lambda d, y, x, low, high: where(logical_or(x >= high, low >= high), d, 0),
    real_only=True,
    kinks=[
        Kink(
            lambda x, low, high: (x == low) | (x == high),
            "a value exactly on a bound counts as clipped, and gets 0",
        ),
        Kink(
            lambda x, low, high: (low == high) & (x < low),
            "the two bounds are equal, and the upper one gets the gradient",
            positions=[1, 2],
        ),
    ],
    story=[
        "only where it lay between the bounds",
        "only where the result was raised to this bound",
        "only where the result was lowered to this bound",
    ],
)


@public(core)
def where_(condition: Array, x: Array, y: Array) -> Value:
    """`x` where the condition holds, and `y` elsewhere."""
    return where(condition, x, y)


@public(core)
def clip_(
    a: Array, a_min: Array = None, a_max: Array = None, *, min: Array = None, max: Array = None
) -> Value:
    """`a`, kept between two bounds. A bound of None is no bound."""
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise TapewalkError("type", "clip was given the same bound twice.", "Type clip(x, 0, 1).")
    low = next(bound for bound in (a_min, min, -np.inf) if bound is not None)
    high = next(bound for bound in (a_max, max, np.inf) if bound is not None)
    return clip(a, low, high)


# Arithmetic

subtract = core.elementwise(
    "subtract",
    np.subtract,
    lambda d, y, a, b: d,
    lambda d, y, a, b: -d,
    symbol="-",
    story=["unchanged, as in a sum", "with its sign flipped, because it was subtracted"],
)
multiply = core.elementwise(
    "multiply",
    np.multiply,
    lambda d, y, a, b: d * b,
    lambda d, y, a, b: d * a,
    symbol="*",
    story=["scaled by the other factor"],
)
divide = core.elementwise(
    "divide",
    np.divide,
    lambda d, y, a, b: d / b,
    lambda d, y, a, b: d * -(y / b),  # −a/b², without squaring b, which can overflow
    symbol="/",
    story=[
        "divided by the denominator",
        "by the quotient rule, with a minus sign: a larger denominator shrinks the result",
    ],
)
negative = core.elementwise(
    "negative", np.negative, lambda d, y, x: -d, symbol="-", story=["with its sign flipped"]
)
square: Op = core.elementwise(
    "square",
    np.square,
    lambda d, y, x: d * (2 * x),
    text="$0²",
    latex="$0^{2}",
    story=["scaled by twice the input, since x² has the slope 2x"],
)
sqrt = core.elementwise(
    "sqrt",
    np.sqrt,
    lambda d, y, x: d / (2 * y),
    latex=r"\sqrt{$0}",
    story=["divided by twice the root, since √x has the slope 1/(2√x)"],
)
cbrt = core.elementwise(
    "cbrt",
    np.cbrt,
    lambda d, y, x: d / (3 * square(y)),
    real_only=True,
    latex=r"\sqrt[3]{$0}",
    story=["divided by three times the square of the root"],
)
reciprocal = core.elementwise(
    "reciprocal",
    np.reciprocal,
    lambda d, y, x: d * -square(y),
    text="1 / $0",
    latex=r"\frac{1}{$0}",
    story=["scaled by minus the result squared, since 1/x has the slope −1/x²"],
)


def _zero_to_zero(base: Value, exponent: Value) -> Value:
    return (exponent == 0) & (base == 0)


def _zero_base(base: Value, exponent: Value) -> Value:
    return (exponent >= 0) & (base == 0)


def _base_changes(d: Value, y: Value, base: Value, exponent: Value) -> Value:
    lowered = exponent - 1
    # Guarding only this one point keeps the mixed partials right everywhere else.
    if (stuck := _zero_to_zero(concrete(base), concrete(exponent))).any():
        lowered = where(stuck, 0, lowered)
    return d * (exponent * power(base, lowered))


def _exponent_changes(d: Value, y: Value, base: Value, exponent: Value) -> Value:
    if (stuck := _zero_base(concrete(base), concrete(exponent))).any():
        base = where(stuck, 1, base)
    if is_complex(y) and not is_complex(base):
        base = base + 0j  # a negative base has a logarithm here
    return d * (y * log(base))


power: Op = core.elementwise(
    "power",
    np.power,
    _base_changes,
    _exponent_changes,
    symbol="**",
    kinks=[
        Kink(_zero_to_zero, "0 ** 0 is taken as the constant 1, with slope 0", positions=[0]),
        Kink(_zero_base, "with a base of 0 the exponent gets 0", positions=[1]),
    ],
    story=[
        "by the power rule: bring the exponent down, and lower it by one",
        "scaled by the result times the logarithm of the base",
    ],
)

# Steps and corners


def _flat(d: Value, *_: Value, **__: object) -> Value:
    return zeros_like(d)


def _sign_changes(d: Value, y: Value, x: Value) -> Value:
    if not is_complex(x):
        return zeros_like(d)
    return 1j * y * divide_or_zero(imag(conj(y) * d), absolute(x))  # z/|z| turns with z


def _on_a_round_step(x: Value, decimals: int = 0) -> Value:
    return np.mod(x * 10.0**decimals, 1) == 0.5


_ON_A_STEP = "the function jumps here, and its slope is taken as 0"
_FLAT = ["as 0, because the function is flat between its steps"]
_WHOLE = Kink(lambda x: x == np.floor(x), _ON_A_STEP)
absolute: Op = core.general(
    "abs",
    np.abs,
    jvp=[lambda d, y, x: real_part(d * conjugate(sign(x)))],
    vjp=[lambda g, y, x: g * sign(x)],
    kinks=[Kink(lambda x: x == 0, "abs has a corner at 0, where its slope is taken as 0")],
    text="|$0|",
    latex=r"\left|$0\right|",
    story=["with its sign flipped where the input was negative"],
)
sign: Op = core.general(
    "sign",
    np.sign,
    jvp=[_sign_changes],
    vjp=[_sign_changes],
    kinks=[Kink(lambda x: x == 0, _ON_A_STEP)],
    story=_FLAT,
)
floor = core.elementwise(
    "floor",
    np.floor,
    _flat,
    real_only=True,
    kinks=[_WHOLE],
    latex=r"\left\lfloor $0\right\rfloor",
    story=_FLAT,
)
ceil = core.elementwise(
    "ceil",
    np.ceil,
    _flat,
    real_only=True,
    kinks=[_WHOLE],
    latex=r"\left\lceil $0\right\rceil",
    story=_FLAT,
)
round_op = core.elementwise(
    "round",
    np.round,
    _flat,
    real_only=True,
    kinks=[Kink(_on_a_round_step, _ON_A_STEP)],
    story=_FLAT,
)


@public(core)
def round_(a: Array, decimals: Whole = 0) -> Value:
    """The nearest number with this many decimals. Halves go to the even neighbour."""
    decimals = whole("round", "decimals", decimals)
    if abs(decimals) > 308:
        raise TapewalkError("math", f"round: no number has a digit at {decimals} decimals.")
    return round_op(a, **given(decimals=decimals or None))


floor_divide = core.elementwise(
    "floor_divide",
    np.floor_divide,
    _flat,
    _flat,
    real_only=True,
    symbol="//",
    kinks=[Kink(lambda a, b: np.mod(a, b) == 0, _ON_A_STEP)],
    story=_FLAT,
)
mod = core.elementwise(
    "mod",
    np.mod,
    lambda d, y, a, b: d,
    lambda d, y, a, b: d * -floor_divide(a, b),
    real_only=True,
    symbol="%",
    kinks=[
        Kink(lambda a, b: np.mod(a, b) == 0, "the remainder jumps here, and the jump is ignored")
    ],
    story=[
        "unchanged, because the remainder moves with the number",
        "scaled by minus the number of times that the divisor was taken away",
    ],
)

# Exponentials and logarithms

exp: Op = core.elementwise(
    "exp",
    np.exp,
    lambda d, y, x: d * y,
    latex="e^{$0}",
    story=["scaled by the result, because exp is its own derivative"],
)
expm1 = core.elementwise(
    "expm1",
    np.expm1,
    lambda d, y, x: d * exp(x),
    story=["scaled by exp of the input, since taking 1 away changes no slope"],
)
log: Op = core.elementwise(
    "log",
    np.log,
    lambda d, y, x: d / x,
    story=["divided by the input, since ln x has the slope 1/x"],
)
log2 = core.elementwise(
    "log2",
    np.log2,
    lambda d, y, x: d / (x * math.log(2)),
    story=["divided by the input and by ln 2, since log₂ x is ln x / ln 2"],
)
log10 = core.elementwise(
    "log10",
    np.log10,
    lambda d, y, x: d / (x * math.log(10)),
    story=["divided by the input and by ln 10, since log₁₀ x is ln x / ln 10"],
)
log1p = core.elementwise(
    "log1p",
    np.log1p,
    lambda d, y, x: d / (1 + x),
    story=["divided by 1 plus the input, since this is ln(1 + x)"],
)
logaddexp = core.elementwise(
    "logaddexp",
    np.logaddexp,
    lambda d, y, a, b: d * exp(a - y),
    lambda d, y, a, b: d * exp(b - y),
    real_only=True,
    story=["scaled by its share of the sum of exponentials"],
)


def _erf(x: Value) -> Value:
    return np.vectorize(math.erf, otypes=[float])(x)


erf = core.elementwise(
    "erf",
    _erf,
    lambda d, y, x: d * (2 / math.sqrt(math.pi) * exp(-square(x))),
    real_only=True,
    story=["scaled by the bell curve, since erf is the area under it"],
)

# Circles and hyperbolas

sin: Op = core.elementwise(
    "sin",
    np.sin,
    lambda d, y, x: d * cos(x),
    story=["scaled by the cosine, which is the slope of sine"],
)
cos: Op = core.elementwise(
    "cos",
    np.cos,
    lambda d, y, x: d * -sin(x),
    story=["scaled by minus the sine, which is the slope of cosine"],
)
tan = core.elementwise(
    "tan",
    np.tan,
    lambda d, y, x: d / square(cos(x)),
    story=["divided by the squared cosine, since tan x has the slope 1/cos² x"],
)
arcsin = core.elementwise(
    "arcsin",
    np.arcsin,
    lambda d, y, x: d / sqrt(1 - square(x)),
    story=["divided by the slope of sine at the result, since arcsin undoes sine"],
)
arccos = core.elementwise(
    "arccos",
    np.arccos,
    lambda d, y, x: -d / sqrt(1 - square(x)),
    story=["divided by the slope of cosine at the result, since arccos undoes cosine"],
)
arctan = core.elementwise(
    "arctan",
    np.arctan,
    lambda d, y, x: d / (1 + square(x)),
    story=["divided by 1 + x², the slope of tan at the result, since arctan undoes tan"],
)
_NO_DIRECTION = "0 has no direction, so its slope is taken as 0"
arctan2 = core.elementwise(
    "arctan2",
    np.arctan2,
    lambda d, y, a, b: d * divide_or_zero(b, square(a) + square(b)),
    lambda d, y, a, b: d * -divide_or_zero(a, square(a) + square(b)),
    real_only=True,
    kinks=[Kink(lambda a, b: (a == 0) & (b == 0), _NO_DIRECTION)],
    story=["scaled by how fast the angle turns when the point moves along this axis"],
)
hypot = core.elementwise(
    "hypot",
    np.hypot,
    lambda d, y, a, b: d * divide_or_zero(a, y),
    lambda d, y, a, b: d * divide_or_zero(b, y),
    real_only=True,
    kinks=[Kink(lambda a, b: (a == 0) & (b == 0), "a length of 0 has its slope taken as 0")],
    story=["scaled by this side over the hypotenuse"],
)
sinh: Op = core.elementwise(
    "sinh",
    np.sinh,
    lambda d, y, x: d * cosh(x),
    story=["scaled by cosh, which is the slope of sinh"],
)
cosh: Op = core.elementwise(
    "cosh",
    np.cosh,
    lambda d, y, x: d * sinh(x),
    story=["scaled by sinh, which is the slope of cosh"],
)
tanh: Op = core.elementwise(
    "tanh",
    np.tanh,
    lambda d, y, x: d * tanh_slope(x),
    story=["scaled by the slope of tanh, which is 1 at 0 and fades on both sides"],
)


def _tanh_slope(x: Value) -> Value:
    small = np.exp(-2 * np.where(x.real < 0, -x, x))
    return 4 * small / np.square(1 + small)  # 1 − tanh² x loses every digit once tanh rounds to 1


tanh_slope: Op = core.elementwise(
    "tanh_slope",
    _tanh_slope,
    lambda d, y, x: d * (-2 * tanh(x) * y),
    internal=True,
    text="(1 − tanh($0)²)",
    latex=r"\left(1 - \tanh^{2}\left($0\right)\right)",
)


def _arccosh_changes(d: Value, y: Value, x: Value) -> Value:
    # Left of the imaginary axis, one square root of x² − 1 lands on the wrong branch.
    return d / (sqrt(x - 1) * sqrt(x + 1) if is_complex(x) else sqrt(square(x) - 1))


arcsinh = core.elementwise(
    "arcsinh",
    np.arcsinh,
    lambda d, y, x: d / sqrt(square(x) + 1),
    story=["divided by the slope of sinh at the result, since arcsinh undoes sinh"],
)
arccosh = core.elementwise(
    "arccosh",
    np.arccosh,
    _arccosh_changes,
    story=["divided by the slope of cosh at the result, since arccosh undoes cosh"],
)
arctanh = core.elementwise(
    "arctanh",
    np.arctanh,
    lambda d, y, x: d / (1 - square(x)),
    story=["divided by 1 − x², the slope of tanh at the result, since arctanh undoes tanh"],
)

# Parts of complex numbers

imag: Op = core.linear(
    "imag", np.imag, lambda g, z: g * 1j, story=["as an imaginary part, which is all that was read"]
)
angle = core.general(
    "angle",
    np.angle,
    jvp=[lambda d, y, z: imag(divide_or_zero(d, z))],
    vjp=[lambda g, y, z: divide_or_zero(g * 1j, conjugate(z))],
    kinks=[Kink(lambda z: z == 0, _NO_DIRECTION)],
    story=["at right angles to the number, the direction that turns it"],
)
