"""An operation whose rule is PyTorch's own, for every call that has no recipe.

The call runs again on copies, under the same random state, and `torch.autograd.grad` gives the
rule. That is one more such function, so a rule can be differentiated in turn.
"""

import io
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext, redirect_stdout
from functools import partial
from typing import Any

import numpy as np
import torch

from tapewalk.capture.graph import Node, TorchCall, found, replaced
from tapewalk.capture.tensors import Tensor, TensorMeta, numbers_of
from tapewalk.engine.op import Op, Params, Rule
from tapewalk.engine.transpose import jvp_from
from tapewalk.engine.values import Value, as_value


class Foreign:
    """A function from tensors to tensors, which has an operation for each of its results."""

    def __init__(
        self,
        name: str,
        story: str,
        function: Callable[..., Sequence[Tensor]],
        likes: Sequence[TensorMeta],
        tracked: Sequence[bool],
    ) -> None:
        self._name, self._story, self._function = name, story, function
        self._likes, self._tracked = likes, tracked
        self._results: dict[tuple[int, ...], tuple[Sequence[Value], list[Value]]] = {}
        self._ops: dict[int, Op] = {}
        self._pullbacks: dict[int, Foreign] = {}

    def op(self, result: int, like: TensorMeta) -> Op:
        def vjp(position: int, g: Value, _: Value, inputs: Sequence[Value], __: Params) -> Value:
            return self._pullback(result, like).op(position, self._likes[position])(g, *inputs)

        if result not in self._ops:
            compute, rule = partial(self._compute, result), Rule("general", vjp, jvp_from(vjp))
            self._ops[result] = Op(self._name, "custom", compute, rule, story=[self._story])
        return self._ops[result]

    def _compute(self, result: int, *inputs: Value) -> Value:
        """One run of the function serves all of its results, and their formulas."""
        key = tuple(map(id, inputs))
        if key not in self._results:
            with torch.no_grad(), warnings.catch_warnings(action="ignore"):
                tensors = self._function(*map(TensorMeta.holding, self._likes, inputs))
                self._results[key] = inputs, [as_value(numbers_of(t).copy()) for t in tensors]
        return self._results[key][1][result]

    def _pullback(self, result: int, like: TensorMeta) -> "Foreign":
        if result not in self._pullbacks:
            name, pull = f"{self._name}_backward", partial(self._pull, result)
            likes, tracked = [like, *self._likes], [True, *self._tracked]
            self._pullbacks[result] = Foreign(name, self._story, pull, likes, tracked)
        return self._pullbacks[result]

    def _pull(self, result: int, g: Tensor, *inputs: Tensor) -> Sequence[Tensor]:
        is_nested = torch.is_grad_enabled()
        wanted = [x.requires_grad_() for x, on in zip(inputs, self._tracked, strict=True) if on]
        sent: dict[int, Tensor] = {}
        with torch.enable_grad(), redirect_stdout(io.StringIO()):
            output = self._function(*inputs)[result]
            if output.requires_grad:
                gradients = torch.autograd.grad(
                    output, wanted, g, create_graph=is_nested, materialize_grads=True
                )
                sent = dict(zip(map(id, wanted), gradients, strict=True))
        return [sent[id(x)] if id(x) in sent else torch.zeros_like(x) for x in inputs]


class _Watched(Foreign):
    """Its rule sends what PyTorch's own backward pass was seen to send."""

    sent: Sequence[Value]

    def _pull(self, result: int, g: Tensor, *inputs: Tensor) -> Sequence[Tensor]:
        return list(map(TensorMeta.holding, self._likes, self.sent))


def foreign(call: TorchCall, sent: dict[Node, Value] | None) -> Foreign:
    """With `sent`, nothing runs again."""
    name = call.name if call.is_users else f"torch.{call.name}"
    story = "by its own backward method" if call.is_users else "by PyTorch’s own rule"
    likes, tracked = [x.like for x in call.inputs], [x.is_tracked for x in call.inputs]
    if sent is None:
        return Foreign(name, story, partial(run_again, call), likes, tracked)
    watched = _Watched(name, story, partial(run_again, call), likes, tracked)
    watched.sent = [sent.get(x, np.zeros(x.like.shape)) for x in call.inputs]
    return watched


def run_again(call: TorchCall, *inputs: Tensor) -> list[Tensor]:
    assert call.function
    copies = {node: tensor.clone() for node, tensor in zip(call.inputs, inputs, strict=True)}
    arguments = replaced((call.args, call.kwargs), Node, copies.__getitem__)
    args, kwargs = replaced(arguments, torch.Generator, torch.Generator.clone_state)
    with call.setting.restored() if call.setting else nullcontext():
        return results_of(call.function(*args, **kwargs), args)


def results_of(returned: Any, args: Sequence[Any]) -> list[Tensor]:
    """A function that returns nothing, as `x[i] = v` does, has written to its first argument."""
    return list(found(args[:1] if returned is None else [returned], torch.Tensor))
