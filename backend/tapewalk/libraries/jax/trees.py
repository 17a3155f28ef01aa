"""`jax.tree`: lists, tuples and dicts of arrays, treated as one value."""

from collections.abc import Callable
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import jax
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.budget import Traversal
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.values import describe
from tapewalk.libraries.defining import define

tree_util, _tree = jax.child("tree_util"), jax.child("tree")


def map_leaves(f: Callable[..., Any], tree: Any, *others: Any) -> Any:
    """`tree` with `f` applied to each leaf, and to what each of `others` has in its place."""
    walk = Traversal(current().budget)

    def mapped(depth: int, tree: Any, *others: Any) -> Any:
        tree, *rest = map(convert.opened_tuple, (tree, *others))
        others = tuple(rest)
        if not isinstance(tree := convert.input_array(tree), list | tuple | dict):
            return None if tree is None else f(tree, *others)
        walk.enter(len(tree), depth)
        keys = convert.in_order(tree) if type(tree) is dict else range(len(tree))
        for other in others:
            _require_alike(tree, other)
        items = [mapped(depth + 1, tree[key], *(other[key] for other in others)) for key in keys]
        return (
            dict(zip(keys, items, strict=True))
            if type(tree) is dict
            else convert.rebuilt(tree, items)
        )

    return mapped(0, tree, *others)


def _require_alike(tree: Any, other: Any) -> None:
    if type(tree) is dict:
        alike = type(other) is dict and tree.keys() == other.keys()
    else:
        alike = isinstance(other, list | tuple) and len(tree) == len(other)
    if not alike:
        message = f"The trees differ: {describe(tree)} of {len(tree)} meets {describe(other)}."
        raise TapewalkError("shape", message, "They need the same lengths and the same keys.")


@define(tree_util, jax)
@define(_tree, names="map")
def tree_map(f: Any, tree: Any, *rest: Any) -> Any:
    return map_leaves(lambda *leaves: call(f, *leaves), tree, *rest)


@define(tree_util, jax)
@define(_tree, names="leaves")
def tree_leaves(tree: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, tree)
    return found
