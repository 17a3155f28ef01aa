"""Loops and comprehensions. Each is a group on the tape, with one group inside for each round."""

import ast
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.compiler.assignments import storing
from tapewalk.language.compiler.blocks import block
from tapewalk.language.compiler.context import (
    BREAK,
    CONTINUE,
    Code,
    Context,
    expression,
    located,
    statement,
)
from tapewalk.language.compiler.expressions import condition
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.comparisons import key_of
from tapewalk.language.runtime.machine import Scope
from tapewalk.schema.common import Span

_FINISHED: Final = object()
Start = Callable[[Scope], Callable[[], bool]]
"""Starts a loop, and gives the function that moves it to its next round, if there is one."""


def _loop(start: Start, body: Code, span: Span, label: str, counter: str | None = None) -> Code:
    """Gives _FINISHED if the loop ran out, and else the way in which it was left."""

    def run(scope: Scope) -> Any:
        machine = scope.machine
        recorder, advance, rounds = machine.recorder, start(scope), 0
        loop = recorder.open("loop", label, span)
        try:
            while True:
                round = loop and recorder.open("round", f"round {rounds + 1}", span)
                try:
                    if not advance():
                        return _FINISHED
                    rounds += 1
                    if round and counter and type(count := scope.names[counter]) is int:
                        round["label"] = f"{counter[:20]} = {count:.6g}"
                    leave = body(scope)
                finally:
                    if round:
                        recorder.close(round)
                if leave is not None and leave is not CONTINUE:
                    return leave
        except TapewalkError as error:
            machine.budget.blame_loop(error, span, rounds)
            raise
        finally:
            recorder.close(loop)

    return run


def _runs_out(loop: ast.For | ast.While) -> bool:
    """Whether nothing in the loop can leave it early, so that its rounds are known at its start."""
    ways_out = ast.Break | ast.Return | ast.Raise | ast.Assert
    return not any(isinstance(node, ways_out) for node in ast.walk(loop))


def _over(
    target: ast.expr, values: ast.expr, body: Code, span: Span, context: Context, runs_out: bool
) -> Code:
    code, store, site = expression(values, context), storing(target, context), context.site(values)

    def start(scope: Scope) -> Callable[[], bool]:
        found = code(scope)
        scope.machine.site = site
        if runs_out and type(found) is range:
            scope.machine.budget.foresee(convert.length(found), span)
        try:
            remaining: Iterator[Any] = iter(convert.sequence(found))
        except TapewalkError as error:
            raise located(error, site.span) from None

        def advance() -> bool:
            if (item := next(remaining, _FINISHED)) is _FINISHED:
                return False
            store(scope, item)
            return True

        return advance

    named = isinstance(target, ast.Name) and target.id != "_"
    shared = context.globals | context.nonlocals
    counter = target.id if named and target.id not in shared else None  # type: ignore[attr-defined]
    label = f"for {context.label(context.span(target))} in {context.label(site.span)}"
    return _loop(start, body, span, label, counter)


def _header(node: ast.stmt, last: ast.expr, context: Context) -> Span:
    return {**context.span(node), "end": context.span(last)["end"]}


def _with_else(loop: Code, otherwise: Code) -> Code:
    def run(scope: Scope) -> Any:
        leave = loop(scope)
        return otherwise(scope) if leave is _FINISHED else None if leave is BREAK else leave

    return run


@statement.register
def _for(node: ast.For, context: Context) -> Code:
    body, span = block(node.body, replace(context, in_loop=True)), _header(node, node.iter, context)
    loop = _over(node.target, node.iter, body, span, context, _runs_out(node))
    return _with_else(loop, block(node.orelse, context))


@statement.register
def _while(node: ast.While, context: Context) -> Code:
    holds, span = condition(node.test, context), _header(node, node.test, context)
    body = block(node.body, replace(context, in_loop=True))
    endless = isinstance(node.test, ast.Constant) and node.test.value and _runs_out(node)

    def start(scope: Scope) -> Callable[[], bool]:
        if endless:
            scope.machine.budget.foresee(math.inf, span)
        return lambda: holds(scope)

    loop = _loop(start, body, span, context.label(span))
    return _with_else(loop, block(node.orelse, context))


def _comprehension(
    node: ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp, item: Code, context: Context
) -> Code:
    found_at, span = " found", context.span(node)  # no program can spell this name
    inside = replace(context, in_class=False, globals=frozenset(), nonlocals=frozenset())

    def collect(scope: Scope) -> None:
        found = scope.names[found_at]
        scope.machine.budget.require_length(len(found) + 1)
        found.append(item(scope))

    code: Code = collect
    for loop in reversed(node.generators):
        if loop.is_async:
            raise context.unsupported(node, "`async`")
        body = _filtered([condition(test, inside) for test in loop.ifs], code)
        code = _over(loop.target, loop.iter, body, span, inside, runs_out=True)

    def build(scope: Scope) -> list[Any]:
        found: list[Any] = []
        code(Scope(scope.machine, {found_at: found}, scope))
        return found

    return build


def _filtered(tests: Iterable[Callable[[Scope], bool]], body: Code) -> Code:
    def run(scope: Scope) -> None:
        scope.machine.budget.step()
        for holds in tests:
            if not holds(scope):
                return
        body(scope)

    return run


@expression.register
def _listing(node: ast.ListComp | ast.GeneratorExp, context: Context) -> Code:
    return _comprehension(node, expression(node.elt, context), context)


@expression.register
def _gathering(node: ast.SetComp, context: Context) -> Code:
    found = _comprehension(node, expression(node.elt, context), context)
    return lambda scope: set(map(key_of, found(scope)))


@expression.register
def _tabling(node: ast.DictComp, context: Context) -> Code:
    key, value = expression(node.key, context), expression(node.value, context)
    pairs = _comprehension(node, lambda scope: (key_of(key(scope)), value(scope)), context)
    return lambda scope: dict(pairs(scope))
