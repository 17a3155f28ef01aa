"""The `autograd` package, whose `grad` calls its second argument `argnum`."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tapewalk import optimizers
from tapewalk.language.namespaces import autograd, numpy
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.subscripts import get_item
from tapewalk.language.runtime.tensor import NUMPY
from tapewalk.language.runtime.trees import map_leaves
from tapewalk.language.runtime.values import Builtin, Function
from tapewalk.libraries import derivatives
from tapewalk.libraries.defining import define
from tapewalk.libraries.jax.trees import tree_leaves
from tapewalk.ops.arguments import Whole


def _renamed(transform: Any) -> None:
    @define(autograd, names=transform.__name__)
    def with_argnum(fun: Any, argnum: Any = 0) -> Any:
        return transform(NUMPY, fun, argnum)


for _transform in (derivatives.value_and_grad, derivatives.jacobian, derivatives.hessian):
    _renamed(_transform)


def _of_result(fun: Any, argnum: Any, reduce: Callable[[Any], Any]) -> Any:
    """A `def` stays one, so that the inputs of its pass get its parameters' names."""
    name = getattr(fun, "name", "f")
    scalar: Any = Builtin(name, lambda *args, **kwargs: reduce(call(fun, *args, **kwargs)))
    if type(fun) is Function:
        scalar = replace(fun, body=lambda scope: reduce(fun.body(scope)))
    return derivatives.grad(NUMPY, scalar, argnum)


@define(autograd)
def grad(fun: Any, argnum: Any = 0) -> Any:
    """It takes any result with one element for a scalar."""

    def as_scalar(y: Any) -> Any:
        return call(numpy.find("reshape"), y, ()) if set(convert.shape_of(y)) == {1} else y

    return _of_result(fun, argnum, as_scalar)


@define(autograd)
def elementwise_grad(fun: Any, argnum: Any = 0) -> Any:
    return _of_result(
        fun, argnum, lambda y: call(numpy.find("sum"), y) if convert.shape_of(y) else y
    )


_misc = autograd.child("misc")


@define(_misc)
def flatten(value: Any) -> tuple[Any, Builtin]:
    """All of a tree's numbers as one vector, and the function that makes such a tree of one."""

    def unflatten(vector: Any) -> Any:
        end = 0

        def cut(like: Any) -> Any:
            nonlocal end
            start, end = end, end + math.prod(shape := convert.shape_of(like))
            part = get_item(current(), vector, slice(start, end))
            return call(numpy.find("reshape"), part, shape)

        return map_leaves(cut, value)

    parts = [call(numpy.find("ravel"), leaf) for leaf in tree_leaves(value)]
    return call(numpy.find("concatenate"), parts), Builtin("unflatten", unflatten)


@define(_misc.child("optimizers"))
def adam(
    grad: Any,
    x0: Any,
    callback: Any = None,
    num_iters: Whole = 100,
    step_size: float = 0.001,
    b1: float = 0.9,
    b2: float = 0.999,
    eps: float = 1e-8,
) -> Any:
    (x, unflatten), memory = flatten(x0), optimizers.Memory()
    for i in range(num_iters):
        current().budget.step()
        gradient = call(grad, tree := call(unflatten, x), i)
        if callback is not None:
            call(callback, tree, i, gradient)
        g = convert.plain(flatten(gradient)[0])
        moved = convert.plain(x) - step_size * optimizers.adam(g, memory, i + 1, (b1, b2), eps)
        x = call(numpy.find("array"), moved)
    return call(unflatten, x)
