"""Arguments and results may be lists, tuples and dicts of arrays. These treat them as one."""

from collections.abc import Callable
from typing import Any, TypeAlias

from tapewalk.engine.values import Box, Value
from tapewalk.errors import TapewalkError

Tree: TypeAlias = Any
_BRANCHES = (dict, list, tuple)


def tree_map(f: Callable[..., Value], tree: Tree, *others: Tree) -> Tree:
    """`tree` with `f` applied to each array, and to the matching array of each of `others`."""
    if not others and not isinstance(tree, _BRANCHES):
        return None if tree is None else f(tree)
    if isinstance(tree, dict):
        _require(all(isinstance(o, dict) and o.keys() == tree.keys() for o in others))
        return {key: tree_map(f, item, *(o[key] for o in others)) for key, item in tree.items()}
    if isinstance(tree, list | tuple):
        _require(all(isinstance(o, list | tuple) and len(o) == len(tree) for o in others))
        items = [tree_map(f, *row) for row in zip(tree, *others, strict=True)]
        named = getattr(tree, "_make", tuple)  # a named tuple keeps its names
        return items if isinstance(tree, list) else named(items)
    for other in others:  # a list of plain numbers may stand for an array
        nested = isinstance(other, list | tuple) and any(isinstance(x, Box) for x in leaves(other))
        _require(not nested and not isinstance(other, dict))
    return None if tree is None else f(tree, *others)


def leaves(tree: Tree) -> list[Value]:
    found: list[Value] = []
    tree_map(found.append, tree)
    return found


def _require(alike: bool) -> None:
    if not alike:
        message = "A direction must be laid out like the value that it belongs to."
        raise TapewalkError("shape", message, "Give one array for each of the value's arrays.")
