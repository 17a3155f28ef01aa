"""Operators that mean one thing in Python and another in mathematics, as in `[v] * n`."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.compiler.context import Context
from tapewalk.language.runtime import operators
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.operators import is_list_in_python, is_mask
from tapewalk.language.runtime.recorder import Site
from tapewalk.language.runtime.values import Tensor, is_int

_LISTS: Final = (ast.List, ast.ListComp)


def ambiguity_check(
    node: ast.BinOp | ast.AugAssign, left: ast.expr, right: ast.expr, context: Context
) -> Callable[[Any, Any], None] | None:
    """What to run on the operands' values, if the text alone cannot rule the other meaning out."""
    if context.source.is_caret(node):
        return _refuse_exclusive_or
    if isinstance(node, ast.BinOp) and (isinstance(left, _LISTS) or isinstance(right, _LISTS)):
        return {ast.Add: _refuse_joining, ast.Mult: _refuse_repeating}.get(type(node.op))
    if context.survey.is_python and isinstance(node.op, ast.Add | ast.Mult):
        return partial(_note_other_meaning, isinstance(node.op, ast.Add), context.site(node))
    return None


def _note_other_meaning(adds: bool, site: Site, a: Any, b: Any) -> None:
    """For `xs + ys` and `xs * 2`, which in Python make longer lists, and for a sum of masks."""
    if adds and type(a) is type(b) is Tensor and is_mask(a) and is_mask(b):
        current().site = site
        current().note("differs", "Masks add as 0 and 1 here. NumPy would take `+` for `|`.")
    if is_list_in_python(b):
        a, b = b, a
    if not is_list_in_python(a) or type(a) is type(b) is list:
        return
    if is_list_in_python(b) if adds else is_int(b):
        does, spelling = ("join the lists", "[*a, *b]") if adds else ("repeat it", "tile(a, n)")
        current().site = site
        current().note(
            "differs",
            "A list of numbers is an array here, so this works element by element. "
            f"Python would {does}, as `{spelling}` does here.",
        )


def _refuse_exclusive_or(a: Any, b: Any) -> None:
    if is_mask(a) and is_mask(b):
        hint = "For exclusive or, write `a != b`."
        raise TapewalkError("unsupported", "`^` is a power here, and these are masks.", hint)


def _refuse_joining(a: Any, b: Any) -> None:
    lists = is_list_in_python(a) and is_list_in_python(b)
    if lists and not operators.holds_no_numbers(a, b):
        raise operators.ambiguous_join()


def _refuse_repeating(a: Any, b: Any) -> None:
    items, times = (a, b) if type(a) is list else (b, a)
    repeats = is_int(times) and (len(items) == 1 or current().survey.is_python)
    if repeats and not operators.holds_no_numbers(items):
        raise TapewalkError(
            "unsupported",
            "`[v] * n` repeats the list in Python, but multiplies it in mathematics.",
            "Write `full(n, v)` or `[v for _ in range(n)]` to repeat, or `array([v]) * n` to "
            "multiply.",
        )
