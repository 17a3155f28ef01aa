"""Text to tokens.

Python's own tokenizer stops at `3x` and `x²`, and changes from one version to the next.
"""

import keyword
import re

from tapewalk.language.reader import characters, literals, strings
from tapewalk.language.reader.characters import INVISIBLE, SUBSCRIPTS, SUPERSCRIPTS, TRANSPOSE
from tapewalk.language.reader.commands import command_at
from tapewalk.language.reader.pasted import Margin
from tapewalk.language.reader.tokens import (
    CLOSER_OF,
    CLOSERS,
    Field,
    Kind,
    LogicalLine,
    ReadError,
    Token,
    added,
    as_read,
)
from tapewalk.limits import Limits

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_NAME_CHARACTER = rf"(?:[^\W{SUPERSCRIPTS}{TRANSPOSE}]|[\u0300-\u036f])"
_TOKEN = re.compile(
    rf"""(?P<gap>(?:[ \t{INVISIBLE}`]+|\#[^\r\n]*)*+)(?:
      (?P<string>(?i:[rf]|rf|fr|u|b|br|rb)?(?:\"\"\"|'''|["'])|[“”‘＂＇])
    | (?P<name>(?![0-9]){_NAME_CHARACTER}+)
    | (?P<number>0[xX](?:_?[0-9a-fA-F])+\b|0[bB](?:_?[01])+\b|0[oO](?:_?[0-7])+\b
        |(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?(?:[jJ](?![A-Za-z_0-9]))?)
    | (?P<symbol>\.\.\.|->|(?:\*\*|//|<<|>>|[-+*/%@&|^<>=:])=?|!=|[~.,;≤≥≠])
    | (?P<bracket>[()\[\]{{}}])
    | (?P<newline>\r\n?|\n)
    | (?P<joined>\\[ \t]*(?:\r\n?|\n))
    | (?P<superscript>[{SUPERSCRIPTS}]+)
    | (?P<transpose>[{TRANSPOSE}])
    | (?P<infinity>∞)
    | (?P<end>\Z)
    | (?P<stray>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_FIELD_END = re.compile(r" *+(= *+)?(?:!([rsa]))?(?=[:}])")
_LEADING_ZEROS = re.compile(r"^[0_]+(?=[0-9][0-9_]*$)")
_ODD_SPACE = re.compile(f"[{characters.ODD_SPACES}]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_KEYWORDS = frozenset(keyword.kwlist) - {"True", "False", "None"}


class Scanner:
    def __init__(self, text: str, limits: Limits) -> None:
        self._typed = text
        self._plain = characters.plain_characters(text)
        self._limits = limits
        self._position = 0
        self._open: list[Token] = []
        self._margin = Margin(self._plain)
        self.remarks = self._margin.remarks

    def lines(self) -> list[LogicalLine]:
        if broken := _SURROGATE.search(self._typed):
            raise characters.stray_character(self._typed, broken.start())
        lines = []
        while self._position < len(self._plain):
            start = self._position = self._margin.skip(self._position, in_brackets=False)
            tokens = self._command(start)
            while self._scan(tokens):
                pass
            if tokens:
                indent = self._plain[start : tokens[0].start]
                lines.append(LogicalLine(re.sub(r"[^ \t]", "", indent), tokens))
        if lines and lines[0].indent:
            first = lines[0].tokens[0]
            self.remarks["Read without the indentation that it starts with."] = (
                first.start,
                first.end,
            )
        return lines

    def _command(self, line_start: int) -> list[Token]:
        """A notebook's command is a `pass` that stands where the command was typed."""
        if not (found := command_at(self._plain, line_start)):
            return []
        start, self._position, statement_follows = found
        tokens = [Token("keyword", "pass", "pass", start, self._position)]
        return tokens + [Token("symbol", ";", ";", start, self._position)] * statement_follows

    def _scan(self, tokens: list[Token]) -> bool:
        """Add the next token. False at the end of a logical line."""
        match = _TOKEN.match(self._plain, self._position)
        assert match
        assert match.lastgroup
        group = match.lastgroup
        start, end = match.span(group)
        spaced = start > self._position or (bool(tokens) and start > tokens[-1].end)
        if spaced and self._plain is not self._typed:
            self._remark_on_spaces(self._position, start)
        self._position = end
        text = match.group(group)
        kind: Kind = "symbol"
        if group == "name":
            text = text if text.isascii() else self._unusual_name(text, start)
            kind = "keyword" if text in _KEYWORDS else "name"
        elif group == "symbol":
            text = characters.SPELLINGS.get(text, text)
        elif group == "number":
            kind, text = "number", _LEADING_ZEROS.sub("", text) if text[0] == "0" else text
        elif group == "infinity":
            kind, text = "name", "inf"
        elif group != "bracket":
            return self._scan_other(group, tokens, start, spaced)
        elif text == "[" and self._array(tokens, start, spaced):
            return True
        token = Token(kind, text, self._typed[start:end], start, end, spaced)
        if group == "bracket":
            self._bracket(token)
        tokens.append(token)
        return True

    def _array(self, tokens: list[Token], start: int, spaced: bool) -> bool:
        """Only as the whole value of `x = […]` or the first argument of `f([…])`."""
        opens = [
            token.text for token in tokens[-1:] if len(tokens) > 1 and tokens[-2].kind == "name"
        ]
        if opens != ["("] and (opens != ["="] or len(tokens) > 2):
            return False
        deepest = self._limits.max_bracket_depth - len(self._open)
        if not (found := literals.array_at(self._typed, start, deepest)):
            return False
        numbers, self._position = found
        text = self._typed[start : self._position]
        tokens.append(Token("array", text, text, start, self._position, spaced, numbers=numbers))
        return True

    def _scan_other(self, group: str, tokens: list[Token], start: int, spaced: bool) -> bool:
        if group == "string":
            self._string(tokens, start, spaced)
        elif group == "superscript":
            self._superscript(tokens, start)
        elif group == "transpose":
            typed = self._typed[start]
            tokens += [added(".", start), Token("name", "T", typed, start, start + 1)]
        elif group == "stray":
            raise characters.stray_character(self._plain, start)
        elif group == "end" and self._open:
            opener = self._open[-1]
            closer = CLOSER_OF[opener.text]
            raise ReadError.at(
                [opener], f"This `{opener.text}` is never closed.", f"Add the missing `{closer}`."
            )
        elif group == "joined" or self._open:
            self._position = self._margin.skip(self._position, in_brackets=True)
        else:
            return False
        return True

    def _remark_on_spaces(self, start: int, end: int) -> None:
        odd = _ODD_SPACE.search(self._typed, start, end)
        if odd and "#" not in self._plain[start : odd.start()]:
            self.remarks.setdefault("Read no-break and wide spaces as plain spaces.", odd.span())

    def _unusual_name(self, text: str, start: int) -> str:
        for offset, character in enumerate(text):
            allowed = ("_" * bool(offset) + character).isidentifier()
            if not allowed and not (offset and character in SUBSCRIPTS):
                raise characters.stray_character(self._typed, start + offset)
        return characters.ordinary_form(text)

    def _bracket(self, token: Token) -> None:
        if token.text not in CLOSERS:
            self._open.append(token)
            if len(self._open) > self._limits.max_bracket_depth:
                error = ReadError.at([token], "", None)
                error.reason = self._limits.exceeded(
                    "max_bracket_depth",
                    "Brackets are nested too deeply here.",
                    "Give an inner part a name on a line of its own.",
                )
                raise error
        elif not self._open:
            raise ReadError.at(
                [token],
                f"This `{token.text}` closes nothing.",
                "Delete it, or add its opening one.",
            )
        elif CLOSER_OF[opener := self._open.pop().text] != token.text:
            raise ReadError.at(
                [token],
                f"This `{token.text}` does not match the `{opener}` that is still open.",
                f"Close that one first, with `{CLOSER_OF[opener]}`.",
            )

    def _superscript(self, tokens: list[Token], start: int) -> None:
        end = self._position
        exponent = [added("**", start)]
        for piece in re.finditer(r"[0-9]+|.", characters.ordinary_form(self._typed[start:end])):
            text = piece.group()
            kind: Kind = "number" if text.isdigit() else "name" if text.isalpha() else "symbol"
            first, last = start + piece.start(), start + piece.end()
            token = Token(kind, _LEADING_ZEROS.sub("", text), self._typed[first:last], first, last)
            if text in "()":
                raise ReadError(
                    start,
                    end,
                    "A superscript in brackets may be a label or a power.",
                    "Write a label into the name, as in `W1`, and a power as `x^(n + 1)`.",
                )
            exponent.append(token)
        if not re.fullmatch(r"\*\*[-+]?(?:[0-9]+|[a-z])", as_read(exponent)):
            exponent = [exponent[0], added("(", start), *exponent[1:], added(")", end)]
        for token in exponent:
            token.raised = True
        tokens += exponent

    def _string(self, tokens: list[Token], start: int, spaced: bool) -> None:
        opening = strings.Opening.of(self._plain, start, self._position)
        follows_value = tokens and tokens[-1].ends_value and tokens[-1].kind != "string"
        if opening.quote == "'" and follows_value and not spaced:
            raise strings.prime_error(start)
        parts = self._string_parts(opening, in_spec=False)
        if tokens and tokens[-1].parts is not None:  # "a" "b" is one string
            token = tokens[-1]
            assert token.parts is not None
            token.parts += parts
        else:
            token = Token("string", '""', "", start, start, spaced, parts)
            tokens.append(token)
        token.end = self._position
        token.typed = self._typed[token.start : min(token.end, token.start + 200)]
        if opening.formatted:
            token.text = 'f""'

    def _string_parts(self, opening: strings.Opening, *, in_spec: bool) -> list[str | Field]:
        parts: list[str | Field] = []
        while True:
            text, stop, self._position = opening.literal(self._typed, self._position, in_spec)
            parts.append(text)
            if stop != "{":
                return parts
            parts += self._field(opening)

    def _field(self, opening: strings.Opening) -> list[str | Field]:
        start = self._position
        self._bracket(Token("symbol", "{", "{", start - 1, start))
        depth = len(self._open)
        tokens: list[Token] = []
        while len(self._open) > depth or not (end := _FIELD_END.match(self._plain, self._position)):
            self._scan(tokens)
            if len(self._open) < depth:
                raise opening.broken_field(start - 1)
        if not tokens:
            raise opening.broken_field(start - 1)
        self._position = end.end() + 1
        has_spec = self._plain[end.end()] == ":"
        spec = self._string_parts(opening, in_spec=True) if has_spec else []
        self._open.pop()
        label = self._typed[start : end.end(1)] if end.group(1) else ""
        conversion = end.group(2) or ("r" if label and not has_spec else "")
        return [label, Field(tokens, conversion, spec)]
