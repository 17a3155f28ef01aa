"""Pasted code keeps its meaning, or is told where it does not. Answers are the libraries' own."""

import pytest

from tapewalk.errors import TapewalkError
from tests.handouts.printing import differences
from tests.language.running import ran

NUMPY = "import numpy as np\n"
TORCH = "import torch\nx = torch.tensor(1.5, requires_grad=True)\n"
CHECKED = """
def nudged(x):
    it = np.nditer(x, flags=["multi_index"], op_flags=["readwrite"])
    while not it.finished:
        x[it.multi_index] += 1e-3
        print(it.multi_index, x.sum())
        x[it.multi_index] -= 1e-3
        it.iternext()
W = np.array([[0.1, 0.7]])
nudged(W)
print(W)
"""


def codes(run):
    return {note["code"] for note in run.notes} - {"seed", "no_param", "output", "graph_cut"}


@pytest.mark.parametrize(
    ("program", "printed"),
    [
        (TORCH + "import math\n(x * math.exp(x)).backward()\nprint(x.grad)", "4.4817"),
        (TORCH + "(torch.tensor([x * 2]).sum() + x).backward()\nprint(x.grad)", "1"),
        (TORCH + "d = 1\nprint(torch.max(torch.eye(2) * x, d).indices)", "[0, 1]"),
        (NUMPY + CHECKED, "(0, 0) 0.801 (0, 1) 0.801 [[0.1 0.7]]"),
        (NUMPY + "a = [np.ones(1)]\nb = [np.zeros(2)]\nprint(a + b)", "[1] [0 0]"),
        (NUMPY + "np.set_printoptions(precision=1)\nprint(np.ones(1) / 3)", "0.3"),
        ("a = [None] * 2 + [None]\nprint(len(a), len(['a'] + list('bc')))\n1", "3 3"),
        ("xs = [3, 1]\nxs.insert(1, 2)\nprint(xs.pop(), len(xs))\n1", "1 2"),
        ("a = []\na += (0, 1, 2)\na.sort(reverse=True)\nprint(a, a.index(2))\n1", "[2, 1, 0] 0"),
        ("d = {}\nd.setdefault('a', []).append(4)\nprint(d, len('x y'.upper().split()))\n1", "4 2"),
        ("a = Value(2.0)\nb = a * a\nb.backward()\nprint(a, b, b.data)", "2 4 4 1 4"),
        (NUMPY + "g = [0, 0]\ng[1] = ones(2)\nprint(g)\n1", "0 [1 1]"),
        (NUMPY + "xs = [0, 0]\nprint(1 if xs else 2, xs == [0, 0])", "1 True"),
        (TORCH + "old = x.data\nx.data = x.data - 1\nprint(old, x)", "1.5 0.5"),
        (TORCH + "x.backward()\ng = x.grad\nx.grad *= 2\nprint(g)", "2"),
        ("print(math.prod(eye(2) + 1), np.linalg.eigvalsh([[2, 1], [1, 2]]))", "2 2 1 3"),
        ("n = 2\nprint((3,) * n, torch.Tensor(n, n).shape)\n1", "3 3 2 2"),
        ("from math import *\nprint(max(3, 0), min(2, 0), log(8, 2))", "3 0 3"),
        ("import jax\njax.debug.print('{} {y}', 1, y=2)\n1", "1 2"),
    ],
)
def test_same_numbers_and_no_note(program, printed):
    run = ran(program)
    assert not differences(run.printed, printed, 1e-9)
    assert not codes(run)


@pytest.mark.parametrize(
    ("program", "code", "word"),
    [
        (NUMPY + "np.array([1.7], dtype=int)", "differs", "fractions"),
        (NUMPY + "x = np.array([1, 2])\nx[0] += 1e-5\nx", "differs", "fractions"),
        (NUMPY + "g = np.zeros_like(np.arange(2))\ng[0] = 0.5\ng", "differs", "fractions"),
        (NUMPY + "a = [1.0]\nb = [2.0]\na + b", "read_as", "join"),
        (NUMPY + "a = [1.0]\na * 2", "read_as", "repeat"),
        (TORCH + "F.softmax(torch.ones(2, 2, 2))", "differs", "last axis"),
        ("np.linalg.eigvalsh([[1, 2], [0, 1]])", "differs", "not symmetric"),
        ("torch.linalg.svd(eye(2)).U", "differs", "either sign"),
        (NUMPY + "np.array([200], dtype=np.uint8) * 2", "differs", "wrapped"),
        (NUMPY + "np.array([3]) ** 40", "differs", "wraps"),
        (NUMPY + "np.reciprocal(np.array([2]))", "differs", "fractions"),
        (NUMPY + "m = np.eye(2) > 0\nnp.dot(m, m)", "differs", "Masks"),
        ("np.float32(1e8) + 1", "differs", "float64"),
        (NUMPY + "m = np.ones(2) > 0\nm + m", "differs", "Masks"),
        (TORCH + "torch.randn(2)", "random", "PyTorch"),
        (TORCH + "nn.Linear(1, 1)(x[None])", "random", "PyTorch"),
        (TORCH + "print(torch.autograd.grad(x.clamp(0, 1.5), x))\nx", "kink", "bound"),
        ("import jax\nprint(jax.grad(jnp.abs)(0.0))", "kink", "corner"),
        ("a = Value(3)\nc = a * a * 2\nc.backward()\nc.backward()\na.grad", "differs", "micrograd"),
    ],
)
def test_other_numbers_come_with_a_note(program, code, word):
    assert any(note["code"] == code and word in note["message"] for note in ran(program).notes)


@pytest.mark.parametrize(
    ("program", "instead"),
    [
        ("from torch.utils.data import RandomSampler\nRandomSampler([1])", "X[i:i + 8]"),
        ("from torch.optim.lr_scheduler import CyclicLR\nCyclicLR(1)", "param_groups"),
        (TORCH + "x.register_hook(print)", "retain_grad"),
        ("np.linalg.eig(eye(2))", "eigh"),
        ("np.clip(1, 0, 2, out=1)", "assign the result"),
        ("hstack([1, 2])", "np.hstack"),
        ("one_hot([1], 2)", "F.one_hot"),
        ("nn.MSELoss(1, 2)", "F.mse_loss"),
        ("np.r_[1, :]", "0:6:2"),
    ],
)
def test_says_what_to_write_instead(program, instead):
    with pytest.raises(TapewalkError) as caught:
        ran(program)
    assert instead in caught.value.hint


def test_a_change_that_leaves_the_numbers_alone_keeps_its_gradient():
    run = ran("a = [1.0, 2.0]\nw = 1.0\nb = a\na *= w\nsum(b)")
    assert run.gradients["w"] == 3


def test_a_models_weights_are_named_after_it():
    program = "model = nn.Sequential(nn.Linear(2, 1), nn.ReLU())\nmodel(ones(2))"
    assert list(ran(program).gradients) == ["model[0].weight", "model[0].bias"]
