"""`jax.random`. As in JAX a key is two whole numbers, and one key always gives one draw."""

from typing import Any

import numpy as np

from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import jax_random
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arrays import result
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import BOOL, JAX, Tensor
from tapewalk.language.runtime.values import Plain
from tapewalk.libraries.defining import define, note_other_draws, xp
from tapewalk.libraries.numpy import draws
from tapewalk.libraries.seeds import seed_number
from tapewalk.ops.arguments import Array, Whole, whole_array

_draw = define(jax_random)


def _source(key: Any, *more: int) -> np.random.RandomState:
    numbers = whole_array("jax.random", "a key", key)
    if numbers.shape != (2,):
        message = "Each function of `jax.random` takes one key as its first argument."
        raise TapewalkError("type", message, "Make it with `key = jax.random.PRNGKey(0)`.")
    note_other_draws("JAX")
    return np.random.RandomState([*map(seed_number, [*numbers.tolist(), *more])])


def _keys(numbers: Value) -> Tensor:
    return result(current(), numbers, Tensor(None, JAX, computed=True))  # a key is never an input


@define(jax_random, names="PRNGKey key")
def new_key(seed: Any) -> Value:
    return _keys(np.array([0, seed_number(seed)]))


@_draw
def split(key: Whole, num: Whole = 2) -> Value:
    return _keys(_source(key, 1).randint(2**32, size=convert.shape("split", (num, 2))))


@_draw
def fold_in(key: Whole, data: Whole) -> Value:
    return _keys(_source(key, 2, data).randint(2**32, size=2))


@_draw
def normal(key: Whole, shape: Whole = ()) -> Value:
    return _source(key).standard_normal(convert.shape("normal", shape))[()]


@_draw
def uniform(
    key: Whole, shape: Whole = (), dtype: Any = None, minval: Array = 0.0, maxval: Array = 1.0
) -> Value:
    shares = _source(key).random_sample(draws.draw_shape("uniform", shape, minval, maxval))[()]
    return xp.add(minval, (maxval - minval) * shares)


@_draw
def bernoulli(key: Whole, p: Plain = 0.5, shape: Whole = None) -> Value:
    return _source(key).random_sample(draws.draw_shape("bernoulli", shape, p))[()] < p


@_draw
def randint(key: Whole, shape: Whole, minval: Whole, maxval: Whole) -> Value:
    return draws.whole_draws(_source(key).randint, minval, maxval, shape)


@define(jax_random, least=BOOL)
def permutation(key: Whole, x: Any) -> Value:
    rows = draws.population("permutation", x)
    return draws.picked(x, rows, _source(key).permutation(rows.shape[0]), JAX)
