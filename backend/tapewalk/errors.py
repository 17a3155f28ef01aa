"""The one kind of error that a user ever sees."""

from typing import Literal, TypeAlias

from tapewalk.schema.common import Span

ErrorCode: TypeAlias = Literal[
    "bad_request",
    "syntax",
    "unsupported",
    "missing_input",
    "unknown_name",
    "type",
    "shape",
    "index",
    "math",
    "missing_rule",
    "duplicate_rule",
    "limit",
    "busy",
]


class TapewalkError(Exception):
    """What is wrong, in a student's words, and where one exists a hint on what to type.

    `details` are further fields of the API's error object, such as `names` or `limit`.
    """

    def __init__(
        self,
        code: ErrorCode,
        message: str,
        hint: str | None = None,
        span: Span | None = None,
        **details: object,
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.hint = hint
        self.span = span
        self.details = details

    def __str__(self) -> str:
        return f"{self.message} {self.hint}" if self.hint else self.message
