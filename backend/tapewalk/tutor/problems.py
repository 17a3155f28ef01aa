"""Practice programs, made from a number and a level.

Teachers hand these out and grade them later, so a number and a level must give the same program in
every release. Nothing here may change: a new kind of problem is a new level.
"""

import hashlib
from collections.abc import Callable, Sequence
from itertools import count
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Lines = list[str]

_SMALL = (-5, -4, -3, -2, 2, 3, 4, 5)  # no 0 or 1, which would hide a missing factor
_TINY = (-3, -2, -1, 1, 2, 3)


class _StableRandom:
    """Choices from SHA-256, which no library upgrade can change."""

    def __init__(self, number: int, level: int) -> None:
        self._throws = (f"{number} {level} {throw}".encode() for throw in count())

    def pick(self, items: Sequence[Item]) -> Item:
        throw = int.from_bytes(hashlib.sha256(next(self._throws)).digest()[:8], "big")
        return items[throw % len(items)]

    def different(self, how_many: int) -> list[int]:
        left = list(_SMALL)
        return [left.pop(self.pick(range(len(left)))) for _ in range(how_many)]

    def vector(self, length: int) -> list[int]:
        return [self.pick(_TINY) for _ in range(length)]

    def matrix(self, rows: int, columns: int) -> list[list[int]]:
        return [self.vector(columns) for _ in range(rows)]

    def tenths(self, how_many: int) -> list[float]:
        """Small enough that a softmax or a tanh does not saturate."""
        return [number / 10 for number in self.different(how_many)]


def _chain(random: _StableRandom) -> Lines:
    x, y, z = random.different(3)
    first, second = random.pick([("*", "+"), ("*", "-"), ("+", "*"), ("-", "*")])
    last = random.pick(["2 * b", "3 * b", "4 * b", "5 * b", "10 * b", "-2 * b", "-3 * b"])
    return [
        f"x = {x}",
        f"y = {y}",
        f"z = {z}",
        f"a = x {first} y",
        f"b = a {second} z",
        f"loss = {last}",
    ]


def _fan_out(random: _StableRandom) -> Lines:
    x, y = random.different(2)
    a = random.pick(["x * y", "x + y", "x - y", "y - x", "x ** 2"])
    b = random.pick(["a * y", "a + y", "y - a", "a - y", "y * a"])
    c = random.pick(["b * x", "b + a", "x * b", "b - x", "b + x"])
    last = random.pick(["2 * c", "3 * c", "-2 * c", "c + a", "c - y", "c * x"])
    return [f"x = {x}", f"y = {y}", f"a = {a}", f"b = {b}", f"c = {c}", f"loss = {last}"]


def _neuron(random: _StableRandom) -> Lines:
    w, x = random.different(2)
    before, after = random.pick([-4, -2, 2, 3, 4, 5, 6]), random.pick([2, 4, 5, 10])
    gate = random.pick(["relu(z)", "abs(z)", "maximum(z, 1)"])
    loss = random.pick(["q * h", "q * w", "q ** 2", "q - z", "q * x"])
    return [
        f"w = {w}",
        f"x = {x}",
        f"b = {before - w * x}",
        "p = w * x",
        "z = p + b",
        f"h = {gate}",
        "s = h + z" if before < 0 else f"s = h - {random.pick([7, 8, 9])}",
        f"q = s / {after}",
        f"loss = {loss}",
    ]


def _broadcast(random: _StableRandom) -> Lines:
    rows, columns = random.pick([(2, 2), (2, 3), (3, 2)])
    return [
        f"X = {random.matrix(rows, columns)}",
        f"w = {random.vector(columns)}",
        f"b = {random.pick(_TINY)}",
        "P = X * w",
        f"Z = P {random.pick('+-')} b",
        f"Q = {random.pick(['Z * Z', 'Z * X', 'Z ** 2'])}",
        "loss = sum(Q)",
    ]


def _layer(random: _StableRandom) -> Lines:
    while True:
        x, w, b = random.matrix(2, 2), random.matrix(2, 2), random.vector(2)
        z = np.array(x) @ w + b
        lopsided = x[0][1] != x[1][0] and w[0][1] != w[1][0]  # so that a transpose matters
        if lopsided and z.all() and 2 <= (z > 0).sum() <= 3:
            break
    return [
        f"X = {x}",
        f"W = {w}",
        f"b = {b}",
        f"C = const({random.matrix(2, 2)})",
        "P = X @ W",
        "Z = P + b",
        "H = relu(Z)",
        "Q = H * C",
        "loss = sum(Q)",
    ]


def _softmax(random: _StableRandom) -> Lines:
    label = random.pick(range(3))
    return [
        f"W = {[random.tenths(2) for _ in range(3)]}",
        f"x = const({random.vector(2)})",
        f"y = const({[int(index == label) for index in range(3)]})",
        "z = W @ x",
        "u = exp(z)",
        "s = sum(u)",
        "p = u / s",
        "q = dot(y, p)",
        "r = log(q)",
        "loss = -r",
    ]


def _normalisation(random: _StableRandom) -> Lines:
    return [
        f"x = {random.different(3)}",
        f"gamma = {random.pick(_SMALL)}",
        f"t = const({random.different(3)})",
        "m = mean(x)",
        "c = x - m",
        "q = c ** 2",
        "v = mean(q)",
        "s = sqrt(v)",
        "n = c / s",
        "y = gamma * n",
        "loss = dot(y, t)",
    ]


def _recurrent(random: _StableRandom) -> Lines:
    w, u, start = random.tenths(3)
    lines = [f"w = {2 * w}", f"u = {u}", f"h0 = {start}"]
    lines += [f"x{t} = const({random.pick((-2, -1, 1, 2))})" for t in (1, 2)]
    for t in (1, 2):
        lines += [f"p{t} = w * h{t - 1}", f"q{t} = u * x{t}", f"z{t} = p{t} + q{t}"]
        lines += [f"h{t} = tanh(z{t})"]
    return [*lines, f"loss = {random.pick(['h2 ** 2', 'h1 + h2', 'h1 * h2'])}"]


LEVELS: dict[int, tuple[str, Callable[[_StableRandom], Lines]]] = {
    1: ("A chain of sums and products", _chain),
    2: ("Values that are used twice", _fan_out),
    3: ("A neuron, with a gate and a quotient", _neuron),
    4: ("Broadcasting", _broadcast),
    5: ("A layer, with a matrix product", _layer),
    6: ("Softmax with cross-entropy", _softmax),
    7: ("Normalisation", _normalisation),
    8: ("A recurrent cell, for two steps", _recurrent),
}


def problem_lines(number: int, level: int) -> Lines:
    """One assignment a line, and one operation an assignment, so that every node has a name."""
    return LEVELS[level][1](_StableRandom(number, level))
