"""Compares the numbers in two printed texts however they are laid out."""

import re

import numpy as np

NUMBER = r"(?<![\w.])-?(?:\d+\.?\d*(?:e[-+]?\d+)?|inf|nan)"
WORD = r"\b(?:True|False|None)\b"
PYTORCH_REMARK = re.compile(
    r",\s+(grad_fn=<\w+>|requires_grad=True|weak_type=True|dtype=torch\.\w+)"
)


def tokens(text, brackets):
    pattern = f"{NUMBER}|{WORD}" + (r"|[\[\]]" if brackets else "")
    return re.findall(pattern, PYTORCH_REMARK.sub("", text))


def last_digit(number):
    digits, _, exponent = number.partition("e")
    return 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))


def differences(ours, theirs, rtol, brackets=False):
    """A number that was printed with two decimals or more may be off by one in the last."""
    found, expected = tokens(ours, brackets), tokens(theirs, brackets)
    if len(found) != len(expected):
        return [(found, expected)]
    return [(a, b) for a, b in zip(found, expected, strict=True) if not same(a, b, rtol)]


def same(a, b, rtol):
    if a == b or not (re.fullmatch(NUMBER, a) and re.fullmatch(NUMBER, b)):
        return a == b
    rounding = last_digit(b) if re.search(r"\.\d\d", b) else 0
    return np.isclose(float(a), float(b), rtol, 1.01 * rounding + 1e-12)
