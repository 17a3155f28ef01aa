"""Typed text as a program."""

from tapewalk.language.reader import read
from tapewalk.language.run import run
from tapewalk.limits import Limits
from tapewalk.runs.run import Options, Run


class TypedProgram:
    def __init__(self, text: str, limits: Limits) -> None:
        self.text = text
        self._source, self._limits = read(text, limits), limits

    def run(self, options: Options) -> Run:
        return run(self._source, options)

    def with_text(self, text: str) -> "TypedProgram":
        return TypedProgram(text, self._limits)
