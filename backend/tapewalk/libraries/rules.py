"""The libraries' ways to give a function its own rule. Each call is one node, as with `@op`."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Final

import numpy as np

from tapewalk.engine.values import Box
from tapewalk.errors import TapewalkError
from tapewalk.language import attributes
from tapewalk.language.namespaces import autograd, jax, torch_autograd
from tapewalk.language.runtime import convert, objects
from tapewalk.language.runtime.arguments import bind_arguments
from tapewalk.language.runtime.budget import Traversal
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.classes import OBJECT, Class, Instance
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.operators import ADD, binary
from tapewalk.language.runtime.tensor import OWN, PYTHON, TORCH, Tensor
from tapewalk.language.runtime.values import Builtin, Function, LibraryObject, describe, is_int
from tapewalk.libraries.custom import CustomOp

Path = tuple[Any, ...]
Rule = Callable[[Any, list[Any]], Any]
"""Takes the result's gradient, or the arguments' tangents, and then the arguments."""


def _paths(tree: Any, wanted: Callable[[Any], bool]) -> list[Path]:
    """The keys that lead to each wanted value in nested lists, tuples and dicts."""
    walk = Traversal(current().budget)

    def under(path: Path, value: Any) -> Iterator[Path]:
        if type(value) in (list, tuple, dict):
            walk.enter(len(value), len(path))
            for key in list(value) if type(value) is dict else range(len(value)):
                yield from under((*path, key), value[key])
        elif wanted(value):
            yield path

    return list(under((), tree))


def _at(tree: Any, path: Path) -> Any:
    """None stands for zeros, at any depth."""
    for key in path:
        tree = None if tree is None else tree[key]
    return tree


def _with(tree: Any, new: dict[Path, Any], path: Path = ()) -> Any:
    current().budget.step()
    if type(tree) is dict:
        return {key: _with(item, new, (*path, key)) for key, item in tree.items()}
    if type(tree) in (list, tuple):
        return type(tree)(_with(item, new, (*path, i)) for i, item in enumerate(tree))
    return new.get(path, tree)


def _is_array(value: Any) -> bool:
    return type(value) in (Tensor, float, complex)


def _is_python_number(value: Any) -> bool:
    return type(value) is Tensor and value.library is PYTHON


def _one_node(
    name: str,
    args: Sequence[Any],
    paths: list[Path],
    forward: Callable[[list[Any]], Any],
    vjp: Rule | None = None,
    jvp: Rule | None = None,
) -> Any:
    """`forward(args)`, as an operation whose inputs lie at `paths` in `args`."""
    machine, settings = current(), set(_paths(args, _is_python_number)) - set(paths)
    args = _with(list(args), {path: convert.number(_at(args, path)) for path in settings})
    first: list[Any] = []  # the first result, and the paths to its arrays

    def arguments(inputs: Sequence[Any]) -> Any:
        return _with(args, dict(zip(paths, inputs, strict=True)))

    def flat(tree: Any) -> Any:
        found = tuple(_at(tree, path) for path in first[1])
        return found[0] if len(found) == 1 else found

    def nested(results: Any) -> Any:
        each = results if len(first[1]) != 1 else [results]
        return _with(first[0], dict(zip(first[1], each, strict=True)))

    def body(*inputs: Any) -> Any:
        with machine.printer.muted(bool(first)):
            found = forward(arguments(inputs))
        if not first:
            first.extend([found, _paths(found, lambda x: _is_array(x) or is_int(x))])
        return flat(found)

    def pull(g: Any, *inputs: Any) -> tuple[Any, ...]:
        assert vjp
        with machine.printer.muted(machine.printer.is_finished):
            found = vjp(nested(g), arguments(inputs))
        return tuple(_at(found, path) for path in paths)

    def push(*both: Any) -> Any:
        assert jvp
        with machine.printer.muted(machine.printer.is_finished):
            return flat(jvp(arguments(both[: len(paths)]), arguments(both[len(paths) :])))

    custom = CustomOp(machine, Builtin(name, body), for_one_call=True)
    for kind, rule, given in (("vjp", pull, vjp), ("jvp", push, jvp)):
        if given:
            custom.registrar(kind)(Builtin(f"the {kind} of {name}", rule))
    return nested(custom.apply(*(_at(args, path) for path in paths)))


def _one_for_each(found: Any, count: int, rule: str) -> list[Any]:
    each = _each(found)
    if len(each) < count or any(extra is not None for extra in each[count:]):
        message = f"`{rule[:80]}` returned {len(each)} gradient(s) for {count} argument(s)."
        raise TapewalkError("type", message, "Return one for each, with None for none.")
    return each


# PyTorch

_FUNCTION: Final = Class("Function", OBJECT)
_CONTEXT: Final = Class("FunctionCtx", OBJECT, {"saved_tensors": ()})
torch_autograd.add(Function=_FUNCTION)
torch_autograd.child("function").define("once_differentiable")(lambda backward: backward)
_CONTEXT.method("mark_non_differentiable", "set_materialize_grads")(lambda self, *args: None)


@_CONTEXT.method()
def save_for_backward(self: Instance, *tensors: Any) -> None:
    self.attributes["saved_tensors"] = tensors


@_FUNCTION.method(kind="classmethod")
def apply(cls: Class, *args: Any) -> Any:
    machine = current()
    paths = [(i,) for i, x in enumerate(args) if type(x) is Tensor and x.library in (OWN, TORCH)]
    needed = tuple(type(x) is Tensor and x.requires_grad for x in args)
    runs: list[tuple[list[Any], Instance, Any]] = []

    def method(name: str) -> Any:
        return attributes.attribute(machine, machine.site, cls, name)

    def forward(args: list[Any]) -> Any:
        ctx = objects.new_instance(machine, _CONTEXT)
        ctx.attributes["needs_input_grad"] = needed
        if "setup_context" in cls.members:
            found = call(method("forward"), *args)
            call(method("setup_context"), ctx, tuple(args), found)
        else:
            found = call(method("forward"), ctx, *args)
        runs[1:] = [([args[i].value for (i,) in paths], ctx, found)]
        return found

    def context_for(args: list[Any]) -> Instance:
        """What `forward` saved. For other inputs, or ones that are followed, it runs again."""
        inputs, (before, ctx, found) = [args[i].value for (i,) in paths], runs[0]
        if any(isinstance(x, Box) for x in inputs) or not _equal(inputs, before):
            with machine.printer.muted(True):
                again = forward(args)
            is_random = _equal(inputs, before) and not _equal(_each(again), _each(found))
            ctx = ctx if is_random else runs[-1][1]
        return ctx

    def vjp(g: Any, args: list[Any]) -> list[Any]:
        found = call(method("backward"), context_for(args), *_each(g))
        return _one_for_each(found, len(args), f"{cls.name}.backward")

    return _one_node(cls.name, args, paths, forward, vjp)


def _each(results: Any) -> list[Any]:
    return list(results) if type(results) in (tuple, list) else [results]


def _equal(some: list[Any], others: list[Any]) -> bool:
    pairs = zip(some, others, strict=True)
    return all(np.array_equal(convert.plain(a), convert.plain(b), equal_nan=True) for a, b in pairs)


# JAX and autograd


class _Customised:
    """A function, and the rules that have been given to it so far."""

    def __init__(self, function: Any, fixed: Any = ()) -> None:
        self.function, self.name = function, getattr(function, "name", "f")
        self.fixed = sorted(convert.count(convert.listed(fixed)))
        self.vjp: Callable[..., Any] | None = None
        self.jvp: Callable[..., Any] | None = None
        self.handle = LibraryObject(f"the function `{self.name}`", call=Builtin(self.name, self))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if type(self.function) is Function and not self.function.rest:
            names = bind_arguments(self.function, args, kwargs)
            args = tuple(names.pop(name) for name in self.function.positional)
            kwargs = {name: value for name, value in kwargs.items() if name in names}
        paths = [
            path
            for path in _paths(args, lambda x: _is_array(x) and not is_int(x))
            if path[0] not in self.fixed
        ]
        return _one_node(
            self.name,
            args,
            paths,
            lambda args: call(self.function, *args, **kwargs),
            self.vjp and (lambda g, args: self.vjp(g, args, kwargs)),  # type: ignore[misc]
            self.jvp and (lambda tangents, args: self.jvp(tangents, args, kwargs)),  # type: ignore[misc]
        )

    def split(self, args: list[Any]) -> tuple[list[Any], tuple[Any, ...]]:
        """The arguments in `nondiff_argnums`, and the others."""
        others = tuple(x for i, x in enumerate(args) if i not in self.fixed)
        return [args[i] for i in self.fixed], others

    def offers(self, method: Callable[..., Any]) -> Callable[..., Any]:
        self.handle.members[method.__name__] = Builtin(method.__name__, method)
        return method

    def defjvps(self, *rules: Any) -> None:
        """One rule for each argument."""

        def jvp(tangents: list[Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
            ans, total = self(*args, **kwargs), 0.0
            for rule, tangent, x in zip(rules, tangents, args, strict=False):
                if rule is not None and tangent is not x:
                    part = call(rule, tangent, ans, *args, **kwargs)
                    total = part if type(total) is float else binary(current(), ADD, total, part)
            return total

        self.jvp = jvp


@jax.define()
def custom_vjp(fun: Any, nondiff_argnums: Any = ()) -> LibraryObject:
    custom = _Customised(fun, nondiff_argnums)

    @custom.offers
    def defvjp(fwd: Any, bwd: Any) -> None:
        def vjp(g: Any, args: list[Any], kwargs: dict[str, Any]) -> list[Any]:
            (fixed, others), (_, saved) = custom.split(args), convert.listed(call(fwd, *args))
            found = _one_for_each(call(bwd, *fixed, saved, g), len(others), bwd.name)
            for position in custom.fixed:
                found.insert(position, None)
            return found

        custom.vjp = vjp

    return custom.handle


@jax.define()
def custom_jvp(fun: Any, nondiff_argnums: Any = ()) -> LibraryObject:
    custom = _Customised(fun, nondiff_argnums)

    @custom.offers
    def defjvp(rule: Any) -> Any:
        def jvp(tangents: list[Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
            fixed, primals = custom.split(args)
            moved = custom.split(_with(tangents, dict.fromkeys(_paths(args, is_int), 0.0)))[1]
            return convert.listed(call(rule, *fixed, primals, moved))[1]

        custom.jvp = jvp
        return rule

    custom.offers(custom.defjvps)
    return custom.handle


_extend = autograd.child("extend")


@autograd.define()
@_extend.define()
def primitive(fun: Any) -> LibraryObject:
    return _Customised(fun).handle


def _primitive_of(fun: Any) -> _Customised:
    custom = getattr(getattr(fun, "call", None), "function", None)
    if not isinstance(custom, _Customised):
        message = f"Only a `@primitive` takes a rule, and this is {describe(fun)}."
        raise TapewalkError("type", message, "Put `@primitive` on the line above its `def`.")
    return custom


@_extend.define()
def defvjp(fun: Any, *makers: Any) -> None:
    custom = _primitive_of(fun)

    def vjp(g: Any, args: list[Any], kwargs: dict[str, Any]) -> list[Any]:
        ans, rules = custom(*args, **kwargs), [*makers, *[None] * len(args)]
        return [
            call(call(maker, ans, *args, **kwargs), g) if maker and not is_int(x) else None
            for maker, x in zip(rules, args, strict=False)
        ]

    custom.vjp = vjp


@_extend.define()
def defjvp(fun: Any, *rules: Any) -> None:
    _primitive_of(fun).defjvps(*rules)
