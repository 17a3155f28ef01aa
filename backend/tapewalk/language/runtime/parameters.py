"""Making a leaf and leaving the graph: `requires_grad`, `.data` and `.item()`."""

from typing import Any

import numpy as np

from tapewalk.engine.values import concrete
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arrays import peek, read, result, share
from tapewalk.language.runtime.convert import as_tensor, input_array
from tapewalk.language.runtime.leaves import Leaf
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.misuse import refusals
from tapewalk.language.runtime.tensor import (
    BOOL,
    INT,
    MICROGRAD,
    OWN,
    PYTHON,
    TORCH,
    Library,
    Tensor,
)
from tapewalk.language.runtime.trees import map_leaves
from tapewalk.language.runtime.values import describe
from tapewalk.language.runtime.writes import link


def new_leaf(
    value: Any,
    differentiated: bool,
    marked: bool = True,
    library: Library | None = None,
    shares: bool = False,
) -> Tensor:
    """A leaf from any value, cut off from whatever computed it. It is a copy unless it `shares`."""
    machine = current()
    source = as_tensor(value)
    machine.recorder.place(machine.site)
    if source.leaf in machine.leaves.waiting and source.name is None:
        del machine.leaves.waiting[source.leaf]  # as in `param(const(2))`
    else:
        read(machine, source)
        machine.autograd.detach(source, machine.site.span)
    tensor = result(machine, concrete(source.value), source, INT)
    tensor.kind, tensor.library = source.kind, library or max(source.library, OWN)
    leaf = Leaf(differentiated, machine.site.span, marked=marked and differentiated)
    machine.misuse.cuts.add(machine, [source], tensor, "a new leaf")
    _expect(machine, tensor, leaf)
    if shares and source.library is TORCH and (source.name or source.view):
        link(tensor, source.shared())
    return tensor


def _expect(machine: Machine, tensor: Tensor, leaf: Leaf) -> Tensor:
    if leaf.marked:
        refusals.check_mark(machine, tensor)
    sources, memory = tensor.sources, tensor.view
    machine.leaves.expect(tensor, leaf)
    if memory and not (memory.steps or memory.detached) and tensor.library is TORCH:
        memory.storage.contents.requires_grad |= leaf.differentiated  # its earlier views follow
        memory.storage.version += 1
    link(tensor, memory)
    machine.misuse.cuts.carry_into_leaf(machine, sources, tensor)
    return tensor


def set_requires_grad(tensor: Tensor, wanted: bool) -> None:
    machine = current()
    if tensor.view:
        read(machine, tensor)
    if wanted and tensor.leaf:
        refusals.check_mark(machine, tensor)
    if (leaf := tensor.leaf) is None:
        if not wanted and refusals.is_tracked(machine, tensor):
            quote = "you can only change requires_grad flags of leaf variables"
            refusals.would_raise(machine, quote, "Write `x = x.detach()`.")
        if wanted != tensor.requires_grad:
            read(machine, tensor)
            _expect(machine, tensor, Leaf(wanted, machine.site.span, marked=wanted))
    elif leaf.name is None:
        tensor.requires_grad = leaf.differentiated = leaf.marked = wanted
    elif wanted and not leaf.differentiated:
        machine.leaves.start_differentiating(tensor, leaf)
    elif leaf.differentiated and not wanted:
        leaf.differentiated = False
        machine.leaves.update(tensor, leaf, tensor.value, machine.site.span)
    tensor.publish(at_once=wanted)  # the views of a frozen tensor keep their graph


def untracked(tensor: Tensor) -> Tensor:
    """Its numbers, for working out an update."""
    return Tensor(peek(current(), tensor), tensor.library, tensor.kind)


def data_of(tensor: Tensor, library: Library | None = None) -> Tensor:
    """The same memory, outside the graph."""
    machine = current()
    data = result(machine, concrete(read(machine, tensor)), tensor, BOOL)
    machine.autograd.detach(tensor, machine.site.span)
    data.requires_grad, data.exact = False, tensor.exact
    share(data, tensor, None, detached=True)
    data.library = library or (OWN if tensor.library is MICROGRAD else tensor.library)
    if data.view:
        data.view.counter = object()
    machine.misuse.cuts.add(machine, [tensor], data, "`.data`")
    return data


def as_number(tensor: Tensor, by: str, numbers: Any = None) -> Any:
    """Its plain number, or these lists of `numbers`. While its graph is still to be used they stay
    tensors, to show where they go."""
    machine, cut = current(), Tensor(None, PYTHON)
    numbers = convert.number(tensor) if numbers is None else numbers
    machine.autograd.detach(tensor, machine.site.span)
    if not machine.misuse.cuts.add(machine, [tensor], cut, by):
        return numbers
    return map_leaves(
        lambda x: convert.wrap(np.float64(x), cut) if type(x) is float else x, numbers
    )


def require_tensor(value: Any, attribute: str) -> Tensor:
    if not isinstance(value := input_array(value), Tensor):
        message = f"`.{attribute}` belongs to an input or an array, and this is {describe(value)}."
        raise TapewalkError("type", message, "Make it an input with `param(…)`.")
    return value
