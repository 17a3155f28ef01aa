"""A student's own engine, and the rules that they give to a library's."""

import pytest

from tests.tutor.review.marked import assert_marked_as_commented, mended, reviewed, verdicts
from tests.tutor.review.test_cases import PROGRAMS

ENGINE = PROGRAMS["own-engine"]
WALK = ENGINE[ENGINE.index("        order = []") : ENGINE.index("a = Value")]
FAN_OUT = ENGINE.replace("y = c * a", "y = c * c + (c * b).tanh()")
SLOPES_IN_THE_GRAPH = """\
class Var:
    def __init__(self, value, slopes=()):
        self.value, self.slopes, self.grad = value, slopes, 0
    def __add__(self, other):
        return Var(self.value + other.value, [(self, 1), (other, 1)])
    def __mul__(self, other):
        return Var(self.value * other.value, [(self, other.value), (other, self.value)])
    def backward(self, upstream=1):
        self.grad += upstream
        for parent, slope in self.slopes:
            parent.backward(upstream * slope)
a, b = Var(3), Var(5)
c = a * b + a
y = c * c
y.backward()
"""
FUNCTION = """\
import torch
class Cube(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x ** 3
    @staticmethod
    def backward(ctx, grad_output):
        x, = ctx.saved_tensors
        return 3 * x ** 2 * grad_output
x = torch.tensor([0.7, -1.2], requires_grad=True)
Cube.apply(x).sin().sum().backward()
"""
CUSTOM_VJP = """\
import jax
import jax.numpy as jnp
@jax.custom_vjp
def f(x):
    return jnp.sin(x)
def f_fwd(x):
    return f(x), jnp.cos(x)
def f_bwd(slope, g):
    return (slope * g,)
f.defvjp(f_fwd, f_bwd)
print(jax.grad(lambda x: f(x) ** 2)(0.4))
"""
OWN_OP = (
    "@op\ndef f(x):\n    return x^3\n@f.vjp\ndef back(g, x):\n    return 3 * x^2 * g\nx = 3\nf(x)\n"
)


@pytest.mark.parametrize(
    "walk",
    [
        WALK.replace("reversed(order)", "order").replace("()\n", "()  # wrong: wrong_order\n"),
        "        self.grad = 1.0\n        def visit(v):\n"
        "            v._backward()  # wrong: wrong_order\n"
        "            for p in v.parents:\n                visit(p)\n        visit(self)\n",
        "        self.grad = 1.0\n        queue = [self]\n        for v in queue:\n"
        "            v._backward()  # wrong: wrong_order\n"
        "            queue += [p for p in v.parents if p not in queue]\n",
    ],
    ids=["not reversed", "depth first", "breadth first"],
)
def test_a_wrong_order_is_blamed_on_the_walk_and_not_on_a_rule(walk):
    reply = assert_marked_as_commented(FAN_OUT.replace(WALK, walk))
    assert "order of the walk" in reply["first_wrong"]["message"]
    assert list(verdicts(reply).values()).count("wrong") == 1


def test_a_rule_that_leaves_an_input_out_is_blamed_and_not_the_constructor():
    rule = "            self.grad += other.data * out.grad"
    program = ENGINE.replace("            other.grad += self.data * out.grad\n", "")
    program = program.replace(rule, f"{rule}  # wrong: missing_contribution")
    assert reviewed(mended(program, assert_marked_as_commented(program)))["ok"] is True


def test_an_operation_whose_rule_is_never_attached():
    forward = "        t = math.tanh(self.data)"
    program = ENGINE.replace(
        "** 2) * out.grad\n        out._backward = _backward\n", "** 2) * out.grad\n"
    )
    assert_marked_as_commented(
        program.replace(forward, f"{forward}  # wrong: missing_contribution")
    )


def test_a_walk_that_is_never_seeded():
    program = ENGINE.replace("        self.grad = 1.0\n", "")
    reply = assert_marked_as_commented(
        program.replace("v._backward()", "v._backward()  # wrong: None")
    )
    assert "set to 1" in reply["first_wrong"]["message"]


def test_an_engine_may_send_each_path_by_itself():
    assert_marked_as_commented(SLOPES_IN_THE_GRAPH)
    assert_marked_as_commented(
        SLOPES_IN_THE_GRAPH.replace("+= upstream", "= upstream  # wrong: overwrite")
    )


def test_the_objects_go_by_their_own_names():
    rows = reviewed(ENGINE)["gradients"]
    assert {"a.grad", "b.grad", "c.grad", "y.grad"} <= {row["name"] for row in rows}


@pytest.mark.parametrize(
    ("program", "right", "wrong"),
    [
        (FUNCTION, "3 * x ** 2 * grad_output", "3 * x ** 2  # wrong: forgot_upstream"),
        (FUNCTION, "3 * x ** 2 * grad_output", "x ** 2 * grad_output  # wrong: factor"),
        (CUSTOM_VJP, "(slope * g,)", "(-slope * g,)  # wrong: sign"),
        (OWN_OP, "3 * x^2 * g", "3 * x * g  # wrong: None"),
    ],
)
def test_a_custom_rule_is_checked_and_its_line_marked(program, right, wrong):
    assert list(verdicts(assert_marked_as_commented(program)).values()) == ["right"]
    assert_marked_as_commented(program.replace(right, wrong))


NETWORK = (
    ENGINE[: ENGINE.index("a = Value")]
    + """\
import random
def layer(inputs, size):
    weighted = ([x * Value(random.uniform(-1, 1)) for x in inputs] for _ in range(size))
    return [sum(terms, Value(0.1)).tanh() for terms in weighted]
xs = [Value(2.0), Value(3.0), Value(-1.0)]
[y] = layer(layer(layer(xs, 8), 8), 1)
loss = y * y
loss.backward()
"""
)


def test_a_rule_that_runs_a_hundred_times_is_marked_once():
    rule = "other.grad += self.data * out.grad"
    assert_marked_as_commented(NETWORK)
    slip = "other.grad += other.data * out.grad  # wrong: swap_operands"
    reply = assert_marked_as_commented(NETWORK.replace(rule, slip))
    assert list(verdicts(reply).values()).count("wrong") == 1
    assert reply["first_wrong"]["mend"] is not None
