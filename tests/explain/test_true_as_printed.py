"""An equation holds as it is printed. Its text is worked out here in 50-digit decimals."""

import random
import re
from decimal import Decimal, localcontext

import pytest

from tapewalk.digits import as_typed, digits
from tests.asking import ask, traced

WORDS = {"exp": Decimal.exp, "log": Decimal.ln, "sqrt": Decimal.sqrt, "D": Decimal}
WORDS["tanh"] = lambda x: 1 - 2 / ((2 * x).exp() + 1)
SIGNS = str.maketrans({"−": "-", "·": "*", "²": "**2", "^": "**"})
STEPS = ["{} + {}", "{} - {}", "{} - {}", "{} * {}", "{} / {}", "{}**2", "{}**3", "tanh({} / 9)"]
STEPS += ["log({} * {} + 1)", "sqrt({0} * {0} + 1)", "{} - 1", "{} * 1.000001", "1 / 3 * {}"]


def value_of(text):
    python = re.sub(r"\d[\d.]*(e-?\d+)?", r'D("\g<0>")', text.translate(SIGNS))
    with localcontext(prec=50):
        return eval(python, WORDS)


def random_program(seed):
    rng = random.Random(seed)
    near = rng.choice([1, 1, 3, 101, 0.02])
    numbers = [round(near * (1 + rng.random() * 10 ** -rng.randint(0, 5)), 7) for _ in "abc"]
    names, lines = (
        [*"abc"],
        [f"{name} = {number}" for name, number in zip("abc", numbers, strict=True)],
    )
    for name in "defgh":
        step = rng.choice(STEPS)
        operands = [rng.choice(names[-3:])] * 2 if "log" in step else rng.sample(names[-3:], 2)
        lines.append(f"{name} = {step.format(*operands)}")
        names.append(name)
    return "\n".join(lines)


def equations(program, **fields):
    for step in traced(program, **fields)["steps"]:
        if "answer" in (working := step.get("rule") or step.get("working") or {}):
            sign = "≈" if "answer" in working.get("rounded", []) else "="
            yield working["numbers"]["text"], sign, working["answer"]["text"]


@pytest.mark.parametrize("mode", ["reverse", "forward"])
def test_random_equations_hold_as_printed(mode):
    seen = {"=": 0, "≈": 0}
    for seed in range(60):
        for left, sign, right in equations(random_program(seed), mode=mode):
            if re.search("NaN|∞", left + right):
                continue
            error = abs(value_of(left) - value_of(right))
            allowed = Decimal("1e-9" if sign == "=" else "1.001e-3") * abs(value_of(right))
            assert error <= allowed, f"seed {seed}: {left} {sign} {right}"
            seen[sign] += 1
    assert min(seen.values()) > 100


@pytest.mark.parametrize(
    ("program", "equation"),
    [
        ("x = 1.00001; y = x - 1", "1.00001 − 1 = 1e−5"),
        ("x = 101; y = x * x", "101 · 101 = 10201"),
        ("x = 1.25; y = x * x", "1.25 · 1.25 = 1.5625"),
        ("x = 0.1; y = x + 0.2", "0.1 + 0.2 = 0.3"),
        ("x = 2; y = 1 / (x + 1)", "1 / 3 ≈ 0.3333"),
        ("x = 1e-5; y = exp(x) - 1", "1.00001 − 1 = 1e−5"),
        ("x = 3.14159265; y = x * 2", "3.14159265 · 2 = 6.2831853"),
        ("x = 8; y = x ** (1 / 3)", "8^0.3333 ≈ 2"),
    ],
)
def test_the_last_equation_of_the_forward_pass(program, equation):
    assert " ".join(list(equations(program, mode="evaluate"))[-1]) == equation


def test_numbers_that_are_rounded_are_not_said_to_equal_their_names():
    *_, first, second = traced("x = 1; a = sin(x); y = a * 2", mode="evaluate")["steps"][1::2]
    assert first["working"]["rounded"] == ["answer"]
    assert second["working"]["rounded"] == ["numbers"]  # a · 2 ≈ 0.8415 · 2 = 1.683


def test_the_cells_of_an_array_get_the_digits_that_a_difference_needs():
    working = traced("x = [1e-5, 1]; y = exp(x) - 1")["steps"][3]["working"]
    assert working["numbers"]["text"] == "[1.00001, 2.71828] − 1"
    assert working["digits"] == 6


def test_a_solution_holds_as_printed():
    text = ask("export", "x = 1.00001\ny = sin(x - 1) + x", format="markdown")["text"]
    text = re.sub(r"[{}]", "", text)
    assert r"x - 1 = 1.00001 - 1 = 1\times10^-5" in text
    assert r"\approx" in text


@pytest.mark.parametrize(
    ("number", "text"),
    [(1.00001, "1.00001"), (1234567.0, "1234567"), (1.2e6, "1.2e6"), (1 / 3, "0.3333")],
)
def test_a_short_number_is_written_as_typed(number, text):
    assert as_typed(number) == text


def test_all_the_digits_of_a_float():
    assert digits(0.1 + 0.2, 17) == "0.30000000000000004"
