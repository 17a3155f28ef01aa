"""Checks a function's derivatives against central differences, in every mix of modes."""

import numpy as np

from tapewalk.engine.transforms import jvp, vjp
from tapewalk.engine.trees import leaves, tree_map


def random_like(tree, rng):
    def draw(x):
        real = rng.standard_normal(np.shape(x))
        return real + 1j * rng.standard_normal(np.shape(x)) if np.iscomplexobj(x) else real

    return tree_map(draw, tree)


def inner(a, b):
    return sum(np.vdot(x, y).real for x, y in zip(leaves(a), leaves(b), strict=True))


def central_difference(f, x, v, h=1e-4):
    """Richardson's combination of two step sizes, whose error is of order h⁴."""
    steps = (f(tree_map(lambda x, v, t=t: x + t * h * v, x, v)) for t in (1, -1, 2, -2))
    return tree_map(lambda a, b, c, d: (8 * (a - b) - (c - d)) / (12 * h), *steps)


def check_derivatives(f, x, rng, order=2):
    """`f` takes and gives trees. Its tangent and its gradient are checked as functions too."""
    value, tangent = jvp(f, x, v := random_like(x, rng))
    _, gradient = vjp(f, x, u := random_like(value, rng))

    for got, expected in zip(leaves(tangent), leaves(central_difference(f, x, v)), strict=True):
        assert np.shape(got) == np.shape(expected)
        assert np.isfinite(got).all()
        scale = 1 + np.max(np.abs(expected), initial=0)
        np.testing.assert_allclose(got, expected, rtol=0, atol=1e-6 * scale)
    for got, of in zip(leaves(gradient), leaves(x), strict=True):
        assert np.shape(got) == np.shape(of)
        assert np.iscomplexobj(of) or not np.iscomplexobj(got)
    np.testing.assert_allclose(inner(gradient, v), inner(u, tangent), rtol=1e-9, atol=1e-10)

    if order > 1:
        check_derivatives(lambda pair: jvp(f, *pair)[1], (x, v), rng, order - 1)
        check_derivatives(lambda pair: vjp(f, *pair)[1], (x, u), rng, order - 1)
