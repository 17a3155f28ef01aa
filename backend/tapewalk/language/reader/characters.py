"""What the characters of slides, PDFs and East Asian keyboards stand for."""

import re
import unicodedata

from tapewalk.language.reader.tokens import ReadError, shorten

INVISIBLE = "\ufeff"
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈⁱʲᵏᵐⁿᵖᵗˣʸᶻ"
SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉"
TRANSPOSE = "ᵀ⊤"
ODD_SPACES = "\xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))

# Symbols that Python spells with other characters.
SPELLINGS = {"^": "**", "^=": "**=", "≤": "<=", "≥": ">=", "≠": "!="}

_LOOKALIKES = {
    "-": "−–—‐‑‒﹣",
    "*": "×·⋅∙∗•✕⨯⊙",
    "/": "÷∕⁄",
    "^": "ˆ",
    ",": "、",
    " ": ODD_SPACES + "\f",
    "\n": "\v\x85\u2028\u2029",
    INVISIBLE: "\xad\u200b\u200c\u200d\u200e\u200f\u2060\u2061",
}
# Quotes and the backslash are left out: inside a string they must stay what they are.
_FULL_WIDTH = {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F) if chr(code) not in "\"'\\"}
_PLAIN = _FULL_WIDTH | {ord(odd): plain for plain, odds in _LOOKALIKES.items() for odd in odds}

_INSTEAD = {
    "√": "Write `sqrt(x)`.",
    "∛": "Write `cbrt(x)`.",
    "∑": "Write `sum(x)`.",
    "∏": "Write `prod(x)`.",
    "∂∇′’": "Write `grad(y, x)` for a derivative. The output's gradient is found without asking.",
    "‖∥": "Write `norm(x)`.",
    "∣": "Write `abs(x)`.",
    "⌊⌋": "Write `floor(x)`.",
    "⌈⌉": "Write `ceil(x)`.",
    "°": "Angles are in radians: write `30 * pi / 180`.",
    "←≈≔": "Write `=` to give a name a value.",
    "½⅓⅔¼¾": "Write a fraction as `(1/2)`.",
    "…⋯": "Write out every term, or use `sum(… for i in range(n))`.",
    "\0\ufffd": "The file is probably not UTF-8. Save it with that encoding.",
    "?": "Write a choice as `a if condition else b`.",
    "!": "Write `not` for negation and `!=` for unequal. There is no factorial.",
}
_LATEX = re.compile(r"\\[A-Za-z(\[]|\$")
_LATEX_TO_PLAIN = [
    (r"\$|\\left|\\right|\\[,;!()\[\]]", ""),
    (r"\\cdot|\\times", "*"),
    (r"_\{(\w+)\}", r"_\1"),
    (r"\\[dt]?frac\{((?:[^{}]|\{[^{}]*\})*)\}", r"(\1)/"),
    (r"\\(sin|cos|tan|tanh|exp|log|ln) +(\w+)", r"\1(\2)"),
    (r"\\", ""),
    (r"\{", "("),
    (r"\}", ")"),
]


def plain_characters(text: str) -> str:
    """The text with each look-alike replaced. Every character keeps its offset."""
    return (
        text if text.isascii() and "\f" not in text and "\v" not in text else text.translate(_PLAIN)
    )


def ordinary_form(text: str) -> str:
    """Superscripts, subscripts and italic letters as ordinary ones, as Python does with names."""
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def stray_character(text: str, at: int) -> ReadError:
    character = text[at]
    if _LATEX.match(text, at):
        line = text[text.rfind("\n", 0, at) + 1 :].partition("\n")[0]
        return latex_error(at, at + 1, line)
    if character.isprintable():
        shown = f"`{character}`"
    else:
        shown = f"U+{ord(character):04X}, which is invisible,"
    hint = next((hint for odd, hint in _INSTEAD.items() if character in odd), None)
    return ReadError(
        at,
        at + 1,
        f"The character {shown} has no meaning in a program.",
        hint or "Delete it, or start the line with # to make it a comment.",
    )


def latex_error(start: int, end: int, latex: str) -> ReadError:
    plain = shorten(latex)
    for pattern, replacement in _LATEX_TO_PLAIN:
        plain = re.sub(pattern, replacement, plain)
    return ReadError(
        start,
        end,
        "This is LaTeX, and a program is plain text.",
        f"Write it with round brackets, * and /, and no backslashes, like `{plain.strip()}`.",
    )
