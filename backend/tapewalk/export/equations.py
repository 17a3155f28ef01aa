"""The equations of a worked solution, each as its sides in LaTeX."""

import re
from typing import NamedTuple

import numpy as np

from tapewalk.digits import digits
from tapewalk.engine.backward import Flow, apply_rule
from tapewalk.engine.basics import add
from tapewalk.engine.shapes import stretched_axes
from tapewalk.engine.values import Value
from tapewalk.explain.arithmetic import Number, line_of
from tapewalk.explain.formulas import Formulas
from tapewalk.explain.formulas.fillers import DERIVATIVE
from tapewalk.explain.formulas.spelling import cell_forms, is_written_out, latex_digits, shape_forms
from tapewalk.explain.narrator import Narrator
from tapewalk.schema.trace import Working

ROUNDED = r"\approx"
_LONGEST_SIDE = 8  # of an answer that is written out, though its operands are not
_HIDDEN_ARRAY = r"\text{ array}"


class Equation(NamedTuple):
    subject: str
    sides: list[tuple[str, str]]
    """Each with the sign before it."""
    aside: str = ""

    def on_one_line(self) -> str:
        sides = [f"{sign} {side}" for sign, side in self.sides]
        return " ".join(filter(None, [self.subject, *sides, self.aside]))


class Equations:
    """With `most_cells`, an array of more elements is given by its shape alone."""

    def __init__(self, narrator: Narrator, with_numbers: bool, most_cells: int = 64) -> None:
        self.narrator, self.with_numbers, self._most_cells = narrator, with_numbers, most_cells

    def is_stated(self, node: int) -> bool:
        """A bare number is written where it is used."""
        named = self.narrator.named
        return node not in named.literals and (self.with_numbers or node in named.formulas)

    def value(self, node: int) -> Equation:
        named = self.narrator.named
        if node not in named.formulas:
            return self.stated(named.names[node].plain.latex[0], named.numbers[node])
        working = self.narrator.computed(node)
        return self._worked(working["subject"]["latex"], working, named.numbers[node])

    def tangent(self, node: int) -> Equation:
        narrator = self.narrator
        subject = narrator.style.tangent(narrator.named.names[node]).latex[0]
        if narrator.tangents[node] is None:
            return Equation(subject, [("=", "0")])
        tangent = narrator.derivative(narrator.tangents[node])
        if node not in narrator.named.formulas:
            return self.stated(subject, tangent)
        return self._worked(subject, narrator.moved(node), tangent)

    def seed(self, node: int) -> Equation:
        seed = self.narrator.run.seed
        if seed.shape and self.narrator.named.seed_is_ones and not is_written_out(seed.shape):
            return Equation(self.gradient(node), [("=", r"\mathrm{ones}")], _shape(seed))
        return self.stated(self.gradient(node), Number(seed, DERIVATIVE, is_typed=True), True)

    def chain_rule(self, flow: Flow) -> tuple[str, Equation]:
        """The step's sentence, and what its rule gives before any broadcast is summed."""
        rule, _ = self.narrator.sent(flow, apply_rule)
        answer = self.narrator.derivative(flow.unsummed)
        return rule["sentence"], self._worked(rule["chain"]["latex"], rule, answer)

    def update(self, flow: Flow, is_first: bool) -> Equation:
        """The step as one line of a program: the gradient is set, or added to."""
        rule, _ = self.narrator.sent(flow, apply_rule)
        subject, answer = self.gradient(flow.edge.target), flow.contribution
        if answer.shape != flow.unsummed.shape:
            sides = [("=", self.sent(flow))]
            equation = self._with_answer(subject, sides, self.narrator.derivative(answer))
        else:
            equation = self._worked(subject, rule, self.narrator.derivative(answer))
        first, *rest = equation.sides
        return equation._replace(sides=[("=" if is_first else r"\mathrel{+}=", first[1]), *rest])

    def sent(self, flow: Flow) -> str:
        """The contribution in symbols."""
        formula = self.narrator.sent(flow, apply_rule)[0]["formula"]["latex"]
        axes = stretched_axes(flow.contribution.shape, flow.unsummed.shape)
        return rf"\sum_{{\text{{{along(axes)}}}}}\left({formula}\right)" if axes else formula

    def added(self, earlier: Value, flow: Flow) -> Equation:
        formula = Formulas(add, flow.total, [earlier, flow.contribution], {}, {}).definition()
        terms = [self.narrator.derivative(term) for term in (earlier, flow.contribution)]
        total = self.narrator.derivative(flow.total)
        line = line_of(formula, terms, total)
        subject = self.gradient(flow.edge.target)
        if _HIDDEN_ARRAY in line.numbers["latex"]:
            return self.stated(subject, total)
        signs = [ROUNDED if side in line.rounded else "=" for side in ("numbers", "answer")]
        sides = line.numbers["latex"], line.answer.latex[0]
        return Equation(subject, list(zip(signs, sides, strict=True)))

    def gradient(self, node: int) -> str:
        return self.narrator.style.gradient(self.narrator.named.names[node]).latex[0]

    def stated(self, subject: str, number: Number, always: bool = False) -> Equation:
        """An array too large to write out is known by its shape and its size."""
        equation = self._with_answer(subject, [], number, always)
        if equation.sides or not self.with_numbers:
            return equation
        norm = latex_digits(digits(np.linalg.norm(number.value.ravel())))
        return equation._replace(aside=rf"{equation.aside}\text{{ and norm about }}{norm}")

    def _worked(self, subject: str, working: Working, answer: Number) -> Equation:
        sides = [("=", working["formula"]["latex"])]
        numbers, rounded = working["numbers"]["latex"], working.get("rounded", ())
        fits = self._most_cells > 1 or "layout" not in working
        if not (self.with_numbers and fits) or _HIDDEN_ARRAY in numbers:
            return self._with_answer(subject, sides, answer)
        if not (answer.value.shape == () or is_written_out(answer.value.shape)):
            return self._with_answer(subject, sides, answer)
        result = working.get("answer") or answer.usual.filler.alone
        sides.append((ROUNDED if "numbers" in rounded else "=", numbers))
        sides.append((ROUNDED if "answer" in rounded else "=", result["latex"]))
        return Equation(subject, _without_repeats(subject, sides))

    def _with_answer(
        self, subject: str, sides: list[tuple[str, str]], answer: Number, always: bool = False
    ) -> Equation:
        value, sides = answer.value, _without_repeats(subject, sides)
        is_small = value.ndim <= 2 and 0 < value.size <= self._most_cells
        if not ((self.with_numbers or always) and is_small):
            return Equation(subject, sides, _shape(value))
        if max(value.shape, default=0) > _LONGEST_SIDE:
            return Equation(subject, sides, _shape(value))
        printed = answer.usual
        latex = printed.filler.latex[0]
        if _HIDDEN_ARRAY in latex:
            latex = rf"\textcolor{{{answer.colour}}}{{{cell_forms(value)[1]}}}"
        return Equation(subject, [*sides, ("=" if printed.is_exact else ROUNDED, latex)])


def along(axes: tuple[int, ...]) -> str:
    return f"{'axes' if axes[1:] else 'axis'} {', '.join(map(str, axes))}"


def _shape(value: Value) -> str:
    return rf"\quad\text{{of shape }}{shape_forms(value.shape)[1]}" if value.shape else ""


def _without_repeats(subject: str, sides: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A side that says nothing new is left out."""
    seen, new = {_without_colour(subject)}, []
    for sign, side in sides:
        if (bare := _without_colour(side)) not in seen:
            seen.add(bare)
            new.append((sign, side))
    return new or sides[-1:]


def _without_colour(latex: str) -> str:
    return re.sub(r"\\textcolor\{\w+\}|[{}]", "", latex)
