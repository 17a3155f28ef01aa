"""The three notations, and what an unnamed value is called."""

import re

import pytest

from tests.asking import backward_steps, codes, message, refusal, traced

NETWORK = """X = const(randn(4, 3))
W1 = randn(3, 5)
b1 = zeros(5)
W2 = randn(5, 3)
h = relu(X @ W1 + b1)
scores = h @ W2 + 1
loss = cross_entropy(scores, [0, 2, 1, 2])"""


def rule_into(target, program, **fields):
    reply = traced(program, **fields)
    steps = (s for s in backward_steps(reply) if reply["nodes"][s["target"]]["name"] == target)
    return next(steps)["rule"]


def called(program):
    return [node["called"] for node in traced(program, by_source=True)["nodes"] if "called" in node]


@pytest.mark.parametrize(
    ("notation", "into", "formula", "latex"),
    [
        ("partial", "∂y/∂x", "∂y/∂top · cos(x)", r"\frac{\partial\,y}{\partial\,x}"),
        ("bar", "x̄", "top_bar · cos(x)", r"\bar{x}"),
        ("code", "dx", "dtop · cos(x)", r"\mathrm{dx}"),
    ],
)
def test_notations(notation, into, formula, latex):
    rule = rule_into("x", "x = 1; top = sin(x); y = 2 * top", notation=notation)
    assert (rule["into"]["text"], rule["formula"]["text"]) == (into, formula)
    assert latex in rule["into"]["latex"]
    assert rule["chain"]["text"].endswith("· ∂top/∂x")


def test_the_default_is_partial_and_another_notation_is_refused():
    assert traced(NETWORK) == traced(NETWORK, notation="partial")
    with pytest.raises(ValueError, match="notation"):
        refusal("trace", NETWORK, notation="leibniz")


def test_a_bar_does_not_stand_for_a_conjugate_too():
    latex = rule_into("a", "a = 1j; b = 3+4j; y = a * b", notation="bar")["formula"]["latex"]
    assert r"\overline" not in latex and "conj" in latex


def test_an_unnamed_value_is_called_by_its_source():
    rule = rule_into("W2", NETWORK, by_source=True)
    assert rule["sentence"].startswith("h @ W2 passes its gradient back to W2")
    assert rule["formula"]["text"] == "hᵀ @ ∂loss/∂(h @ W2)"
    steps = traced(NETWORK, by_source=True)["steps"]
    assert "h = relu(X @ W1 + b1) is computed" in str(steps)
    assert not re.search(r"\b[vc]_?\{?\d", str(steps))


@pytest.mark.parametrize(
    ("program", "names"),
    [
        ("x = 2; y = 3x + x^2", ["3", "3x", "2", "x^2"]),
        ("x = [1, 2]; y = x.sum() * sum(x * [3, 4])", ["x.sum()", "[3, 4]", "x * [3, 4]"]),
        ("weight = 2; y = sin(sin(weight + weight + weight))", ["weight + weight", "… + weight"]),
        ("w = 2; h = 1\nfor t in range(2):\n    h = sin(w * h)", ["w · h₀", "w · h₁"]),
    ],
)
def test_what_unnamed_values_are_called(program, names):
    assert called(program)[: len(names)] == names


def test_an_expression_keeps_its_brackets_inside_a_formula():
    rule = rule_into("a", "a = 2; b = 3; c = 4; y = a * (b + c)", by_source=True)
    assert rule["formula"]["text"] == "∂y/∂y · (b + c)"
    assert rule["because"]["text"] == "y = a · (b + c)"


@pytest.mark.parametrize("route_mode", ["reverse", "effects"])
def test_softmax_cancels_and_is_not_saturated(route_mode):
    reply = traced("x = [1, 2, 3]; p = softmax(x)", mode=route_mode)
    assert codes(reply) == ["seed", "cancelled"]
    assert "sum to 1" in message(reply, "cancelled")
    assert "sum to 1" in reply["steps"][-1]["rule"]["remark"]
    assert reply["steps"][-1]["noise"] and reply["nodes"][0]["noise"]


def test_a_tiny_slope_is_no_noise():
    for program in ("x = 50; y = sigmoid(x)", "x = [0, 100, 0]; y = softmax(x)[0]"):
        reply = traced(program)
        assert "saturated" in message(reply, "vanishing")
        assert not any("noise" in item for item in (*reply["nodes"], *reply["steps"]))


def test_a_bias_before_a_centring_gets_only_noise():
    program = "X = const(randn(7, 3)); b = randn(3); z = X + b; y = sum(sin(z - mean(z, axis=0)))"
    assert [node["name"] for node in traced(program)["nodes"] if "noise" in node] == ["b"]


def test_an_edit_of_a_number_reuses_the_words_and_not_the_numbers():
    first, second = (rule_into("x", f"x = {x}; y = sin(x)") for x in (1, 2))
    assert first["formula"] == second["formula"]
    assert (first["numbers"]["text"], second["numbers"]["text"]) == ("1 · cos(1)", "1 · cos(2)")
    assert rule_into("x", "x = 2; y = cos(x)")["formula"]["text"] == "∂y/∂y · (−sin(x))"
