"""Matching a call's arguments to parameters, and saying why they do not match."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.advice import REAL_PYTORCH
from tapewalk.language.runtime.tensor import TORCH
from tapewalk.language.runtime.values import (
    Builtin,
    Function,
    describe,
)
from tapewalk.language.spelling import did_you_mean

_SYNONYMS: Final = [
    ("axis", "dim", "dims", "axes"),
    ("keepdims", "keepdim"),
    ("shape", "size", "newshape"),
    ("k", "diagonal"),
    ("input", "x", "a", "x1"),
    ("x2", "other"),
]


_FOR_ANY: Final = ("dtype", "device", "requires_grad", "inplace", "out")


_INSTEAD: Final = {
    "size_average": 'Write `reduction="sum"` or `reduction="mean"`.',
}


def bind_arguments(
    function: Function, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> dict[str, Any]:
    positional = function.positional
    names = dict(zip(positional, args, strict=False))
    expected = [*positional, *function.keyword_only]
    if function.rest:
        names[function.rest] = tuple(args[len(positional) :])
    elif len(args) > len(positional):
        raise _too_many(function.name, positional, len(args))
    if function.keywords:
        names[function.keywords] = {k: v for k, v in kwargs.items() if k not in expected}
    for name, value in kwargs.items():
        if name in expected:
            if name in names:
                raise _given_twice(function.name, name)
            names[name] = value
        elif not function.keywords:
            raise _no_such_argument(function.name, name, expected)
    for name in expected:
        if name not in names:
            if name not in function.defaults:
                raise _missing(function.name, name, expected)
            names[name] = function.defaults[name]
    return names


def by_known_names(
    builtin: Builtin, kwargs: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arguments under the names that `builtin` knows, and those that any built-in takes."""
    known = builtin.parameters
    renamed, extras = {}, {}
    for name, value in kwargs.items():
        if name not in known and not any(p.kind is p.VAR_KEYWORD for p in known.values()):
            if name in _FOR_ANY:
                extras[name] = value
                continue
            synonyms = next((group for group in _SYNONYMS if name in group), ())
            name = next((synonym for synonym in synonyms if synonym in known), name)
        if name in renamed:
            raise _given_twice(builtin.name, name)
        renamed[name] = value
    return renamed, extras


def wrong_arguments(
    builtin: Builtin, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> TapewalkError:
    name, known = builtin.name, builtin.parameters.values()
    kinds = {parameter.kind for parameter in known}
    named = [p for p in known if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    names = [p.name for p in named]
    positional = [p.name for p in named if p.kind is not p.KEYWORD_ONLY]
    if len(args) > len(positional) and inspect.Parameter.VAR_POSITIONAL not in kinds:
        return _too_many(name, positional, len(args))
    for keyword in kwargs:
        if keyword in positional[: len(args)]:
            return _given_twice(name, keyword)
        if keyword not in names and inspect.Parameter.VAR_KEYWORD not in kinds:
            error = _no_such_argument(name, keyword, names)
            if builtin.library is TORCH:
                error.hint = f"{error.hint} {REAL_PYTORCH}"
            return error
    for parameter in named:
        given = parameter.name in kwargs or parameter.name in positional[: len(args)]
        if not given and parameter.default is parameter.empty:
            return _missing(name, parameter.name, names)
    what = ", ".join(map(describe, [*args, *kwargs.values()][:5])) or "no arguments"
    return TapewalkError("type", f"`{name}` cannot work with {what}.", _usage(name, names))


def _usage(function: str, names: Sequence[str]) -> str:
    return f"It is called as `{function}({', '.join(names)})`."


def _too_many(function: str, names: Sequence[str], given: int) -> TapewalkError:
    message = f"`{function}` takes at most {len(names)} argument(s), and was given {given}."
    return TapewalkError("type", message, _usage(function, names))


def _missing(function: str, name: str, names: Sequence[str]) -> TapewalkError:
    message = f"`{function}` needs a value for its argument `{name}`."
    return TapewalkError("type", message, _usage(function, names))


def _given_twice(function: str, name: str) -> TapewalkError:
    return TapewalkError("type", f"`{function}` was given its argument `{name}` twice.")


def _no_such_argument(function: str, name: str, names: Sequence[str]) -> TapewalkError:
    hint = _INSTEAD.get(name) or did_you_mean(name, names) or _usage(function, names)
    return TapewalkError("type", f"`{function}` has no argument called `{name[:80]}`.", hint)
