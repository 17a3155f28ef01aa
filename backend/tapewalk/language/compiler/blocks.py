"""Runs statements in turn. While passes by hand are sought or logged, it runs wrapped ones."""

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tapewalk.errors import TapewalkError
from tapewalk.language.compiler.context import Code, Context, located, statement
from tapewalk.language.compiler.logged import logged
from tapewalk.language.compiler.shortcuts import with_shortcut
from tapewalk.language.runtime.machine import Machine, Scope
from tapewalk.schema.common import Span

if TYPE_CHECKING:
    from tapewalk.language.passes.regions import Region, Regions

Line = tuple[Code, Span]


def block(nodes: Sequence[ast.stmt], context: Context) -> Code:
    lines = [(statement(node, context), context.span(node)) for node in nodes]
    return _in_turn(nodes, lines, context, is_region=False)


def _in_turn(
    nodes: Sequence[ast.stmt], lines: list[Line], context: Context, is_region: bool
) -> Code:
    variants: dict[tuple[bool, bool], list[Line]] = {}

    def wrapped(machine: Machine) -> list[Line]:
        key = machine.logbook is None, machine.by_hand is None
        if key not in variants:
            regions = machine.by_hand.regions if machine.by_hand else None
            found, position = [], 0
            while position < len(nodes):
                node, (code, span), end = nodes[position], lines[position], position + 1
                if regions and not is_region and (region := regions.starting_at.get(node)):
                    end = position + len(region.statements)
                    inside = _in_turn(nodes[position:end], lines[position:end], context, True)
                    code = _region(region, inside)
                else:
                    code = (logged if machine.logbook else with_shortcut)(code, node, context)
                    code = _marked(code, node, span, regions) if regions else code
                found.append((code, span))
                position = end
            variants[key] = found
        return variants[key]

    def run(scope: Scope) -> Any:
        machine = scope.machine
        step = machine.budget.step
        for code, span in wrapped(machine) if machine.logbook or machine.by_hand else lines:
            try:
                step()
                if (leave := code(scope)) is not None:
                    return leave
            except TapewalkError as error:
                raise located(error, span) from None
        return None

    return run


def _marked(code: Code, node: ast.stmt, span: Span, regions: "Regions") -> Code:
    def run(scope: Scope) -> Any:
        assert scope.machine.by_hand
        return scope.machine.by_hand.run_mark(node, span["line"], code, scope)

    def aside(scope: Scope) -> Any:
        assert scope.machine.by_hand
        return scope.machine.by_hand.run_aside(node, code, scope)

    return run if node in regions.marked else aside if regions.is_aside(node) else code


def _region(region: "Region", code: Code) -> Code:
    def run(scope: Scope) -> Any:
        assert scope.machine.by_hand
        return scope.machine.by_hand.run_region(region, code, scope)

    return run
