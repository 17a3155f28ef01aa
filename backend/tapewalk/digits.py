"""Numbers as they are shown to people: four significant digits and a real minus sign."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

USUAL, MOST_TYPED, ALL = 4, 12, 17  # significant digits

_NON_FINITE = {
    "NaN": "NaN",
    "nan": "NaN",
    "Infinity": "∞",
    "inf": "∞",
    "-Infinity": "−∞",
    "-inf": "−∞",
}

# Rounds a tie away from zero, as people do by hand: 1.0625 is 1.063, where Python writes 1.062.
_TIE_BREAK = 1 + 2**-51
_MOST_CELLS_KEPT = 64


def digits(number: Any, figures: int = USUAL) -> str:
    """`35.71`, `−0.5`, `1.235e−7`, `∞` or `3+4j`, from a number or the API's form of one.

    A whole number under a million keeps all its digits.
    """
    if not isinstance(number, float):
        if isinstance(number, str):
            return _NON_FINITE[number]
        if isinstance(number, dict):
            return _complex(number["re"], number["im"], figures)
        if isinstance(number, complex):
            return _complex(number.real, number.imag, figures)
        number = float(number)
    return _real(number, figures)


def cell_digits(array: Any, figures: int = USUAL) -> Sequence[str]:
    """The `digits` of each element of an array, row by row."""
    cells = array.ravel().tolist()
    if figures == USUAL and array.dtype.char == "d" and len(cells) <= _MOST_CELLS_KEPT:
        return _usual_cells(*cells)
    return [digits(cell, figures) for cell in cells]


@lru_cache(maxsize=512)  # a trace writes an array in its steps, its SVG and its DOT
def _usual_cells(*cells: float) -> Sequence[str]:
    text = f"%.{USUAL}g " * len(cells) % tuple([cell * _TIE_BREAK + 0.0 for cell in cells])
    if "e" in text or "n" in text:  # an exponent, inf or nan
        return [_real(cell, USUAL) for cell in cells]
    return text.replace("-", "−").split()


def as_typed(number: complex) -> str:
    """All the digits of a number that is short enough to have been typed, such as 1.00001."""
    text = digits(number, MOST_TYPED)
    return text if read(text) == number else digits(number)


def read(text: str) -> complex:
    """The number that a reader takes these digits for."""
    return read_all([text])[0]


def read_all(texts: Sequence[str]) -> list[complex]:
    """Those of one array, so they are all complex or all real."""
    plain = " ".join(texts).replace("−", "-").replace("∞", "inf")
    return list(map(complex if plain[-1] == "j" else float, plain.split()))


@lru_cache(maxsize=4096)  # a trace writes each number several times
def _real(number: float, figures: int) -> str:
    if not number:
        return "0"
    if number.is_integer() and -1e6 < number < 1e6:
        return str(int(number)).replace("-", "−")
    if figures < ALL and -1e300 < number < 1e300:
        number *= _TIE_BREAK
    if figures > USUAL:  # 1.2e6 is not padded to 1200000
        longest = repr(float(f"{number:.{figures}g}")).partition("e")[0]
        figures = max(USUAL, len(longest.replace(".", "").strip("-0")))
    text = f"{number:.{figures}g}"
    if "e" in text:
        mantissa, exponent = text.split("e")
        text = f"{mantissa}e{int(exponent)}"
    return _NON_FINITE.get(text) or text.replace("-", "−")


def _complex(real: Any, imaginary: Any, figures: int) -> str:
    tail = digits(imaginary, figures)
    return f"{digits(real, figures)}{'' if tail.startswith('−') else '+'}{tail}j"
