"""Folds a long tape into a tree of runs of nodes, and decides which of them are drawn open."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from tapewalk.drawing.structure import Section, Vertex

_MOST_UNFOLDED_NODES = 150
_MOST_UNFOLDED_EDGES = 450
_BOXES_AT_FIRST = 50
_BOXES_AN_OPENING = 80
_MOST_PINNED_INPUTS = 20
_SMALLEST_FOLD = 3
_MOST_ROUNDS, _ROUNDS_A_BUNDLE = 20, 10
_MOST_PARTS, _PARTS_A_BUNDLE = 60, 20


@dataclass(eq=False)
class Fold:
    """The nodes from `first` to `last`. Its parts are node ids and smaller folds, in tape order."""

    kind: str
    label: str
    first: int
    last: int
    parts: list["int | Fold"] = field(default_factory=list)
    is_open: bool = False
    on_request: bool = False
    is_framed: bool = False

    @property
    def size(self) -> int:
        return self.last - self.first + 1

    @property
    def folds(self) -> list["Fold"]:
        return [part for part in self.parts if isinstance(part, Fold)]


def is_small(vertices: Sequence[Vertex]) -> bool:
    """Whether every node gets a box of its own."""
    edges = sum(len(vertex.inputs) for vertex in vertices)
    return len(vertices) <= _MOST_UNFOLDED_NODES and edges <= _MOST_UNFOLDED_EDGES


def fold_tape(
    vertices: Sequence[Vertex],
    sections: Sequence[Section],
    output: int | None,
    opened: Sequence[tuple[int, int]],
) -> tuple[Fold, frozenset[int]]:
    """The tree of folds, and the nodes that are drawn even if the fold that holds them is shut.

    A fold is open on request if it holds one of the `opened` ranges of nodes.
    """
    root = _nest(len(vertices), sections)
    if is_small(vertices):
        for fold in _walk(root):
            fold.is_open = True
            fold.is_framed = fold.kind == "derivative"
        return root, frozenset()

    for fold in list(_walk(root)):
        _bundle(fold, vertices)
    _open_what_fits(root, _BOXES_AT_FIRST)
    _open_on_request(root, opened)
    inputs = [index for index, vertex in enumerate(vertices) if vertex.op == "input"]
    pinned = inputs if len(inputs) <= _MOST_PINNED_INPUTS else []
    # An output that later nodes of its fold use would have arrows both to and from that fold.
    if output is not None and not any(output in later.inputs for later in vertices[output:]):
        pinned.append(output)
    return root, frozenset(pinned)


def _walk(root: Fold) -> Iterator[Fold]:
    """Every fold, each before those inside it."""
    waiting = [root]
    while waiting:
        fold = waiting.pop()
        yield fold
        waiting += fold.folds


def _nest(node_count: int, sections: Sequence[Section]) -> Fold:
    root = Fold("tape", "", 0, node_count - 1, is_open=True)
    around = [root]
    upcoming = deque(sections)
    for index in range(node_count):
        while around[-1].last < index:
            around.pop()
        while upcoming and upcoming[0].first == index:
            kind, label, first, last = upcoming.popleft()
            fold = Fold(kind, label, first, min(last, around[-1].last))
            around[-1].parts.append(fold)
            around.append(fold)
        around[-1].parts.append(index)
    return root


def _bundle(fold: Fold, vertices: Sequence[Vertex]) -> None:
    """Gathers a fold's parts into bundles, and those again, until opening it shows only a few."""
    of_rounds = fold.kind == "loop"
    most, size = (_MOST_ROUNDS, _ROUNDS_A_BUNDLE) if of_rounds else (_MOST_PARTS, _PARTS_A_BUNDLE)
    ends = [(_title(part, vertices),) * 2 for part in fold.parts]
    while len(fold.parts) > most:
        starts = range(0, len(fold.parts), size)
        ends = [(ends[i][0], ends[i : i + size][-1][1]) for i in starts]
        fold.parts = [
            _bundle_of(fold.parts[i : i + size], *titles)
            for i, titles in zip(starts, ends, strict=True)
        ]
        most, size = _MOST_ROUNDS, _ROUNDS_A_BUNDLE


def _title(part: int | Fold, vertices: Sequence[Vertex]) -> str:
    return part.label if isinstance(part, Fold) else vertices[part].name


def _bundle_of(parts: list[int | Fold], first_title: str, last_title: str) -> int | Fold:
    head, tail = parts[0], parts[-1]
    if len(parts) == 1:
        return head
    first = head.first if isinstance(head, Fold) else head
    last = tail.last if isinstance(tail, Fold) else tail
    # "round 1" and "round 10" read as "round 1 … 10".
    shared = first_title[: first_title.rfind(" ") + 1]
    label = f"{first_title} … {last_title.removeprefix(shared)}"
    return Fold("bundle", label, first, last, parts)


def _open_what_fits(root: Fold, most_boxes: int) -> None:
    """Opens folds from the outside in. Rounds and bundles open together, since they are alike."""
    boxes = len(root.parts)
    waiting = deque([root])
    while waiting:
        inner = waiting.popleft().folds
        alike = [fold for fold in inner if fold.kind in ("round", "bundle")]
        for batch in (alike, *([fold] for fold in inner if fold.kind not in ("round", "bundle"))):
            added = sum(len(fold.parts) - 1 for fold in batch)
            if added == 0 or boxes + added <= most_boxes:
                boxes += added
                waiting += batch
                for fold in batch:
                    fold.is_open = True
                    fold.is_framed = fold.size >= _SMALLEST_FOLD


def _open_on_request(root: Fold, opened: Sequence[tuple[int, int]]) -> None:
    ranges = sorted(opened)
    # Of the ranges from the i-th on, where the one that ends first ends.
    first_end = list(accumulate((last for _, last in reversed(ranges)), min))[::-1]
    for fold in _walk(root):
        if fold.size < _SMALLEST_FOLD:
            fold.is_open = True
        at = bisect_left(ranges, (fold.first, 0))
        if not fold.is_open and at < len(ranges) and first_end[at] <= fold.last:
            fold.is_open = fold.on_request = fold.is_framed = True
            _open_what_fits(fold, _BOXES_AN_OPENING)
