"""Reads what a student typed as a gradient: a number, an array or a formula."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import islice

import numpy as np

from tapewalk.engine.values import Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.runs.program import EditableProgram
from tapewalk.runs.run import Run
from tapewalk.schema.practice import Verdict
from tapewalk.tutor.formulas import AnswerFormula, Vocabulary

_NUMERAL = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?", re.ASCII)
_ONEHOT = re.compile(r"(?<![\w.])one_?hot\(([^()]*?)(?:, *(\d+))?\)")
_MOST_TRANSPOSES_TRIED = 8


@dataclass
class Answer:
    value: Value | None
    """At the program's own inputs. None says "not reached"."""
    elsewhere: Sequence[Value] = ()
    """A formula's value at each of the other points."""
    rounding: Value = 0.0
    """Half a unit in the last place typed, where enough digits were."""
    coarse_rounding: Value = 0.0
    """The same, however few they were."""


@dataclass
class AnswerReader:
    program: EditableProgram
    own: Run
    vocabulary: Vocabulary
    find_other_points: Callable[[], list[Run]]
    allows_rounding: bool
    points: list[Run] = field(default_factory=list)
    """The other points, once a formula has needed them."""

    def read(self, text: str, node: int) -> Answer | Verdict:
        """A verdict, if the text is wrong before any number is compared."""
        if text.strip().lower() == "not reached":
            return Answer(None)
        try:
            if re.fullmatch(r"[-−]?\d+,\d+", text.strip()):
                hint = "Write a decimal point, or put a vector in [brackets]."
                raise TapewalkError("syntax", hint)
            formula = AnswerFormula(
                self._with_onehot_as_rows(text, node), self.vocabulary, self.program
            )
            if not formula.is_constant:
                return self._formula(formula, node)
            value = formula.at(self.own)
        except TapewalkError as error:
            return unreadable(f"That could not be read as a number or a formula. {error}")
        return _rounded(text, value) if self.allows_rounding else Answer(value)

    def _with_onehot_as_rows(self, text: str, node: int) -> str:
        """A card writes `onehot(y)`, and leaves the number of classes to the gradient's shape."""
        classes = (1, *self._value_of(node).shape)[-1]
        return _ONEHOT.sub(lambda call: f"eye({call[2] or classes})[{call[1]}]", text)

    def _formula(self, formula: AnswerFormula, node: int) -> Answer | Verdict:
        for word, term in formula.terms.items():
            if term.is_gradient and term.node <= node:
                return unreadable(
                    f"`{word}` is not known yet. Use the gradients of values that come later in "
                    "the program, since the backward pass has been there already."
                )
        try:
            value = formula.at(self.own)
        except TapewalkError as error:
            if error.code != "shape":
                raise
            return self._misshapen(formula, node, error.message)
        wanted = self._value_of(node)
        if value.shape != wanted.shape and not value.size == wanted.size == 1:
            what = f"This formula has the shape {value.shape}.{self._shape_advice(value, node)}"
            return self._misshapen(formula, node, what)
        if not self._other_points and self.own.inputs:
            return unreadable("This program cannot be tried at other inputs. Answer with numbers.")
        return Answer(value, [formula.at(point) for point in self._other_points])

    @cached_property
    def _other_points(self) -> list[Run]:
        self.points = self.find_other_points()
        return self.points

    def _misshapen(self, formula: AnswerFormula, node: int, what: str) -> Verdict:
        values = formula.values_at(self.own)
        shapes = ", ".join(f"`{word}` is {value.shape}" for word, value in values.items())
        message = (
            f"{what.removesuffix('.')}. The gradient must have the shape of its value, "
            f"{self._value_of(node).shape}. Here {shapes}."
        )
        matrices = [word for word, value in values.items() if value.ndim == 2]
        for word, mended in islice(
            formula.with_a_transpose_added(matrices), _MOST_TRANSPOSES_TRIED
        ):
            with suppress(TapewalkError):
                if self._is_gradient(mended.at(self.own), node):
                    message = f"A transpose is missing on `{word}`. {message}"
                    return {"correct": False, "mistake": "missing_transpose", "message": message}
        return {"correct": False, "mistake": None, "message": message}

    def _shape_advice(self, value: Value, node: int) -> str:
        if self._is_gradient(value.T, node):
            return " It is the transpose of the gradient."
        shape = self._value_of(node).shape
        with suppress(ValueError):
            if self._is_gradient(np.broadcast_to(value, shape), node):
                return f" Its numbers are right, but each element needs one: `* ones({shape})`."
            return ""
        with suppress(ValueError):
            if np.broadcast_shapes(shape, value.shape) == value.shape:
                return " Broadcasting made copies of the value, and their gradients are summed."
        return ""

    def _is_gradient(self, value: Value, node: int) -> bool:
        truth = self.own.node_gradients.get(node)
        return truth is not None and truth.shape == value.shape and np.allclose(value, truth)

    def _value_of(self, node: int) -> Value:
        assert self.own.tape
        return concrete(self.own.tape.records[node].value)


def _rounded(text: str, value: Value) -> Answer:
    """Only plain decimals count as rounded: `0.33`, and not `0.33 * 2` or a whole number."""
    numerals = _NUMERAL.findall(text)
    if len(numerals) != value.size or _NUMERAL.sub("", text).strip("[](),+-− \t\n"):
        return Answer(value)
    typed = [Decimal(numeral).as_tuple() for numeral in numerals]
    halves = np.array([0.0 if n.isdigit() else 0.5 for n in numerals])
    halves *= np.power(10.0, [min(int(number.exponent), 300) for number in typed])
    halves *= 1 + 1e-9  # so that 0.125 may be rounded either way
    two_digits = np.array([len(number.digits) >= 2 for number in typed])
    two_decimals = np.array([int(number.exponent) <= -2 for number in typed]) & np.any(value)
    enough = np.where(two_digits | two_decimals, halves, 0)
    return Answer(value, (), enough.reshape(value.shape), halves.reshape(value.shape))


def unreadable(message: str) -> Verdict:
    return {"correct": False, "mistake": None, "message": message, "unreadable": True}
