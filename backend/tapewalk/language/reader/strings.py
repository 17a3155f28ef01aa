"""The literal text of strings, which is never rewritten."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass
from functools import cache

from tapewalk.language.reader.tokens import ReadError

# Word processors curl quotes, and not always the right way round.
_CLOSING_QUOTES = {"“": "[”“]", "”": "[”“]", "‘": "[’‘]"}
_ESCAPE = (
    r"""\\(?:[0-3][0-7]{2}|[0-7]{1,2}|x\w{0,2}|u\w{0,4}|U\w{0,8}|N\{[\w -]*\}|[\\'"abfnrtv])"""
)


@dataclass(frozen=True)
class Opening:
    """How a string begins: its prefix and its quote."""

    start: int
    quote: str
    raw: bool
    formatted: bool

    @classmethod
    def of(cls, text: str, start: int, end: int) -> Opening:
        opening = text[start:end].lower()
        if "b" in opening:
            raise ReadError(
                start, end, "A program has no use for bytes.", "Remove the `b`.", "unsupported"
            )
        return cls(start, opening.lstrip("rfu"), "r" in opening, "f" in opening)

    def literal(self, text: str, position: int, in_spec: bool) -> tuple[str, str, int]:
        """The characters up to the next field or the end, what stopped them, and what follows."""
        pieces = []
        for match in _specials(self.quote, self.raw, self.formatted, in_spec).finditer(
            text, position
        ):
            pieces.append(text[position : match.start()])
            position = match.end()
            special = match.group()
            if match.lastgroup == "quote" and in_spec:
                raise self.broken_field(match.start())
            if match.lastgroup == "brace" and special == "}" and not in_spec:
                raise self.broken_field(match.start())
            if match.lastgroup in ("quote", "brace"):
                return "".join(pieces), special, position
            if match.lastgroup == "newline":
                if len(self.quote) == 1:
                    break
                pieces.append("\n")
            elif match.lastgroup == "escape":
                pieces.append(_unescape(special, match.start()))
            elif match.lastgroup == "doubled":
                pieces.append(special[0])
            elif self.raw:
                pieces.append(special)
        if self.formatted and self.quote == "'" and text.startswith("(", self.start + 2):
            raise prime_error(self.start + 1)
        raise ReadError(
            self.start,
            self.start + 1,
            "This text in quotes is never closed.",
            f"End it with {self.quote}.",
        )

    def broken_field(self, at: int) -> ReadError:
        return ReadError(
            at,
            at + 1,
            "In an f-string, each { needs a value and then a }.",
            'Write it like f"y = {y:.3f}". To print a brace, double it.',
        )


def prime_error(at: int) -> ReadError:
    return ReadError(
        at,
        at + 1,
        "A prime (') starts text in quotes here, not a derivative or a transpose.",
        "Write `grad(f)(x)` or `grad(y, x)` for a derivative, and `A.T` for a transpose.",
    )


@cache
def _specials(quote: str, raw: bool, formatted: bool, in_spec: bool) -> re.Pattern[str]:
    choices = [f"(?P<quote>{_CLOSING_QUOTES.get(quote, quote)})", r"(?P<newline>\r\n?|\n)"]
    if raw:
        choices.append(r"""\\(?:\r\n|[\\'"\r\n])""")
    else:
        choices += [f"(?P<escape>{_ESCAPE})", r"\\(?:\r\n?|\n)"]
    if formatted and not in_spec:
        choices.append(r"(?P<doubled>\{\{|\}\})")
    if formatted:
        choices.append(r"(?P<brace>[{}])")
    return re.compile("|".join(choices), re.ASCII)


def _unescape(escape: str, at: int) -> str:
    try:
        character = codecs.decode(escape, "unicode_escape")
        character.encode()  # half of a surrogate pair cannot be sent in a reply
    except UnicodeError:
        raise ReadError(
            at,
            at + len(escape),
            f"`{escape[:12]}` stands for no character.",
            "To print a backslash, double it.",
        ) from None
    return character
