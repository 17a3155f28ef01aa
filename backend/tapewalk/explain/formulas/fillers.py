"""What stands in a formula's holes: a name, a derivative, or numbers.

Each comes in four forms, because brackets depend on where it stands: alone, after an operator
(`3 · (−2)`), before one (`(3+4j) · 2`), and under a power or a transpose.
"""

from typing import NamedTuple, TypeAlias

from tapewalk.digits import USUAL, digits
from tapewalk.engine.values import Value
from tapewalk.explain.formulas.spelling import array_forms, latex_digits, latex_name
from tapewalk.schema.trace import Written

Forms: TypeAlias = tuple[str, str, str, str]
VALUE, DERIVATIVE = "blue", "orange"


class Filler(NamedTuple):
    text: Forms
    latex: Forms

    @property
    def alone(self) -> Written:
        return {"text": self.text[0], "latex": self.latex[0]}

    def coloured(self, colour: str) -> "Filler":
        alone, after, before, base = (_coloured(form, colour) for form in self.latex)
        return Filler(self.text, (alone, after, before, base))


def name(text: str) -> Filler:
    return atom(text, latex_name(text))


def numbers(value: Value, colour: str | None, figures: int = USUAL) -> Filler:
    if value.shape:
        text, latex = array_forms(value, figures)
        return atom(text, _coloured(latex, colour))
    return number(digits(value.item(), figures), colour)


def number(text: str, colour: str | None) -> Filler:
    latex = _coloured(latex_digits(text), colour)
    if text[-1] == "j" or text[0] == "−" or "e" in text:
        return Filler(_in_brackets(text, text), _in_brackets(latex, text))
    return atom(text, latex)


def truth(value: Value, colour: str | None = None) -> Filler:
    word = "true" if value else "false"
    return atom(word, _coloured(rf"\text{{{word}}}", colour))


def atom(text: str, latex: str) -> Filler:
    return Filler((text,) * 4, (latex,) * 4)


def factor(text: str, latex: str) -> Filler:
    """It needs brackets only under a power."""
    return Filler((text, text, text, f"({text})"), (latex, latex, latex, rf"\left({latex}\right)"))


def compound(text: str, latex: str) -> Filler:
    """It needs brackets unless it stands alone."""
    in_text, in_latex = f"({text})", rf"\left({latex}\right)"
    return Filler((text, in_text, in_text, in_text), (latex, in_latex, in_latex, in_latex))


def _in_brackets(written: str, digits: str) -> Forms:
    bracketed = f"({written})"
    return written, bracketed, bracketed if digits[-1] == "j" else written, bracketed


def _coloured(latex: str, colour: str | None) -> str:
    return rf"\textcolor{{{colour}}}{{{latex}}}" if colour else latex
