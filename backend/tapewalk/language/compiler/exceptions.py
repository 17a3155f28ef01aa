"""`try`, `raise`, `assert` and `with`."""

import ast
from collections.abc import Callable
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.compiler.assignments import storing
from tapewalk.language.compiler.blocks import block
from tapewalk.language.compiler.context import Code, Context, expression, statement
from tapewalk.language.compiler.expressions import condition
from tapewalk.language.runtime import convert, objects, text
from tapewalk.language.runtime.calls import call_at
from tapewalk.language.runtime.classes import Class, Instance, is_instance
from tapewalk.language.runtime.exceptions import (
    BASE_EXCEPTION,
    EXCEPTIONS,
    Raised,
    exception_of,
    raised,
)
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.values import LibraryObject, describe

_LONGEST_REMARK = 200
Handler = Callable[[Scope, TapewalkError, Instance], Any]


def _guarded(scope: Scope, body: Code, handle: Handler) -> tuple[Any, bool]:
    """How `body` or else `handle` left its block, and whether it was `handle`. An error that
    Python would not have raised, such as a limit, passes by with nothing more run."""
    machine = scope.machine
    try:
        return body(scope), False
    except TapewalkError as error:
        if (exception := exception_of(machine, error)) is None:
            raise
        caught = error.with_traceback(None)
    machine.recorder.place(machine.site)
    machine.objects.handling.append(caught)
    try:
        return handle(scope, caught, exception), True
    finally:
        machine.objects.handling.pop()


@statement.register
def _try(node: ast.Try, context: Context) -> Code:
    body, otherwise = block(node.body, context), block(node.orelse, context)
    cases = [
        (
            expression(case.type, context) if case.type else None,
            case.name,
            block(case.body, context),
        )
        for case in node.handlers
    ]
    cleanup = block(node.finalbody, context)

    def trying(scope: Scope) -> Any:
        scope.machine.objects.trying += bool(cases)
        try:
            return body(scope)
        finally:
            scope.machine.objects.trying -= bool(cases)

    def handle(scope: Scope, error: TapewalkError, exception: Instance) -> Any:
        for kinds, name, lines in cases:
            if kinds is None or _matches(exception, kinds(scope)):
                if name:
                    scope.names[name] = exception
                return lines(scope)
        raise error

    def attempt(scope: Scope) -> Any:
        leave, handled = _guarded(scope, trying, handle)
        return otherwise(scope) if leave is None and not handled else leave

    def clean_up_and_go_on(scope: Scope, error: TapewalkError, exception: Instance) -> Any:
        if (leave := cleanup(scope)) is None:
            raise error
        return leave

    def run(scope: Scope) -> Any:
        leave, cleaned = _guarded(scope, attempt, clean_up_and_go_on)
        return leave if cleaned else cleanup(scope) or leave

    return run if node.finalbody else attempt


def _matches(exception: Instance, kinds: Any) -> bool:
    for kind in convert.listed(kinds) if type(kinds) is tuple else [kinds]:
        if not isinstance(kind, Class):
            message = f"`except` takes a class of exceptions, and this is {describe(kind)}."
            raise TapewalkError("type", message)
        if exception.cls.derives_from(kind):
            return True
    return False


@statement.register
def _raise(node: ast.Raise, context: Context) -> Code:
    code, site = expression(node.exc, context) if node.exc else None, context.site(node)

    def stop(scope: Scope) -> None:
        machine = scope.machine
        if code is None:
            outside = raised("RuntimeError", "math", "This `raise` is outside any `except`.")
            raise (machine.objects.handling or [outside])[-1]
        if isinstance(exception := code(scope), Class):
            exception = call_at(machine, site, exception, (), {})
        if not is_instance(exception, BASE_EXCEPTION):
            message = f"Only an exception can be raised, and this is {describe(exception)}."
            raise TapewalkError("type", message, 'Write `raise ValueError("why")`.')
        said = ": ".join(filter(None, [exception.cls.name, text.show(exception)]))
        message = f"The program stopped itself, with `{said[:_LONGEST_REMARK]}`."
        raise Raised(exception, "math", message)

    return stop


@statement.register
def _assert(node: ast.Assert, context: Context) -> Code:
    holds = condition(node.test, context)
    remark = expression(node.msg or ast.Constant(""), context)

    def check(scope: Scope) -> None:
        if not holds(scope):
            said = text.show(remark(scope))[:_LONGEST_REMARK]
            exception = Instance(EXCEPTIONS["AssertionError"], {"args": (said,) if said else ()})
            message = f"This `assert` does not hold{': ' + said if said else '.'}"
            raise Raised(exception, "math", message)

    return check


@statement.register
def _with(node: ast.With, context: Context) -> Code:
    body = block(node.body, context)
    for item in reversed(node.items):
        body = _managed(item, body, context)
    return body


def _managed(item: ast.withitem, body: Code, context: Context) -> Code:
    code, site = expression(item.context_expr, context), context.site(item.context_expr)
    store = storing(item.optional_vars, context) if item.optional_vars else lambda *_: None

    def run(scope: Scope) -> Any:
        manager = code(scope)
        scope.machine.site = site
        if isinstance(manager, LibraryObject) and manager.enter:
            with manager.enter():
                store(scope, None)
                return body(scope)
        if type(manager) is not Instance:
            message = f"`with` cannot work with {describe(manager)}."
            raise TapewalkError("type", message, "Write `with no_grad():`.", site.span)

        def handle(scope: Scope, error: TapewalkError, exception: Instance) -> None:
            if not convert.truth(
                objects.required(manager, "__exit__", exception.cls, exception, None)
            ):
                raise error

        store(scope, objects.required(manager, "__enter__"))
        leave, exited = _guarded(scope, body, handle)
        if not exited:
            objects.required(manager, "__exit__", None, None, None)
        return leave

    return run


@BASE_EXCEPTION.method("__str__")
def _message(self: Instance) -> str:
    args = convert.listed(self.attributes.get("args", ()))
    return text.show(args[0] if len(args) == 1 else tuple(args) or "")


@BASE_EXCEPTION.method("__repr__")
def _as_written(self: Instance) -> str:
    args = convert.listed(self.attributes.get("args", ()))
    return f"{self.cls.name}({text.joined(map(text.represent, args), ', ')})"
