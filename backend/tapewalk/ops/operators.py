"""Gives boxes NumPy's operators and methods, so that rules and users' functions read like NumPy."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from tapewalk.engine.basics import add
from tapewalk.engine.op import Op
from tapewalk.engine.values import Box, Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.ops import core
from tapewalk.ops.array import as_array, getitem, matmul
from tapewalk.ops.overrides import overrides
from tapewalk.ops.table import OpFunction

_ARITHMETIC = {
    "add": add,
    "sub": core.subtract,
    "mul": core.multiply,
    "truediv": core.divide,
    "floordiv": core.floor_divide,
    "mod": core.mod,
    "pow": core.power,
    "matmul": matmul,
}
_COMPARISONS = {
    "lt": core.less,
    "le": core.less_equal,
    "gt": core.greater,
    "ge": core.greater_equal,
    "eq": core.equal,
    "ne": core.not_equal,
}
_METHODS = (
    *("sum", "mean", "prod", "max", "min", "var", "std", "cumsum", "cumprod", "argmax", "argmin"),
    *("dot", "trace", "ravel", "swapaxes", "squeeze", "repeat", "clip", "round", "conj"),
)


def _operator(op: Op) -> Callable[[Box, Value], Value]:
    return lambda a, b: op(a, as_array(b, op.name) if type(b) is list else b)


def _reflected(op: Op) -> Callable[[Box, Value], Value]:
    return lambda b, a: op(as_array(a, op.name) if type(a) is list else a, b)


def _length(x: Box) -> int:
    if not x.shape:
        raise TypeError("A single number has no length.")  # as NumPy says, and Python expects
    return x.shape[0]


def _rows(x: Box) -> Iterator[Value]:
    return (getitem(x, i) for i in range(_length(x)))


def _opened(x: Box) -> Value:
    """Opens the whole numbers of `argmax`. Anything else would lose its gradient."""
    if x.dtype.kind != "i":
        message = "This value is being differentiated, and a plain number would lose its gradient."
        hint = "Use tapewalk.numpy in place of math and numpy.array. To read a number, use .item()."
        raise TapewalkError("type", message, hint)
    return concrete(x)


def _refuse_assignment(x: Box, key: Any, value: Value) -> None:
    message = "A value that is being differentiated cannot be changed in place."
    raise TapewalkError("unsupported", message, "Use x = tapewalk.numpy.setitem(x, index, value).")


def _spread(call: Callable[..., Value]) -> Callable[..., Value]:
    """`x.reshape(2, 3)` is `x.reshape((2, 3))`."""
    return lambda x, *numbers: call(x, numbers[0] if len(numbers) == 1 else numbers or None)


def install(functions: Mapping[str, OpFunction]) -> None:
    members: dict[str, Any] = {
        **{f"__{name}__": _operator(op) for name, op in (_ARITHMETIC | _COMPARISONS).items()},
        **{f"__r{name}__": _reflected(op) for name, op in _ARITHMETIC.items()},
        "__neg__": lambda x: core.negative(x),
        "__pos__": lambda x: x,
        "__abs__": lambda x: core.absolute(x),
        "__bool__": lambda x: bool(concrete(x)),
        "__len__": _length,
        "__iter__": _rows,
        "__getitem__": getitem,
        "__setitem__": _refuse_assignment,
        "__index__": lambda x: _opened(x).__index__(),
        "__int__": lambda x: int(concrete(x)),  # flat, so there is no gradient to lose
        "__round__": functions["round"].call,
        "__float__": lambda x: float(_opened(x)),
        "__array__": lambda x, dtype=None, copy=None: np.array(_opened(x), dtype),
        "__format__": lambda x, spec: format(concrete(x), spec),
        "copy": lambda x: x,  # nothing can change a box, so it is its own copy
        "__deepcopy__": lambda x, memo: x,
        "item": lambda x: concrete(x).item(),
        "flatten": functions["ravel"].call,
        "reshape": _spread(functions["reshape"].call),
        "transpose": _spread(functions["transpose"].call),
        "T": property(functions["transpose"].call),
        "mT": property(lambda x: functions["swapaxes"].call(x, -2, -1)),
        "real": property(functions["real"].call),
        "imag": property(functions["imag"].call),
        **{name: functions[name].call for name in _METHODS},
        **overrides(functions),
    }
    for name, member in members.items():
        setattr(Box, name, member)
