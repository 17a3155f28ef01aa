"""Finds the node that stands for a tensor.

A computed tensor is known by its `grad_fn`, which PyTorch replaces at every write in place. So
what has been mirrored is never out of date, and whatever has not been shows as an unknown
`grad_fn`.
"""

import math
import weakref
from collections import OrderedDict
from collections.abc import Iterator
from functools import partial, reduce
from operator import or_
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from tapewalk.capture.graph import Node, Position, TorchCall
from tapewalk.capture.sources import Sources
from tapewalk.capture.stack import Stack
from tapewalk.capture.tensors import MAX_NUMBERS, Tensor, TensorMeta, is_same, numbers_of
from tapewalk.capture.views import Window
from tapewalk.engine.values import Value

_ROOM = 2 * MAX_NUMBERS  # for the pass, and for whatever else the program computes beside it
_NUMBERS_A_NODE = 500  # roughly what the records of a node weigh


class Mirror:
    def __init__(self, sources: Sources) -> None:
        self.stack = Stack(sources, self._made)
        self.place = Position(None, None)
        self.in_checkpoint = False
        """A reentrant checkpoint runs with gradients off, but counts as if they were on."""
        self.order = 0
        self._key, self._claim = object(), object()
        self._leaves: Any = WeakIdKeyDictionary()
        self._leaf_count = 0
        self._given: weakref.WeakValueDictionary[int, Node] = weakref.WeakValueDictionary()
        self._recent: dict[int, tuple[weakref.ref[Tensor], weakref.ref[Node]]] = {}
        self._checkpointed: Any = WeakIdKeyDictionary()
        self._held: OrderedDict[int, tuple[weakref.ref[Node], int]] = OrderedDict()
        self._room = _ROOM

    def locate(self) -> Position:
        self.place = self.stack.place(self.order)
        return self.place

    def is_tracked(self, tensor: Tensor) -> bool:
        return bool(tensor.requires_grad or (self.in_checkpoint and tensor in self._checkpointed))

    def leaves(self) -> Iterator[tuple[Tensor, int]]:
        """Each leaf that is still alive, with its bit in `Node.leaves`."""
        return iter(list(self._leaves.items()))

    def bit_of(self, leaf: Tensor) -> int:
        if leaf not in self._leaves:
            self._leaves[leaf] = 1 << self._leaf_count
            self._leaf_count += 1
        return int(self._leaves[leaf])

    def leaves_behind(self, tensor: Tensor) -> int:
        """As `node(tensor).leaves`, but with no copy of its numbers."""
        if tensor.requires_grad and tensor.is_leaf:
            return self.bit_of(tensor)
        node = self._made(tensor)
        return node.leaves if node else 0

    def known(self, tensor: Tensor | None) -> Node | None:
        """Its latest node, if it has one."""
        return self._made(tensor) or self._given.get(id(tensor))

    def graph_behind(self, outputs: list[Tensor]) -> Iterator[tuple[Any, Node]]:
        """Each `grad_fn` of PyTorch's graph, with the node that it is a part of."""
        waiting = [(tensor.grad_fn, self.node(tensor)) for tensor in outputs if tensor.grad_fn]
        seen = set()
        while waiting:
            grad_fn, node = waiting.pop()
            yield grad_fn, node
            for further, result in grad_fn.next_functions:
                if further is not None and further not in seen:
                    seen.add(further)
                    waiting.append((further, self._at(further, result) or node))

    def node(self, tensor: Tensor) -> Node:
        known = self._tagged(tensor)
        if known is None and tensor.grad_fn is None:
            return self._leaf_or_constant(tensor)
        if known and (known.value is None or is_same(known.value, numbers_of(tensor))):
            return known
        if (base := tensor._base) is not None and Window.suits(tensor, base):
            call = TorchCall("view_of", None, (self.node(base), Window.of(tensor, base)))
        elif known:  # written under no_grad or through `.data`, which PyTorch's graph ignores
            call = TorchCall("changed_unseen", None, (known,))
        else:
            return self._unknown(tensor)
        return self.computed(tensor, call)

    def computed(self, tensor: Tensor, call: TorchCall, result: int = 0) -> Node:
        node = self._new(tensor, True)
        node.call, node.result, node.is_view = call, result, tensor._base is not None
        node.leaves = reduce(or_, (input.leaves for input in call.inputs), 0)
        self._tag(tensor, node)
        return node

    def written(self, view: Tensor, base_before: Node) -> None:
        """A write to a view is a write to some elements of its base."""
        base = view._base
        if Window.suits(view, base) and (part := self._tagged(view)):
            window = Window.of(view, base)
            self.computed(base, TorchCall("with_view", None, (base_before, window, part)))

    def is_new(self, tensor: Tensor) -> bool:
        """Whether PyTorch has just put this result in its graph."""
        return tensor.grad_fn is not None and self._tagged(tensor) is None

    def left_checkpoint(self, results: list[Tensor]) -> None:
        for tensor in results:
            if tensor.grad_fn is not None and (node := self._checkpointed.get(tensor)):
                self._tag(tensor, node)
        self._checkpointed.clear()

    def watch(self, call: TorchCall, grad_fn: Any) -> None:
        """Keeps what a `Function`'s backward method really sends, so that it need not run again."""
        call.sent = {}
        targets = [self._at(*edge) for edge in grad_fn.next_functions]
        grad_fn.register_hook(partial(_keep_sent, call, targets))

    def _tag(self, tensor: Tensor, node: Node) -> None:
        if tensor.grad_fn is None:
            self._checkpointed[tensor] = node
        else:
            tensor.grad_fn.metadata.setdefault(self._key, {})[tensor.output_nr] = node
        forget = partial(self._recent.pop, id(tensor))  # it is passed the reference, as a default
        self._recent[id(tensor)] = weakref.ref(tensor, forget), weakref.ref(node)

    def _tagged(self, tensor: Tensor) -> Node | None:
        node: Node | None = self._checkpointed.get(tensor) if self.in_checkpoint else None
        if node or tensor.grad_fn is None:
            return node
        return self._at(tensor.grad_fn, tensor.output_nr)

    def _at(self, grad_fn: Any, result: int) -> Node | None:
        if grad_fn is None:
            return None
        if type(grad_fn).__name__ == "AccumulateGrad":
            return self._leaf_or_constant(grad_fn.variable)
        node: Node | None = grad_fn.metadata.get(self._key, {}).get(result)
        return node

    def _made(self, tensor: Tensor) -> Node | None:
        entry = self._recent.get(id(tensor))
        return entry[1]() if entry else None

    def _leaf_or_constant(self, tensor: Tensor) -> Node:
        node = self._given.get(id(tensor))
        is_current = node and node.value is not None and node.is_tracked == tensor.requires_grad
        if node and is_current and is_same(node.value, numbers_of(tensor)):
            self._held.move_to_end(node.order)
            return node
        node = self._given[id(tensor)] = self._new(tensor, tensor.requires_grad)
        node.tensor = tensor
        node.leaves = self.bit_of(tensor) if tensor.requires_grad else 0
        if not isinstance(tensor, torch.nn.Parameter):
            node.name = self.stack.name_of(tensor)
        return node

    def _unknown(self, tensor: Tensor) -> Node:
        """One node for all that PyTorch's graph holds between the tensor and known nodes."""
        last = tensor.grad_fn
        call = TorchCall(
            last.name().split("::")[-1].rpartition("Backward")[0] or "unseen", None, ()
        )
        call.sent = {}
        inputs: dict[Node, None] = {}
        waiting, seen = [last], {last}
        while waiting:
            grad_fn = waiting.pop()
            if earlier := grad_fn.metadata.get(self._claim):  # its node sends for both of them
                inputs[earlier] = None
                continue
            targets = [self._at(*edge) for edge in grad_fn.next_functions]
            grad_fn.register_hook(partial(_keep_sent, call, targets))
            for (further, _), target in zip(grad_fn.next_functions, targets, strict=True):
                if target:
                    inputs[target] = None
                elif further is not None and further not in seen:
                    seen.add(further)
                    waiting.append(further)
        call.args = call.inputs = list(inputs)
        node = self.computed(tensor, call)
        for grad_fn in seen:
            grad_fn.metadata.setdefault(self._claim, node)
        return node

    def _new(self, tensor: Tensor, is_tracked: bool) -> Node:
        like = TensorMeta.of(tensor)
        size = math.prod(like.shape)
        value: Value = numbers_of(tensor).copy() if size <= MAX_NUMBERS else None
        node = Node(self.order, value, like, self.place, is_tracked)
        self.order += 1
        if value is not None:
            self._hold(node, size + _NUMBERS_A_NODE)
        return node

    def _hold(self, node: Node, size: int) -> None:
        """Only the newest numbers are kept, however much the program computes."""
        self._held[node.order] = weakref.ref(node), size
        self._room -= size
        while self._room < 0:
            _, (oldest, size) = self._held.popitem(last=False)
            self._room += size
            if dropped := oldest():
                dropped.value = None


def _keep_sent(
    call: TorchCall, targets: list[Node | None], sent: tuple[Tensor, ...], _: object
) -> None:
    assert call.sent is not None
    for target, gradient in zip(targets, sent, strict=True):
        if target and gradient is not None:
            call.sent[target] = call.sent.get(target, 0) + numbers_of(gradient)
