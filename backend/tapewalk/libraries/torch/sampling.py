"""Random tensors. They are the same on every run, and are not PyTorch's own."""

from typing import Any

import numpy as np

from tapewalk.engine.values import Value, as_value
from tapewalk.language.namespaces import torch, torch_methods
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import TORCH
from tapewalk.language.runtime.values import Plain, Setting
from tapewalk.libraries import seeds
from tapewalk.libraries.defining import define, note_other_draws, record
from tapewalk.libraries.numpy import draws
from tapewalk.ops.arguments import Whole


def _source() -> np.random.RandomState:
    note_other_draws("PyTorch")
    return current().streams.of(TORCH)


def _asked_shape(lengths: tuple[Any, ...], size: Any) -> tuple[int, ...]:
    return draws.draw_shape("This draw", convert.spread(lengths) if size is None else size)


@define(torch)
def randn(*lengths: Whole, size: Whole = None, generator: Any = None) -> Value:
    return _source().standard_normal(_asked_shape(lengths, size))[()]


@define(torch)
def rand(*lengths: Whole, size: Whole = None, generator: Any = None) -> Value:
    return _source().random_sample(_asked_shape(lengths, size))[()]


@define(torch)
def randn_like(input: Setting) -> Value:
    return randn(convert.shape_of(input))


@define(torch)
def rand_like(input: Setting) -> Value:
    return rand(convert.shape_of(input))


@define(torch)
def normal(mean: Plain = 0.0, std: Plain = 1.0, size: Whole = None, generator: Any = None) -> Value:
    return mean + std * randn(draws.draw_shape("normal", size, mean, std))


def uniform(low: float, high: float, shape: Any) -> Value:
    return low + (high - low) * rand(shape)


@define(torch)
def bernoulli(input: Plain, generator: Any = None) -> Value:
    return as_value(rand(input.shape) < input)


@define(torch)
def randint(low: Whole = 0, high: Whole = None, size: Whole = None, generator: Any = None) -> Value:
    if size is None:
        high, size = None, high
    return draws.whole_draws(_source().randint, low, high, size)


@define(torch)
def randperm(n: Whole, generator: Any = None) -> Value:
    return _source().permutation(*convert.shape("randperm", n))


@define(torch, names="Generator")
def new_generator() -> Any:
    """All generators share PyTorch's one stream."""

    def manual_seed(seed: Any) -> Any:
        seeds.seed(TORCH, seed)
        return generator

    generator = record("a random generator", manual_seed)
    return generator


# `x.normal_()` stores `x.normal()` in x, and so on.


@define(torch_methods, names="normal")
def normal_like(x: Setting, mean: float = 0.0, std: float = 1.0) -> Value:
    return normal(mean, std, convert.shape_of(x))


@define(torch_methods, names="uniform")
def uniform_like(x: Setting, a: float = 0.0, b: float = 1.0) -> Value:
    return uniform(a, b, convert.shape_of(x))
