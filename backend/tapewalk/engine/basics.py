"""The few operations that the engine itself needs, with their rules written out in full."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from tapewalk.engine.budget import reserve
from tapewalk.engine.op import Op, Rule
from tapewalk.engine.shapes import broadcasting, require_stretches, stretched_axes
from tapewalk.engine.values import Shape, Value, is_complex, shape_of

add: Op = Op(
    "add",
    "core",
    np.add,
    Rule("elementwise", vjp=lambda _, g, *__: g, jvp=lambda tangents, *_: add_up(tangents)),
    check=broadcasting("add"),
    symbol="+",
    story=["unchanged, because a sum moves exactly as much as each of its terms"],
)
conj: Op = Op(
    "conj",
    "core",
    np.conj,
    Rule("linear", vjp=lambda _, g, *__: conjugate(g), jvp=lambda t, *_: conjugate(t[0])),
    latex=r"\overline{$0}",
    story=["mirrored in the real axis, as the value was"],
)
real: Op = Op(
    "real",
    "core",
    np.real,
    Rule("linear", vjp=lambda _, g, *__: g, jvp=lambda t, *_: real_part(t[0])),
    story=["as a real part, since the imaginary part has no effect"],
)


def _check_broadcast_to(x: Value, shape: Shape) -> None:
    require_stretches("broadcast_to", x.shape, shape)
    reserve("broadcast_to", shape)


def _sum_to(x: Value, shape: Shape) -> Value:
    return np.add.reduce(x, stretched_axes(shape, x.shape)).reshape(shape)[()]


# Each is the other's rule: what was copied on the way forward is summed on the way back.
broadcast_to_op: Op = Op(
    "broadcast_to",
    "array",
    np.broadcast_to,
    Rule(
        "linear",
        vjp=lambda _, g, result, inputs, params: sum_to(g, inputs[0].shape),
        jvp=lambda t, result, *_: broadcast_to(t[0], result.shape),
    ),
    check=_check_broadcast_to,
    story=["summed over the copies that were made of each element"],
)
sum_to_op: Op = Op(
    "sum_to",
    "array",
    _sum_to,
    Rule(
        "linear",
        vjp=lambda _, g, result, inputs, params: broadcast_to(g, inputs[0].shape),
        jvp=lambda t, result, *_: sum_to(t[0], result.shape),
    ),
    check=lambda x, shape: require_stretches("sum_to", shape, x.shape),
    story=["copied to every element that went into each sum"],
)


def broadcast_to(x: Value, shape: Shape) -> Value:
    return x if shape_of(x) == shape else broadcast_to_op(x, shape=shape)


def sum_to(x: Value, shape: Shape) -> Value:
    return x if shape_of(x) == shape else sum_to_op(x, shape=shape)


def conjugate(x: Value) -> Value:
    """`conj` for rules: real values, which it would not change, record nothing."""
    return conj(x) if is_complex(x) else x


def real_part(x: Value) -> Value:
    return real(x) if is_complex(x) else x


def add_up(terms: Iterable[Value | None]) -> Value:
    """The sum of the terms that are not symbolic zeros. There is at least one."""
    return reduce(add, [term for term in terms if term is not None])
