import math
from dataclasses import replace

import numpy as np
import pytest

from tapewalk.engine.faults import FAULTS
from tapewalk.ops import core
from tests.asking import MODES, PATIENT, XOR, array, ask, codes, custom, message, refusal


@pytest.mark.parametrize("mode", MODES)
def test_gradients_stand_beside_central_differences(mode):
    reply = ask("check", "x = 2\nw = [0.3, -1]\ny = sin(x) * sum(w ** 3)", mode=mode)
    expected = {"x": math.cos(2) * (0.027 - 1), "w": math.sin(2) * np.array([0.27, 3])}
    for name, gradient in expected.items():
        input = reply["inputs"][name]
        np.testing.assert_allclose(input["analytic"], gradient, rtol=1e-12)
        np.testing.assert_allclose(input["numeric"], gradient, rtol=1e-7)
        assert input["verdict"] == "agrees"
    assert reply["ok"] and 0 < reply["max_error"] < 1e-7 and not reply["notes"]


def test_the_error_shows_truncation_and_rounding():
    errors = {point["h"]: point["error"] for point in ask("check", "x = 1\nexp(x)")["errors"]}
    assert errors[1e-2] == pytest.approx(1e-4 / 6, rel=1e-3)  # h² f‴ / 6, over f′
    assert errors[1e-3] == pytest.approx(1e-6 / 6, rel=1e-3)
    assert errors[1e-5] < 1e-9 and errors[1e-14] > 1e-4


def test_an_array_output_is_weighted_the_same_way_each_time():
    program = "x = [1, 2, 3]\ny = softmax(x)"  # its bare sum is 1, with no gradient to check
    reply = ask("check", program)
    assert reply == ask("check", program)
    assert min(map(abs, reply["inputs"]["x"]["analytic"])) > 1e-3
    seeded = ask("grad", program, seed=reply["weights"])
    assert reply["inputs"]["x"]["analytic"] == seeded["gradients"]["x"]


def test_a_seed_takes_the_place_of_the_weights():
    reply = ask("check", "x = [1, 2]\ny = x * x", seed=[0, 10])
    assert reply["inputs"]["x"]["numeric"] == pytest.approx([0, 40])


@pytest.mark.parametrize("mode", MODES)
def test_a_complex_input_is_nudged_both_ways(mode):
    input = ask("check", "z = 3+4j\ny = abs(z) ** 2", mode=mode)["inputs"]["z"]
    assert array(input["numeric"]) == pytest.approx(6 + 8j)
    assert array(input["analytic"]) == pytest.approx(6 + 8j)


WRONG_RULES = [
    ("x ** 3", "g * 3 * x", "x = 2\ny = f(x)"),
    ("x ** 3", "3 * x ** 2", "x = [1, 2]\ny = f(x)"),  # forgets g, which a bare sum would hide
    ("x ** 3", "3 * x ** 2", "x = 2\ny = f(x)"),  # and so would a gradient of 1
    ("x ** 3", "g * 3.0001 * x ** 2", "x = 2\ny = f(x)"),
    ("x ** 3", "0 * g", "x = 2\ny = f(x)"),
    ("1e-30 * x ** 3", "g * 2e-30 * x ** 2", "x = 2\ny = f(x)"),
    ("x ** 3", "g * 2 * x ** 2", "x = 2\ny = 1e-25 * f(x) + x"),
    ("x ** 3", "g * 2 * x ** 2", "x = 1e-9\ny = f(x)"),
    ("x ** 3", "g * 2 * x ** 2", "x = 1e12\ny = f(x)"),
    ("x ** 3", "g * 2 * x ** 2", "x = 2\ny = f(x) * stop_gradient(x) + relu(x - 2)"),
    ("x ** 3", "g * 2 * x ** 2", "x = 2\ny = grad(f)(x)"),
    ("maximum(x, 0)", "g", "x = [0, 2, -0.01]\ny = sum(f(x))"),
    ("flip(x)", "g", "x = [1, 2]\ny = f(x)"),
    ("x * x", "g * 2 * x", "x = 1+2j\ny = abs(f(x))"),  # forgets the conjugate
    ("round(x)", "g", "x = 0.3\ny = f(x)"),
    ("log(1 + exp(x))", "g * exp(x)", "x = -2\ny = f(x)"),
    ("x * x", "g * nan", "x = 2\ny = f(x)"),
]


@pytest.mark.parametrize(("body", "rule", "use"), WRONG_RULES)
def test_a_wrong_rule_is_caught_and_named(body, rule, use):
    reply = ask("check", custom(body, rule) + use)
    assert not reply["ok"] and reply["wrong_rules"] == ["f"]
    assert "rule of f is wrong" in message(reply, "wrong_rule")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", ["vjp", "jvp"])
def test_a_wrong_rule_is_caught_in_every_mode(mode, kind):
    program = custom("x ** 3", "g * 3 * x", kind) + "x = 2\nz = 5\ny = f(x) + z"
    reply = ask("check", program, mode=mode)
    assert reply["wrong_rules"] == ["f"] and reply["max_error"] == pytest.approx(0.5)
    assert [input["verdict"] for input in reply["inputs"].values()] == ["wrong", "agrees"]
    assert reply["notes"][0]["span"]["line"] == 9


def test_only_the_wrong_one_of_two_operations_is_named():
    right = "@op\ndef sq(x):\n    return x * x\n@sq.vjp\ndef back(g, x):\n    return 2 * g * x\n"
    reply = ask("check", right + custom("sin(x)", "g * sin(x)") + "x = 2\ny = sq(f(sq(x)))")
    assert reply["wrong_rules"] == ["f"]


def test_a_wrong_built_in_rule_would_be_caught_too():
    right = core.sin.rule
    object.__setattr__(core.sin, "rule", replace(right, vjp=lambda _, g, *__: g))
    try:
        reply = ask("check", "x = [1, 2]\ny = sum(exp(sin(x)))", rules=["nn"])
    finally:
        object.__setattr__(core.sin, "rule", right)
    assert not reply["ok"] and reply["wrong_rules"] == ["sin"]


@pytest.mark.parametrize(
    ("fault", "program"),
    [
        ("overwrite", "x = 3\ny = x * x + x"),
        ("overwrite", "x = 3\ny = 1e-30 * (x * x + x)"),
        ("overwrite", "x = 3\ny = x + 1e-10 * x"),
        ("overwrite", "x = 40\ny = sigmoid(x) * sigmoid(x)"),  # differences see nothing here
        ("overwrite", "x = [0, 1]\ny = sum(relu(x) * x) + sum(stop_gradient(x))"),
        ("wrong_order", "x = 3\na = x * x\nb = 2 * a\ny = a + b"),
        ("relu_no_mask", "x = [-1, 2]\ny = relu(x)"),
        ("relu_no_mask", "x = 0\ny = relu(x)"),
        ("swap_operands", "a = 2\nb = 5\ny = a * b"),
        ("mean_unbroadcast", "b = [1, 2]\ny = sum(const(ones((3, 2))) + b)"),
    ],
)
def test_a_fault_that_changes_a_gradient_is_caught(fault, program):
    reply = ask("check", program, fault=fault)
    assert not reply["ok"] and not reply["wrong_rules"]
    assert "With the bug, the gradient of" in message(reply, "wrong_gradient")
    assert any(input["verdict"] == "wrong" for input in reply["inputs"].values())


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_changes_nothing_passes(fault):
    reply = ask("check", "x = 2\ny = exp(sin(x))", fault=fault)
    assert reply["ok"] and codes(reply) == ["fault_harmless"]


def test_it_catches_the_fault_that_training_hides():
    reply = ask("check", XOR, fault="overwrite")
    assert not reply["ok"] and reply["max_error"] == pytest.approx(0.5)
    for input in reply["inputs"].values():
        np.testing.assert_allclose(2 * array(input["analytic"]), input["numeric"], atol=1e-8)
    assert ask("check", XOR)["ok"]


def test_a_slope_that_the_chain_rule_loses_is_no_small_error():
    reply = ask("check", "x = -1\ny = where(x > 0, sqrt(x), 3 * x)")
    assert reply["inputs"]["x"]["analytic"] == "NaN" and reply["max_error"] == 1
    assert reply["ok"] and "differences give 3" in message(reply, "not_finite")


def test_a_count_is_never_nudged():
    reply = ask("check", "n = 3\nx = 2\ny = x\nfor i in range(n):\n    y = y * x\ny = y / n")
    assert reply["ok"] and codes(reply) == ["count"]
    assert reply["inputs"]["n"]["numeric"] is None
    assert reply["inputs"]["n"]["verdict"] == "unchecked"
    assert reply["inputs"]["x"]["numeric"] == pytest.approx(32 / 3)


def test_a_training_loop_is_checked_at_its_last_values():
    program = """w = param(4)
for step in range(2):
    loss = w * w
    loss.backward()
    with no_grad():
        w -= 0.25 * w.grad
    w.grad = None
loss = w ** 3
loss.backward()"""
    reply = ask("check", program)
    assert reply["ok"] and codes(reply) == ["updated_parameters"]
    assert reply["inputs"]["w"]["numeric"] == pytest.approx(3)


BIG = "W = randn(200, 200)\nb = randn(200)\n"


def test_a_big_input_is_sampled_and_the_reply_says_so():
    reply = ask("check", BIG + "y = sum(tanh(W @ b / 9))")
    numeric = np.array(reply["inputs"]["W"]["numeric"], float)
    known = ~np.isnan(numeric)
    assert reply["ok"] and 0 < known.sum() == reply["inputs"]["W"]["checked"] < 40_000
    assert "of the 40,200" in message(reply, "sampled")
    analytic = array(reply["inputs"]["W"]["analytic"])
    np.testing.assert_allclose(numeric[known], analytic[known], atol=1e-7)


def test_a_sample_is_the_same_on_a_fast_machine_and_a_slow_one(request):
    program = BIG + "y = sum(W @ b)"
    reply = ask("check", program)
    request.getfixturevalue("ticks")
    assert "sampled" in codes(reply) and ask("check", program) == reply


def test_a_rule_wrong_in_one_element_of_a_big_input_is_caught():
    program = custom("x * x", "where(x == max(x), 0, 2 * g * x)") + BIG + "y = sum(f(W))"
    assert ask("check", program)["wrong_rules"] == ["f"]


def test_a_check_with_no_time_for_any_element_does_not_pass():
    program = "x = 2\nA = const(ones((1000, 1000)))\ny = x * sum(A @ A)"
    assert refusal("check", program).details["limit"] == "timeout_seconds"


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"mode": "evaluate"}, "bad_request"),
        ({"fault": "no_zero_grad"}, "bad_request"),
        ({"rules": []}, "missing_rule"),
        ({"limits": replace(PATIENT, max_reply_numbers=5)}, "limit"),
    ],
)
def test_refusals(fields, code):
    assert refusal("check", "x = [1, 2, 3]\ny = sum(sigmoid(x))", **fields).code == code


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "f", ["sqrt(x)", "x ** 0.5", "x ** (1 / 3)", "arcsin(1 - x / 8)", "exp(log(x))"]
)
def test_an_infinite_slope_at_one_element_puts_no_rule_in_the_wrong(f, mode):
    reply = ask("check", f"x = [0, 4]; y = sum({f})", mode=mode)
    assert reply["ok"] and reply["inputs"]["x"]["verdict"] == "explained"


def test_a_forward_rule_that_makes_nan_of_a_finite_slope_is_wrong():
    program = custom("x * x", "g * sqrt(-x)", "jvp") + "x = [1, 4]; y = sum(f(x))"
    assert ask("check", program, mode="forward")["wrong_rules"] == ["f"]


@pytest.mark.parametrize(
    ("mode", "wrong"), [("reverse", "jvp"), ("effects", "jvp"), ("forward", "vjp")]
)
def test_a_wrong_rule_of_the_other_mode_is_named(mode, wrong):
    slope = {"vjp": "2 * x", "jvp": "2 * x", wrong: "3 * x"}
    rules = custom("x * x", f"g * {slope['vjp']}")
    rules += f"@f.jvp\ndef push(t, x):\n    return t * {slope['jvp']}\n"
    reply = ask("check", rules + "x = 2; y = f(x)", mode=mode)
    assert not reply["ok"] and reply["inputs"]["x"]["verdict"] == "agrees"
    assert f"The {wrong} of f is wrong" in message(reply, "wrong_rule")
    assert ask("check", rules.replace("3 * x", "2 * x") + "x = 2; y = f(x)", mode=mode)["ok"]


def test_a_rule_that_was_never_written_is_not_blamed():
    assert ask("check", custom("x * x", "float(g) * 2 * x") + "x = 2; y = f(x)")["ok"]
