"""The rounds with no tape take a short way, which must print what CPython prints."""

import contextlib
import io

import pytest

from tests.asking import differentiated, message
from tests.handouts.printing import differences

LOOP = """import numpy as np
class Box:
    pass
def squash(z):
    return 1 / (1 + np.exp(-z))
box, w, x = Box(), np.array([0.5, -1.0]), np.array([[1.0, 2.0], [3.0, -1.0]])
box.v, table, alias, part, n = w * 2, {"u": w * 3}, w, w[:1], 3
for step in range(12):
    h = squash(x @ w)
    loss = np.mean(h ** 2) / n
    dw = x.T.dot(2 * h * h * (1 - h)) / len(x) * (w > -2)
    w -= 0.1 * dw
    box.v += 0.5 * w
    box.mean = box.v.mean(axis=0) * x.shape[0]
    table["u"] *= 0.9
    if step == 7:
        CHANGE
print(loss, w, alias, part, box.v, box.mean, table["u"], x)
"""


@pytest.mark.parametrize(
    "change",
    [
        "pass",
        "x = np.ones((3, 2))",
        "x = np.array([[1, 2], [0, 1]])",
        "n = 2.5",
        "squash = lambda z: np.tanh(z) * 2",
        "part *= 3",
        "w = part = x[0]",
        "box.v = box.v[::-1]",
    ],
)
def test_a_change_between_rounds_is_followed(change):
    text = LOOP.replace("CHANGE", change)
    with contextlib.redirect_stdout(io.StringIO()) as real:
        exec(text, {})
    assert not differences(differentiated(text, backward_pass=1)["printed"], real.getvalue(), 1e-7)


@pytest.mark.parametrize(
    "change, said",
    [("x = np.ones((2, 3))", "(2, 3)"), ("n = np.ones((2000, 1)) * np.ones(2000)", "too many")],
)
def test_shapes_and_limits_are_still_checked(change, said):
    reply = differentiated(LOOP.replace("CHANGE", change), backward_pass=1)
    assert said in message(reply, "cut_short")
