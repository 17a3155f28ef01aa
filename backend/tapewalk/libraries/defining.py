"""What built-ins are written with. A parameter's annotation says how its argument is converted.

Another library's function is a few operations of `tapewalk.ops`. So it needs no rule of its own,
and those operations check its shapes and limits.
"""

import functools
import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Final, TypeAlias

from tapewalk.engine.budget import reserve
from tapewalk.engine.shapes import broadcast_shape
from tapewalk.engine.values import Shape, Value, as_value, shape_of
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import Library
from tapewalk.language.runtime.values import (
    Builtin,
    Cast,
    LibraryObject,
    Namespace,
    Plain,
    Setting,
)
from tapewalk.ops import FUNCTIONS
from tapewalk.ops.arguments import Array, Arrays, Target, Whole

xp: Final = SimpleNamespace(**{name: function.call for name, function in FUNCTIONS.items()})
"""The operations, on the engine's values."""

Converter: TypeAlias = Callable[[Any], Any]

_CONVERTERS: Final[dict[Any, Converter]] = {
    Array: lambda value: as_value(convert.array(value)),
    Arrays: lambda value: [as_value(item) for item in convert.arrays(value)],
    Plain: convert.plain,
    Whole: lambda value: value if type(value) is str else convert.count(value),  # padding="same"
    **dict.fromkeys((Any, Target, Setting, Library), lambda value: value),
    bool: convert.truth,
    float: convert.number,
    float | None: convert.number,
}


def _converter(parameter: inspect.Parameter) -> Converter:
    converter = _CONVERTERS.get(parameter.annotation, convert.option)
    if parameter.default is None:
        return lambda value: None if value is None else converter(value)
    return converter


def _one_too_many(value: Any) -> Any:
    raise TypeError  # which the caller words


def converting(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, taking a program's values. None stays None where it is the default."""
    parameters = inspect.signature(function).parameters.values()
    named = {p.name: _converter(p) for p in parameters}
    leading = [named[p.name] for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    rest = next((named[p.name] for p in parameters if p.kind is p.VAR_POSITIONAL), _one_too_many)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        values = []
        for position, arg in enumerate(args):
            values.append((leading[position] if position < len(leading) else rest)(arg))
        for name in kwargs:
            kwargs[name] = named[name](kwargs[name])
        return function(*values, **kwargs)

    return call


def define(*spaces: Namespace, names: str = "", **details: Any) -> Callable[[Any], Any]:
    """Puts a def in each of `spaces`, under its own name or else under each of `names`."""

    def register(function: Any) -> Any:
        for space in spaces:
            space.define(*names.split(), **details)(converting(function))
        return function

    return register


def record(
    description: str, *methods: Callable[..., Any], library: Library | None = None, **members: Any
) -> LibraryObject:
    """An object whose methods are these defs."""
    for method in methods:
        members[method.__name__] = Builtin(method.__name__, converting(method), library=library)
    return LibraryObject(description, members)


def typed(value: Value, dtype: Any) -> Value:
    return value if dtype is None else Cast(value, dtype)


def fit(name: str, *arrays: Value) -> Shape:
    """What the arrays broadcast to. Call it before `+` or `*`, which on two plain arrays would go
    straight to NumPy, past the checks."""
    shape = broadcast_shape(name, [shape_of(x) for x in arrays])
    reserve(name, shape)
    return shape


def note_other_draws(library: str) -> None:
    message = f"These random numbers are the same on every run, but they are not {library}'s own."
    current().note("random", message)
