import sys

import numpy as np
import pytest

from tapewalk.digits import cell_digits, digits


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (2, "2"),
        (-0.0, "0"),
        (35.70549, "35.71"),
        (-5.7506, "−5.751"),
        (1.0625, "1.063"),
        (-0.15625, "−0.1563"),
        (0.00012344, "0.0001234"),
        (-1.23456e-7, "−1.235e−7"),
        (9999.6, "1e4"),
        (123456.0, "123456"),
        (123456.5, "1.235e5"),
        (sys.float_info.max, "1.798e308"),
        (np.float64(0.5), "0.5"),
        (np.True_, "1"),
        (float("nan"), "NaN"),
        (float("-inf"), "−∞"),
        ("Infinity", "∞"),
        (3 - 4j, "3−4j"),
        ({"re": 0.0, "im": "Infinity"}, "0+∞j"),
    ],
)
def test_four_significant_digits(number, text):
    assert digits(number) == text


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        ([[1.0625, -0.0], [-2, 1234]], "1.063 0 −2 1234"),
        ([0.5, 12345, 9999.5], "0.5 12345 1e4"),
        ([1e-7, np.inf, np.nan], "1e−7 ∞ NaN"),
        ([3 + 4j, 1], "3+4j 1+0j"),
    ],
)
def test_an_array_is_written_as_its_numbers_are(cells, texts):
    assert list(cell_digits(np.array(cells))) == texts.split()
