"""Making tensors, asking about them, and changing their type."""

import math
from typing import Any, Final

import numpy as np

from tapewalk.engine.values import Value, as_value, concrete
from tapewalk.language.namespaces import torch, torch_methods, torch_nn
from tapewalk.language.runtime import convert, parameters
from tapewalk.language.runtime.arrays import is_mutable, joined, read, result
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.misuse.refusals import given_to_numpy, is_tracked
from tapewalk.language.runtime.tensor import BOOL, FLOAT, INT, NUMPY, OWN, TORCH, Tensor
from tapewalk.language.runtime.values import Plain, Setting, is_int
from tapewalk.language.runtime.writes import link
from tapewalk.libraries import constructors
from tapewalk.libraries.defining import define, record, xp
from tapewalk.libraries.methods import astype, dtype
from tapewalk.libraries.numpy import queries
from tapewalk.libraries.python import as_whole
from tapewalk.ops.arguments import Array, Whole, one_axis


@define(torch, least=BOOL)
def tensor(data: Any, dtype: Any = None) -> Tensor:
    """A copy that is cut off from whatever computed `data`."""
    machine, value, like = current(), convert.array(data), joined([data])
    if machine.survey.has_marks and like.requires_grad:
        machine.autograd.detach(like, machine.site.span)
        machine.recorder.place(machine.site)
        machine.misuse.cuts.add(machine, [result(machine, value, like)], like, "`torch.tensor`")
        value, like.requires_grad = concrete(value), False
    if axes := _axes_of_lists(data):
        value = xp.reshape(value, value.shape[:axes])
    like.library = TORCH
    return convert.cast(result(machine, value, like, BOOL), dtype)


def _axes_of_lists(data: Any) -> int:
    """If they hold tensors of one element, which PyTorch takes for numbers whatever their shape."""
    axes = 0
    while type(data) in (list, tuple) and data:
        data, axes = data[0], axes + 1
    is_tensor = type(data) is Tensor and data.library is TORCH
    return axes if is_tensor and set(data.value.shape) == {1} else 0


@define(torch, names="as_tensor from_numpy", least=BOOL, view=True)
def as_tensor(data: Any, dtype: Any = None) -> Any:
    if type(data) is not Tensor:
        return tensor(data, dtype)
    if data.library is not NUMPY or not current().survey.has_marks:
        return constructors.array(data, dtype)
    made: Tensor = tensor(data, dtype)  # it shares NumPy's memory, and has a graph of its own
    if made.kind is data.kind and is_mutable(data) and "32" not in getattr(dtype, "name", ""):
        link(made, data.shared())
    return made


@define(torch, names="Tensor FloatTensor DoubleTensor")
def float_tensor(*data: Setting) -> Value:
    """Whole numbers by themselves are a shape."""
    if all(map(is_int, data)):
        return np.zeros(convert.shape("Tensor", data or 0))
    return tensor(convert.spread(data), "float")


torch.define("LongTensor", "IntTensor", least=INT)(as_whole)
torch.define("Size")(lambda lengths: tuple(convert.count(lengths)))


@define(torch_nn, torch_nn.child("parameter"), names="Parameter")
def parameter(data: Any, requires_grad: bool = True) -> Tensor:
    made = parameters.new_leaf(data, requires_grad, library=TORCH, shares=True)
    assert made.leaf
    made.leaf.registered = True
    return made


@define(torch, least=INT)
def arange(start: Any = None, end: Any = None, step: Any = 1, dtype: Any = None) -> Value:
    return constructors.arange(TORCH, start, end, step, dtype)


@define(torch)
def linspace(start: Any, end: Any, steps: Setting) -> Value:
    return constructors.linspace(start, end, steps)


# Questions

torch.define("is_tensor")(lambda obj: type(obj) is Tensor and obj.library in (OWN, TORCH))
torch_methods.define("dim", "ndimension")(lambda x: len(convert.shape_of(x)))


@define(torch, torch_methods, names="numel nelement")
def numel(input: Any) -> int:
    return math.prod(convert.shape_of(input))


@define(torch_methods)
def size(x: Any, dim: Whole = None) -> Any:
    shape = convert.shape_of(x)
    return shape if dim is None else shape[one_axis("size", dim, shape)]


@define(torch.child("testing"))
def assert_close(actual: Plain, expected: Plain, rtol: float = 1.3e-6, atol: float = 1e-5) -> None:
    queries.assert_allclose(actual, expected, rtol, atol)


@torch_methods.define(is_property=True)
def is_leaf(x: Any) -> bool:
    return grad_fn(x) is None


@torch_methods.define(is_property=True)
def grad_fn(x: Any) -> Any:
    machine, found = current(), convert.as_tensor(x)
    if found.leaf or not found.requires_grad or not machine.survey.has_marks:
        return None
    node = machine.recorder.node_of(read(machine, found))
    op = None if node is None else machine.recorder.records[node].op
    return record(f"the backward rule of {op.name if op else 'an operation'}")


# Types and devices. There is one of each.

_DEVICES: Final = ("cpu", "cuda", "cuda:0", "mps")
torch_methods.define("long", "int", least=INT)(
    lambda x: x if type(x) is Tensor and x.library is TORCH and x.kind is INT else as_whole(x)
)
torch_methods.define("bool")(lambda x: convert.plain(x) != 0)
torch_methods.define("cpu")(lambda x: x)
torch_methods.define("device", is_property=True)(lambda x: "cpu")
torch.define("device")(lambda type: "cpu")
torch.define("set_default_dtype")(lambda d: None)


@torch_methods.define("numpy")
def as_numpy(x: Any) -> Tensor:
    if is_tracked(current(), x):
        given_to_numpy(current())
    return parameters.data_of(convert.as_tensor(x), NUMPY)


@torch_methods.define()
def contiguous(x: Any) -> Any:
    is_view = type(x) is Tensor and x.view and x.view.steps
    return convert.array(x) if is_view and not convert.plain(x).flags.c_contiguous else x


@torch_methods.define("double", "half")
def _as_float(x: Any) -> Any:
    """PyTorch returns the tensor itself when there is nothing to change."""
    same = type(x) is Tensor and x.library is TORCH and x.kind is FLOAT
    return x if same else as_value(convert.array(x))


@torch_methods.define("float")
def _as_single(x: Any) -> Any:
    """Memory that NumPy made holds doubles, so it is copied."""
    storage = x.view.storage if type(x) is Tensor and x.view else None
    memories = [storage, *(link.other() for link in storage.links)] if storage else []
    doubles = any(memory and memory.contents.library is NUMPY for memory in memories)
    return as_value(convert.array(x)) if doubles else _as_float(x)


@define(torch_methods, names="type")
def with_type(x: Any, dtype: Any = None) -> Any:
    return "torch.DoubleTensor" if dtype is None else to(x, dtype)


@define(torch_methods)
def to(x: Any, *targets: Any, dtype: Any = None) -> Any:
    kinds = [
        target for target in (*targets, dtype) if target is not None and target not in _DEVICES
    ]
    if not kinds:
        return x
    if convert.kind_of(kinds[0]) is not FLOAT:
        return astype(x, kinds[0])
    name = getattr(kinds[0], "name", kinds[0])
    return _as_single(x) if name in ("float", "float32") else _as_float(x)


torch_methods.define("type_as")(lambda x, tensor: to(x, dtype(tensor)))


@define(torch, least=BOOL)
def clone(input: Array) -> Value:
    return input
