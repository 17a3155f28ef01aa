"""Whole matrices of derivatives, filled one row at a time by backward passes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tapewalk.engine.budget import reserve
from tapewalk.engine.transforms import Argnums, Function, of_chosen_arguments, pullback, without_aux
from tapewalk.engine.trees import Tree, leaves, tree_map
from tapewalk.engine.values import Value, as_value, is_complex
from tapewalk.errors import TapewalkError
from tapewalk.ops.array.joining import stack
from tapewalk.ops.array.shaping import reshaped


def jacobian(f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """For each output of `f` and each chosen argument, an array of shape output + argument.

    With `has_aux`, `f` returns a pair, and only its first item is differentiated.
    """

    def run(*args: Any, **kwargs: Any) -> Tree:
        partial, x = of_chosen_arguments(f, argnums, args, kwargs)
        value, pull = pullback(partial, x)
        x, outputs = tree_map(as_value, x), tree_map(as_value, without_aux(value, has_aux))
        if outputs is None:
            raise TapewalkError("type", "jacobian needs a function that returns a value.")
        for y in leaves(outputs):
            for leaf in leaves(x):
                reserve("jacobian", y.shape + leaf.shape)
        reserve("jacobian", [sum(v.size for v in leaves(tree)) for tree in (outputs, x)])
        places = iter(range(len(leaves(outputs))))

        def of_output(y: Value) -> Tree:
            place = next(places)
            return _rows(y, x, lambda seed: pull(_only_at(place, seed, value)))

        matrices = tree_map(of_output, outputs)
        return (matrices, value[1]) if has_aux else matrices

    return run


def hessian(f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """The second derivatives, of shape output + argument + argument."""
    return jacobian(jacobian(f, argnums, has_aux), argnums, has_aux)


def _only_at(place: int, seed: Value, tree: Tree) -> Tree:
    seeds = iter([None] * place + [seed])
    return tree_map(lambda _: next(seeds, None), tree)


def _rows(y: Value, x: Tree, pull: Callable[[Value], Tree]) -> Tree:
    def row(i: int) -> Tree:
        seed = np.zeros(y.shape)
        seed.flat[i] = 1
        if not is_complex(y):
            return pull(seed)
        # A real input gets a real gradient, so the imaginary part needs a pass of its own.
        return tree_map(
            lambda v, a, b: a if is_complex(v) else a + b * 1j, x, pull(seed), pull(seed * 1j)
        )

    def matrix(leaf: Value, *rows: Value) -> Value:
        if not y.shape:
            return rows[0]
        shape = y.shape + leaf.shape
        return reshaped(stack(*rows), shape) if rows else np.zeros(shape)

    return tree_map(matrix, x, *map(row, range(y.size)))
