"""What a hand-written training loop does to its parameters: marks, `.grad` and updates."""

from typing import Any, Final

import numpy as np

from tapewalk.engine.backward import backward
from tapewalk.engine.dispatch import no_grad
from tapewalk.engine.values import Box, Value, as_value, concrete, ones_like, zeros_like
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arrays import SMALL, peek, read, result, share
from tapewalk.language.runtime.convert import as_tensor, input_array, plain
from tapewalk.language.runtime.leaves import Leaf, fitted
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.misuse import refusals
from tapewalk.language.runtime.parts import Candidate
from tapewalk.language.runtime.tensor import (
    BOOL,
    FLOAT,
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

_SENT_AGAIN: Final = (
    "An earlier `.backward()` went through these values too. Each pass adds its own gradient here. "
    "micrograd also sends the earlier gradients back again, and gets larger ones."
)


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


def grad_of(tensor: Tensor) -> Tensor | None:
    machine, autograd = current(), current().autograd
    node = machine.recorder.node_of(read(machine, tensor))
    if leaf := tensor.leaf:
        found, zero = leaf.grad, leaf.differentiated and autograd.passes > leaf.cleared_after
        machine.misuse.stale.read(leaf)
    elif tensor.library is TORCH and node not in autograd.retained:
        if refusals.is_tracked(machine, tensor):
            refusals.not_leaf(machine, tensor)
        return None
    else:
        found, zero = None if node is None else autograd.node_grads.get(node), autograd.passes > 0
    if found is None and tensor.library is not TORCH and (zero or tensor.library is MICROGRAD):
        return _gradient(zeros_like(tensor.value), tensor.library)
    if found is None and zero:
        if machine.roles.hints.zero_for_none:
            refusals.computes_with_none(machine, tensor)
            return _gradient(zeros_like(tensor.value), TORCH)
        machine.roles.read_none = True
    return found


def set_grad(tensor: Tensor, value: Any) -> None:
    machine, grad = current(), None
    node = machine.recorder.node_of(read(machine, tensor))
    if tensor.leaf and value is not None and value is tensor.leaf.grad:
        return  # the second half of `tensor.grad *= …`
    if value is not None:
        new = as_value(plain(value))
        new = np.full(tensor.value.shape, new)[()] if not new.shape else new
        grad = _gradient(fitted("This gradient", new, tensor.value), tensor.library)
    if tensor.leaf:
        tensor.leaf.grad, tensor.leaf.cleared_after = grad, machine.autograd.passes
    elif node is not None:
        machine.autograd.node_grads[node] = grad or _gradient(
            zeros_like(tensor.value), tensor.library
        )


def run_backward(output: Any, seed: Any = None, record: bool = False, keep: Any = None) -> None:
    """`.backward()`: adds to every `.grad`, and makes `output` the program's output.
    `record` and `keep` are PyTorch's `create_graph` and `retain_graph`."""
    machine = current()
    if machine.autograd.deriving or machine.autograd.closed_over:
        message = "`.backward()` cannot run inside a function that is being differentiated."
        raise TapewalkError("unsupported", message, "Use `grad(y, x)`.")
    recorder, tensor = machine.recorder, as_tensor(output)
    value = read(machine, tensor)
    recorder.place(machine.site)
    given = None if seed is None else fitted("This gradient", plain(seed), value)
    machine.outputs.last_backward = Candidate(tensor.copy(), tensor.name, machine.site.span, given)
    machine.autograd.passes += 1
    machine.roles.differentiated |= tensor.sources
    passes, first = machine.passes, len(recorder.records)
    if passes:
        passes.before_backward()
    if recorder.tape is None or (node := recorder.node_of(value)) is None:
        machine.misuse.after_backward(machine, tensor, seed is not None, (), True)
        if passes:
            passes.after_backward(tensor, value, given, (), range(0))
        return
    start = ones_like(value) if given is None else given
    if record:
        with machine.autograd.in_derivative():
            gradients = backward(recorder.tape, node, start, record=True)
        recorder.place_derivative(machine.site.span, "backward", gradients)
    else:
        with no_grad():  # the handler under the tape must not follow this pass
            gradients = backward(recorder.tape, node, start)
    keep = record if keep is None else convert.truth(keep)
    machine.misuse.after_backward(machine, tensor, seed is not None, gradients, keep)
    kept, library = machine.autograd.node_grads, tensor.library
    keeps_all = library is not TORCH and machine.survey.reads_grad
    for node, gradient in gradients.items():
        leaf = machine.leaves.at_node.get(node)
        if not (leaf or keeps_all or node in machine.autograd.retained):
            continue
        gradient = gradient if record else concrete(gradient)
        if leaf:
            if leaf.differentiated:
                used_on = machine.misuse.stale.used_on(leaf)
                leaf.grad = _added(leaf.grad, gradient, library)
                machine.misuse.stale.added(machine, leaf, used_on)
                leaf.trained = True
        else:
            if library is MICROGRAD and node in kept and node != value.id:
                machine.note("differs", _SENT_AGAIN)
            kept[node] = _added(kept.get(node), gradient, library)
    recorder.place(machine.site)
    if passes:
        made = range(first, len(recorder.records) if record else 0)
        passes.after_backward(tensor, value, given, gradients, made)


def _added(total: Tensor | None, gradient: Value, library: Library) -> Tensor:
    if total is None:
        return _gradient(gradient, library)
    new = _gradient(read(current(), total) + gradient, library)
    if library is not TORCH or new.requires_grad:
        return new
    total.take(new)  # PyTorch adds in place
    total.publish()
    return total


def _gradient(value: Value, library: Library) -> Tensor:
    like = Tensor(value, OWN if library is MICROGRAD else library, FLOAT, isinstance(value, Box))
    is_usual = library is TORCH and not like.requires_grad and value.size <= SMALL
    return like if is_usual else result(current(), value, like)


def require_tensor(value: Any, attribute: str) -> Tensor:
    if not isinstance(value := input_array(value), Tensor):
        message = f"`.{attribute}` belongs to an input or an array, and this is {describe(value)}."
        raise TapewalkError("type", message, "Make it an input with `param(…)`.")
    return value
