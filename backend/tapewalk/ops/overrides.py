"""What NumPy's own functions do when they meet a box: `np.sin(x)` is the operation `sin`."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tapewalk.engine.trees import tree_map
from tapewalk.engine.values import Box, Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.ops import core
from tapewalk.ops.table import OpFunction

_MODULES = {"linalg": np.linalg, "fft": np.fft}
_COMPARISONS = [op for op in core.core if not op.recorded]
# Their answers pass no gradient, so they may look at the plain numbers.
_FLAT: set[Any] = {np.isfinite, np.isinf, np.isnan, np.isclose, np.allclose, np.array_equal}
_FLAT |= {np.argsort, np.zeros_like, np.ones_like, np.empty_like, np.any, np.all}
_FLAT |= {np.shape, np.ndim, np.size, np.iscomplexobj, np.isrealobj, np.result_type}


def overrides(functions: Mapping[str, OpFunction]) -> dict[str, Callable[..., Value]]:
    """The two methods through which NumPy hands a call over."""
    ours: dict[Any, Callable[..., Value]] = {op.compute: op for op in _COMPARISONS}
    for name, function in functions.items():
        if original := getattr(_MODULES.get(function.family, np), name, None):
            ours[original] = function.call
    ours |= {np.amax: ours[np.max], np.amin: ours[np.min], np.around: ours[np.round]}

    def ufunc(_: Box, f: np.ufunc, method: str, *args: Value, **kwargs: Any) -> Value:
        if "out" in kwargs or method == "at":
            message = "A NumPy array cannot take in a value that is being differentiated."
            raise TapewalkError("unsupported", message, "Type a = a + x in place of a += x.")
        if method == "__call__":
            return function_call(_, f, (), args, kwargs)
        return _on_plain_numbers(getattr(f, method), f"{f.__name__}.{method}", args, kwargs)

    def function_call(_: Box, f: Any, types: Any, args: Any, kwargs: Any) -> Value:
        if f in ours:
            return ours[f](*args, **kwargs)
        return _on_plain_numbers(f, f.__name__, args, kwargs)

    return {"__array_ufunc__": ufunc, "__array_function__": function_call}


def _on_plain_numbers(f: Callable[..., Value], name: str, args: Any, kwargs: Any) -> Value:
    def opened(x: Value) -> Value:
        # The whole numbers of `argmax` have no gradient to lose.
        if isinstance(x, Box) and x.dtype.kind != "i" and f not in _FLAT:
            message = f"NumPy's {name} is not one of the operations, so it has no derivative rule."
            hint = "Write it with the operations of tapewalk.numpy, or add it to a Family."
            raise TapewalkError("unsupported", message, hint)
        return concrete(x)

    return f(*tree_map(opened, args), **tree_map(opened, kwargs))
