"""Each loop halves w twice, from 4 to 1, so the last gradient of w² is 2."""

import pytest

from tests.language.running import gradients, ran, value

UPDATES = [
    "with no_grad(): w -= 0.25 * w.grad\n  w.grad.zero_()",
    "with no_grad(): w.sub_(0.25 * w.grad)\n  w.grad = None",
    "w.data -= 0.25 * w.grad\n  w.grad = 0",
    "w.data = w.data - 0.25 * w.grad.data\n  w.grad.data.zero_()",
    "w.data.add_(-0.25 * w.grad)\n  w.grad *= 0",
    "for p in ps: p.data += -0.25 * p.grad; p.grad = 0.0",
    "with no_grad():\n    for p in ps: p -= 0.25 * p.grad\n  ps[0].grad = None",
    "with no_grad(): ps[0] -= 0.25 * w.grad\n  w.grad = None",
    "with no_grad(): w[:] -= 0.25 * w.grad\n  w.grad[:] = 0",
    "w.data[0] -= 0.25 * w.grad[0]; w.data[1] /= 2\n  w.grad = None",
    "w = param(w - 0.25 * w.grad)",
    "w = (w - 0.25 * w.grad).detach().requires_grad_()",
    "with no_grad(): w = w - 0.25 * w.grad\n  w.requires_grad_()",
]


def loop(update, header=""):
    return (
        f"{header}w = param([4, 4]); ps = [w]\nfor step in range(2):\n"
        f"  sum(w * w).backward()\n  {update}\n"
        "loss = (w * w).sum(); loss.backward(); print(w.grad.tolist())"
    ).replace("sum(w * w)", "(w * w).sum()")


@pytest.mark.parametrize("mode", ["reverse", "effects"])
@pytest.mark.parametrize("header", ["", "import torch\n"])
@pytest.mark.parametrize("update", UPDATES)
def test_updates(update, header, mode):
    program = loop(update, header)
    assert gradients(program, mode=mode) == {"w": [2, 2]}
    assert ran(program, mode=mode).printed == "[2.0, 2.0]\n"


@pytest.mark.parametrize("update", UPDATES)
def test_updates_in_forward_mode(update):
    result = ran(loop(update), mode="forward")
    assert (result.value, result.tangent) == (2, 4)


def test_grad_adds_up_but_the_reply_is_one_pass():
    result = ran("x = 3; y = x * x; y.backward(); y.backward(); print(x.grad)")
    assert (result.printed, result.gradients) == ("12.0\n", {"x": 6})


def test_the_gradient_is_at_the_leaf_that_the_output_used():
    result = ran("w = 4; loss = w * w; loss.backward(); w.data -= 1")
    assert (result.gradients, result.inputs["w"].value) == ({"w": 8}, 4)


def test_each_leaf_of_a_loop_keeps_its_own_grad():
    program = (
        "xs = []\nfor v in const([1, 2]):\n  x = param(v); (x * x).backward(); xs.append(x)\n"
        "print([x.grad for x in xs])"
    )
    assert ran(program).printed == "[2.0, 4.0]\n"


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("a = 1; b = a; a += 1; b", 1),
        ("a = [1, 2, 3]\nfor i, v in enumerate(a): a[i] = v * v\nsum(a)", 14),
        ("a = [[1, 2], [3, 4]]\nfor i, row in enumerate(a): a[i] = row * 2\nsum(a)", 20),
        ("a = [1, 2]; t = 0\nfor v in a: a[1] = 5; t += v\nt", 6),
        ("import math; a = [1, 2]; b = a[:]; b[0] = 5; sum(a)", 3),
        ("import numpy as np; a = [1, 2]; b = np.ravel(a); b[0] = 5; sum(a)", 3),
        ("a = [1, 2]; b = a.copy(); a += 1; sum(b)", 3),
        ("a = [1, 2]; b = a; a = a + 1; sum(b)", 3),
        ("a = [1, 2]; b = a; a += 1; sum(a)", 5),
        ("a = [[1, 2], [3, 4]]; row = a[0]; a[1] = 0; sum(row)", 3),
        ("a = [[1, 2], [3, 4]]; a[0] += a[1]; a[1] += a[0]; sum(a)", 27),
    ],
)
def test_a_change_that_no_second_name_sees(program, expected):
    assert value(program) == expected


def test_pytorch_adds_to_a_grad_in_place():
    program = "x = torch.tensor(3., requires_grad=True); (x * x).backward(); g = x.grad\n"
    assert ran(program + "(2 * x).backward(); print(g)").printed == "8.0\n"
