"""Calling a program's functions and the library's."""

import inspect
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Final

import numpy as np

from tapewalk.engine.values import Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.language.advice import REAL_PYTORCH
from tapewalk.language.runtime import convert, parameters, skipped
from tapewalk.language.runtime.arrays import joined, share
from tapewalk.language.runtime.classes import OBJECT, Bound, Class, Instance, bound
from tapewalk.language.runtime.convert import truth
from tapewalk.language.runtime.exceptions import raise_inside_try, raised
from tapewalk.language.runtime.machine import Machine, Scope, current
from tapewalk.language.runtime.misuse import refusals
from tapewalk.language.runtime.misuse.refusals import is_tracked
from tapewalk.language.runtime.objects import new_instance
from tapewalk.language.runtime.recorder import Site
from tapewalk.language.runtime.tensor import MICROGRAD, NUMPY, PYTHON, TORCH, Tensor
from tapewalk.language.runtime.values import (
    MISSING,
    NUMBERS,
    Builtin,
    Function,
    LibraryObject,
    Method,
    describe,
)
from tapewalk.language.runtime.writes import write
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
_ASK_THE_OBJECT: Final = {"abs", "float", "int", "len", "next", "pow", "reversed", "round"}
_INSTEAD: Final = {
    "size_average": 'Write `reduction="sum"` or `reduction="mean"`.',
}


def call(callee: Any, *args: Any, **kwargs: Any) -> Any:
    """For a built-in that calls a function which the program handed to it."""
    machine = current()
    site = machine.site
    machine.recorder.place(site)
    try:
        return call_at(machine, Site(site.span), callee, args, kwargs)
    finally:
        machine.site = site


def call_at(
    machine: Machine, site: Site, callee: Any, args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    kind = type(callee)
    if kind is Builtin:
        if args and type(args[0]) is Instance and (method := _own_method(callee, args)):
            return call_at(machine, site, method, args[1:], {})
        try:
            return _call_builtin(machine, site, callee, args, kwargs)
        except TapewalkError as error:  # as in `round(time.time() - start)`
            if error.code != "type" or error.span or (left_out := skipped.among(args)) is None:
                raise
            return left_out
    if kind is Function:
        return _call_function(machine, site, callee, args, kwargs, callee.name)
    if kind is Bound:
        if type(callee.function) is Function:
            args = [callee.receiver, *args]
            return _call_function(machine, site, callee.function, args, kwargs, callee.name)
        site = Site(site.span, (site, *site.parts))
        run = _call_builtin if type(callee.function) is Builtin else call_at
        return run(machine, site, callee.function, [callee.receiver, *args], kwargs)
    if kind is Class:
        return _construct(machine, site, callee, args, kwargs)
    if kind is Instance and (method := callee.cls.find("__call__")) is not MISSING:
        return call_at(machine, site, bound(method, callee, callee.cls), args, kwargs)
    if kind is Method:
        site = Site(site.span, (site, *site.parts))
        return _call_builtin(machine, site, callee.builtin, [callee.receiver, *args], kwargs)
    if kind is LibraryObject and callee.call:
        return _call_builtin(machine, site, callee.call, args, kwargs)
    is_value = kind is Tensor or kind in NUMBERS
    hint = "To multiply, write `*` before the bracket. To index, use [ ]." if is_value else None
    raise TapewalkError("type", f"This is {describe(callee)}, so it cannot be called.", hint)


def _own_method(builtin: Builtin, args: Sequence[Any]) -> Any:
    """`abs(x)` asks an object for `__abs__`, and NumPy's `sin(x)` asks it for `sin`."""
    owner, name = args[0], builtin.name
    if builtin.library is None and name in _ASK_THE_OBJECT:
        name = f"__{name}__"
    elif builtin.library is not NUMPY or len(args) > 1:
        return None
    method = owner.cls.find(name)
    return None if method is MISSING else bound(method, owner, owner.cls)


def _construct(
    machine: Machine, site: Site, cls: Class, args: Sequence[Any], kwargs: dict[str, Any]
) -> Instance:
    made, start = new_instance(machine, cls), cls.find("__init__")
    if start is not OBJECT.members["__init__"]:
        call_at(machine, site, bound(start, made, cls), args, kwargs)
    elif args or kwargs:
        hint = "Give it a method `__init__`, with two underscores on each side."
        raise TapewalkError("type", f"`{cls.name[:80]}` takes no arguments.", hint)
    return made


def _call_function(
    machine: Machine,
    site: Site,
    function: Function,
    args: Sequence[Any],
    kwargs: dict[str, Any],
    label: str,
) -> Any:
    budget = machine.budget
    if budget.depth >= budget.limits.max_call_depth:
        raise budget.too_deep()
    budget.step()
    names = bind_arguments(function, args, kwargs)
    group = machine.recorder.open("call", label, site.span)
    budget.depth += 1
    try:
        scope, book = Scope(machine, names, function.scope), machine.logbook
        if book and book.is_open:
            with book.calling(function.name, site.span, names):
                returned = function.body(scope)
        else:
            returned = function.body(scope)
    except TapewalkError as error:
        _add_calling_line(error, function, site)
        raise
    finally:
        budget.depth -= 1
        machine.recorder.close(group)
    function.has_returned = True
    return returned


def _add_calling_line(error: TapewalkError, function: Function, site: Site) -> None:
    """What fails inside a function is often the fault of the arguments that it was given."""
    if error.code not in ("shape", "index", "type", "math") or not (error.span and site.span):
        return
    line, hint = site.span["line"], error.hint or ""
    called = f"`{function.name}` was called on line {line}."
    if line == error.span["line"] or called in hint or hint.count(" was called on ") == 3:
        return
    if function.has_returned and error.code == "shape" and " was called on " not in hint:
        # A cure for the function's own line would break the call that worked.
        hint = "An earlier call worked, so look at the arguments of this one."
    error.hint = f"{hint} {called}".lstrip()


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
    machine.budget.step(0)
    given, extras = args, None
    if kwargs:
        given = [*args, *kwargs.values()]
        kwargs, extras = _keywords(builtin, kwargs)
    machine.site = site
    try:
        found = builtin.function(*args, **kwargs)
        if convert.is_engines(found):
            found = _as_result(machine, builtin, found, args, kwargs)
    except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError) as error:
        wrong = _wrong_arguments(builtin, args, kwargs)
        kind = "ValueError" if isinstance(error, ValueError) else "TypeError"
        raise raised(kind, wrong.code, wrong.message, wrong.hint) from None
    machine.recorder.place(site, given)
    if type(found) is Tensor and found.library is TORCH:
        machine.misuse.after_operation(machine, given, found)
    for caveat in builtin.caveats:
        if message := caveat(*given):
            machine.note("differs", message)
    return _with_extras(found, given[0] if given else None, **extras) if extras else found


def _with_extras(
    found: Any,
    first: Any,
    dtype: Any = None,
    device: Any = None,
    requires_grad: Any = None,
    inplace: Any = False,
    out: Any = None,
) -> Any:
    """Honours the keywords that any built-in takes."""
    if type(found) is Tensor:
        found = convert.cast(found, dtype)
    if (out := first if truth(inplace) else out) is not None:
        if type(out) is not Tensor:
            message = f"Only an array can be changed in place, and this is {describe(out)}."
            raise TapewalkError("type", message, "Leave that argument out, and assign the result.")
        found = convert.as_tensor(found)
        current().misuse.saved.spare(current(), out, found)
        write(out, found)
        return out
    return found if requires_grad is None else parameters.new_leaf(found, truth(requires_grad))


def _as_result(
    machine: Machine, builtin: Builtin, returned: Any, args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    like = joined(*builtin.operands(args, kwargs))
    if builtin.library is PYTHON and like.library is TORCH and machine.survey.has_marks:
        number = convert.wrap(returned, like, builtin.least)  # PyTorch hands `math` a plain one
        return parameters.as_number(number, "`math`")
    if builtin.library is PYTHON and machine.objects.trying:
        _raise_as_math_does(machine, builtin.name, returned, args)
    if builtin.library is NUMPY and is_tracked(machine, like) and builtin.name != "squeeze":
        refusals.given_to_numpy(machine)
    if builtin.blocks:
        like.requires_grad, like.sources = False, 0
    if builtin.library is not None and like.library is not MICROGRAD:
        like.library = builtin.library
    found = convert.wrap(returned, like, builtin.least)
    if builtin.view and args and type(whole := args[0]) is Tensor:
        _share(builtin, found, whole, args[1:], kwargs)
        if builtin.blocks:
            machine.misuse.cuts.add(machine, [whole], found, "`.detach()`")
    return found


def _raise_as_math_does(machine: Machine, name: str, returned: Any, args: Sequence[Any]) -> None:
    finite = [np.isfinite(convert.plain(value)).all() for value in (returned, *args)]
    if not finite[0] and all(finite[1:]):
        if name in ("exp", "expm1", "sinh", "cosh"):
            raise_inside_try(machine, "OverflowError", "math range error")
        raise_inside_try(machine, "ValueError", "math domain error")


def _share(
    builtin: Builtin, found: Any, whole: Tensor, args: Sequence[Any], kwargs: dict[str, Any]
) -> None:
    def step(value: Value) -> Value:
        return builtin.function(value, *args, **kwargs)

    if type(found) is not Tensor:
        for position, part in enumerate(found):
            share(part, whole, partial(lambda i, value: step(value)[i], position))
    elif builtin.blocks or found.value is whole.value:
        if found.kind is whole.kind:
            share(found, whole, None, builtin.blocks)
    elif _is_plain_tensor(whole) or _overlap(found.value, whole.value):
        share(found, whole, step)


def _is_plain_tensor(tensor: Tensor) -> bool:
    """PyTorch lays its own results out row by row, where NumPy may not."""
    return tensor.library is TORCH and not (tensor.view and tensor.view.steps)


def _overlap(a: Value, b: Value) -> bool:
    """Reshaping a view copies it, unless its elements lie evenly spaced."""
    return b.ndim < 2 or b.dtype.kind != "f" or np.may_share_memory(concrete(a), concrete(b))


def _keywords(builtin: Builtin, kwargs: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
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


def _wrong_arguments(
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
