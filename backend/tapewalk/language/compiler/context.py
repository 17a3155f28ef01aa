"""The two ways into the compiler, and what they know about the place that they are compiling."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Any, Final, TypeAlias

from tapewalk.errors import TapewalkError
from tapewalk.language.reader import Source
from tapewalk.language.runtime.machine import Scope
from tapewalk.language.runtime.recorder import Site
from tapewalk.language.survey import Survey
from tapewalk.schema.common import Span

Code: TypeAlias = Callable[[Scope], Any]
"""An expression's code gives its value. A statement's gives None, or the way to leave its block:
BREAK, CONTINUE, or a tuple that holds what is returned."""

BREAK: Final = object()
CONTINUE: Final = object()
_LONGEST_LABEL: Final = 40

_INSTEAD: Final[dict[type, tuple[str, str]]] = {
    ast.Match: ("`match`", "Use `if` and `elif`."),
    ast.Starred: ("A `*` in this place", "Use it in a call or a list, as in `f(*args)`."),
}


@dataclass(frozen=True)
class Context:
    source: Source
    survey: Survey
    in_function: bool = False
    in_loop: bool = False
    in_class: bool = False
    """Directly in its body, and in none of its methods."""
    receiver: str | None = None
    """In a method, the name of its `self`."""
    globals: frozenset[str] = frozenset()
    nonlocals: frozenset[str] = frozenset()

    def span(self, node: ast.AST) -> Span:
        return self.source.span(node)

    def site(self, node: ast.AST, parts: Sequence[ast.AST] = ()) -> Site:
        """A node's site, with those of its operands."""
        return Site(self.span(node), [self.site(p, getattr(p, "elts", ())) for p in parts])

    def label(self, span: Span) -> str:
        text = " ".join(self.source.text[span["start"] : span["end"]].split())
        return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"

    def unsupported(self, node: ast.AST, what: str, hint: str | None = None) -> TapewalkError:
        message = f"{what} is not part of this language."
        return TapewalkError("unsupported", message, hint, self.span(node))


@singledispatch
def expression(node: ast.expr, context: Context) -> Code:
    raise context.unsupported(node, *_INSTEAD.get(type(node), ("This kind of expression",)))


@singledispatch
def statement(node: ast.stmt, context: Context) -> Code:
    raise context.unsupported(node, *_INSTEAD.get(type(node), ("This kind of statement",)))


def located(error: TapewalkError, span: Span) -> TapewalkError:
    """The innermost node that sees an error gives it its span."""
    error.span = error.span or span
    return error
