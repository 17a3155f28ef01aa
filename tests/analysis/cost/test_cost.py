"""The counts, against hand calculations."""

import pytest

from tapewalk.analysis.cost.counts import count, counter_of
from tests.asking import ask, custom, traced
from tests.explain.sampled import sampled
from tests.ops.calls import OPS

MATRICES = "A = randn(2, 3); B = randn(3, 5)\n"


def cost(program, **fields):
    return ask("cost", program, **fields)


def saved(program):
    return {one["name"]: one["bytes"] for one in cost(program)["saved"]}


def test_a_matrix_product_by_hand():
    reply = cost(MATRICES + "C = A @ B; y = sum(C)")
    assert reply["flops"] == {"forward": 60 + 10, "backward": 2 * 60, "recomputed": 0}
    assert reply["saved_bytes"] == 8 * (6 + 15)
    # A, B, C, y; the seed; then the gradients of C, A and B, as B and then A are let go.
    numbers = [6, 21, 31, 32, 22, 32, 6 + 15 + 10 + 6, 6 + 10 + 6 + 15]
    assert reply["live_bytes"] == [8 * n for n in numbers]
    assert reply["peak_bytes"] == 8 * 37
    assert reply["input_numbers"] == 21
    assert reply["finite_differences_flops"] == 22 * 70
    assert reply["forward_mode_flops"] == 21 * (70 + 2 * 60 + 10 + 10)


def test_a_broadcast_and_a_second_contribution_cost_their_additions():
    reply = cost("X = const(ones((4, 3))); b = ones(3); z = X + b; y = sum(z * z)")
    products, second_contribution, unbroadcast = 2 * 12, 12, 12
    assert reply["flops"]["forward"] == 3 * 12
    assert reply["flops"]["backward"] == products + second_contribution + unbroadcast


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("a = ones(4); b = ones(4); y = sum(a + b)", {}),
        ("a = ones(4); y = sum(3 * a)", {}),
        ("a = ones(4); y = sum(a * a)", {"a": 32}),
        ("a = ones(4); c = const(ones(4)); y = sum(a * c)", {"c": 32}),
        ("a = ones(4); e = exp(a); y = sum(e)", {"e": 32}),
        ("a = ones(4); e = sin(a); y = sum(e)", {"a": 32}),
        ("a = ones(4); unused = sin(a); y = sum(a)", {}),
        ("a = [1j, 2]; y = real(sum(a * a))", {"a": 32}),
        ("A = ones((2, 2)); y = sum(A @ A.T)", {"A": 32}),
        ("z = ones((2, 3)); y = cross_entropy(z, [0, 2])", {"z": 48, "y": 16}),
        (custom("x * 2", "g * 2") + "a = ones(4); y = sum(f(a))", {}),
        (custom("abs(x)", "g if x > 0 else -g") + "a = 2; y = f(a)", {"a": 8}),
    ],
)
def test_what_is_saved(program, expected):
    assert saved(program) == expected


def test_a_constant_that_is_used_twice_is_saved_once():
    program = "import torch\nX = torch.ones(3, 3)\nw = torch.ones(3, requires_grad=True)\n"
    assert cost(program + "y = (X @ w + X.T @ w).sum()")["saved_bytes"] == 8 * 9


def test_the_trace_marks_what_is_saved_and_has_a_step_for_each_point_of_the_curve():
    program = MATRICES + "C = A @ B; D = exp(C); y = sum(D)"
    reply = traced(program)
    assert [node["name"] for node in reply["nodes"] if node.get("saved")] == ["A", "B", "D"]
    assert [step["reads"] for step in reply["steps"][6:]] == [[], [3], [1], [0]]
    assert len(cost(program)["live_bytes"]) == len(reply["steps"])


@pytest.mark.parametrize(
    ("expression", "flops"),
    [
        ("A @ B", 2 * 2 * 3 * 5),
        ("A @ B[:, 0]", 2 * 2 * 3),
        ("dot(A, B)", 60),
        ("ones((7, 2, 3)) @ B", 7 * 60),
        ('einsum("ij,jk->ik", A, B)', 60),
        ('einsum("ij,ij->ij", A, A)', 6),
        ('einsum("ij,jk,lk->il", A, B, B)', 60 + 2 * 2 * 5 * 3),
        ("outer(A[0], B[0])", 15),
        ("tanh(A) + A[0]", 12),
        ("reshape(A.T, (6,))", 0),
        ("conv2d(B[None, None], ones((4, 1, 2, 2)))", 4 * 2 * 4 * (2 * 4)),
        ("max_pool2d(B[None], 2)", 2 * 4),
        ("fft(ones(8) * A[0, 0])", 8 + 5 * 8 * 3),
    ],
)
def test_forward_counts(expression, flops):
    assert cost(f"{MATRICES}y = {expression}")["flops"]["forward"] == flops


def test_each_gradient_of_a_convolution_costs_as_much_as_the_convolution():
    flops = cost("X = randn(2, 3, 6, 6); K = randn(4, 3, 3, 3); y = conv2d(X, K)")["flops"]
    assert flops["forward"] == 2 * (2 * 4 * 4 * 4) * 27 == flops["backward"] / 2


@pytest.mark.parametrize("name", OPS)
def test_every_operation_has_a_count(name):
    assert counter_of(OPS[name]), f"Add {name} to analysis/cost/counts.py."
    if OPS[name].rule:
        definition = next(sampled(name)).formula.expression
        shapes = [arg.shape for arg in definition.args]
        assert count(definition.op, shapes, definition.shape, definition.params) >= 0


def test_a_program_with_no_backward_pass_saves_nothing():
    reply = cost("x = const([1, 2]); y = sum(x * x)")
    assert (reply["saved_bytes"], reply["flops"]["backward"]) == (0, 0)
