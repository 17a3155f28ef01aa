"""The operations of `tapewalk.ops`, under their own names and other common ones."""

import inspect
from collections.abc import Callable
from typing import Any, Final

from tapewalk.engine.values import Value
from tapewalk.language.library.spaces import array_methods, common
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.values import NOT_MASK, REAL, Builtin
from tapewalk.ops import FUNCTIONS, Function

# These sets only refine how results print and alias. An operation needs no entry here.
_VIEWS: Final = {"reshape", "ravel", "transpose", "swapaxes", "squeeze", "expand_dims", "flip"}
_MOVES: Final = {
    *_VIEWS,
    *("roll", "tile", "repeat", "stack", "concatenate", "broadcast_to"),
    *("tril", "triu", "diag", "where", "stop_gradient"),
}
_WHOLE: Final = {
    *("add", "subtract", "multiply", "negative", "square", "abs", "sign", "mod", "sort"),
    *("sum", "prod", "max", "min", "maximum", "minimum", "cumsum", "matmul", "dot", "outer"),
    *("power", "floor_divide", "cumprod", "trace", "clip", "round"),
}
_BLOCKING: Final = {"stop_gradient", "argmax", "argmin"}

_OTHER_NAMES: Final = {
    "log": ["ln"],
    "abs": ["absolute", "fabs"],
    "power": ["pow"],
    "subtract": ["sub"],
    "multiply": ["mul"],
    "divide": ["div", "true_divide"],
    "negative": ["neg"],
    "mod": ["remainder"],
    "clip": ["clamp"],
    "conj": ["conjugate"],
    "round": ["around"],
    "max": ["amax"],
    "min": ["amin"],
    "concatenate": ["cat", "concat"],
    "expand_dims": ["unsqueeze"],
    "matmul": ["mm"],
    "sigmoid": ["expit"],
    "silu": ["swish"],
    **{
        f"arc{name}": [f"a{name}"] for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")
    },
}


def _converting(function: Function) -> Callable[..., Value]:
    """`function`, taking a program's values."""
    parameters = function.signature.parameters
    positional = [name for name, p in parameters.items() if p.kind is not p.KEYWORD_ONLY]
    variadic = any(p.kind is p.VAR_POSITIONAL for p in parameters.values())

    def converted(name: str, value: Any, first: Any) -> Any:
        kind = function.kinds[name]
        if kind == "array":
            optional = value is None and parameters[name].default is None
            return None if optional else convert.array(value)
        if kind == "target":
            same_shape = first is not None and convert.plain(value).shape == first.shape
            return convert.array(value) if same_shape else convert.count(value)
        return _CONVERTERS[kind](value)

    def call(*args: Any, **kwargs: Any) -> Value:
        names = positional + positional[-1:] * (len(args) - len(positional)) * variadic
        values: list[Any] = []
        for name, arg in zip(names[: len(args)], args, strict=True):
            values.append(converted(name, arg, values[0] if values else None))
        named: dict[str, Any] = {}
        for name in sorted(kwargs, key=list(parameters).index) if kwargs else ():
            first = values[0] if values else named.get(positional[0])
            named[name] = converted(name, kwargs[name], first)
        return function.call(*values, **named)

    call.__signature__ = inspect.signature(function.call)  # type: ignore[attr-defined]
    return call


_CONVERTERS: Final[dict[str, Callable[[Any], Any]]] = {
    "arrays": convert.arrays,
    "whole": lambda value: value if type(value) is str else convert.count(value),  # padding="same"
    "option": convert.option,
}

OPERATIONS: Final = {name: _converting(function) for name, function in FUNCTIONS.items()}
"""For other built-ins to call: each takes a program's values or the engine's."""

for _name, _call in OPERATIONS.items():
    _adds = 0 if _name in _MOVES else NOT_MASK if _name in _WHOLE else REAL
    for _spelling in (_name, *_OTHER_NAMES.get(_name, ())):
        _builtin = Builtin(_spelling, _call, _adds, _name in _VIEWS, _name in _BLOCKING)
        common.members[_spelling] = array_methods.members[_spelling] = _builtin
