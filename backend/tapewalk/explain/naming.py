"""What formulas call a value and its derivatives, in each notation."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, TypeAlias

from tapewalk.digits import as_typed
from tapewalk.engine.values import Value
from tapewalk.explain.expression import Apply
from tapewalk.explain.formulas import fillers
from tapewalk.explain.formulas.fillers import DERIVATIVE, VALUE, Filler
from tapewalk.explain.formulas.formula import Formula
from tapewalk.explain.formulas.spelling import latex_name, latex_text
from tapewalk.explain.formulas.text import Binding
from tapewalk.schema.trace import Written

Notation: TypeAlias = Literal["partial", "bar", "code"]

LONGEST = 22  # characters of an expression that serves as a name
_MOST_CACHED = 8192
_ONE_LETTER = re.compile(r"[^\W\d_](?![^\W\d])")
_FIRST_LETTER = re.compile(r"\\[A-Za-z]+ |(?<![\\a-z])[A-Za-z]")


@dataclass(frozen=True, eq=False)
class Name:
    """Equal names are mostly one object, so what is written with them can be cached by identity."""

    plain: Filler
    as_value: Filler
    binding: Binding = Binding.ATOM
    is_expression: bool = False
    is_definition: bool = False
    """It says how the value is made, as `h @ W2` does."""

    @cached_property
    def text(self) -> str:
        return self.plain.text[0]

    @cached_property
    def is_renamed(self) -> bool:
        """Whether it holds a name that the program's text does not, as `h₃` is."""
        return bool(re.search("[₀-₉#∂]", self.text))


def _uncoloured(filler: Filler) -> Name:
    return Name(filler, filler)


ELIDED = _uncoloured(fillers.atom("…", r"\ldots "))
PI = _uncoloured(fillers.atom("π", r"\pi "))
SOME_LOSS = _uncoloured(fillers.atom("ℒ", r"\mathcal{L}"))


@lru_cache(maxsize=_MOST_CACHED)
def named(text: str) -> Name:
    plain = fillers.name(text)
    return Name(plain, plain.coloured(VALUE))


@lru_cache(maxsize=_MOST_CACHED, typed=True)
def literal(number: complex) -> Name:
    """A number that was typed as one."""
    return PI if number == math.pi else _uncoloured(fillers.number(as_typed(number), None))


@lru_cache(maxsize=_MOST_CACHED)
def summed(output: Name) -> Name:
    return _uncoloured(fillers.atom(f"Σ{output.plain.text[3]}", rf"\Sigma {output.plain.latex[3]}"))


@lru_cache(maxsize=_MOST_CACHED)
def expression(text: str, latex: str, binding: Binding, is_definition: bool = True) -> Name:
    if binding >= Binding.ATOM:
        plain = fillers.atom(text, latex)
    else:
        plain = (fillers.factor if binding is Binding.POWER else fillers.compound)(text, latex)
    return Name(plain, plain.coloured(VALUE), binding, True, is_definition)


def constant(value: Value, source: str | None) -> Name:
    """An unnamed leaf that is not a bare number: a list, a mask or a draw."""
    text = source or ("constant" if value.shape else as_typed(value.item()))
    is_one_word = re.fullmatch(r"[\w.]*([(\[][^()]*[)\]])?", text)
    return expression(text, latex_text(text), Binding.ATOM if is_one_word else Binding.SUM)


def derivative_name(of: Name, by: Name) -> Name:
    """A gradient that the program itself asked for, and that is a value like any other."""
    latex = rf"\partial {of.plain.latex[3]}/\partial {by.plain.latex[3]}"
    return expression(local(of, by).text[0], latex, Binding.PRODUCT, is_definition=False)


def described(definition: Formula, operands: Sequence[Name], source: str | None) -> Name:
    """An unnamed value, called by how it is made. Of a long expression only the outside is kept."""
    operands = list(operands)
    while True:
        text, latex, binding = _on_one_line(definition, operands)
        inner = [place for place, name in enumerate(operands) if name.is_expression]
        if len(text) <= LONGEST or not inner:
            break
        operands[max(inner, key=lambda place: len(operands[place].text))] = ELIDED
    is_too_long = len(text) > LONGEST and binding >= Binding.ATOM
    if isinstance(part := definition.expression, Apply) and (
        is_too_long or binding is Binding.CHOICE
    ):
        word = fillers.name(part.op.name)
        text, latex, binding = f"{word.text[0]}(…)", rf"{word.latex[0]}(\ldots)", Binding.ATOM
    return expression(source or text, latex, binding)


def filled(formula: Formula, names: Sequence[Name], forms: Sequence[Filler]) -> Written:
    """`forms` spell the `names`. The terms of a sum need no brackets: `a · b + c`."""
    forms, part = list(forms), formula.expression
    if isinstance(part, Apply) and part.op.symbol in ("+", "-") and part.args == formula.symbols:
        loosest = (Binding.SUM, Binding.PRODUCT) if len(names) == 2 else ()
        for place, binding in enumerate(loosest):
            if names[place].is_expression and names[place].binding >= binding:
                forms[place] = fillers.atom(forms[place].text[0], forms[place].latex[0])
    return formula.fill(forms)


def _on_one_line(definition: Formula, operands: Sequence[Name]) -> tuple[str, str, Binding]:
    written = filled(definition, operands, [name.plain for name in operands])
    part = definition.expression
    if isinstance(part, Apply) and part.op.symbol == "/":  # a fraction in a fraction is tiny
        top, bottom = (name.plain for name in operands)
        return written["text"], f"{top.latex[2]}/{bottom.latex[3]}", Binding.PRODUCT
    return written["text"], written["latex"], definition.binding


@lru_cache(maxsize=_MOST_CACHED)
def local(of: Name, by: Name) -> Filler:
    """∂of/∂by, which is a local derivative's name in every notation."""
    top, bottom = of.plain, by.plain
    latex = rf"\frac{{\partial\,{top.latex[3]}}}{{\partial\,{bottom.latex[3]}}}"
    latex = latex.replace(r"\partial\,\left", r"\partial\!\left")
    return fillers.factor(f"∂{top.text[3]}/∂{bottom.text[3]}", latex)


@lru_cache(maxsize=_MOST_CACHED)
def gradient(name: Name, objective: Name, notation: Notation) -> Filler:
    if notation == "partial":
        return local(objective, name).coloured(DERIVATIVE)
    if notation == "code":
        return _in_code(name)
    text, latex = name.text, name.plain.latex[0]
    if name.is_expression or not _ONE_LETTER.match(text):
        text = f"bar({text})" if name.is_expression else f"{text}_bar"
        return fillers.atom(text, rf"\overline{{{latex}}}").coloured(DERIVATIVE)
    barred = _FIRST_LETTER.sub(r"\\bar{\g<0>}", latex, count=1) if text[0].isascii() else None
    text = f"{text[0]}\N{COMBINING MACRON}{text[1:]}"
    return fillers.atom(text, barred or rf"\overline{{{latex}}}").coloured(DERIVATIVE)


@lru_cache(maxsize=_MOST_CACHED)
def tangent(name: Name, notation: Notation) -> Filler:
    if notation == "code":
        return _in_code(name)
    text, latex = name.text, name.plain.latex[0]
    if name.is_expression:  # a dot over a long expression is lost
        return fillers.factor(f"({text})′", rf"\left({latex}\right)'").coloured(DERIVATIVE)
    return fillers.atom(f"{text}′", rf"\dot{{{latex}}}").coloured(DERIVATIVE)


def _in_code(name: Name) -> Filler:
    if name.is_expression:
        text, latex = f"d({name.text})", rf"\mathrm{{d}}\!\left({name.plain.latex[0]}\right)"
    else:
        text, latex = f"d{name.text}", latex_name(f"d{name.text}")
    return fillers.atom(text, latex).coloured(DERIVATIVE)
