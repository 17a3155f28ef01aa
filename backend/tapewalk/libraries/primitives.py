"""JAX's `custom_vjp` and `custom_jvp`, and autograd's `primitive`: a function with its own rule."""

from collections.abc import Callable
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import autograd, jax
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arguments import bind_arguments
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.operators import ADD, binary
from tapewalk.language.runtime.values import Builtin, Function, LibraryObject, describe, is_int
from tapewalk.libraries.rules import is_array, one_for_each, one_node, paths_to, replaced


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
            for path in paths_to(args, lambda x: is_array(x) and not is_int(x))
            if path[0] not in self.fixed
        ]
        return one_node(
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
            found = one_for_each(call(bwd, *fixed, saved, g), len(others), bwd.name)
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
            moved = custom.split(replaced(tangents, dict.fromkeys(paths_to(args, is_int), 0.0)))[1]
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
