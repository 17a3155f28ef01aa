"""Assignments. Those outside any def make the program's inputs, and may give its output."""

import ast
from collections.abc import Callable
from functools import cache
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.compiler.arithmetic import OPERATORS, Combine, adds_one_item, combining
from tapewalk.language.compiler.context import Code, Context, expression, located, statement
from tapewalk.language.compiler.expressions import literal
from tapewalk.language.compiler.places import holder_of, place
from tapewalk.language.runtime import convert, inputs, lists, object_inputs, objects, parameters
from tapewalk.language.runtime.arrays import is_mutable, share
from tapewalk.language.runtime.classes import Instance
from tapewalk.language.runtime.machine import Machine, Scope
from tapewalk.language.runtime.misuse import refusals
from tapewalk.language.runtime.parts import Candidate
from tapewalk.language.runtime.skipped import is_skipped
from tapewalk.language.runtime.tensor import NUMPY, Tensor
from tapewalk.language.runtime.values import NUMBERS, describe
from tapewalk.language.runtime.writes import is_parameter, write
from tapewalk.language.survey.definitions import definition
from tapewalk.language.survey.uses import paired
from tapewalk.schema.common import Span

Store = Callable[[Scope, Any], Any]


@statement.register
def _assign(node: ast.Assign, context: Context) -> Code:
    return _assignment(node.targets, node.value, context)


@statement.register
def _annotated(node: ast.AnnAssign, context: Context) -> Code:
    return _assignment([node.target], node.value, context) if node.value else lambda scope: None


@expression.register
def _named(node: ast.NamedExpr, context: Context) -> Code:
    code, store = expression(node.value, context), storing(node.target, context)
    return lambda scope: store(scope, code(scope))


def _assignment(targets: list[ast.expr], value: ast.expr, context: Context) -> Code:
    code = literal(value) if value in context.source.literals else expression(value, context)
    stores = [storing(target, context, value) for target in targets]

    def assign(scope: Scope) -> None:
        machine = scope.machine
        made, result = machine.leaves.made, code(scope)
        machine.leaves.just_made = machine.leaves.made != made
        bound = stores[0](scope, result)
        for store in stores[1:]:  # in `a = b = 2`, each name gets a leaf of its own
            if type(bound) is not Tensor or bound is result:
                bound = store(scope, bound)
            elif type(other := store(scope, result)) is Tensor:
                _make_twins(bound, other)

    return assign


def _make_twins(first: Tensor, second: Tensor) -> None:
    """They share NumPy's memory, and a text over which neither one's new value could be written."""
    share(second, first, None)
    for leaf in filter(None, (first.leaf, second.leaf)):
        leaf.value_span = None


def storing(target: ast.expr, context: Context, text: ast.expr | None = None) -> Store:
    """Binds a value to `target`, and returns what was bound. `text` is the right side of the `=`,
    and None for a loop's variable."""
    if isinstance(target, ast.Tuple | ast.List):
        return _unpacking(target, context, text)
    spot = place(target, context)

    def store(scope: Scope, value: Any) -> Any:
        spot.set(scope, spot.locate(scope), value)
        return value

    if context.in_function or text is None:
        return store
    if isinstance(target, ast.Name):
        return _storing_globally(target, store, context, text)
    root, span = _root(target), context.span(target)

    def store_part(scope: Scope, value: Any) -> Any:
        machine = scope.machine
        store(scope, value)
        if root in machine.variables:
            if machine.leaves.just_made:
                whole = machine.variables[root]
                inputs.name_marked_leaves(machine, root, whole, None, context.span)
            _offer_changed(scope, root, value, span)
        return value

    return store_part


def _offer_changed(scope: Scope, root: str, item: Any, span: Span) -> None:
    """A changed array may be the output. A dict cannot be, so its new item stands in."""
    whole = scope.machine.variables[root]
    if type(whole) is dict:
        scope.machine.outputs.offer(item, None, span)
    else:
        scope.machine.outputs.offer(whole, root, span)


def _root(target: ast.expr) -> str:
    """The name whose value changes when `target` does."""
    while isinstance(target, ast.Subscript):
        target = target.value
    return target.id if isinstance(target, ast.Name) else ""


def _storing_globally(target: ast.Name, store: Store, context: Context, text: ast.expr) -> Store:
    name, span = target.id, context.span(text)
    defined = cache(lambda: definition(text))

    def define(scope: Scope, value: Any) -> Any:
        machine = scope.machine
        if machine.leaves.just_made:
            inputs.name_marked_leaves(machine, name, value, defined(), context.span)
        if not context.in_loop and type(value) in (Instance, list, tuple, dict):
            object_inputs.define(machine, name, value, defined(), context.span)
        computed = type(value) is Tensor and not inputs.is_fresh(value)
        if not context.in_loop and name not in scope.names:
            if not computed:
                value = inputs.Definer(machine, defined(), context.span).define(name, value, span)
            if type(value) is not Tensor or value.leaf is None:
                inputs.note_scaled_by_count(machine, name, defined(), span)
        elif not context.in_loop:
            value = inputs.reassigned(machine, name, value, span)
        if value is None and isinstance(text, ast.Call):
            machine.outputs.got_nothing = Candidate(None, name, span)
        store(scope, value)
        machine.outputs.offer(value, name, span)
        return value

    return define


def _unpacking(target: ast.Tuple | ast.List, context: Context, text: ast.expr | None) -> Store:
    star = next((i for i, t in enumerate(target.elts) if isinstance(t, ast.Starred)), None)
    texts, shared = [text] * len(target.elts), None
    if text and next(paired(target, text))[0] is not target:
        texts = text.elts  # type: ignore[attr-defined]
    elif text and not (context.in_function or context.in_loop):
        shared = context.span(text)
    stores = [
        storing(part.value if isinstance(part, ast.Starred) else part, context, its_text)
        for part, its_text in zip(target.elts, texts, strict=True)
    ]
    site = context.site(target)

    def unpack(scope: Scope, value: Any) -> Any:
        scope.machine.site = site
        try:
            for store, item in zip(stores, _pieces(value, len(stores), star), strict=True):
                store(scope, item)
        except TapewalkError as error:
            raise located(error, site.span) from None
        if shared:
            inputs.share_text(scope.machine, target, shared)
        return value

    return unpack


def _pieces(value: Any, wanted: int, star: int | None) -> list[Any]:
    if type(value) in NUMBERS or value is None or (type(value) is Tensor and not value.value.shape):
        message = f"There are {wanted} names on the left, and only {describe(value)} on the right."
        raise TapewalkError("type", message)
    if is_skipped(value):
        return [value] * wanted
    if type(value) is Instance:
        value = convert.listed(value)
    size = convert.length(convert.sequence(value))
    if size != wanted if star is None else size < wanted - 1:
        message = f"There are {wanted} names on the left, and {size} value(s) on the right."
        raise TapewalkError("shape", message)
    items = convert.listed(value)
    if star is not None:
        end = star + size - wanted + 1
        items[star:end] = [items[star:end]]
    return items


@statement.register
def _augmented(node: ast.AugAssign, context: Context) -> Code:
    spot, code = place(node.target, context), expression(node.value, context)
    combine, site = combining(node, node.target, node.value, context), context.site(node)
    root, adds = "" if context.in_function else _root(node.target), isinstance(node.op, ast.Add)
    appends = adds_one_item(node, node.target, node.value)
    local = node.target.id if context.in_function and isinstance(node.target, ast.Name) else None
    in_place = f"__i{objects.METHOD_OF[OPERATORS[type(node.op)].symbol]}__"
    must_be_local = local not in context.globals | context.nonlocals | {None}

    def update(scope: Scope) -> None:
        machine, at = scope.machine, spot.locate(scope)
        old, operand = spot.get(scope, at), code(scope)
        if must_be_local and local and holder_of(scope, local) is not scope:
            message = f"`{local}` belongs to the code outside this `def`."
            raise TapewalkError("type", message, f"Pass it in, or declare `global {local}`.")
        machine.site = site
        if appends and lists.appended_to(machine, old):
            lists.grow(machine, old, operand)
            new = old
        elif adds and type(old) is list and lists.extend(machine, old, operand):
            new = old
        elif type(old) is Instance and old.has(in_place):
            new = objects.required(old, in_place, operand)
        elif spot.is_in_array(at):
            new = combine(machine, old, operand)
            machine.misuse.saved.spare(machine, old, new)
        else:
            new = _in_place(machine, combine, old, operand)
        spot.set(scope, at, new)
        if root in machine.variables:
            _offer_changed(scope, root, new, site.span)

    return update


def _in_place(machine: Machine, combine: Combine, old: Any, operand: Any) -> Any:
    """`old += operand`: `old` itself, changed, if its library would change it."""
    array = convert.input_array(old) if type(old) is list else old
    if machine.autograd.no_grad and is_parameter(array):
        write(array, combine(machine, parameters.untracked(array), operand))
        return array
    new = combine(machine, old, operand)
    if type(old) in (set, dict) and type(new) is type(old):
        if type(old) is set:
            old -= old - new
        old |= new
        return old
    if type(old) is list and type(new) is list:
        old[:] = new
        return old
    if type(old) is not Tensor or type(new) is not Tensor or not is_mutable(old):
        return new
    if new.library > max(old.library, NUMPY) or not refusals.fits_in_place(machine, old, new):
        return new
    machine.misuse.saved.spare(machine, old, new)
    write(old, new)
    return old
