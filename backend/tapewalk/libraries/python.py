"""Python's own built-in functions."""

import math
from functools import partial
from typing import Any, Final

import numpy as np

from tapewalk.engine.basics import add
from tapewalk.engine.values import Value, as_value, concrete, is_complex
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import bare, common, numpy, torch
from tapewalk.language.runtime import comparisons, convert, formats, operators, parameters, text
from tapewalk.language.runtime.arrays import read, result
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.classes import Instance
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.skipped import is_skipped
from tapewalk.language.runtime.subscripts import get_item
from tapewalk.language.runtime.tensor import FLOAT, INT, MICROGRAD, PYTHON, TORCH, Tensor
from tapewalk.language.runtime.values import NUMBERS, Cast, Items, Setting, describe
from tapewalk.libraries.operations import OPERATIONS
from tapewalk.ops import core

_LONGEST_NUMBER: Final = 400  # characters


@bare.define()
def print_(
    *values: Any, sep: Any = " ", end: Any = "\n", file: Any = None, flush: Any = False
) -> None:
    if is_skipped(file):
        return
    for value in values:
        text.offer_as_output(value)
    line = text.joined(map(text.show, values), " " if sep is None else text.show(sep))
    current().printer.write(line + ("\n" if end is None else text.show(end)))


bare.add(__name__="__main__")


@numpy.define()
@torch.define()
def set_printoptions(precision: Any = None, *, suppress: Any = None, **others: Any) -> None:
    options = current().printer.options
    if precision is not None:
        options["precision"] = min(max(convert.integer("print", "precision", precision), 0), 17)
    if suppress is not None:
        options["suppress"] = convert.truth(suppress)


bare.define("str")(lambda object="": formats.formatted(object, ""))
bare.define("chr")(lambda code: chr(convert.integer("chr", "a code", code)).encode().decode())
bare.define("ord")(lambda character: ord(character))
bare.define("repr")(lambda object: text.represent(object))
bare.define("format")(lambda value, spec="": formats.formatted(value, text.show(spec)))
bare.define("list")(lambda items=(): convert.listed(items))
bare.define("tuple")(lambda items=(): tuple(convert.listed(items)))
common.define("bool", "bool_")(lambda x=False: convert.truth(x))
numpy.define("bool", "bool_")(lambda x=False: convert.plain(x) != 0)


bare.define("set", "frozenset")(
    lambda items=(): set(map(comparisons.key_of, convert.listed(items)))
)


@bare.define()
def dict_(pairs: Any = (), /, **named: Any) -> dict[Any, Any]:
    items = convert.listed(pairs)
    if isinstance(pairs, dict) or (type(pairs) is Instance and pairs.cls.stands_for == "dict"):
        return {key: get_item(current(), pairs, key) for key in items} | named
    return {comparisons.key_of(key): value for key, value in map(convert.listed, items)} | named


@bare.define()
def float_(x: Any = 0.0) -> Any:
    """A change of type, which passes the gradient, except in PyTorch."""
    if type(x) is str:
        return float(x[:_LONGEST_NUMBER])
    machine, number = current(), convert.number(x)
    if type(number) is complex:
        raise TapewalkError("type", "float needs a real number.", "Take real(z) or abs(z) first.")
    if type(x) is Tensor and x.library is not TORCH:
        value = as_value(read(machine, x))
        tensor = result(machine, OPERATIONS["reshape"](value, ()) if value.shape else value, x)
        tensor.library = MICROGRAD if x.library is MICROGRAD else PYTHON
        return tensor
    if type(x) is Tensor and x.kind is FLOAT:
        return parameters.as_number(x, "`float`")
    return float(number)


@bare.define()
def int_(x: Any = 0, base: Any = None) -> Any:
    if type(x) is str:
        base = 10 if base is None else convert.count(base)
        return operators.in_range(int(x[:_LONGEST_NUMBER], base))
    if base is not None:
        raise TapewalkError("type", "int takes a base only with text.")
    number = convert.number(x)
    convert.count(x)
    if type(number) is complex or not math.isfinite(number):
        raise TapewalkError("math", f"int needs a finite real number, and this is {number}.")
    return operators.in_range(int(number))


@bare.define()
def complex_(real: Any = 0, imag: Any = 0) -> Value:
    return add(convert.array(real), core.multiply(convert.array(imag), 1j))


@numpy.define("float64", "float32", "float16", "double", "complex128", "complex64")
@torch.define("float64", "float32", "float16", "double", "float", "complex128", "complex64")
def as_real(x: Any = 0.0) -> Value:
    return as_value(convert.array(x))


@numpy.define("int64", "int32", "int8", "uint8", "int_", least=INT)
@torch.define("int64", "int32", "int8", "uint8", "int", "long", least=INT)
def as_whole(x: Any = 0) -> Value:
    """Drops the fractions, and with them the gradient."""
    value = as_value(concrete(convert.array(x)))
    convert.count(x)
    if is_complex(value) or not np.all(np.abs(value) < 2**63):
        raise TapewalkError("math", "Only finite real numbers can be made whole.")
    return value.astype(np.int64)


@bare.define()
def len_(items: Any) -> Any:
    if type(items) is Tensor and not items.value.shape:
        raise TapewalkError("type", "A single number has no length.")
    return convert.length(items if type(items) in (dict, set) else convert.sequence(items))


@bare.define("range", "xrange")
def range_(*bounds: Any) -> range:
    numbers = [convert.integer("range", "each argument", bound) for bound in bounds]
    if not 1 <= len(numbers) <= 3 or numbers[2:] == [0]:
        raise TapewalkError(
            "type", "Write `range(stop)`, or `range(start, stop, step)`, with a step that is not 0."
        )
    return range(*numbers)


@bare.define()
def zip_(*sequences: Any, strict: Any = False) -> Items:
    rows = [convert.sequence(items) for items in sequences]
    longest = max(map(convert.length, rows), default=0)
    for n, items in enumerate(sequences):  # such as a plot's colours, whose number is not known
        if is_skipped(items) and not rows[n]:
            rows[n] = Items(longest, partial(items.special, "__getitem__"), ())
    lengths = {convert.length(items) for items in rows}
    if convert.truth(strict) and len(lengths) > 1:
        raise TapewalkError("shape", f"zip was given the lengths {sorted(lengths)}.")

    def at(position: int) -> tuple[Any, ...]:
        current().budget.step()
        return tuple([_item(items, position) for items in rows])

    return Items(min(lengths, default=0), at, sequences)


def _item(items: Any, position: int) -> Any:
    if position >= convert.length(items):
        raise TapewalkError("index", "A list got shorter while a loop was going over it.")
    return items[position]


@bare.define()
def enumerate_(items: Any, start: Any = 0) -> Items:
    first, size = convert.integer("enumerate", "start", start), len_(items)
    return zip_(range(first, first + size), items)


@bare.define()
def reversed_(items: Any) -> Items:
    rows, size = convert.sequence(items), len_(items)
    return Items(size, lambda position: _item(rows, size - 1 - position), [items])


@bare.define()
def map_(function: Any, *sequences: Any) -> list[Any]:
    return [call(function, *row) for row in convert.listed(zip_(*sequences))]


@bare.define()
def sorted_(items: Any, *, key: Any = None, reverse: Any = False) -> list[Any]:
    return sorted(convert.listed(items), key=_rank(key), reverse=convert.truth(reverse))


def _rank(key: Any) -> Any:
    def plain(value: Any) -> Any:
        return value if type(value) in (str, Instance) else convert.number(value)

    def rank(item: Any) -> Any:
        value = item if key is None else call(key, item)
        return tuple(map(plain, convert.listed(value))) if type(value) is tuple else plain(value)

    return rank


@bare.define(least=INT)
def sum_(a: Any, *args: Setting, **kwargs: Any) -> Any:
    """Python's on a list, or in a program that imports an array library. Else NumPy's."""
    start = kwargs.pop("start", None)
    survey = current().survey
    a = a if args or kwargs or start is not None else _input_vector(a)
    is_array = type(a) is Tensor or type(a) in NUMBERS
    as_array = is_array or (convert.only_numbers(a) and type(a[0]) is list)
    scalar = is_array and not convert.plain(a).shape
    if kwargs:
        return call(common.find("sum"), a, *args, **kwargs)
    if start is None and (scalar or (as_array and not survey.imports_arrays)):
        return OPERATIONS["sum"](a, *args)
    if len(args) > 1:
        raise TapewalkError(
            "type", "Python's sum takes a list and a start.", "Use np.sum(x, axis)."
        )
    terms = [*args, *([] if start is None else [start])]
    terms += [call(common.find("sum"), a, 0)] if is_array else convert.listed(a)
    total = terms[0] if terms else 0
    for term in terms[1:]:
        total = operators.binary(current(), operators.ADD, total, _as_term(term))
    return (
        total + 0
        if type(total) in NUMBERS
        else total
        if type(total) is Instance
        else _as_term(total).copy()
    )


def _input_vector(items: Any) -> Any:
    """An input's numbers are summed by one node."""
    array = convert.input_array(items)
    return array if type(array) is Tensor and len(array.value.shape) == 1 else items


def _as_term(value: Any) -> Any:
    return value if type(value) in NUMBERS or type(value) is Instance else convert.as_tensor(value)


def _extreme(name: str, pick: Any, of_two: str) -> None:
    @bare.define(name, least=INT)
    def extreme(
        *values: Any, key: Any = None, axis: Setting = None, keepdims: Setting = False
    ) -> Any:
        if key is not None:
            return pick(convert.listed(convert.spread(values)), key=_rank(key))
        if len(values) > 1 and axis is not None:
            raise TapewalkError("type", f"{name} takes two values or an axis, not both.")
        items = convert.input_array(convert.spread(values))
        if isinstance(items, list | tuple | range | set | dict | Items | Instance) and axis is None:
            items = convert.listed(items)
            if any(type(item) in (str, Instance) for item in items):
                return pick(items, key=_rank(None))
            if items and all(type(item) in (int, float) and item == item for item in items):
                return pick(items)
        if len(values) < 2:
            return OPERATIONS[name](items, axis, keepdims)
        found = values[0]
        for value in values[1:]:
            found = OPERATIONS[of_two](found, value)
        return found


_extreme("max", max, "maximum")
_extreme("min", min, "minimum")


@bare.define(least=INT)
def abs_(x: Any) -> Any:
    return abs(x) if type(x) in (int, float) else OPERATIONS["abs"](x)


@bare.define(least=INT)
def round_(x: Any, decimals: Setting = None, *, ndigits: Setting = None) -> Any:
    decimals = ndigits if decimals is None else decimals
    if type(x) in (int, float) and math.isfinite(x):
        digits = None if decimals is None else convert.integer("round", "decimals", decimals)
        return operators.in_range(round(x, digits and max(-400, min(digits, 400))))
    rounded = OPERATIONS["round"](x, 0 if decimals is None else decimals)
    return Cast(rounded, "int") if decimals is None and _is_finite_number(rounded) else rounded


def _is_finite_number(value: Value) -> bool:
    return not value.shape and not is_complex(value) and math.isfinite(concrete(value))


@bare.define()
def divmod_(x: Any, y: Any) -> tuple[Any, ...]:
    return tuple(
        operators.binary(current(), how, x, y) for how in (operators.FLOOR_DIVIDE, operators.MOD)
    )


def _quantifier(name: str, reduce: Any) -> None:
    @common.define(name)
    def quantifier(a: Any, axis: Any = None, keepdims: Any = False) -> Any:
        if isinstance(a, str | dict):
            raise TapewalkError("type", f"{name} needs a mask or a list, not {describe(a)}.")
        if type(a) in (list, tuple, set) and {*map(type, a)} & {str, Instance, type(None)}:
            a = [convert.truth(item) for item in convert.listed(a)]
        found = reduce(convert.plain(a), convert.count(axis), keepdims=convert.truth(keepdims))
        return found if found.shape else bool(found)


_quantifier("any", np.any)
_quantifier("all", np.all)
