"""Values as text, the way Python and NumPy print them."""

import math
import re
from collections.abc import Mapping, Sequence
from string import Formatter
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
from tapewalk.language.runtime.skipped import is_skipped
from tapewalk.language.runtime.tensor import INT, MICROGRAD, Tensor
from tapewalk.language.runtime.values import NUMBERS, Builtin, Items, LibraryObject, describe

_PERCENT_FIELD: Final = re.compile(r"%([-+ #0]*\d*(?:\.\d*)?)(.?)", re.DOTALL)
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
        return _text_from(value, "__str__")
    return _array(value, quoted=False) if type(value) is Tensor else represent(value)


def _text_from(owner: Instance, method: str, *args: Any) -> str:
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
            _text_from(value, "__repr__") if value.has("__repr__") else f"<{value.cls.name} object>"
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


def formatted(value: Any, spec: str, conversion: str | None = None) -> str:
    """One field of an f-string."""
    offer_as_output(value)
    if conversion:
        value = show(value) if conversion == "s" else represent(value)
    if type(value) is Instance and value.has("__format__"):
        return _text_from(value, "__format__", spec)
    if not spec:
        return show(value)
    _reserve_widths(spec)
    if type(value) is Tensor and value.value.size != 1:
        message = f"The format `{spec[:20]}` is for one number, and this is {describe(value)}."
        raise TapewalkError("type", message, "Print `round(x, 4)` with no format.")
    item = _printable(value)
    if spec[-1] == "d" and type(item) is float and item.is_integer():
        item = int(item)
    try:
        return format(item, spec)
    except (ValueError, OverflowError):
        raise _bad_format(spec, value) from None


def _printable(value: Any) -> Any:
    single = type(value) in NUMBERS or (type(value) is Tensor and value.value.size == 1)
    single = single or (type(value) is Instance and value.has("__float__"))
    return number(value) if single else show(value)


def _reserve_widths(spec: str) -> None:
    for digits in re.findall(r"\d+", spec):
        current().budget.text(int(digits[:18]))


def _bad_format(spec: str, value: Any) -> TapewalkError:
    message = f"The format `{spec[:20]}` does not suit {describe(value)}."
    return TapewalkError("type", message, "For four decimals, use `.4f`.")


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


def percent(template: str, values: Any) -> str:
    """`"%.2f" % x`."""
    waiting = list(reversed(values)) if type(values) is tuple else [values]

    def field(flags: str, kind: str) -> str:
        current().budget.step()
        if kind == "%":
            return "%"
        if not waiting:
            raise TapewalkError("type", "This text has more % fields than there are values.")
        offer_as_output(value := waiting.pop())
        _reserve_widths(flags)
        kind = "s" if is_skipped(value) else kind
        item = (
            show(value) if kind == "s" else represent(value) if kind == "r" else _printable(value)
        )
        try:
            return f"%{flags}{'s' if kind == 'r' else kind}" % (item,)
        except (TypeError, ValueError, OverflowError):
            raise _bad_format(f"%{flags}{kind}", value) from None

    parts = _PERCENT_FIELD.split(template)
    fields = range(1, len(parts), 3)
    result = parts[0] + joined(field(parts[i], parts[i + 1]) + parts[i + 2] for i in fields)
    if waiting:
        raise TapewalkError("type", "This text has fewer % fields than there are values.")
    return result


def fill_in(template: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> str:
    """`"{:.2f}".format(x)`. A field is a position or a name, never an attribute."""
    values = {**{str(position): arg for position, arg in enumerate(args)}, **kwargs}
    automatic = map(str, range(len(template)))

    def piece(literal: str, name: str | None, spec: str | None, conversion: str | None) -> str:
        current().budget.step()
        if name is None:
            return literal
        if (name := name or next(automatic)) not in values:
            raise TapewalkError("index", f"`format` has no value for the field {{{name[:80]}}}.")
        return literal + formatted(values[name], spec or "", conversion)

    return joined(piece(*parts) for parts in Formatter().parse(template))


def offer_as_output(value: Any) -> None:
    """A printed number is the output of a program that computes nothing else."""
    if type(value := input_array(number_of(value))) in (Tensor, int, float, complex):
        machine = current()
        if not machine.autograd.deriving and not machine.autograd.closed_over:
            machine.outputs.last_printed = Candidate(value, None, machine.site.span)
