"""A formula's line of numbers, with enough digits to hold as it is printed.

Worked out from the printed numbers, the line gives the printed answer to one part in a thousand.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from types import NoneType
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from tapewalk.digits import ALL, MOST_TYPED, USUAL, cell_digits, digits, read, read_all
from tapewalk.engine.values import Shape, Value, as_value
from tapewalk.explain.formulas import fillers
from tapewalk.explain.formulas.fillers import Filler
from tapewalk.explain.formulas.formula import Formula
from tapewalk.runs.sizes import largest
from tapewalk.schema.trace import Written

_LADDER = (USUAL, 5, 6, 8, 10, MOST_TYPED, ALL)
_LONGEST_EXACT = 8  # digits of an answer that is given in full
_TOLERANCE = 1e-3
_LAST_BITS = 1e-15  # 0.1 + 0.2 is 0.3
_NOISE = 1e-13  # of the operands: a cell this small has no digits to get right
_MOST_CHECKED = 64  # elements
_Sides: TypeAlias = list[Literal["numbers", "answer"]]
_ROUNDED: dict[tuple[bool, bool], _Sides] = {  # by whether the numbers and the answer are exact
    (True, True): [],
    (True, False): ["answer"],
    (False, True): ["numbers"],
    (False, False): ["numbers", "answer"],
}


class Printed(NamedTuple):
    filler: Filler
    value: Value | None
    """What a reader takes it for. None for an array too large to check."""
    is_exact: bool


class Number:
    """A number or an array of a run. One that was typed keeps the digits that it was typed with."""

    __slots__ = ("_is_fixed", "colour", "usual", "value")

    def __init__(self, value: Value, colour: str | None, is_typed: bool = False) -> None:
        self.value, self.colour, self._is_fixed = value, colour, False
        self.usual = _printed(value, colour, USUAL)
        if is_typed and not self.usual.is_exact:
            typed = _printed(value, colour, MOST_TYPED)
            if typed.is_exact:
                self.usual, self._is_fixed = typed, True

    @classmethod
    def spelled(cls, value: Value, word: Filler) -> "Number":
        """One that is written as a word, such as π or true."""
        number = cls(value, None)
        number.usual, number._is_fixed = Printed(word, value, True), True
        return number

    def printed(self, figures: int) -> Printed:
        return self.usual if self._is_fixed else _printed(self.value, self.colour, figures)


class Substitution(NamedTuple):
    numbers: Written
    answer: Filler
    figures: int
    rounded: _Sides
    """The sides that follow ≈ and not =."""


def line_of(formula: Formula, operands: Sequence[Number], answer: Number) -> Substitution:
    calculator, shown, figures = formula.calculator, answer.usual, USUAL
    forms, values, exact = _columns([operand.usual for operand in operands])
    worked_out = None
    if calculator.can_work_out and shown.value is not None and NoneType not in map(type, values):
        worked_out = calculator(values)
        if worked_out is not shown.value and not _is_near(worked_out, shown.value, operands):
            figures, worked_out = _with_more_digits(formula, operands, shown.value)
            forms, _, exact = _columns([operand.printed(figures) for operand in operands])
    is_exact = all(exact) and not calculator.rounds_a_constant
    if worked_out is None or worked_out.shape or answer.value.shape:
        is_equal = is_exact and shown.is_exact
    else:
        is_equal = _is_equal(worked_out, shown.value, operands)
        if is_exact and not is_equal:
            in_full = answer.printed(_LONGEST_EXACT)
            if _is_equal(worked_out, in_full.value, operands):
                shown, is_equal = in_full, True
    return Substitution(formula.fill(forms), shown.filler, figures, _ROUNDED[is_exact, is_equal])


def _columns(printed: Sequence[Printed]) -> Iterable[tuple[Any, ...]]:
    return zip(*printed, strict=True) if printed else ((), (), ())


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
    size, error = abs(answer), abs(worked_out - answer)
    if all((error <= _TOLERANCE * size).flat):
        return True
    excess, scale = error - _TOLERANCE * size, _largest(operands)
    is_zero = (size <= _NOISE * scale) & (excess <= _TOLERANCE * scale)
    return bool(((excess <= 0) | is_zero | ~np.isfinite(size)).all())


def _is_equal(worked_out: Value, answer: Value, operands: Sequence[Number]) -> bool:
    """But for the last bits of the operands, which a subtraction can magnify."""
    if worked_out == answer or answer != answer:
        return True
    error, size = abs(worked_out - answer), abs(answer)
    return bool(error <= 1e-9 * size and error <= _LAST_BITS * max(size, _largest(operands)))


def _largest(operands: Sequence[Number]) -> float:
    sizes = (largest(operand.value) for operand in operands)
    return float(max(filter(math.isfinite, sizes), default=0))


def _printed(value: Value, colour: str | None, figures: int) -> Printed:
    if isinstance(value, float):  # NumPy's `item` is slow
        return _printed_number(float(value), colour, figures)
    if not value.shape:
        return _printed_number(value.item(), colour, figures)
    if not 0 < value.size <= _MOST_CHECKED:
        return Printed(fillers.numbers(value, colour), None, False)
    return _printed_array(value.tobytes(), value.dtype, value.shape, colour, figures)


@lru_cache(maxsize=4096, typed=True)
def _printed_number(number: complex, colour: str | None, figures: int) -> Printed:
    text = digits(number, figures)
    value = read(text)
    is_exact = not abs(value - number) > _LAST_BITS * abs(number)
    return Printed(fillers.number(text, colour), as_value(value), is_exact)


@lru_cache(maxsize=1024)  # an edit leaves most of a program's arrays as they were
def _printed_array(
    data: bytes, dtype: np.dtype, shape: Shape, colour: str | None, figures: int
) -> Printed:
    array = np.frombuffer(data, dtype).reshape(shape)
    cells, rounded = array.ravel().tolist(), read_all(cell_digits(array, figures))
    errors = (abs(a - b) > _LAST_BITS * abs(b) for a, b in zip(rounded, cells, strict=True))
    filler = fillers.numbers(array, colour, figures)
    return Printed(filler, np.array(rounded).reshape(shape), not any(errors))
