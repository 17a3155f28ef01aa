"""The operations of `tapewalk.ops`, under their own names and other common ones."""

from functools import wraps
from typing import Any, Final

from tapewalk.engine.values import Value
from tapewalk.language.namespaces import operations
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.tensor import BOOL, FLOAT, INT
from tapewalk.language.runtime.values import Builtin
from tapewalk.libraries.defining import converting, xp
from tapewalk.ops.array import RESHAPING

# These sets only refine how results print and alias. An operation needs no entry here.
_VIEWS: Final = RESHAPING | {"flip", "broadcast_to"}
_MOVES: Final = {
    *_VIEWS,
    *("roll", "tile", "repeat", "stack", "concatenate"),
    *("tril", "triu", "diag", "where", "outer", "stop_gradient"),
    *("max", "min", "maximum", "minimum", "sort"),
}
_WHOLE: Final = {
    *("add", "subtract", "multiply", "negative", "square", "abs", "sign", "mod"),
    *("sum", "prod", "cumsum", "matmul", "dot"),
    *("power", "floor_divide", "cumprod", "trace", "clip", "round"),
}
_BLOCKING: Final = {"stop_gradient", "argmax", "argmin"}

_OTHER_NAMES: Final = {
    "log": ["ln"],
    "abs": ["absolute"],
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


@wraps(xp.cross_entropy)
def _cross_entropy(input: Value, target: Any, *args: Any, **kwargs: Any) -> Value:
    """A target of the logits' shape holds probabilities. Any other serves as counts do."""
    same_shape = convert.plain(target).shape == input.shape
    target = convert.array(target) if same_shape else convert.count(target)
    return xp.cross_entropy(input, target, *args, **kwargs)


OPERATIONS: Final = {
    name: converting(function)
    for name, function in (vars(xp) | {"cross_entropy": _cross_entropy}).items()
}
"""For other built-ins to call: each takes a program's values or the engine's."""

for _name, _call in OPERATIONS.items():
    _least = BOOL if _name in _MOVES else INT if _name in _WHOLE else FLOAT
    for _spelling in (_name, *_OTHER_NAMES.get(_name, ())):
        _builtin = Builtin(_spelling, _call, _least, _name in _VIEWS, _name in _BLOCKING)
        operations.add(**{_spelling: _builtin})


operations.add(fabs=Builtin("fabs", OPERATIONS["abs"]))
