"""The one place that picks how a request's program is run."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import cast

import tapewalk.libraries  # noqa: F401  (it fills the language's namespaces)
from tapewalk.errors import TapewalkError
from tapewalk.ipynb import looks_like_notebook
from tapewalk.language.program import TypedProgram
from tapewalk.limits import Limits
from tapewalk.runs.program import EditableProgram, Program

_given: ContextVar[Program | None] = ContextVar("program", default=None)


def read(text: str, limits: Limits) -> EditableProgram:
    if looks_like_notebook(text):  # it would run as a dict, and give no word of its cells
        hint = "Send only its code cells, or open the file in the page or with `tapewalk`."
        raise TapewalkError("syntax", "This is a whole notebook file, and not a program.", hint)
    return cast(EditableProgram, _given.get() or TypedProgram(text, limits))


@contextmanager
def reading_as(program: Program) -> Iterator[None]:
    """Inside, a job is about this program. Only those that never edit its text may be called."""
    token = _given.set(program)
    try:
        yield
    finally:
        _given.reset(token)
