"""Training loops as tutorials write them: with loose signs and factors, and often with no loss."""

import pytest

from tests.tutor.review.marked import DATA, assert_marked_as_commented, reviewed

NO_LOSS = f"""{DATA}
for epoch in range(3):
    hidden = sigmoid(X @ W1 + b1)
    output = sigmoid(hidden @ W2 + b2)
    top_delta = (Y - output) * output * (1 - output)
    inner_delta = top_delta @ W2.T * hidden * (1 - hidden)
    W2 += 0.5 * hidden.T @ top_delta
    b2 += 0.5 * top_delta.sum(axis=0)
    W1 += 0.5 * X.T @ inner_delta
"""
LINE = f"""{DATA}
w, c = np.array([[0.3], [-0.2]]), 0.4
def slope_c(miss):
    return 2 * miss.sum()
for epoch in range(3):
    miss = X @ w + c - Y
    loss = np.sum(miss ** 2)
    dc = slope_c(miss)
    w = w - 0.1 * X.T @ miss * 2
    c = c - 0.1 * dc
"""
TWO_UPDATES = NO_LOSS.replace("    b2 += 0.5 * top_delta.sum(axis=0)\n", "")
MASKED = f"""{DATA}
for epoch in range(3):
    h = X @ W1
    a = np.maximum(h, 0)
    z = a @ W2
    p = sigmoid(z)
    loss = np.sum((p - Y) ** 2)
    dp = 2 * (p - Y)
    dz = dp * p * (1 - p)
    dW2 = a.T @ dz
    dh = dz @ W2.T
    dh[h < 0] = 0
    dW1 = X.T @ dh
    W1 -= 0.1 * dW1
    W2 -= 0.1 * dW2
"""
NO_UPDATE = f"""{DATA}
h = np.tanh(X @ W1)
out = h @ W2
dout = 2 * (out - Y)
dW2 = h.T @ dout
dh = dout @ W2.T
dW1 = X.T @ (dh * (1 - h ** 2))
"""
ENGINE = """\
class V:
    def __init__(self, data, back=None):
        self.data, self.grad, self.back = data, 0.0, back
    def __add__(self, other):
        def back():
            self.grad += out.grad
            other.grad += out.grad
        out = V(self.data + other.data, back)
        return out
a, b, c = V(0.7), V(1.3), V(-0.4)
s = a + b
y = s + c
y.grad = 1.0
y.back()
s.back()
"""


@pytest.mark.parametrize(
    ("program", "right", "wrong"),
    [
        (NO_LOSS, "top_delta @ W2.T * hidden * (1 - hidden)", "top_delta @ W2.T  # wrong: None"),
        (NO_LOSS, "W1 += 0.5 * X.T @ inner_delta", "W1 -= 0.5 * X.T @ inner_delta  # wrong: sign"),
        (LINE, "w - 0.1 * X.T @ miss * 2", "w + 0.1 * X.T @ miss * 2  # wrong: sign"),
        (LINE.replace("slope_c", "grad_c"), "2 * miss.sum()", "2 * miss  # wrong: None"),
        (ENGINE, "self.grad += out.grad", "self.grad -= out.grad  # wrong: sign"),
        (TWO_UPDATES, "hidden * (1 - hidden)", "hidden * (hidden - 1)  # wrong: sign"),
        (MASKED, "X.T @ dh", "-X.T @ dh  # wrong: sign"),
        (MASKED, "dp * p * (1 - p)", "dp  # wrong: None"),
        (NO_UPDATE, "h.T @ dout", "-h.T @ dout  # wrong: sign"),
    ],
    ids=lambda text: text.partition("  #")[0] if "# wrong" in text else "",
)
def test_a_mistake_is_found_on_its_line(program, right, wrong):
    assert_marked_as_commented(program)
    assert_marked_as_commented(program.replace(right, wrong))


RIGHT = {
    "the rate has the 2 and the size of the batch": NO_LOSS
    + "    loss = np.mean((Y - output) ** 2)\n",
    "a likelihood is climbed": f"""{DATA}
w = np.array([[0.3], [-0.2]])
for epoch in range(3):
    p = sigmoid(X @ w)
    cost = np.sum(Y * np.log(p) + (1 - Y) * np.log(1 - p))
    dw = X.T @ (Y - p)
    w += 0.1 * dw
""",
    "a step comes from a function": f"""{DATA}
def delta_w(w):
    return 0.1 * 2 * X.T @ (X @ w - Y)
w = np.array([[0.3], [-0.2]])
for epoch in range(3):
    loss = np.sum((X @ w - Y) ** 2)
    dw = delta_w(w)
    w = w - dw
""",
    "data are centred first": LINE.replace(
        "w, c =", "X_mean = X.mean()\nspread = ((X - X_mean) ** 2).sum()\nw, c ="
    ),
    "a notebook starts its walk again": ENGINE.replace(
        "y.back()",
        "s.grad = c.grad = 1.0\na.grad = 1.0 * s.grad\nb.grad = 1.0 * s.grad\ny.grad = 1.0\n"
        "y.back()",
    ),
}


@pytest.mark.parametrize("habit", RIGHT)
def test_a_right_loop_is_called_right(habit):
    assert_marked_as_commented(RIGHT[habit])


def test_a_mean_may_be_taken_after_each_samples_update():
    program = f"""{DATA}
c = 0.4
for epoch in range(3):
    loss = np.mean((c - Y) ** 2)
    dc = 2 * (c - Y)
    c = np.mean(c - 0.1 * dc)
"""
    assert reviewed(program)["ok"] is not False
