"""The student's names for the forward values, and which value a gradient's name points to."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Final

from tapewalk.engine.tape import Record
from tapewalk.ops.array.indexing import index
from tapewalk.runs.assignments import Assignment
from tapewalk.runs.gradient_names import (
    GRADIENT_ATTRIBUTES,
    VALUE_ATTRIBUTES,
    bare,
    hints,
    is_backward_function,
)
from tapewalk.runs.run import Run

_LOSS: Final = re.compile(r"[ljecf]|.*(loss|cost|err|objective|mse|nll|total).*", re.IGNORECASE)
_STEM: Final = re.compile(r"([^\d\[]*)(.*)")


@dataclass(frozen=True)
class Claim:
    """What an assignment's name says of it."""

    of: tuple[int, ...] = ()
    """The forward values whose gradient it may be. A loop gives one name to many."""
    is_sure: bool = False
    """They have exactly that name, where `dw` for `weights` is a guess."""
    top: tuple[int, ...] = ()
    """For a local derivative such as `dpdz`, the values named `p`."""
    is_on_object: bool = False
    """It is the `.grad` beside a `.data`."""


def is_loss_name(name: str) -> bool:
    return bool(_LOSS.fullmatch(bare(name)))


class Names:
    def __init__(self, run: Run, reached: Collection[int], output: int) -> None:
        assert run.log and run.tape
        self._log = log = run.log
        self._output = output
        self._nodes: dict[str, dict[int, None]] = defaultdict(dict)
        self._members: dict[int, dict[Hashable, int]] = defaultdict(dict)
        self._claims: dict[tuple[str, int], Claim | None] = {}
        self.first: dict[int, Assignment] = {}
        """The assignment that gave each value its name."""
        self._arguments: dict[int, list[int]] = defaultdict(list)
        self._returned_by: dict[int, list[int]] = defaultdict(list)
        self._newest = list(accumulate((a.node for a in log.assignments), max))
        self._objects = {a.holder for a in log.assignments if _is_member(a, VALUE_ATTRIBUTES)}
        self._objects &= {a.holder for a in log.assignments if _is_member(a, GRADIENT_ATTRIBUTES)}
        for assignment in log.assignments:
            if assignment.node in reached:
                self._enter(assignment)
        self.has_engine = bool(self._objects)
        # An object's arrays become inputs after the assignments that made them.
        for node in reached:
            if (name := run.origins[node].name) and not run.tape.records[node].op:
                self._nodes[bare(name)][node] = None
        for node, (whole, place) in _elements(run.tape.records, reached).items():
            for name in [name for name, nodes in self._nodes.items() if whole in nodes]:
                self._nodes[name + place][node] = None

    def _enter(self, assignment: Assignment) -> None:
        node = assignment.node
        if assignment.kind == "return":
            self._returned_by[node].append(assignment.call)
            return
        if assignment.kind == "argument":
            self._arguments[assignment.call].append(node)
        self._nodes[bare(assignment.name)][node] = None
        self._members[assignment.holder].setdefault(assignment.key, node)
        earlier = self.first.get(node)
        if earlier is None or (earlier.call and not assignment.call and not hints(assignment.name)):
            self.first[node] = assignment

    def claim(self, assignment: Assignment) -> Claim | None:
        """None if nothing in the name speaks of a gradient."""
        if assignment.kind == "return":
            function = self._log.calls[assignment.call].function
            return Claim() if is_backward_function(function) else None
        members = self._members.get(assignment.holder, {})
        if _is_member(assignment, GRADIENT_ATTRIBUTES):
            for key in VALUE_ATTRIBUTES:
                if key in members:
                    return Claim((members[key],), is_sure=True, is_on_object=True)
            if len(members) == 1 and assignment.key == "grad":
                return Claim(tuple(members.values()), is_on_object=True)
        place = assignment.name, assignment.holder if members and "." in assignment.name else -1
        if place not in self._claims:
            self._claims[place] = self._by_name(assignment.name, members)
        return self._claims[place]

    def is_foreign(self, assignment: Assignment) -> bool:
        """Whether it belongs to an engine's object that is no part of this forward pass."""
        return assignment.holder in self._objects and assignment.holder not in self._members

    def taken_by_twin(self, results: Collection[int]) -> tuple[int, ...]:
        """The arguments of the forward calls that returned one of `results`."""
        calls = (call for node in results for call in self._returned_by.get(node, ()))
        taken = (node for call in calls for node in self._arguments[call] if node not in results)
        return tuple(dict.fromkeys(taken))

    def as_claimed(self, node: int, gradient: str) -> str:
        """Of a value's names, the one that this gradient's name points to."""
        found = (hint.of for hint in hints(gradient) if node in self._nodes.get(hint.of, ()))
        return next(found, None) or (
            self.first[node].name if node in self.first else bare(gradient)
        )

    def first_use(self, nodes: Iterable[int]) -> int:
        """The position in the log by which the earliest of these nodes had been made."""
        return bisect_left(self._newest, min(nodes, default=0))

    def made_in(self, node: int) -> int:
        """The innermost call that made it."""
        calls = enumerate(self._log.calls)
        return max((index for index, call in calls if call.first <= node < call.end), default=0)

    def _by_name(self, name: str, siblings: dict[Hashable, int]) -> Claim | None:
        readings = hints(name)
        for is_sure in (True, False):
            for hint in readings:
                of = self._named(hint.of) if is_sure else tuple(self._named_like(hint.of))
                if not of:
                    continue
                if "." in name and hint.of in siblings:
                    of = (siblings[hint.of],)
                top = self._named(hint.top) if hint.top else ()
                if top and self._output not in top:
                    return Claim(of, is_sure, top)
                if top or not hint.top or is_loss_name(hint.top):
                    return Claim(of, is_sure)
        speaks = any(not hint.of or hint.top for hint in readings)
        return Claim() if speaks or (readings and bare(name).startswith("d")) else None

    def _named(self, name: str) -> tuple[int, ...]:
        if name in self._nodes:
            return tuple(self._nodes[name])
        alike = (nodes for other, nodes in self._nodes.items() if _plain(other) == _plain(name))
        return tuple(node for nodes in alike for node in nodes)

    def _named_like(self, name: str) -> Iterator[int]:
        """`w` may be short for `weights`, and `h` for one of `hs`."""
        short, rest = _stem(name)
        for other, nodes in self._nodes.items() if short else ():
            long, its_rest = _stem(other)
            if long.startswith(short) and (rest == its_rest or (not rest and "[" in its_rest)):
                yield from nodes


def _elements(records: Sequence[Record], reached: Collection[int]) -> dict[int, tuple[int, str]]:
    """The nodes such as `w[1][0]` that are an element's only use, each with its array and index.
    The gradient of such a node is the element's."""
    places: dict[int, tuple[int, str]] = {}
    used_whole: set[int] = set()
    for node in sorted(reached):
        op, inputs, key = records[node].op, records[node].inputs, records[node].params.get("key")
        if op is index and key and all(type(i) is int for i in key):
            whole, outer = places.get(inputs[0], (inputs[0], ""))
            places[node] = whole, outer + "".join(f"[{i}]" for i in key)
        else:
            used_whole.update(
                places[x][0] if x in places else x for x in inputs if records[x].value.shape
            )
    uses = Counter(places.values())
    return {
        node: place
        for node, place in places.items()
        if uses[place] == 1 and place[0] not in used_whole and not records[node].value.shape
    }


def _is_member(assignment: Assignment, keys: Collection[str]) -> bool:
    return assignment.key in keys and "." in assignment.name


def _plain(name: str) -> str:
    return name.lower().replace("_", "")


def _stem(name: str) -> tuple[str, str]:
    found = _STEM.fullmatch(_plain(name))
    assert found
    return found[1], found[2]
