"""Notations, symbols alone, and the table of the two traces."""

import re

import pytest

from tests.export.programs import GALLERY, exported

# Baydin and others, "Automatic differentiation in machine learning: a survey", tables 2 and 3.
TEXTBOOK = "x1 = 2\nx2 = 5\ny = log(x1) + x1 * x2 - sin(x2)"
LARGE = "X = const(randn(40, 3))\nW = randn(3, 5)\nh = relu(X @ W + W[0])\ny = sum(h * h)"


def markdown(program, **fields):
    return re.sub(r"[{}]", "", exported("markdown", program=program, **fields).split("```")[2])


@pytest.mark.parametrize(
    ("notation", "result"),
    [("partial", r"\partial\,x_1 = 5.5"), ("bar", r"\barx_1 = 5.5"), ("code", "dx_1 = 5.5")],
)
def test_a_solution_is_in_the_notation_that_was_asked_for(notation, result):
    assert result in markdown(TEXTBOOK, notation=notation)


@pytest.mark.parametrize("table", [False, True])
@pytest.mark.parametrize("mode", ["reverse", "forward"])
def test_symbols_alone_do_not_depend_on_the_inputs(table, mode):
    fields = {"symbols_only": True, "table": table, "mode": mode}
    text = markdown(TEXTBOOK, **fields)
    assert text == markdown(TEXTBOOK, inputs={"x1": 0.7, "x2": -3}, **fields)
    assert r"\frac1x_1" in text


def test_symbols_alone_end_with_each_gradient_as_a_sum():
    text = markdown("x = 2\na = sin(x)\ny = a * x", symbols_only=True, notation="code")
    assert r"\mathrmdx = \mathrmdy \cdot a + \mathrmda \cdot" in text.split("## Result")[1]


@pytest.mark.parametrize("mode", ["reverse", "forward"])
@pytest.mark.parametrize("table", [False, True])
def test_a_large_array_is_never_set_equal_to_its_shape(mode, table):
    text = markdown(LARGE, mode=mode, table=table)
    assert "array" not in text
    assert r"of shape 40\times5" in text


def test_the_adjoint_trace_stands_beside_the_forward_trace():
    rows = [
        line.split(" | ") for line in markdown(TEXTBOOK, table=True, notation="bar").split("\n")
    ]
    title, _, x1, x2, log, *_, last = (row for row in rows if len(row) == 2)
    assert "Forward trace" in title[0] and "Adjoint trace" in title[1]
    assert "x_1 = 2" in x1[0] and r"\barx_1 = 5.5" in x1[1]
    assert r"\approx 1.716" in x2[1]
    assert "0.6931" in log[0] and r"\barx_1 \mathrel+=" in log[1] and "= 0.5" in log[1]
    assert "11.65" in last[0] and last[1].endswith(r"$\bary = 1$ |")


def test_the_tangent_trace_stands_beside_the_forward_trace():
    last = [
        line for line in markdown(TEXTBOOK, table=True, mode="forward").split("\n") if "|" in line
    ]
    assert "Tangent trace" in last[0] and last[-1].endswith("= 5.5$ |")


@pytest.mark.parametrize("name", GALLERY)
def test_every_lessons_table_is_well_formed(name):
    latex = exported("latex", **GALLERY[name], table=True, notation="bar")
    bare = re.sub(r"\\[\\{}]", "", latex)
    assert latex.isascii() and bare.count("{") == bare.count("}")
