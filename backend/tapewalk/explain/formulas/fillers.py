"""What stands in a formula's holes: a name, a derivative, or numbers.

Each comes in three forms, because brackets depend on where it stands: alone, after an operator
(`3 · (−2)`), and under a power or a transpose.
"""

from typing import NamedTuple, TypeAlias

from tapewalk.digits import digits
from tapewalk.engine.values import Value
from tapewalk.explain.formulas.spelling import array_forms, latex_digits, latex_name

Forms: TypeAlias = tuple[str, str, str]
VALUE, DERIVATIVE = "blue", "orange"


class Filler(NamedTuple):
    text: Forms
    latex: Forms


def name(text: str, colour: str | None = None) -> Filler:
    latex = latex_name(text)
    return atom(text, _coloured(latex, colour) if colour else latex)


def tangent(text: str) -> Filler:
    return atom(f"{text}′", _coloured(rf"\dot{{{latex_name(text)}}}", DERIVATIVE))


def partial(of: Filler, by: str, colour: str | None = None) -> Filler:
    """∂of/∂by."""
    text = f"∂{of.text[0]}/∂{by}"
    latex = rf"\frac{{\partial\,{of.latex[0]}}}{{\partial\,{latex_name(by)}}}"
    latex = _coloured(latex, colour) if colour else latex
    return Filler((text, text, f"({text})"), (latex, latex, rf"\left({latex}\right)"))


def numbers(value: Value, colour: str) -> Filler:
    if value.shape:
        text, latex = array_forms(value)
        return atom(text, _coloured(latex, colour))
    text = digits(value.item())
    latex = _coloured(latex_digits(text), colour)
    if text[-1] == "j":
        return atom(f"({text})", f"({latex})")
    if text[0] == "−" or "e" in text:
        return Filler((text, f"({text})", f"({text})"), (latex, f"({latex})", f"({latex})"))
    return atom(text, latex)


def atom(text: str, latex: str) -> Filler:
    return Filler((text, text, text), (latex, latex, latex))


def _coloured(latex: str, colour: str) -> str:
    return rf"\textcolor{{{colour}}}{{{latex}}}"
