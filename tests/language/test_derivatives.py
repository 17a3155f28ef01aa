import numpy as np
import pytest

from tests.language.running import failure, ran

# Each is the second derivative of x⁴ at 2, which is 48. Its own derivative is 48 too.
SECOND = [
    "y = x ** 4; grad(grad(y, x), x)",
    "grad(grad(f))(x)",
    "grad(grad(f)(x), x)",
    "hessian(f)(x)",
    "jacobian(grad(f))(x)",
    "value_and_grad(grad(f))(x)[1]",
    "jvp(grad(f), x, 1)[1]",
    "vjp(lambda t: jvp(f, t, 1)[1], x, 1)[1]",
    "jvp(lambda t: jvp(f, t, 1)[1], x, 1)[1]",
    "grad(lambda t: grad(f(t), t))(x)",
    "grad(lambda a, t: a * grad(f)(t), argnums=1)(1, x)",
    "@op\ndef c(t): return t ** 4\n@c.vjp\ndef b(g, t): return 4 * g * t ** 3\ngrad(grad(c))(x)",
    "@op\ndef c(t): return t ** 4\n@c.jvp\ndef p(d, t): return 4 * d * t ** 3\ngrad(grad(c))(x)",
]


@pytest.mark.parametrize("record", [False, True])
@pytest.mark.parametrize("mode", ["reverse", "forward", "effects"])
@pytest.mark.parametrize("line", SECOND)
def test_derivatives_nest(line, mode, record):
    result = ran(f"def f(t): return t ** 4\nx = 2\n{line}", mode=mode, record=record)
    third = result.tangent if mode == "forward" else result.gradients["x"]
    assert (result.value, third) == (48, 48)


def test_grad_of_a_value_has_the_bits_of_backward():
    program = "W = randn(3, 3); x = const(randn(3)); y = sum(tanh(W @ tanh(W @ x)) / norm(W))\n"
    np.testing.assert_array_equal(ran(program + "grad(y, W)").value, ran(program).gradients["W"])


def test_inside_a_program_not_reached_is_zeros():
    assert ran("x = [1, 2]; u = 3; y = u * u; grad(y, x)").value.tolist() == [0, 0]


def test_a_recorded_backward_pass_is_set_apart():
    result = ran("x = 2; y = sin(x); g = grad(y, x); h = grad(g, x)", record=True)
    orders = {o.name: o.derivative for o in result.origins if o.name}
    assert orders == {"x": 0, "y": 0, "g": 1, "h": 2}


@pytest.mark.parametrize("mode", ["forward", "effects", "evaluate"])
def test_a_tape_is_installed_only_when_the_text_asks_for_one(mode):
    assert ran("x = 2; y = grad(lambda t: t * t)(x); y.backward()", mode=mode).tape is None
    assert ran("x = 2; y = x * x; grad(y, x)", mode=mode).tape is not None
    assert ran("x = 2; y = x * x; y.backward(); print(x.grad)", mode=mode).printed == "4.0\n"


def test_an_op_sends_nothing_to_what_it_only_reads():
    program = "k = 2; x = 1\n@op\ndef f(t): return k * t\n@f.vjp\ndef b(g, t): return g * k\nf(x)"
    result = ran(program)
    assert (result.value, result.gradients) == (2, {"k": None, "x": 2})
    assert ["`k`" in n["message"] for n in result.notes if n["code"] == "hidden_input"] == [True]
    assert ran(program, mode="forward").tangent == 0
    assert ran(program.replace("k = 2", "k = const(2)")).gradients == {"x": 2}


@pytest.mark.parametrize("direction", ["[v]", "{'a': v}", "(v, v)"])
def test_a_direction_must_be_laid_out_like_its_value(direction):
    assert failure(f"v = [1, 2]; jvp(sin, v, {direction})").code == "shape"


def test_a_rule_of_the_wrong_form_is_pointed_at():
    program = "@op\ndef f(a, b): return a * b\n@f.vjp\ndef back(g, a, b): return g\nx = 1; f(x, x)"
    assert failure(program).span["line"] == 3
