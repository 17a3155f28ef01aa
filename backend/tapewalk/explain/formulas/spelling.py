"""Names and numbers, as plain text and as LaTeX."""

import math
import re
import unicodedata
from functools import lru_cache

from tapewalk.digits import USUAL, cell_digits
from tapewalk.engine.values import Shape, Value

LONGEST_SIDE, MOST_CELLS = 6, 16  # of an array that is written out

_GREEK = {
    letter: f"\\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')} "
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
} | {
    letter: f"\\{unicodedata.name(letter).split()[-1].title().replace('Lamda', 'Lambda')} "
    for letter in "ΓΔΘΛΞΠΣΥΦΨΩ"
}
_ESCAPES = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
}
_NAME = re.compile(r"(?P<stem>\w+?)(?:_?(?P<number>[0-9]+))?(?P<path>[\[.].*?)?(?P<version>#\d+)?")
_SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉"
_EXPONENT = re.compile(r"e(-?\d+)")

# The irrational numbers that rules hold, which a teacher would not write in digits.
NAMED_NUMBERS = {
    round(value, 12): written
    for value, written in {
        math.pi: ("π", r"\pi "),
        math.log(2): ("ln 2", r"\ln 2"),
        math.log(10): ("ln 10", r"\ln 10"),
        math.sqrt(2): ("√2", r"\sqrt{2}"),
        math.sqrt(0.5): ("1/√2", r"\frac{1}{\sqrt{2}}"),
        2 / math.sqrt(math.pi): ("2/√π", r"\frac{2}{\sqrt{\pi}}"),
        math.sqrt(2 / math.pi): ("√(2/π)", r"\sqrt{\frac{2}{\pi}}"),
        math.sqrt(2 * math.pi): ("√(2π)", r"\sqrt{2\pi}"),
        1 / math.sqrt(2 * math.pi): ("1/√(2π)", r"\frac{1}{\sqrt{2\pi}}"),
    }.items()
}


def latex_text(text: str) -> str:
    """Any text, with none of it read as a command."""
    escaped = (_ESCAPES.get(c, c) if c.isprintable() else "?" for c in text)
    return rf"\text{{{''.join(escaped)}}}"


@lru_cache(maxsize=4096)
def latex_name(name: str) -> str:
    """`W1` and `h₁` get a subscript, `θ` is Greek, and `h#2` and `ps[0]` stay as they are."""
    if (stem := name.rstrip(_SUBSCRIPTS)) and stem != name:
        return f"{{{latex_name(stem)}}}_{{{unicodedata.normalize('NFKC', name[len(stem) :])}}}"
    parts = _NAME.fullmatch(name)
    if not parts:
        return latex_text(name)
    letters = "".join(map(_latex_letter, parts["stem"]))
    written = letters if len(parts["stem"]) == 1 else rf"\mathrm{{{letters}}}"
    if parts["number"]:
        written += f"_{{{parts['number']}}}"
    if tail := (parts["path"] or "") + (parts["version"] or ""):
        written = f"{{{written}{latex_text(tail)}}}"
    return written


def _latex_letter(letter: str) -> str:
    if letter.isascii():
        return _ESCAPES.get(letter, letter)
    return _GREEK.get(letter) or latex_text(letter)


def latex_digits(text: str) -> str:
    """What `digits` writes, in LaTeX."""
    text = text.replace("−", "-")
    if "e" in text:
        text = _EXPONENT.sub(lambda found: rf"{{\times}}10^{{{found[1]}}}", text)
    return text.replace("∞", r"\infty ").replace("NaN", r"\mathrm{NaN}")


def is_written_out(shape: Shape) -> bool:
    return 0 < len(shape) <= 2 and 0 < math.prod(shape) <= MOST_CELLS and max(shape) <= LONGEST_SIDE


def array_forms(array: Value, figures: int = USUAL) -> tuple[str, str]:
    """A small vector or matrix written out, and any other array as its shape."""
    if is_written_out(array.shape):
        return cell_forms(array, figures)
    text, latex = shape_forms(array.shape)
    return f"[{text} array]", rf"[{latex}\text{{ array}}]"


def shape_forms(shape: Shape) -> tuple[str, str]:
    return "×".join(map(str, shape)), r"{\times}".join(map(str, shape))


def cell_forms(array: Value, figures: int = USUAL) -> tuple[str, str]:
    """Every cell of a vector or a matrix."""
    cells, width = cell_digits(array, figures), array.shape[-1]
    if array.ndim == 1:
        text = f"[{', '.join(cells)}]"
        return text, latex_digits(text).replace(", ", r",\ ")
    rows = [", ".join(cells[row * width : (row + 1) * width]) for row in range(len(array))]
    body = latex_digits(r" \\ ".join(rows)).replace(", ", " & ")
    return f"[[{'], ['.join(rows)}]]", rf"\begin{{bmatrix}}{body}\end{{bmatrix}}"
