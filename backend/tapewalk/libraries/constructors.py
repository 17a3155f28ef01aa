"""Arrays from nothing, and the constants `pi`, `e`, `inf` and `nan`."""

import math
from typing import Any

import numpy as np

from tapewalk.engine.basics import broadcast_to
from tapewalk.engine.budget import reserve
from tapewalk.engine.values import Box, Value, as_value
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import common, numpy
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arrays import joined, result
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import BOOL, INT, NUMPY, Library, Tensor
from tapewalk.language.runtime.values import Builtin, Setting
from tapewalk.libraries.defining import typed
from tapewalk.ops import core
from tapewalk.ops.arguments import flag, whole

common.add(pi=math.pi, e=math.e, inf=math.inf, nan=math.nan, newaxis=None)


@common.define("array", "copy", least=BOOL)
def array(object: Any, dtype: Any = None, *, copy: Setting = True) -> Value:
    if not convert.truth(copy) and type(object) is Tensor:
        return call(numpy.find("asarray"), object, dtype)
    return typed(convert.array(object), dtype)


@common.define(least=BOOL, view=True)
def asarray(object: Any, dtype: Any = None, *, copy: bool = False) -> Value:
    if convert.truth(copy):
        return call(numpy.find("array"), object, dtype)
    return typed(convert.array(object), dtype)


def _filled(name: str, shape: Any, fill: float, dtype: Any) -> Value:
    return typed(np.full(convert.shape(name, shape), fill)[()], dtype)


def _shape_and_dtype(args: tuple[Any, ...], shape: Any, dtype: Any) -> tuple[Any, Any]:
    if len(args) > 1 and isinstance(args[-1], Builtin | str):
        args, dtype = args[:-1], args[-1]
    return convert.spread(args) if shape is None else shape, dtype


@common.define("zeros", "empty")
def zeros(*lengths: Setting, shape: Setting = None, dtype: Setting = None) -> Value:
    shape, dtype = _shape_and_dtype(lengths, shape, dtype)
    return _filled("zeros", shape, 0.0, dtype)


@common.define()
def ones(*lengths: Setting, shape: Setting = None, dtype: Setting = None) -> Value:
    shape, dtype = _shape_and_dtype(lengths, shape, dtype)
    return _filled("ones", shape, 1.0, dtype)


@common.define(least=BOOL)
def full(shape: Setting, fill_value: Any, dtype: Any = None) -> Value:
    return typed(broadcast_to(convert.array(fill_value), convert.shape("full", shape)), dtype)


def _type_of(a: Any) -> str | None:
    """Only a library's array can be meant as ints by `array([1, 2])`."""
    if type(a) is not Tensor or a.library < NUMPY:
        return None
    return {BOOL: "bool", INT: "int"}.get(a.kind)


def _filled_like(name: str, a: Any, fill: float, dtype: Any) -> Value:
    """It is laid out as `a` is, which decides whether a later reshape is a view."""
    shape = convert.shape(name, convert.shape_of(a))
    in_columns = (
        type(a) is Tensor and a.library is NUMPY and np.isfortran(np.asarray(convert.plain(a)))
    )
    return typed(np.full(shape, fill, order="F" if in_columns else "C")[()], dtype or _type_of(a))


@common.define("zeros_like", "empty_like")
def zeros_like(a: Setting, dtype: Any = None) -> Value:
    return _filled_like("zeros_like", a, 0.0, dtype)


@common.define()
def ones_like(a: Setting, dtype: Any = None) -> Value:
    return _filled_like("ones_like", a, 1.0, dtype)


@common.define(least=BOOL)
def full_like(a: Setting, fill_value: Any, dtype: Any = None) -> Value:
    return full(convert.shape_of(a), fill_value, dtype or _type_of(a) or "float")


@common.define("eye", "identity")
def eye(N: Setting, M: Setting = None, k: Setting = 0, dtype: Any = None) -> Value:
    rows, columns = convert.shape("eye", (N, N if M is None else M))
    return typed(np.eye(rows, columns, convert.integer("eye", "k", k)), dtype)


@common.define(takes_library=True)
def arange(
    library: Library, start: Any = None, stop: Any = None, step: Any = 1, dtype: Any = None
) -> Tensor:
    if stop is None:
        start, stop = 0, start
    start = 0 if start is None else start
    first, last, stride = (convert.option(x) for x in (start, stop, step))
    if stride == 0 or not all(math.isfinite(x) for x in (first, last, stride)):
        raise TapewalkError("math", "arange needs finite numbers, and a step that is not 0.")
    size = max(0, math.ceil(min((last - first) / stride, 2.0**62)))
    reserve("arange", [size])
    if type(first) is int and type(stride) is int:
        like = Tensor(None, library, joined([start, stop, step]).kind, computed=False)
        values = np.arange(size) * float(stride) + first
    else:
        like, values = joined([start, step]), np.arange(size) * convert.array(step)
        values = values if type(start) is int and not start else convert.array(start) + values
    like.library = library
    return convert.cast(result(current(), values, like, INT), dtype)


@common.define()
def linspace(start: Any, stop: Any, num: Setting = 50, endpoint: Setting = True) -> Value:
    size = whole("linspace", "the number of points", convert.count(num), least=0)
    closed = flag("linspace", "endpoint", convert.option(endpoint))
    first, last = convert.array(start), convert.array(stop)
    ends = core.equal(first, last).shape
    reserve("linspace", (size, *ends))
    if not isinstance(first, Box) and not isinstance(last, Box):
        return np.linspace(as_value(first), as_value(last), size, closed)
    shares = np.linspace(0, 1, size, closed).reshape(size, *[1] * len(ends))
    return first + (last - first) * shares
