"""Kinks, zeros, singular matrices and far-out inputs. Each answer is worked out by hand."""

import math

import numpy as np
import pytest

import tapewalk.numpy as tnp
from tapewalk import grad, hessian, jacobian, jvp
from tapewalk.engine.tape import Tape
from tapewalk.ops.array import first_max, first_min

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
inf, nan = np.inf, np.nan


def assert_slopes(f, x, expected, rtol=1e-12):
    """The gradient of the sum of `f`, backward and then forward one element at a time."""
    x = np.array(x, float)
    backward = grad(lambda x: tnp.sum(f(x)))(x)
    np.testing.assert_allclose(backward, expected, rtol=rtol, atol=0)
    if np.isfinite(expected).all():
        units = np.eye(x.size).reshape(x.size, *x.shape)
        forward = [jvp(lambda x: tnp.sum(f(x)), x, unit)[1] for unit in units]
        np.testing.assert_allclose(np.reshape(forward, x.shape), expected, rtol=rtol, atol=0)


def meets_a_kink(f, x):
    with Tape() as tape:
        f(tape.leaf(np.array(x, float)))
    return any(
        np.any(kink.at(*(tape.records[id].value for id in record.inputs), **record.params))
        for record in tape.records
        if record.op
        for kink in record.op.kinks
    )


KINKS = [
    (tnp.relu, [-1, 0, 2], [0, 0, 1]),
    (tnp.abs, [-1, 0, 2], [-1, 0, 1]),
    (lambda x: tnp.hypot(x[0], x[1]), [0, 0], [0, 0]),
    (lambda x: tnp.arctan2(x[0], x[1]), [0, 0], [0, 0]),
    (tnp.std, [2, 2], [0, 0]),
    (tnp.std, [0.1, 0.1, 0.1], [0, 0, 0]),
    (lambda x: tnp.std(x, 1), [[0.7, 0.7], [1, 3]], [[0, 0], [-0.5, 0.5]]),
    *((lambda x, p=p: tnp.linalg.norm(x, p), [0, 0], [0, 0]) for p in (None, 1, 3, 0.5, inf)),
    *(
        (lambda x, p=p: tnp.linalg.norm(x, p), np.zeros((2, 2)), np.zeros((2, 2)))
        for p in ("fro", "nuc", 1, 2, inf)
    ),
    (lambda x: tnp.linalg.norm(x, axis=1), [[0, 0], [3, 4]], [[0, 0], [0.6, 0.8]]),
    (lambda x: tnp.linalg.norm(x, 1), [0, -2], [0, -1]),
    (lambda x: tnp.linalg.norm(x, inf), [2, -2, 1], [0.5, -0.5, 0]),
    (lambda x: tnp.clip(x, -1, 2), [-3, -1, 0, 2, 3], [0, 0, 1, 0, 0]),
    (lambda x: tnp.clip(x, min=0), [0, 1], [0, 1]),
    (lambda b: tnp.clip(0, b[0], b[1]), [1, 1], [0, 1]),
    (tnp.leaky_relu, [-1, 0, 1], [0.01, 0.01, 1]),
    (lambda x: tnp.leaky_relu(x, 0.3), [0], [0.3]),
    (lambda x: tnp.elu(x, 2), [0], [2]),
    *((f, [0, 0.5, 1], [0, 0, 0]) for f in (tnp.sign, tnp.floor, tnp.ceil, tnp.round)),
    (lambda x: x // 2, [4, 5], [0, 0]),
    (tnp.max, [3, 1, 3, 3], [1 / 3, 0, 1 / 3, 1 / 3]),
    (lambda x: tnp.min(x, 1), [[1, 1], [2, 0]], [[0.5, 0.5], [0, 1]]),
    (lambda x: tnp.max(x, (0, 1)), [[5, 1], [2, 5]], [[0.5, 0], [0, 0.5]]),
    (lambda x: tnp.maximum(x[0], x[1]), [2, 2], [0.5, 0.5]),
    (lambda x: tnp.minimum(x, 0), [0], [0.5]),
    (lambda x: first_max(x, 1), [[1, 4, 4], [2, 2, 2]], [[0, 1, 0], [1, 0, 0]]),
    (lambda x: first_min(x, 0, True), [3, 1, 1], [0, 1, 0]),
    (lambda x: tnp.max_pool2d(x, 2), [[[1, 7], [7, 7]]], [[[0, 1], [0, 0]]]),
    (lambda x: tnp.max_pool2d(x, 2, 1, 1), [[[-2, -2]]], [[[4, 2]]]),
    (lambda x: tnp.sort(x) * [1, 10, 100], [5, 2, 5], [10, 1, 100]),
    (lambda x: tnp.sort(x, descending=True) * [1, 10, 100], [5, 2, 5], [1, 100, 10]),
    (lambda x: x**0, [0], [0]),
    (lambda y: 0**y, [0, 2], [0, 0]),
    (lambda p: tnp.binary_cross_entropy(p, [0, 1, 1], reduction="sum"), [0, 1, 0], [0, 0, -1e12]),
]
SMOOTH = [
    (tnp.sqrt, [0], [inf]),
    (tnp.prod, [4, 0, -1.5], [0, -6, 0]),
    (tnp.prod, [0, 3, 0], [0, 0, 0]),
    (tnp.prod, [1e-200, 1e-200, 1e100], [1e-100, 1e-100, 0]),
    (tnp.cumprod, [2, 0, 3, 0, 4], [1, 8, 0, 0, 0]),
    (tnp.linalg.det, [[3, 6], [1, 2]], [[2, -1], [-6, 3]]),
    (tnp.linalg.det, np.diag([0, 2, 3]), np.diag([6, 0, 0])),
    (tnp.linalg.det, np.zeros((3, 3)), np.zeros((3, 3))),
    (tnp.linalg.det, [[0]], [[1]]),
    (tnp.linalg.det, np.diag(np.arange(8)), np.diag([5040] + [0] * 7)),
    (lambda a: tnp.linalg.eigh(a)[0][1], [[1, 2], [0, 1]], [[0.5, 0.5], [0.5, 0.5]]),
    (tnp.elu, [0], [1]),
    (tnp.sigmoid, [-1000, -40, 40, 1000], [0, math.exp(-40), math.exp(-40), 0]),
    (tnp.tanh, [-1000, -20, 20, 1000], [0, 4 * math.exp(-40), 4 * math.exp(-40), 0]),
    (tnp.softplus, [-1000, -40, 40, 1000], [0, math.exp(-40), 1, 1]),
    (lambda x: tnp.logaddexp(x, 0), [-1000, 1000], [0, 1]),
    (lambda z: tnp.cross_entropy(z, 0), [-1000, 1000], [-1, 1]),
    (lambda z: tnp.cross_entropy(z + np.array([0, 0, -inf]), 0), [0, 0, 0], [-0.5, 0.5, 0]),
    (lambda x: tnp.logsumexp(x + np.array([0, -inf])), [1000, 5], [1, 0]),
    (lambda x: tnp.where(x > 1, tnp.sqrt(x), 3 * x), [0, 4], [nan, 0.25]),
    (lambda x: tnp.where(x > 0, x, inf), [-1, 1], [0, 1]),
    (lambda x: tnp.relu(x) * inf, [-1, 1], [0, inf]),
    (lambda x: tnp.max(x) * inf, [-1, 1], [0, inf]),
    (lambda x: tnp.trace(x) * inf, np.eye(2), np.diag([inf, inf])),
    (lambda x: tnp.setitem(x, [0, 0], x[1:]), [1, 2, 3], [0, 1, 2]),
    (lambda a: tnp.linalg.cholesky(a)[1, 0], [[4, 0], [2, 5]], [[-1 / 16, 0.25], [0.25, 0]]),
]


@pytest.mark.parametrize(("f", "x", "expected"), KINKS)
def test_a_kink_follows_its_convention_and_is_declared(f, x, expected):
    assert_slopes(f, x, expected)
    assert meets_a_kink(f, x)
    assert not meets_a_kink(f, np.random.default_rng(0).uniform(0.1, 0.4, np.shape(x))) or (
        expected == [0, 0] and x == [0, 2]  # the base stays 0
    )


@pytest.mark.parametrize(("f", "x", "expected"), SMOOTH)
def test_hard_places_that_are_not_kinks(f, x, expected):
    assert_slopes(f, x, expected)
    assert not meets_a_kink(f, x)


FAR_OUT = {
    **{name: getattr(tnp, name) for name in ("relu", "leaky_relu", "elu", "gelu", "silu")},
    **{name: getattr(tnp, name) for name in ("sigmoid", "softplus", "tanh", "layer_norm")},
    **{name: getattr(tnp, name) for name in ("softmax", "log_softmax", "logsumexp")},
    "gelu_tanh": lambda x: tnp.gelu(x, "tanh"),
    "logaddexp": lambda x: tnp.logaddexp(x, x[::-1]),
    "cross_entropy": lambda x: tnp.cross_entropy(x, 0, label_smoothing=0.1),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FAR_OUT)
def test_finite_out_to_a_thousand_at_second_order_too(name):
    x = np.array([-1000, -720, -40, 0.5, 40, 720, 1000])

    def f(x):
        return tnp.sum(FAR_OUT[name](x) * np.arange(7.0))

    for result in (f(x), grad(f)(x), hessian(f)(x), jvp(grad(f), x, x)[1]):
        assert np.isfinite(result).all()


@pytest.mark.parametrize("order", ["nuc", -2])
def test_a_singular_value_that_rounding_keeps_from_0_is_still_a_kink(order):
    assert meets_a_kink(lambda a: tnp.linalg.norm(a, order), np.arange(1, 10).reshape(3, 3))


def test_the_guard_in_power_keeps_the_mixed_partial():
    mixed = hessian(lambda v: v[0] ** v[1])(np.array([2.0, 0.0]))
    assert mixed[0, 1] == mixed[1, 0] == 0.5


def test_the_second_derivative_of_elu_at_0_is_pytorchs_and_its_hessian_is_symmetric():
    assert hessian(lambda v: tnp.elu(v[0], v[1]))(np.array([0.0, 2.0])).tolist() == [[0, 1], [1, 0]]


def test_third_derivatives_of_det_at_the_zero_matrix_are_the_signs_of_permutations():
    third = jacobian(hessian(tnp.linalg.det))(np.zeros((3, 3)))
    assert third[0, 0, 1, 1, 2, 2] == third[0, 1, 1, 2, 2, 0] == pytest.approx(1)
    assert third[0, 1, 1, 0, 2, 2] == pytest.approx(-1)
    assert np.abs(third).sum() == pytest.approx(36)


def test_a_domain_error_is_a_nan_or_an_infinity_and_not_an_error():
    assert np.isnan(tnp.log(-1)) and tnp.divide(1, 0) == inf
    assert_slopes(lambda x: 1 / x, [0], [-inf])
    assert_slopes(lambda a: tnp.linalg.slogdet(a)[1], [[1, 2], [2, 4]], np.full((2, 2), nan))


def test_complex_gradients_follow_pytorch():
    assert grad(lambda z: abs(z) ** 2)(3 + 4j) == pytest.approx(6 + 8j)
    real = grad(lambda x: tnp.imag(x * (2 + 5j)))(1.0)
    assert real == 5 and not np.iscomplexobj(real)


def test_eigenvalues_have_a_gradient_where_they_repeat():
    total = grad(lambda a: tnp.sum(tnp.linalg.eigh(a).eigenvalues ** 2))(3 * np.eye(2))
    np.testing.assert_allclose(total, 6 * np.eye(2))


def test_badly_scaled_matrices_are_not_taken_for_singular():
    np.testing.assert_allclose(tnp.linalg.inv(np.diag([1e-30, 1e30])), np.diag([1e30, 1e-30]))
