"""The functions at the top of a script. Where NumPy lacks an operation, the script gets the very
source that the engine computes it with."""

import ast
import inspect
import sys
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np

from tapewalk.engine.op import Op
from tapewalk.export.code import indented
from tapewalk.export.identifiers import Identifiers
from tapewalk.export.room import SizeBudget

_MODULES = {"": np, "linalg.": np.linalg, "fft.": np.fft}


class Functions:
    def __init__(self, identifiers: Identifiers, room: SizeBudget) -> None:
        self._identifiers, self._room = identifiers, room
        self._names: dict[object, str] = {}
        self.sources: list[str] = []

    def computing(self, op: Op) -> str:
        """The name of a function that takes NumPy's arrays and the parameters of `op`."""
        path = path_in_numpy(op)
        return f"np.{path}" if path else self._copied(op.compute, op.name)

    def defined(self, wanted: str, arguments: list[str], body: list[str]) -> str:
        """The name of a function with this body. A loop's rounds all get the same one."""
        rest = f"({', '.join(arguments)}):\n{indented(body)}"
        if (wanted, rest) not in self._names:
            name = self._names[wanted, rest] = self._identifiers.take_global(wanted)
            self.sources.append(self._room.for_text(f"def {name}{rest}"))
        return self._names[wanted, rest]

    def _copied(self, function: Callable[..., Any], wanted: str) -> str:
        if function not in self._names:
            self._names[function] = self._identifiers.take_global(wanted)
            self.sources.append(self._source(function))
        return self._names[function]

    def _source(self, function: Callable[..., Any]) -> str:
        tree = ast.parse(_sources_in(function.__module__)[function.__name__])
        nodes = list(ast.walk(tree))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        own = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        renamed = {
            node.id: self._copied(used, node.id.lstrip("_"))
            for node in names
            if node.id not in own
            and isinstance(used := _undecorated(function.__globals__.get(node.id)), FunctionType)
        }
        # Without its underscore, `peak = _peak(x)` would hide the function that it calls.
        renamed |= {name: f"{name}_" for name in own & set(renamed.values())}
        for node in nodes:
            if isinstance(node, ast.Name):
                node.id = renamed.get(node.id, node.id)
            elif isinstance(node, ast.arg):
                node.arg = renamed.get(node.arg, node.arg)
            elif isinstance(node, ast.FunctionDef) and node is tree.body[0]:
                node.name = self._names[function]
        return ast.unparse(tree)


def path_in_numpy(op: Op) -> str | None:
    """`sin` or `linalg.inv`, if NumPy's function of this name is what computes `op`."""
    for prefix, module in _MODULES.items():
        if vars(module).get(op.name) is op.compute:
            return prefix + op.name
    return None


def _undecorated(found: Any) -> Any:
    """A script can do without a cache."""
    return inspect.unwrap(found) if callable(found) else found


class _Untyped(ast.NodeTransformer):
    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns, node.decorator_list = None, []
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return node.value and ast.copy_location(ast.Assign([node.target], node.value), node)


@cache
def _sources_in(module: str) -> dict[str, str]:
    """Each function by its name, without its annotations."""
    statements = ast.parse(inspect.getsource(sys.modules[module])).body
    functions = (node for node in statements if isinstance(node, ast.FunctionDef))
    return {node.name: ast.unparse(_Untyped().visit(node)) for node in functions}
