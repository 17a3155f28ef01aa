"""A program that has been read, and the steps of reading it."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.reader.checks import check_tree
from tapewalk.language.reader.indentation import block_levels
from tapewalk.language.reader.notes import readings
from tapewalk.language.reader.parser import Parser
from tapewalk.language.reader.places import Places
from tapewalk.language.reader.products import function_names
from tapewalk.language.reader.scanner import Scanner
from tapewalk.language.reader.statements import plain_statements
from tapewalk.language.reader.tokens import ReadError
from tapewalk.limits import Limits
from tapewalk.schema.common import Note, Span


@dataclass(frozen=True, eq=False)
class Source:
    """The text as typed and its tree, whose lines and columns count code points of that text."""

    text: str
    tree: ast.Module
    notes: list[Note]
    _places: Places
    _carets: set[ast.AST]
    literals: Mapping[ast.AST, Any]
    """The numbers that are kept beside the tree. A list that was read whole has no items there."""
    is_python: bool
    """It has an import or a class, so it was written for Python and not as mathematics."""
    worked_out: dict[str, Any] | None = None
    """For a text that is kept: a place for what has been made from its tree."""

    def span(self, node: ast.AST) -> Span:
        return self._places.of_node(node)

    def is_caret(self, node: ast.AST) -> bool:
        """Whether this power was typed as `^` or `^=`, which Python takes for exclusive or."""
        return node in self._carets


def read(text: str, limits: Limits) -> Source:
    if len(text) > limits.max_program_chars:
        raise limits.exceeded(
            "max_program_chars",
            f"The program is {len(text):,} characters long.",
            "Build large arrays with a constructor such as randn. A script can send them apart.",
        )
    places = Places(text)
    try:
        scanner = Scanner(text, limits)
        lines = scanner.lines()
        if not lines:
            raise ReadError(0, len(text), "The program is empty.", "Try `x = 2; y = 3x + x^2`.")
        is_python = any(line.tokens[0].text in ("import", "from", "class") for line in lines)
        statements = plain_statements(lines, block_levels(lines), is_python)
        parser = Parser(places, function_names(statements))
        tree = parser.module(statements)
        check_tree(tree, places, is_python)
    except ReadError as error:
        error.reason.span = places.span(error.start, error.end)
        raise error.reason from None
    notes = readings(scanner.remarks, parser.statements, places)
    return Source(text, tree, notes, places, parser.carets, parser.arrays, is_python)


def decode(data: bytes) -> str:
    """The text of a program file."""
    with suppress(UnicodeDecodeError):
        if 0 not in data[:2]:  # UTF-16 with no byte-order mark would pass for UTF-8
            return data.decode("utf-8-sig")
    message = "The program is not UTF-8 text."
    raise TapewalkError("bad_request", message, "Save it with the encoding UTF-8.")
