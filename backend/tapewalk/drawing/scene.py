"""Chooses the boxes, arrows and frames that stand for a tape.

Long arrows are what makes Graphviz slow and a picture tangled. So past a few dozen nodes, an
arrow from far away or from a much-used leaf starts instead at a copy of its source, close by.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Literal

from tapewalk.drawing.folds import Fold
from tapewalk.drawing.structure import Vertex

_MOST_EXACT_NODES = 40
_MOST_EXACT_ARROWS = 120
_MOST_LEAF_USES = 3
_MOST_RANKS_CROSSED, _MOST_RANKS_BETWEEN_FOLDS = 8, 3
_MOST_PARALLEL_ARROWS = 3
_MOST_COPIES_A_BOX = 6
_DEEPEST_FRAME = 6

Edge = tuple[int, int]
"""An edge of the tape: a node, and which of its operands."""


@dataclass(frozen=True)
class Box:
    kind: Literal["node", "copy", "fold", "several"]
    """`several` stands for the far-off inputs of one box, if it is a fold or they are many."""
    members: tuple[int, ...]
    """The nodes that it stands for. It shows the numbers of the last."""
    frame: int | None
    fold: Fold | None = None


@dataclass(frozen=True)
class Arrow:
    source: int
    target: int
    edges: tuple[Edge, ...]


@dataclass(frozen=True)
class Frame:
    """An outline around a recorded backward pass, or around an open fold of a long tape."""

    fold: Fold
    parent: int | None
    depth: int


@dataclass
class Scene:
    vertices: Sequence[Vertex]
    output: int | None
    boxes: list[Box] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    ranks: list[int] = field(default_factory=list)
    """A column for each box, to the right of those that it uses."""
    bands: list[int] = field(default_factory=list)
    """For each box, how many times a frame's side has been passed. Bands share no column."""


def compose(
    vertices: Sequence[Vertex], output: int | None, root: Fold, pinned: frozenset[int]
) -> Scene:
    scene = Scene(vertices, output)
    _add_boxes(scene, root, pinned)
    links = _links(scene)
    sides = (a.frame != b.frame for a, b in pairwise(scene.boxes))
    scene.bands = list(accumulate(sides, initial=0))[: len(scene.boxes)]
    scene.ranks = _ranks(scene.bands, links)
    is_exact = len(vertices) <= _MOST_EXACT_NODES and len(links) <= _MOST_EXACT_ARROWS
    if not is_exact:
        links = _shorten(scene, links)
    for (source, target), edges in links.items():
        plain = scene.boxes[target].kind == "node" and len(scene.boxes[source].members) == 1
        if plain and len(edges) <= _MOST_PARALLEL_ARROWS:
            scene.arrows += (Arrow(source, target, (edge,)) for edge in edges)
        else:
            scene.arrows.append(Arrow(source, target, tuple(edges)))
    return scene


Links = dict[tuple[int, int], list[Edge]]
"""The tape's edges, by the boxes that they join."""


def _add_boxes(scene: Scene, root: Fold, pinned: frozenset[int]) -> None:
    """Adds boxes in an order where each comes after those that it uses."""
    waiting: list[tuple[int | Fold, int | None]] = [(root, None)]
    while waiting:
        part, frame = waiting.pop()
        if isinstance(part, int):
            scene.boxes.append(Box("node", (part,), frame))
        elif part.is_open:
            depth = 1 if frame is None else scene.frames[frame].depth + 1
            if part.is_framed and depth <= _DEEPEST_FRAME:
                scene.frames.append(Frame(part, frame, depth))
                frame = len(scene.frames) - 1
            waiting += ((inner, frame) for inner in reversed(part.parts))
        else:
            nodes = range(part.first, part.last + 1)
            members = tuple(node for node in nodes if node not in pinned)
            outside = [Box("node", (node,), frame) for node in nodes if node in pinned]
            scene.boxes += (box for box in outside if not scene.vertices[box.members[0]].inputs)
            if members:
                scene.boxes.append(Box("fold", members, frame, part))
            scene.boxes += (box for box in outside if scene.vertices[box.members[0]].inputs)


def _links(scene: Scene) -> Links:
    """In the order of the boxes that they lead to."""
    box_of = {node: index for index, box in enumerate(scene.boxes) for node in box.members}
    links: Links = defaultdict(list)
    for target, box in enumerate(scene.boxes):
        for node in box.members:
            for operand, used in enumerate(scene.vertices[node].inputs):
                if box_of[used] != target:
                    links[box_of[used], target].append((node, operand))
    return links


def _ranks(bands: list[int], links: Links) -> list[int]:
    """Each box as far right in its band as its first use allows."""
    ranks = [0] * len(bands)
    sources: list[list[int]] = [[] for _ in ranks]
    users: list[list[int]] = [[] for _ in ranks]
    for source, target in links:
        if bands[source] == bands[target]:
            sources[target].append(source)
            users[source].append(target)
    start = end = 0
    for box, band in enumerate(bands):
        if box and band != bands[box - 1]:
            start = end + 1
        ranks[box] = max((ranks[source] + 1 for source in sources[box]), default=start)
        end = max(end, ranks[box])
    for box in reversed(range(len(bands))):
        if users[box]:
            ranks[box] = min(ranks[user] for user in users[box]) - 1
    return ranks


def _shorten(scene: Scene, links: Links) -> Links:
    """Moves the start of each long link to a new box beside its target."""
    users: dict[int, list[int]] = defaultdict(list)
    for source, target in links:
        users[source].append(target)
    nearest = {source: min(used, key=scene.ranks.__getitem__) for source, used in users.items()}

    def is_long(source: int, target: int) -> bool:
        box = scene.boxes[source]
        is_leaf = box.kind == "node" and not scene.vertices[box.members[0]].inputs
        if is_leaf and len(users[source]) > _MOST_LEAF_USES:
            return target != nearest[source]
        crossed = scene.ranks[target] - scene.ranks[source]
        if box.fold or scene.boxes[target].fold or scene.bands[source] != scene.bands[target]:
            return crossed > _MOST_RANKS_BETWEEN_FOLDS
        return crossed > _MOST_RANKS_CROSSED

    short: Links = {}
    cut: dict[int, dict[int, list[Edge]]] = defaultdict(lambda: defaultdict(list))
    for (source, target), edges in links.items():
        if not is_long(source, target):
            short[source, target] = edges
            continue
        for node, operand in edges:
            cut[target][scene.vertices[node].inputs[operand]].append((node, operand))

    for target, edges_from in cut.items():
        copy = Box("copy", (), scene.boxes[target].frame)
        if len(edges_from) <= _MOST_COPIES_A_BOX and not scene.boxes[target].fold:
            stubs = [(replace(copy, members=(used,)), edges) for used, edges in edges_from.items()]
        else:
            every_edge = [edge for edges in edges_from.values() for edge in edges]
            stubs = [(replace(copy, kind="several", members=tuple(sorted(edges_from))), every_edge)]
        for stub, edges in stubs:
            short[len(scene.boxes), target] = edges
            scene.boxes.append(stub)
            scene.ranks.append(scene.ranks[target] - 1)
            scene.bands.append(scene.bands[target])
    return short
