"""Runs a script as `python FILE` would, or a notebook's cells in order, under a capture."""

import linecache
import os
import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout, suppress
from io import StringIO
from itertools import dropwhile
from types import CodeType, ModuleType
from typing import Any, TextIO

from tapewalk.errors import TapewalkError
from tapewalk.opening.files import File
from tapewalk.runs.recorded import RecordedProgram
from tapewalk.runs.run import Run, RunError

_MOST_PRINTED = 20_000
_COMMAND = re.compile(r"(\s*)(?:[%!?]|[\w, ]+=\s*[%!]|[\w.]+\?+$)")
_TIMED = re.compile(r"(\s*)%time (?=\S)")
_PYTHON_CELL = re.compile(r"%%(time|timeit|capture|prun)\b")
_SHELL = re.compile(r"\s*(!|%%|%cd|%run)")


class _Copying(StringIO):
    """Passes on what is printed, and keeps the start of it for the page."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._stream = stream

    def write(self, text: str) -> int:
        super().write(text[: max(0, _MOST_PRINTED - self.tell())])
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def record(file: File, arguments: Sequence[str], backward_pass: int) -> RecordedProgram:
    """This changes the whole process: its folder, its `__main__` and its `sys.argv`."""
    name = str(file.path.absolute())
    lines = file.text.removesuffix("\n").split("\n")
    linecache.cache[name] = len(file.text), None, [f"{line}\n" for line in lines], name
    try:
        from tapewalk.capture.session import CaptureSession
    except ModuleNotFoundError as error:
        message = f"{file.path.name} needs PyTorch, and {sys.executable} has no {error.name}."
        hint = "Install Tapewalk in the environment that runs your code, or: pip install torch"
        return RecordedProgram(file.text, TapewalkError("unsupported", message, hint))

    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = name
    sys.argv, sys.path[:0] = [str(file.path), *arguments], [os.path.dirname(name)]
    if file.cells is not None:
        os.chdir(sys.path[0])
        vars(main)["display"] = print
    session, printed = CaptureSession(name, backward_pass, stops=True), _Copying(sys.stdout)
    skipped: list[int] = []
    try:
        with suppress(SystemExit), redirect_stdout(printed), session.listening():
            for code in _compiled(file, name, skipped):
                exec(code, vars(main))
    except Exception as error:
        _print_users_part(error)
    outcome: Run | TapewalkError
    try:
        outcome = session.run()
        outcome.printed = printed.getvalue()
    except TapewalkError as error:
        outcome = error
    if skipped:
        _say_skipped(outcome, skipped, lines)
    return RecordedProgram(session.sources.text, outcome)


def _compiled(file: File, name: str, skipped: list[int]) -> Iterator[CodeType]:
    """A cell is compiled when its turn comes, so a broken one after the pass does no harm."""
    if file.cells is None:
        yield compile(file.text, name, "exec", dont_inherit=True)
    first = 0
    for cell in file.cells or ():
        lines = [""] * first + cell.split("\n")
        if cell.startswith("%%") and not _PYTHON_CELL.match(cell):
            skipped.append(first + 1)
        else:
            yield _without_commands(lines, name, skipped)
        first = len(lines) + 1


def _without_commands(lines: list[str], name: str, skipped: list[int]) -> CodeType:
    """Only a line that Python refuses is taken for a command, so none inside a string is."""
    while True:
        try:
            return compile("\n".join(lines), name, "exec", dont_inherit=True)
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
            if not (command := _COMMAND.match(lines[at])):
                raise
        if _TIMED.match(lines[at]):
            lines[at] = lines[at].replace("%time ", "if 1: ", 1)  # as long, so that spans hold
            continue
        if _SHELL.match(lines[at]) and not _PYTHON_CELL.match(lines[at]):
            skipped.append(at + 1)
        last = at
        while lines[last].endswith("\\") and last + 1 < len(lines):
            last += 1
        lines[at : last + 1] = [f"{command[1]}pass", *[""] * (last - at)]


def _say_skipped(outcome: Run | TapewalkError, numbers: list[int], lines: list[str]) -> None:
    first = lines[numbers[0] - 1].strip()[:60]
    more = f" and {len(numbers) - 1} more" if numbers[1:] else ""
    message = (
        f"Notebook commands were not run: `{first}` on line {numbers[0]}{more}. "
        "If one fetches or writes a file, run it once yourself."
    )
    if isinstance(outcome, Run):
        outcome.notes.append({"code": "passed_over", "message": message})
    elif isinstance(outcome, RunError):
        outcome.hint = outcome.hint or message


def _print_users_part(error: Exception) -> None:
    """Python's own traceback, without our frames."""
    ours = os.path.dirname(os.path.dirname(__file__)) + os.sep
    report = traceback.TracebackException.from_exception(error)
    frames = dropwhile(lambda frame: "contextlib" in frame.filename, report.stack)
    report.stack[:] = [frame for frame in frames if not frame.filename.startswith(ours)]
    report.print()
