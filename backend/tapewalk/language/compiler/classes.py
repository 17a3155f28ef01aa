"""`class`."""

import ast
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.compiler.blocks import block
from tapewalk.language.compiler.context import Code, Context, expression, statement
from tapewalk.language.compiler.functions import decorating
from tapewalk.language.compiler.places import bind
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.classes import OBJECT, Class, bound
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.values import Function, describe
from tapewalk.limits import Limits

_ON_ITS_OWN: Final = "Do that in `__init__`, or run the file with `tapewalk open`."
_OUT_OF_REACH: Final = {
    **dict.fromkeys(
        ("__get__", "__set__", "__delete__", "__set_name__"),
        ("A descriptor of one's own", "Use `@property`."),
    ),
    **{name: (f"`{name}`", _ON_ITS_OWN) for name in ("__new__", "__getattribute__")},
}


@statement.register
def _class(node: ast.ClassDef, context: Context) -> Code:
    _refuse_machinery(node, context)
    bases = [expression(base, context) for base in node.bases]
    body = block(node.body, Context(context.source, context.survey, True, in_class=True))
    decorate, site = decorating(node, context), context.site(node)
    annotated = (line.target for line in node.body if isinstance(line, ast.AnnAssign))
    fields = [target.id for target in annotated if isinstance(target, ast.Name)]

    def define(scope: Scope) -> None:
        machine, base = scope.machine, _only_base([code(scope) for code in bases])
        machine.budget.items(len(base.fields))
        _require_few_bases(base, machine.budget.limits)
        all_fields = tuple(dict.fromkeys([*base.fields, *fields]))
        cls = Class(node.name, base, {}, all_fields, False, base.stands_for)
        outer = scope.parent if context.in_class else scope
        body(Scope(machine, cls.members, Scope(machine, {"__class__": cls}, outer)))
        machine.site = site
        hook = base.find("__init_subclass__")
        call(hook if type(hook) is Function else bound(hook, None, cls), cls)
        bind(scope, node.name, decorate(scope, cls))

    return define


def _refuse_machinery(node: ast.ClassDef, context: Context) -> None:
    metaclasses = [k for k in node.keywords if not ast.unparse(k.value).endswith("ABCMeta")]
    metaclasses += [base for base in node.bases if getattr(base, "id", "") == "type"]  # type: ignore[misc]
    if metaclasses:
        raise context.unsupported(metaclasses[0], "A metaclass", _ON_ITS_OWN)
    for line in node.body:
        if isinstance(line, ast.FunctionDef) and line.name in _OUT_OF_REACH:
            raise context.unsupported(line, *_OUT_OF_REACH[line.name])


def _only_base(given: list[Any]) -> Class:
    bases = [base for base in given if base is not OBJECT]
    for base in bases:
        if not isinstance(base, Class):
            message = f"A class cannot be derived from {describe(base)} here."
            raise TapewalkError("unsupported", message, "Keep one in an attribute instead.")
    if len(bases) > 1:
        hint = "Derive it from one, and keep the other in an attribute."
        raise TapewalkError("unsupported", "A class has only one base here.", hint)
    found: Class = bases[0] if bases else OBJECT
    return found


def _require_few_bases(base: Class | None, limits: Limits) -> None:
    for _ in range(limits.max_bracket_depth):
        base = base and base.base
    if base:
        raise limits.exceeded("max_bracket_depth", "This class has too long a line of bases.")
