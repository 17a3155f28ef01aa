"""Values as text, the way Python's `str` and `repr` and NumPy write them."""

import math
from typing import Any, Final

import numpy as np

from tapewalk.errors import TapewalkError
from tapewalk.language.runtime.arrays import peek
from tapewalk.language.runtime.budget import Traversal
from tapewalk.language.runtime.classes import Class, Instance, number_of
from tapewalk.language.runtime.convert import LARGEST_EXACT, input_array, number, sequence
from tapewalk.language.runtime.grads import grad_of
from tapewalk.language.runtime.leaves import is_whole
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.parts import Candidate
from tapewalk.language.runtime.tensor import INT, MICROGRAD, Tensor
from tapewalk.language.runtime.values import NUMBERS, Builtin, Items, LibraryObject, describe

_STATEMENTS_AN_ELEMENT: Final = 10  # NumPy takes that long to print one
TYPE_NAMES: Final = {
    *("bool", "int", "float", "complex", "str", "list", "tuple", "dict", "set", "range", "slice"),
    *("int64", "float64", "Tensor", "Value"),
}
"""The built-in functions that are types too."""
_ROWS_IN_A_SUMMARY: Final = 6
_SUMMARY_THRESHOLD: Final = 1000


def show(value: Any) -> str:
    """Python's `str`."""
    if type(value) is str:
        return value
    if type(value) is Instance and value.has("__str__"):
        return text_from(value, "__str__")
    return _array(value, quoted=False) if type(value) is Tensor else represent(value)


def text_from(owner: Instance, method: str, *args: Any) -> str:
    if type(found := owner.special(method, *args)) is not str:
        raise TapewalkError("type", f"`{method}` must return text, and gave {describe(found)}.")
    return found


def represent(value: Any) -> str:
    """Python's `repr`."""
    budget = current().budget
    walk, written = Traversal(budget), 0

    def of(value: Any, depth: int) -> str:
        nonlocal written
        if isinstance(value, LibraryObject) and value.items is not None:
            value = tuple(value.items)
        if not isinstance(value, list | tuple | dict | set | Items):
            piece = _single(value)
            written += len(piece) + len(", ")
            budget.text(written if written > budget.limits.max_array_elements else len(piece))
            return piece
        walk.enter(len(value), depth)
        if isinstance(value, dict):
            pairs = (
                f"{of(key, depth + 1)}: {of(item, depth + 1)}" for key, item in list(value.items())
            )
            return "{" + ", ".join(pairs) + "}"
        items = ", ".join([of(item, depth + 1) for item in sequence(value)])
        if type(value) is set:
            return f"{{{items}}}" if value else "set()"
        return f"({items}{',' * (len(value) == 1)})" if type(value) is tuple else f"[{items}]"

    return of(value, 0)


def _single(value: Any) -> str:
    if type(value) is Tensor:
        return _array(value, quoted=True)
    if type(value) in NUMBERS or type(value) in (str, range) or value is None:
        return repr(value)
    if type(value) is Instance:
        return (
            text_from(value, "__repr__") if value.has("__repr__") else f"<{value.cls.name} object>"
        )
    if type(value) is Class or (type(value) is Builtin and value.name in TYPE_NAMES):
        return f"<class '{value.name}'>"
    return f"<{describe(value).replace('`', '')}>"


def _array(tensor: Tensor, quoted: bool) -> str:
    machine = current()
    value = peek(machine, tensor)
    if not value.shape and tensor.library is MICROGRAD:
        return f"Value(data={number(tensor)}, grad={number(grad_of(tensor) or 0)})"
    if not value.shape:
        return str(number(tensor))
    summary = math.prod(min(length, _ROWS_IN_A_SUMMARY) or 1 for length in value.shape)
    shown = summary if value.size > _SUMMARY_THRESHOLD else max(value.size, summary)
    machine.budget.step(shown * _STATEMENTS_AN_ELEMENT)
    whole = tensor.kind is INT and value.dtype.kind == "f" and is_whole(value)
    if whole and np.all(np.abs(value) < LARGEST_EXACT):
        value = value.astype(np.int64)
    with np.printoptions(**machine.printer.options):
        return repr(value) if quoted else str(value)


def joined(pieces: Any, separator: str = "") -> str:
    """Stops making pieces as soon as they are too long together."""
    budget, kept, size = current().budget, [], 0
    for piece in pieces:
        kept.append(piece)
        size += len(piece) + len(separator)
        if size > budget.limits.max_array_elements:
            break
    budget.text(size)
    return separator.join(kept)


def offer_as_output(value: Any) -> None:
    """A printed number is the output of a program that computes nothing else."""
    if type(value := input_array(number_of(value))) in (Tensor, int, float, complex):
        machine = current()
        if not machine.autograd.deriving and not machine.autograd.closed_over:
            machine.outputs.last_printed = Candidate(value, None, machine.site.span)
