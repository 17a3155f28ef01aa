"""Offsets in the text as typed, and their lines and columns."""

import ast
import re
from bisect import bisect_right
from typing import Any

from tapewalk.schema.common import Span

_LINE_BREAK = re.compile(r"\r\n?|\n")


class Places:
    def __init__(self, text: str) -> None:
        self.text = text
        self._line_starts = [0, *(match.end() for match in _LINE_BREAK.finditer(text))]

    def span(self, start: int, end: int) -> Span:
        line, column = self._line_and_column(start)
        return {"start": start, "end": end, "line": line, "column": column + 1}

    def place(self, node: Any, start: int, end: int) -> None:
        node.lineno, node.col_offset = self._line_and_column(start)
        node.end_lineno, node.end_col_offset = self._line_and_column(end)

    def of_node(self, node: Any) -> Span:
        return {
            "start": self._line_starts[node.lineno - 1] + node.col_offset,
            "end": self._line_starts[node.end_lineno - 1] + node.end_col_offset,
            "line": node.lineno,
            "column": node.col_offset + 1,
        }

    def typed(self, node: ast.AST) -> str:
        span = self.of_node(node)
        return self.text[span["start"] : span["end"]]

    def _line_and_column(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1]
