"""What a program does at length before its first pass must not keep that pass from being shown."""

import numpy as np
import pytest

from tests.asking import array, codes, message, traced

DESCENT = """
w = 0.5
for step in range(3):
    loss = cost(w)
    dw = 2 * np.sum((w * x - 1) * x)
    w = w - 0.01 * dw
"""
MODEL = """import numpy as np
import matplotlib.pyplot as plt
x = np.array([1.0, 2.0])
def cost(w):
    return np.sum((w * x - 1) ** 2)
"""
FOR_A_PLOT = {
    "a loop": """heights = np.zeros(300_000)
for i in range(300_000):
    heights[i] = cost(i / 1000)
plt.plot(heights)""",
    "a function that draws": """def show(f):
    heights = []
    for i in range(300_000):
        heights.append(f(i / 1000))
    plt.plot(heights)
show(cost)""",
    "a function whose result is drawn": """def landscape():
    return [cost(i / 1000) for i in range(300_000)]
heights = landscape()
plt.plot(heights)""",
}


@pytest.mark.parametrize("kind", FOR_A_PLOT)
def test_long_work_for_a_plot_is_passed_over(kind):
    program = MODEL + FOR_A_PLOT[kind] + DESCENT
    reply = traced(program, backward_pass=1)
    assert (reply["output"]["name"], reply["gradients"]["w"]) == ("loss", -1.0)
    assert "long work for plots" in message(reply, "passed_over")


@pytest.mark.parametrize(
    "work",
    [
        "found = [cost(i / 1000) for i in range(1500)]\nplt.plot(found)",
        "found = []\ndef show(kept):\n    for i in range(1500):\n"
        "        kept.append(cost(i / 1000))\n    plt.plot(kept)\nshow(found)",
    ],
    ids=["read later", "changes its argument"],
)
def test_long_work_that_serves_more_than_a_plot_is_done(work):
    reply = traced(f"{MODEL}{work}\nprint(round(min(found), 6)){DESCENT}", backward_pass=1)
    assert reply["printed"] == "0.2\n"  # at w = 3/5
    assert "long work" not in message(reply, "passed_over")


def test_how_a_loop_made_the_data_is_no_part_of_the_pass():
    program = """import numpy as np
pairs = np.linspace(0, 1, 2400).reshape(1200, 2)
sums = np.array([p[0] + p[1] for p in pairs])
n = 2
w = np.ones(n) / n
for step in range(2):
    loss = np.sum((pairs @ w - sums) ** 2)
    dw = 2 * pairs.T @ (pairs @ w - sums)
    w = w - 0.0001 * dw
"""
    reply, pairs = traced(program, backward_pass=1), np.linspace(0, 1, 2400).reshape(1200, 2)
    np.testing.assert_allclose(array(reply["gradients"]["w"]), -pairs.T @ pairs.sum(axis=1))
    assert len(reply["nodes"]) < 20
    assert "not_input" not in codes(reply)


def test_an_engine_may_sort_a_long_chain_by_recursion():
    program = """class V:
    def __init__(self, data, parent=None):
        self.data, self.grad, self.parent = data, 0.0, parent
    def backward(self):
        order = []
        def visit(v):
            if v.parent:
                visit(v.parent)
                order.append(v)
        visit(self)
        self.grad = 1.0
        for v in reversed(order):
            v.parent.grad += 1.001 * v.grad
x = V(2.0)
y = x
for i in range(900):
    y = V(y.data * 1.001, y)
y.backward()
"""
    reply = traced(program, backward_pass=1)
    assert reply["gradients"]["x"] == pytest.approx(1.001**900)
