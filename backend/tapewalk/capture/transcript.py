"""Writes one pass on a tape: our operations, holding PyTorch's own values."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from tapewalk.capture import functional, layers, recurrent  # noqa: F401  (they add recipes)
from tapewalk.capture.foreign import Foreign, foreign
from tapewalk.capture.graph import CallScope, Node, Position, TorchCall, ancestors, replaced
from tapewalk.capture.passes import DERIVATIVE, Pass
from tapewalk.capture.recipes import RECIPES, RESHAPING, SCRIBED, STRETCHING, xp
from tapewalk.capture.tensors import TensorMeta, is_same
from tapewalk.engine.backward import backward
from tapewalk.engine.basics import add_up
from tapewalk.engine.tape import Record, Tape, Taped
from tapewalk.engine.values import Value, as_value, concrete, ones_like, zeros_like


@dataclass(slots=True)
class Entry:
    """What is known of a record beside its numbers."""

    place: Position
    name: str | None = None
    derivative: int = 0


class Transcript:
    """Use it inside `with tape:`."""

    def __init__(self, tape: Tape, source: Pass) -> None:
        self.tape, self.source = tape, source
        self.entries: list[Entry] = []
        self.ids: dict[Node, int] = {}
        self._leaves: dict[int, list[Node]] = {}
        self._foreign: dict[TorchCall, Foreign] = {}
        self._firsts: dict[TorchCall, int] = {}
        self._made: dict[TorchCall, Any] = {}
        """What a call's first result has left for its others."""
        self._node: Node
        self._place = source.place
        self._is_first_order = not any(n.call and n.call.name == DERIVATIVE for n in source.values)

    def write(self) -> None:
        """The program's own variables come first, and a parameter just before its first use."""
        nodes, is_variable = self.source.values, self.source.names.is_variable
        for node in nodes:
            if node.call is None and is_variable(node.tensor):
                self._box(node, Position(node.place.site, None))
        for node in nodes:
            if node.call:
                self._compute(node, node.call)
        for node in nodes:
            self._box(node, Position(None, None))

    def output(self) -> tuple[int, Value]:
        """The node that the pass starts from, and its seed. Several outputs are added up."""
        source = self.source
        outputs = [self.tape.box(self.ids[node]) for node in source.outputs]
        seeds: list[Value] = [seed and as_value(source.values[seed][()]) for seed in source.seeds]
        if len(outputs) == 1:
            return outputs[0].id, ones_like(outputs[0]) if seeds[0] is None else seeds[0]
        pairs = zip(outputs, seeds, strict=True)
        total = add_up(y if seed is None else xp.sum(y * seed) for y, seed in pairs)
        self._place = Position(source.place.site, None)
        self._fill()
        return total.id, ones_like(total)

    def prune(self, roots: Sequence[int]) -> dict[int, int]:
        """Drops what `roots` are not computed from. Gives each remaining node's new id."""
        records, kept = self.tape.records, set(roots)
        for id in reversed(range(len(records))):
            if id in kept:
                kept.update(records[id].inputs)
        ids = {old: new for new, old in enumerate(sorted(kept))}
        records[:] = [
            replace(records[id], inputs=tuple(ids[input] for input in records[id].inputs))
            for id in ids
        ]
        self.entries = [self.entries[id] for id in ids]
        self.ids = {node: ids[id] for node, id in self.ids.items() if id in ids}
        return ids

    def unique_names(self) -> list[str | None]:
        """`h`, then `h#2`. Inputs choose first."""
        records, uses = self.tape.records, Counter[str]()
        names: list[str | None] = [None] * len(records)
        for id in sorted(range(len(records)), key=lambda id: not _is_input(records[id])):
            if name := self.entries[id].name:
                uses[name] += 1
                names[id] = name if uses[name] == 1 else f"{name}#{uses[name]}"
        return names

    def _box(self, node: Node, place: Position) -> Taped:
        if node not in self.ids:
            value, twins = self.source.values[node], self._leaves.setdefault(id(node.tensor), [])
            for twin in twins:  # it was copied again, having been dropped or changed meanwhile
                if twin.is_tracked == node.is_tracked and is_same(self.source.values[twin], value):
                    self.ids[node] = self.ids[twin]
                    return self.tape.box(self.ids[node])
            twins.append(node)
            self.ids[node] = self.tape.leaf(value[()], node.is_tracked).id
            self.entries.append(Entry(place, self.source.names.of(node.tensor, node.name)))
        return self.tape.box(self.ids[node])

    def _compute(self, node: Node, call: TorchCall) -> None:
        inputs = [self._box(input, node.place) for input in call.inputs]
        value = as_value(self.source.values[node][()])
        self._node, self._place = node, node.place
        first = self._firsts.setdefault(call, len(self.tape.records))
        if call.name == DERIVATIVE and call.function is None:
            result = self._derivative(call)[node.result]
            value = result.value
        else:
            ours = self._by_recipe(node, call, value)
            result = self._by_pytorch(node, call, inputs) if ours is None else ours
        if result.id < first:  # the call changed nothing, but its result is a tensor of its own
            result = layers.copy(result)
        self._fill()
        self.ids[node], self.tape.records[result.id].value = result.id, value
        self.entries[result.id].name = node.name or self.entries[result.id].name

    def _by_recipe(self, node: Node, call: TorchCall, theirs: Value) -> Taped | None:
        recipe = None if call.is_users or call.sent is not None else _recipe_for(node, call)
        if recipe is None:
            return None
        first = len(self.tape.records)
        try:
            if (made := self._made.get(call)) is None:
                args, kwargs = replaced((call.args, call.kwargs), Node, self._argument)
                with call.setting.restored() if call.setting else nullcontext():
                    made = recipe(*[self] * (call.name in SCRIBED), *args, **kwargs)
            result: Taped = made if self.tape.owns(made) else made(node.result)
            if call.name == layers.changed_unseen.name or _is_close(result.value, theirs, node):
                self._made[call] = made
                return result
        except Exception:  # some way of calling it that the recipe does not know
            pass
        del self.tape.records[first:], self.entries[first:]
        return None

    # As the `Labeller` of a recipe

    def named(self, name: str, value: Value) -> Value:
        box = self._on_tape(value)
        self._fill()
        self.entries[box.id].name = name
        return box

    @contextmanager
    def inside(self, kind: Literal["loop", "round", "derivative"], label: str) -> Iterator[None]:
        self._fill()
        site, around = outside = self._place
        self._place = Position(site, CallScope(kind, label, around, site))
        try:
            yield
            self._fill()
        finally:
            self._place = outside

    def like(self, value: Value) -> TensorMeta:
        assert self._node.call
        given = (x.like for x in self._node.call.inputs if self.ids[x] == value.id)
        return next(given, self._node.like._replace(shape=value.shape, strides=None))

    def _argument(self, node: Node) -> Value:
        if node.like.is_continuous:
            return self.tape.box(self.ids[node])
        value = self.source.values[node]
        return value if value.shape else value.item()

    def _by_pytorch(self, node: Node, call: TorchCall, inputs: list[Taped]) -> Taped:
        if call not in self._foreign:
            # What PyTorch was seen to send holds for one seed, and cannot be differentiated again.
            trusted = self._is_first_order or call.function is None
            self._foreign[call] = foreign(call, self.source.sent.get(call) if trusted else None)
        op = self._foreign[call].op(node.result, node.like)
        live = tuple(i for i, x in enumerate(inputs) if self.tape.records[x.id].requires_grad)
        self.tape.records.append(Record(op, tuple(x.id for x in inputs), {}, None, live, True))
        return self.tape.box(len(self.tape.records) - 1)

    def _derivative(self, call: TorchCall) -> list[Taped]:
        """`autograd.grad(…, create_graph=True)` is our own backward pass, written on the tape."""
        if call not in self._made:
            outputs, seeds, inputs = replaced(call.args, Node, lambda x: self.tape.box(self.ids[x]))
            first, only = len(self.entries), [x.id for x in inputs]
            with self.inside("derivative", DERIVATIVE):
                passes = [
                    backward(self.tape, y.id, self._seed(y, seed), only=only, record=True)
                    for y, seed in zip(outputs, seeds, strict=True)
                ]
                parts = ([each[x.id] for each in passes if x.id in each] for x in inputs)
                self._made[call] = [
                    self._on_tape(add_up(terms) if terms else zeros_like(x))
                    for terms, x in zip(parts, inputs, strict=True)
                ]
            order = 1 + max(self.entries[self.ids[x]].derivative for x in ancestors(call.args[0]))
            for entry in self.entries[first:]:
                entry.derivative = order
        gradients: list[Taped] = self._made[call]
        return gradients

    def _seed(self, output: Taped, seed: Taped | None) -> Taped:
        return self._on_tape(ones_like(output) if seed is None else seed)

    def _on_tape(self, value: Value) -> Taped:
        return value if self.tape.owns(value) else self.tape.leaf(concrete(value))

    def _fill(self) -> None:
        """The records that have no entry yet were made at the present place."""
        missing = len(self.tape.records) - len(self.entries)
        self.entries += [Entry(self._place) for _ in range(missing)]


def _recipe_for(node: Node, call: TorchCall) -> Callable[..., Value] | None:
    if call.name in RESHAPING:
        return lambda x, *_, **__: xp.reshape(x, node.like.shape)
    if call.name in STRETCHING:
        return lambda x, *_, **__: xp.broadcast_to(x, node.like.shape)
    return RECIPES.get(call.name)


def _is_close(ours: Value, theirs: Value, node: Node) -> bool:
    """Whether they are the same function's values, whatever PyTorch's precision did to its own."""
    if ours.shape != theirs.shape or ours.dtype != theirs.dtype:
        return False
    assert node.call
    epsilon = max(x.like.epsilon for x in (node, *node.call.inputs))
    error = np.abs(ours - theirs)
    if not np.isfinite(error).all():
        if np.any(np.isnan(ours) & np.isfinite(theirs)):
            return False
        is_finite = np.isfinite(error)
        error, theirs = np.where(is_finite, error, 0), np.where(is_finite, theirs, 0)
    allowed = math.sqrt(epsilon) * np.abs(theirs).max(initial=0) + 8 * epsilon
    return bool(error.max(initial=0) <= allowed)


def _is_input(record: Record) -> bool:
    return record.op is None and record.requires_grad
