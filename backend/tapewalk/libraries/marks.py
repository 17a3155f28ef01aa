"""`param`, `const` and micrograd's `Value`, which each make a leaf."""

from typing import Any

from tapewalk.language.namespaces import bare, micrograd_engine
from tapewalk.language.runtime import parameters
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import MICROGRAD, TORCH, Tensor


@bare.define()
def param(value: Any) -> Tensor:
    return parameters.new_leaf(value, differentiated=True)


@bare.define()
def const(value: Any) -> Tensor:
    return parameters.new_leaf(value, differentiated=False)


@micrograd_engine.define("Value")
def micrograd_value(data: Any, label: str = "") -> Tensor:
    survey = current().survey  # `param` makes a `Value` a constant, and PyTorch's marks do not
    differentiated = not survey.has_marks or survey.default_library is TORCH
    return parameters.new_leaf(data, differentiated, marked=False, library=MICROGRAD)
