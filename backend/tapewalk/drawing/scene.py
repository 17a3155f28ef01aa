"""The boxes, arrows and frames that stand for a tape, in either style."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from tapewalk.drawing.folds import Fold, Part
from tapewalk.drawing.structure import Vertex

_DEEPEST_FRAME = 6

Edge = tuple[int, int]
"""An edge of the tape: a node, and which of its operands."""


class SceneBox(NamedTuple):
    kind: Literal["node", "copy", "fold", "outlet", "several"]
    """An `outlet` is a further result of a fold. `several` stands for too many to draw."""
    members: tuple[int, ...]
    """The nodes that it stands for. It shows the numbers of the last."""
    frame: int | None = None
    fold: Fold | None = None


class Arrow(NamedTuple):
    source: int
    target: int
    edges: tuple[Edge, ...]


class Frame(NamedTuple):
    """An outline around an open fold."""

    fold: Fold
    parent: int | None
    depth: int


@dataclass
class Scene:
    vertices: Sequence[Vertex]
    output: int | None
    boxes: list[SceneBox] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    ranks: list[int] = field(default_factory=list)
    """A column for each box, to the right of those that it uses."""
    bands: list[int] = field(default_factory=list)
    """For each box, how many times a frame's side has been passed. Bands share no column."""

    def parts_in_view(self, root: Fold) -> Iterator[tuple[Part, int | None]]:
        """Each node and shut fold in tape order, with its frame. Adds the frames on the way."""
        waiting: list[tuple[Part, int | None]] = [(root, None)]
        while waiting:
            part, frame = waiting.pop()
            if isinstance(part, int) or not part.is_open:
                yield part, frame
                continue
            depth = 1 if frame is None else self.frames[frame].depth + 1
            if part.is_framed and part.operations and depth <= _DEEPEST_FRAME:
                self.frames.append(Frame(part, frame, depth))
                frame = len(self.frames) - 1
            waiting += ((inner, frame) for inner in reversed(part.parts))

    def rank(self, links: Iterable[tuple[int, int]]) -> None:
        """Puts each box as far right in its band as its first use allows."""
        sides = (a.frame != b.frame for a, b in pairwise(self.boxes))
        self.bands = bands = list(accumulate(sides, initial=0))[: len(self.boxes)]
        self.ranks = ranks = [0] * len(bands)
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

    def source_of(self, arrow: Arrow) -> Vertex | None:
        """The node that all of the arrow's edges come from, if there is one."""
        used = {self.vertices[node].inputs[operand] for node, operand in arrow.edges}
        return self.vertices[used.pop()] if len(used) == 1 else None

    def is_cut(self, arrow: Arrow) -> bool:
        """A value that wants a gradient goes this way, and none can come back."""
        source, users = self.source_of(arrow), (self.vertices[node] for node, _ in arrow.edges)
        stops = (not user.requires_grad or user.op == "input" for user in users)
        return source is not None and source.requires_grad and all(stops)
