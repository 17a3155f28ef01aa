"""An array's attributes, and the methods that are not simply an operation's function."""

import math
from typing import Any, Final

import numpy as np

from tapewalk.engine.values import Value, as_value, concrete
from tapewalk.language.namespaces import array_methods, common, in_place_methods, numpy
from tapewalk.language.runtime import convert, grads, parameters
from tapewalk.language.runtime.arrays import read
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.classes import OBJECT, Class, Instance
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.misuse.refusals import is_tracked
from tapewalk.language.runtime.subscripts import get_item
from tapewalk.language.runtime.tensor import BOOL, INT, NUMPY, TORCH, Tensor
from tapewalk.language.runtime.values import Setting
from tapewalk.language.runtime.writes import write
from tapewalk.libraries.operations import OPERATIONS
from tapewalk.libraries.python import as_whole

_FOLLOWED: Final = 1000  # numbers, past which a list is not watched for where it goes
define = array_methods.define


@numpy.define("shape")
@define("shape", is_property=True)
def shape(x: Any) -> tuple[int, ...]:
    return convert.shape_of(x)


numpy.define("ndim")(define("ndim", is_property=True)(lambda x: len(convert.shape_of(x))))
numpy.define("size")(define("size", is_property=True)(lambda x: math.prod(convert.shape_of(x))))
define("T", is_property=True, least=BOOL, view=True)(lambda x: OPERATIONS["transpose"](x))
define("mT", is_property=True, least=BOOL, view=True)(lambda x: OPERATIONS["swapaxes"](x, -1, -2))
define("real", is_property=True)(lambda x: OPERATIONS["real"](x))
define("imag", is_property=True)(lambda x: OPERATIONS["imag"](x))
define("clone", least=BOOL)(lambda x: convert.array(x))
define("flatten", least=BOOL)(lambda x: OPERATIONS["ravel"](x))
define("detach", least=BOOL, view=True, blocks=True)(lambda x: OPERATIONS["stop_gradient"](x))


@define(least=BOOL)
def copy(x: Any) -> Value:
    """It is laid out row by row, which decides whether a later reshape is a view."""
    value = convert.array(x)
    if value.ndim < 2 or concrete(value).flags.c_contiguous:
        return value
    return OPERATIONS["reshape"](OPERATIONS["ravel"](value), value.shape)


_FLAT: Final = Class("flatiter", OBJECT)
define("flat", is_property=True)(lambda x: Instance(_FLAT, {"base": convert.as_tensor(x)}))


@_FLAT.method("__iter__")
def _in_a_row(self: Instance) -> Any:
    return call(numpy.find("ravel"), self.attributes["base"])


@_FLAT.method("__getitem__")
def _flat_item(self: Instance, key: Any) -> Any:
    return call(numpy.find("copy"), get_item(current(), _in_a_row(self), key))


@_FLAT.method("__setitem__")
def _set_flat(self: Instance, key: Any, value: Any) -> None:
    base = parameters.require_tensor(self.attributes["base"], "flat")
    numbered = Tensor(np.arange(base.value.size, dtype=float), NUMPY, INT)
    places = convert.plain(get_item(current(), numbered, key)).astype(int)
    write(base, value, np.unravel_index(places, base.value.shape))


@define(is_property=True)
def dtype(x: Any) -> str:
    whole = type(x) is Tensor and x.kind is INT and x.library >= NUMPY
    kinds = {"b": "bool", "c": "complex128"}
    return kinds.get(convert.plain(x).dtype.kind, "int64" if whole else "float64")


@define("reshape", "view", least=BOOL, view=True)
def reshape(x: Any, *lengths: Setting, shape: Setting = None) -> Value:
    return OPERATIONS["reshape"](x, convert.spread(lengths) if shape is None else shape)


@define(least=BOOL, view=True)
def transpose(x: Any, *order: Setting, axes: Setting = None) -> Value:
    return OPERATIONS["transpose"](x, convert.spread(order) if order else axes)


@define()
def sort(x: Any, axis: Any = -1) -> None:
    write(parameters.require_tensor(x, "sort"), call(common.find("sort"), x, axis))


@define()
def where(x: Any, condition: Any, other: Any) -> Value:
    return OPERATIONS["where"](condition, x, other)


@define()
def astype(x: Any, dtype: Any) -> Value:
    if (kind := convert.kind_of(dtype)) is BOOL:
        return convert.plain(x) != 0
    return as_whole(x) if kind is INT else as_value(convert.array(x))


@define()
def item(x: Any) -> Any:
    return parameters.as_number(x, "`.item()`") if type(x) is Tensor else convert.number(x)


@define()
def tolist(x: Any) -> Any:
    if is_tracked(current(), x) and x.value.size <= _FOLLOWED:
        return parameters.as_number(x, "`.tolist()`", convert.plain(x).tolist())
    tensor = parameters.data_of(convert.as_tensor(x))
    value = concrete(tensor.value)
    current().budget.items(
        math.prod(length or 1 for length in value.shape) * max(value.ndim, 1) // 2
    )
    whole = tensor.kind is INT and value.dtype.kind == "f" and (value % 1 == 0).all()
    return (as_whole(value) if whole else value).tolist()


# Training


@define(is_property=True)
def data(x: Any) -> Tensor:
    return parameters.data_of(convert.as_tensor(x))


@define(is_property=True)
def grad(x: Any) -> Tensor | None:
    return grads.grad_of(parameters.require_tensor(x, "grad"))


@define(is_property=True)
def requires_grad(x: Any) -> bool:
    tensor = convert.as_tensor(x)
    if tensor.library is TORCH and not current().survey.has_marks:
        return False
    if tensor.view:
        read(current(), tensor)
    return tensor.leaf.differentiated if tensor.leaf else tensor.requires_grad


@define("requires_grad_")
def mark(x: Any, requires_grad: Any = True) -> Tensor:
    tensor = convert.as_tensor(x)
    parameters.set_requires_grad(tensor, convert.truth(requires_grad))
    return tensor


@define("detach_")
def detach_in_place(x: Any) -> Tensor:
    tensor = parameters.require_tensor(x, "detach_")
    if tensor.leaf:
        parameters.set_requires_grad(tensor, False)
    else:
        detached = call(array_methods.find("detach"), tensor)
        tensor.take(detached)
        tensor.publish(at_once=False)  # its views keep their graph until the next write
    return tensor


@define()
def retain_grad(x: Any) -> None:
    machine = current()
    machine.autograd.retained.add(machine.recorder.node_of(convert.array(x)))


@define()
def backward(
    x: Any, gradient: Any = None, retain_graph: Any = None, create_graph: Any = False
) -> None:
    grads.run_backward(x, gradient, convert.truth(create_graph), retain_graph)


@in_place_methods.define("fill_", "fill", "copy_", least=BOOL)
def _filled(x: Setting, value: Any) -> Value:
    return OPERATIONS["broadcast_to"](value, convert.shape_of(x))


@in_place_methods.define("zero_", least=INT)
def _zeros(x: Setting) -> Value:
    return _filled(x, 0.0)
