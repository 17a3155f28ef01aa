"""`import` binds names to our own tables. No module is ever loaded."""

import ast
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.advice import advice
from tapewalk.language.compiler.context import Code, Context, statement
from tapewalk.language.namespaces import LIBRARIES, bare
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.values import MISSING, Namespace
from tapewalk.schema.common import Span


@statement.register
def _import(node: ast.Import, context: Context) -> Code:
    found = {}
    for alias in node.names:
        path = alias.name if alias.asname else alias.name.partition(".")[0]
        found[alias.asname or path] = path
    return _binding(found, context.span(node))


@statement.register
def _import_from(node: ast.ImportFrom, context: Context) -> Code:
    paths = {}
    for alias in node.names:
        names = [alias.name]
        if alias.name == "*":
            names = _everything_in(node.module or "")
        paths.update({alias.asname or name: f"{node.module}.{name}" for name in names})
    return _binding(paths, context.span(node))


def _everything_in(path: str) -> list[str]:
    """Any prefix takes the operations' names, but `from math import *` leaves `max` Python's."""
    module = member_at(path)
    names = module.names() if isinstance(module, Namespace) else set()
    is_array_library = path.endswith("numpy") or path == "torch"
    return sorted(names if is_array_library else names - bare.members.keys())


def member_at(path: str) -> Any:
    library, *names = path.split(".")
    found: Any = LIBRARIES.get(library, MISSING)
    for name in names:
        found = found.find(name) if isinstance(found, Namespace) else MISSING
    return found


def _binding(paths: dict[str, str], span: Span) -> Code:
    """What we lack is an error only when it is used: handouts import much that they never use."""
    members = {name: member_at(path) for name, path in paths.items()}

    def bind(scope: Scope) -> None:
        scope.machine.budget.items(len(members))
        for name, member in members.items():
            if member is MISSING:
                message = f"`{paths[name][:80]}` is not part of this language."
                hint = "Write it out with operations, in a `def`."
                member = advice(paths[name]) or TapewalkError("unsupported", message, hint, span)
            scope.machine.imported[name] = member
            scope.names.pop(name, None)

    return bind
