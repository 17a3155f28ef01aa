"""What is wrong with a line that Python cannot parse, in a student's words."""

from collections.abc import Iterator
from itertools import pairwise

from tapewalk.language.reader.characters import latex_error
from tapewalk.language.reader.indentation import missing_colon
from tapewalk.language.reader.products import FunctionNames
from tapewalk.language.reader.tokens import (
    BLOCK_WORDS,
    CLOSERS,
    LogicalLine,
    ReadError,
    Token,
    as_typed,
    outside_brackets,
    value_end,
    words,
)
from tapewalk.language.spelling import did_you_mean, mend_in

_FIRST_WORDS = (*BLOCK_WORDS, "return", "import", "from", "assert", "global")
_NEEDS_RIGHT_SIDE = words("+ - * / ** @ % // = == != < > <= >= += -= *= /= and or not")
_DECLARATIONS = words("let var const float double int")
_NEVER_FIRST = _NEEDS_RIGHT_SIDE - {"+", "-", "not"}

# Two symbols in a row, as other languages write them: what they are, and what to type.
_FOREIGN_PAIRS = {
    ("&", "&"): "Write `and`, or `&` between masks.",
    ("|", "|"): "Write `or`, or `|` between masks.",
    (".", "*"): "Write `*`, which works element by element. `@` is the matrix product.",
    (".", "/"): "Write `/`, which works element by element.",
    (".", "**"): "Write `^`, which works element by element.",
    ("=", ">"): "Write `>=` to compare, or `lambda x: …` for a function.",
    ("=", "<"): "Write `<=`.",
    ("<", ">"): "Write `!=`.",
    ("~", "="): "Write `!=`.",
    ("==", "="): "Write `==`.",
    ("else", "if"): "Write `elif`.",
}
# A phrase of Python's message, then our message and hint.
_REWORDINGS = [
    (
        "positional argument follows",
        "An argument without a name comes after one with a name.",
        "Put the named ones last, as in `sum(x, axis=0)`.",
    ),
    (
        "default argument follows|without a default follows",
        "A parameter without a default comes after one with a default.",
        "Put those with defaults last, as in `def f(x, n=2):`.",
    ),
    (
        "expected 'else'",
        "This `if` inside a formula has no `else`.",
        "Write `a if condition else b`.",
    ),
    (
        "Generator expression must be",
        "This `for` needs brackets of its own, since other arguments follow or precede it.",
        "Write it as a list: `[x * k for k in range(3)]`.",
    ),
    (
        "integer string conversion",
        "This number has too many digits.",
        "Write a large number with an exponent, as in `1e300`.",
    ),
    (
        "cannot assign|illegal expression for augmented|cannot contain assignment",
        "Only a name, or an element such as `x[0]`, can stand left of `=`.",
        "Write `y = x + 1` to give a value, `f(x) = x + 1` for a function, or `==` to compare.",
    ),
]


def refuse_foreign_symbols(tokens: list[Token]) -> None:
    """Mistakes that Python would parse, as something that nobody meant."""
    for index, (before, token) in enumerate(pairwise(tokens)):
        if token.text == "{":
            power = before.text == "**" and tokens[index - 1].ends_value
            if power or before.text.endswith("_"):
                raise latex_error(before.start, token.end, as_typed(tokens))
        elif token.text in ("<<", ">>", "<<=", ">>="):
            raise ReadError.at(
                [token],
                f"`{token.text}` shifts bits, which has no derivative.",
                "Multiply or divide by a power of 2, as in `x * 2^n`.",
                "unsupported",
            )


def explain_syntax_error(
    tokens: list[Token], culprit: Token, complaint: str, functions: FunctionNames
) -> ReadError:
    """`culprit` is the token at which Python gave up, and `complaint` is what it said."""
    for find in (_foreign_line, _bars, _foreign_pairs, _keyword_as_name, _several_assignments):
        for error in find(tokens):
            return error
    for error in _missing_operator(tokens, functions):
        return error
    for phrases, message, hint in _REWORDINGS:
        if any(phrase in complaint for phrase in phrases.split("|")):
            return ReadError.at([culprit], message, hint)
    for find in (_broken_header, _missing_operand):
        for error in find(tokens):
            return error
    return ReadError.at(
        [culprit],
        f"`{as_typed([culprit]) or culprit.text}` was not expected here.",
        "Look for a missing operator, comma or bracket just before it.",
    )


def _foreign_line(tokens: list[Token]) -> Iterator[ReadError]:
    first = tokens[0].text
    if first == "//" or [token.text for token in tokens[:2]] == ["/", "*"]:
        yield ReadError.at(tokens, "A comment starts with #.", "Start the line with #.")
    if first in _DECLARATIONS and len(tokens) > 2 and tokens[2].text == "=":
        yield ReadError.at(
            tokens[:1], "A name needs no declaration.", f"Write `{as_typed(tokens[1:])}`."
        )
    if first == "function":
        yield ReadError.at(
            tokens, "A function starts with `def`.", "Write `def f(x):`, or `f(x) = x^2`."
        )
    semicolons = [token for token in tokens if token.text == ";"]
    if len(semicolons) > len(list(outside_brackets(tokens, ";"))):
        yield ReadError.at(
            semicolons[:1],
            "Inside brackets, items are parted by commas, not by `;`.",
            "Write a matrix as a list of rows: `[[a, b], [c, d]]`.",
        )


def _bars(tokens: list[Token]) -> Iterator[ReadError]:
    bars = [index for index, token in enumerate(tokens) if token.text == "|"]
    for opener, closer in pairwise(bars):
        before = tokens[opener - 1]
        if opener and before.ends_value and before.kind != "number":
            continue
        if closer > opener + 1:
            yield ReadError.at(
                tokens[opener : closer + 1],
                "Bars do not mean an absolute value in a program.",
                f"Write `abs({as_typed(tokens[opener + 1 : closer])})`.",
            )
        end = next((bar for bar in bars if bar > closer), closer)
        yield ReadError.at(
            tokens[opener : end + 2],
            "Bars do not mean a norm in a program.",
            f"Write `norm({as_typed(tokens[closer + 1 : end])})`, or `abs(…)` for single bars.",
        )


def _foreign_pairs(tokens: list[Token]) -> Iterator[ReadError]:
    for pair in pairwise(tokens):
        if (pair[0].text, pair[1].text) == ("grad_fn", "="):
            message = "PyTorch prints `grad_fn=<…>` with a tensor, and it is no argument."
            yield ReadError.at(pair, message, "Delete it, and keep the numbers.")
        if hint := _FOREIGN_PAIRS.get((pair[0].text, pair[1].text)):
            yield ReadError.at(pair, f"`{as_typed(pair)}` is not part of this language.", hint)
    if len(tokens) == 3 and tokens[1].text == tokens[2].text and tokens[1].text in ("+", "-"):
        name, sign = tokens[0].text, tokens[1].text
        yield ReadError.at(
            tokens, f"`{sign}{sign}` is not part of this language.", f"Write `{name} {sign}= 1`."
        )
    if len(tokens) > 2 and tokens[1].text == ":=":
        yield ReadError.at(tokens[1:2], "A name gets its value with `=`.", "Remove the colon.")


def _keyword_as_name(tokens: list[Token]) -> Iterator[ReadError]:
    last_colon = max((index for index, t in enumerate(tokens) if t.text == ":"), default=-1)
    if tokens[0].text in BLOCK_WORDS and last_colon == len(tokens) - 1:
        last_colon = max((i for i, t in enumerate(tokens[:-1]) if t.text == ":"), default=-1)
    for index, (token, after) in enumerate(zip(tokens, [*tokens[1:], None], strict=True)):
        if token.kind != "keyword":
            continue
        assigned = after is not None and after.text == "="
        if token.text == "lambda" and (assigned or index > last_colon):
            yield ReadError.at(
                [token],
                "`lambda` starts a function, as in `lambda x: x^2`, so it cannot be a name.",
                "Call it `lam` or `λ`.",
            )
        if assigned and (index == 0 or not tokens[index - 1].ends_value):
            yield ReadError.at(
                [token],
                f"`{token.text}` is a word of the language, so it cannot be a name.",
                f"Call it `{token.text}_`.",
            )


def _several_assignments(tokens: list[Token]) -> Iterator[ReadError]:
    """`x = 2, y = 3`, as a worksheet has it."""
    names = [index - 1 for index in outside_brackets(tokens, "=")]
    if len(names) < 2 or names[0] != 0 or any(tokens[at].kind != "name" for at in names):
        return
    parts = [tokens[start:end] for start, end in pairwise([*names, len(tokens)])]
    parts = [part[:-1] if part[-1].typed in (",", "and", "") else part for part in parts]
    if all(len(part) > 2 and part[-1].ends_value for part in parts):
        yield ReadError.at(
            tokens,
            "Each assignment needs a line of its own, or a `;` before the next.",
            f"Write `{'; '.join(map(as_typed, parts))}`.",
        )


def _missing_operator(tokens: list[Token], functions: FunctionNames) -> Iterator[ReadError]:
    for index, (before, token) in enumerate(pairwise(tokens), start=1):
        if not (before.ends_value and token.starts_value):
            continue
        end = value_end(tokens, index)
        if before.text == "print":
            end = len(tokens)
        elif token.kind == "number" and end + 1 < len(tokens) and not tokens[end].typed:
            end = value_end(tokens, end + 1) if tokens[end].text == "*" else end
        right = as_typed(tokens[index:end])
        if before.text in functions or before.text == "print":
            yield ReadError.at(
                tokens[index - 1 : end],
                f"The argument of `{before.text}` goes in brackets.",
                f"Write `{before.text}({right})`.",
            )
        first = before.kind == "name" and (index == 1 or tokens[index - 2].text in (":", ";"))
        if first and (guess := did_you_mean(before.text, _FIRST_WORDS)):
            error = ReadError.at([before], f"`{before.text}` is not a word of Python.", guess)
            error.reason.details |= mend_in(guess)
            yield error
        left = "…" * (before.text in CLOSERS) + as_typed([before])
        call = f", `{left}({right})` for a call," if before.kind == "name" else ""
        yield ReadError.at(
            tokens[index - 1 : end],
            f"Something is missing between `{left}` and `{right}`.",
            f"Write `{left} * {right}` for a product{call} or put a comma between items. "
            "A line of words needs a # before it.",
        )


def _broken_header(tokens: list[Token]) -> Iterator[ReadError]:
    word = tokens[0].text
    if word not in BLOCK_WORDS:
        if tokens[-1].text == ":":
            yield ReadError.at(
                tokens,
                "Only a line that starts a block, with a word such as def, for or if, ends in `:`.",
                "Start it with one of those, or remove the colon.",
            )
        return
    colon = next(outside_brackets(tokens, ":"), None)
    for equals in outside_brackets(tokens[:colon], "="):
        if word in ("if", "elif", "while"):
            yield ReadError.at(
                [tokens[equals]], "A single `=` gives a value.", "Compare with `==`."
            )
    if word == "for" and not any(token.text == "in" for token in tokens):
        yield ReadError.at(tokens, "This `for` has no `in`.", "Write `for i in range(3):`.")
    if colon is None:
        yield missing_colon(LogicalLine("", tokens))
    if word == "def" and not any(token.text == "(" for token in tokens[2:3]):
        yield ReadError.at(tokens, "A `def` needs a name and brackets.", "Write `def f(x):`.")
    if word == "else" and colon != 1:
        yield ReadError.at(tokens, "`else` takes no condition.", "Write `elif` before a condition.")
    if word in ("else", "elif"):
        yield from _missing_operand(tokens)
        yield ReadError.at(
            tokens[:1],
            f"This `{word}` has no `if` to belong to.",
            "Indent it exactly as far as its `if`, straight after that block.",
        )


def _missing_operand(tokens: list[Token]) -> Iterator[ReadError]:
    if tokens[0].text in _NEVER_FIRST - {"@"}:
        yield ReadError.at(
            tokens[:1],
            f"`{tokens[0].typed or tokens[0].text}` has nothing on its left.",
            "To continue the line above, put the whole formula in brackets.",
        )
    for token, after in zip(tokens, [*tokens[1:], None], strict=True):
        if token.text in _NEEDS_RIGHT_SIDE and (
            after is None or after.text in _NEVER_FIRST or after.text in (*CLOSERS, ",", ":")
        ):
            yield ReadError.at(
                [token],
                f"`{token.typed or token.text}` has nothing on its right.",
                "Add a value after it. A formula that runs over several lines needs brackets.",
            )
