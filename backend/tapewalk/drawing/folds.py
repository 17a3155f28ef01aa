"""Folds a tape into a tree of runs of nodes: calls, loops, rounds, lines, and bundles of those.

No fold has more than a few parts, so a tape of any length can be shut until it fits.
"""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise
from zlib import crc32

from tapewalk.drawing.structure import GroupOutline, Vertex
from tapewalk.drawing.text import count_text

_MOST_LINES, _MOST_PARTS_OF_A_LINE = 3, 7
_CODE = ("round", "call")
_MOST_ROUNDS_UNABRIDGED = 4
_MOST_ROUNDS, _MOST_BUNDLES_OF_ROUNDS = 12, 8
_ROUNDS_A_BUNDLE = [step * 10**power for power in range(6) for step in (5, 10, 25)]


@dataclass(eq=False)
class Fold:
    """The nodes from `first` to `last`. Its parts are node ids and smaller folds, in tape order."""

    kind: str
    """A group's kind, `line`, `bundle` (of any parts), or `rounds` (a bundle of a loop's)."""
    label: str
    first: int
    last: int
    parts: list["Part"] = field(default_factory=list)
    detail: str = ""
    line: int | None = None
    operations: int = 0
    key: str = ""
    """Made of names and not of node ids, so that it outlasts most edits of the program."""
    is_open: bool = False
    is_framed: bool = False
    is_chosen: bool = False
    """The request opened or shut it."""

    @property
    def folds(self) -> list["Fold"]:
        return [part for part in self.parts if isinstance(part, Fold)]

    @property
    def is_trivial(self) -> bool:
        """Shutting it would hide nothing."""
        return self.operations < 2


Part = int | Fold


def walk(root: Fold, only_in_view: bool = False) -> Iterator[Fold]:
    """Every fold, each before those inside it."""
    waiting = [root]
    while waiting:
        fold = waiting.pop()
        yield fold
        if fold.is_open or not only_in_view:
            waiting += reversed(fold.folds)


def fold_tape(vertices: Sequence[Vertex], sections: Sequence[GroupOutline]) -> Fold:
    """The tree, with all shut that can be."""
    root = _nest(len(vertices), sections)
    folder = _Folder(vertices)
    for fold in reversed(list(walk(root))):
        folder.arrange(fold)
    for fold in walk(root):
        fold.is_open = fold is root or fold.is_trivial
        fold.is_framed = fold.kind == "derivative"
        seen: Counter[str] = Counter()
        for inner in fold.folds:
            name = inner.kind + folder.lasting_name(inner)
            seen[name] += 1
            inner.key = f"k{crc32(f'{fold.key} {name} {seen[name]}'.encode(errors='replace')):x}"
    return root


def _nest(node_count: int, sections: Sequence[GroupOutline]) -> Fold:
    root = Fold("tape", "", 0, node_count - 1)
    around = [root]
    upcoming = deque(sections)
    for index in range(node_count):
        while around[-1].last < index:
            around.pop()
        while upcoming and upcoming[0].first == index:
            kind, label, first, last, line = upcoming.popleft()
            fold = Fold(kind, label, first, min(last, around[-1].last), line=line)
            around[-1].parts.append(fold)
            around.append(fold)
        around[-1].parts.append(index)
    return root


def _ends(part: Part) -> tuple[int, int]:
    return (part.first, part.last) if isinstance(part, Fold) else (part, part)


class _Folder:
    """Works on units: lists of parts that end in a fold or an operation, after its leaves."""

    def __init__(self, vertices: Sequence[Vertex]) -> None:
        self.vertices = vertices
        self.operations_before = list(accumulate((bool(v.inputs) for v in vertices), initial=0))
        last_use = {used: node for node, v in enumerate(vertices) for used in v.inputs}
        changes = [0] * (len(vertices) + 1)
        for node, user in last_use.items():
            if vertices[node].inputs:
                changes[node] += 1
                changes[user] -= 1
        self.waiting_after = list(accumulate(changes))
        """For each node, how many results up to there have a use still to come."""

    def arrange(self, fold: Fold) -> None:
        """The folds inside it have been arranged."""
        fold.operations = self._operations(fold.first, fold.last)
        if fold.is_trivial:
            return
        units: list[list[Part]] = [[]]
        for part in fold.parts:
            units[-1].append(part)
            if self._operations(*_ends(part)):
                units.append([])
        trailing, only = units.pop(), units[0][-1]
        if len(units) > 1:
            parts = self._abridged(units) if fold.kind == "loop" else self._by_line(units)
            fold.parts = parts + trailing
        elif isinstance(only, Fold) and fold.kind in _CODE and only.kind in (*_CODE, "loop"):
            # A round that only calls a function is one fold, and opens with one click.
            fold.parts = units[0][:-1] + only.parts + trailing
            if fold.kind == "round" and only.kind == "call":
                fold.label, fold.detail = only.label, fold.label

    def lasting_name(self, fold: Fold) -> str:
        if fold.kind == "line":
            result = self.vertices[fold.last]
            return result.name if result.is_named else ""
        return fold.label if fold.kind == "call" else ""

    def _operations(self, first: int, last: int) -> int:
        return self.operations_before[last + 1] - self.operations_before[first]

    def _line(self, unit: list[Part]) -> int | None:
        return unit[-1].line if isinstance(unit[-1], Fold) else self.vertices[unit[-1]].line

    def _gathered(
        self, kind: str, label: str, parts: list[Part], detail: str = "", line: int | None = None
    ) -> list[Part]:
        """One unit of these parts. The named leaves that they start with stay before the fold."""
        start = 0
        while isinstance(part := parts[start], int) and self._is_named_leaf(part):
            start += 1
        first, last = _ends(parts[start])[0], _ends(parts[-1])[1]
        fold = Fold(kind, label, first, last, parts[start:], detail, line)
        fold.operations = self._operations(first, last)
        return [*parts[:start], fold]

    def _is_named_leaf(self, node: int) -> bool:
        return self.vertices[node].is_named and not self.vertices[node].inputs

    def _by_line(self, units: list[list[Part]]) -> list[Part]:
        lines = [(line, list(run)) for line, run in groupby(units, self._line)]
        if len(lines) == 1:
            return self._bundled(units)
        gathered = []
        for line, run in lines:
            if line is None or len(run) == 1:
                gathered += run
                continue
            gathered.append(self._gathered("line", f"line {line}", self._bundled(run), line=line))
        return self._bundled(gathered)

    def _bundled(self, units: list[list[Part]]) -> list[Part]:
        """Halves a long run near its middle, where the fewest results pass from half to half."""
        count = len(units)
        is_one_line = self._line(units[0]) == self._line(units[-1]) and not any(
            isinstance(unit[-1], Fold) for unit in units
        )
        if count <= (_MOST_PARTS_OF_A_LINE if is_one_line else _MOST_LINES):
            return [part for unit in units for part in unit]
        sizes = [self._operations(*_ends(unit[-1])) for unit in units]
        if 2 * max(sizes) > sum(sizes):  # the main part stands alone, between the others
            at = sizes.index(max(sizes))
            thirds = (units[:at], units[at : at + 1], units[at + 1 :])
            return [part for third in thirds if third for part in self._bundle(third)]
        middle = min(
            range(max(count // 4, 1), count - count // 4 + 1),
            key=lambda at: (self.waiting_after[_ends(units[at - 1][-1])[1]], abs(2 * at - count)),
        )
        return [*self._bundle(units[:middle]), *self._bundle(units[middle:])]

    def _bundle(self, units: list[list[Part]]) -> list[Part]:
        if len(units) == 1:
            return units[0]
        first, last = self._line(units[0]), self._line(units[-1])
        if first and last and first < last:
            label = f"lines {first}–{last}"
        elif first and first == last and isinstance(units[0][-1], int):
            label = f"part of line {first}"
        else:
            label = _span_of(self._title(units[0]), self._title(units[-1]))
        return self._gathered("bundle", label, self._bundled(units))

    def _title(self, unit: list[Part]) -> str:
        if isinstance(part := unit[-1], Fold):
            return part.detail or part.label
        vertex = self.vertices[part]
        return vertex.name if vertex.is_named else vertex.op

    def _abridged(self, rounds: list[list[Part]]) -> list[Part]:
        """The first round, all those between, and the last."""
        if len(rounds) <= _MOST_ROUNDS_UNABRIDGED:
            return [part for unit in rounds for part in unit]
        return [*rounds[0], *self._rounds(rounds, 1, len(rounds) - 1), *rounds[-1]]

    def _rounds(self, rounds: list[list[Part]], start: int, stop: int) -> list[Part]:
        count = stop - start
        if count == 1:
            return rounds[start]
        size = 1
        if count > _MOST_ROUNDS:
            size = next(n for n in _ROUNDS_A_BUNDLE if count <= n * _MOST_BUNDLES_OF_ROUNDS)
        cuts = [start, *range(start - start % size + size, stop, size), stop]
        parts = [part for ends in pairwise(cuts) for part in self._rounds(rounds, *ends)]
        label = _span_of(self._title(rounds[start]), self._title(rounds[stop - 1]))
        return self._gathered("rounds", label, parts, count_text(count, "round"))


def _span_of(first: str, last: str) -> str:
    """`t = 1` and `t = 9` read as `t = 1 … 9`."""
    return f"{first} … {last.removeprefix(first[: first.rfind(' ') + 1])}"
