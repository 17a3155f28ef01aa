"""Formulas read as a teacher would write them."""

import re

import pytest

from tapewalk.explain.formulas.spelling import latex_name
from tests.asking import backward_steps, traced
from tests.explain.sampled import DIFFERENTIABLE, sampled
from tests.ops.calls import OPS

MATRICES = "A = [[1, 2], [3, 4]]; B = [[0, 1], [1, 2]]"
CUBE = "@op\ndef cube(x):\n    return x ** 3\n"


def formulas(program, **fields):
    """What the last node sends to each input, with g for its gradient."""
    reply = traced(program, **fields)
    steps = [step for step in backward_steps(reply) if step["node"] == reply["output_node"]]
    return [
        re.sub(r"\(∂Σ?y/∂y\)(?=\[)|∂Σ?y/∂y", "g", step["rule"]["formula"]["text"]) for step in steps
    ]


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("x = 2; y = 3x", ["g · 3"]),
        ("x = 2; y = x^2", ["g · 2 · x"]),
        ("x = 2; y = x^-1", ["g · (−1 · x^(−2))"]),
        ("x = 2; y = x^1", ["g"]),
        ("x = 2; y = x * -3", ["g · (−3)"]),
        ("x = 2; y = pi * x", ["g · π"]),
        ("x = [1, 2]; y = sum(x)", ["g · ones(2,)"]),
        (f"{MATRICES}; y = mean(A, axis=1)", ["g[:, None] · 1/2 · ones(2, 2)"]),
        ("x = [1, 2]; y = x^2", ["g ⊙ (2 · x)"]),
        ("x = 2; y = where(x > 0, x, 0)", ["g if c1 else 0"]),
        ("a = 1j; b = 3+4j; y = a * b", ["g · conj(b)", "g · conj(a)"]),
        ("a = 1j; b = 3+4j; y = a - b", ["g", "−g"]),
        ("z = 3+4j; y = conj(z)", ["conj(g)"]),
        ("x = 2; y = 3^x", ["g · 3^x · log(3)"]),
        ("x = 2; y = 5 - x", ["−g"]),
        ("a = 2; b = 3; y = a / b", ["g · 1/b", "g · (−a/b²)"]),
        ("x = 2; y = log2(x)", ["g · 1/(x · ln 2)"]),
        ("x = 2; y = cos(x)", ["g · (−sin(x))"]),
        ("x = 2; y = tanh(x)", ["g · (1 − tanh(x)²)"]),
        ("x = [-1, 2]; y = relu(x)", ["g if x > 0 else 0"]),
        ("x = -1; y = elu(x)", ["g if x > 0 else g · exp(x)"]),
        ("a = [1, 2]; b = [3, 4]; y = a * b", ["g ⊙ b", "g ⊙ a"]),
        (f"{MATRICES}; y = A @ B", ["g @ Bᵀ", "Aᵀ @ g"]),
        ("x = [1, 2]; y = softmax(x)", ["y ⊙ (g − sum(g ⊙ y))"]),
        ("x = [1, 2, 3]; y = x[1:]", ["put_back(g, at=[1:])"]),
    ],
)
def test_reverse_formulas(program, expected):
    assert formulas(program) == expected


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("x = 2; y = where(x > 0, x, 0)", "1 if true else 0"),
        ("a = 2; b = -3; y = a^b", "1 · (−3) · 2^(−3 − 1)"),
        ("z = 3+4j; y = abs(z)", "1 · sign(3+4j)"),
    ],
)
def test_numbers_get_the_brackets_that_they_need(program, expected):
    assert backward_steps(traced(program))[0]["rule"]["numbers"]["text"] == expected


def test_cross_entropy_shows_the_probabilities_that_it_compares():
    [step] = backward_steps(traced("z = log([1, 3]); y = cross_entropy(z, 1)"))
    given = [part["text"] for part in step["rule"]["given"]]
    assert given == ["softmax(z) = [0.25, 0.75]", "onehot(1) = [0, 1]"]


def test_every_helper_that_a_rule_names_is_explained():
    known = {name for name, op in OPS.items() if not op.internal}
    for name in DIFFERENTIABLE:
        for one in sampled(name):
            said = " ".join(term["term"] for term in one.formula.terms)
            for word in re.findall(r"([^\W\d]\w*)\(", one.formula.text):
                assert word in known or word in said or word.endswith(("_vjp", "_jvp")), name


def test_a_kink_shows_what_was_computed_and_does_not_spoil_the_cache():
    tie, apart = "a = 1; b = 1; y = maximum(a, b)", "a = 2; b = 1; y = maximum(a, b)"
    for _ in range(2):
        assert "1/2" in formulas(tie)[0]
        assert formulas(apart)[0] == "0 if a < b else g"


def test_forward_mode_shows_the_product_rule():
    reply = traced("a = 2; b = -3; y = a * b", mode="forward", tangents={"a": 1, "b": 4})
    rule = reply["steps"][-1]["rule"]
    assert rule["chain"]["text"] == "∂y/∂a · a′ + ∂y/∂b · b′"
    assert rule["formula"]["text"] == "a′ · b + b′ · a"
    assert rule["numbers"]["text"] == "1 · (−3) + 4 · 2"


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("@cube.vjp\ndef back(g, x):\n    return g * 3 * x ** 2", "g · 3 · x²"),
        ("@cube.vjp\ndef back(g, x):\n    return g * 2 * x", "g · 2 · x"),
        ("@cube.jvp\ndef ahead(dx, x):\n    return 3 * x ** 2 * dx", "g · 3 · x²"),
        ("@cube.vjp\ndef back(g, x):\n    return g if x > 5 else -g", "−g"),
        ("@cube.vjp\ndef back(g, x):\n    return where((x > 0) & (x < 5), g, 0)", None),
    ],
)
def test_a_users_rule_is_shown_as_it_was_written(rule, expected):
    [formula] = formulas(f"{CUBE}{rule}\nx = 2\ny = cube(x)")
    assert formula == (expected or "g if x > 0 and x < 5 else 0")


def test_a_users_rule_too_long_to_read_is_written_by_name():
    body = "    for i in range(200):\n        g = (g + g) / x\n    return g"
    rule = f"@cube.vjp\ndef back(g, x):\n{body}"
    assert formulas(f"{CUBE}{rule}\nx = 2\ny = cube(x)") == ["cube_vjp(g, x)"]


def test_a_fault_shows_what_was_really_computed():
    program = "a = 2; b = 5; y = a * b"
    assert formulas(program, fault="swap_operands") == ["g · a", "g · b"]
    step = backward_steps(traced(program, fault="swap_operands"))[0]
    assert step["correct_formula"]["text"] == "∂y/∂y · b"
    assert formulas(program) == ["g · b", "g · a"]


def test_small_matrices_are_written_out_and_large_ones_by_shape():
    [step, _] = backward_steps(traced(f"{MATRICES}; y = A @ B"))
    assert step["rule"]["numbers"]["text"] == "[[1, 1], [1, 1]] @ [[0, 1], [1, 2]]ᵀ"
    assert r"\begin{bmatrix}0 & 1 \\ 1 & 2\end{bmatrix}" in step["rule"]["numbers"]["latex"]
    [step] = backward_steps(traced("x = ones((9, 9)); y = exp(x)"))
    assert step["rule"]["numbers"]["text"] == "[9×9 array] ⊙ [9×9 array]"


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("x", "x"),
        ("W12", "W_{12}"),
        ("loss", r"\mathrm{loss}"),
        ("y_hat", r"\mathrm{y\_hat}"),
        ("_", r"\_"),
        ("θ1", r"\theta _{1}"),
        ("h#2", r"{h\text{\#2}}"),
        ("ps[0]", r"{\mathrm{ps}\text{[0]}}"),
        (r"d['\href{a}$']", r"{d\text{['\textbackslash{}href\{a\}\$']}}"),
        ("变", r"\text{变}"),
    ],
)
def test_names_stay_text_in_latex(name, latex):
    assert latex_name(name) == latex
