"""Functions that turn a function into its derivative. Each call has its own handler, so they
nest to any order without confusing their perturbations."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, TypeAlias

from tapewalk.engine.backward import Watcher, backward
from tapewalk.engine.basics import add_up, real_part
from tapewalk.engine.forward import Dual, Forward
from tapewalk.engine.tape import Tape
from tapewalk.engine.trees import Tree, tree_map
from tapewalk.engine.values import Value, as_value, is_complex, shape_of, zeros_like
from tapewalk.errors import TapewalkError

Function: TypeAlias = Callable[..., Any]
Argnums: TypeAlias = int | Sequence[int]

watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
"""Sees each edge of the backward passes that these functions make."""


def jvp(f: Function, x: Tree, v: Tree) -> tuple[Tree, Tree]:
    """`f(x)`, and how it changes when `x` moves in the direction `v`."""
    with Forward() as forward:
        result = f(tree_map(lambda x, v: Dual(forward, x, _matching("jvp", v, x)), x, v))
    return tree_map(forward.unbox, result), tree_map(forward.tangent_of, result)


def pullback(f: Function, x: Tree) -> tuple[Tree, Callable[[Tree], Tree]]:
    """`f(x)`, and a function from a gradient of that result to the gradient of `x`."""
    with Tape() as tape:
        inputs = tree_map(lambda value: tape.leaf(value, requires_grad=True), x)
        result = f(inputs)

    def pull(u: Tree) -> Tree:
        passes = []

        def start_from(output: Value, seed: Value) -> None:
            if seed is None:  # a symbolic zero
                return
            seed = _matching("vjp", seed, output)
            if tape.owns(output):
                passes.append(backward(tape, output.id, seed, watch=watcher.get()))

        def gradient(leaf: Value) -> Value:
            found = [gradients[leaf.id] for gradients in passes if leaf.id in gradients]
            return add_up(found) if found else zeros_like(leaf)

        tree_map(start_from, result, u)
        return tree_map(gradient, inputs)

    return tree_map(lambda y: y.value if tape.owns(y) else y, result), pull


def vjp(f: Function, x: Tree, u: Tree) -> tuple[Tree, Tree]:
    """`f(x)`, and the gradient of `x` when that result's own gradient is `u`."""
    value, pull = pullback(f, x)
    return value, pull(u)


def value_and_grad(f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """With `has_aux`, `f` returns a pair, and only its first item is differentiated."""

    def run(*args: Any, **kwargs: Any) -> tuple[Tree, Tree]:
        value, pull = pullback(*of_chosen_arguments(f, argnums, args, kwargs))
        output = without_aux(value, has_aux)
        if isinstance(output, (list, tuple, dict)) or output is None or shape_of(output):
            raise _not_a_scalar(output)
        return value, pull((1.0, tree_map(lambda _: None, value[1])) if has_aux else 1.0)

    return run


def grad(f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    return gradient_only(value_and_grad(f, argnums, has_aux), has_aux)


def gradient_only(both: Function, has_aux: bool) -> Function:
    def run(*args: Any, **kwargs: Any) -> Tree:
        value, gradient = both(*args, **kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return run


def without_aux(result: Tree, has_aux: bool) -> Tree:
    """The part of a function's result that is differentiated."""
    if has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
        raise TapewalkError("type", "With has_aux=True the function must return a pair.")
    return result[0] if has_aux else result


def of_chosen_arguments(
    f: Function, argnums: Argnums, args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[Function, Tree]:
    """`f` as a function of the arguments that `argnums` picks, and their present values."""
    single = isinstance(argnums, int)
    chosen = [argnums] if isinstance(argnums, int) else list(argnums)
    if not all(-len(args) <= i < len(args) for i in chosen):
        message = f"argnums is {argnums}, but the function was given {len(args)} argument(s)."
        raise TapewalkError("index", message, "Arguments are counted from 0.")
    if len({i % len(args) for i in chosen}) < len(chosen):
        raise TapewalkError("index", f"argnums is {argnums}, which names an argument twice.")

    def partial(x: Tree) -> Tree:
        replaced = list(args)
        for i, value in zip(chosen, [x] if single else x, strict=True):
            replaced[i] = value
        return f(*replaced, **kwargs)

    return partial, args[chosen[0]] if single else tuple(args[i] for i in chosen)


def _matching(name: str, direction: Value, value: Value) -> Value:
    direction = as_value(direction)
    if direction.shape != (shape := as_value(value).shape):
        message = f"{name}: the direction has the shape {direction.shape}, and needs {shape}."
        raise TapewalkError("shape", message)
    return direction if is_complex(value) else real_part(direction)


def _not_a_scalar(output: Tree) -> TapewalkError:
    if shape_of(output):
        message = f"grad needs a function that returns one number, not the shape {output.shape}."
        return TapewalkError("shape", message, "Return its sum, or use jacobian(f).")
    what = "nothing" if output is None else "several values"
    return TapewalkError("type", f"grad needs a function that returns one number, not {what}.")
