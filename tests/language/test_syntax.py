"""Plain Python means what Python means. The expected text is what Python itself prints."""

import contextlib
import io

import pytest

from tests.language.running import failure, gradients, ran, typed, value

PYTHON = [
    "a, (b, *c) = 1, (2, 3, 4); print(a, b, len(c))",
    "def f(a, b=2, *c, d=4, **e): return a + b + len(c) + d + len(e)\nprint(f(1), f(1, 1, 1, z=0))",
    "def f(a, b): return a - b\nprint(f(*(5, 2)), f(**{'b': 1, 'a': 9}))",
    "def fact(n): return 1 if n < 2 else n * fact(n - 1)\nprint(fact(20))",
    "def adder(n): return lambda v: v + n\nprint([adder(i)(10) for i in range(3)])",
    "fs = [lambda k=k: k for k in range(3)]; print([f() for f in fs])",
    "def f():\n n = 0\n def g():\n  nonlocal n\n  n += 1\n g(); g()\n return n\nprint(f())",
    "n = 1\ndef f():\n global n\n n = n + 4\nf(); print(n)",
    "for i in range(9):\n if i % 2: continue\n if i > 5: break\n print(i)\nelse: print('all')",
    "for i in range(2): pass\nelse: print('all', i)",
    "def f():\n while True:\n  for i in range(5):\n   if i == 3: return i\nprint(f())",
    "print([(i, j) for i in range(3) for j in range(i) if i + j > 1])",
    "i = 7; print([i for i in range(2)], i)",
    "print({k: v * 2 for k, v in zip('ab', range(2))})",
    "d = {'a': 1}; d['b'] = 2; d['a'] += 5; print(d, 'a' in d, 'c' not in d)",
    "print(1 < 2 <= 2, 1 > 2 > 0, 0 or 3, 2 and 0, not 0, None is None)",
    "print(7 // 2, -7 % 3, 2 ** 10, 2 ** -1, 1 / 4, -2 ** 2, (3 + 4j) * 1j)",
    "xs = []; xs += [1]; ys = xs; xs.append(2); xs[0] = 5; print(ys, xs[::-1])",
    "for i, (a, b) in enumerate(zip('xy', reversed(range(2)))): print(i, a, b)",
    "x = 2.5; print(f'{x:.3f} {x!r} {x:>{6}} {2 * x}', '%d|%5.1f' % (3, x), '{}'.format(x))",
    "def twice(f): return lambda v: f(f(v))\n@twice\ndef inc(v): return v + 1\nprint(inc(0))",
    "n = 3; print('-' * n, n, n / 2, n * n, end='!')",
    "def f():\n a = [[1, -2.5e0],\n [3, 4]]; a[0][0] += 1\n return a\nprint(f(), f(), list([1]))",
    "a = 1; b = 2; a, b = b, a; print(a, b)",
]


@pytest.mark.parametrize("program", PYTHON)
def test_it_prints_what_python_prints(program):
    with contextlib.redirect_stdout(io.StringIO()) as expected:
        exec(program, {})
    assert ran(program + "\n0").printed == expected.getvalue()


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("x = [1, 2, 3]; x[1] = x[0] * x[2]; sum(x)", [4, 0, 2]),
        ("x = [1, 2, 3]; x[x > 1] = 0; sum(x)", [1, 0, 0]),
        ("x = [1, 2, 3]; x[1:] *= 2; sum(x)", [1, 2, 2]),
        ("x = [[1, 2], [3, 4]]; x[0][1] = 0; sum(x)", [[1, 0], [1, 1]]),
        ("x = [1, 2, 3]; sum(x[(x > 1) & ~(x > 2)])", [0, 1, 0]),
        ("x = [[1, 2], [3, 4]]; sum(x[..., None, 0]) + x.T[1, 0]", [[1, 1], [1, 0]]),
        ("x = [1, 2]; out = zeros(2)\ndef f(i): out[i] = x[i] ** 2\nf(0); f(1); sum(out)", [2, 4]),
    ],
)
def test_indexing(program, expected):
    assert gradients(program)["x"] == expected


@pytest.mark.parametrize(
    ("program", "code", "where", "words"),
    [
        ("x = 1\ny = 2 * (x @ x)", "shape", "x @ x", "matmul"),
        ("A = ones((2, 3)); B = A\ny = (2 * B) @ A", "shape", "(2 * B) @ A", "(2 * B) @ A.T"),
        ("x = [1, 2]\ny = 1 + x[2]", "index", "x[2]", "2"),
        ("x = [1, 2]\nif x > 0: y = 1", "type", "x > 0", "where"),
        ("x = [1, 2]\ny = 0 < x < 1", "type", "0 < x < 1", "&"),
        ("x = [1, 2]\ny = (x > 0) ^ (x > 1)", "unsupported", "(x > 0) ^ (x > 1)", "!="),
        ("n = 3\ny = [0] * n", "unsupported", "[0] * n", "full"),
        ("x = 1; a = [x, x]\ny = [x] + a", "unsupported", "[x] + a", "concatenate"),
        ("x = 1\ny = x.summ()", "unknown_name", "x.summ", "`sum`"),
        ("x = 1\ny = np.sine(x)", "unknown_name", "np.sine", "`sin`"),
        ("x = 1\ny = x(2)", "type", "x(2)", "*"),
        ("x = 1; y = 2\nz = xy", "missing_input", "xy", "x*y"),
        ("x = 1\nz = 2πx", "missing_input", "πx", "π*x"),
        ("x = 1\nz = sinx", "missing_input", "sinx", "sin(x)"),
        ("x = 1; y = x * x\ndy/dx", "missing_input", "dy", "grad(y, x)"),
        ("A = eye(2)\nA^T", "missing_input", "T", "A.T"),
        ("x = 1\nx if true else 0", "missing_input", "true", "`True`"),
        ("x = tensor([1.0])", "unknown_name", "tensor", "torch.tensor"),
        ("x = 1\nsin(x, x)", "type", "sin(x, x)", "at most 1"),
        ("x = 1\ngrad(sin, x)", "type", "grad(sin, x)", "grad(f)(x)"),
        ("x = [[1, 2][3, 4]]", "index", "[1, 2][3, 4]", "comma"),
        ("x = [1, 2]\nx.shape()", "type", "x.shape()", "no round brackets"),
        ("sum = 0; x = [1, 2]\nsum(x)", "type", "sum(x)", "hides the function"),
        ("weight = 1\nz = wieght", "missing_input", "wieght", "`weight`"),
        ("y = x * x\nx = 1", "missing_input", "x", "earlier"),
        ("a, b = 1, 2, 3", "shape", "a, b", "3"),
        ("x = 1\nassert x < 0, 'too big'", "math", "assert x < 0, 'too big'", "too big"),
        ("t = 0\ndef f(): t += 1\nf()", "type", "t += 1", "global"),
        ("x = 1\nx.shape = (1,)", "unsupported", "x.shape = (1,)", ".shape"),
        ("x = 1\neval('x')", "unsupported", "eval", "eval"),
        ("x = 1\nf = lambda: x\nf.__globals__", "unsupported", "f.__globals__", "__globals__"),
        ("from math import nope\nx = 1\nnope(x)", "unsupported", "nope", "nope"),
        ("A = eye(2)\ny = sum(inv(A))", "missing_rule", "inv(A)", "linalg"),
    ],
)
def test_errors_point_at_their_cause(program, code, where, words):
    error = failure(program, families=[])
    assert (error.code, typed(program, error.span)) == (code, where)
    assert words in str(error)


def test_an_import_that_is_never_used_does_no_harm():
    assert value("from math import nope\nx = 2; x * x") == 4


def test_a_failed_run_keeps_what_ran():
    error = failure("x = [1, 2]; h = x * x; y = h @ ones(3)", record=True)
    assert [origin.name for origin in error.run.origins][:2] == ["x", "h"]
    assert len(error.run.origins) == len(error.run.tape.records)


def test_nodes_have_spans_and_groups():
    program = "def f(t):\n  return t * 2\nx = 1.5\nfor i in range(2):\n  x = f(x)"
    result = ran(program, record=True)
    assert [typed(program, o.span) for o in result.origins] == ["1.5", *["2", "t * 2"] * 2]
    assert [(g["label"], g["parent"], g["first"], g["last"]) for g in result.groups] == [
        ("for i in range(2)", None, 1, 4),
        ("i = 0", 0, 1, 2),
        ("f", 1, 1, 2),
        ("i = 1", 0, 3, 4),
        ("f", 3, 3, 4),
    ]


@pytest.mark.parametrize(
    "program", ["x = 1; x * (2.5 @ 1)", "x = 1; a = ones(2); a[x > 0] -= plt.plot(x)"]
)
def test_operands_that_do_not_fit_get_a_message(program):
    assert failure(program).code in ("shape", "type")
