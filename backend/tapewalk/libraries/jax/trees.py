"""`jax.tree`: lists, tuples and dicts of arrays, treated as one value."""

from typing import Any

from tapewalk.language.namespaces import jax
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.trees import map_leaves
from tapewalk.libraries.defining import define

tree_util, _tree = jax.child("tree_util"), jax.child("tree")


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
