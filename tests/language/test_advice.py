"""An error's advice must be the mend that the student needs."""

import pytest

from tests.asking import traced
from tests.language.running import failure, typed, value


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("weight = 2; y = wieght * 3", 6),
        ("x = 0; y = sinx + 1", 1),
        ("x = 50; y = tahn(x)", 1),
        ("x = 0; y = sni(x) + 2", 2),
        ("def f(a):\n    retrun a\ny = f(2)", 2),
        ("def f(a):\n    if a > 0: retrun 2 * a\ny = f(2)", 4),
        ("improt math\nx = 4; y = math.sqrt(x)", 2),
        ("x = 1\nfro i in range(3):\n    x = 2 * x\ny = x + 1", 9),
    ],
)
def test_the_mend_of_a_misspelt_word_gives_the_program_that_was_meant(program, expected):
    error = failure(program)
    mended = program[: error.span["start"]] + error.details["mend"] + program[error.span["end"] :]
    assert value(mended) == expected


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("X * W", "X @ W"),
        ("X @ W + ones(4)", "length must be 5"),
        ("ones(3) + X @ W", "length must be 5"),
        ("X @ W + ones((1, 4))", "length must be 5"),
        ("X @ W + ones((3, 1))", "each row: 4"),
        ("X / sum(X, axis=1)", "[:, None]"),
    ],
)
def test_shapes_that_clash_get_the_likely_cure(line, advice):
    assert advice in failure(f"X = ones((4, 3))\nW = ones((3, 5))\ny = {line}").hint


def test_a_failure_in_a_second_call_points_at_the_call_and_leaves_the_function_alone():
    start = "def layer(x, W):\n    return x @ W\nX = ones((4, 3)); W = ones((3, 5))\n"
    second = failure(start + "h = layer(X, W)\ny = layer(h, W)")
    assert second.span["line"] == 2 and "line 5" in second.hint and ".T" not in second.hint
    first = failure(start + "y = layer(X, W.T)")
    assert "line 4" in first.hint and "x @ W.T" in first.hint


@pytest.mark.parametrize(
    ("line", "places"),
    [
        ("w, b = np.zeros(2)", [("np.zeros(2)", 0, None), ("np.zeros(2)", 1, None)]),
        ("w, b = np.array([1, 2])", [("np.array([1, 2])", 0, None), ("np.array([1, 2])", 1, None)]),
        ("w, b = 1, 2", [("1", None, None), ("2", None, None)]),
        ("w, b, *rest = np.zeros(2)", [None, None]),
        ("(w, b), = np.zeros((1, 2))", [None, None]),
        ("w = np.ones(2) * 4; b = 1", [("np.ones(2) * 4", None, "np.array"), ("1", None, None)]),
        ("w = np.array([1, 2]); b = 1", [("[1, 2]", None, None), ("1", None, None)]),
        (
            "import numpy as n; w, b = n.ones((2, 3))",
            [("n.ones((2, 3))", 0, "n.array"), ("n.ones((2, 3))", 1, "n.array")],
        ),
    ],
)
def test_each_input_says_how_a_new_value_can_be_written(line, places):
    program = f"{line}\ny = w * b"
    inputs = traced(program)["inputs"]
    found = [x["span"] and (typed(program, x["span"]), x["item"], x["constructor"]) for x in inputs]
    assert found == places
