"""Wrong shapes, axes and indices, and results that would be too large."""

import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tapewalk.numpy as tnp
from tapewalk import TapewalkError, grad, hessian, jacobian, jvp, vjp
from tapewalk.engine.budget import within
from tapewalk.engine.trees import tree_map
from tapewalk.limits import Limits
from tapewalk.ops import getitem, setitem
from tests.ops.calls import SPELLINGS, calls_of

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
la, fft = tnp.linalg, tnp.fft


def ones(*shape):
    return np.broadcast_to(1.0, shape)


WRONG = [
    (lambda: tnp.matmul(ones(2, 3), ones(2, 3)), "shape", "3 columns on the left, 2 rows", "B.T"),
    (lambda: tnp.matmul(ones(3), ones(2)), "shape", "(3,) @ (2,)"),
    (lambda: tnp.matmul(2, ones(2)), "shape", "use *"),
    (lambda: tnp.matmul(ones(2, 1, 1), ones(3, 1, 1)), "shape", "(2, 1, 1)", "(3, 1, 1)"),
    (lambda: tnp.dot(ones(2, 3), ones(2)), "shape", "(2, 3)", "(2,)"),
    (lambda: tnp.sum(ones(2, 3), 2), "index", "no axis 2", "(2, 3)"),
    (lambda: tnp.sum(ones(2, 3), (0, -2)), "index", "twice"),
    (lambda: tnp.sum(ones(2, 3), 0.5), "type", "0.5"),
    (lambda: tnp.max(ones(0)), "shape", "no element"),
    (lambda: tnp.max([1j]), "type", "complex"),
    (lambda: tnp.reshape(ones(2, 3), (4, -1)), "shape", "(2, 3)", "multiple of 4"),
    (lambda: tnp.squeeze(ones(2, 1), 0), "shape", "length 2"),
    (lambda: tnp.transpose(ones(2, 3, 4), (1, 0)), "shape", "swapaxes"),
    (lambda: tnp.stack([ones(2), ones(3)]), "shape", "(2,)", "(3,)"),
    (lambda: tnp.concatenate([ones(2, 3), ones(2, 4)]), "shape", "(2, 3)", "(2, 4)", "axis 1"),
    (lambda: tnp.concatenate([1, 2]), "shape", "stack"),
    (lambda: tnp.sin([[1, 2], [3]]), "shape", "differ in length"),
    (lambda: tnp.sin("x"), "type", "numbers"),
    (lambda: tnp.pad(ones(2), 1, "median"), "unsupported", "reflect"),
    (lambda: getitem(ones(2, 3), (0, 3)), "index", "index 3", "axis 1", "(2, 3)"),
    (lambda: getitem(ones(2), (0, 0)), "index", "Too many"),
    (lambda: getitem(ones(2), 0.5), "type", "whole"),
    (lambda: getitem(ones(2), [True]), "index", "mask"),
    (lambda: getitem(ones(3, 3), ([0, 1], [0, 1, 2])), "shape", "(2,)", "(3,)"),
    (lambda: setitem(ones(2, 3), 0, ones(2)), "shape", "(2,)", "(3,)"),
    (lambda: tnp.cross_entropy(ones(2, 3), [0, 3]), "index", "no class 3"),
    (lambda: tnp.cross_entropy(ones(2, 3), [0, 1, 2]), "shape", "(3,)", "(2, 3)"),
    (lambda: tnp.binary_cross_entropy(ones(2, 1), ones(2)), "shape", "(2, 1)", "(2,)"),
    (lambda: tnp.mse_loss(1, 2, reduction="avg"), "unsupported", '"mean"'),
    (lambda: tnp.layer_norm(ones(2, 3), 2), "shape", "(2, 3)", "(2,)"),
    (lambda: tnp.conv2d(ones(1, 2, 4, 4), ones(1, 3, 2, 2)), "shape", "2 channels", "needs 3"),
    (lambda: tnp.conv1d(ones(1, 2), ones(1, 1, 3)), "shape", "(3,)", "(2,)"),
    (lambda: tnp.conv1d(ones(5), ones(2)), "shape", "None"),
    (lambda: la.inv([[1, 2], [2, 4]]), "math", "singular"),
    (lambda: la.inv(np.arange(1, 10).reshape(3, 3) / 10), "math", "singular"),
    (lambda: la.solve([[1, 2, 3], [4, 5, 6], [7, 8, 9]], [1, 2, 3]), "math", "singular"),
    (lambda: la.solve(np.eye(2), ones(3)), "shape", "(2, 2)", "(3,)"),
    (lambda: la.det(ones(2, 3)), "shape", "square"),
    (lambda: la.cholesky([[1, 2], [2, 1]]), "math", "positive definite"),
    (lambda: la.svd([[np.nan]]), "math", "NaN"),
    (lambda: la.norm(ones(2, 2), 3), "math", "order 3"),
    (lambda: fft.rfft([1j, 2]), "type", "complex"),
    (lambda: fft.fft(ones(2), 0), "shape", "at least 1"),
    (lambda: tnp.einsum("ij,jk", ones(2, 3), ones(2, 3)), "shape", "axis j", "(2, 3)"),
    (lambda: tnp.einsum("ii", ones(1, 3)), "shape", "axis i"),
    (lambda: tnp.einsum("i->j", ones(2)), "shape", "axis j"),
    (lambda: tnp.einsum("ij", ones(2)), "shape", "(2,)"),
    (lambda: tnp.einsum("i1", ones(2)), "syntax", "letters"),
]


@pytest.mark.parametrize("case", WRONG)
def test_a_mistake_is_named(case):
    call, code, *words = case
    with pytest.raises(TapewalkError) as caught:
        call()
    assert caught.value.code == code
    assert [word for word in words if word not in str(caught.value)] == []


TALL, WIDE, LONG = ones(10**5, 1), ones(1, 10**5), ones(10**5)
PICKS = np.zeros(20_000, int)
HUGE = [
    lambda: tnp.matmul(TALL, WIDE),
    lambda: tnp.matmul(ones(10**5, 0), ones(0, 10**5)),
    lambda: tnp.dot(TALL, ones(10**5, 1, 1)),
    lambda: tnp.outer(LONG, LONG),
    lambda: tnp.diag(LONG),
    lambda: tnp.diag(ones(1), 10**6),
    lambda: tnp.tril(LONG),
    lambda: tnp.reshape(ones(0), (0, 10**12)),
    lambda: tnp.broadcast_to(1, (10**6, 10**6)),
    lambda: tnp.pad(ones(1, 1), 10**6),
    lambda: tnp.tile(LONG, 10**6),
    lambda: tnp.tile(ones(1, 1), (10**12, 0)),
    lambda: tnp.repeat(ones(2), [10**12, 1]),
    lambda: tnp.stack([LONG] * 1000),
    lambda: tnp.concatenate([LONG] * 1000),
    lambda: getitem(WIDE, PICKS),
    lambda: getitem(ones(1, 1), (PICKS[:, None], PICKS)),
    lambda: setitem(WIDE, PICKS, 0),
    lambda: tnp.mse_loss(TALL, WIDE),
    lambda: tnp.leaky_relu(TALL, WIDE),
    lambda: tnp.conv1d(ones(1, 1), ones(1, 1, 1), padding=10**9, stride=10**9),
    lambda: tnp.conv1d(WIDE, ones(10**5, 1, 1)),
    lambda: tnp.conv2d(ones(1, 1000, 1000), ones(1, 1, 500, 500)),
    lambda: tnp.max_pool2d(ones(1, 1000, 1000), 500, 1),
    lambda: la.svd(TALL),
    lambda: la.qr(TALL, "complete"),
    lambda: la.solve(ones(10**5, 1, 1), WIDE),
    lambda: fft.fft(ones(2), 10**9),
    lambda: fft.fft2(ones(2, 2), (10**5, 10**5)),
    lambda: fft.fft2(TALL, (1, 10**5)),
    lambda: tnp.einsum("i,j->ij", LONG, LONG),
    lambda: tnp.einsum("ab,ac,ad,bc,bd,cd", *[ones(1000, 1000)] * 6),
    lambda: jacobian(tnp.sin)(LONG),
    lambda: hessian(tnp.sum)(LONG),
]


@pytest.mark.parametrize("call", HUGE)
def test_a_huge_result_is_refused_before_it_is_made(call):
    tracemalloc.start()
    try:
        with within(Limits()), pytest.raises(TapewalkError) as caught:
            call()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert caught.value.code == "limit"
    assert peak < 20e6


@pytest.mark.parametrize(
    ("f", "x"),
    [
        (lambda w: tnp.matmul(ones(64, 10, 784), w), ones(784, 128)),
        (lambda w: tnp.matmul(w, ones(64, 784, 10)), ones(128, 784)),
        (lambda k: tnp.conv2d(ones(64, 8, 14, 14), k, padding=2), ones(16, 8, 5, 5)),
        (lambda v: tnp.einsum("i,j,j,i", v, v, v, v), LONG),
        (lambda a: la.svd(a, full_matrices=False).U, TALL),
    ],
)
def test_a_rule_needs_no_more_room_than_its_operation(f, x):
    with within(Limits()):
        assert np.shape(grad(lambda x: tnp.sum(f(x)))(x)) == x.shape


ODD = st.one_of(
    st.sampled_from([None, True, "same", "", 0.5, np.nan, np.inf, 1j, 10**9, 10**30, -(10**15)]),
    st.sampled_from([..., slice(1, None), {}, print, [[1], [1, 2]], [None], (0,) * 70, ([0], [])]),
    st.integers(-3, 3),
    st.lists(st.integers(-2, 3), max_size=3).map(tuple),
    st.builds(
        np.full,
        st.lists(st.integers(0, 3), max_size=4),
        st.sampled_from([0.0, 1.0, 1, True, np.nan, np.inf, 1j]),
    ),
)


@pytest.mark.parametrize("name", SPELLINGS)
def test_odd_arguments_give_a_result_or_our_own_error(name):
    calls = list(calls_of(name))

    @settings(max_examples=25, derandomize=True, deadline=None, database=None)
    @given(st.sampled_from(calls), st.integers(0, 6), ODD)
    def attempt(call, place, odd):
        def spoiled(*args, **kwargs):
            slots = dict(enumerate(args)) | kwargs
            slots[list(slots)[place % len(slots)]] = odd
            args = [slots.pop(position) for position in range(len(args))]
            return SPELLINGS[name](*args, **slots)

        def f(arrays):
            return call.through(spoiled, arrays)

        with within(Limits()), suppress(TapewalkError):
            value, _ = jvp(f, call.arrays, call.arrays)
            _, gradients = vjp(f, call.arrays, tree_map(np.ones_like, value))
            assert [np.shape(g) for g in gradients] == [np.shape(x) for x in call.arrays]

    attempt()
