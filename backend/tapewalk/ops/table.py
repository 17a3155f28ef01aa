"""Every operation as a function with NumPy's signature, for programs and `tapewalk.numpy`."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from tapewalk.engine.family import Family
from tapewalk.engine.op import Op
from tapewalk.engine.values import Box, Value
from tapewalk.errors import TapewalkError
from tapewalk.ops.arguments import SIGNATURES, Array, Kind
from tapewalk.ops.array import as_array, index, index_assign


@dataclass(frozen=True)
class OpFunction:
    name: str
    family: str
    call: Callable[..., Any]
    signature: inspect.Signature
    kinds: Mapping[str, Kind]


def functions_of(families: Iterable[Family]) -> dict[str, OpFunction]:
    ops = (op for family in families for op in family)
    return {op.name: _function(op) for op in ops if not op.internal and op not in _SYNTAX}


_SYNTAX = (index, index_assign)  # spelt with brackets


def _function(op: Op) -> OpFunction:
    body = SIGNATURES.get((op.family, op.name)) or _taking_arrays(op)
    signature = inspect.signature(body)
    parameters = signature.parameters
    kinds = {
        name: getattr(parameter.annotation, "__metadata__", ["option"])[0]
        for name, parameter in parameters.items()
    }
    positions = [name for name, p in parameters.items() if p.kind is not p.KEYWORD_ONLY]

    leading_arrays = len(list(takewhile(lambda name: kinds[name] == "array", positions)))

    def convert(name: str, value: Any) -> Any:
        kind = kinds.get(name)
        if kind == "array" and not (value is None and parameters[name].default is None):
            return as_array(value, op.name)
        return _as_arrays(value, op.name) if kind == "arrays" else value

    @functools.wraps(body)
    def call(*args: Any, **kwargs: Any) -> Any:
        if not kwargs and len(args) <= leading_arrays and all(map(_is_value, args)):
            return body(*args)  # nothing to convert, as in most calls
        last = len(positions) - 1  # which may be *operands
        converted = [convert(positions[min(i, last)], arg) for i, arg in enumerate(args)]
        return body(*converted, **{name: convert(name, arg) for name, arg in kwargs.items()})

    call.__name__ = call.__qualname__ = op.name
    return OpFunction(op.name, op.family, call, signature, kinds)


def _is_value(x: Any) -> bool:
    return isinstance(x, Box) or (type(x) is np.ndarray and x.dtype.char == "d" and x.ndim > 0)


def _taking_arrays(op: Op) -> Callable[..., Value]:
    def of_one(x: Array) -> Value:
        return op(x)

    def of_two(x1: Array, x2: Array) -> Value:
        return op(x1, x2)

    if isinstance(op.compute, np.ufunc):
        inputs = op.compute.nin
    else:
        inputs = sum(
            p.default is p.empty for p in inspect.signature(op.compute).parameters.values()
        )
    return (of_one, of_two)[inputs - 1]


def _as_arrays(items: Any, name: str) -> list[Value]:
    if not isinstance(items, list | tuple) and not (items := as_array(items, name)).shape:
        raise TapewalkError("type", f"{name} needs a list of arrays.", f"Type {name}([a, b]).")
    return [as_array(item, name) for item in items]
