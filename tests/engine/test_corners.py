"""Paths of the engine that no built-in operation takes, or whose faults would cancel out."""

import numpy as np
import pytest

from tapewalk.engine.dispatch import no_grad
from tapewalk.engine.effects import Effects
from tapewalk.engine.family import Family
from tapewalk.engine.transforms import grad, jvp, vjp
from tapewalk.errors import TapewalkError
from tapewalk.ops import FUNCTIONS
from tapewalk.ops.core import exp


def test_a_tangent_is_broadcast_with_its_value():
    total = FUNCTIONS["sum"].call
    assert jvp(lambda x: total(x + np.zeros(3)), 2.0, 1.0)[1] == 3


def test_effect_handlers_pass_nothing_through_no_grad():
    effects = Effects()
    x = effects.leaf(3.0)

    def program():
        with no_grad():
            frozen = x * x
        return frozen * exp(x), 1.0

    effects.run(program)
    assert x.grad == pytest.approx(9 * np.exp(3))


@pytest.mark.parametrize("given", ["jvp", "vjp"])
def test_a_general_rule_gets_its_result_and_parameters_in_both_directions(given):
    rule = {given: [lambda d, y, x, rate: d * rate * y]}
    growth = Family("own").general("growth", lambda x, rate: np.exp(rate * x), **rule)
    for derivative in (jvp, vjp):
        assert derivative(lambda x: growth(x, rate=2), 0.5, 3.0)[1] == pytest.approx(6 * np.e)


def test_a_given_vjp_is_used_as_it_stands():
    both = Family("own").general("f", abs, jvp=[lambda t, *_: 2 * t], vjp=[lambda g, *_: 5 * g])
    assert (jvp(both, 1.0, 1.0)[1], vjp(both, 1.0, 1.0)[1]) == (2, 5)


def test_a_complex_rule_is_transposed_with_its_conjugate():
    turn = Family("own").general("turn", lambda z: 1j * z, jvp=[lambda t, *_: 1j * t])
    assert vjp(turn, 1 + 2j, 3 + 4j)[1] == -1j * (3 + 4j)


def test_a_rule_that_ignores_its_tangent_transposes_to_zeros_of_the_input_s_shape():
    flat = Family("own").general("flat", np.sum, jvp=[lambda *_: 0.0])
    assert vjp(flat, np.ones(2), 1.0)[1].tolist() == [0, 0]


def test_grad_passes_keywords_on_and_counts_arguments_from_either_end():
    assert grad(lambda x, y, scale: scale * x * y, argnums=-2)(2.0, 3.0, scale=5) == 15


def test_grad_keeps_aux_apart_and_refuses_what_is_not_one_number():
    assert grad(lambda x: (x * x, [7.0]), has_aux=True)(3.0) == (6, [7])
    with pytest.raises(TapewalkError, match="must return a pair"):
        grad(lambda x: (x, x, x), has_aux=True)(3.0)
    with pytest.raises(TapewalkError, match=r"not the shape \(2,\)"):
        grad(lambda x: x * x)(np.ones(2))


def test_a_real_result_of_a_complex_input_has_a_real_tangent():
    part = Family("own").general("part", np.real, jvp=[lambda t, *_: t])
    tangent = jvp(part, 1 + 2j, 3 + 4j)[1]
    assert tangent == 3 and np.isrealobj(tangent)


def test_a_result_that_does_not_move_has_zeros_of_its_own_shape():
    assert jvp(lambda x: np.ones(2), 1.0, 1.0)[1].tolist() == [0, 0]


def test_a_direction_follows_the_keys_of_a_dict():
    assert jvp(lambda p: p["w"] * p["b"], {"w": 2.0, "b": 3.0}, {"b": 10.0, "w": 1.0})[1] == 23
    with pytest.raises(TapewalkError, match="laid out"):
        jvp(lambda p: p["w"], {"w": 2.0}, {"b": 1.0})
