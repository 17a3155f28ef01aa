"""Arrays from nothing, and the constants `pi`, `e`, `inf` and `nan`."""

import math
from typing import Any

import numpy as np

from tapewalk.engine.basics import broadcast_to
from tapewalk.engine.budget import reserve
from tapewalk.engine.values import Box, Value, as_value
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import common
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.dtypes import typed
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.values import (
    NOT_MASK,
    NOT_WHOLE,
    Builtin,
    Tensor,
)
from tapewalk.ops import core
from tapewalk.ops.arguments import flag, whole

common.members.update(pi=math.pi, e=math.e, inf=math.inf, nan=math.nan, newaxis=None)


@common.define("array", "copy", adds=0)
@common.define("asarray", adds=0, view=True)
def array(object: Any, dtype: Any = None, *, copy: Any = True) -> Value:
    return typed(convert.array(object), dtype)


def _filled(name: str, shape: Any, fill: float, dtype: Any) -> Value:
    return typed(np.full(convert.shape(name, shape), fill)[()], dtype)


def _shape_and_dtype(args: tuple[Any, ...], shape: Any, dtype: Any) -> tuple[Any, Any]:
    if len(args) > 1 and isinstance(args[-1], Builtin | str):
        args, dtype = args[:-1], args[-1]
    return convert.spread(args) if shape is None else shape, dtype


@common.define("zeros", "empty")
def zeros(*lengths: Any, shape: Any = None, dtype: Any = None) -> Value:
    shape, dtype = _shape_and_dtype(lengths, shape, dtype)
    return _filled("zeros", shape, 0.0, dtype)


@common.define()
def ones(*lengths: Any, shape: Any = None, dtype: Any = None) -> Value:
    shape, dtype = _shape_and_dtype(lengths, shape, dtype)
    return _filled("ones", shape, 1.0, dtype)


@common.define(adds=0)
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Value:
    return typed(broadcast_to(convert.array(fill_value), convert.shape("full", shape)), dtype)


def _type_of(a: Any) -> str | None:
    """Only a library's program can mean an array of ints by `array([1, 2])`."""
    if type(a) is not Tensor or a.traits & NOT_WHOLE or not current().survey.imports_arrays:
        return None
    return "int" if a.traits & NOT_MASK else "bool"


@common.define("zeros_like", "empty_like")
def zeros_like(a: Any, dtype: Any = None) -> Value:
    return _filled("zeros_like", convert.shape_of(a), 0.0, dtype or _type_of(a))


@common.define()
def ones_like(a: Any, dtype: Any = None) -> Value:
    return _filled("ones_like", convert.shape_of(a), 1.0, dtype or _type_of(a))


@common.define(adds=0)
def full_like(a: Any, fill_value: Any, dtype: Any = None) -> Value:
    return full(convert.shape_of(a), fill_value, dtype or _type_of(a))


@common.define("eye", "identity")
def eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = None) -> Value:
    rows, columns = convert.shape("eye", (N, N if M is None else M))
    return typed(np.eye(rows, columns, convert.integer("eye", "k", k)), dtype)


@common.define(adds=NOT_MASK)
def arange(start: Any = None, stop: Any = None, step: Any = 1, dtype: Any = None) -> Value:
    if stop is None:
        start, stop = 0, start
    start = 0 if start is None else start
    first, last, stride = (convert.option(x) for x in (start, stop, step))
    if stride == 0 or not all(math.isfinite(x) for x in (first, last, stride)):
        raise TapewalkError("math", "arange needs finite numbers, and a step that is not 0.")
    size = max(0, math.ceil(min((last - first) / stride, 2.0**62)))
    reserve("arange", [size])
    if type(first) is int and type(stride) is int:
        whole_numbers = current().tensor(np.arange(size) * float(stride) + first, NOT_MASK)
        if dtype is not None:
            return typed(whole_numbers.value, dtype)
        if any(type(x) is float for x in (start, stop, step)):
            return current().tensor(whole_numbers.value)
        return whole_numbers
    steps = np.arange(size) * convert.array(step)
    return typed(steps if type(start) is int and not start else convert.array(start) + steps, dtype)


@common.define()
def linspace(start: Any, stop: Any, num: Any = 50, endpoint: Any = True) -> Value:
    size = whole("linspace", "the number of points", convert.count(num), least=0)
    closed = flag("linspace", "endpoint", convert.option(endpoint))
    first, last = convert.array(start), convert.array(stop)
    ends = core.equal(first, last).shape
    reserve("linspace", (size, *ends))
    if not isinstance(first, Box) and not isinstance(last, Box):
        return np.linspace(as_value(first), as_value(last), size, closed)
    shares = np.linspace(0, 1, size, closed).reshape(size, *[1] * len(ends))
    return first + (last - first) * shares
