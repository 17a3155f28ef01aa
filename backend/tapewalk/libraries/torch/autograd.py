"""`torch.autograd`, its `functional` half, and `torch.func`."""

from collections.abc import Iterator
from typing import Any

from tapewalk.engine.basics import add_up
from tapewalk.engine.trees import tree_map
from tapewalk.language.namespaces import torch, torch_autograd, torch_func
from tapewalk.language.runtime import convert, grads, parameters
from tapewalk.language.runtime.arrays import result
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.misuse.refusals import would_raise
from tapewalk.language.runtime.tensor import TORCH, Tensor
from tapewalk.language.runtime.trees import from_tree, map_leaves, to_tree
from tapewalk.language.runtime.values import Builtin
from tapewalk.libraries import derivatives, tape_gradients
from tapewalk.libraries.defining import define, xp
from tapewalk.libraries.jax import transforms

functional = torch_autograd.child("functional")


def _each(value: Any) -> tuple[Any, ...]:
    """One tensor or several, as a tuple."""
    return tuple(convert.listed(value)) if type(value) in (list, tuple) else (value,)


def _seeded(outputs: Any, seeds: Any) -> Iterator[tuple[Any, Any]]:
    ends = _each(outputs)
    return zip(ends, (None,) * len(ends) if seeds is None else _each(seeds), strict=True)


def _kept(derivative: Any, create_graph: bool) -> Any:
    """Without `create_graph`, a derivative is a constant from here on."""
    if create_graph:
        return derivative

    def stopped(tensor: Tensor) -> Tensor:
        found = result(current(), xp.stop_gradient(convert.array(tensor)), tensor)
        found.requires_grad = False
        return found

    return map_leaves(stopped, derivative)


@define(torch_autograd)
def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: Any = None,
    create_graph: bool = False,
    *,
    allow_unused: bool = False,
) -> Any:
    keep = create_graph if retain_graph is None else convert.truth(retain_graph)
    reached: set[int] = set()
    machine = current()
    first = len(machine.recorder.records)
    passes = [
        to_tree(tape_gradients.gradient_of(end, _each(inputs), seed, keep, create_graph, reached))
        for end, seed in _seeded(outputs, grad_outputs)
    ]
    if create_graph:
        made = range(first, len(machine.recorder.records))
        machine.misuse.saved.add_derivative(machine, [*map(convert.as_tensor, _each(inputs))], made)
    total = tree_map(lambda *parts: add_up(parts), *passes)
    like = tape_gradients.derived(TORCH, outputs, inputs, grad_outputs)
    found = _kept(from_tree(total, like), create_graph)
    if len(reached) < len(found) and not allow_unused:
        why = "The output is not computed from this input. Zeros stand in for its gradient here."
        would_raise(machine, "appears to not have been used in the graph", why)
    return tuple(g if i in reached or not allow_unused else None for i, g in enumerate(found))


@define(torch_autograd)
def backward(
    tensors: Any, grad_tensors: Any = None, retain_graph: Any = None, create_graph: bool = False
) -> None:
    for end, seed in _seeded(tensors, grad_tensors):
        grads.run_backward(end, seed, create_graph, retain_graph)


@define(torch_autograd, names="Variable")
def variable(data: Any, requires_grad: bool = False, volatile: Any = False) -> Tensor:
    return parameters.new_leaf(data, requires_grad, library=TORCH, shares=True)


def _positions(inputs: Any) -> Any:
    return tuple(range(len(inputs))) if type(inputs) is tuple else 0


def _spread(inputs: Any) -> tuple[Any, ...]:
    return inputs if type(inputs) is tuple else (inputs,)


@define(functional)
def jacobian(func: Any, inputs: Any, create_graph: bool = False, vectorize: Any = False) -> Any:
    matrices = call(derivatives.jacobian(TORCH, func, _positions(inputs)), *_spread(inputs))
    return _kept(matrices, create_graph)


@define(functional)
def hessian(func: Any, inputs: Any, create_graph: bool = False, vectorize: Any = False) -> Any:
    return jacobian(_gradient(func, inputs), inputs, create_graph)


def _gradient(func: Any, inputs: Any) -> Builtin:
    """PyTorch takes any result with one element for a scalar."""
    scalar = Builtin("f", lambda *args: xp.reshape(convert.array(call(func, *args)), ()))
    found: Builtin = derivatives.grad(TORCH, scalar, _positions(inputs))
    return found


@define(functional)
def jvp(func: Any, inputs: Any, v: Any = None, create_graph: bool = False) -> Any:
    v = _ones_like(inputs) if v is None else v
    return _kept(transforms.jvp(TORCH, func, _spread(inputs), _spread(v)), create_graph)


@define(functional)
def vjp(func: Any, inputs: Any, v: Any = None, create_graph: bool = False) -> Any:
    value, pull = transforms.vjp(TORCH, func, *_spread(inputs))
    products = call(pull, _ones_like(value) if v is None else v)
    return _kept((value, products if type(inputs) is tuple else products[0]), create_graph)


@define(functional, names="hvp vhp")
def hvp(func: Any, inputs: Any, v: Any = None, create_graph: bool = False) -> Any:
    product = vjp(_gradient(func, inputs), inputs, v, create_graph=True)[1]
    return _kept((call(func, *_spread(inputs)), product), create_graph)


def _ones_like(tree: Any) -> Any:
    return map_leaves(lambda x: call(torch.find("ones"), convert.shape_of(x)), tree)


@define(torch, torch_func)
def vmap(func: Any, in_dims: Any = 0, out_dims: Any = 0) -> Any:
    return transforms.vmap(func, in_dims, out_dims)


@define(torch_func)
def grad_and_value(func: Any, argnums: Any = 0, has_aux: Any = False) -> Builtin:
    both = derivatives.value_and_grad(TORCH, func, argnums, has_aux)
    return Builtin(both.name, lambda *args, **kwargs: call(both, *args, **kwargs)[::-1])
