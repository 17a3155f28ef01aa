from dataclasses import replace

import pytest

from tests.language.running import PATIENT, failure, ran, typed

SMALL = replace(PATIENT, max_statements=20_000, max_nodes=2_000, max_array_elements=10_000)


@pytest.mark.parametrize("mode", ["reverse", "forward", "effects", "evaluate"])
@pytest.mark.parametrize(
    ("program", "loop"),
    [
        ("x = 1\nwhile True: pass", "while True"),
        ("x = 1\nwhile x > 0:\n  for i in range(2): x = x + 1", "while x > 0"),
        ("x = 1\nfor k in range(2):\n  while True: x = x * 1", "while True"),
        ("xs = []; xs.append(1)\nfor v in xs: xs[0] = xs.append(v)", None),
        ("x = 1\nfor i in range(10 ** 15): pass", "for i in range(10 ** 15)"),
        ("[0 for i in range(10 ** 9) if i < 0]", "[0 for i in range(10 ** 9) if i < 0]"),
    ],
)
def test_an_endless_loop_is_stopped_and_named(program, loop, mode):
    error = failure(program, limits=SMALL, mode=mode)
    assert error.code == "limit"
    assert loop is None or typed(program, error.span) == loop


@pytest.mark.parametrize("mode", ["reverse", "effects"])
@pytest.mark.parametrize(
    "program",
    [
        "def f(x): return f(x) + 1\nf(1)",
        "def f(x): return grad(f)(x)\nf(1.0)",
        "def f(x): return [f(x) for i in range(1)]\nf(1)",
        "def f(x): return " + "-(" * 90 + "f(x)" + ")" * 90 + "\nf(1)",
        "@op\ndef f(x): return f(x)\nf(1)",
    ],
)
def test_endless_recursion(program, mode):
    assert failure(program, mode=mode).details["limit"] == "max_call_depth"


@pytest.mark.parametrize("mode", ["reverse", "effects"])
def test_large_ordinary_programs(mode):
    loop = ran("x = 1; h = 0.5\nfor i in range(20000): x = x + h", mode=mode)
    assert loop.gradients == {"x": 1, "h": 20_000}
    assert ran("x = 1\ny = " + " + ".join(["x"] * 9_000), mode=mode).gradients == {"x": 9_000}
    deep = "def f(x, n): return x if n == 0 else f(x + x, n - 1)\nx = 1; f(x, 199)"
    assert ran(deep, mode=mode).gradients == {"x": 2.0**199}
