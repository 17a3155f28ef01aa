"""Python's built-in names for classes, types, attributes and iterators."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language import attributes
from tapewalk.language import namespaces as ns
from tapewalk.language.runtime import comparisons, convert, objects, operators, text
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.classes import (
    NOT_IMPLEMENTED,
    OBJECT,
    Class,
    Descriptor,
    Instance,
    Super,
    is_instance,
)
from tapewalk.language.runtime.exceptions import EXCEPTIONS, Raised, raised
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import (
    BOOL,
    INT,
    JAX,
    MICROGRAD,
    NUMPY,
    OWN,
    TORCH,
    Tensor,
)
from tapewalk.language.runtime.values import MISSING, NUMBERS, Builtin, describe, is_callable

bare = ns.bare
bare.add(object=OBJECT, NotImplemented=NOT_IMPLEMENTED, Ellipsis=..., **EXCEPTIONS)
ns.numpy_linalg.add(LinAlgError=EXCEPTIONS["LinAlgError"])
bare.define("staticmethod")(lambda function: Descriptor("staticmethod", function))
bare.define("classmethod")(lambda function: Descriptor("classmethod", function))
bare.define("property")(lambda fget, fset=None: Descriptor("property", fget, fset))
bare.define("callable")(lambda value: is_callable(value))


@bare.define()
def super_(cls: Any, receiver: Any) -> Super:
    """The compiler supplies both for a bare `super()`."""
    if not isinstance(cls, Class) or not isinstance(receiver, Class | Instance):
        raise TypeError
    return Super(cls, receiver)


@bare.define()
def getattr_(owner: Any, name: Any, *default: Any) -> Any:
    machine = current()
    try:
        if default and attributes.find(machine, owner, name) is MISSING:
            return default[0]
        return attributes.attribute(machine, machine.site, owner, name)
    except Raised as error:  # in a `__getattr__` or a property
        if default and is_instance(error.exception, EXCEPTIONS["AttributeError"]):
            return default[0]
        raise


bare.define("vars")(lambda owner: getattr_(owner, "__dict__"))
bare.define("setattr")(lambda owner, name, value: attributes.set_attribute(owner, name, value))
bare.define("hasattr")(lambda owner, name: getattr_(owner, name, MISSING) is not MISSING)


@bare.define()
def hash_(value: Any) -> int:
    """Python's own for text differs from run to run."""
    if type(key := comparisons.key_of(value)) is tuple:
        return hash(tuple(map(hash_, key)))
    if type(key) is str:
        current().budget.text(len(key))
        return zlib.crc32(key.encode())
    return hash(key) if type(key) in NUMBERS or type(key) is Instance else id_(key)


@bare.define()
def id_(value: Any) -> int:
    """No address, so that it is the same in each run."""
    if type(value) is Instance:
        return 2 * value.serial
    known = current().objects.identified
    return known.setdefault(id(value), (2 * len(known) + 1, value))[0]


def _type_name(value: Any) -> str:
    """What Python would call the type of anything but an object."""
    if type(value) is not Tensor:
        return "function" if is_callable(value) else type(value).__name__
    library, single = value.library, not value.value.shape
    if single and library <= OWN:
        is_complex = value.value.dtype.kind == "c"
        return {BOOL: "bool", INT: "int"}.get(value.kind, "complex" if is_complex else "float")
    if single and library is NUMPY:
        return "int64" if value.kind is INT else "float64"
    return {TORCH: "Tensor", JAX: "Array", MICROGRAD: "Value"}.get(library, "ndarray")


_NUMBERS: Final = "bool int float complex int64 float64"
_COVERS: Final = {  # a type, and the others that `isinstance` takes for it
    "int": "bool",
    "float": "float64",
    "set": "frozenset",
    "ndarray": "int64 float64",  # an array with no axes is not told from a single number
    "integer": "int64",
    "floating": "float64",
    "number": "int64 float64",
    "generic": "int64 float64",
    "Integral": "bool int int64",
    "Real": "bool int float int64 float64",
    "Number": _NUMBERS,
    "Callable": "function",
    "Sequence": "list tuple str range",
    "Iterable": "list tuple str range dict set Items ndarray Tensor Array",
}
_TYPES: Final = {
    "int64": ns.numpy,
    "float64": ns.numpy,
    "ndarray": ns.numpy,
    "Tensor": ns.torch,
    "Array": ns.jax,
}
_OTHER_TYPES: Final = {name: Class(name, OBJECT) for name in ("NoneType", "function", "iterator")}


def only_a_type(space: Any, names: str) -> None:
    """Names that serve in `isinstance` and in annotations."""
    space.add(**{name: Class(name, OBJECT) for name in names.split()})


only_a_type(ns.numpy, "ndarray integer floating number generic")
only_a_type(ns.numpy_random, "Generator")
only_a_type(ns.jax, "Array")
ns.jax_numpy.add(ndarray=ns.jax.members["Array"])


@bare.define()
def type_(value: Any) -> Any:
    if type(value) is Instance:
        return value.cls
    name = _type_name(value)
    if name in _TYPES or name in text.TYPE_NAMES:
        return _TYPES.get(name, bare).find(name)
    return _OTHER_TYPES.get(name, _OTHER_TYPES["iterator"])


@bare.define()
def isinstance_(value: Any, types: Any) -> bool:
    if type(types) is tuple:
        current().budget.step()
        return any(isinstance_(value, each) for each in convert.listed(types))
    if types is OBJECT or (type(value) is Instance and isinstance(types, Class)):
        return types is OBJECT or is_instance(value, types) or _is_like(value, types)
    if not isinstance(types, Builtin | Class):
        raise TapewalkError("type", f"`isinstance` takes a class, and this is {describe(types)}.")
    if isinstance(types, Class) and not types.is_library:
        return False
    if types.name == "Parameter":
        return type(value) is Tensor and bool(value.leaf and value.leaf.registered)
    name = value.cls.stands_for if type(value) is Instance else _type_name(value)
    return name == types.name or name in _COVERS.get(types.name, "").split()


def _is_like(value: Instance, types: Class) -> bool:
    method = {"Callable": "__call__", "Iterable": "__iter__"}.get(types.name)
    return types.is_library and method is not None and value.has(method)


@bare.define()
def issubclass_(cls: Any, bases: Any) -> bool:
    bases = convert.listed(bases) if type(bases) is tuple else [bases]
    return any(cls is base or (isinstance(cls, Class) and cls.derives_from(base)) for base in bases)


# An iterator is a list here, and `next` takes items off it.

bare.define("iter")(lambda items: items if _has_next(items) else convert.listed(items))


def _has_next(value: Any) -> bool:
    return type(value) is Instance and value.has("__next__")


@bare.define()
def next_(items: Any, *default: Any) -> Any:
    if type(items) is not list:
        hint = "Put `iter(…)` around it first."
        raise TapewalkError("unsupported", f"`next` cannot take from {describe(items)}.", hint)
    if not items and not default:
        raise raised("StopIteration", "index", "There is no next item.")
    current().budget.step(len(items) // 1000)
    return items.pop(0) if items else default[0]


@bare.define()
def filter_(function: Any, items: Any) -> list[Any]:
    test: Callable[[Any], Any] = (lambda x: x) if function is None else partial(call, function)
    return [item for item in convert.listed(items) if convert.truth(test(item))]


bare.define("slice")(lambda *ends: slice(*ends))


def _as_method(how: operators.Operator) -> None:
    """`x.__add__(y)`, as a lesson on operators writes it."""
    name = objects.METHOD_OF[how.symbol]
    ns.array_methods.define(f"__{name}__")(lambda a, b: operators.binary(current(), how, a, b))


for _how in (operators.ADD, operators.SUBTRACT, operators.MULTIPLY, operators.DIVIDE):
    _as_method(_how)
