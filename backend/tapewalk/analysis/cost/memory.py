"""What is alive at each step, if every array is freed after its last use."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from tapewalk.engine.values import Value
from tapewalk.explain.named_nodes import NamedNodes
from tapewalk.explain.saved import indices_in
from tapewalk.ops.array import RESHAPING
from tapewalk.runs.schedule import PassStep
from tapewalk.schema.cost import Saved

_BYTES_A_NUMBER = 8
# These are the same numbers seen in another way, and take no memory of their own.
_VIEWS = RESHAPING | {"stop_gradient"}


@dataclass(eq=False)
class _Array:
    node: int
    bytes: int
    first: int
    last: int
    """The steps at which it is made, and last used."""
    is_indices: bool = False


class Memory:
    def __init__(self, named: NamedNodes, steps: Sequence[PassStep]) -> None:
        self._named = named
        self._arrays: list[_Array] = []
        self._values: dict[int, _Array] = {}  # the newest, where a node is computed again
        self._gradients: dict[int, _Array] = {}
        self._constants: dict[Hashable, _Array] = {}
        self._indices: dict[Hashable, _Array] = {}
        for time, step in enumerate(steps):
            self._take(time, step)
        for node, gradient in self._gradients.items():
            if named.records[node].op is None:  # an input's gradient is what the pass is for
                gradient.last = len(steps) - 1

        changes = [0] * (len(steps) + 1)
        for array in self._arrays:
            changes[array.first] += array.bytes
            changes[array.last + 1] -= array.bytes
        self.live_bytes = list(accumulate(changes[:-1]))
        seed = len(named.records)
        self.saved = [self._saved(a) for a in self._arrays if a.first < seed < a.last]
        self.saved_bytes = sum(saved["bytes"] for saved in self.saved)

    def _take(self, time: int, step: PassStep) -> None:
        named, node, record = self._named, step.node, self._named.records[step.node]
        needed = named.needs(step)
        for value in needed:
            self._values[value].last = time
        if step.kind == "seed":
            self._gradients[node] = self._new(node, named.run.seed, time)
            return
        for indices in indices_in(record.params):
            if id(indices) not in self._indices:
                self._indices[id(indices)] = self._new(node, indices, time, is_indices=True)
            self._indices[id(indices)].last = time
        if step.flow:
            self._gradients[node].last = time
            target = step.flow.edge.target
            # A second contribution lives just long enough to be added to the first.
            contribution = self._new(target, step.flow.contribution, time)
            self._gradients.setdefault(target, contribution).last = time
        elif needed and record.op and record.op.name in _VIEWS and record.op.family != "custom":
            self._values[node] = self._values[needed[0]]
        elif record.op is None and not record.requires_grad and named.values[node].shape:
            # A constant can be a new leaf at each of its uses.
            value = named.values[node]
            place = value.ctypes.data, value.size
            if place not in self._constants:
                self._constants[place] = self._new(node, value, time)
            self._values[node] = self._constants[place]
        elif node not in named.literals:
            self._values[node] = self._new(node, named.values[node], time)

    def _new(self, node: int, value: Value, time: int, is_indices: bool = False) -> _Array:
        numbers = value.size * (2 if value.dtype.kind == "c" else 1)
        self._arrays.append(_Array(node, _BYTES_A_NUMBER * numbers, time, time, is_indices))
        return self._arrays[-1]

    def _saved(self, array: _Array) -> Saved:
        saved: Saved = {
            "node": array.node,
            "name": self._named.ids[array.node],
            "bytes": array.bytes,
        }
        if array.is_indices:
            saved["indices"] = True
        return saved
