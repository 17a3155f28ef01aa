"""The engine's transforms for Python callers, who get arrays that are theirs to change."""

from typing import Any

import numpy as np

from tapewalk.engine import transforms
from tapewalk.engine.transforms import Argnums, Function
from tapewalk.engine.trees import Tree, tree_map
from tapewalk.ops import jacobians


def grad(f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """The gradient of `f`, which returns one number, as a function of the same arguments.

    `argnums` picks the argument, or a tuple of them. With `has_aux`, `f` returns `(number, aux)`
    and the result is `(gradient, aux)`.
    """
    return transforms.gradient_only(value_and_grad(f, argnums, has_aux), has_aux)


def value_and_grad(f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """Like `grad`, with the result `(value, gradient)`."""
    engine = transforms.value_and_grad(f, argnums, has_aux)

    def both(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        value, gradient = engine(*args, **kwargs)
        return copied(value), _unshared(gradient)

    return both


def jacobian(f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """The first derivatives of `f`, in an array of shape output + argument."""
    return _copying(jacobians.jacobian(f, argnums, has_aux))


def hessian(f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """The second derivatives of `f`, in an array of shape output + argument + argument."""
    return _copying(jacobians.hessian(f, argnums, has_aux))


def jvp(f: Function, x: Any, v: Any) -> tuple[Any, Any]:
    """`f(x)`, and how it changes when `x` moves in the direction `v`: forward mode."""
    value, tangent = transforms.jvp(f, x, v)
    return copied(value), copied(tangent)


def vjp(f: Function, x: Any, u: Any) -> tuple[Any, Any]:
    """`f(x)`, and the gradient of `x` when that result's own gradient is `u`: reverse mode."""
    value, gradient = transforms.vjp(f, x, u)
    return copied(value), copied(gradient)


def copied(tree: Tree) -> Tree:
    """The engine shares arrays freely: a gradient may be another's, or a read-only view."""
    return tree_map(lambda x: x.copy()[()] if isinstance(x, np.ndarray) else x, tree)


def _unshared(gradients: Tree) -> Tree:
    """Rules made these from the seed 1, so only a view or a repeat can be anyone else's."""
    seen: set[int] = set()

    def own(x: Any) -> Any:
        if isinstance(x, np.ndarray) and (x.base is not None or id(x) in seen or not x.ndim):
            return x.copy()[()]
        seen.add(id(x))
        return x

    return tree_map(own, gradients)


def _copying(f: Function) -> Function:
    return lambda *args, **kwargs: copied(f(*args, **kwargs))
