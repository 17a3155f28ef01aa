"""Right gradients that differences disagree with, or can barely measure."""

import json
from pathlib import Path

import pytest

from tapewalk.jobs.examples import examples
from tests.asking import MODES, ask, codes, custom

TESTS = Path(__file__).parents[1]
PROGRAMS = {
    f"{file.stem}-{place}": (case["program"], case.get("request", {}))
    for file in sorted((TESTS / "cases").glob("*.json"))
    for place, case in enumerate(json.loads(file.read_text(encoding="utf-8")))
    if "error" not in case and case.get("request", {}).get("mode") != "evaluate"
}
PROGRAMS |= {one["id"]: (one["program"], {}) for one in examples(None) if one["id"] != "checking"}
PROGRAMS |= {
    file.stem: (text, {})
    for file in sorted((TESTS / "handouts/programs").glob("*.txt"))
    if "\nclass " not in (text := file.read_text(encoding="utf-8"))
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_no_false_alarm_on_any_case_lesson_or_handout(name):
    program, fields = PROGRAMS[name]
    reply = ask("check", program, **fields)
    assert reply["ok"] == ("fault" not in fields)
    verdicts = {input["verdict"] for input in reply["inputs"].values()}
    if reply["ok"] and reply["max_error"] > 1e-6:
        assert "explained" in verdicts
    if "explained" in verdicts:
        assert {"kink", "stopped_gradient", "not_finite", "rounding"} & set(codes(reply))


EXPLAINED = {
    "kink": [
        "x = 0\ny = relu(x)",
        "x = 0\ny = abs(x)",
        "x = 0\ny = relu(x) - relu(-x)",
        "x = 1\ny = floor(x) * x",
        "x = 0\ny = sign(x)",
        "x = [1, 1, 1]\ny = max(x)",
        "x = 0.1\ny = relu(x + 0.2 - 0.3)",
        "x = 0\ny = x if x > 0 else -2 * x",
        "x = 1\ny = x + 5 if x > 1 else x",
        "x = [0, 1]\ny = where(x > 0, x + 1, 0)",
        "x = [1, 1]\nv = const([3, 5])\ny = v[argmax(x)] + sum(x)",
        "x = 0\ny = 1e-20 * relu(x)",
        custom("maximum(x, 0)", "g * (x > 0)") + "x = [0, 1]\ny = f(x)",
        custom("abs(x)", "where(x >= 0, g, -g)") + "x = 0\ny = f(x)",
    ],
    "stopped_gradient": [
        "x = 3\ny = x * stop_gradient(x)",
        "x = 3\ny = x.detach() ** 2",
        "x = 3\nwith no_grad():\n    k = x * x\ny = k * x",
        "x = 3\ny = x * const(x)",
        "x = 3\ny = x * x.item()",
        "x = 0.3\ny = x + stop_gradient(round(x) - x)",
    ],
    "not_finite": [
        "x = 0\ny = sqrt(x)",
        "x = -1\ny = log(x)",
        "x = 1\ny = arcsin(x)",
        "x = 0\ny = x ** 1.5",
        "x = 1000\ny = exp(x)",
        custom("1 / x", "-g / x ** 2") + "x = [0, 2]\ny = f(x)",
        "x = inf\ny = tanh(x)",
        "x = 1\nassert x >= 1\ny = x * x",
        "x = 0\nwhile x != 3:\n    x = x + 1\ny = x * x",
    ],
    "rounding": ["x = 1\ny = (x + 1e20) - 1e20", "x = 40\ny = sigmoid(x)"],
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("code", "program"), [(code, one) for code, programs in EXPLAINED.items() for one in programs]
)
def test_a_note_says_why_the_two_differ(code, program, mode):
    reply = ask("check", program, mode=mode)
    assert reply["ok"] and code in codes(reply)


@pytest.mark.parametrize(
    "program",
    [
        "x = 1e-9\ny = log(x)",
        "x = 1e-200\ny = sqrt(x)",
        "x = 1e150\ny = x * x",
        "x = 1e9\ny = sin(x)",
        "x = 0.001\ny = sin(1e6 * x)",
        "x = 1e-7\ny = relu(x)",
        "x = 0.999999\ny = arcsin(x)",
        "x = 2\ny = 1e7 + x",
        "x = 0.5\nh = x\nfor i in range(12):\n    h = sigmoid(h)",
        "x = 0\ny = x ** 3",
        "x = 1\nz = 1\ny = 100 * (z - x * x) ** 2 + (1 - x) ** 2",
        "x = 2\nunused = 5\ny = x * x",
        "A = [[1, 1], [1, 1.001]]\ny = sum(inv(A) ** 2)",
        custom("x ** 3", "g * 3 * x ** 2") + "x = [0, 1e-8, 5]\ny = f(x)",
    ],
)
def test_it_finds_a_step_that_suits_the_scale(program):
    reply = ask("check", program)
    assert reply["ok"] and reply["max_error"] < 1e-6 and not reply["notes"]


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("log(1 + exp(x))", "g * sigmoid(x)"),
        ("1 / (1 + exp(-x))", "g * sigmoid(x) * sigmoid(-x)"),
        ("1 - cos(x)", "g * sin(x)"),
        ("exp(x) - 1 - x", "g * expm1(x)"),
        ("(x + 1e6) - 1e6", "g"),
        ("sqrt(1 + x * x) - 1", "g * x / sqrt(1 + x * x)"),
        ("sin(1e5 * x)", "g * 1e5 * cos(1e5 * x)"),
        ("floor(x)", "0 * g"),
        ("maximum(x, 0)", "g * (x > 0)"),
        ("sin(x) - x", "-2 * g * sin(x / 2) ** 2"),
    ],
)
def test_a_right_rule_passes_where_its_body_loses_digits(body, rule):
    points = [sign * 1.7**power for sign in (1, -1) for power in range(-50, 8, 5)]
    program = custom(body, rule) + "y = f(x)"
    assert [x for x in points if not ask("check", program, inputs={"x": x})["ok"]] == []
    assert ask("check", program, inputs={"x": points[:3]})["ok"]
