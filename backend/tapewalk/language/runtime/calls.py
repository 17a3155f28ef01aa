"""Calling a program's functions and the library's."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import aliasing, parameters
from tapewalk.language.runtime.convert import truth, wrap
from tapewalk.language.runtime.machine import Machine, Scope, current
from tapewalk.language.runtime.operators import is_list_in_python
from tapewalk.language.runtime.recorder import Site
from tapewalk.language.runtime.values import (
    FROM_VARIABLE,
    NUMBERS,
    REAL,
    Builtin,
    Function,
    Method,
    Record,
    Tensor,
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
_IGNORED: Final = ("dtype", "device")
_INSTEAD: Final = {
    "out": "Leave it out, and assign the result: `x = f(x)`.",
    "inplace": "Leave it out, and assign the result: `x = f(x)`.",
    "size_average": 'Write `reduction="sum"` or `reduction="mean"`.',
}


def call(callee: Any, *args: Any, **kwargs: Any) -> Any:
    """For a built-in that calls a function which the program handed to it."""
    machine = current()
    site, traits = machine.site, machine.traits
    machine.recorder.place(site)
    try:
        return call_at(machine, Site(site.span), callee, [wrap(arg) for arg in args], kwargs)
    finally:
        machine.site, machine.traits = site, traits | FROM_VARIABLE


def call_at(
    machine: Machine, site: Site, callee: Any, args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    kind = type(callee)
    if kind is Builtin:
        return _call_builtin(machine, site, callee, args, kwargs)
    if kind is Function:
        return _call_function(machine, site, callee, args, kwargs)
    if kind is Method:
        site = Site(site.span, (site, *site.parts))
        return _call_builtin(machine, site, callee.builtin, [callee.receiver, *args], kwargs)
    if kind is Record and callee.call:
        return _call_builtin(machine, site, callee.call, args, kwargs)
    is_value = kind is Tensor or kind in NUMBERS
    hint = "To multiply, write `*` before the bracket. To index, use [ ]." if is_value else None
    raise TapewalkError("type", f"This is {describe(callee)}, so it cannot be called.", hint)


def _call_function(
    machine: Machine, site: Site, function: Function, args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    allowance = machine.allowance
    if allowance.depth >= allowance.limits.max_call_depth:
        raise allowance.too_deep()
    allowance.step()
    names = bind_arguments(function, args, kwargs)
    group = machine.recorder.open("call", function.name, site.span)
    allowance.depth += 1
    try:
        return function.body(Scope(machine, names, function.scope))
    finally:
        allowance.depth -= 1
        machine.recorder.close(group)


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


def _call_builtin(
    machine: Machine, site: Site, builtin: Builtin, args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    machine.allowance.step(0)
    operands, requires_grad = args, None
    if kwargs:
        operands = [*args, *kwargs.values()]
        kwargs, requires_grad = _keywords(builtin, kwargs)
    machine.site, machine.traits = site, 0
    try:
        result = wrap(builtin.function(*args, **kwargs), builtin.adds)
    except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError):
        raise _wrong_arguments(builtin, args, kwargs) from None
    machine.recorder.place(site, operands)
    if type(result) is Tensor:
        if builtin.blocks:
            result.traits &= REAL | FROM_VARIABLE
        shares = builtin.view and machine.survey.changes_in_place
        if shares and args and type(args[0]) is Tensor and not is_list_in_python(args[0]):
            aliasing.share(result, args[0])
    if requires_grad is not None:
        return parameters.new_leaf(result, differentiated=truth(requires_grad))
    return result


def _keywords(builtin: Builtin, kwargs: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """The arguments under the names that `builtin` knows, and `requires_grad`, which any takes."""
    known = _signature(builtin.function).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values())
    renamed, requires_grad = {}, None
    for name, value in kwargs.items():
        if name not in known and not takes_any:
            if name == "requires_grad":
                requires_grad = value
            if name == "requires_grad" or name in _IGNORED:
                continue
            synonyms = next((group for group in _SYNONYMS if name in group), ())
            name = next((synonym for synonym in synonyms if synonym in known), name)
        if name in renamed:
            raise _given_twice(builtin.name, name)
        renamed[name] = value
    return renamed, requires_grad


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    found = getattr(function, "__signature__", None) or inspect.signature(function)
    if inspect.isfunction(function):
        function.__signature__ = found  # type: ignore[attr-defined]  # where inspect looks first
    return found


def _wrong_arguments(
    builtin: Builtin, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> TapewalkError:
    name, known = builtin.name, _signature(builtin.function).parameters.values()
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
            return _no_such_argument(name, keyword, names)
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
