"""The user's files and cells as one text, and the span of an instruction in it."""

import ast
import linecache
import os
import site
import sysconfig
from functools import cache
from itertools import accumulate
from pathlib import Path
from types import CodeType
from typing import NamedTuple

import torch

from tapewalk.capture.graph import Instruction
from tapewalk.schema.common import Span

_LIBRARIES = (
    "<frozen",
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *(folder for folder in site.getsitepackages() if folder.endswith("-packages")),
    f"{Path(torch.__file__).parent}{os.sep}",
    f"{Path(__file__).parents[1]}{os.sep}",
)


@cache
def is_users(filename: str) -> bool:
    return not filename.startswith(_LIBRARIES)


class Loop(NamedTuple):
    label: str
    lines: range
    """Of its body."""
    variables: list[str]


class Sources:
    """Files join the text as they are first asked about. `main` leads, so its lines keep their
    numbers."""

    def __init__(self, main: str) -> None:
        self._lines: list[str] = []
        self._starts = [0]
        self._files: dict[str, range] = {}
        self._spans: dict[Instruction, Span | None] = {}
        self._loops: dict[str, list[Loop]] = {}
        self._positions: dict[CodeType, list[tuple[int | None, ...]]] = {}
        linecache.checkcache()
        self._lines_of(main)

    @property
    def text(self) -> str:
        return "".join(self._lines)

    def span(self, site: Instruction | None) -> Span | None:
        if site and site not in self._spans:
            self._spans[site] = self._span(site)
        return site and self._spans[site]

    def line(self, site: Instruction | None) -> str:
        """For a message: ` on line 12`, if that is known."""
        span = self.span(site)
        return f" on line {span['line']}" if span else ""

    def whole_line(self, filename: str, number: int) -> Span | None:
        for line in self._lines_of(filename)[number - 1 : number]:
            start, end = self._starts[line : line + 2]
            return {"start": start, "end": end - 1, "line": line + 1, "column": 1}
        return None

    def loops(self, code: CodeType, line: int) -> list[Loop]:
        """The `for` loops of this code that are running at this line, outermost first."""
        name = code.co_filename
        if name not in self._loops:
            self._loops[name] = _loops_in("".join(linecache.getlines(name)))
        first = code.co_firstlineno
        return [loop for loop in self._loops[name] if line in loop.lines and loop.lines[0] > first]

    def _span(self, site: Instruction) -> Span | None:
        if site.code not in self._positions:
            self._positions[site.code] = list(site.code.co_positions())
        line, last_line, column, end_column = self._positions[site.code][site.offset // 2]
        lines = self._lines_of(site.code.co_filename)
        if not line or not last_line or last_line > len(lines):
            return None
        first, last = lines[line - 1], lines[last_line - 1]
        before = self._characters(first, column or 0)
        return {
            "start": self._starts[first] + before,
            "end": self._starts[last] + self._characters(last, end_column),
            "line": first + 1,
            "column": before + 1,
        }

    def _characters(self, line: int, count: int | None) -> int:
        """Python counts columns in bytes."""
        return len(self._lines[line].encode()[:count].decode(errors="ignore"))

    def _lines_of(self, filename: str) -> range:
        if filename not in self._files:
            lines = linecache.getlines(filename)
            heading = ["\n", f"# ──── {_title(filename)} ────\n"] if lines and self._lines else []
            first = len(self._lines) + len(heading)
            self._files[filename] = range(first, first + len(lines))
            self._lines += heading + lines
            self._starts = [0, *accumulate(map(len, self._lines))]
        return self._files[filename]


def _title(filename: str) -> str:
    return Path(filename).name if Path(filename).is_file() else "another cell"


def _loops_in(text: str) -> list[Loop]:
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):  # the file has changed since it was imported
        return []
    return [
        Loop(
            f"for {ast.unparse(loop.target).strip('()')} in {ast.unparse(loop.iter)}",
            range(loop.body[0].lineno, (loop.body[-1].end_lineno or 0) + 1),
            [name.id for name in ast.walk(loop.target) if isinstance(name, ast.Name)],
        )
        for loop in ast.walk(tree)
        if isinstance(loop, ast.For)
    ]
