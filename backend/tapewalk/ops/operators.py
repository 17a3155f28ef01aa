"""Gives boxes Python's operators, so that rules and users' functions read like NumPy."""

from collections.abc import Callable

from tapewalk.engine.basics import add
from tapewalk.engine.values import Box, Value, concrete
from tapewalk.ops import core

_ARITHMETIC = {
    "add": add,
    "sub": core.subtract,
    "mul": core.multiply,
    "truediv": core.divide,
    "floordiv": core.floor_divide,
    "mod": core.mod,
    "pow": core.power,
}
_COMPARISONS = {
    "lt": core.less,
    "le": core.less_equal,
    "gt": core.greater,
    "ge": core.greater_equal,
    "eq": core.equal,
    "ne": core.not_equal,
}


def _install(name: str, method: Callable[..., Value]) -> None:
    setattr(Box, f"__{name}__", method)


for _name, _op in (_ARITHMETIC | _COMPARISONS).items():
    _install(_name, lambda a, b, op=_op: op(a, b))
for _name, _op in _ARITHMETIC.items():
    _install(f"r{_name}", lambda b, a, op=_op: op(a, b))
_install("neg", lambda x: core.negative(x))
_install("pos", lambda x: x)
_install("abs", lambda x: core.absolute(x))
_install("bool", lambda x: bool(concrete(x)))
