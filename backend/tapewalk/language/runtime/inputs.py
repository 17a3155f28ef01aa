"""Decides which assignments make inputs and constants, and gives those leaves their names."""

import ast
from collections.abc import Callable, Iterator
from typing import Any, Final

import numpy as np

from tapewalk.engine.values import concrete
from tapewalk.language.runtime import convert, lists
from tapewalk.language.runtime.arrays import read
from tapewalk.language.runtime.budget import Traversal
from tapewalk.language.runtime.classes import Class
from tapewalk.language.runtime.leaves import Leaf, is_whole
from tapewalk.language.runtime.machine import Machine
from tapewalk.language.runtime.recorder import Site
from tapewalk.language.runtime.tensor import BOOL, INT, JAX, NUMPY, OWN, TORCH, Library, Tensor
from tapewalk.language.runtime.values import NUMBERS, LibraryObject, Namespace, is_int
from tapewalk.language.survey.definitions import Definition, numbers_in
from tapewalk.schema.common import Span

_LONGEST_KEY: Final = 80
_QUANTITIES: Final = NUMBERS - {bool}
_CONSTRUCTORS: Final = {
    NUMPY: ("numpy", "np", "array"),
    JAX: ("jax.numpy", "jnp", "array"),
    TORCH: ("torch", "torch", "tensor"),
}


def from_request(machine: Machine, name: str, span: Span) -> Tensor:
    """The input for a name that the request supplies and the program has not assigned."""
    tensor = leaf_for(machine, Tensor(np.float64(0), OWN, INT, computed=False), name, span, None)
    machine.variables[name] = tensor
    return tensor


def note_scaled_by_count(machine: Machine, name: str, text: Definition, span: Span) -> None:
    """`W = randn(n, n) / sqrt(n)` looks like an input, and by the rules it is none."""
    used = {other for other in text.reads if other in machine.variables}
    sizes = used <= text.also_counts and all(is_int(machine.variables[other]) for other in used)
    if used and sizes and text.constructs and not machine.survey.has_marks:
        machine.site = Site(span)
        machine.note(
            "not_input",
            f"`{name[:80]}` computes with the value of `{min(used)[:80]}`, so it is not an input. "
            "To differentiate it, put `param(…)` around it, and around each other parameter.",
        )


def reassigned(machine: Machine, name: str, value: Any, span: Span) -> Any:
    """A new number for a leaf's name is a node of its own, and a constant."""
    if name not in machine.leaves.named or not is_fresh(value):
        return value
    tensor = _own_tensor(machine, value)
    if tensor.kind is BOOL:
        return value
    leaf = Leaf(False, span)
    machine.leaves.expect(tensor, leaf)
    machine.leaves.place(leaf, name, listed=False)
    return tensor


class Definer:
    """Handles one first assignment outside any def or loop."""

    def __init__(self, machine: Machine, text: Definition, span_of: Callable[[ast.AST], Span]):
        self._machine, self._text, self._span_of = machine, text, span_of

    def define(self, name: str, value: Any, span: Span) -> Any:
        """`value`, with a leaf in the place of each part that is an input."""
        if type(value) is tuple or not self._is_from_nothing():
            return value
        single = type(value) is Tensor and not value.value.shape and not self._text.constructs
        if self._text.measures and (single or type(value) in NUMBERS):
            return value
        return self._with_leaves(
            name, value, self._text.value, span, Traversal(self._machine.budget)
        )

    def _is_from_nothing(self) -> bool:
        variables = self._machine.variables
        used = (variables[name] for name in self._text.reads if name in variables)
        return not self._text.has_function and all(map(_holds_no_numbers, used))

    def _with_leaves(
        self,
        name: str,
        value: Any,
        text: ast.expr | None,
        span: Span,
        walk: Traversal,
        depth: int = 0,
    ) -> Any:
        machine = self._machine
        if is_fresh(value) or convert.only_numbers(value, self._is_element):
            if machine.survey.is_python and lists.repeats_a_row(value):
                return value
            tensor, is_list = _own_tensor(machine, value), type(value) is list
            stays_list = is_list and (machine.survey.is_python or name in machine.roles.hints.lists)
            if is_list and not stays_list:
                tensor.typed_as = name
            if tensor.kind is BOOL:
                return tensor if tensor.typed_as else value
            typed = numbers_in(text, marked=False)
            leaf_for(machine, tensor, name, span, self._span_of(typed) if typed else None)
            if tensor.leaf and tensor.value.shape and typed is text and not is_list:
                tensor.leaf.constructor = _constructor(machine, tensor.library)
            return lists.as_list(machine, tensor, value) if stays_list else tensor
        if not isinstance(value, list | tuple | dict):
            return value
        walk.enter(len(value), depth)
        items, same = [], True
        for key, path, item, part in parts(name, value, text):
            new = item
            if type(value) is not tuple or type(item) not in NUMBERS:
                place = self._span_of(part) if part else span
                new = self._with_leaves(path, item, part, place, walk, depth + 1)
            items.append((key, new))
            same &= new is item
        if same:  # another name may hold it too
            return value
        return dict(items) if type(value) is dict else type(value)(item for _, item in items)

    def _is_element(self, item: Any) -> bool:
        """The `sin(1)` of `[sin(1), 2]` is part of one array. A `randn()` is a leaf of its own."""
        return is_fresh(item) and not item.value.shape and not self._text.constructs


def _constructor(machine: Machine, library: Library) -> str | None:
    if library not in _CONSTRUCTORS:
        return "array" if machine.survey.is_python else None
    module, usual, function = _CONSTRUCTORS[library]
    imported = machine.imported.items()
    aliases = (alias for alias, it in imported if type(it) is Namespace and it.name == module)
    return f"{next(aliases, usual)}.{function}"


def share_text(machine: Machine, target: ast.Tuple | ast.List, span: Span) -> None:
    """After `w, b = zeros(2)`: neither value has a text of its own, but both can be written over
    the right side together, if each name on the left is an input."""
    names = {node.id: None for node in ast.walk(target) if type(node) is ast.Name}
    named = filter(None, map(machine.leaves.named.get, names))
    leaves = [leaf for leaf in named if (own := leaf.value_span) and span["start"] <= own["start"]]
    flat = all(type(part) is ast.Name for part in target.elts) and len(leaves) == len(target.elts)
    together = flat and all(leaf.implied and leaf.differentiated for leaf in leaves)
    for position, leaf in enumerate(leaves):
        leaf.value_span, leaf.item = (span, position) if together else (None, None)


def _own_tensor(machine: Machine, value: Any) -> Tensor:
    tensor = convert.as_tensor(value)
    read(machine, tensor)
    return tensor.copy()


def _holds_no_numbers(value: Any) -> bool:
    if isinstance(value, LibraryObject):  # such as a random generator
        return value.call is None and value.items is None
    return value is None or isinstance(value, str | Namespace | Class)


def is_fresh(value: Any) -> bool:
    if type(value) is Tensor:
        return value.leaf is None and not value.computed
    return type(value) in _QUANTITIES


def leaf_for(
    machine: Machine,
    tensor: Tensor,
    name: str,
    span: Span,
    value_span: Span | None,
    always: bool = False,
) -> Tensor:
    survey, leaves = machine.survey, machine.leaves
    tensor.name = name
    if name in machine.roles.hints.counts or name in survey.counts:
        requested = leaves.requested(name)
        value = concrete(tensor.value) if requested is None else requested
        if is_whole(value):
            tensor.value, tensor.computed = value, True
            tensor.exact = tensor.exact if requested is None else None
            machine.roles.counts[name] = tensor
            return tensor
    is_total = name in survey.running_totals and name != machine.roles.hints.only_input
    if is_total:
        machine.roles.running_totals.append(name)
    differentiated = always or not (survey.has_marks or is_total or name in survey.filled)
    leaf = Leaf(differentiated, span, value_span, implied=True)
    leaves.expect(tensor, leaf)
    leaves.place(leaf, name)
    return tensor


def name_marked_leaves(
    machine: Machine,
    name: str,
    value: Any,
    text: Definition | None,
    span_of: Callable[[ast.AST], Span],
) -> None:
    """Places the leaves in `value` that `param` and its kin made, under the names they now have."""
    leaves, walk = machine.leaves, Traversal(machine.budget)

    def visit(path: str, item: Any, part: ast.expr | None, depth: int) -> None:
        if type(item) is Tensor and (leaf := item.leaf) and leaf in leaves.waiting:
            typed = numbers_in(part, marked=True) if leaf.fresh else None
            leaf.value_span, item.name = span_of(typed) if typed else None, path
            leaves.place(leaf, path, follows_namesake=bool(text and name in text.mentions))
        elif isinstance(item, list | tuple | dict | LibraryObject):
            members = item.members if isinstance(item, LibraryObject) else item
            walk.enter(len(members), depth)
            for key, inner, member, piece in parts(path, members, part):
                visit(f"{path}.{key}" if members is not item else inner, member, piece, depth + 1)
            if isinstance(item, LibraryObject) and item.items:
                visit(path, item.items, None, depth + 1)

    visit(name, value, text.value if text else None, 0)


def parts(
    name: str, container: Any, text: ast.expr | None
) -> Iterator[tuple[Any, str, Any, ast.expr | None]]:
    """For each item: its key, its name, its value, and the text that gave it if there is one."""
    pairs = container.items() if type(container) is dict else enumerate(container)
    pieces = text.values if isinstance(text, ast.Dict) else getattr(text, "elts", ())
    lined_up = len(pieces) == len(container) and not any(type(p) is ast.Starred for p in pieces)
    for position, (key, item) in enumerate(pairs):
        yield key, path_to(name, key), item, pieces[position] if lined_up else None


def path_to(name: str, key: Any) -> str:
    """A key that is long, or no plain word or number, is left out. Names are made unique later."""
    plain = type(key) in NUMBERS or (type(key) is str and len(key) <= _LONGEST_KEY)
    return f"{name}[{key!r}]" if plain else f"{name}[…]"
