"""Reading a tensor, and making the one that an operation gives."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Final

import numpy as np

from tapewalk.engine.dispatch import active_handlers
from tapewalk.engine.tape import Taped
from tapewalk.engine.values import Box, Value, concrete
from tapewalk.language.runtime.budget import Allocation, Traversal
from tapewalk.language.runtime.classes import Instance
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.tensor import (
    BOOL,
    FLOAT,
    INT,
    JAX,
    KIND_OF,
    NUMPY,
    OWN,
    PYTHON,
    TORCH,
    Kind,
    Step,
    Tensor,
    View,
)
from tapewalk.language.runtime.values import Items, LibraryObject

SMALL: Final = 16  # elements; the limit on statements bounds what such arrays can take
_NESTED: Final = (list, tuple, dict, range, Items, LibraryObject)
_NOTHING: Final = np.float64(0)


def read(machine: Machine, tensor: Tensor) -> Value:
    """The engine's value, for an operation. A view that is behind is derived again."""
    if tensor.leaf is not None and tensor.leaf.name is None:
        machine.leaves.place_at_first_use(tensor, tensor.leaf)
    if (view := tensor.view) is not None and view.version != view.storage.version:
        _catch_up(machine, tensor, view)
    closed_over = machine.autograd.closed_over
    return tensor.value if closed_over is None else closed_over(tensor)


def peek(machine: Machine, tensor: Tensor) -> Value:
    """The plain numbers, for a use that passes no gradient. It makes no node."""
    if (view := tensor.view) is None or not view.steps or view.version == view.storage.version:
        return concrete(read(machine, tensor))
    contents = view.storage.contents
    if view.version >= 0:
        tensor.kind = contents.kind
    return _as_kind(view.derive(concrete(contents.value)), contents.kind)


def _catch_up(machine: Machine, tensor: Tensor, view: View) -> None:
    contents, kind, leaf = view.storage.contents, tensor.kind, tensor.leaf
    had_graph = tensor.requires_grad and tensor.library is TORCH
    tensor.take(contents)
    tensor.requires_grad |= had_graph  # even if its base has since been frozen or detached
    if view.detached:
        tensor.value, tensor.requires_grad = concrete(tensor.value), False
    if view.steps:
        machine.budget.step(len(view.steps))
        with recording():
            tensor.value = _as_kind(view.derive(tensor.value), contents.kind)
    if view.steps or view.detached:
        tensor.leaf = leaf
    if view.version < 0:  # an item of a list, which may be whole among fractions
        tensor.kind = kind
    view.version = view.storage.version


def _as_kind(value: Value, kind: Kind) -> Value:
    """The engine moves a mask's elements as 0 and 1."""
    return value != 0 if kind is BOOL and not isinstance(value, Box) else value


@contextmanager
def recording() -> Iterator[None]:
    """Lifts `no_grad`, for nodes that only keep an earlier value linked to the graph."""
    muted = [handler for handler in active_handlers() if handler.muted]
    for handler in muted:
        handler.muted = False
    try:
        yield
    finally:
        for handler in muted:
            handler.muted = True


def joined(operands: Sequence[Any], looked_at: Sequence[Any] = ()) -> Tensor:
    """A tensor with no numbers, of the library and the kind that these values have together.
    No gradient passes to those that are only `looked_at`."""
    like = Tensor(_NOTHING, PYTHON, BOOL, False, False)
    _join(like, operands, None, 0)
    if looked_at:
        others = joined(looked_at)
        like.computed |= others.computed
        like.library = max(like.library, min(others.library, TORCH))
    return like


def covers(a: Tensor, b: Tensor) -> bool:
    """Whether `a` alone is like the two `joined`."""
    return (
        a.library >= b.library
        and a.kind >= b.kind
        and a.requires_grad >= b.requires_grad
        and a.computed >= b.computed
        and a.sources | b.sources == a.sources
    )


def _join(like: Tensor, items: Any, walk: Traversal | None, depth: int) -> None:
    for item in items:
        if (kind := type(item)) is Tensor:
            if item.library > like.library:
                like.library = item.library
            if item.kind > like.kind:
                like.kind = item.kind
            like.requires_grad |= item.requires_grad
            like.computed |= item.computed
            like.sources |= item.sources
        elif kind in KIND_OF:
            if KIND_OF[kind] > like.kind:
                like.kind = KIND_OF[kind]
        elif kind in _NESTED or (kind is Instance and item.cls.stands_for == "tuple"):
            inner = _parts(item)
            walk = walk or Traversal(current().budget, charged=False)
            walk.enter(len(inner), depth)
            _join(like, inner, walk, depth + 1)
        elif isinstance(item, Box | np.ndarray | np.generic):
            like.kind = FLOAT


def _parts(item: Any) -> Any:
    """Those of a container's items that say what it holds."""
    if type(item) is Items:
        return item.made_from
    if type(item) is LibraryObject:
        return item.items or ()
    if type(item) is Instance:
        return item.attributes.values()
    if type(item) is dict:
        return item.values()
    if whole := current().leaves.lists.get(id(item)):
        return [whole.array] if whole.is_intact() else item
    return [0] if type(item) is range else item or [0.0]


def result(machine: Machine, value: Value, like: Tensor, least: Kind = FLOAT) -> Tensor:
    """The tensor for what an operation gave. `like` is its operand, or its operands `joined`."""
    kind, library = like.kind if like.kind > least else least, like.library
    tracked, sources = like.requires_grad and not machine.autograd.no_grad, like.sources
    if not isinstance(value, Box):
        if (letter := value.dtype.kind) == "b":
            kind, tracked, sources = BOOL, False, 0
        elif letter in "iu":
            kind, tracked = INT, False
        elif kind is BOOL:
            value = value != 0
    if library is PYTHON and value.shape:
        library = OWN
    tensor = Tensor(value, library, kind, tracked, like.computed, sources)
    if type(value) is not Taped and value.size > SMALL:
        tensor.held = Allocation(machine.budget, value.size * value.dtype.itemsize)
    return tensor


def is_mutable(tensor: Tensor) -> bool:
    """Whether `+=` changes it in place. Of the single numbers, only PyTorch's can be changed,
    and NumPy's arrays with no axes."""
    if tensor.library is TORCH or (tensor.library is NUMPY and (tensor.view or tensor.is_array)):
        return True
    return tensor.library is not JAX and bool(tensor.value.shape)


def share(part: Tensor, whole: Tensor, step: Step | None, detached: bool = False) -> None:
    """Makes `part`, which `step` has just derived from `whole`, a view where its library would."""
    if whole.held:
        part.held = whole.held  # a slice, however small, keeps the whole array in memory
    if is_mutable(part) and is_mutable(whole):
        view = whole.shared()
        steps = view.steps if step is None else (*view.steps, step)
        if len(steps) > SMALL:
            current().budget.items(len(steps))
        part.view = View(view.storage, steps, view.version, detached or view.detached)
        part.view.counter = view.counter if part.library is whole.library else object()
