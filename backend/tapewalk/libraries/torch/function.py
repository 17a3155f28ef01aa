"""`torch.autograd.Function`: a class that gives a function its own rule."""

from typing import Any, Final

import numpy as np

from tapewalk.engine.values import Box
from tapewalk.language import attributes
from tapewalk.language.namespaces import torch_autograd
from tapewalk.language.runtime import convert, objects
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.classes import OBJECT, Class, Instance
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import OWN, TORCH, Tensor
from tapewalk.libraries.rules import as_list, one_for_each, one_node

_FUNCTION: Final = Class("Function", OBJECT)
_CONTEXT: Final = Class("FunctionCtx", OBJECT, {"saved_tensors": ()})
torch_autograd.add(Function=_FUNCTION)
torch_autograd.child("function").define("once_differentiable")(lambda backward: backward)
_CONTEXT.method("mark_non_differentiable", "set_materialize_grads")(lambda self, *args: None)


@_CONTEXT.method()
def save_for_backward(self: Instance, *tensors: Any) -> None:
    self.attributes["saved_tensors"] = tensors


@_FUNCTION.method(kind="classmethod")
def apply(cls: Class, *args: Any) -> Any:
    machine = current()
    paths = [(i,) for i, x in enumerate(args) if type(x) is Tensor and x.library in (OWN, TORCH)]
    needed = tuple(type(x) is Tensor and x.requires_grad for x in args)
    runs: list[tuple[list[Any], Instance, Any]] = []

    def method(name: str) -> Any:
        return attributes.attribute(machine, machine.site, cls, name)

    def forward(args: list[Any]) -> Any:
        ctx = objects.new_instance(machine, _CONTEXT)
        ctx.attributes["needs_input_grad"] = needed
        if "setup_context" in cls.members:
            found = call(method("forward"), *args)
            call(method("setup_context"), ctx, tuple(args), found)
        else:
            found = call(method("forward"), ctx, *args)
        runs[1:] = [([args[i].value for (i,) in paths], ctx, found)]
        return found

    def context_for(args: list[Any]) -> Instance:
        """What `forward` saved. For other inputs, or ones that are followed, it runs again."""
        inputs, (before, ctx, found) = [args[i].value for (i,) in paths], runs[0]
        if any(isinstance(x, Box) for x in inputs) or not _equal(inputs, before):
            with machine.printer.muted(True):
                again = forward(args)
            is_random = _equal(inputs, before) and not _equal(as_list(again), as_list(found))
            ctx = ctx if is_random else runs[-1][1]
        return ctx

    def vjp(g: Any, args: list[Any]) -> list[Any]:
        found = call(method("backward"), context_for(args), *as_list(g))
        return one_for_each(found, len(args), f"{cls.name}.backward")

    return one_node(cls.name, args, paths, forward, vjp)


def _equal(some: list[Any], others: list[Any]) -> bool:
    pairs = zip(some, others, strict=True)
    return all(np.array_equal(convert.plain(a), convert.plain(b), equal_nan=True) for a, b in pairs)
