"""Python that parses, but is ambiguous here or outside the language."""

import ast

from tapewalk.errors import ErrorCode
from tapewalk.language.reader.places import Places
from tapewalk.language.reader.tokens import ReadError, shorten
from tapewalk.language.reader.trees import children

_LISTS = (ast.List, ast.ListComp)


def check_tree(tree: ast.Module, places: Places, is_python: bool) -> None:
    """Raise the first complaint in the order of the text."""
    checker = _Checker(places, is_python)
    pending: list[tuple[ast.AST, bool, bool]] = [(tree, False, False)]
    while pending:
        node, in_function, in_loop = pending.pop()
        if isinstance(node, (ast.Name, ast.Constant)):
            continue
        checker.check(node, in_function, in_loop)
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            in_function, in_loop = True, False
        elif isinstance(node, ast.ClassDef):
            in_function = in_loop = False
        body = set(node.body) if isinstance(node, (ast.For, ast.While)) else ()
        for child in reversed(children(node)):
            pending.append((child, in_function, in_loop or child in body))


class _Checker:
    def __init__(self, places: Places, is_python: bool) -> None:
        self._places, self._is_python = places, is_python

    def check(self, node: ast.AST, in_function: bool, in_loop: bool) -> None:
        match node:
            case ast.Assign() | ast.List() | ast.Tuple():  # the commonest, so they come first
                pass
            case ast.BinOp(left, ast.Mult(), right) if not self._is_python:
                self._check_repetition(node, left, right)
                self._check_repetition(node, right, left)
            case ast.BinOp(left, ast.Add(), right) if not self._is_python:
                self._check_joining(node, left, right)
            case ast.Call(keywords=keywords):
                self._check_distinct(keywords)
            case ast.arguments():
                starred = [arg for arg in (node.vararg, node.kwarg) if arg]
                self._check_distinct([*node.posonlyargs, *node.args, *node.kwonlyargs, *starred])
            case ast.Return() if not in_function:
                raise self._error(
                    node,
                    "This `return` is outside any `def`.",
                    "Indent it under its `def`, or drop the word: the last value is the output.",
                )
            case ast.Break() | ast.Continue() if not in_loop:
                raise self._error(
                    node,
                    f"This `{self._quote(node)}` is outside any loop.",
                    "Indent it under its `for` or `while`.",
                )

    def _check_repetition(self, node: ast.AST, items: ast.expr, count: ast.expr) -> None:
        if not _may_be_numbers(items) or not _is_whole_number(count):
            return
        listed, times = self._quote(items), self._quote(count)
        if isinstance(items, ast.List) and len(items.elts) == 1:
            repeated = f"full({times}, {self._quote(items.elts[0])})"
        else:
            repeated = f"tile({listed}, {times})"
        raise self._error(
            node,
            f"`{self._quote(node)}` repeats the list in Python, but multiplies it in mathematics.",
            f"Write `{repeated}` to repeat, or `array({listed}) * {times}` to multiply.",
        )

    def _check_joining(self, node: ast.AST, left: ast.expr, right: ast.expr) -> None:
        if _may_be_numbers(left) and _may_be_numbers(right):
            first, second = self._quote(left), self._quote(right)
            raise self._error(
                node,
                "`+` between two lists joins them in Python, but adds them in mathematics.",
                f"Write `concatenate([{first}, {second}])` to join, "
                f"or `array({first}) + array({second})` to add.",
            )

    def _check_distinct(self, arguments: list[ast.keyword] | list[ast.arg]) -> None:
        seen = set()
        for argument in arguments:
            if argument.arg and argument.arg in seen:
                raise self._error(
                    argument, f"`{argument.arg}` is named twice.", "Remove or rename one of them."
                )
            seen.add(argument.arg)

    def _quote(self, node: ast.AST) -> str:
        return shorten(self._places.typed(node))

    def _error(
        self, node: ast.AST, message: str, hint: str, code: ErrorCode = "syntax"
    ) -> ReadError:
        span = self._places.of_node(node)
        return ReadError(span["start"], span["end"], message, hint, code)


def _may_be_numbers(node: ast.expr) -> bool:
    """Whether it is a list, and not plainly one of text or of None."""
    match node:
        case ast.List([ast.Constant(str() | None), *_]):
            return False
    return isinstance(node, _LISTS)


def _is_whole_number(node: ast.expr) -> bool:
    match node:
        case ast.Constant(int()) | ast.Call(ast.Name("len")):
            return True
    return False
