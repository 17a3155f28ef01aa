"""Spans count code points of the text as typed."""

import ast

import pytest

from tapewalk.language.reader import read
from tapewalk.limits import Limits


def pieces(text, kind):
    source = read(text, Limits())
    spans = [source.span(node) for node in ast.walk(source.tree) if isinstance(node, kind)]
    return sorted(text[span["start"] : span["end"]] for span in spans)


@pytest.mark.parametrize(
    ("text", "operations"),
    [
        ("y = 3x + x^2", ["3x", "3x + x^2", "x^2"]),
        ("s = '😀é'; θ² − 𝑥⁻¹", ["θ²", "θ² − 𝑥⁻¹", "𝑥⁻¹"]),
        ("(x+1)(x-1)", ["(x+1)(x-1)", "x+1", "x-1"]),
        ("eⁿ⁺¹", ["eⁿ⁺¹", "ⁿ⁺¹"]),
        (">>> y = (a +\r\n...      b)", ["a +\r\n...      b"]),
        ("f(x) = 2x", ["2x"]),
        ("print(f'é {2x:{w+1}}' f'''\n{f\"{a*b}\"}''')", ["2x", "a*b", "w+1"]),
    ],
)
def test_operations(text, operations):
    assert pieces(text, ast.BinOp) == sorted(operations)


def test_a_definition_and_its_call():
    assert pieces("f(x, y) = x", ast.FunctionDef) == ["f(x, y) = x"]
    assert pieces("f(x, y) = x", ast.Call) == ["f(x, y)"]


def test_a_printed_array():
    assert pieces("A = [[1 2]\n [3 4]]", ast.List) == ["[1 2]", "[3 4]", "[[1 2]\n [3 4]]"]


def test_line_and_column():
    source = read("```\r\n\tθ = 1\r\n\tθ × b\r\n```", Limits())
    right = source.tree.body[1].value.right
    assert source.span(right) == {"start": 18, "end": 19, "line": 3, "column": 6}
