"""A formula's line of numbers, with enough digits to hold as it is printed.

Worked out from the printed numbers, the line gives the printed answer to one part in a thousand.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from tapewalk.digits import ALL, MOST_TYPED, USUAL, digits, read
from tapewalk.engine.values import Value, as_value
from tapewalk.explain.formulas import fillers
from tapewalk.explain.formulas.fillers import Filler
from tapewalk.explain.formulas.formula import Formula
from tapewalk.schema.trace import Written

_LADDER = (USUAL, 5, 6, 8, 10, MOST_TYPED, ALL)
_LONGEST_EXACT = 8  # digits of an answer that is given in full
_TOLERANCE = 1e-3
_LAST_BITS = 1e-15  # 0.1 + 0.2 is 0.3
_NOISE = 1e-13  # of the operands: a cell this small has no digits to get right
_MOST_CHECKED = 256  # elements


class Printed(NamedTuple):
    filler: Filler
    value: Value
    """What a reader takes it for."""
    is_exact: bool


class Number:
    """A number or an array of a run. One that was typed keeps the digits that it was typed with."""

    __slots__ = ("_colour", "_is_typed", "_printed", "value")

    def __init__(self, value: Value, colour: str | None, is_typed: bool = False) -> None:
        self.value, self._colour, self._is_typed = value, colour, is_typed
        self._printed: dict[int, Printed] = {}

    @classmethod
    def spelled(cls, value: Value, word: Filler) -> "Number":
        """One that is written as a word, such as π or true."""
        number = cls(value, None)
        number._printed = dict.fromkeys(_LADDER, Printed(word, value, True))
        return number

    def printed(self, figures: int = USUAL) -> Printed:
        if not self._printed and self._is_typed:
            typed = _printed(self.value, self._colour, MOST_TYPED)
            if typed.is_exact:
                self._printed = dict.fromkeys(_LADDER, typed)
        if figures not in self._printed:
            self._printed[figures] = _printed(self.value, self._colour, figures)
        return self._printed[figures]


class Line(NamedTuple):
    numbers: Written
    answer: Filler
    figures: int
    rounded: list[Literal["numbers", "answer"]]
    """The sides that follow ≈ and not =."""


def line_of(formula: Formula, operands: Sequence[Number], answer: Number) -> Line:
    calculator, shown = formula.calculator, answer.printed()
    figures, printed = USUAL, [operand.printed() for operand in operands]
    is_exact = all(one.is_exact for one in printed) and not calculator.rounds_a_constant
    sizes = [number.value.size for number in (*operands, answer)]
    if not calculator.can_work_out or not 0 < min(sizes) <= max(sizes) <= _MOST_CHECKED:
        is_equal = is_exact and shown.is_exact
    else:
        worked_out = calculator([one.value for one in printed])
        if not _is_near(worked_out, shown.value, operands):
            figures, worked_out = _with_more_digits(formula, operands, shown.value)
            printed = [operand.printed(figures) for operand in operands]
            is_exact = all(one.is_exact for one in printed) and not calculator.rounds_a_constant
        is_equal = _is_equal(worked_out, shown.value, operands)
        if is_exact and not is_equal and not answer.value.shape:
            in_full = answer.printed(_LONGEST_EXACT)
            if _is_equal(worked_out, in_full.value, operands):
                shown, is_equal = in_full, True
    rounded: list[Literal["numbers", "answer"]] = [] if is_exact else ["numbers"]
    if not is_equal:
        rounded.append("answer")
    return Line(formula.fill([one.filler for one in printed]), shown.filler, figures, rounded)


def _with_more_digits(
    formula: Formula, operands: Sequence[Number], answer: Value
) -> tuple[int, Value]:
    """No number of digits helps where the formula, unlike its rule, overflows or cancels."""
    for figures in (*_LADDER[1:], USUAL):
        worked_out = formula.calculator([operand.printed(figures).value for operand in operands])
        if _is_near(worked_out, answer, operands):
            break
    return figures, worked_out


def _is_near(worked_out: Value, answer: Value, operands: Sequence[Number]) -> bool:
    if not (worked_out.shape or answer.shape):
        error = abs(worked_out - answer)
        return bool(error <= _TOLERANCE * abs(answer)) or not np.isfinite(answer)
    if worked_out.shape != answer.shape and not _stretches(worked_out, answer):
        return True  # a faulty rule's formula
    excess = np.abs(worked_out - answer) - _TOLERANCE * np.abs(answer)
    if (excess <= 0).all():
        return True
    noise = _NOISE * _largest(operands)
    is_zero = (np.abs(answer) <= noise) & (excess <= _TOLERANCE * _largest(operands))
    return bool(((excess <= 0) | is_zero | ~np.isfinite(answer)).all())


def _is_equal(worked_out: Value, answer: Value, operands: Sequence[Number]) -> bool:
    """But for the last bits of the operands, which a subtraction can magnify."""
    if not (worked_out.shape or answer.shape):
        if worked_out == answer or answer != answer:
            return True
        error, size = abs(worked_out - answer), abs(answer)
        return bool(error <= 1e-9 * size and error <= _LAST_BITS * max(size, _largest(operands)))
    if worked_out.shape != answer.shape and not _stretches(worked_out, answer):
        return False
    error, size = np.abs(worked_out - answer), np.abs(answer)
    if (error > 1e-9 * size).any():
        return False
    return not (error > _LAST_BITS * np.maximum(size, _largest(operands))).any()


def _stretches(a: Value, b: Value) -> bool:
    return all(m == n or 1 in (m, n) for m, n in zip(a.shape[::-1], b.shape[::-1], strict=False))


def _largest(operands: Sequence[Number]) -> float:
    sizes = (np.abs(operand.value).max() for operand in operands)
    return float(max(filter(math.isfinite, sizes), default=0))


def _printed(value: Value, colour: str | None, figures: int) -> Printed:
    if not value.shape:
        return _printed_number(value.item(), colour, figures)
    filler = fillers.numbers(value, colour, figures)
    if value.size > _MOST_CHECKED:
        return Printed(filler, value, False)
    rounded = _rounded(value, figures)
    return Printed(filler, rounded, not (abs(rounded - value) > _LAST_BITS * abs(value)).any())


@lru_cache(maxsize=4096, typed=True)
def _printed_number(number: complex, colour: str | None, figures: int) -> Printed:
    text = digits(number, figures)
    value = read(text)
    is_exact = not abs(value - number) > _LAST_BITS * abs(number)
    return Printed(fillers.number(text, colour), as_value(value), is_exact)


def _rounded(array: Value, figures: int) -> Value:
    cells = [_as_read(cell, figures) for cell in array.ravel().tolist()]
    return np.array(cells).reshape(array.shape)


@lru_cache(maxsize=4096, typed=True)
def _as_read(number: complex, figures: int) -> complex:
    return read(digits(number, figures))
