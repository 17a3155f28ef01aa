"""Counts the program's backward passes, and keeps all that is needed of the one that is wanted."""

import math
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch

from tapewalk.capture.graph import Instruction, Node, Position, TorchCall, ancestors, found
from tapewalk.capture.mirror import Mirror
from tapewalk.capture.misuse import Misuse
from tapewalk.capture.naming import LeafNames
from tapewalk.capture.tensors import MAX_NODES, MAX_NUMBERS, Tensor, numbers_of
from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.schema.common import Note

STARTERS = {
    torch.Tensor.backward: "gradient",
    torch.autograd.backward: "grad_tensors",
    torch.autograd.grad: "grad_outputs",
}
"""Each function that starts a backward pass, and what it calls the seed."""
DERIVATIVE = "autograd.grad"
_MOST_UNDECIDED = 64


class Finished(BaseException):
    """Stops the program once the wanted pass is over. No `except Exception` of its own stops it."""


@dataclass(eq=False)
class Pass:
    place: Position
    outputs: list[Node]
    seeds: list[Node | None]
    asked: list[Node] | None
    """The inputs, if the program named them. Otherwise they are the leaves."""
    values: dict[Node, Value]
    """All of its nodes, oldest first."""
    names: LeafNames
    notes: list[Note] = field(default_factory=list)
    starved: dict[Tensor, str] = field(default_factory=dict)
    """Why these leaves get no gradient."""
    sent: dict[TorchCall, dict[Node, Value]] = field(default_factory=dict)
    theirs: dict[Node, Value] = field(default_factory=dict)
    """PyTorch's gradient for each input that it reached."""

    def require_room(self) -> None:
        numbers = sum(math.prod(node.like.shape) for node in self.values)
        if len(self.values) > MAX_NODES:
            raise too_large(f"has {len(self.values):,} nodes, and the limit is {MAX_NODES:,}")
        if numbers > MAX_NUMBERS:
            raise too_large(f"holds {numbers:,} numbers, and the limit is {MAX_NUMBERS:,}")
        if any(value is None for value in self.values.values()):
            raise too_large("was followed by too much other work before its backward()")


def too_large(why: str) -> TapewalkError:
    hint = (
        "Capture less: a batch of one or two, a shorter sequence or fewer layers. Or call "
        ".detach().requires_grad_() on the input of the part that you want to see, and start there."
    )
    return TapewalkError("limit", f"This pass is too large to step through: it {why}.", hint)


class PassCounter:
    def __init__(self, mirror: Mirror, misuse: Misuse, wanted: int, stops: bool) -> None:
        self._mirror, self._misuse, self._wanted, self._stops = mirror, misuse, wanted, stops
        self.count = 0
        self.sites: dict[Instruction | None, None] = {}
        self.chosen: Pass | None = None
        self._undecided: dict[TorchCall, Pass] = {}
        """Made with `create_graph`. Each is a pass of its own unless a later one uses it."""

    def run(self, start: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Calls `start`, one of `STARTERS`, and looks on."""
        outputs, is_grad = list(found(args[:1], torch.Tensor)), start is torch.autograd.grad
        if not outputs or kwargs.get("is_grads_batched"):
            return start(*args, **kwargs)
        asked = list(found(args[1:2] if is_grad else [kwargs.get("inputs")], torch.Tensor))
        seeds = kwargs.get(STARTERS[start])
        seeds = seeds if isinstance(seeds, tuple | list) else [seeds] * len(outputs)
        this = self.gather(map(self._mirror.node, outputs), seeds, asked)
        may_be_wanted = self._wanted in (self.count + 1, -1)
        if may_be_wanted and self._stops:
            this.require_room()  # before PyTorch spends its own time on it
        leaves = {id(n.tensor): n for n in this.values if n.is_tracked and n.call is None}
        if this.asked:
            inputs = list(zip(asked, this.asked, strict=True))
        else:
            inputs = [(node.tensor, node) for node in leaves.values()]
        had_none = [not is_grad and x.is_leaf and x.grad is None for x, _ in inputs]
        if not is_grad:
            self._misuse.accumulate([node for _, node in inputs if node.call is None])

        with ExitStack() as hooks:
            for tensor, node in () if is_grad else inputs:
                hooks.enter_context(tensor.register_hook(partial(_keep, this.theirs, node)))
            try:
                returned = start(*args, **kwargs)
            except RuntimeError as error:
                self._misuse.blame(error, outputs)
                raise
        if is_grad:
            for node, gradient in dict(zip(this.asked or (), returned, strict=False)).items():
                _keep(this.theirs, node, gradient)
        self._misuse.finish_pass(this.outputs)
        if may_be_wanted:
            this.require_room()

        calls = {node.call for node in this.values}
        self._undecided = {c: each for c, each in self._undecided.items() if c not in calls}
        if kwargs.get("create_graph"):
            pairs = zip(inputs, had_none, strict=True)
            gradients = returned if is_grad else [x.grad if new else None for (x, _), new in pairs]
            call = TorchCall(DERIVATIVE, None, (this.outputs, this.seeds, [n for _, n in inputs]))
            for result, gradient in enumerate(gradients):
                if gradient is not None and self._mirror.is_new(gradient):
                    self._mirror.computed(gradient, call, result)
            self._undecided[call] = this
            self.decide(keep=_MOST_UNDECIDED)
        else:
            self.decide()
            self._count(this)
        if self._stops and 0 < self._wanted <= self.count:
            raise Finished
        return returned

    def gather(
        self, outputs: Iterable[Node], seeds: Iterable[Tensor] = (), asked: Iterable[Tensor] = ()
    ) -> Pass:
        """All that leads to `outputs`, and the parameters that should have."""
        mirror, outputs = self._mirror, list(outputs)
        seeds = [None if seed is None else mirror.node(seed) for seed in seeds]
        asked = list(map(mirror.node, asked))
        nodes = ancestors([*outputs, *filter(None, seeds), *asked])
        names = LeafNames(nodes, mirror.stack)
        notes, starved = self._misuse.cuts_in(nodes, names)
        if seeds and not asked:
            nodes += map(mirror.node, names.missing(starved))
        names.forget_variables()
        values = {node: node.value for node in nodes}
        this = Pass(mirror.place, outputs, seeds, asked or None, values, names, notes, starved)
        for node in nodes:
            if node.call and node.call.sent is not None:
                node.call.sent = this.sent[node.call] = {}
        return this

    def decide(self, keep: int = 0) -> None:
        while len(self._undecided) > keep:
            self._count(self._undecided.pop(next(iter(self._undecided))))

    def _count(self, this: Pass) -> None:
        self.count += 1
        self.sites[this.place.site] = None
        if self._wanted in (self.count, -1):
            self.chosen = this


def _keep(gradients: dict[Node, Value], node: Node, gradient: Tensor) -> None:
    """A reentrant checkpoint reaches a shared weight in several parts."""
    if gradient is not None:
        gradients[node] = gradients.get(node, 0) + numbers_of(gradient)
