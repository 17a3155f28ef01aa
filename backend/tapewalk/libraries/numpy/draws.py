"""`np.random`. After the same seed, each draw is NumPy's own."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tapewalk.engine.shapes import require_stretches
from tapewalk.engine.values import Shape, Value, shape_of
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import numpy_random
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arrays import joined, result
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import BOOL, NUMPY, Library, Tensor
from tapewalk.language.runtime.values import LibraryObject, Plain
from tapewalk.language.runtime.writes import write
from tapewalk.libraries.defining import define, fit, record, xp
from tapewalk.libraries.seeds import seed_number
from tapewalk.ops import getitem
from tapewalk.ops.arguments import Array, Whole, whole_array


def draw_shape(name: str, size: Any, *settings: Value) -> Shape:
    """The shape to draw, which each of `settings` must stretch to."""
    shape = fit(name, *settings, 0.0) if size is None else convert.shape(name, size)
    for setting in settings:
        require_stretches(name, shape_of(setting), shape)
    return shape


def _real(setting: Value) -> Value:
    return np.asarray(setting).astype(float, casting="safe")


def _methods(source: Callable[[], Any]) -> list[Callable[..., Any]]:
    """What `np.random`, a `RandomState` and a `Generator` have in common."""

    def random(size: Whole = None) -> Value:
        return source().random(draw_shape("random", size))[()]

    def standard_normal(size: Whole = None) -> Value:
        return source().standard_normal(draw_shape("standard_normal", size))[()]

    def normal(loc: Array = 0.0, scale: Array = 1.0, size: Whole = None) -> Value:
        return xp.add(loc, scale * standard_normal(draw_shape("normal", size, loc, scale)))

    def uniform(low: Array = 0.0, high: Array = 1.0, size: Whole = None) -> Value:
        shape = draw_shape("uniform", size, low, high)
        return xp.add(low, (high - low) * random(shape))

    def exponential(scale: Array = 1.0, size: Whole = None) -> Value:
        return scale * source().standard_exponential(draw_shape("exponential", size, scale))[()]

    def binomial(n: Whole, p: Plain, size: Whole = None) -> Value:
        trials = whole_array("binomial", "n", n)
        return source().binomial(trials, _real(p), draw_shape("binomial", size, trials, p))[()]

    def poisson(lam: Plain = 1.0, size: Whole = None) -> Value:
        return source().poisson(_real(lam), draw_shape("poisson", size, lam))[()]

    def permutation(x: Any) -> Any:
        rows = population("permutation", x)
        return picked(x, rows, source().permutation(rows.shape[0]))

    def choice(a: Any, size: Whole = None, replace: bool = True, p: Plain = None) -> Any:
        rows, shape = population("choice", a), draw_shape("choice", size)
        return picked(a, rows, source().choice(rows.shape[0], shape or None, replace, p))

    def shuffle(x: Any) -> None:
        if type(x) is list:
            x[:] = [x[i] for i in source().permutation(len(convert.listed(x)))]
        elif type(x) is Tensor and x.value.shape:
            write(x, permutation(x))
        else:
            raise TapewalkError("type", "shuffle needs a list or an array.")

    return [
        *(random, standard_normal, normal, uniform, exponential, binomial, poisson),
        *(permutation, choice, shuffle),
    ]


def population(name: str, a: Any) -> Value:
    if convert.plain(a).shape:
        return convert.array(a)
    return np.arange(*convert.shape(name, a))


def picked(given: Any, rows: Value, places: Value, library: Library = NUMPY) -> Tensor:
    like = joined([given if convert.shape_of(given) else 0])
    like.library = library
    return result(current(), getitem(rows, places), like, BOOL)


def whole_draws(draw: Callable[..., Value], low: Any, high: Any, size: Any) -> Value:
    ends = (0, low) if high is None else (low, high)
    low, high = (whole_array("randint", "each end", end) for end in ends)
    shape = draw_shape("randint", size, low, high)
    if np.any(low >= high):
        raise TapewalkError("math", "randint needs a lower end that is below the upper end.")
    return draw(low, high, shape)[()]


def _legacy_methods(source: Callable[[], Any]) -> list[Callable[..., Any]]:
    def randint(low: Whole, high: Whole = None, size: Whole = None) -> Value:
        return whole_draws(source().randint, low, high, size)

    def random_sample(size: Whole = None) -> Value:
        return source().random_sample(draw_shape("random_sample", size))[()]

    def rand(*lengths: Whole) -> Value:
        return random_sample(convert.spread(lengths))

    def randn(*lengths: Whole) -> Value:
        return source().standard_normal(draw_shape("randn", convert.spread(lengths)))[()]

    return [*_methods(source), randint, random_sample, rand, randn]


for _method in _legacy_methods(lambda: current().streams.of(NUMPY)):
    define(numpy_random)(_method)


@define(numpy_random, names="RandomState")
def random_state(seed: Any = None) -> LibraryObject:
    state = np.random.RandomState(seed_number(seed))
    return record("a random generator", *_legacy_methods(lambda: state), library=NUMPY)


@define(numpy_random)
def default_rng(seed: Any = None) -> LibraryObject:
    generator = np.random.default_rng(seed_number(seed))

    def integers(low: Whole, high: Whole = None, size: Whole = None) -> Value:
        return whole_draws(generator.integers, low, high, size)

    return record("a random generator", *_methods(lambda: generator), integers, library=NUMPY)
