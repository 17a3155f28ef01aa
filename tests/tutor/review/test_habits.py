"""The ways in which courses write a right backward pass, and mistakes made in the midst of them."""

import pytest

from tests.tutor.review.marked import DATA, assert_marked_as_commented, reviewed, verdicts

NET = f"""{DATA}
z1 = X @ W1 + b1
a1 = np.tanh(z1)
z2 = a1 @ W2 + b2
a2 = sigmoid(z2)
"""
CROSS_ENTROPY = f"{NET}loss = -np.mean(Y * np.log(a2) + (1 - Y) * np.log(1 - a2))\n"
MEAN_AT_THE_END = f"""{CROSS_ENTROPY}
dz2 = a2 - Y
dW2 = 1 / m * a1.T @ dz2
db2 = dz2.sum(axis=0) / m
dz1 = dz2 @ W2.T * (1 - a1 ** 2)
dW1 = 1 / m * X.T @ dz1
db1 = dz1.mean(axis=0)
"""
ERROR_AND_DELTA = f"""{DATA}
for epoch in range(5):
    hidden = sigmoid(X @ W1)
    output = sigmoid(hidden @ W2)
    output_error = Y - output
    output_delta = output_error * output * (1 - output)
    hidden_error = output_delta @ W2.T
    hidden_delta = hidden_error * hidden * (1 - hidden)
    W2 += 0.5 * hidden.T @ output_delta
    W1 += 0.5 * X.T @ hidden_delta
"""
SAMPLE_BY_SAMPLE = f"""{DATA}
labels = [0, 2, 1, 2]
loss, dW1 = 0.0, np.zeros_like(W1)
for i in range(m):
    scores = X[i] @ W1
    p = np.exp(scores) / np.exp(scores).sum()
    loss -= np.log(p[labels[i]])
    for j in range(3):
        dW1[:, j] += (p[j] - (j == labels[i])) * X[i]
loss = loss / m + 0.1 * np.sum(W1 * W1)
dW1 /= m
dW1 += 0.2 * W1
"""
IN_LISTS = f"""{DATA}
weights, biases = [W1, W2], [b1, b2]
activations = [X]
for W, b in zip(weights, biases):
    activations.append(sigmoid(activations[-1] @ W + b))
cost = 0.5 * np.sum((activations[-1] - Y) ** 2)
nabla_w, nabla_b = [None, None], [None, None]
delta = activations[-1] - Y
for k in (1, 0):
    delta = delta * activations[k + 1] * (1 - activations[k + 1])
    nabla_w[k] = activations[k].T @ delta
    nabla_b[k] = delta.sum(axis=0)
    delta = delta @ weights[k].T
weights = [w - 0.1 * nw for w, nw in zip(weights, nabla_w)]
"""
IN_DICTS = f"""{DATA}
def affine_forward(x, w, b):
    return x @ w + b, (x, w)
def affine_backward(dout, cache):
    x, w = cache
    dx = dout @ w.T
    dw = x.T @ dout
    return dx, dw, dout.sum(axis=0)
params = {{"W1": W1, "b1": b1, "W2": W2, "b2": b2}}
h, first = affine_forward(X, params["W1"], params["b1"])
r = np.maximum(h, 0)
scores, second = affine_forward(r, params["W2"], params["b2"])
loss = np.mean((scores - Y) ** 2) + 0.5 * np.sum(params["W2"] ** 2)
grads = {{}}
dout = 2 * (scores - Y) / m
dout, dW2, grads["b2"] = affine_backward(dout, second)
grads["W2"] = dW2 + params["W2"]
dout = dout * (h > 0)
dout, grads["W1"], grads["b1"] = affine_backward(dout, first)
"""
IN_PYTORCH = """\
import torch
x = torch.tensor([[0.5, -1.0], [1.5, 0.3], [-0.4, 0.8]])
w = torch.tensor([[0.2, -0.5], [0.7, 0.1]], requires_grad=True)
h = x @ w
mean = h.mean(0, keepdim=True)
diff = h - mean
loss = (diff ** 3).sum()
loss.backward()
with torch.no_grad():
    ddiff = 3 * diff ** 2
    dh = ddiff.clone()
    dmean = -ddiff.sum(0, keepdim=True)
    dh += dmean / 3
    dw = x.T @ dh
    print(torch.allclose(dw, w.grad))
"""
LOCAL_SLOPES = """\
import math
def neuron(w, b, x, t):
    z = w * x + b
    a = math.tanh(z)
    loss = (a - t) ** 2
    dloss_da = 2 * (a - t)
    da_dz = 1 - a ** 2
    dz_dw = x
    dz_db = 1
    dloss_dw = dloss_da * da_dz * dz_dw
    dloss_db = dloss_da * da_dz * dz_db
    return loss, dloss_dw, dloss_db
neuron(0.4, -0.3, 2, 1)
"""
IN_A_LIST = """\
import math
w = [2, -3, -3]
x = [-1, -2]
dot = w[0] * x[0] + w[1] * x[1] + w[2]
f = 1 / (1 + math.exp(-dot))
ddot = (1 - f) * f
dx = [w[0] * ddot, w[1] * ddot]
dw = [x[0] * ddot, x[1] * ddot, 1.0 * ddot]
"""
A_MODEL = f"""{DATA}
class Regression:
    def __init__(self):
        self.weights, self.bias = np.zeros(2), 0
    def fit(self, X, y):
        for _ in range(20):
            guess = X @ self.weights + self.bias
            loss = np.mean((guess - y) ** 2)
            dw = 2 / len(X) * X.T @ (guess - y)
            db = 2 / len(X) * np.sum(guess - y)
            self.weights -= 0.1 * dw
            self.bias -= 0.1 * db
Regression().fit(X, Y[:, 0])
"""
LINE = f"{DATA}guess = X @ W1\nloss = np.sum((guess - 1) ** 2)\ndguess = 2 * (guess - 1)\n"

RIGHT = {
    "the mean is taken in each parameter's line": MEAN_AT_THE_END,
    "the update takes the mean": f"{CROSS_ENTROPY}dW2 = a1.T @ (a2 - Y)\nW2 -= 0.1 * dW2 / m",
    "the loss has an epsilon": MEAN_AT_THE_END.replace("log(a2)", "log(a2 + 1e-7)"),
    "no loss is written": MEAN_AT_THE_END.replace(CROSS_ENTROPY, NET),
    "the update undoes the sign": ERROR_AND_DELTA,
    "another error is printed": ERROR_AND_DELTA.replace(
        "    output_delta =", "    loss = np.mean(np.abs(output_error))\n    output_delta ="
    ),
    "sample by sample": SAMPLE_BY_SAMPLE,
    "in lists": IN_LISTS,
    "in dicts": IN_DICTS,
    "beside autograd": IN_PYTORCH,
    "local slopes": LOCAL_SLOPES,
    "a list of numbers": IN_A_LIST,
    "a model that starts from zero": A_MODEL,
    "clipped": f"{LINE}dW1 = X.T @ dguess\ndW1 = np.clip(dW1, -1, 1)\nW1 -= 0.1 * dW1",
    "weight decay": f"{LINE}dW1 = X.T @ dguess + 0.01 * W1\nW1 -= 0.1 * dW1",
    "momentum": f"{LINE}dW1 = X.T @ dguess\nv = 0.9 * np.ones((2, 3)) - 0.1 * dW1\nW1 += v",
    "the rate is in the step": f"{LINE}dW1 = -0.1 * X.T @ dguess\nW1 += dW1",
    "transposed": f"{LINE}dW1 = dguess.T @ X\nW1 -= 0.1 * dW1.T",
    "relu at exactly 0": (
        "import numpy as np\nx = np.array([0.0, 2.0, -1.0])\nh = np.maximum(x, 0)\n"
        "loss = np.sum(3 * h)\ndh = 3 * np.ones(3)\ndx = dh * (x >= 0)"
    ),
    "beside a finite difference": (
        "x = 2\ny = x ** 3\ndx = 3 * x ** 2\nh = 0.001\ngrad_x = ((x + h) ** 3 - y) / h"
    ),
    "the output's own gradient": "x = 2\ny = x ** 3\ndy = 1\ndx = 3 * x ** 2 * dy",
}


def wrong(program, old, new, mistake):
    start = program.index(old)
    end = program.find("\n", start + len(old))
    changed = program[:start] + new + program[start + len(old) : end]
    return f"{changed}  # wrong: {mistake}{program[end:]}"


WRONG = [
    wrong(MEAN_AT_THE_END, "(1 - a1 ** 2)", "(1 - z1 ** 2)", None),
    wrong(MEAN_AT_THE_END, "dz2.sum(axis=0) / m", "dz2.sum(axis=0)", "factor"),
    wrong(MEAN_AT_THE_END, "dz2 = a2 - Y", "dz2 = a2 + Y", None),
    wrong(MEAN_AT_THE_END, "dz1.mean(axis=0)", "dz1.mean(axis=1)", None),
    wrong(ERROR_AND_DELTA, "* hidden * (1 - hidden)", "* hidden", None),
    wrong(SAMPLE_BY_SAMPLE, "+= 0.2 * W1", "+= 0.3 * W1", "factor"),
    wrong(SAMPLE_BY_SAMPLE, "(p[j] - (j == labels[i]))", "p[j]", None),
    wrong(IN_LISTS, "delta.sum(axis=0)", "delta.mean(axis=0)", "mean_unbroadcast"),
    wrong(IN_LISTS, "(1 - activations[k + 1])", "(1 + activations[k + 1])", None),
    wrong(IN_DICTS, 'dW2 + params["W2"]', "dW2", "missing_contribution"),
    wrong(IN_DICTS, "dout * (h > 0)", "dout * (h < 0)", None),
    wrong(IN_DICTS, "dout.sum(axis=0)", "dout.mean(axis=0)", "mean_unbroadcast"),
    wrong(IN_PYTORCH, "dh += dmean / 3", "dh += dmean", "factor"),
    wrong(IN_PYTORCH, "= -ddiff.sum", "= ddiff.sum", "sign"),
    wrong(LOCAL_SLOPES, "dz_dw = x", "dz_dw = w", "swap_operands"),
    wrong(LOCAL_SLOPES, "dloss_da * da_dz * dz_db", "da_dz * dz_db", "forgot_upstream"),
    wrong(IN_A_LIST, "x[1] * ddot, 1.0", "w[1] * ddot, 1.0", "swap_operands"),
    wrong(A_MODEL, "np.sum(guess - y)", "np.sum(y - guess)", "sign"),
    f"{LINE}dW1 = X.T @ dguess\ndW1 += X.T @ dguess  # wrong: None\n",
    f"{NET}loss = np.sum(z2)\ndz2 = np.ones((4, 1))\ndb2 = dz2  # wrong: None\ndW2 = a1.T @ dz2\n",
    "x = 2\ny = x^3\ndydx = 3x  # wrong: None\n",
    (
        "x = 0.7\nh = sin(x)\ng = h * h\ny = g + h\ndy = 1\ndg = dy\n"
        "dh = dy  # wrong: wrong_order\ndx = cos(x) * dh\ndh += 2 * h * dg\n"
    ),
]


@pytest.mark.parametrize("habit", RIGHT)
def test_a_right_pass_is_called_right(habit):
    assert_marked_as_commented(RIGHT[habit])


@pytest.mark.parametrize("program", WRONG, ids=range(len(WRONG)))
def test_a_mistake_is_found_on_its_line(program):
    reply = assert_marked_as_commented(program)
    assert list(verdicts(reply).values()).count("wrong") == 1


@pytest.mark.parametrize(
    "program",
    [
        "x1, x2, x = 1, 4, 2\ndx = x2 - x1\ndistance = sqrt(dx ** 2 + x)",
        "x, v, t = 1.0, 2.0, 0.0\ndt = 0.1\nfor _ in range(3):\n    dx = v * dt\n    x += dx",
        "x = 2\ny = x ** 2\ndx = 0.01\ndy = (x + dx) ** 2 - y\nslope = dy / dx",
        "x = 2\ndx = 1\na = sin(x)\nda = cos(x) * dx\ny = a * a\ndy = 2 * a * da",
        "x = param(2)\ny = x ** 2\ny.backward()\ndx = x.grad",
        "x = 2\ny = x ** 3\ndx = grad(y, x)",
    ],
    ids=["a distance", "motion", "a difference", "forward mode", "autograd", "grad"],
)
def test_names_alone_make_no_backward_pass(program):
    assert reviewed(program)["ok"] is None
