"""Writes one pass on a tape: our operations, holding PyTorch's own values."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np

from tapewalk.capture import layers
from tapewalk.capture.foreign import Foreign, foreign
from tapewalk.capture.functional import DRAWING
from tapewalk.capture.graph import Call, Node, Place, Scope, ancestors, replaced
from tapewalk.capture.passes import DERIVATIVE, Pass
from tapewalk.capture.recipes import RECIPES, RESHAPING, STRETCHING, xp
from tapewalk.capture.tensors import is_same
from tapewalk.engine.backward import backward
from tapewalk.engine.basics import add_up
from tapewalk.engine.tape import Record, Tape, Taped
from tapewalk.engine.values import Value, as_value, concrete, ones_like, zeros_like


@dataclass(slots=True)
class Entry:
    """What is known of a record beside its numbers."""

    place: Place
    name: str | None = None
    derivative: int = 0


class Transcript:
    """Use it inside `with tape:`."""

    def __init__(self, tape: Tape, source: Pass) -> None:
        self.tape, self.source = tape, source
        self.entries: list[Entry] = []
        self.ids: dict[Node, int] = {}
        self._leaves: dict[int, list[Node]] = {}
        self._foreign: dict[Call, Foreign] = {}
        self._derivatives: dict[Call, tuple[Place, int, list[Value]]] = {}
        self._is_first_order = not any(n.call and n.call.name == DERIVATIVE for n in source.values)

    def write(self) -> None:
        """The program's own variables come first, and a parameter just before its first use."""
        nodes, is_variable = self.source.values, self.source.names.is_variable
        for node in nodes:
            if node.call is None and is_variable(node.tensor):
                self._box(node, Place(node.place.site, None))
        for node in nodes:
            if node.call:
                self._compute(node, node.call)
        for node in nodes:
            self._box(node, Place(None, None))

    def output(self) -> tuple[int, Value]:
        """The node that the pass starts from, and its seed. Several outputs are added up."""
        source = self.source
        outputs = [self.tape.box(self.ids[node]) for node in source.outputs]
        seeds: list[Value] = [seed and as_value(source.values[seed][()]) for seed in source.seeds]
        if len(outputs) == 1:
            return outputs[0].id, ones_like(outputs[0]) if seeds[0] is None else seeds[0]
        pairs = zip(outputs, seeds, strict=True)
        total = add_up(y if seed is None else xp.sum(y * seed) for y, seed in pairs)
        self._fill(Place(source.place.site, None))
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

    def _box(self, node: Node, place: Place) -> Taped:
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

    def _compute(self, node: Node, call: Call) -> None:
        inputs = [self._box(input, node.place) for input in call.inputs]
        value, first = as_value(self.source.values[node][()]), len(self.tape.records)
        place, order = node.place, 0
        if call.name == DERIVATIVE and call.function is None:
            place, order, gradients = self._derivative(node, call)
            result = gradients[node.result]
            is_fresh = self.tape.owns(result) and self.entries[result.id].derivative == order
            result = result if is_fresh else layers.copy(self._on_tape(result))
        else:
            if (result := self._by_recipe(node, call, value)) is None:
                result = self._by_pytorch(node, call, inputs)
            result = result if result.id >= first else layers.copy(result)
            self.tape.records[result.id].value = value
        self._fill(place, order)
        self.ids[node] = result.id
        self.entries[result.id].name = node.name

    def _by_recipe(self, node: Node, call: Call, theirs: Value) -> Taped | None:
        recipe = None if call.is_users or call.sent is not None else _recipe_for(node, call)
        if recipe is None:
            return None
        first = len(self.tape.records)
        args, kwargs = replaced((call.args, call.kwargs), Node, self._argument)
        if call.name in DRAWING:
            args = (call.inputs[0].like, *args)
        try:
            with call.setting.restored() if call.setting else nullcontext():
                result = recipe(*args, **kwargs)
            result = result if self.tape.owns(result) else result(node.result)
            is_right = _is_close(result.value, theirs, node) or call.name == "changed_unseen"
        except Exception:  # some way of calling it that the recipe does not know
            is_right = False
        if not is_right:
            del self.tape.records[first:]
            return None
        self._fill(node.place)
        for record in self.tape.records[first:]:
            if record.op is layers.dropout:
                self.entries[record.inputs[1]].name = "mask"
        return result  # type: ignore[no-any-return]

    def _argument(self, node: Node) -> Value:
        if node.like.is_continuous:
            return self.tape.box(self.ids[node])
        value = self.source.values[node]
        return value if value.shape else value.item()

    def _by_pytorch(self, node: Node, call: Call, inputs: list[Taped]) -> Taped:
        if call not in self._foreign:
            # What PyTorch was seen to send holds for one seed, and cannot be differentiated again.
            trusted = self._is_first_order or call.function is None
            self._foreign[call] = foreign(call, self.source.sent.get(call) if trusted else None)
        op = self._foreign[call].op(node.result, node.like)
        live = tuple(i for i, x in enumerate(inputs) if self.tape.records[x.id].requires_grad)
        self.tape.records.append(Record(op, tuple(x.id for x in inputs), {}, None, live, True))
        return self.tape.box(len(self.tape.records) - 1)

    def _derivative(self, node: Node, call: Call) -> tuple[Place, int, list[Value]]:
        """`autograd.grad(…, create_graph=True)` is our own backward pass, written on the tape."""
        if call not in self._derivatives:
            outputs, seeds, inputs = replaced(call.args, Node, lambda x: self.tape.box(self.ids[x]))
            only = [x.id for x in inputs]
            passes = [
                backward(self.tape, y.id, self._seed(y, seed), only=only, record=True)
                for y, seed in zip(outputs, seeds, strict=True)
            ]
            parts = [[each[x.id] for each in passes if x.id in each] for x in inputs]
            gradients = [
                add_up(terms) if terms else zeros_like(x)
                for terms, x in zip(parts, inputs, strict=True)
            ]
            site, around = node.place
            place = Place(site, Scope("derivative", DERIVATIVE, around, site))
            behind = ancestors(call.args[0])
            order = 1 + max(self.entries[self.ids[x]].derivative for x in behind)
            self._derivatives[call] = place, order, gradients
            self._fill(place, order)
        return self._derivatives[call]

    def _seed(self, output: Taped, seed: Taped | None) -> Taped:
        return self._on_tape(ones_like(output) if seed is None else seed)

    def _on_tape(self, value: Value) -> Taped:
        return value if self.tape.owns(value) else self.tape.leaf(concrete(value))

    def _fill(self, place: Place, derivative: int = 0) -> None:
        missing = len(self.tape.records) - len(self.entries)
        self.entries += [Entry(place, None, derivative) for _ in range(missing)]


def _recipe_for(node: Node, call: Call) -> Callable[..., Value] | None:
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
