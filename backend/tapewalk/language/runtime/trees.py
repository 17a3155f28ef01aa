"""Lists, tuples and dicts of a program's arrays, treated as one value."""

from collections.abc import Callable
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.budget import Traversal
from tapewalk.language.runtime.classes import Class, Instance
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import JAX, Tensor
from tapewalk.language.runtime.values import LibraryObject, describe


class _Fields(tuple[Any, ...]):
    """A named tuple, on its way through the engine."""

    cls: Class

    def _make(self, items: Any) -> "_Fields":
        made = _Fields(items)
        made.cls = self.cls
        return made


def map_leaves(
    f: Callable[..., Any],
    tree: Any,
    *others: Any,
    sort_keys: bool = True,
    for_engine: bool = False,
) -> Any:
    """`tree` with `f` applied to each leaf, and to what each of `others` has in its place.
    JAX sorts a dict's keys."""
    walk = Traversal(current().budget)

    def mapped(depth: int, *parts: Any) -> Any:
        tree, *others = map(_opened, parts)
        tree = convert.input_array(tree)
        if not isinstance(tree, list | tuple | dict) or (for_engine and convert.only_numbers(tree)):
            return None if tree is None else f(tree, *others)
        walk.enter(len(tree), depth)
        for other in others:
            _require_alike(tree, other)
        keys = list(tree) if isinstance(tree, dict) else range(len(tree))
        if sort_keys and set(map(type, keys)) in ({str}, {int}):
            keys = sorted(keys)
        items = [mapped(depth + 1, tree[key], *(other[key] for other in others)) for key in keys]
        if isinstance(tree, dict):
            return dict(zip(keys, items, strict=True))
        if type(tree) is _Fields and not for_engine:
            return Instance(tree.cls, dict(zip(tree.cls.fields, items, strict=True)))
        return getattr(tree, "_make", type(tree))(items)

    return mapped(0, tree, *others)


def _opened(part: Any) -> Any:
    if type(part) is LibraryObject and part.items is not None:
        return tuple(part.items)
    if type(part) is not Instance or part.cls.stands_for != "tuple":
        return part
    fields = _Fields(convert.listed(part))
    fields.cls = part.cls
    return fields


def _require_alike(tree: Any, other: Any) -> None:
    if type(tree) is dict:
        alike = type(other) is dict and tree.keys() == other.keys()
    else:
        alike = isinstance(other, list | tuple) and len(tree) == len(other)
    if not alike:
        message = f"The trees differ: {describe(tree)} of {len(tree)} meets {describe(other)}."
        raise TapewalkError("shape", message, "They need the same lengths and the same keys.")


def to_tree(value: Any) -> Any:
    """As the engine's transforms take it. A list of plain numbers is one array."""
    return map_leaves(convert.array, value, sort_keys=False, for_engine=True)


def from_tree(tree: Any, like: Tensor) -> Any:
    return map_leaves(lambda x: convert.wrap(x, like), tree, sort_keys=like.library is JAX)
