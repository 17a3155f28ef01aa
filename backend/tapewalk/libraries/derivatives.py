"""Derivatives inside a program: `grad` and its kin, and `no_grad`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Final

import numpy as np

from tapewalk.engine import dispatch
from tapewalk.engine import transforms as engine
from tapewalk.engine.backward import backward, newest_first
from tapewalk.engine.basics import add_up
from tapewalk.engine.tape import Tape, Taped
from tapewalk.engine.trees import Tree, leaves, tree_map
from tapewalk.engine.values import Box, Value, as_value, concrete, is_complex, ones_like, zeros_like
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import bare, torch, transforms
from tapewalk.language.passes.transforms import TransformCall
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arrays import joined
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.leaves import fitted
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.tensor import JAX, OWN, Library, Tensor
from tapewalk.language.runtime.trees import from_tree, to_tree
from tapewalk.language.runtime.values import Builtin, LibraryObject, describe, is_callable
from tapewalk.libraries.rule_uses import RuleUses
from tapewalk.ops import jacobians
from tapewalk.ops.arguments import wholes

_DISPUTED: Final = {"abs", "clip", "leaky_relu", "norm", "hypot", "std", "maximum", "minimum"}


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
    _note_kinks(machine, range(first, len(recorder.origins)))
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


def _note_kinks(machine: Machine, nodes: Iterable[int]) -> None:
    """A derivative that is only printed rests on a convention as much as the output's does."""
    records = machine.recorder.records
    for record in (records[node] for node in nodes if machine.survey.imports_arrays):
        if record.op and record.op.name in _DISPUTED:
            inputs = [concrete(records[node].value) for node in record.inputs]
            if np.any((kink := record.op.kinks[0]).at(*inputs, **record.params)):
                message = f"This derivative meets a kink: {kink.convention}."
                machine.note("kink", f"{message} Other libraries may differ.")


def derived(library: Library, *operands: Any) -> Tensor:
    """What the arguments and results of a transform are like."""
    like = joined(operands)
    like.library, like.computed = library if library > OWN else max(like.library, OWN), True
    return like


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


def gradient_of(
    y: Any,
    x: Any,
    seed: Any = None,
    keep: bool | None = None,
    stays: bool = True,
    reached: set[int] | None = None,
) -> Any:
    """dy/dx for a tensor `x`, or a list or dict of them. The pass lands on the tape.
    Only PyTorch gives `keep`, which is its `retain_graph`, and `stays`, its `create_graph`.
    `reached` gains the positions of the tensors that get a gradient."""
    machine = current()
    output, sources = _live(convert.array(y)), tree_map(_live, to_tree(x))
    start = ones_like(output) if seed is None else convert.array(seed)
    fitted("The output's gradient", concrete(start), output)
    like = derived(OWN, y, x, seed)
    machine.roles.differentiated |= like.sources
    machine.recorder.place(machine.site)
    passes = None if machine.autograd.deriving or machine.autograd.closed_over else machine.passes
    if passes:
        passes.before_backward()
    for source in leaves(sources):
        _require_same_tape(output, source)
    first = len(machine.recorder.records)
    if not isinstance(output, Taped) or not isinstance(tape := output.handler, Tape):
        return from_tree(tree_map(zeros_like, sources), like)
    own = [source.id for source in leaves(sources) if tape.owns(source)]
    in_torch = keep is not None and tape is machine.recorder.tape
    versions = _versions(machine, output.id, own) if in_torch else {id: [id] for id in own}
    wanted = [node for nodes in versions.values() for node in nodes]
    uses = RuleUses(machine.recorder)
    with machine.autograd.in_derivative():
        found = backward(tape, output.id, start, watch=uses.watch, only=wanted, record=True)
    nodes = {n for id in found if (n := machine.recorder.node_of(tape.box(id))) is not None}
    _note_kinks(machine, nodes)
    if keep is not None and in_torch:
        machine.misuse.after_backward(machine, convert.as_tensor(y), seed is not None, found, keep)
        for leaf in filter(None, map(machine.leaves.at_node.get, found)):
            leaf.trained = True
    machine.recorder.place_derivative(machine.site.span, "grad", nodes)
    uses.mark()
    if passes:
        made = range(first, len(tape.records) if stays else 0)
        passes.after_backward(
            convert.as_tensor(y), output, None if seed is None else start, found, made
        )

    def parts(source: Value) -> list[Value]:
        return [found[n] for n in versions[source.id] if n in found] if tape.owns(source) else []

    if reached is not None:
        reached |= {i for i, source in enumerate(leaves(sources)) if parts(source)}
    totals = tree_map(lambda x: add_up(parts(x) or [zeros_like(x)]), sources)
    return from_tree(totals, like)


def _versions(machine: Machine, output: int, sources: list[int]) -> dict[int, list[int]]:
    """A parameter that was updated in place is one tensor to PyTorch, and several nodes here."""
    records, at_node = machine.recorder.records, machine.leaves.at_node
    used: dict[object, set[int]] = {}
    for node, position in newest_first(records, output):
        if leaf := at_node.get(target := records[node].inputs[position]):
            used.setdefault(leaf, set()).add(target)
    return {id: sorted({id, *used.get(at_node.get(id), ())}) for id in sources}


def _live(value: Value) -> Value:
    """Opens the boxes of handlers that have finished."""
    while isinstance(value, Box) and value.handler.level == np.inf:
        value = value.value
    return value


def _require_same_tape(output: Value, source: Value) -> None:
    on_tape = isinstance(source, Taped) and isinstance(source.handler, Tape)
    inner = isinstance(output, Box) and on_tape and output.handler.level > source.handler.level
    if inner or (isinstance(source, Box) and not on_tape):
        raise TapewalkError(
            "unsupported",
            "`grad(y, x)` cannot reach this x from inside another derivative.",
            "Write y as a function of x, and use `grad(f)(x)`, which nests anywhere.",
        )
    if not (on_tape and source.handler.records[source.id].requires_grad):
        raise TapewalkError(
            "type",
            "`grad(y, x)` needs an x that is differentiated, and this one is a constant.",
            "Mark it with `x = param(…)` before computing y.",
        )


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
