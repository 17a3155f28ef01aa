"""What stands in for a plot, a clock or a logger: it takes any use, and does nothing."""

import math
from types import MappingProxyType
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.classes import OBJECT, Class, Instance
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.objects import METHOD_OF
from tapewalk.language.runtime.values import Builtin, Items

SKIPPED: Final = Class("something that was passed over", OBJECT)
_NEEDS_THE_REAL_THING: Final = ("backward", "imread", "load_dataset", "ginput")


def skipped(what: str, shape: tuple[int, ...] = (), is_true: bool = False) -> Instance:
    """`what` is for the note. A grid of plots has a `shape`, so that a loop over it runs."""
    # All runs may share it, so it cannot be written to.
    fixed: Any = MappingProxyType({" what": what, " shape": shape, " true": is_true})
    return Instance(SKIPPED, fixed)


def is_skipped(value: Any) -> bool:
    return type(value) is Instance and value.cls is SKIPPED


def among(values: Any) -> Instance | None:
    """The first of these, or of their lists' first items, that was passed over."""
    heads = (value[0] if type(value) in (list, tuple) and value else value for value in values)
    return next(filter(is_skipped, heads), None)


@SKIPPED.method("__call__", "__setattr__", "__setitem__", "__enter__")
def _use(self: Instance, /, *args: Any, **kwargs: Any) -> Instance:
    current().pass_over(self.attributes[" what"])
    return self


@SKIPPED.method("__getattr__")
def _member(self: Instance, name: str) -> Instance | Builtin:
    what, shape = self.attributes[" what"], self.attributes[" shape"]
    if name == "subplots":
        return Builtin(name, _subplots)
    if name in _NEEDS_THE_REAL_THING:
        message = f"`.{name}` needs a result of {what}, which are passed over here."
        raise TapewalkError("unsupported", message, "Run the file with `tapewalk open`.")
    flat = shape and name in ("flat", "flatten", "ravel", "reshape")
    return skipped(what, (math.prod(shape),) if flat else ())


def _subplots(nrows: Any = 1, ncols: Any = 1, **layout: Any) -> tuple[Instance, Instance]:
    current().pass_over("plots")
    lengths = convert.shape("subplots", (nrows, ncols))
    return skipped("plots"), skipped("plots", tuple(n for n in lengths if n != 1))


@SKIPPED.method("__getitem__")
def _item(self: Instance, key: Any) -> Instance:
    what, shape = self.attributes[" what"], self.attributes[" shape"]
    return self if type(key) is slice else skipped(what, shape[1:])


@SKIPPED.method("__iter__")
def _items(self: Instance) -> Items:
    shape = self.attributes[" shape"]
    return Items(shape[0] if shape else 0, lambda position: _item(self, position), ())


_ARITHMETIC: Final = [f"__{side}{name}__" for name in METHOD_OF.values() for side in ("", "r")]
SKIPPED.method(*_ARITHMETIC, "__neg__", "__abs__", "__float__")(lambda self, *other: self)
SKIPPED.method("__bool__")(lambda self: self.attributes.get(" true", True))
SKIPPED.method("__contains__", "__exit__")(lambda self, *args: False)
SKIPPED.method("__repr__", "__format__")(lambda self, *spec: "…")
del SKIPPED.members["__eq__"], SKIPPED.members["__ne__"]
