import random
from collections import Counter

import numpy as np
import pytest

from tests.asking import ask
from tests.tutor.by_hand import Worksheet
from tests.tutor.test_grade import graded, mistakes

# What each operation y of a and b sends to each operand, in two spellings, from the textbook.
SENT = {
    "+": [("{g}", "1 * {g}"), ("{g}", "{g} * 1")],
    "-": [("{g}", "+{g}"), ("-{g}", "-1 * {g}")],
    "*": [("{g} * {b}", "{b} · {g}"), ("{g} * {a}", "{a}*{g}")],
    "/": [("{g} / {b}", "1/{b} * {g}"), ("-{g} * {a} / {b}^2", "−{g} * {y} / {b}")],
    "^": [("2 * {a} * {g}", "2{a} * {g}")],
    "@": [("{g} @ {b}.T", "np.dot({g}, {b}.T)"), ("{a}.T @ {g}", "{a}ᵀ @ {g}")],
    "relu": [("{g} * ({a} > 0)", "where({a} > 0, {g}, 0)")],
    "abs": [("{g} * sign({a})", "{g} * {a} / {y}")],
    "maximum": [("{g} * ({a} > {b})", "where({a} > {b}, {g}, 0)")],
    "sum": [("{g} * ones_like({a})", "np.ones({a}.shape) * {g}")],
    "mean": [("{g} * ones_like({a}) / len({a})", "ones(3) * {g} / 3")],
    "dot": [("{g} * {b}", "{b} * {g}"), ("{g} * {a}", "{a} * {g}")],
    "exp": [("{g} * {y}", "exp({a}) * {g}")],
    "log": [("{g} / {a}", "{a}^-1 * {g}")],
    "sqrt": [("{g} / (2{y})", "0.5 * {g} / sqrt({a})")],
    "tanh": [("{g} * (1 - {y}²)", "{g} / cosh({a})**2")],
    "negative": [("-{g}", "0 - {g}")],
}
GRADIENTS = ["d{}", "grad_{}", "{}_bar", "∂loss/∂{}"]
PLANTED = {
    "sign": lambda term, _: f"-({term})",
    "missing_contribution": lambda term, _: "0",
    "missing_transpose": lambda term, _: term.replace(".T", ""),
    "mean_unbroadcast": lambda term, _: term.replace("sum(", "mean("),
    "relu_no_mask": lambda term, g: g if "> 0" in term else term,
    "forgot_upstream": lambda term, g: term.replace(g, f"ones_like({g})"),
}


def terms(sheet, name, spelling):
    """One for each use of `name`, with the gradient that it starts from."""
    for y, operation, operands in sheet.lines:
        for position in (i for i, operand in enumerate(operands) if operand == name):
            g = GRADIENTS[spelling].format(y)
            g = f"({g})" if "/" in g else g
            form = SENT[operation][position][spelling % 2]
            if operation == "@" and sheet.values[operands[1]].ndim == 1:
                form = "outer({g}, {b})"
            term = form.format(g=g, y=y, a=operands[0], b=operands[-1])
            if operation in "+-*/" and (copies := sheet.values[y].ndim - sheet.values[name].ndim):
                term = f"sum({term}, axis={tuple(range(copies))})"
            yield term, g


def questions(how_many, dice):
    for number in range(how_many):
        made = ask("problem", number=number, level=1 + number % 8)
        sheet = Worksheet(made["program"])
        yield (
            made["program"],
            sheet,
            dice.choice([n for n in made["ask"] if n in sheet.gradients()]),
        )


def test_a_right_formula_is_accepted_in_every_spelling():
    for program, sheet, name in questions(75, random.Random(1)):
        for spelling in range(len(GRADIENTS)):
            formula = " + ".join(f"({term})" for term, _ in terms(sheet, name, spelling))
            assert mistakes(program, {name: formula}) == {name: "right"}, (program, name, formula)


def value_of(formula, sheet):
    """By NumPy, with no help from the product."""
    names = {**vars(np), **sheet.values, **{f"d{n}": g for n, g in sheet.gradients().items()}}
    for typed, python in {"^": "**", "²": "**2", "(2": "(2*", "(2* *": "(2 *"}.items():
        formula = formula.replace(typed, python)
    return eval(formula, names)


def planted_answers(dice):
    for program, sheet, name in questions(5000, dice):
        parts = list(terms(sheet, name, 0))
        for mistake, plant in PLANTED.items():
            if mistake == "missing_contribution" and len(parts) == 1:
                continue
            at = dice.randrange(len(parts))
            formula = " + ".join(f"({plant(*p) if i == at else p[0]})" for i, p in enumerate(parts))
            if not np.allclose(value_of(formula, sheet), sheet.gradients()[name], 0.006):
                yield program, name, formula, mistake


def test_a_mistake_planted_in_a_formula_is_named():
    quota = Counter(sign=80, forgot_upstream=80, missing_contribution=80)
    quota.update(missing_transpose=20, mean_unbroadcast=20, relu_no_mask=20)
    for program, name, formula, mistake in planted_answers(random.Random(2)):
        if quota[mistake]:
            quota[mistake] -= 1
            verdict = graded(program, {name: formula})[name]
            assert mistake in [verdict["mistake"], *verdict.get("also", [])], (program, formula)
        if not quota.total():
            return
    raise AssertionError(f"Too few were planted: {quota}")


@pytest.mark.parametrize(
    ("program", "name", "formula"),
    [
        ("v = 3\ny = 1 / v", "v", "-1/v^2"),
        ("x1 = 2\nx2 = 5\ny = ln(x1) + x1 * x2 - sin(x2)", "x2", "x1 - cos(x2)"),
        ("x1 = 2\nx2 = 5\ny = ln(x1) + x1 * x2 - sin(x2)", "x1", "1/x₁ + x₂"),
        ("x = 2\ny = x * x if x > 0 else x", "x", "2x"),
        ("x = 0.5\ny = arcsin(x) + log(x)", "x", "1/sqrt(1 - x²) + 1/x"),
        ("x = 2\nh = 3 * x\nh = h * h\ny = sin(h)", "h", "2 * h * dh#2"),
        ("p = {'w': 2, 'b': 3}\ny = p['w'] * p['b']", "p['w']", "p['b'] * dy"),
        ("x = 2\ne = x * x\ny = e * e", "e", "2e * dy"),
        ("x = [1, -2, 3]\nn = len(x)\nmask = x > 0\ny = sum(x * mask) / n", "x", "mask / n"),
        (
            "z = randn(2, 3)\nlabels = [0, 2]\ny = cross_entropy(z, labels)",
            "z",
            "(softmax(z) - eye(3)[labels]) / len(labels)",
        ),
    ],
)
def test_formulas_as_people_write_them(program, name, formula):
    assert mistakes(program, {name: formula}) == {name: "right"}


@pytest.mark.parametrize(
    ("program", "formula", "mistake"),
    [
        ("x = 2\ny = x ** 2", "x ** 2", "value_for_derivative"),
        ("x = 1\ny = x ** 3", "3x", None),
        ("x = 0\ny = sin(x)", "1 + x", None),
        ("x = 2\nh = relu(x)\ny = 3 * h", "dh", "relu_no_mask"),
        ("x = 3\nw = 3\ny = x * w", "x", "swap_operands"),
        (
            "x = [[1, 2], [3, 4]]\nW = [[1, 2], [2, 1]]\nh = x @ W\ny = sum(h * h)",
            "dh @ W",
            "missing_transpose",
        ),
    ],
)
def test_a_formula_that_is_right_only_at_these_inputs_is_refused(program, formula, mistake):
    verdict = graded(program, {"x": formula})["x"]
    assert (verdict["correct"], verdict["mistake"]) == (False, mistake)
    assert "other inputs" in verdict["message"]


LAYER = "h = randn(4, 5)\nW = randn(5, 3)\nb = randn(3)\nscores = h @ W + b\ny = sum(scores ** 2)"


@pytest.mark.parametrize(
    ("name", "formula", "mistake", "says"),
    [
        ("W", "h @ dscores", "missing_transpose", "missing on `h`"),
        ("W", "dscores.T @ h", None, "transpose of the gradient"),
        ("W", "dscores @ h", None, "`dscores` is (4, 3), `h` is (4, 5)"),
        ("b", "dscores", None, "summed"),
    ],
)
def test_a_wrong_shape_is_said_as_such(name, formula, mistake, says):
    assert mistakes(LAYER, {"W": "h.T @ dscores"}) == {"W": "right"}
    verdict = graded(LAYER, {name: formula})[name]
    assert verdict["mistake"] == mistake and says in verdict["message"]
    assert "shape" in verdict["message"] and "unreadable" not in verdict


def test_a_formula_may_not_use_the_answer_or_a_name_that_is_not_there():
    assert "not known yet" in graded(LAYER, {"scores": "dscores"})["scores"]["message"]
    assert "`dscores`?" in graded(LAYER, {"W": "h.T @ dscore"})["W"]["message"]


@pytest.mark.parametrize(
    "start",
    [
        "z = randn(4, 3)\ny = [0, 2, 1, 2]\nloss = cross_entropy(z, y)",
        "import torch\nz = torch.randn(4, 3, requires_grad=True)\ny = torch.tensor([0, 2, 1, 2])\n"
        "loss = torch.nn.functional.cross_entropy(z, y)",
    ],
)
@pytest.mark.parametrize("truth", ["onehot(y)", "one_hot(y, 3)", "onehot([0, 2, 1, 2])"])
def test_an_answer_may_use_the_onehot_of_the_cards(start, truth):
    def verdict(text):
        return ask("grade", start, answers={"z": text})["results"]["z"]

    assert verdict(f"(softmax(z, axis=1) - {truth}) / 4")["correct"]
    assert "4 times the gradient" in verdict(f"softmax(z, axis=1) - {truth}")["message"]
    assert "def " not in verdict("put_back(z)")["message"]


def test_a_formula_says_when_its_sum_keeps_an_axis():
    rule = ask("trace", "z = randn(3, 3)\np = softmax(z)")["steps"][-1]["rule"]
    assert any("keepdims=True" in term["meaning"] for term in rule["terms"])
