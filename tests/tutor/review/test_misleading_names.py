"""Right passes whose names suggest something else, and a reason that has to fit the program."""

import pytest

from tests.tutor.review.marked import DATA, assert_marked_as_commented, reviewed

SLOPES = f"""{DATA}
def slope_grad(a):
    return a * (1 - a)
for epoch in range(2):
    h = sigmoid(X @ W1 + b1)
    out = sigmoid(h @ W2 + b2)
    gap = Y - out
    outgrad = slope_grad(out)
    d_top = gap * outgrad
    back = d_top @ W2.T
    hgrad = slope_grad(h)
    d_low = back * hgrad
    W2 += 0.1 * h.T @ d_top
    W1 += 0.1 * X.T @ d_low
"""
IGNORED = """import numpy as np
x, t = np.array([[0.5, -1.5]]), np.array([0.0, 1.0])
W = np.array([[0.3, -0.2], [0.7, 0.4]])
def backward(grad_y):
    dz = y - t
    dW = x.T @ dz
    return dW
z = x @ W
y = np.exp(z) / np.sum(np.exp(z))
W -= 0.1 * backward(t.reshape(1, 2))
loss = -np.sum(t * np.log(y + 1e-7))
"""


@pytest.mark.parametrize("program", [SLOPES, IGNORED], ids=["slopes", "an unused argument"])
def test_a_name_that_says_gradient_accuses_no_right_line(program):
    assert_marked_as_commented(program)


@pytest.mark.parametrize(
    ("right", "wrong"), [("back * hgrad", "back * hgrad * h"), ("a * (1 - a)", "a * (1 + a)")]
)
def test_a_slope_is_never_where_the_pass_starts(right, wrong):
    found = reviewed(SLOPES.replace(right, wrong))["first_wrong"]
    assert found["mend"] == "d_low = back * h * (1 - h)"


@pytest.mark.parametrize(("slope", "said"), [("2 * ", "A mean over 4 "), ("", "only a constant")])
def test_a_factor_is_put_down_to_a_mean_only_of_that_size(slope, said):
    program = f"""{DATA}
guess = X @ W1 @ W2
loss = np.mean((guess - Y) ** 2)
dguess = {slope}(guess - Y)
dW2 = (X @ W1).T @ dguess
"""
    assert said in reviewed(program)["first_wrong"]["message"]
