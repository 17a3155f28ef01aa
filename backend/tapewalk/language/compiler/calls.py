"""Calls, with the methods that change their receiver."""

import ast
import re
from collections.abc import Callable
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language import attributes
from tapewalk.language.compiler.context import Code, Context, expression, located
from tapewalk.language.compiler.expressions import as_dict, items
from tapewalk.language.compiler.places import holder_of
from tapewalk.language.namespaces import bare, in_place_methods
from tapewalk.language.runtime import convert, inputs, parameters
from tapewalk.language.runtime.arrays import is_mutable
from tapewalk.language.runtime.calls import call_at
from tapewalk.language.runtime.machine import Machine, Scope
from tapewalk.language.runtime.misuse import refusals
from tapewalk.language.runtime.misuse.refusals import is_tracked
from tapewalk.language.runtime.recorder import Site
from tapewalk.language.runtime.tensor import TORCH, Tensor
from tapewalk.language.runtime.values import MISSING, Method, is_callable
from tapewalk.language.runtime.writes import WHOLE, is_parameter, write

_GROWING: Final = ("append", "extend", "insert", "pop")


@expression.register
def _call(node: ast.Call, context: Context) -> Code:
    site = context.site(node, [*node.args, *(keyword.value for keyword in node.keywords)])
    arguments, keywords = items(node.args, context), _keywords(node, context)
    if getattr(node.func, "id", "") == "super" and context.receiver and not node.args:
        both = (ast.copy_location(ast.Name(name), node) for name in ("__class__", context.receiver))
        arguments = items(list(both), context)
    method = node.func if isinstance(node.func, ast.Attribute) else None
    if method and (method.attr.endswith("_") or method.attr in in_place_methods.members):
        return _in_place(method, site, arguments, keywords, context)
    if method and isinstance(method.value, ast.Name) and method.attr in _GROWING:
        return _growing(method.value, method.attr, site, arguments, keywords, context)
    function = expression(node.func, context)

    def call(scope: Scope) -> Any:
        callee = MISSING
        try:
            callee = function(scope)
            return call_at(scope.machine, site, callee, arguments(scope), keywords(scope))
        except TapewalkError as error:
            if not (error.span or callee is MISSING or is_callable(callee)):
                error.hint = _why_no_function(node.func) or error.hint
            raise located(error, site.span) from None

    return call


def _why_no_function(called: ast.expr) -> str | None:
    if isinstance(called, ast.Attribute):
        return f"`.{called.attr[:80]}` is no method, so write it with no round brackets after it."
    if isinstance(called, ast.Name) and is_callable(bare.find(called.id)):
        return f"The variable `{called.id}` hides the function of that name. Rename the variable."
    return None


def _keywords(node: ast.Call, context: Context) -> Callable[[Scope], dict[str, Any]]:
    codes = [(k.arg, expression(_with_dtype_named(k, context), context)) for k in node.keywords]

    def keywords(scope: Scope) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name, code in codes:
            given = {name: code(scope)} if name else as_dict(scope, code(scope))
            if any(type(key) is not str or key in found for key in given):
                raise TapewalkError("type", "Each keyword must be a name, and be given once.")
            found.update(given)
        return found

    return keywords


def _with_dtype_named(keyword: ast.keyword, context: Context) -> ast.expr:
    """NumPy and JAX print `dtype=float32` with no prefix."""
    match keyword:
        case ast.keyword("dtype", ast.Name(name)) if name not in context.survey.assigned:
            if re.fullmatch(r"(u?int|float|complex)\d+", name):
                return ast.Constant(name)
    return keyword.value


def _growing(
    owner: ast.Name, method: str, site: Site, arguments: Code, keywords: Code, context: Context
) -> Code:
    """`xs.append(…)`. It names the leaves that it adds. An array turns into its rows."""
    name, read = owner.id, expression(owner, context)

    def grow(scope: Scope) -> Any:
        machine, made = scope.machine, scope.machine.leaves.made
        try:
            receiver, values = read(scope), arguments(scope)
            if type(receiver) is Tensor and receiver.value.shape and not receiver.typed_as:
                machine.site = site
                receiver = holder_of(scope, name).names[name] = convert.listed(receiver)
            function = attributes.attribute(machine, site, receiver, method)
            length = len(receiver) if type(receiver) is list else 0
            result = call_at(machine, site, function, values, keywords(scope))
            if machine.leaves.made != made and not context.in_function and type(receiver) is list:
                for position in range(length, len(receiver)):
                    path, item = inputs.path_to(name, position), receiver[position]
                    inputs.name_marked_leaves(machine, path, item, None, context.span)
            return result
        except TapewalkError as error:
            raise located(error, site.span) from None

    return grow


def _in_place(
    method: ast.Attribute, site: Site, arguments: Code, keywords: Code, context: Context
) -> Code:
    """`x.add_(y)` stores `x.add(y)` in `x` itself."""
    name, owner = method.attr, method.value
    through_data = isinstance(owner, ast.Attribute) and owner.attr == "data"
    read = expression(owner.value if through_data else owner, context)  # type: ignore[attr-defined]

    def call(scope: Scope) -> Any:
        machine, receiver = scope.machine, read(scope)
        try:
            if through_data and type(convert.input_array(receiver)) is not Tensor:
                receiver = attributes.attribute(machine, site, receiver, "data")
            function = attributes.find(machine, receiver, name)
            if function is not MISSING:
                return call_at(machine, site, function, arguments(scope), keywords(scope))
            if type(receiver := convert.input_array(receiver)) is not Tensor:
                raise attributes.no_attribute(machine, receiver, name)
            if through_data and is_mutable(receiver):
                machine.site = site
                receiver = parameters.data_of(receiver)
            untracked = machine.autograd.no_grad or receiver.library is TORCH
            updates = through_data or (untracked and is_parameter(receiver))
            function = _plain_method(machine, receiver, name, updates)
            changed = call_at(machine, site, function, arguments(scope), keywords(scope))
            machine.site = site
            if is_tracked(machine, receiver) and updates and not machine.autograd.no_grad:
                refusals.leaf_changed(machine, receiver, through_view=False)
            machine.misuse.saved.spare(machine, receiver, changed)
            if updates or convert.shape_of(changed) == receiver.value.shape:
                # PyTorch keeps the graph of what is overwritten, and sends it zeros.
                over = name in in_place_methods.members and is_tracked(machine, receiver)
                write(receiver, changed, ... if over else WHOLE, tracked=not updates)
            else:  # as by `unsqueeze_`, which changes only how the memory is seen
                receiver.take(changed)
                receiver.view = changed.view
            return receiver
        except TapewalkError as error:
            raise located(error, site.span) from None

    return call


def _plain_method(machine: Machine, tensor: Tensor, name: str, updates: bool) -> Method:
    operand = parameters.untracked(tensor) if updates else tensor
    found = (
        Method(in_place_methods.members[name], operand)
        if name in in_place_methods.members
        else None
    )
    found = found or attributes.find(machine, operand, name.removesuffix("_"))
    if type(found) is not Method or found.builtin.is_property:
        raise attributes.no_attribute(machine, tensor, name)
    return found
