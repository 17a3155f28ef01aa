"""`torch.autograd`, its `functional` half, and `torch.func`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tapewalk.engine.basics import add_up
from tapewalk.engine.trees import tree_map
from tapewalk.language.namespaces import jax, torch, torch_autograd
from tapewalk.language.runtime import convert, parameters
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.values import FROM_INPUT, Builtin, Tensor
from tapewalk.libraries import derivatives
from tapewalk.libraries.defining import define, share, xp
from tapewalk.libraries.jax import transforms
from tapewalk.libraries.jax.trees import map_leaves

functional = torch_autograd.child("functional")
func = torch.child("func")
share(jax, "grad jacrev jacfwd hessian jvp vjp", func)


def _each(value: Any) -> tuple[Any, ...]:
    """One tensor or several, as a tuple."""
    return tuple(convert.listed(value)) if type(value) in (list, tuple) else (value,)


def _seeded(outputs: Any, seeds: Any) -> Iterator[tuple[Any, Any]]:
    ends = _each(outputs)
    return zip(ends, (None,) * len(ends) if seeds is None else _each(seeds), strict=True)


def _kept(result: Any, create_graph: bool) -> Any:
    """Without `create_graph`, a derivative is a constant from here on."""
    if create_graph:
        return result

    def stopped(tensor: Tensor) -> Tensor:
        found = current().tensor(xp.stop_gradient(convert.array(tensor)))
        found.traits &= ~FROM_INPUT
        return found

    return map_leaves(stopped, result)


@define(torch_autograd)
def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: Any = None,
    create_graph: bool = False,
    *,
    allow_unused: Any = False,
) -> Any:
    passes = [
        convert.to_tree(derivatives.gradient_of(end, _each(inputs), seed))
        for end, seed in _seeded(outputs, grad_outputs)
    ]
    return _kept(convert.from_tree(tree_map(lambda *parts: add_up(parts), *passes)), create_graph)


@define(torch_autograd)
def backward(
    tensors: Any, grad_tensors: Any = None, retain_graph: Any = None, create_graph: bool = False
) -> None:
    for end, seed in _seeded(tensors, grad_tensors):
        parameters.run_backward(end, seed, create_graph)


@define(torch_autograd, names="Variable")
def variable(data: Any, requires_grad: bool = False) -> Tensor:
    return parameters.new_leaf(data, differentiated=requires_grad)


def _positions(inputs: Any) -> Any:
    return tuple(range(len(inputs))) if type(inputs) is tuple else 0


def _spread(inputs: Any) -> tuple[Any, ...]:
    return inputs if type(inputs) is tuple else (inputs,)


@define(functional)
def jacobian(func: Any, inputs: Any, create_graph: bool = False, vectorize: Any = False) -> Any:
    matrices = call(derivatives.jacobian(func, _positions(inputs)), *_spread(inputs))
    return _kept(matrices, create_graph)


@define(functional)
def hessian(func: Any, inputs: Any, create_graph: bool = False, vectorize: Any = False) -> Any:
    return jacobian(_gradient(func, inputs), inputs, create_graph)


def _gradient(func: Any, inputs: Any) -> Builtin:
    """PyTorch takes any result with one element for a scalar."""
    scalar = Builtin("f", lambda *args: xp.reshape(convert.array(call(func, *args)), ()))
    found: Builtin = derivatives.grad(scalar, _positions(inputs))
    return found


@define(functional)
def jvp(func: Any, inputs: Any, v: Any = None, create_graph: bool = False) -> Any:
    v = _ones_like(inputs) if v is None else v
    return _kept(transforms.jvp(func, _spread(inputs), _spread(v)), create_graph)


@define(functional)
def vjp(func: Any, inputs: Any, v: Any = None, create_graph: bool = False) -> Any:
    value, pull = transforms.vjp(func, *_spread(inputs))
    products = call(pull, _ones_like(value) if v is None else v)
    return _kept((value, products if type(inputs) is tuple else products[0]), create_graph)


@define(functional, names="hvp vhp")
def hvp(func: Any, inputs: Any, v: Any = None, create_graph: bool = False) -> Any:
    product = vjp(_gradient(func, inputs), inputs, v, create_graph=True)[1]
    return _kept((call(func, *_spread(inputs)), product), create_graph)


def _ones_like(tree: Any) -> Any:
    return map_leaves(lambda x: convert.wrap(np.ones(convert.plain(x).shape)[()]), tree)


@define(torch, func)
def vmap(func: Any, in_dims: Any = 0, out_dims: Any = 0) -> Any:
    return transforms.vmap(func, in_dims, out_dims)


@define(func)
def grad_and_value(func: Any, argnums: Any = 0, has_aux: Any = False) -> Builtin:
    both = derivatives.value_and_grad(func, argnums, has_aux)
    return Builtin(both.name, lambda *args, **kwargs: call(both, *args, **kwargs)[::-1])
