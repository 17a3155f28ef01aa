"""What the users of runs know about a program."""

from collections.abc import Mapping
from typing import Protocol

from tapewalk.engine.values import Value
from tapewalk.runs.run import Options, Run


class Program(Protocol):
    @property
    def text(self) -> str: ...

    def run(self, options: Options) -> Run:
        """Raises `RunError` if the program fails once it has started."""


class EditableProgram(Program, Protocol):
    """Typed text, which can be changed and run again."""

    def with_text(self, text: str) -> "EditableProgram": ...

    def names_in(self, formula: str) -> set[str]:
        """The names that it reads, built-in ones too."""

    def evaluate(self, formula: str, names: Mapping[str, Value]) -> Value:
        """Its value, when each of `names` stands for those numbers."""
