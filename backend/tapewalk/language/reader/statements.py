"""Habits that concern a whole statement: `;`, `f(x) = …`, `print x` and the decimal comma."""

import re
from dataclasses import replace
from itertools import pairwise

from tapewalk.language.reader.tokens import (
    BLOCK_WORDS,
    LogicalLine,
    ReadError,
    Statement,
    Token,
    added,
    as_typed,
    outside_brackets,
)

_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "**=")


def plain_statements(
    lines: list[LogicalLine], levels: list[int], is_python: bool
) -> list[Statement]:
    statements = []
    call: list[Token] = []
    for line, level in zip(lines, levels, strict=True):
        for typed in _split_at_semicolons(line.tokens):
            _refuse_decimal_comma(typed, is_python)
            tokens = _with_print_called(typed) if is_python else typed
            call = _defined_call(tokens)
            statements.append(Statement(level, _as_def(call, tokens) if call else tokens))
    if call and statements[-1].level == 0:
        statements.append(Statement(0, [replace(token, typed="") for token in call]))
    return statements


def _split_at_semicolons(tokens: list[Token]) -> list[list[Token]]:
    """After `if c:` and the like, the rest of the line is that block's body and stays whole."""
    pieces = []
    start = 0
    for index in outside_brackets(tokens, ";"):
        if tokens[start].text in BLOCK_WORDS:
            break
        pieces.append(tokens[start:index])
        start = index + 1
    return [piece for piece in (*pieces, tokens[start:]) if piece]


def _with_print_called(tokens: list[Token]) -> list[Token]:
    """`print "loss", x`, as tutorials from the time of Python 2 have it."""
    if tokens[0].text != "print" or len(tokens) < 2 or not tokens[1].starts_value:
        return tokens
    return [tokens[0], added("(", tokens[1].start), *tokens[1:], added(")", tokens[-1].end)]


def _defined_call(tokens: list[Token]) -> list[Token]:
    """The `f(x, y)` of `f(x, y) = …`, or nothing for any other statement."""
    if len(tokens) < 5 or tokens[0].kind != "name" or tokens[1].text != "(":
        return []
    equals = next(outside_brackets(tokens, "="), 0)
    if not equals or tokens[equals - 1].text != ")":
        return []
    inside = tokens[2 : equals - 1]
    names = all(token.kind == "name" for token in inside[::2])
    commas = all(token.text == "," for token in inside[1::2])
    return tokens[:equals] if names and commas and equals + 1 < len(tokens) else []


def _as_def(call: list[Token], tokens: list[Token]) -> list[Token]:
    name, *parameters = call
    equals, first, *rest = tokens[len(call) :]
    return [
        added("def", name.start, "keyword"),
        replace(name, spaced=True),
        *parameters,
        replace(equals, text=":"),
        added("return", first.start, "keyword", spaced=True),
        replace(first, spaced=True),
        *rest,
    ]


def _refuse_decimal_comma(tokens: list[Token], is_python: bool) -> None:
    if len(tokens) < 5 or tokens[0].kind != "name" or tokens[1].text not in _ASSIGNMENTS:
        return
    commas = list(outside_brackets(tokens, ","))
    if not commas or not all(_between_digits(tokens[at - 1 : at + 2]) for at in commas):
        return
    number = tokens[commas[0] - 1 : commas[-1] + 2]
    typed = as_typed(number)
    if is_python and not re.search(r"^0,|,0[0-9]", typed):  # a shape, as in `size = 3,4`
        return
    thousands = re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?", typed)
    if len(commas) > 1 and not thousands:
        return
    readings = [typed.replace(",", ".")] if len(commas) == 1 and "." not in typed else []
    readings += [typed.replace(",", "")] if thousands else []
    if readings:
        raise ReadError.at(
            number,
            f"The comma in `{typed}` makes separate numbers, not one.",
            f"Write `{'` or `'.join(readings)}` for one number, "
            f"or `[{typed.replace(',', ', ')}]` for an array.",
        )


def _between_digits(three: list[Token]) -> bool:
    return (
        len(three) == 3
        and three[0].kind == three[2].kind == "number"
        and all(left.end == right.start for left, right in pairwise(three))
    )
