"""`jvp`, `vjp`, `vmap` and `jit`. `grad` and its kin need no prefix, and are in `derivatives`."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tapewalk.engine import transforms as engine
from tapewalk.engine.trees import tree_map
from tapewalk.engine.values import as_value
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import jax, transforms
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arrays import joined, result
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import BOOL, Library, Tensor
from tapewalk.language.runtime.trees import from_tree, map_leaves, to_tree
from tapewalk.language.runtime.values import Builtin, describe
from tapewalk.libraries import derivatives, tape_gradients
from tapewalk.libraries.defining import define, xp
from tapewalk.libraries.jax.trees import tree_leaves
from tapewalk.ops.arguments import one_axis
from tapewalk.ops.array.indexing import along


def _one_for_each(name: str, values: Any) -> tuple[Any, ...]:
    if type(values) not in (list, tuple):
        message = f"`{name}` takes a tuple with one item for each argument, not {describe(values)}."
        raise TapewalkError("type", message, f"Write `{name}(f, (x,), (v,))`.")
    return tuple(values)


@define(jax, takes_library=True)
def jvp(library: Library, fun: Any, primals: Any, tangents: Any) -> Any:
    like = tape_gradients.derived(library, primals, tangents)
    function = derivatives.on_trees(fun, like)
    at, direction = (
        derivatives.arguments(_one_for_each("jvp", x), like) for x in (primals, tangents)
    )
    with derivatives.differentiating("jvp"):
        found = engine.jvp(lambda args: function(*args), at, direction)
    return from_tree(found, like)


@define(jax, takes_library=True)
def linearize(library: Library, fun: Any, *primals: Any) -> tuple[Any, Builtin]:
    return call(fun, *primals), Builtin(
        "f_jvp", lambda *tangents: jvp(library, fun, primals, tangents)[1]
    )


@define(jax, takes_library=True)
def vjp(library: Library, fun: Any, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    like = tape_gradients.derived(library, primals)
    function, at = derivatives.on_trees(fun, like, has_aux), derivatives.arguments(primals, like)
    with derivatives.differentiating("vjp", is_pass=False):
        found, pull = engine.pullback(lambda args: function(*args), at)
    value, *aux = found if has_aux else [found]
    outermost = derivatives.take_call()

    def pull_back(cotangent: Any) -> Any:
        seed = tree_map(as_value, to_tree(cotangent))
        current().autograd.transform = current().autograd.transform or outermost
        with derivatives.differentiating("vjp", seed):
            gradients = pull((seed, *tree_map(lambda _: None, aux)) if has_aux else seed)
        return from_tree(gradients, tape_gradients.derived(library, like, cotangent))

    return (
        from_tree(value, like),
        Builtin("f_vjp", pull_back),
        *from_tree(aux, like),
    )


@define(transforms, names="jit")
@define(jax, names="block_until_ready device_put device_get")
def unchanged(
    fun: Any,
    device: Any = None,
    *,
    backend: Any = None,
    static_argnums: Any = None,
    static_argnames: Any = None,
    donate_argnums: Any = None,
) -> Any:
    """These change where and how fast JAX computes, and not what."""
    return fun


def _by_axis(f: Callable[[Any, Any], Any], axes: Any, tree: Any) -> Any:
    """`f(axis, part)`, where `axes` is laid out like the top of `tree`."""
    if not isinstance(axes, list | tuple | dict):
        return f(convert.count(axes), tree)
    marked = _marked(axes, 0)
    return map_leaves(lambda axis, part: f(None if axis is ... else axis, part), marked, tree)


def _marked(axes: Any, depth: int) -> Any:
    """None is no leaf of a tree, so `...` stands in for it."""
    current().budget.step()
    if depth > 3 or not isinstance(axes, list | tuple | dict):
        return ... if axes is None else convert.count(axes)
    if isinstance(axes, dict):
        return {key: _marked(axis, depth + 1) for key, axis in axes.items()}
    return tuple(_marked(axis, depth + 1) for axis in axes)


def slices(name: str, axes: Any, tree: Any) -> Iterator[Any]:
    """`tree` at each position along the given axes. Where the axis is None, it is all there."""
    lengths = set()

    def measure(axis: Any, part: Any) -> None:
        for shape in map(convert.shape_of, tree_leaves(part) if axis is not None else []):
            lengths.add(shape[one_axis(name, axis, shape)])

    _by_axis(measure, axes, tree)
    if len(lengths) != 1 or 0 in lengths:
        message = f"{name} needs arrays of one length to go along, and has {sorted(lengths)}."
        hint = "In vmap, give None in `in_axes` for an argument that all positions share."
        raise TapewalkError("shape", message, hint)

    def cut(axis: Any, part: Any, position: int) -> Any:
        def of(leaf: Tensor) -> Tensor:
            key = along(axis % leaf.value.ndim, position)
            return convert.element(current(), leaf, key)

        return part if axis is None else map_leaves(of, part)

    for position in range(*lengths):
        yield _by_axis(lambda axis, part, i=position: cut(axis, part, i), axes, tree)  # type: ignore[misc]


def stacked(trees: Sequence[Any], axis: Any = 0) -> Any:
    def stack(*parts: Any) -> Tensor:
        return result(current(), xp.stack(convert.arrays(parts), axis), joined(parts), BOOL)

    return trees[0] if axis is None else map_leaves(stack, *trees)


@define(transforms)
def vmap(fun: Any, in_axes: Any = 0, out_axes: Any = 0) -> Builtin:
    """One call for each position, so that each is on the tape."""

    def run(*args: Any) -> Any:
        results = [call(fun, *row) for row in slices("vmap", in_axes, args)]
        if type(out_axes) not in (list, tuple):
            return stacked(results, convert.count(out_axes))
        columns = zip(*results, strict=True)
        return tuple(map(stacked, columns, convert.count(out_axes)))

    return Builtin(f"vmap({getattr(fun, 'name', 'f')[:40]})", run)
