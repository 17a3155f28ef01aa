"""The few names of Python's standard library that a first course uses."""

import builtins
import itertools
import math
import typing as typing_module
from typing import Any

from tapewalk.language import attributes
from tapewalk.language.namespaces import array_methods, bare, library, numpy
from tapewalk.language.runtime import (
    comparisons,
    convert,
    lists,
    objects,
    operators,
    parameters,
    text,
)
from tapewalk.language.runtime.budget import Traversal
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.classes import OBJECT, Class, Instance
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.skipped import is_skipped
from tapewalk.language.runtime.subscripts import get_item, set_item
from tapewalk.language.runtime.tensor import TORCH, Tensor
from tapewalk.language.runtime.values import Builtin, LibraryObject, Setting
from tapewalk.libraries.objects import only_a_type
from tapewalk.libraries.python import dict_, print_
from tapewalk.libraries.records import NAMED_TUPLE, namedtuple

_unchanged = Builtin("decorator", lambda function: function)

library("builtins").borrowed.update({name: (bare, name) for name in dir(builtins)})
library("abc").add(ABC=OBJECT, ABCMeta=OBJECT, abstractmethod=_unchanged)
library("contextlib").add(contextmanager=_unchanged)  # its generator is refused when it is called
only_a_type(library("numbers"), "Number Real Integral")
library("weakref").define("ref")(lambda target: Builtin("ref", lambda: target))
library("pprint").define("pprint", "pp")(lambda value, **layout: print_(text.represent(value)))

# Annotations are never computed, but an alias such as `Vector = List[float]` is.
typing = library("typing")
_hint: LibraryObject = LibraryObject("a type", subscript=lambda key: _hint)
typing.add(NamedTuple=NAMED_TUPLE, TYPE_CHECKING=False)
typing.add(
    **dict.fromkeys(("Generic", "Protocol"), LibraryObject("a type", {}, None, lambda _: OBJECT))
)
typing.add(
    **dict.fromkeys(set(typing_module.__all__) - {*typing.members, "TypeVar", "NewType"}, _hint)
)
typing.define("TypeVar", "NewType")(lambda *args, **kwargs: _hint)
numpy.child("typing").add(NDArray=_hint, ArrayLike=_hint, DTypeLike=_hint)

operator = library("operator")
operator.add(
    **{name: array_methods.find(f"__{name}__") for name in ("add", "sub", "mul", "truediv")}
)
operator.define("itemgetter")(
    lambda key: Builtin("itemgetter", lambda items: get_item(current(), items, key))
)

functools = library("functools")
functools.define("wraps")(lambda wrapped: _unchanged)


@functools.define()
def partial(function: Any, /, *first: Any, **named: Any) -> Builtin:
    def run(*args: Any, **kwargs: Any) -> Any:
        current().budget.items(len(first) + len(args) + 4)
        return call(function, *first, *args, **named | kwargs)

    return Builtin(getattr(function, "name", "partial"), run)


@functools.define()
def reduce(function: Any, items: Any, *initial: Any) -> Any:
    total, *rest = [*initial, *convert.listed(items)]
    for item in rest:
        total = call(function, total, item)
    return total


tools = library("itertools")
tools.define("pairwise")(lambda items: list(itertools.pairwise(convert.listed(items))))


@tools.define()
def count(start: Any = 0, step: Any = 1) -> range:
    """It ends only far beyond every limit."""
    first, stride = (convert.integer("count", "each argument", n) for n in (start, step))
    return range(first, first + stride * 2**60, stride)


@tools.define()
def chain(*sequences: Any) -> list[Any]:
    found: list[Any] = []
    for items in sequences:
        lists.grow(current(), found, convert.listed(items))
    return found


@tools.define()
def product(*sequences: Any, repeat: Setting = 1) -> list[Any]:
    budget, times = current().budget, convert.integer("product", "repeat", repeat)
    budget.items(len(sequences) * times)
    rows = list(map(convert.listed, sequences)) * times
    size = math.prod(float(len(row)) for row in rows) if all(rows) else 0
    budget.items(int(min(size, 1e18)) * len(rows))
    return list(itertools.product(*rows))


collections = library("collections")
only_a_type(collections.child("abc"), "Callable Iterable Sequence")
collections.define()(namedtuple)
collections.define("OrderedDict")(dict_)
collections.add(defaultdict=(DEFAULT_DICT := Class("defaultdict", OBJECT, stands_for="dict")))


@DEFAULT_DICT.method("__init__")
def _start(self: Instance, default_factory: Any) -> None:
    self.attributes.update(default_factory=default_factory, table={})


@DEFAULT_DICT.method("__getitem__")
def _item_or_new(self: Instance, key: Any) -> Any:
    machine, table = current(), self.attributes["table"]
    if not comparisons.contains(table, key):
        set_item(machine, table, key, call(self.attributes["default_factory"]))
    return get_item(machine, table, key)


def _on_table(name: str, function: Any) -> None:
    DEFAULT_DICT.method(name)(lambda self, *args: function(self.attributes["table"], *args))


_on_table("__setitem__", lambda table, key, value: set_item(current(), table, key, value))
_on_table("__getattr__", lambda table, name: attributes.find(current(), table, name))
_on_table("__contains__", comparisons.contains)
_on_table("__iter__", convert.listed)
_on_table("__repr__", text.represent)
_on_table("__len__", len)


def _copied(value: Any, memo: dict[int, Any] | None, walk: Traversal, depth: int) -> Any:
    """With a `memo` of the copies so far, its parts are copied too."""
    if memo is not None and id(value) in memo:
        return memo[id(value)]
    deep, memo = memo is not None, {} if memo is None else memo

    def part(item: Any) -> Any:
        return _copied(item, memo, walk, depth + 1) if deep else item

    if type(value) is Tensor:
        memo[id(value)] = _copy_of_array(value)
    elif type(value) in (list, tuple, set):
        walk.enter(len(value), depth)
        memo[id(value)] = type(value)(map(part, convert.listed(value)))
    elif type(value) is dict:
        walk.enter(len(value), depth)
        memo[id(value)] = {key: part(item) for key, item in list(value.items())}
    elif type(value) is Instance and not is_skipped(value):
        new = memo[id(value)] = objects.new_instance(current(), value.cls)
        walk.enter(len(value.attributes), depth)
        new.attributes = {name: part(item) for name, item in value.attributes.items()}
    return memo.get(id(value), value)


def _copy_of_array(tensor: Tensor) -> Any:
    if not (tensor.library is TORCH and tensor.leaf and tensor.leaf.marked):
        return operators.positive(current(), tensor)
    new = parameters.new_leaf(parameters.data_of(tensor), True, library=TORCH)
    assert new.leaf
    new.leaf.registered = tensor.leaf.registered
    return new


copy = library("copy")
copy.define("copy")(lambda x: _copied(x, None, Traversal(current().budget), 0))
copy.define("deepcopy")(lambda x: _copied(x, {}, Traversal(current().budget), 0))
