"""What stands in a formula's holes: a name, a derivative, or numbers.

Each comes in four forms, because brackets depend on where it stands: alone, after an operator
(`3 · (−2)`), before one (`(3+4j) · 2`), and under a power or a transpose.
"""

import math
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from tapewalk.digits import digits
from tapewalk.engine.values import Value
from tapewalk.explain.formulas.spelling import array_forms, latex_digits, latex_name

Forms: TypeAlias = tuple[str, str, str, str]
VALUE, DERIVATIVE = "blue", "orange"


class Filler(NamedTuple):
    text: Forms
    latex: Forms


@lru_cache(maxsize=4096)
def name(text: str, colour: str | None = None) -> Filler:
    return atom(text, _coloured(latex_name(text), colour))


@lru_cache(maxsize=4096)
def tangent(text: str) -> Filler:
    return atom(f"{text}′", _coloured(rf"\dot{{{latex_name(text)}}}", DERIVATIVE))


@lru_cache(maxsize=4096)
def partial(of: Filler, by: str, colour: str | None = None) -> Filler:
    """∂of/∂by."""
    text = f"∂{of.text[0]}/∂{by}"
    latex = _coloured(rf"\frac{{\partial\,{of.latex[0]}}}{{\partial\,{latex_name(by)}}}", colour)
    return Filler((text, text, text, f"({text})"), (latex, latex, latex, rf"\left({latex}\right)"))


def numbers(value: Value, colour: str | None) -> Filler:
    if value.shape:
        text, latex = array_forms(value)
        return atom(text, _coloured(latex, colour))
    text = digits(value.item())
    latex = _coloured(latex_digits(text), colour)
    if text[-1] == "j" or text[0] == "−" or "e" in text:
        return Filler(_in_brackets(text, text), _in_brackets(latex, text))
    return atom(text, latex)


def literal(value: Value) -> Filler:
    """A number that was typed as one."""
    return atom("π", r"\pi ") if value == math.pi else numbers(value, None)


def truth(value: Value, colour: str | None = None) -> Filler:
    word = "true" if value else "false"
    return atom(word, _coloured(rf"\text{{{word}}}", colour))


def atom(text: str, latex: str) -> Filler:
    return Filler((text,) * 4, (latex,) * 4)


def _in_brackets(written: str, digits: str) -> Forms:
    bracketed = f"({written})"
    return written, bracketed, bracketed if digits[-1] == "j" else written, bracketed


def _coloured(latex: str, colour: str | None) -> str:
    return rf"\textcolor{{{colour}}}{{{latex}}}" if colour else latex
