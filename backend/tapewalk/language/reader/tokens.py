"""Tokens, the lines that they form, and the error that points at them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from tapewalk.errors import ErrorCode, TapewalkError

Kind: TypeAlias = Literal["name", "keyword", "number", "string", "array", "symbol"]

CLOSER_OF = {"(": ")", "[": "]", "{": "}"}
CLOSERS = frozenset(CLOSER_OF.values())
SIGNS = ("+", "-")
BLOCK_WORDS = (
    *("if", "elif", "else", "for", "while", "def", "with"),
    *("class", "try", "except", "finally"),
)
_LONGEST_QUOTE = 120


@dataclass(slots=True)
class Token:
    """`text` is plain Python. `typed` is what stands at `start:end`, or "" if we added it."""

    kind: Kind
    text: str
    typed: str
    start: int
    end: int
    spaced: bool = False
    parts: list[str | Field] | None = None
    """The contents of a string."""
    raised: bool = False
    """Whether it belongs to a superscript."""
    numbers: list[Any] | None = None
    """The contents of an array."""

    @property
    def starts_value(self) -> bool:
        return self.kind in ("name", "number", "string", "array")

    @property
    def ends_value(self) -> bool:
        return self.starts_value or self.text in CLOSERS


@dataclass(slots=True)
class Field:
    """`{tokens!conversion:spec}` in an f-string."""

    tokens: list[Token]
    conversion: str
    spec: list[str | Field]


class LogicalLine(NamedTuple):
    """A logical line: brackets and backslashes have joined the lines of text."""

    indent: str
    tokens: list[Token]


class Statement(NamedTuple):
    level: int
    tokens: list[Token]


class ReadError(Exception):
    """An error whose line and column are still to be worked out."""

    def __init__(
        self, start: int, end: int, message: str, hint: str | None, code: ErrorCode = "syntax"
    ) -> None:
        self.start = start
        self.end = end
        self.reason = TapewalkError(code, message, hint)

    @classmethod
    def at(
        cls, tokens: Sequence[Token], message: str, hint: str | None, code: ErrorCode = "syntax"
    ) -> ReadError:
        return cls(tokens[0].start, tokens[-1].end, message, hint, code)


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def added(text: str, at: int, kind: Kind = "symbol", *, spaced: bool = False) -> Token:
    return Token(kind, text, "", at, at, spaced)


def partners(tokens: Sequence[Token]) -> dict[int, int]:
    """For the index of each bracket, the index of the one that matches it."""
    found: dict[int, int] = {}
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token.text in CLOSER_OF:
            opened.append(index)
        elif token.text in CLOSERS:
            found[index] = opened.pop()
            found[found[index]] = index
    return found


def outside_brackets(tokens: Sequence[Token], text: str) -> Iterator[int]:
    """The indices at which `text` stands in no bracket."""
    depth = 0
    for index, token in enumerate(tokens):
        if token.text in CLOSER_OF:
            depth += 1
        elif token.text in CLOSERS:
            depth -= 1
        elif depth == 0 and token.text == text:
            yield index


def value_end(tokens: Sequence[Token], start: int) -> int:
    """Where the value that begins at `start` ends, with its calls, indices and attributes."""
    partner = partners(tokens)
    end = partner.get(start, start) + 1
    while end < len(tokens):
        if tokens[end].text in ("(", "["):
            end = partner[end] + 1
        elif tokens[end].text == ".":
            end += 2
        else:
            break
    return end


def as_typed(tokens: Sequence[Token]) -> str:
    return shorten("".join(" " * token.spaced + token.typed for token in tokens))


def as_read(tokens: Sequence[Token]) -> str:
    return shorten("".join(map(_reading, tokens)))


def _reading(token: Token) -> str:
    space = " " * (token.spaced and token.text != ":")
    return space + (token.typed if token.kind == "string" else token.text)


def shorten(code: str) -> str:
    """Code on one line, short enough to quote in a message."""
    code = " ".join(code.split())
    return code if len(code) <= _LONGEST_QUOTE else code[:_LONGEST_QUOTE] + "…"
