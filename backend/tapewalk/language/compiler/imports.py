"""`import` binds names to our own tables. No module is ever loaded."""

import ast
import re
import sys
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.advice import BEYOND_A_FIRST_COURSE, advice
from tapewalk.language.compiler.context import Code, Context, statement
from tapewalk.language.namespaces import LIBRARIES, bare
from tapewalk.language.runtime.exceptions import raise_inside_try
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.recorder import Site
from tapewalk.language.runtime.skipped import is_skipped
from tapewalk.language.runtime.values import MISSING, Namespace
from tapewalk.schema.common import Span

_AS_PYLAB: Final = re.compile(r"^matplotlib\.pylab\b")


@statement.register
def _import(node: ast.Import, context: Context) -> Code:
    found = {}
    for alias in node.names:
        path = alias.name if alias.asname else alias.name.partition(".")[0]
        found[alias.asname or path] = path
    return _binding(found, context.span(node))


@statement.register
def _import_from(node: ast.ImportFrom, context: Context) -> Code:
    if node.module == "__future__":
        return lambda scope: None
    paths = {}
    for alias in node.names:
        names = [alias.name]
        if alias.name == "*":
            names = _everything_in(node.module or "")
        paths.update({alias.asname or name: f"{node.module or ''}.{name}" for name in names})
    return _binding(paths, context.span(node))


def _everything_in(path: str) -> list[str]:
    """Any prefix takes the operations' names, but `from math import *` leaves `max` Python's."""
    module = member_at("pylab" if path == "matplotlib.pyplot" else path)
    names = module.names() if isinstance(module, Namespace) else set()
    is_array_library = path.endswith(("numpy", "pylab")) or path == "torch"
    return sorted(names if is_array_library else names - bare.members.keys())


def member_at(path: str) -> Any:
    library, *names = _AS_PYLAB.sub("pylab", path).split(".")
    found: Any = LIBRARIES.get(library, MISSING)
    for name in names:
        found = found.find(name) if isinstance(found, Namespace) else _within(found)
    return found


def _within(module: Any) -> Any:
    return module if is_skipped(module) else MISSING


def _binding(paths: dict[str, str], span: Span) -> Code:
    """What we lack is an error only when it is used: handouts import much that they never use."""
    members = {name: member_at(path) for name, path in paths.items()}
    roots = {path.partition(".")[0] for path in paths.values()}
    absent = sorted(roots - LIBRARIES.keys() - sys.stdlib_module_names)

    def bind(scope: Scope) -> None:
        machine = scope.machine
        machine.site = Site(span)
        machine.budget.items(len(members))
        if absent:
            raise_inside_try(
                machine, "ModuleNotFoundError", f"There is no module `{absent[0][:80]}` here."
            )
        for name, member in members.items():
            if member is MISSING:
                machine.pass_over("imports that are not used")
                message = f"`{paths[name][:80]}` is not part of this language."
                member = advice(paths[name]) or TapewalkError(
                    "unsupported", message, BEYOND_A_FIRST_COURSE
                )
            machine.imported[name] = member
            scope.names.pop(name, None)

    return bind
