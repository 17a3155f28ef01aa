"""Makes one node of a call that has its own rule, whichever library's way the rule was given in."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.budget import Traversal
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import PYTHON, Tensor
from tapewalk.language.runtime.values import Builtin, is_int
from tapewalk.libraries.custom import CustomOp

Path = tuple[Any, ...]
Rule = Callable[[Any, list[Any]], Any]
"""Takes the result's gradient, or the arguments' tangents, and then the arguments."""


def paths_to(tree: Any, wanted: Callable[[Any], bool]) -> list[Path]:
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


def replaced(tree: Any, new: dict[Path, Any], path: Path = ()) -> Any:
    current().budget.step()
    if type(tree) is dict:
        return {key: replaced(item, new, (*path, key)) for key, item in tree.items()}
    if type(tree) in (list, tuple):
        return type(tree)(replaced(item, new, (*path, i)) for i, item in enumerate(tree))
    return new.get(path, tree)


def is_array(value: Any) -> bool:
    return type(value) in (Tensor, float, complex)


def _is_python_number(value: Any) -> bool:
    return type(value) is Tensor and value.library is PYTHON


def one_node(
    name: str,
    args: Sequence[Any],
    paths: list[Path],
    forward: Callable[[list[Any]], Any],
    vjp: Rule | None = None,
    jvp: Rule | None = None,
) -> Any:
    """`forward(args)`, as an operation whose inputs lie at `paths` in `args`."""
    machine, settings = current(), set(paths_to(args, _is_python_number)) - set(paths)
    args = replaced(list(args), {path: convert.number(_at(args, path)) for path in settings})
    first: list[Any] = []  # the first result, and the paths to its arrays

    def arguments(inputs: Sequence[Any]) -> Any:
        return replaced(args, dict(zip(paths, inputs, strict=True)))

    def flat(tree: Any) -> Any:
        found = tuple(_at(tree, path) for path in first[1])
        return found[0] if len(found) == 1 else found

    def nested(results: Any) -> Any:
        each = results if len(first[1]) != 1 else [results]
        return replaced(first[0], dict(zip(first[1], each, strict=True)))

    def body(*inputs: Any) -> Any:
        with machine.printer.muted(bool(first)):
            found = forward(arguments(inputs))
        if not first:
            first.extend([found, paths_to(found, lambda x: is_array(x) or is_int(x))])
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


def one_for_each(found: Any, count: int, rule: str) -> list[Any]:
    each = as_list(found)
    if len(each) < count or any(extra is not None for extra in each[count:]):
        message = f"`{rule[:80]}` returned {len(each)} gradient(s) for {count} argument(s)."
        raise TapewalkError("type", message, "Return one for each, with None for none.")
    return each


def as_list(results: Any) -> list[Any]:
    return list(results) if type(results) in (tuple, list) else [results]
