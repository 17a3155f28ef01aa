"""Each habit gives the tree of the plain Python that its author meant."""

import ast

import pytest

from tapewalk.language.reader import read
from tapewalk.limits import Limits

MEANINGS = [
    # Powers
    ("2*x^2", "2*(x**2)"),
    ("-x^2 + x^-1", "-(x**2) + x**(-1)"),
    ("x^y^z", "x**(y**z)"),
    ("x ^= 2", "x **= 2"),
    # Products
    ("3x + x^2", "3*x + x**2"),
    ("2x^2", "2*(x**2)"),
    ("2 x", "2*x"),
    ("2(x+1)^2", "2*((x+1)**2)"),
    ("2.5sin(x)", "2.5*sin(x)"),
    (".5x + 1.x", ".5*x + 1.*x"),
    ("2x/3", "(2*x)/3"),
    ("0x + 0b", "0*x + 0*b"),
    ("2e^x - 2e-x + 2exp(x)", "2*e**x - 2*e - x + 2*exp(x)"),
    ("2e3x + 2jx", "2e3*x + 2*jx"),
    ("2xy", "2*xy"),
    ("2.5[1, 2]", "2.5*[1, 2]"),
    ("(x+1)(x-1)(x+2)^2", "(x+1)*(x-1)*(x+2)**2"),
    ("(x)(y)", "x*y"),
    ("(sin(x))(cos(x))", "sin(x)*cos(x)"),
    ("sin(x)(x+1)^2", "sin(x)*(x+1)**2"),
    ("(1/2)x^2", "(1/2)*x**2"),
    ("(x+1)(grad(f)(x))", "(x+1)*grad(f)(x)"),
    ("2grad(f)(x)", "2*grad(f)(x)"),
    ("1/2 - 3x", "1/2 - 3*x"),
    ("x^2 + 2x", "x**2 + 2*x"),
    ("e^(2x)", "e**(2*x)"),
    ("x /= 2y", "x /= 2*y"),
    # Definitions
    ("f(x, y) = x*y", "def f(x, y): return x*y\nf(x, y)"),
    ("f(x) = 3x; f(2)", "def f(x): return 3*x\nf(2)"),
    ("x = 2; f(x) = x^2;", "x = 2\ndef f(x): return x**2\nf(x)"),
    ("def g(a):\n  f(x) = a*x\n  return f", "def g(a):\n def f(x): return a*x\n return f"),
    ("x = 1; for i in range(2): x += 1; x *= 2", "x = 1\nfor i in range(2): x += 1; x *= 2"),
    # Slides
    ("θ² − 3×θ + 8÷θ + 2π·x", "θ**2 - 3*θ + 8/θ + 2*pi*x"),
    ("x⁻¹ + x¹² + eˣ + e⁻²ˣ + xⁿ⁺¹", "x**-1 + x**12 + e**x + e**(-2*x) + x**(n+1)"),
    ("3x²y + x²(x+1) + (x+1)³", "3*x**2*y + x**2*(x+1) + (x+1)**3"),
    ("Aᵀ @ x₁ + 𝑥", "A.T @ x1 + x"),
    ("a ≤ b ≠ c ≥ −∞", "a <= b != c >= -inf"),
    ("π = 3.14; 2π", "π = 3.14; 2*π"),
    ("ｙ　＝　２ｘ＾２＋ｆ（［１．５，２］）", "y = 2*x**2 + f([1.5, 2])"),
    ("if x:\n\xa0\xa0y\xa0=\u20091\u200b", "if x:\n  y = 1"),
    ("print(“it's”, ‘a’)", """print("it's", 'a')"""),
    ("x = 007", "x = 7"),
    # Shells and Markdown
    (">>> def f(t):\n...     return t\n...\n>>> f(x)", "def f(t): return t\nf(x)"),
    (">>> x = [1,\n...      2]\n>>> x * x\ntensor([1., 4.], grad_fn=<Mul>)", "x = [1, 2]\nx * x"),
    (">>> print(x)\nloss = 3\n[[1 2]\n [3 4]]\n>>> y", "print(x)\ny"),
    (">>> x = 2\nx * x", "x = 2\nx * x"),
    (">>> x\n2\ny = x * x\ny + 1", "x\ny = x * x\ny + 1"),
    ("In [1]: for i in x:\n   ...:     i\n   ...:\nIn [2]: x\nOut[2]: 2", "for i in x: i\nx"),
    ("```python\n    x = 2\n    y = x\n```\n", "x = 2\ny = x"),
    ("```\n>>> x\n2\n```\ny", "x\ny"),
    ("`x = 2; x*x`", "x = 2; x*x"),
    ("\tif x:\n\t\ty = 1\n\tz = 2", "if x: y = 1\nz = 2"),
    ("if x:\n\ty = 1\n    z = 2", "if x: y = 1; z = 2"),
    ("if x:\n\ty = 1\n        z = 2", "if x: y = 1; z = 2"),
    (" x = 1\ny = 2", "x = 1\ny = 2"),
    # Printed arrays
    ("[[1. -2.] [3. 4.]]", "[[1., -2.], [3., 4.]]"),
    ("[[ 1 -2]\n [-3  4]]", "[[1, -2], [-3, 4]]"),
    ("[[[1]]\n\n [[2]]]", "[[[1]], [[2]]]"),
    ("np.array([ 0.5 -1.5])", "np.array([0.5, -1.5])"),
    ("[1.e-03 2.e+00 nan -inf]", "[1e-3, 2., nan, -inf]"),
    ("[1. +2.j 3.5-4.j]", "[1.+2j, 3.5-4j]"),
    ("[ True False]", "[True, False]"),
    ("f([x, [1 2]])", "f([x, [1, 2]])"),
    # Strings and comments are left alone; the fields of an f-string are code.
    ("3x  # 3x^2 − (", "3*x"),
    ("print('3x^2 − １', f'{3x^2:.2f} x²')", "print('3x^2 − １', f'{3*x**2:.2f} x²')"),
    ('f"{d["a"]}"', """f"{d['a']}" """),
]

PLAIN_PYTHON = [
    "2e3 + 2j + 0x1F + 1_000 + 1e-3",
    "1 if x else 2",
    "[2 for i in x if 1 and 2 in y]",
    "grad(f)(x) + jax.grad(f, 1)(x)(y)",
    "(lambda t: t + 1)(2) + (f if c else g)(x) + (fs[0])(x) + (grad(f))(x) + (sin)(x)",
    "def f(x): return x\ng = grad(f)\n(f)(1) + (g)(2) + f(1)(2)",
    "[1 - 2] + x[1 -2] + y * [1-2] + [x -y] * z",
    "[[1, 2], [3, 4]][0][1]",
    "a, b = 1,5\nshape = 2, 3\nt = 1,2,3\nf(1,5)",
    "x * [1, 2] * 3 + [1, 2] * 0.5",
    "y = 1 + \\\n    2",
    'def f(x: float = 1, *a, **k) -> float:\n    """Doc.\n\n    >>> f(2)\n    2\n    """\n',
    "f(**{'a': 1})",
    r"""'a\n\x41\N{DEGREE SIGN}\'' r'\n\'' "b" """,
    """f'{x!r:>{w}.{p}f} {{}} {x=} {y = :.2f} {a != b} {(lambda: 1)()} {x[1:2]}' 'z'""",
    "x[..., None]\n...",
    "import numpy as np, jax.numpy as jnp\nfrom torch.nn import functional as F",
    "while x:\n    if y:\n        break\n    elif z:\n        continue\nelse:\n    pass",
]


def shape_of(tree):
    return ast.unparse(ast.parse(ast.unparse(tree)))


@pytest.mark.parametrize(("typed", "meant"), MEANINGS)
def test_reads_what_was_meant(typed, meant):
    assert shape_of(read(typed, Limits()).tree) == shape_of(ast.parse(meant))


@pytest.mark.parametrize("text", PLAIN_PYTHON)
def test_plain_python_is_unchanged_and_gets_no_note(text):
    source = read(text, Limits())
    assert shape_of(source.tree) == shape_of(ast.parse(text))
    assert source.notes == []


@pytest.mark.parametrize(
    "saved", ["\ufeffx = 2\r\n\r\ny = x\r\n", "x = 2\ry = x", "\n\nx = 2  \n \t\ny = x\n\n  "]
)
def test_how_a_file_was_saved_changes_nothing(saved):
    source = read(saved, Limits())
    assert ast.dump(source.tree) == ast.dump(ast.parse("x = 2\ny = x"))
    assert source.notes == []


def test_a_note_shows_each_reading():
    assert read("x = 2\ny = 3x + x^2  # why", Limits()).notes == [
        {
            "code": "read_as",
            "message": "Read `y = 3x + x^2` as `y = 3*x + x**2`.",
            "span": {"start": 6, "end": 18, "line": 2, "column": 1},
        }
    ]


def test_a_note_says_what_was_left_out():
    messages = [note["message"] for note in read(">>> 1 + 1\n2", Limits()).notes]
    assert messages == ["Read without the shell's prompts.", "Read without what the shell printed."]


def test_a_caret_is_told_from_two_stars():
    source = read("(a) ^ b\na ** b\na²\na ^= b\na **= b", Limits())
    powers = [line.value if isinstance(line, ast.Expr) else line for line in source.tree.body]
    assert [source.is_caret(power) for power in powers] == [True, False, False, True, False]


@pytest.mark.parametrize("terms", [900, 25_000])
def test_a_long_sum_keeps_its_order_and_places(terms):
    text = "x" + "".join("+-"[i % 3 == 0] + "y" for i in range(1, terms))
    source = read(text, Limits())
    node = source.tree.body[0].value
    for i in reversed(range(1, terms)):
        assert isinstance(node.op, ast.Sub if i % 3 == 0 else ast.Add)
        assert (source.span(node)["start"], source.span(node)["end"]) == (0, 2 * i + 1)
        assert node.right.id == "y"
        node = node.left
    assert node.id == "x"
