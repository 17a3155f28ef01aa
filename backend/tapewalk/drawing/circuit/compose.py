"""Chooses the operators, leaves and wires that stand for a tape.

A literal is part of its operator. A leaf with one use hangs under that operator, where it costs
no column, and a far use of any value starts at a copy that hangs there too.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tapewalk.drawing.folds import Fold, Part
from tapewalk.drawing.scene import Arrow, Edge, Scene, SceneBox
from tapewalk.drawing.structure import Vertex

MOST_FULL_LEAVES = 2
_MOST_HANGING = 6
_MOST_INPUTS_NAMED = 20
_MOST_OUTLETS = 2
_MOST_RANKS_FROM_A_LEAF, _MOST_RANKS_CROSSED = 3, 12
_MOST_WIRES_IN = 6
_MOST_PARALLEL_WIRES = 3

Uses = dict[int, list[Edge]]
"""Edges, by the node that they come from."""


@dataclass
class Circuit(Scene):
    hosts: dict[int, int] = field(default_factory=dict)
    """For each outlet and each hanging box, the operator whose cell it is in."""
    operators: int = 0
    """So many of the first boxes are operations and shut folds."""
    unused: Sequence[int] = ()
    """The leaves that nothing uses."""

    def add(self, box: SceneBox, rank: int, host: int | None = None) -> int:
        if host is not None:
            self.hosts[len(self.boxes)] = host
        self.boxes.append(box)
        self.ranks.append(rank)
        return len(self.boxes) - 1

    def join(self, source: int, target: int, edges: Sequence[Edge]) -> None:
        is_plain = self.boxes[target].kind == "node" and self.boxes[source].kind != "several"
        if is_plain and source not in self.hosts and len(edges) <= _MOST_PARALLEL_WIRES:
            self.arrows += (Arrow(source, target, (edge,)) for edge in edges)
        else:
            self.arrows.append(Arrow(source, target, tuple(sorted(edges))))

    def labelled(self) -> list[bool]:
        """For each wire, whether it is one branch of a number. Any other needs no label, since it
        carries the whole gradient, or an array."""
        sources = [self.source_of(arrow) for arrow in self.arrows]
        wires = Counter(map(id, sources))
        return [
            source is not None
            and source.requires_grad
            and not source.shape
            and wires[id(source)] > 1
            for source in sources
        ]


class _Outside(NamedTuple):
    """An operation or a shut fold, as the rest of the tape sees it."""

    members: tuple[int, ...]
    uses: Uses
    results: list[int]


class Composer:
    """Composes one tape again and again, as its folds are tried open and shut."""

    def __init__(self, vertices: Sequence[Vertex], output: int | None) -> None:
        self.vertices, self.output = vertices, output
        self.last_use = {used: node for node, v in enumerate(vertices) for used in v.inputs}
        self.unused = [
            node for node, v in enumerate(vertices) if not v.inputs and node not in self.last_use
        ]
        self.has_many_inputs = sum(v.op == "input" for v in vertices) > _MOST_INPUTS_NAMED
        self._outsides: dict[Part, _Outside] = {}

    def compose(self, root: Fold) -> Circuit:
        circuit = Circuit(self.vertices, self.output, unused=self.unused)
        outsides = []
        for part, frame in circuit.parts_in_view(root):
            fold = part if isinstance(part, Fold) else None
            if isinstance(part, Fold) or self.vertices[part].inputs:
                outsides.append(outside := self._outside(part))
                circuit.boxes.append(
                    SceneBox("fold" if fold else "node", outside.members, frame, fold)
                )
        circuit.operators = len(outsides)
        maker = {node: box for box, outside in enumerate(outsides) for node in outside.results}
        circuit.rank(
            (maker[used], box) for box, o in enumerate(outsides) for used in o.uses if used in maker
        )
        wired, far = self._sort_uses(circuit, outsides, maker)
        self._add_sources(circuit, outsides, maker, wired, far)
        self._add_unused(circuit)
        return circuit

    def _outside(self, part: Part) -> _Outside:
        if part not in self._outsides:
            first, last = (part.first, part.last) if isinstance(part, Fold) else (part, part)
            nodes = range(first, last + 1)
            inside = {node for node in nodes if self._stays_inside(node)}
            uses = self._uses(nodes, inside)
            if all(self.vertices[used].op == "input" for used in uses):
                # Only weights go in, so its data must be a constant that was given no name.
                data = (n for n in nodes if n in inside and self._is_data(n))
                inside.discard(next(data, -1))
                uses = self._uses(nodes, inside)
            operations = [node for node in nodes if self.vertices[node].inputs]
            results = [n for n in operations if self.last_use.get(n, n) > last or n == self.output]
            # The last is the one on the main wire.
            results = sorted(results, key=lambda node: node == self.output) or operations[-1:]
            members = (*sorted(inside - {results[-1]}), results[-1])
            self._outsides[part] = _Outside(members, uses, results)
        return self._outsides[part]

    def _uses(self, nodes: range, inside: set[int]) -> Uses:
        """The edges from outside. A literal joins those `inside` instead."""
        uses: Uses = defaultdict(list)
        for node in nodes:
            for operand, used in enumerate(self.vertices[node].inputs):
                if self.vertices[used].literal:
                    inside.add(used)
                elif used not in inside:
                    uses[used].append((node, operand))
        return dict(uses)

    def _is_data(self, node: int) -> bool:
        vertex = self.vertices[node]
        return bool(vertex.shape) and not vertex.inputs and node in self.last_use

    def _stays_inside(self, node: int) -> bool:
        vertex = self.vertices[node]
        return bool(vertex.inputs) or (vertex.op == "const" and not vertex.is_named)

    def _sort_uses(
        self, circuit: Circuit, outsides: list[_Outside], maker: dict[int, int]
    ) -> tuple[list[Uses], list[Uses]]:
        """For each operator, what it gets by a wire from the source itself, and what by a copy."""
        ranks = circuit.ranks
        first_rank: dict[int, int] = {}
        for box, outside in enumerate(outsides):
            for used in outside.uses:
                first_rank[used] = min(first_rank.get(used, ranks[box]), ranks[box])
        wired: list[Uses] = [{} for _ in outsides]
        far: list[Uses] = [{} for _ in outsides]
        for box, outside in enumerate(outsides):
            is_crowded = len({maker[u] for u in outside.uses if u in maker}) > _MOST_WIRES_IN
            for used, edges in outside.uses.items():
                if used in maker:
                    most = 1 if is_crowded else _MOST_RANKS_CROSSED
                    is_far = ranks[box] - ranks[maker[used]] > most
                else:
                    # A weight that each round uses is clearer beside each round.
                    is_shared = circuit.boxes[box].fold or circuit.boxes[box].frame is not None
                    most = 1 if is_shared else _MOST_RANKS_FROM_A_LEAF
                    is_far = ranks[box] - first_rank[used] + 1 > most
                (far if is_far else wired)[box][used] = edges
        return wired, far

    def _add_sources(
        self,
        circuit: Circuit,
        outsides: list[_Outside],
        maker: dict[int, int],
        wired: list[Uses],
        far: list[Uses],
    ) -> None:
        users = Counter(used for uses in wired for used in uses)
        crowd = Counter(circuit.ranks)
        source: dict[int, int] = {}
        for box, outside in enumerate(outsides):
            source |= self._add_outlets(circuit, box, outside.results)
        for box in sorted(range(len(outsides)), key=circuit.ranks.__getitem__):
            rank = circuit.ranks[box]
            own = [used for used in wired[box] if used not in maker and users[used] == 1]
            hanging = self._hanging(own, len(wired[box]), is_alone=crowd[rank] == 1)
            self._hang(circuit, box, {leaf: wired[box].pop(leaf) for leaf in hanging}, far[box])
            by_source: Uses = defaultdict(list)
            for used, edges in wired[box].items():
                if used not in source:
                    source[used] = circuit.add(SceneBox("node", (used,)), rank - 1)
                by_source[source[used]] += edges
            for start, edges in by_source.items():
                circuit.join(start, box, edges)

    def _add_outlets(self, circuit: Circuit, box: int, results: list[int]) -> dict[int, int]:
        """Returns the box that each result leaves from."""
        *others, main = results
        source = {main: box}
        if len(others) > _MOST_OUTLETS:
            several = circuit.add(SceneBox("several", tuple(others)), circuit.ranks[box], box)
            return source | dict.fromkeys(others, several)
        for node in others:
            source[node] = circuit.add(SceneBox("outlet", (node,)), circuit.ranks[box], box)
        return source

    def _hanging(self, own: list[int], sources: int, is_alone: bool) -> list[int]:
        """Of the leaves that only this operator uses, those that go under it and not before it."""
        is_first = len(own) == sources
        are_first_numbers = is_first and not any(self.vertices[leaf].shape for leaf in own)
        if len(own) <= MOST_FULL_LEAVES and (are_first_numbers or not is_alone):
            return []
        if is_first and own:
            data = min(own, key=lambda leaf: self.vertices[leaf].requires_grad)
            if not (self.has_many_inputs and self.vertices[data].requires_grad):
                return [leaf for leaf in own if leaf != data]
        return own

    def _hang(self, circuit: Circuit, box: int, leaves: Uses, copies: Uses) -> None:
        # Of a large model, a shut fold only counts its weights.
        room = 1 if self.has_many_inputs and circuit.boxes[box].fold else _MOST_HANGING
        for uses in (leaves, copies):
            hung = [
                (SceneBox("node" if uses is leaves else "copy", (n,)), e) for n, e in uses.items()
            ]
            if len(uses) > max(room, 1):
                every_edge = [edge for edges in uses.values() for edge in edges]
                hung = [(SceneBox("several", tuple(sorted(uses))), every_edge)]
            room -= len(hung)
            for hanging, edges in hung:
                circuit.join(circuit.add(hanging, circuit.ranks[box], box), box, edges)

    def _add_unused(self, circuit: Circuit) -> None:
        rank = min(circuit.ranks, default=0)
        if len(self.unused) > MOST_FULL_LEAVES + 1:
            circuit.add(SceneBox("several", tuple(self.unused)), rank)
            return
        for leaf in self.unused:
            circuit.add(SceneBox("node", (leaf,)), rank)
