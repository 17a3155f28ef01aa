"""Changes in place. The tape only grows, so a write is one `setitem` that gives a storage new
contents, and each other view of it is derived again when it is next read."""

from typing import Any, Final
from weakref import ref

import numpy as np

from tapewalk.engine.basics import add
from tapewalk.engine.values import Value, as_value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arrays import joined, peek, read, recording, result
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.misuse import refusals
from tapewalk.language.runtime.misuse.refusals import is_tracked
from tapewalk.language.runtime.tensor import (
    BOOL,
    FLOAT,
    INT,
    JAX,
    NUMPY,
    TORCH,
    Storage,
    StorageLink,
    Tensor,
    View,
)
from tapewalk.ops import getitem, setitem

WHOLE: Final = object()
_MOST_LINKS: Final = 1000
_OVERLAP: Final = (
    "This writes over some of the numbers that it reads. Here the old numbers are used, and "
    "PyTorch raises or uses a mix of old and new. Add `.clone()` on the right."
)
_THROUGH_WHOLE_NUMBERS: Final = (
    "This array was made of whole numbers, so in NumPy a small change of what is stored in it is "
    "lost. Here a gradient passes. Make it with `1.0`, or with `dtype=float`."
)


def is_parameter(value: Any) -> bool:
    return type(value) is Tensor and value.leaf is not None and value.leaf.differentiated


def write(tensor: Tensor, new: Any, key: Any = WHOLE, *, tracked: bool = True) -> None:
    """`tensor[key] = new`, or with no key all of it. A write that is not `tracked`, such as a
    parameter's update, stays off the tape, and gives a leaf a new version."""
    machine, view = current(), tensor.view
    peek(machine, tensor)
    base = tensor if view is None else view.storage.contents
    if machine.autograd.no_grad and (is_parameter(base) or tensor.library is TORCH):
        tracked = False
    elif base.library is TORCH and base.kind is not FLOAT and not base.requires_grad:
        tracked = False  # whole numbers have no graph
    elif tracked and base.leaf and _has_graph(machine, tensor, base):
        refusals.leaf_changed(machine, base, key is not WHOLE or bool(view and view.steps))
        tracked = base.leaf.grad is None  # after a backward pass, it is meant as an update
    elif tracked and tensor.library is NUMPY and is_tracked(machine, new) and new.value.shape:
        refusals.given_to_numpy(machine)
    elif tensor.library is JAX and key is not WHOLE:
        refusals.jax_array_changed(machine)
    machine.misuse.saved.spoil(machine, tensor, new if key is WHOLE else None)
    if key is WHOLE and (shape := convert.shape_of(new)) != tensor.value.shape:
        message = f"An update of shape {shape} does not fit the shape {tensor.value.shape}."
        raise TapewalkError("shape", message)
    if view and tensor.library is TORCH and _overlaps_in_part(view, key, new):
        machine.note("differs", _OVERLAP)
    own = None
    if view and view.detached:
        if tracked and tensor.name and joined([new]).requires_grad:
            own = _written(machine, tensor, new, key, True)  # it gets a graph of its own
        tracked = False
    if view and view.steps:
        key = _places(view, key)
    written = _written(machine, base, new, key, tracked)
    machine.recorder.place(machine.site)
    if tracked:
        base.take(written)
    elif base.leaf:
        machine.misuse.stale.updated(machine, base.leaf)
        machine.leaves.update(base, base.leaf, written.value, machine.site.span)
    else:
        base.take(_relinked(base, written) if base.library is TORCH else written)
    base.computed |= written.computed
    if view:
        view.storage.version += 1
        if own:
            tensor.take(own)
            tensor.view = None
            link(tensor, view)
        elif not view.steps:
            read(machine, tensor)
        _pass_on(machine, view.storage)


def _has_graph(machine: Machine, tensor: Tensor, base: Tensor) -> bool:
    is_detached = tensor.view and tensor.view.detached
    return not is_detached and (is_tracked(machine, base) or is_tracked(machine, tensor))


def _overlaps_in_part(view: View, key: Any, new: Any) -> bool:
    """Whether a write reads some of the places that it changes, but not each for itself."""
    if type(new) is not Tensor or not new.view or new.view.storage is not view.storage:
        return False
    written, source = _numbered(view, key), _numbered(new.view, WHOLE)
    is_itself = source.size == written.size and np.array_equal(source.ravel(), written.ravel())
    return not is_itself and source.size > 1 and bool(np.isin(source, written).any())


def update(machine: Machine, tensor: Tensor, new: Value) -> None:
    """An optimizer's `write`, of plain numbers to a parameter that it has just read."""
    leaf = tensor.leaf
    if not leaf or tensor.view or tensor.kind is not FLOAT or new.shape != tensor.value.shape:
        return write(tensor, new, tracked=False)
    machine.misuse.saved.spoil(machine, tensor)
    machine.misuse.stale.updated(machine, leaf)
    machine.leaves.update(tensor, leaf, new, machine.site.span)


def link(tensor: Tensor, memory: View | None) -> None:
    """`tensor` has the numbers of `memory`, and from now on a write to either shows in both."""
    if memory and (own := tensor.shared().storage) is not memory.storage:
        own.links.append(StorageLink((), ref(memory.storage), memory.steps))
        living = [link for link in memory.storage.links[-_MOST_LINKS:] if link.other()]
        if any((far := link.other()) and far.contents.library is NUMPY for link in living):
            own.relay = memory.storage
        memory.storage.links = [*living, StorageLink(memory.steps, ref(own), ())]


def _pass_on(machine: Machine, storage: Storage) -> None:
    for steps, reference, other_steps in storage.links:
        if other := reference():
            machine.budget.step()
            new = View(storage, steps, 0, True).derive(concrete(storage.contents.value))
            part = View(other, other_steps, other.version, True)
            twin = Tensor(part.derive(concrete(other.contents.value)), other.contents.library)
            if not np.array_equal(new, twin.value, equal_nan=True):
                twin.view, part.counter = part, object()
                write(twin, new, tracked=False)


def _written(machine: Machine, base: Tensor, new: Any, key: Any, tracked: bool) -> Tensor:
    like = joined([new])
    value = convert.array(new) if tracked else convert.plain(new)
    if base.kind is BOOL and (key is not WHOLE or base.library >= NUMPY):
        value, like.kind = concrete(value) != 0, BOOL
    elif base.kind is INT and base.library >= NUMPY and like.kind is FLOAT:
        kept = convert.note_kept_fractions(value, "This array was made of whole numbers")
        like.kind = FLOAT if kept else INT
        if tracked and like.requires_grad and not kept:
            machine.note("differs", _THROUGH_WHOLE_NUMBERS)
    if key is not WHOLE:
        value = setitem(read(machine, base) if tracked else peek(machine, base), key, value)
        like = joined([like, base])
    like.requires_grad &= tracked
    return result(machine, value if base.kind is BOOL else as_value(value), like, base.kind)


def _places(view: View, key: Any) -> tuple[Any, ...]:
    """Where the elements that `key` picks from a view lie in its storage."""
    shape = view.storage.contents.value.shape
    if not shape:
        return (None,) * len(view.derive(np.float64(0)).shape)
    return tuple(np.unravel_index(np.asarray(_numbered(view, key), np.intp), shape))


def _numbered(view: View, key: Any) -> Value:
    contents = view.storage.contents.value
    numbers = view.derive(np.arange(contents.size, dtype=float).reshape(contents.shape)[()])
    return numbers if key is WHOLE else getitem(numbers, key)


def _relinked(base: Tensor, written: Tensor) -> Tensor:
    """PyTorch leaves a tensor its graph when its numbers are changed behind autograd's back."""
    if base.requires_grad:
        change: Value = written.value - concrete(base.value)
        with recording():
            written.value, written.requires_grad = add(base.value, change), True
        current().recorder.place(current().site)
    return written


def replace_data(tensor: Tensor, new: Any) -> None:
    """`tensor.data = new`: it gets new memory, and the old stays as it was."""
    view, other = tensor.view, new.view if type(new) is Tensor else None
    if view and other and view.storage is other.storage and view.steps == other.steps:
        return  # the second half of `tensor.data += …`
    read(current(), tensor)
    current().misuse.saved.spoil(current(), tensor, noticed=False)
    tensor.saved_uses, tensor.view = [], None
    tensor.kind = FLOAT if tensor.leaf else joined([new]).kind
    write(tensor, new, tracked=False)
    if type(new) is Tensor and new.library is TORCH and (new.name or new.view):
        link(tensor, new.shared())
