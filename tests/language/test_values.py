"""Shared memory, lists and whole numbers. The expected text is what Python and NumPy print."""

import contextlib
import io

import pytest

from tests.language.running import gradients, ran

PYTHON = [
    "a = np.ones(2); b = a; a += 1; print(b)",
    "a = b = np.ones(2); a[0] = 5; print(b)",
    "a = np.eye(2); row = a[0]; a[0, 1] = 5; print(row); row[0] = 7; print(a)",
    "a = np.eye(2); b = a.T; b[0, 1] = 5; print(a)",
    "a = np.eye(2); b = a.reshape(4); a[0, 1] = 5; b[::2] -= 3; print(a, b)",
    "a = np.eye(2); b = a.T.reshape(4); b[0] = 5; print(a)",
    "a = np.ones(2); b = np.broadcast_to(a, (2, 2)); a[0] = 5; print(b)",
    "a = np.ones(2); b = np.asarray(a); c = np.array(a); b[0] = 2; print(a, c)",
    "a = np.ones(3); b = a[[0, 1]]; v = a[0]; a[0] = 2; b[1] = 3; print(a, b, v)",
    "a = np.ones((2, 2))\nfor row in a: row *= 2\nprint(a)",
    "def f(v): v *= 2\na = np.ones(2); f(a); f(a[1:]); print(a)",
    "a = np.array([3., 1., 2.]); b = a[:2]; a.sort(); print(b)",
    "a = np.ones(2); b = a; np.multiply(a, 3, out=a); print(b)",
    "m = np.eye(2) > 0; row = m[0]; m[0, 1] = True; print(row)",
    "xs = [1, 2.5]; ys = xs; ys += [3]; xs *= 2; print(xs, ys[1:], xs + ys, 2 * [0])",
    "xs = [[1., 2.], [3., 4.]]; row = xs[0]; row.append(5); print(xs, np.sum(xs[1]))",
    "xs = [1., 2.]; a = np.array(xs); xs[0] = 5; print(a, np.array(xs), xs == 2, xs < [5, 3])",
    "n = 3; print(n ** 40, n ** 40 % 7, n ** 40 + 1 - n ** 40, n ** 40 + 1 > n ** 40, n ** -1)",
    "a = np.eye(2); d = np.diag(a); a *= 3; print(d, np.full_like(a, 1), (a > 0).max())",
    "a = np.eye(2).T * 2; b = a.copy(); a.ravel()[1] = b.ravel()[1] = 5; print(a, b)",
    "a = np.zeros_like(np.eye(2)[:, [1, 0]]); a.ravel()[1] = 5; print(a)",
    "a = np.ones_like(np.eye(2)); a.ravel()[1] = 5; print(a)",
    "a = np.full((2, 2), 0.5); a.ravel()[1] = 3; print(a)",
    "a = np.full((2, 2), 1.); a.ravel()[0] = 5; a[:, 0].ravel()[1] = 7; print(a)",
    "a = np.full((2, 3), 1.); b = a.T.reshape(-1); a /= 2; print(b)",
    "a = np.arange(6).reshape(2, 3).T; b = a.reshape(-1); a *= 2; print(b)",
    "a = np.array(np.ones(3).sum()); b = a; b *= 2; print(a)",
    "xs = [0.5, 1.5]; print(np.array(len(xs)) * xs, np.outer(np.ones(2) > 0, np.eye(1) > 0))",
    "rows = [[0.] * 2] * 2; rows[0][1] = 5.; print(rows)",
    "x = 1.5; print(round(x), (3 ** 40 + round(x)) % 1000)",
    "a = np.ones(2); b = np.array(a, copy=False); a += 1; print(b)",
    "n = 12345678901234567891; print(n, -n, n // 10, n & 6)",
]


@pytest.mark.parametrize("mode", ["reverse", "evaluate"])
@pytest.mark.parametrize("program", PYTHON)
def test_it_prints_what_python_prints(program, mode):
    program = "import numpy as np\n" + program
    with contextlib.redirect_stdout(io.StringIO()) as expected:
        exec(program, {})
    assert ran(program + "\n0", mode=mode).printed == expected.getvalue()


@pytest.mark.parametrize("mode", ["reverse", "effects"])
@pytest.mark.parametrize("header", ["", "import math\n"])
@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("x = 2; h = [1.]\nfor i in range(3): h += [h[-1] * x]\nsum(h)", {"x": 17, "h": [15]}),
        ("x = 2; h = [1.]\nfor i in range(3): h = h + [h[-1] * x]\nsum(h)", {"x": 17, "h": [15]}),
        ("def log(xs): xs.append(2 * xs[0])\nxs = [1.]; log(xs); sum(xs)", {"xs": [3]}),
        ("x = [1., 2.]; sum(x * x)", {"x": [2, 4]}),
        ("x = 3; a = ones(2); b = a[1:]; a *= x; sum(b)", {"x": 1, "a": [0, 3]}),
        ("x = 3; a = ones(2); b = a[1:]; b *= x; sum(a)", {"x": 1, "a": [1, 3]}),
        ("a = ones(2); b = a[1:]; a *= 2\nwith no_grad(): c = b * 1\nsum(b)", {"a": [0, 2]}),
    ],
)
def test_gradients_follow_lists_and_views(program, expected, header, mode):
    assert gradients(header + program, mode=mode) == expected


def test_an_unchanged_list_is_one_leaf():
    tape = ran("import numpy as np\nx = [1., 2., 3.]\nnp.sum(x[1:])", record=True).tape
    assert [record.op and record.op.name for record in tape.records] == [None, "index", "sum"]


def test_a_large_power_keeps_its_gradient():
    assert gradients("x = 3; x ** 40")["x"] == pytest.approx(40 * 3**39)


@pytest.mark.parametrize(
    ("program", "printed"),
    [
        ("p = nn.Parameter(t); p.data += 1; print(t); t[0] = 5; print(p)", "[2. 2.] [5. 2.]"),
        ("p = t[1:].detach().requires_grad_(); t *= 3; print(p)", "[3.]"),
        (
            "p = nn.Parameter(t); h = p * 2; p.data += 1; print(*torch.autograd.grad(h @ p, p))",
            "[6. 6.]",
        ),
        ("s = t.sum(); a = s.numpy(); a += 1; print(s)", "3.0"),
        (
            "a = np.ones(2); p = nn.Parameter(t); u = torch.from_numpy(a); u *= p + 1\n"
            "(u + torch.from_numpy(a)).sum().backward(); print(a, p.grad)",
            "[2. 2.] [1. 1.]",
        ),
        ("a = np.ones(1); p = torch.from_numpy(a).requires_grad_(); a += 1; print(p)", "[2.]"),
        ("p = param(t); p.data += 1; print(t)", "[1. 1.]"),
        (
            "a = np.ones(2); t = torch.from_numpy(a); u = t.float(); a += 1; print(t, u)",
            "[2. 2.] [1. 1.]",
        ),
        ("p = nn.Parameter(t); h = p * 2; h.zero_(); h.sum().backward(); print(p.grad)", "[0. 0.]"),
    ],
)
def test_tensors_share_memory_as_in_pytorch(program, printed):
    assert ran("t = torch.ones(2)\n" + program).printed.split() == printed.split()
