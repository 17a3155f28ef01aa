import itertools
import math

import numpy as np
import pytest

from tapewalk.engine.dispatch import no_grad
from tapewalk.engine.family import Family
from tapewalk.engine.rules import RuleSet, using_rules
from tapewalk.engine.transforms import grad, jvp, value_and_grad, vjp
from tapewalk.errors import TapewalkError
from tapewalk.ops.core import core, exp, sqrt, stop_gradient


def slope(f):
    return lambda x: jvp(f, x, 1)[1]


def mixes(order):
    return pytest.mark.parametrize("modes", list(itertools.product([grad, slope], repeat=order)))


@mixes(3)
def test_third_derivative_in_every_mix_of_modes(modes):
    a, b, c = modes
    assert a(b(c(lambda x: exp(2 * x))))(0.5) == pytest.approx(8 * math.e)


@mixes(2)
def test_perturbations_are_not_confused(modes):
    outer, inner = modes
    assert outer(lambda x: x * inner(lambda y: x + y)(1))(1) == 1


@mixes(2)
def test_stopped_gradients_stay_stopped_at_second_order(modes):
    def muted(x):
        with no_grad():
            k = x * 1
        return k * x * x

    outer, inner = modes
    assert outer(inner(muted))(3) == 6
    assert outer(inner(lambda x: stop_gradient(x) * x * x))(3) == 6


def test_grad_started_under_no_grad_works_and_is_a_constant_outside():
    def f(x):
        with no_grad():
            k = grad(lambda t: t * t)(x)
        return k * x

    assert value_and_grad(f)(3) == (18, 6)


def test_a_box_that_outlives_its_handler_is_an_ordinary_value():
    kept = []

    def inner(t):
        kept.append(t * t)
        return t

    def outer(x):
        grad(inner)(x)
        return grad(lambda s: s * kept[0])(1)

    assert value_and_grad(outer)(3) == (9, 6)


def test_a_zero_tangent_never_meets_an_infinite_slope():
    assert jvp(lambda x: x + sqrt(0), 1, 1) == (1, 1)


def test_trees_argnums_and_aux():
    def f(p, k):
        return p["w"] * p["b"][0] * k, "label"

    gradient, aux = grad(f, (0, 1), has_aux=True)({"w": 2, "b": [3, 4]}, 5)
    assert (gradient, aux) == (({"w": 15, "b": [10, 0]}, 6), "label")


def test_vjp_adds_over_several_results():
    assert vjp(lambda x: (x * x, 3 * x), 2, (1, 10)) == ((4, 6), 34)


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (lambda: grad(lambda x: x)(np.ones(2)), "shape"),
        (lambda: grad(lambda x: None)(1), "type"),
        (lambda: grad(lambda x: x, 1)(1), "index"),
        (lambda: jvp(lambda x: x, np.ones(2), np.ones(3)), "shape"),
        (lambda: jvp(lambda x: x, [1, 2], [1]), "shape"),
    ],
)
def test_misuse_is_named(call, code):
    with pytest.raises(TapewalkError) as caught:
        call()
    assert caught.value.code == code


@pytest.mark.parametrize("direction", ["jvp", "vjp"])
@mixes(2)
def test_either_direction_of_a_rule_gives_the_other(direction, modes):
    cube = Family("mine").general(
        "cube", lambda x: x**3, **{direction: [lambda d, y, x: d * 3 * x**2]}
    )
    outer, inner = modes
    assert (inner(cube)(2), outer(inner(cube))(5)) == (12, 30)


def test_a_missing_rule_reads_the_same_in_both_modes():
    messages = set()
    with using_rules(RuleSet()):
        assert exp(0) == 1
        for mode in (grad, slope):
            with pytest.raises(TapewalkError, match="not registered") as caught:
                mode(exp)(0)
            messages.add(caught.value.message)
    assert len(messages) == 1


def test_a_doubled_rule_is_refused():
    with pytest.raises(TapewalkError) as caught:
        core.rules | core.rules
    assert caught.value.code == "duplicate_rule"
