"""`sort`. Its input decides where each element goes, and the gradient retraces that."""

import numpy as np

from tapewalk.engine.family import refusing_complex
from tapewalk.engine.op import Kink, Op
from tapewalk.engine.values import Value
from tapewalk.ops.arguments import Array, Whole, choice, flag, given, one_axis, public
from tapewalk.ops.array.family import array


def _order(x: Value, axis: int | None, descending: bool) -> Value:
    return np.argsort(-x if descending else x, axis, stable=True)


def _sort_like(d: Value, x: Value, axis: int | None, descending: bool = False) -> Value:
    return np.take_along_axis(d, _order(x, axis, descending), axis)


def _sort(x: Value, axis: int | None, descending: bool = False) -> Value:
    return _sort_like(x, x, axis, descending)


def _unsort(g: Value, x: Value, axis: int | None, descending: bool = False) -> Value:
    places = np.argsort(_order(x, axis, descending), axis)
    return np.take_along_axis(g, places, axis).reshape(x.shape)


def _tied(x: Value, axis: int | None, descending: bool = False) -> Value:
    ordered = np.moveaxis(_sort(x, axis, descending), axis or 0, 0)
    tied = np.zeros(ordered.shape, bool)
    tied[1:] = ordered[1:] == ordered[:-1]
    return _unsort(np.moveaxis(tied, 0, axis or 0), x, axis, descending)


sort = array.general(
    "sort",
    _sort,
    jvp=[lambda d, y, x, **how: sort_like(d, x, **how)],
    vjp=[lambda g, y, x, **how: unsort(g, x, **how)],
    check=refusing_complex("sort"),
    kinks=[Kink(_tied, "equal elements keep their order, and each gets its own place's gradient")],
    story=["moved back to where each element stood before it was sorted"],
)
sort_like: Op = array.general(
    "sort_like",
    _sort_like,
    jvp=[lambda d, y, v, x, **how: sort_like(d, x, **how)],
    vjp=[lambda g, y, v, x, **how: unsort(g, x, **how)],
    blocked=[1],
    internal=True,
    text="sort_like($0, $1)",
    story=["moved back to the unsorted order"],
)
unsort: Op = array.general(
    "unsort",
    _unsort,
    jvp=[lambda d, y, v, x, **how: unsort(d, x, **how)],
    vjp=[lambda g, y, v, x, **how: sort_like(g, x, **how)],
    blocked=[1],
    internal=True,
    text="unsort($0, $1)",
    story=["moved into the sorted order"],
)


@public(array)
def sort_(
    a: Array,
    axis: Whole = -1,
    kind: str = "stable",
    *,
    stable: bool = True,
    descending: bool = False,
) -> Value:
    """The elements in order along an axis, or all of them with `axis=None`. Equal elements keep
    their order, which satisfies every `kind`."""
    choice("sort", "kind", kind, ("quicksort", "mergesort", "heapsort", "stable"))
    flag("sort", "stable", stable)
    axis = None if axis is None else one_axis("sort", axis, a.shape)
    return sort(a, axis=axis, **given(descending=flag("sort", "descending", descending)))
