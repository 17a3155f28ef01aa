"""What the users of runs know about a program."""

from typing import Protocol

from tapewalk.runs.run import Options, Run


class Program(Protocol):
    @property
    def text(self) -> str: ...

    def run(self, options: Options) -> Run:
        """Raises `RunError` if the program fails once it has started."""


class EditableProgram(Program, Protocol):
    """Typed text, which can be changed and run again."""

    def with_text(self, text: str) -> "EditableProgram": ...
