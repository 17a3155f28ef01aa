"""`micrograd.nn`: networks in which every weight is a `Value` of its own."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, Final

from tapewalk.language.attributes import set_attribute
from tapewalk.language.namespaces import common, micrograd
from tapewalk.language.runtime import convert, operators
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.classes import OBJECT, Class, Instance
from tapewalk.language.runtime.grads import set_grad
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import Tensor
from tapewalk.language.runtime.values import Builtin, LibraryObject
from tapewalk.libraries.defining import define, record
from tapewalk.libraries.marks import micrograd_value
from tapewalk.ops.arguments import Whole, whole, wholes

_STATEMENTS_A_WEIGHT: Final = 30

nn = micrograd.child("nn")
nn.add(Module=(_MODULE := Class("Module", OBJECT)))
_MODULE.method("parameters")(lambda self: [])


@_MODULE.method("zero_grad")
def _clear(self: Instance) -> None:
    for weight in convert.listed(self.special("parameters")):
        set_attribute(weight, "grad", 0.0)


def _module(
    name: str, forward: Callable[[Any], Any], weights: list[Tensor], **parts: Any
) -> LibraryObject:
    def parameters() -> list[Tensor]:
        return convert.listed(weights)

    def zero_grad() -> None:
        for weight in parameters():
            set_grad(weight, 0.0)

    module = record(f"a `{name}`", parameters, zero_grad, **parts)
    module.call = Builtin(name, forward)
    return module


def _weights_of(modules: list[LibraryObject]) -> list[Tensor]:
    return [weight for module in modules for weight in call(module.members["parameters"])]


def _weight(name: str, number: float) -> Tensor:
    weight = micrograd_value(number)
    weight.name = name
    assert weight.leaf
    current().leaves.place(weight.leaf, name)
    return weight


@define(nn, names="Neuron")
def neuron(nin: Whole, nonlin: bool = True) -> LibraryObject:
    machine, size = current(), whole("Neuron", "nin", nin, least=0)
    machine.budget.step(_STATEMENTS_A_WEIGHT * (size + 1))
    w = [_weight("w", machine.streams.python.uniform(-1, 1)) for _ in range(size)]
    b = _weight("b", 0.0)

    def forward(x: Any) -> Any:
        total = b
        for weight, item in zip(w, convert.listed(x), strict=False):
            product = operators.binary(machine, operators.MULTIPLY, weight, item)
            total = operators.binary(machine, operators.ADD, total, product)
        return call(common.find("relu"), total) if nonlin else total

    return _module("Neuron", forward, [*w, b], w=w, b=b)


@define(nn, names="Layer")
def layer(nin: Whole, nout: Whole, nonlin: bool = True) -> LibraryObject:
    neurons = [neuron(nin, nonlin) for _ in range(whole("Layer", "nout", nout, least=0))]

    def forward(x: Any) -> Any:
        items = convert.listed(x)
        outputs = [call(unit, items) for unit in neurons]
        return outputs[0] if len(outputs) == 1 else outputs

    return _module("Layer", forward, _weights_of(neurons), neurons=neurons)


@define(nn, names="MLP")
def mlp(nin: Whole, nouts: Whole) -> LibraryObject:
    sizes = [nin, *wholes("MLP", "each size", nouts)]
    layers = [layer(m, n, i < len(sizes) - 2) for i, (m, n) in enumerate(pairwise(sizes))]

    def forward(x: Any) -> Any:
        for each in layers:
            x = call(each, x)
        return x

    return _module("MLP", forward, _weights_of(layers), layers=layers)
