"""Backward passes written by hand. Each program of `by_hand.txt` prints one right gradient in each
pass, so CPython gives the expected numbers. Its heading has its loss, that input and its passes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.asking import PATIENT, array, ask, codes, differentiated, message, traced

PROGRAMS = {}
for part in Path(__file__).with_name("by_hand.txt").read_text().split("## ")[1:]:
    heading, text = part.split("\n", 1)
    title, loss, name, count = heading.split(" | ")
    PROGRAMS[title] = text, loss, name, int(count)

each_program = pytest.mark.parametrize("title", PROGRAMS)


def printed_by_python(text):
    printed = []
    exec(text, {"__name__": "__main__", "print": lambda value: printed.append(np.array(value))})
    return printed


@each_program
@pytest.mark.parametrize("which", ["first", "second", "last"])
def test_each_pass_is_of_the_loss_at_the_inputs_of_its_time(title, which):
    text, loss, name, count = PROGRAMS[title]
    number = {"first": 1, "second": min(2, count), "last": -1}[which]
    reply = traced(text, backward_pass=number)
    assert reply["backward_passes"]["count"] == count
    assert reply["shown_pass"]["by_hand"]
    assert reply["output"]["name"] == loss or which != "first"
    expected = printed_by_python(text)[number - (number > 0)]
    np.testing.assert_allclose(array(reply["gradients"][name]), expected, 1e-9, 1e-12)
    assert "not_reached" not in codes(reply)


@each_program
def test_the_other_modes_and_central_differences_agree_in_a_later_pass(title):
    text, _, name, count = PROGRAMS[title]
    number = min(3, count)
    expected = printed_by_python(text)[number - 1]
    effects = differentiated(text, backward_pass=number, mode="effects")
    np.testing.assert_allclose(array(effects["gradients"][name]), expected, 1e-9, 1e-12)
    tangents = {name: np.ones_like(expected, float).tolist()}
    forward = differentiated(text, backward_pass=number, mode="forward", tangents=tangents)
    assert forward["output"]["tangent"] == pytest.approx(expected.sum())
    checked = ask("check", text, backward_pass=number)["inputs"][name]
    assert checked["verdict"] == "agrees"
    np.testing.assert_allclose(array(checked["numeric"]), expected, 1e-5, 1e-7)


NO_LOSS = """import numpy as np
X, y = np.array([[0.0, 1.0], [1.0, 1.0]]), np.array([[0.0], [1.0]])
syn0 = np.array([[0.5], [-0.25]])
def nonlin(x, deriv=False):
    return x * (1 - x) if deriv else 1 / (1 + np.exp(-x))
for j in range(3):
    l1 = nonlin(X @ syn0)
    l1_error = y - l1
    size = np.mean(np.abs(l1_error))
    l1_delta = l1_error * nonlin(l1, True)
    print(X.T @ l1_delta)
    syn0 += X.T @ l1_delta
"""


def test_with_no_loss_the_pass_starts_from_the_prediction_and_the_programs_own_error():
    reply = differentiated(NO_LOSS, backward_pass=2)
    assert reply["output"]["name"] == "l1"
    assert "`l1_error`" in message(reply, "seed")
    assert "No loss is written" in message(reply, "output")
    np.testing.assert_allclose(array(reply["gradients"]["syn0"]), printed_by_python(NO_LOSS)[1])


def test_a_supplied_upstream_gradient_is_the_seed():
    text = "x = [1, 2]\nout = x * x\ndout = [3, 5]\ndx = 2 * x * dout"
    reply = differentiated(text, backward_pass=1)
    assert (reply["output"]["name"], reply["gradients"]) == ("out", {"x": [6, 20]})


def test_a_constant_gradient_of_an_inner_value_is_no_seed():
    text = "x = 3\nh = 2 * x\ng = h * h\ny = g + h\ndg = 1\ndh = 1 + 2 * h * dg\ndx = 2 * dh"
    reply = differentiated(text, backward_pass=1)
    assert (reply["output"]["name"], reply["gradients"]) == ("y", {"x": 26})


@pytest.mark.parametrize(
    "text",
    [
        "x = 3; y = 4; x0 = 1; y0 = 1\ndx = x - x0\ndy = y - y0\nr = sqrt(dx^2 + dy^2)",
        "a = 1; b = 5; c = 2\ndelta = b^2 - 4a*c\nroot = (-b + sqrt(delta)) / (2a)",
        "x = 1; v = 2; dt = 0.1\nfor i in range(5):\n    v -= x * dt\n    x += v * dt\nE = x^2",
        "a = 2; x = 1\nfor i in range(5):\n    x = (x + a / x) / 2",
        "w = 0.5; h = 1\nfor t in range(3):\n    h = h + 0.1 * tanh(w * h)\nloss = h^2",
        "x = 1; v = 0\nfor i in range(5):\n    v = v - 0.1 * x\n    x = x + 0.1 * v\ny = x^2",
        "x = 2; total = 0\nfor k in range(4):\n    total += x ** k",
        "p = 100; rate = 0.05\nfor year in range(3):\n    p += rate * p",
        "a = 0; b = 1; n = 4\ndx = (b - a) / n\ns = 0\nfor i in range(4):\n"
        "    x = a + i * dx\n    s += x * x * dx",
        "x = 2; h = 0.001\ngradient = ((x + h)^2 - x^2) / h",
    ],
)
def test_lucky_names_and_loops_that_do_not_learn_are_no_pass(text):
    reply, released = differentiated(text, backward_pass=1), differentiated(text)
    assert reply.pop("backward_passes")["count"] == 1
    assert reply == released
    assert "output" not in codes(released)


@pytest.mark.parametrize(
    "last, what", [("dx = 2 * x", "by hand"), ("dx = 2 * x\nx -= 0.1 * dx", "updated weight")]
)
def test_without_the_field_a_note_names_the_loss(last, what):
    said = message(differentiated(f"x = 3\nloss = x * x\n{last}"), "output")
    assert what in said and "`loss`" in said and "backward_pass" in said


@pytest.mark.parametrize("result", ["w", "total / 1500"])
def test_a_long_loop_before_the_pass_is_recorded_only_if_the_loss_needs_it(result):
    text = f"""import math
w, total, grid = 3.0, 0.0, []
for i in range(1500):
    total = total + w
    grid.append(math.sin(w * i) + 1)
h = {result}
loss = h * h
dw = 2 * h"""
    limits = replace(PATIENT, max_nodes=100_000 if "total" in result else 1_000)
    assert differentiated(text, limits, backward_pass=1)["gradients"] == {"w": pytest.approx(6)}


def test_a_pass_may_end_by_adding_at_indices():
    text = """import numpy as np
E, picks = np.array([1.0, 2.0]), np.array([1, 1])
emb = E[picks]
loss = np.sum(emb * emb)
demb = 2 * emb
dE = np.zeros_like(E)
np.add.at(dE, picks, demb)"""
    reply = differentiated(text, backward_pass=1)
    assert (reply["output"]["name"], reply["gradients"]) == ("loss", {"E": [0, 8]})


def test_the_arrows_of_a_differential_equation_are_no_pass():
    program = """import numpy as np
def slope(t, x):
    return 0.5 * x
def euler(x):
    for _ in range(3):
        x = x + 0.2 * slope(0.0, x)
    return x
def demo():
    x = np.linspace(0.1, 2.0, 4)
    T, X = np.meshgrid(np.linspace(0.0, 1.0, 3), x)
    dx = slope(T, X)
    end = euler(0.5)
    dt = np.ones(dx.shape) + 0 * dx
    return end
y = demo()
"""
    assert "shown_pass" not in traced(program, backward_pass=1)


def test_a_residual_is_the_seed_where_nothing_is_updated():
    program = """import numpy as np
X, goal = np.array([[1.0, 2.0], [0.5, -1.0]]), np.array([1.0, 0.0])
w = np.array([0.3, -0.2])
guess = np.tanh(X @ w)
miss = goal - guess
delta = miss * (1 - guess ** 2)
print(X.T @ delta)
"""
    reply = traced(program, backward_pass=1)
    assert reply["output"]["name"] == "guess"
    np.testing.assert_allclose(array(reply["gradients"]["w"]), printed_by_python(program)[0])


def test_a_local_slope_of_one_is_no_seed():
    program = """x, w, b = [1.5], [-2.0], 4.0
p = x[0] * w[0]
s = p + b
y = max(s, 0)
dramp_ds = 1.0 if s > 0 else 0.0
dsum_dp = 1
dsum_db = 1
dramp_dp = dramp_ds * dsum_dp
dramp_db = dramp_ds * dsum_db
dramp_dw0 = dramp_dp * x[0]
print(dramp_dw0, dramp_db)
"""
    reply = traced(program, backward_pass=1)
    assert (reply["output"]["name"], reply["gradients"]["w"]) == ("y", [1.5])
    assert "seed" not in codes(reply)


def test_weights_that_are_scaled_as_they_are_made_are_inputs():
    program = """import numpy as np
def start(variance):
    W = np.array([[0.5, -1.0]]) * np.sqrt(variance)
    b = np.zeros(1)
    return W, b
def once():
    W, b = start(0.25)
    x = np.array([1.0, 3.0])
    z = W @ x + b
    loss = np.sum(z ** 2)
    db = 2 * z
    dW = np.outer(db, x)
    print(dW)
once()
"""
    found = traced(program, backward_pass=1)["gradients"]["W"]
    np.testing.assert_allclose(array(found), printed_by_python(program)[0])


def test_a_partial_derivative_is_not_taken_for_the_loss():
    program = """def du(u, v):
    return 2 * u * v
def dv(u, v):
    return u * u
u, v, eta, speed, drift = 1.5, 0.5, 0.1, 0.0, 0.0
for _ in range(3):
    speed = 0.9 * speed - eta * du(u + 0.9 * speed, v)
    drift = 0.9 * drift - eta * dv(u, v + 0.9 * drift)
    u = u + speed
    v = v + drift
"""
    reply = traced(program, backward_pass=1)
    assert "No loss is written" in message(reply, "output")
    assert "seed" not in codes(reply)
    assert ask("review", program)["ok"] is not False


def test_the_nudges_of_a_gradient_check_are_no_passes():
    program = """import numpy as np
w, eps = np.array([0.5, 2.0]), 1e-4
def loss_of(w):
    loss = np.sum(w ** 3)
    return loss
def slopes():
    found = np.zeros(2)
    for i in range(2):
        w[i] += eps
        up = loss_of(w)
        w[i] -= 2 * eps
        found[i] = (up - loss_of(w)) / (2 * eps)
        w[i] += eps
    return found
for _ in range(2):
    print(slopes())
"""
    assert "shown_pass" not in traced(program, backward_pass=1)
