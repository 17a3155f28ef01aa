"""The outermost statements whose work only ends up in a plot, going by the text alone."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Final

from tapewalk.language.reader.trees import walk
from tapewalk.language.survey.uses import last_name

_PLOT: Final = re.compile(r"plt|sns|pyplot|fig|ax(e?s)?\d*")
_HAS_AN_EFFECT: Final = re.compile(
    r"print|.*rand.*|seed|normal|uniform|gauss|choice|sample|shuffle|permutation|backward|step|next"
)
_CHANGES_ITS_RECEIVER: Final = re.compile(
    r"append|extend|insert|pop|remove|clear|add|update|sort|reverse|fill|.*[^_]_"
)


class Plots:
    def __init__(self, tree: ast.Module, functions: Mapping[str, list[ast.FunctionDef]]) -> None:
        self._body, self._functions = tree.body, functions

    def serves_only_them(self, statement: ast.stmt) -> bool:
        if not isinstance(statement, ast.For | ast.Assign):
            return self._draws(statement)
        written = set(_changed(statement)) | assigned(statement) - _counters(statement)
        later = self._body[self._body.index(statement) + 1 :]
        readers = [each for each in later if written & self._reads(each)]
        return self._is_pure(statement) and bool(readers) and all(map(self._draws, readers))

    def _draws(self, statement: ast.stmt) -> bool:
        """Whether it calls something that plots, and keeps nothing but a part of the plot."""
        value = getattr(statement, "value", None)
        if not isinstance(value, ast.Call) or not self._is_pure(statement):
            return False
        if _PLOT.fullmatch(_root(value.func)):
            return not any(_changed(statement))
        plots = any(map(_PLOT.fullmatch, self._reads(statement)))
        return plots and isinstance(statement, ast.Expr) and _root(value.func) in self._functions

    def _called(self, statement: ast.stmt) -> list[ast.FunctionDef]:
        """Or handed to something that may call them."""
        waiting: list[ast.stmt] = [statement]
        found: list[ast.FunctionDef] = []
        for node in waiting:
            for name in set(map(last_name, walk(node))):
                fresh = [each for each in self._functions.get(name, ()) if each not in found]
                found += fresh
                waiting += fresh
        return found

    def _reads(self, statement: ast.stmt) -> set[str]:
        """The program's own variables, also those that it reads by way of its functions."""
        if isinstance(statement, ast.FunctionDef):
            return set()
        inside = (_names(f, ast.Load) - _locals(f) for f in self._called(statement))
        return _names(statement, ast.Load).union(*inside)

    def _is_pure(self, statement: ast.stmt) -> bool:
        functions = self._called(statement)
        for node in (node for block in (statement, *functions) for node in walk(block)):
            calls = last_name(node.func) if isinstance(node, ast.Call) else ""
            if isinstance(node, ast.Global | ast.Nonlocal) or _HAS_AN_EFFECT.fullmatch(calls):
                return False
        return all(set(_changed(function)) <= _made_in(function) for function in functions)


def assigned(block: ast.stmt) -> set[str]:
    return _names(block, ast.Store)


def _names(block: ast.AST, use: type[ast.expr_context]) -> set[str]:
    return {n.id for n in walk(block) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}


def _locals(function: ast.FunctionDef) -> set[str]:
    return assigned(function) | {node.arg for node in walk(function) if isinstance(node, ast.arg)}


def _counters(block: ast.stmt) -> set[str]:
    loops = (node for node in walk(block) if isinstance(node, ast.For | ast.comprehension))
    return set().union(*(_names(loop.target, ast.Store) for loop in loops))


def _made_in(function: ast.FunctionDef) -> set[str]:
    """Its variables that hold something new, and so are no other name for a caller's array."""
    makers = (ast.Call, ast.BinOp, ast.List, ast.Constant)
    lines = (n for n in walk(function) if isinstance(n, ast.Assign) and isinstance(n.value, makers))
    return set().union(*map(assigned, lines))


def _changed(block: ast.stmt) -> Iterator[str]:
    """The variables whose contents it may change in place."""
    for node in walk(block):
        is_part = isinstance(node, ast.Subscript | ast.Attribute)
        is_written = is_part and type(getattr(node, "ctx", None)) is not ast.Load
        is_method = _CHANGES_ITS_RECEIVER.fullmatch(getattr(node, "attr", ""))
        if is_written or is_method or isinstance(node, ast.AugAssign):
            name = _root(getattr(node, "target", node))
            yield from () if _PLOT.fullmatch(name) else [name]


def _root(place: ast.AST) -> str:
    while isinstance(place, ast.Subscript | ast.Attribute | ast.Call):
        place = place.func if isinstance(place, ast.Call) else place.value
    return place.id if isinstance(place, ast.Name) else ""
