"""Numbers as they are shown to people: four significant digits and a real minus sign."""

from functools import lru_cache
from typing import Any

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


def digits(number: Any) -> str:
    """`35.71`, `−0.5`, `1.235e−7`, `∞` or `3+4j`, from a number or the API's form of one.

    A whole number under a million keeps all its digits.
    """
    if not isinstance(number, float):
        if isinstance(number, str):
            return _NON_FINITE[number]
        if isinstance(number, dict):
            return _complex(number["re"], number["im"])
        if isinstance(number, complex):
            return _complex(number.real, number.imag)
        number = float(number)
    return _real(number)


@lru_cache(maxsize=4096)  # a trace writes each number several times
def _real(number: float) -> str:
    if not number:
        return "0"
    if number.is_integer() and -1e6 < number < 1e6:
        return str(int(number)).replace("-", "−")
    text = f"{number * _TIE_BREAK if -1e300 < number < 1e300 else number:.4g}"
    if "e" in text:
        mantissa, exponent = text.split("e")
        text = f"{mantissa}e{int(exponent)}"
    return _NON_FINITE.get(text) or text.replace("-", "−")


def _complex(real: Any, imaginary: Any) -> str:
    tail = digits(imaginary)
    return f"{digits(real)}{'' if tail.startswith('−') else '+'}{tail}j"
