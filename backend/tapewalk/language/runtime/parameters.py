"""What a hand-written training loop does to its parameters: marks, `.grad` and updates."""

from typing import Any, Final

import numpy as np

from tapewalk.engine.backward import backward
from tapewalk.engine.dispatch import no_grad
from tapewalk.engine.values import as_value, concrete, ones_like, zeros_like
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import aliasing
from tapewalk.language.runtime.convert import array, plain
from tapewalk.language.runtime.leaves import Leaf, fitted
from tapewalk.language.runtime.machine import Ending, Machine, current
from tapewalk.language.runtime.values import (
    FROM_INPUT,
    FROM_VARIABLE,
    MICROGRAD,
    REAL,
    Tensor,
    describe,
)

_SENT_AGAIN: Final = (
    "An earlier `.backward()` went through these values too. Each pass adds its own gradient here. "
    "micrograd also sends the earlier gradients back again, and gets larger ones."
)


def as_tensor(value: Any) -> Tensor:
    return value if isinstance(value, Tensor) else current().tensor(array(value), 0)


def new_leaf(value: Any, differentiated: bool, marked: bool = True) -> Tensor:
    """A leaf from any value, cut off from whatever computed it."""
    machine = current()
    source = as_tensor(value)
    machine.recorder.place(machine.site)
    if source.leaf in machine.leaves.waiting and source.name is None:
        del machine.leaves.waiting[source.leaf]  # as in `param(const(2))`
    else:
        machine.read(source)
        machine.detach(source)
    tensor = machine.tensor(concrete(source.value))
    tensor.traits = source.traits
    leaf = Leaf(differentiated, machine.site.span, marked=marked and differentiated)
    machine.leaves.expect(tensor, leaf)
    if leaf.marked and machine.survey.torch and machine.survey.changes_in_place:
        aliasing.view_of(tensor)
    return tensor


def set_requires_grad(tensor: Tensor, wanted: bool) -> None:
    machine, leaf = current(), tensor.leaf
    if leaf is None:
        if wanted != bool(tensor.traits & FROM_INPUT):
            machine.read(tensor)
            machine.leaves.expect(tensor, Leaf(wanted, machine.site.span, marked=wanted))
    elif leaf.name is None:
        leaf.differentiated = leaf.marked = wanted
    elif wanted and not leaf.differentiated:
        machine.leaves.start_differentiating(tensor, leaf)
    elif leaf.differentiated and not wanted:
        leaf.differentiated = False
        machine.leaves.update(tensor, leaf, tensor.value, machine.site.span)


def is_parameter(value: Any) -> bool:
    return isinstance(value, Tensor) and value.leaf is not None and value.leaf.differentiated


def update(tensor: Tensor, value: Any) -> None:
    """Changes `tensor` itself, so that every name and list that holds it sees the new value."""
    machine = current()
    new, shape = as_value(plain(value)), machine.read(tensor).shape
    if new.shape != shape:
        message = f"An update of shape {new.shape} does not fit a parameter of shape {shape}."
        raise TapewalkError("shape", message)
    machine.recorder.place(machine.site)
    aliasing.overwrite(tensor, tensor)
    if tensor.leaf:
        machine.leaves.update(tensor, tensor.leaf, new, machine.site.span)
    else:
        tensor.value, tensor.traits = new, REAL | FROM_VARIABLE


def data_of(tensor: Tensor) -> Tensor:
    machine = current()
    data = machine.tensor(concrete(machine.read(tensor)), 0)
    machine.detach(tensor)
    data.traits &= ~(FROM_INPUT | MICROGRAD)
    if machine.survey.changes_in_place:
        aliasing.share(data, tensor, ())
    return data


def grad_of(tensor: Tensor) -> Tensor | None:
    machine, leaf = current(), tensor.leaf
    node = machine.recorder.node_of(machine.read(tensor))
    if leaf:
        found = leaf.grad
        zero = leaf.differentiated and machine.backward_passes > leaf.cleared_after
    elif machine.survey.torch and not machine.survey.retains_grad:
        return None
    else:
        found = None if node is None else machine.node_grads.get(node)
        zero = machine.backward_passes > 0
    if found is None and zero and machine.survey.torch:
        message = "No gradient has reached this tensor, so `.grad` is 0. PyTorch leaves it None."
        machine.note("differs", message)
    if found is None and (zero or machine.survey.micrograd):
        return _gradient(machine, zeros_like(tensor.value))
    return found


def set_grad(tensor: Tensor, value: Any) -> None:
    machine, grad = current(), None
    node = machine.recorder.node_of(machine.read(tensor))
    if value is not None:
        new = as_value(plain(value))
        new = np.full(tensor.value.shape, new)[()] if not new.shape else new
        grad = _gradient(machine, fitted("This gradient", new, tensor.value))
    if tensor.leaf:
        tensor.leaf.grad, tensor.leaf.cleared_after = grad, machine.backward_passes
    elif node is not None:
        machine.node_grads[node] = grad or _gradient(machine, zeros_like(tensor.value))


def run_backward(output: Any, seed: Any = None, record: bool = False) -> None:
    """`.backward()`: adds to every `.grad`, and makes `output` the program's output."""
    machine = current()
    if machine.deriving or machine.admit:
        message = "`.backward()` cannot run inside a function that is being differentiated."
        raise TapewalkError("unsupported", message, "Use `grad(y, x)`.")
    recorder, tensor = machine.recorder, as_tensor(output)
    value = machine.read(tensor)
    recorder.place(machine.site)
    given = None if seed is None else fitted("This gradient", plain(seed), value)
    snapshot = Tensor(value, tensor.traits)
    machine.last_backward = Ending(snapshot, tensor.name, machine.site.span, given)
    machine.backward_passes += 1
    machine.differentiated |= tensor.traits
    if recorder.tape is None or (node := recorder.node_of(value)) is None:
        return
    start = ones_like(value) if given is None else given
    if record:
        with machine.in_derivative():
            gradients = backward(recorder.tape, node, start, record=True)
        recorder.place_derivative(machine.site.span, "backward", gradients)
    else:
        with no_grad():  # the handler under the tape must not follow this pass
            gradients = backward(recorder.tape, node, start)
    keeps_all = machine.survey.retains_grad or not machine.survey.torch
    for node, gradient in gradients.items():
        gradient = gradient if record else concrete(gradient)
        if leaf := machine.leaves.at_node.get(node):
            leaf.grad = _added(machine, leaf.grad, gradient) if leaf.differentiated else None
        elif keeps_all and machine.survey.reads_grad:
            if machine.survey.micrograd and node in machine.node_grads and node != value.id:
                machine.note("differs", _SENT_AGAIN)
            machine.node_grads[node] = _added(machine, machine.node_grads.get(node), gradient)
    recorder.place(machine.site)


def _added(machine: Machine, total: Tensor | None, gradient: Any) -> Tensor:
    if total is None:
        return _gradient(machine, gradient)
    if machine.survey.torch:  # which adds in place
        total.value = total.value + gradient
        return total
    return _gradient(machine, total.value + gradient)


def _gradient(machine: Machine, value: Any) -> Tensor:
    machine.traits = FROM_VARIABLE
    return machine.tensor(value)


def require_tensor(value: Any, attribute: str) -> Tensor:
    if not isinstance(value, Tensor):
        message = f"`.{attribute}` belongs to an input or an array, and this is {describe(value)}."
        raise TapewalkError("type", message, "Make it an input with `param(…)`.")
    return value


def change(tensor: Tensor, result: Any) -> None:
    """An in-place change that, unlike `update`, stays on the tape."""
    new = as_tensor(result)
    aliasing.overwrite(tensor, tensor)
    if new.value.shape != tensor.value.shape:
        tensor.view = None
    tensor.traits = new.traits | tensor.traits & FROM_VARIABLE
    tensor.value, tensor.held, tensor.leaf = new.value, new.held, None
