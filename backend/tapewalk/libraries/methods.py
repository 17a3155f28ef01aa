"""An array's attributes, and the methods that are not simply an operation's function."""

import math
from typing import Any

from tapewalk.engine.values import Value, as_value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import array_methods, common, in_place_methods, numpy
from tapewalk.language.runtime import convert, parameters
from tapewalk.language.runtime.dtypes import kind_of
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.values import FROM_INPUT, NOT_WHOLE, Builtin, Tensor
from tapewalk.libraries.operations import OPERATIONS
from tapewalk.libraries.python import as_whole

define = array_methods.define
array_methods.members.update({name: common.members[name] for name in ("any", "all")})


@numpy.define("shape")
@define("shape", is_property=True)
def shape(x: Any) -> tuple[int, ...]:
    return convert.shape_of(x)


numpy.define("ndim")(define("ndim", is_property=True)(lambda x: len(convert.shape_of(x))))
numpy.define("size")(define("size", is_property=True)(lambda x: math.prod(convert.shape_of(x))))
define("T", is_property=True, adds=0, view=True)(lambda x: OPERATIONS["transpose"](x))
define("mT", is_property=True, adds=0, view=True)(lambda x: OPERATIONS["swapaxes"](x, -1, -2))
define("real", is_property=True)(lambda x: OPERATIONS["real"](x))
define("imag", is_property=True)(lambda x: OPERATIONS["imag"](x))
define("copy", "clone", adds=0)(lambda x: convert.array(x))
define("flatten", adds=0)(lambda x: OPERATIONS["ravel"](x))
define("detach", adds=0, view=True, blocks=True)(lambda x: OPERATIONS["stop_gradient"](x))


@define(is_property=True)
def dtype(x: Any) -> str:
    whole = type(x) is Tensor and not x.traits & NOT_WHOLE and current().survey.imports_arrays
    kinds = {"b": "bool", "c": "complex128"}
    return kinds.get(convert.plain(x).dtype.kind, "int64" if whole else "float64")


@define("reshape", "view", adds=0, view=True)
def reshape(x: Any, *lengths: Any, shape: Any = None) -> Value:
    return OPERATIONS["reshape"](x, convert.spread(lengths) if shape is None else shape)


@define(adds=0, view=True)
def transpose(x: Any, *order: Any, axes: Any = None) -> Value:
    return OPERATIONS["transpose"](x, convert.spread(order) if order else axes)


@define()
def sort(x: Any, *args: Any, **kwargs: Any) -> None:
    message = "NumPy's `.sort()` changes the array in place, and returns nothing."
    raise TapewalkError("unsupported", message, "Write `x = sort(x)`.")


@define()
def where(x: Any, condition: Any, other: Any) -> Value:
    return OPERATIONS["where"](condition, x, other)


@define()
def astype(x: Any, dtype: Any) -> Value:
    if (kind := kind_of(dtype)) == "b":
        return convert.plain(x) != 0
    return as_whole(x) if kind == "i" else as_value(convert.array(x))


@define()
def item(x: Any) -> Any:
    number = convert.number(x)
    if isinstance(x, Tensor):
        current().detach(x)
    return number


@define()
def tolist(x: Any) -> Any:
    tensor = parameters.data_of(parameters.as_tensor(x))
    value = concrete(tensor.value)
    current().allowance.items(
        math.prod(length or 1 for length in value.shape) * max(value.ndim, 1) // 2
    )
    whole = not tensor.traits & NOT_WHOLE and value.dtype.kind == "f" and (value % 1 == 0).all()
    return (as_whole(value) if whole else value).tolist()


# Training


@define(is_property=True)
def data(x: Any) -> Tensor:
    return parameters.data_of(parameters.as_tensor(x))


@define(is_property=True)
def grad(x: Any) -> Tensor | None:
    return parameters.grad_of(parameters.require_tensor(x, "grad"))


@define(is_property=True)
def requires_grad(x: Any) -> bool:
    tensor = parameters.as_tensor(x)
    return tensor.leaf.differentiated if tensor.leaf else bool(tensor.traits & FROM_INPUT)


@define("requires_grad_")
def mark(x: Any, requires_grad: Any = True) -> Tensor:
    tensor = parameters.as_tensor(x)
    parameters.set_requires_grad(tensor, convert.truth(requires_grad))
    return tensor


@define()
def retain_grad(x: Any) -> None:
    """The text's use of this name is what keeps the gradients of intermediate values."""


@define()
def backward(
    x: Any, gradient: Any = None, retain_graph: Any = None, create_graph: Any = False
) -> None:
    parameters.run_backward(x, gradient, convert.truth(create_graph))


def _filled(x: Any, value: Any) -> Value:
    return OPERATIONS["broadcast_to"](value, convert.shape_of(x))


in_place_methods.members |= {
    "zero_": Builtin("zero_", lambda x: _filled(x, 0.0)),
    "fill_": Builtin("fill_", _filled),
    "fill": Builtin("fill", _filled),
    "copy_": Builtin("copy_", lambda x, src: _filled(x, src)),
}
"""What `x.zero_()` and its kin store in `x`. Any other `x.name_(…)` stores `x.name(…)`."""
