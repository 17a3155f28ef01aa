"""The steps of a backward pass that the program itself put on the tape."""

import pytest

from tests.asking import traced


def remarks(program, kind):
    steps = traced(program, by_source=True)["steps"]
    told = (step.get("rule") or step.get("working") for step in steps if step["kind"] == kind)
    return [working["remark"] for working in told if working and "remark" in working]


@pytest.mark.parametrize(
    "program",
    [
        "x = 1\ny = sin(x)\ns = grad(y, x)",
        "def f(t):\n    y = sin(t)\n    return y\nx = 1\ns = grad(f)(x)",
    ],
)
def test_each_step_names_its_rule_and_its_gradient(program):
    assert remarks(program, "forward") == [
        "Inside grad: the rule of sin is working out the gradient ∂y/∂x.",
        "Inside grad: the rule of sin gives the gradient ∂y/∂x.",
    ]
    first, last = remarks(program, "backward")
    assert "the rule of sin" in first and "second" not in first
    assert last.endswith("The gradient of x is now the second derivative, ∂²y/∂x².")


def test_higher_and_mixed_derivatives():
    assert (
        "third derivative, ∂³y/∂x³"
        in remarks("x = 1; y = sin(x); grad(grad(y, x), x)", "backward")[-1]
    )
    assert "∂²y/∂w ∂x" in " ".join(remarks("x = 1; w = 2; y = sin(w * x); grad(y, x)", "backward"))


def test_what_is_only_made_from_a_gradient_is_not_called_a_second_derivative():
    assert "second" not in " ".join(remarks("x = 1; y = sin(x); z = x * grad(y, x)", "backward"))


def test_a_running_total_is_not_called_the_gradient():
    said = remarks("x = 3; y = x * x; s = grad(y, x)", "forward")
    assert ["gives" in remark for remark in said] == [False, False, True]


def test_a_later_pass_names_a_function_that_its_own_tape_has_left_out():
    program = """import torch
x = torch.tensor(2.0, requires_grad=True)
y = x**3
(g,) = torch.autograd.grad(y, x, create_graph=True)
g.backward()"""
    last = traced(program, backward_pass=1, by_source=True)["steps"][-1]
    assert last["rule"]["remark"].endswith("the second derivative, ∂²y/∂x².")
