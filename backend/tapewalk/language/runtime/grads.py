"""`.grad`, and the `.backward()` that adds to it."""

from typing import Any, Final

import numpy as np

from tapewalk.engine.backward import backward
from tapewalk.engine.dispatch import no_grad
from tapewalk.engine.values import Box, Value, as_value, concrete, ones_like, zeros_like
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arrays import SMALL, read, result
from tapewalk.language.runtime.convert import as_tensor, plain
from tapewalk.language.runtime.leaves import fitted
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.misuse import refusals
from tapewalk.language.runtime.parts import Candidate
from tapewalk.language.runtime.tensor import (
    FLOAT,
    MICROGRAD,
    OWN,
    TORCH,
    Library,
    Tensor,
)

_SENT_AGAIN: Final = (
    "An earlier `.backward()` went through these values too. Each pass adds its own gradient here. "
    "micrograd also sends the earlier gradients back again, and gets larger ones."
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
    elif node is not None and grad is not None:
        machine.autograd.node_grads[node] = grad
    elif node is not None:
        machine.autograd.node_grads.pop(node, None)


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
