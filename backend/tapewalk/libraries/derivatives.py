"""Derivatives of a program's functions: `grad(f)` and its kin, and `no_grad`."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from tapewalk.engine import dispatch
from tapewalk.engine import transforms as engine
from tapewalk.engine.trees import Tree, leaves, tree_map
from tapewalk.engine.values import Box, Value, as_value, is_complex
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import bare, torch, transforms
from tapewalk.language.passes.transforms import TransformCall
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.tensor import JAX, OWN, Library, Tensor
from tapewalk.language.runtime.trees import from_tree, to_tree
from tapewalk.language.runtime.values import Builtin, LibraryObject, describe, is_callable
from tapewalk.libraries.rule_uses import RuleUses
from tapewalk.libraries.tape_gradients import derived, gradient_of, note_kinks
from tapewalk.ops import jacobians
from tapewalk.ops.arguments import wholes


@contextmanager
def differentiating(label: str, seed: Tree = None, is_pass: bool = True) -> Iterator[None]:
    """Around any use of the engine's transforms. The nodes that are made after the program's own
    function has returned are a recorded backward pass."""
    machine = current()
    recorder, span = machine.recorder, machine.site.span
    recorder.place(machine.site)
    first = len(recorder.origins)
    uses = RuleUses(recorder)
    outer = engine.watcher.set(uses.watch if recorder.shown else None)
    try:
        with machine.autograd.in_derivative():
            yield
    finally:
        engine.watcher.reset(outer)
    note_kinks(machine, range(first, len(recorder.origins)))
    recorder.place_derivative(span, label, range(first, len(recorder.origins)))
    uses.mark()
    if is_pass and (outermost := take_call()):
        outermost.finish(span, range(first, len(recorder.origins)), seed)


def _outermost_call(machine: Machine) -> TransformCall | None:
    """The call of a transform that is under way, if the program's passes are being counted."""
    if not machine.passes or machine.autograd.closed_over:
        return None
    if not (machine.autograd.deriving or machine.autograd.transform):
        machine.autograd.transform = TransformCall(machine.passes)
    return machine.autograd.transform


def take_call() -> TransformCall | None:
    autograd = current().autograd
    if autograd.deriving or autograd.closed_over:
        return None
    found, autograd.transform = autograd.transform, None
    return found


def arguments(value: Any, like: Tensor) -> Tree:
    """What a function is differentiated at. A literal becomes a constant on the tape, so that the
    operations on it are nodes."""
    machine = current()
    tape = None if machine.autograd.closed_over else machine.recorder.tape

    def on_tape(x: Value) -> Value:
        return tape.leaf(x) if tape and not isinstance(x, Box) else as_value(x)

    tree = tree_map(on_tape, to_tree(value))
    machine.recorder.place(machine.site, [value])
    if not machine.autograd.deriving and (outermost := _outermost_call(machine)):
        tree = tree_map(outermost.stand_in, tree)
        machine.recorder.place(machine.site)
    if like.library is JAX and any(map(is_complex, leaves(tree))):
        message = "Complex gradients follow PyTorch's convention. JAX's are their conjugates."
        machine.note("complex_gradient", message)
    return tree


def on_trees(function: Any, like: Tensor, has_aux: bool = False) -> Callable[..., Tree]:
    """A program's function as the engine's transforms call it."""
    _require_function(function)

    def on_engine_values(*args: Any, **kwargs: Any) -> Tree:
        autograd = current().autograd
        if outermost := autograd.transform:
            outermost.before(function, args)
        result = call(function, *(_from_engine(arg, like) for arg in args), **kwargs)
        if has_aux and isinstance(result, tuple | list) and len(result) == 2:
            tree = _result(result[0]), to_tree(result[1])
        else:
            tree = _result(result)
        current().recorder.place(current().site)
        if outermost and autograd.deriving == 1:
            outermost.after(function, tree)
        return tree

    return on_engine_values


def _require_function(function: Any) -> None:
    if not is_callable(function):
        message = f"A function is needed here, and this is {describe(function)}."
        raise TapewalkError("type", message, "Pass its name with no brackets, or a `lambda`.")


class _Untouched:
    """An argument that is not differentiated, on its way through the engine."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _from_engine(arg: Any, like: Tensor) -> Any:
    return arg.value if isinstance(arg, _Untouched) else from_tree(arg, like)


def _result(value: Any) -> Tree:
    tree = to_tree(value)
    numbers = isinstance(tree, list) and all(getattr(x, "shape", None) == () for x in tree)
    return convert.array(tree) if numbers and tree else tree_map(as_value, tree)


def transformed(
    library: Library,
    name: str,
    transform: Callable[..., Any],
    function: Any,
    argnums: Any,
    has_aux: Any = False,
) -> Builtin:
    """`transform(function, argnums, has_aux)` of the engine, as a program's function."""
    chosen = wholes(name, "argnums", convert.count(argnums))
    several = isinstance(argnums, list | tuple) or bool(np.ndim(convert.count(argnums)))
    has_aux = convert.truth(has_aux)
    _require_function(function)

    def run(*args: Any, **kwargs: Any) -> Any:
        like = derived(library, *args)
        on_engine = on_trees(function, like, has_aux)
        derivative = transform(on_engine, chosen if several else chosen[0], has_aux)
        picked = {i % len(args) for i in chosen} if args else set()
        trees = [arguments(x, like) if i in picked else _Untouched(x) for i, x in enumerate(args)]
        with differentiating(name):
            result = derivative(*trees, **kwargs)
        return from_tree(result, like)

    return Builtin(f"{name}({getattr(function, 'name', 'f')[:40]})", run)


@transforms.define(takes_library=True)
def grad(library: Library, fun: Any, argnums: Any = None, has_aux: Any = False) -> Any:
    """`grad(f)` is a function, and `grad(y, x)` is dy/dx."""
    if is_callable(fun):
        return transformed(
            library, "grad", engine.grad, fun, 0 if argnums is None else argnums, has_aux
        )
    if argnums is None:
        message = f"grad was given {describe(fun)}, and nothing to differentiate it by."
        raise TapewalkError("type", message, "Write `grad(y, x)`, or `grad(f)(x)` for a function.")
    return gradient_of(fun, argnums)


@transforms.define(takes_library=True)
def value_and_grad(library: Library, fun: Any, argnums: Any = 0, has_aux: Any = False) -> Builtin:
    return transformed(library, "value_and_grad", engine.value_and_grad, fun, argnums, has_aux)


@transforms.define("jacobian", "jacrev", "jacfwd", takes_library=True)
def jacobian(library: Library, fun: Any, argnums: Any = 0, has_aux: Any = False) -> Builtin:
    return transformed(library, "jacobian", jacobians.jacobian, fun, argnums, has_aux)


@transforms.define(takes_library=True)
def hessian(library: Library, fun: Any, argnums: Any = 0, has_aux: Any = False) -> Builtin:
    return jacobian(library, jacobian(library, fun, argnums, has_aux), argnums, has_aux)


@bare.define()
def jvp(f: Any, x: Any, v: Any) -> Any:
    like = derived(OWN, x, v)
    function, at, direction = on_trees(f, like), arguments(x, like), arguments(v, like)
    with differentiating("jvp"):
        result = engine.jvp(function, at, direction)
    return from_tree(result, like)


@bare.define()
def vjp(f: Any, x: Any, u: Any) -> Any:
    like = derived(OWN, x, u)
    function, at, seed = on_trees(f, like), arguments(x, like), _result(u)
    with differentiating("vjp", seed):
        result = engine.vjp(function, at, seed)
    return from_tree(result, like)


@contextmanager
def not_recording() -> Iterator[None]:
    machine = current()
    before, machine.autograd.no_grad = machine.autograd.no_grad, True
    try:
        with dispatch.no_grad():
            yield
    finally:
        machine.autograd.no_grad = before


def _block(name: str, enter: Callable[[], AbstractContextManager[None]]) -> LibraryObject:
    """For `with`, or to put above a def."""

    def decorate(function: Any) -> Builtin:
        def run(*args: Any, **kwargs: Any) -> Any:
            with enter():
                return call(function, *args, **kwargs)

        return Builtin(getattr(function, "name", "function"), run, wraps_a_def=True)

    return LibraryObject(f"a `{name}` block", call=Builtin(name, decorate), enter=enter)


@bare.define()
@torch.define("no_grad", "inference_mode")
def no_grad() -> LibraryObject:
    return _block("no_grad", not_recording)


def _switch(is_on: bool) -> bool:
    """Gives whether gradients were on before."""
    autograd = current().autograd
    was_on, autograd.no_grad = not autograd.no_grad, not is_on
    for handler in dispatch.active_handlers():
        handler.muted = not is_on
    return was_on


@contextmanager
def _switching_back(was_on: bool) -> Iterator[None]:
    try:
        yield
    finally:
        _switch(was_on)


@torch.define()
def set_grad_enabled(mode: Any) -> LibraryObject:
    """The call itself switches, and a `with` switches back."""
    was_on = _switch(convert.truth(mode))
    return LibraryObject("a `set_grad_enabled` block", enter=lambda: _switching_back(was_on))


torch.define("enable_grad")(lambda: _block("enable_grad", lambda: _switching_back(_switch(True))))
torch.define("is_grad_enabled")(lambda: not current().autograd.no_grad)
