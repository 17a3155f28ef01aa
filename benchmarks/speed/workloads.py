"""The programs, written once over any library's operations."""

from collections.abc import Callable, Sequence
from itertools import permutations
from typing import Any

import numpy as np

XOR_X = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
XOR_Y = np.array([[0.0], [1], [1], [0]])


def xor_weights(number: int) -> list[Any]:
    """The same weights each time, but for one value."""
    draw = np.random.RandomState(1).randn
    weights = [np.round(draw(*shape), 2) for shape in [(2, 4), (4,), (4, 1), (1,)]]
    weights[3][0] = number / 1024
    return weights


def xor_loss(weights: Sequence[Any], x: Any, y: Any, relu: Callable[[Any], Any]) -> Any:
    w1, b1, w2, b2 = weights
    d = relu(x @ w1 + b1) @ w2 + b2 - y
    return (d * d).sum()


def xor_program(number: int, hidden: str = "h") -> str:
    w1, b1, w2, b2 = (array.tolist() for array in xor_weights(number))
    return (
        f"X = const({XOR_X.tolist()})\nY = const({XOR_Y.tolist()})\n"
        f"W1 = {w1}\nb1 = {b1}\nW2 = {w2}\nb2 = {b2}\n"
        f"{hidden} = relu(X @ W1 + b1)\nd = {hidden} @ W2 + b2 - Y\nloss = sum(d * d)"
    )


def recurrent_program(number: int, rounds: int) -> str:
    return (
        f"w = 0.9\nu = 0.5\nb = 0.1\nx = {1 + number / 1024}\nh = 0.2\n"
        f"for t in range({rounds}):\n    h = tanh(w * h + u * x + b)"
    )


def rewired_terms(number: int) -> Sequence[Sequence[str]]:
    """The factors of each term of `w * h + u * x + b`, in one of 24 orders."""
    terms = ["wh" if number % 2 else "hw", "ux" if number // 2 % 2 else "xu", "b"]
    return list(permutations(terms))[number // 4]


def rewired_recurrent_program(number: int, rounds: int) -> str:
    total = " + ".join(" * ".join(term) for term in rewired_terms(number))
    return recurrent_program(number, rounds).replace("w * h + u * x + b", total)


def scalar_chain(x: Any, w: Any) -> Any:
    """2,000 operations that micrograd has too."""
    h = x
    for _ in range(500):
        h = (h * w + x) * w + w
    return h
