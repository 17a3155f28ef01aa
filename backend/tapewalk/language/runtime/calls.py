"""Calling a program's functions and the library's."""

from collections.abc import Sequence
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import skipped
from tapewalk.language.runtime.arguments import bind_arguments
from tapewalk.language.runtime.builtin_calls import call_builtin
from tapewalk.language.runtime.classes import OBJECT, Bound, Class, Instance, bound
from tapewalk.language.runtime.machine import Machine, Scope, current
from tapewalk.language.runtime.objects import new_instance
from tapewalk.language.runtime.recorder import Site
from tapewalk.language.runtime.tensor import NUMPY, Tensor
from tapewalk.language.runtime.values import (
    MISSING,
    NUMBERS,
    Builtin,
    Function,
    LibraryObject,
    Method,
    describe,
)

_ASK_THE_OBJECT: Final = {"abs", "float", "int", "len", "next", "pow", "reversed", "round"}


def call(callee: Any, *args: Any, **kwargs: Any) -> Any:
    """For a built-in that calls a function which the program handed to it."""
    machine = current()
    site = machine.site
    machine.recorder.place(site)
    try:
        return call_at(machine, Site(site.span) if site.parts else site, callee, args, kwargs)
    finally:
        machine.site = site


def call_at(
    machine: Machine, site: Site, callee: Any, args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    kind = type(callee)
    if kind is Instance and (method := callee.cls.find("__call__")) is not MISSING:
        if type(callee := bound(method, callee, callee.cls)) is not Bound:
            return call_at(machine, site, callee, args, kwargs)
        kind = Bound
    if kind is Builtin:
        if args and type(args[0]) is Instance and (method := _own_method(callee, args)):
            return call_at(machine, site, method, args[1:], {})
        try:
            return call_builtin(machine, site, callee, args, kwargs)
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
        run = call_builtin if type(callee.function) is Builtin else call_at
        if run is call_at or not callee.function.relays:
            site = Site(site.span, (site, *site.parts))
        return run(machine, site, callee.function, [callee.receiver, *args], kwargs)
    if kind is Class:
        return _construct(machine, site, callee, args, kwargs)
    if kind is Method:
        site = Site(site.span, (site, *site.parts))
        return call_builtin(machine, site, callee.builtin, [callee.receiver, *args], kwargs)
    if kind is LibraryObject and callee.call:
        return call_builtin(machine, site, callee.call, args, kwargs)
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
