"""Gradients kept in lists or written in parts, and engines whose one line serves every rule."""

import pytest

from tests.tutor.review.marked import DATA, assert_marked_as_commented, mended, reviewed

STORED_SLOPES = """\
import math
class Node:
    def __init__(self, data, parents=(), local_grads=()):
        self.data, self.grad = data, 0
        self.parents, self.local_grads = parents, local_grads
def times(p, q):
    return Node(p.data * q.data, (p, q), (q.data, p.data))
def sine(p):
    slopes = (math.cos(p.data),)
    return Node(math.sin(p.data), (p,), slopes)
def backward(nodes):
    nodes[-1].grad = 1
    for node in reversed(nodes):
        for parent, slope in zip(node.parents, node.local_grads):
            parent.grad += slope * node.grad
a, b = Node(1.7), Node(0.6)
c = times(a, b)
s = sine(c)
loss = times(s, a)
backward([c, s, loss])
"""
RECURSIVE = """\
class Var:
    def __init__(self, value, children=()):
        self.value, self.children, self.grad = value, children, 0
    def __mul__(self, o):
        return Var(self.value * o.value, [(self, o.value), (o, self.value)])
    def backward(self, upstream):
        self.grad += upstream
        for child, slope in self.children:
            child.backward(upstream * slope)
a, b = Var(1.7), Var(-0.6)
loss = a * b * a
loss.backward(1.0)
"""
LAYERS_IN_LISTS = f"""{DATA}
class Net:
    def __init__(self):
        self.weights = [np.random.randn(3, 2), np.random.randn(3, 3)]
    def backprop(self, a, target):
        layers = [a]
        for w in self.weights:
            z = w @ layers[-1]
            layers.append(sigmoid(z))
        nabla_w = [None, None]
        delta = (layers[2] - target) * layers[2] * (1 - layers[2])
        nabla_w[1] = delta @ layers[1].T
        delta = (self.weights[1].transpose() @ delta) * layers[1] * (1 - layers[1])
        nabla_w[0] = delta @ layers[0].T
        return nabla_w
net = Net()
found = net.backprop(X[:1].T, Y[:3])
"""
PLAIN_LISTS = """\
import math
w, v, x = [[0.3, -0.8], [0.5, 0.9]], [0.7, -0.4], [0.4, 0.9]
h = [math.tanh(w[j][0] * x[0] + w[j][1] * x[1]) for j in range(2)]
z = v[0] * h[0] + v[1] * h[1]
o = 1 / (1 + math.exp(-z))
E = (0.2 - o) ** 2 / 2
delta_o = (o - 0.2) * o * (1 - o)
grad_v = [delta_o * h[j] for j in range(2)]
delta_h = [delta_o * v[j] * (1 - h[j] ** 2) for j in range(2)]
grad_w = [[delta_h[j] * x[i] for i in range(2)] for j in range(2)]
"""
WINDOWS = """\
import numpy as np
x, k = np.array([0.3, -1.2, 0.7, 2.1]), np.array([0.5, -0.3])
out = np.array([x[i:i + 2] @ k for i in range(3)])
loss = np.sum(out ** 2)
dout = 2 * out
dx = np.zeros(4)
for i in range(3):
    dx[i:i + 2] += dout[i] * k
"""
EMBEDDING = f"""{DATA}
rows = np.array([1, 0, 1])
e = W1[rows]
loss = np.mean(e ** 3)
de = 3 * e ** 2
de /= 9
dW1 = np.zeros_like(W1)
np.add.at(dW1, rows, de)
"""
ROWS_OF_WEIGHTS = f"""{DATA}
V = np.random.randn(4, 2)
z = X @ V.T
a = np.maximum(z, 0)
loss = np.sum(a ** 3)
dz = 3 * a ** 2 + 0 * z
dV = dz.T @ X
"""
CLIPPED_THROUGH_TIME = f"""{DATA}
def through_time(U, xs):
    hs = [np.zeros(2)]
    for x in xs:
        hs.append(np.tanh(U @ hs[-1] + x))
    loss = np.sum(hs[-1] ** 2)
    dU, dhnext = np.zeros_like(U), 2 * hs[-1]
    for t in reversed(range(len(xs))):
        dh = dhnext
        dhraw = (1 - hs[t + 1] ** 2) * dh
        dU += np.outer(dhraw, hs[t])
        dhnext = U.T @ dhraw
    for dparam in [dU]:
        np.clip(dparam, -5, 5, out=dparam)
    return loss, dU
found = through_time(W1[:, :2], X)
"""
LOSS_AS_A_NUMBER = """\
import torch
x, a, b = torch.tensor([0.5, -1.5, 2.25]), torch.tensor(0.3), torch.tensor(-0.7)
for t in range(3):
    y_pred = a + b * x
    loss = (y_pred - torch.sin(x)).pow(2).sum().item()
    grad_y_pred = 2 * (y_pred - torch.sin(x))
    grad_a = grad_y_pred.sum()
    grad_b = (grad_y_pred * x).sum()
    a -= 0.01 * grad_a
    b -= 0.01 * grad_b
"""
ONE_COORDINATE_AT_A_TIME = """\
import numpy as np
def gradient(v):
    dx = 2 * v[0] + v[1] * np.cos(v[0])
    dy = np.sin(v[0])
    return np.array([dx, dy])
v = np.array([-1.2, 0.7])
for i in range(3):
    loss = v[0] ** 2 + v[1] * np.sin(v[0])
    v = v - 0.01 * gradient(v)
"""
UPDATED_AT_ONCE = f"""{DATA}
for epoch in range(3):
    h = np.tanh(X @ W1)
    out = h @ W2
    loss = np.sum((out - Y) ** 2)
    dout = 2 * (out - Y)
    dh = dout @ W2.T
    W2 -= 0.1 * h.T @ dout
    W1 -= 0.1 * X.T @ (dh * (1 - h ** 2))
"""
SLIPS = [
    (CLIPPED_THROUGH_TIME, "U.T @ dhraw", "U @ dhraw", "missing_transpose"),
    (LOSS_AS_A_NUMBER, "grad_y_pred.sum()", "grad_y_pred.mean()", "mean_unbroadcast"),
    (ONE_COORDINATE_AT_A_TIME, "dy = np.sin(v[0])", "dy = -np.sin(v[0])", "sign"),
    (STORED_SLOPES, "(q.data, p.data))", "(p.data, q.data))", "swap_operands"),
    (STORED_SLOPES, "(math.cos(p.data),)", "(-math.cos(p.data),)", "sign"),
    (STORED_SLOPES, "+= slope * node.grad", "= slope * node.grad", "overwrite"),
    (STORED_SLOPES, "+= slope * node.grad", "+= slope", "forgot_upstream"),
    (RECURSIVE, "(upstream * slope)", "(slope)", "forgot_upstream"),
    (LAYERS_IN_LISTS, "[1].transpose() @ delta) * layers[1] * (1 - layers[1])",
     "[1] @ delta) * layers[1] * (1 - layers[1])", "missing_transpose"),
    (PLAIN_LISTS, "(o - 0.2) * o * (1 - o)", "(0.2 - o) * o * (1 - o)", "sign"),
    (PLAIN_LISTS, "* h[j] for j in range(2)]", "* v[j] for j in range(2)]", "swap_operands"),
    (PLAIN_LISTS, "[j] * x[i] for i in range(2)] for j in range(2)]",
     "[i] * x[j] for i in range(2)] for j in range(2)]", "None"),
    (WINDOWS, "+= dout[i] * k", "= dout[i] * k", "overwrite"),
    (EMBEDDING, "np.add.at(dW1, rows, de)", "dW1[rows] += de", "overwrite"),
    (EMBEDDING, "de /= 9", "de /= 3", "factor"),
    (ROWS_OF_WEIGHTS, "dz.T @ X", "dz @ X", "missing_transpose"),
]  # fmt: skip


@pytest.mark.parametrize(("program", "right", "slip", "mistake"), SLIPS, ids=range(len(SLIPS)))
def test_only_the_slip_is_accused(program, right, slip, mistake):
    assert_marked_as_commented(program)
    assert_marked_as_commented(program.replace(right, f"{slip}  # wrong: {mistake}"))


def test_a_repeated_index_is_mended_with_add_at():
    program = EMBEDDING.replace("np.add.at(dW1, rows, de)", "dW1[rows] += de")
    assert mended(program, reviewed(program)) == EMBEDDING


def test_a_division_in_place_is_not_taken_for_an_addition():
    message = reviewed(EMBEDDING.replace("de /= 9", "de /= 3"))["first_wrong"]["message"]
    assert message.startswith("`de` is 3 times too large.")


def test_a_weight_that_is_used_after_its_update_is_named():
    assert_marked_as_commented(UPDATED_AT_ONCE)
    use, update = "    dh = dout @ W2.T", "    W2 -= 0.1 * h.T @ dout"
    late = UPDATED_AT_ONCE.replace(f"{use}\n{update}", f"{update}\n{use}  # wrong: None")
    message = assert_marked_as_commented(late)["first_wrong"]["message"]
    assert message.startswith("This uses `W2` after line 17 has updated it.")
