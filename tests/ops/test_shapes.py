"""Generated shapes, broadcasts, axes and indices."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as shapes

from tapewalk.ops.array.indexing import _as_key, _picked_shape
from tests.ops.calls import calls_of
from tests.ops.derivatives import check_derivatives
from tests.ops.references import reference
from tests.ops.samples import N, S, positive

seeded = settings(max_examples=20, derandomize=True, deadline=None, database=None)
SMALL = {"max_dims": 3, "max_side": 3}


def check(name, sample):
    for call in calls_of(name, [sample]):
        got, expected = call(call.arrays), call.through(reference(call.op), call.arrays)
        assert np.shape(got) == np.shape(expected)
        np.testing.assert_allclose(got, expected, rtol=1e-12, atol=1e-13)
        check_derivatives(call, call.arrays, np.random.default_rng(0))


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide", "power", "hypot"])
@seeded
@given(shapes.mutually_broadcastable_shapes(num_shapes=2, min_side=0, **SMALL))
def test_broadcasting(name, drawn):
    check(name, S(*(positive(*shape) for shape in drawn.input_shapes)))


@settings(seeded, max_examples=60)
@given(shapes.mutually_broadcastable_shapes(signature=np.matmul.signature, min_side=0, **SMALL))
def test_matmul(drawn):
    check("matmul", S(*(N(*shape) for shape in drawn.input_shapes)))


@pytest.mark.parametrize("name", ["sum", "mean", "prod", "max", "min", "var", "std", "logsumexp"])
@seeded
@given(st.data(), shapes.array_shapes(min_dims=0, **SMALL), st.booleans())
def test_reductions(name, data, shape, keepdims):
    axis = data.draw(st.none() | shapes.valid_tuple_axes(len(shape)))
    check(name, S(N(*shape), axis=axis, keepdims=keepdims))


@st.composite
def indexed(draw):
    shape = draw(shapes.array_shapes(**SMALL))
    key = []
    for length in shape[: draw(st.integers(0, len(shape)))]:
        place = st.integers(-length, length - 1)
        key += draw(st.sampled_from([[], [], [None]]))
        picks = shapes.arrays(int, st.sampled_from([(1,), (2,), (3, 1)]), elements=place)
        mask = place.map(lambda i, length=length: np.arange(length) == i % length)
        key.append(draw(place | st.slices(length) | picks | mask))
    if draw(st.booleans()):
        key.insert(len(key), ...)
    return shape, tuple(key)


@settings(seeded, max_examples=100)
@given(indexed())
def test_indexing_and_assignment(drawn):
    shape, key = drawn
    picked = np.zeros(shape)[key].shape
    assert _picked_shape(np.zeros(shape), _as_key(key)) == picked
    check("index", S(N(*shape), key))
    check("index_assign", S(N(*shape), key, N(*picked)))


@settings(seeded, max_examples=60)
@given(st.lists(st.text("abc", max_size=3), min_size=1, max_size=3), st.data())
def test_einsum(terms, data):
    letters = data.draw(st.permutations(sorted(set("".join(terms)))))
    output = "".join(letters[: data.draw(st.integers(0, 3))])
    operands = []
    for term in terms:
        lengths = {
            c: data.draw(st.sampled_from([n, n, 1]))
            for c, n in [*zip("abc", (2, 3, 2), strict=True)]
        }
        operands.append(N(*map(lengths.get, term)))
    check("einsum", S(f"{','.join(terms)}->{output}", *operands))
