"""Routes each wire: level through the columns, curved in the gaps, and round the end of a row."""

from collections import Counter, defaultdict
from itertools import pairwise
from math import cos, sin
from typing import NamedTuple

from tapewalk.drawing.circuit.cells import FOLD_RADIUS, RADIUS, Cell, Face, bus_of
from tapewalk.drawing.circuit.compose import Circuit
from tapewalk.drawing.circuit.layout import LANE_GAP, TURN, CircuitLayout
from tapewalk.drawing.svg import Point

_SPREAD_ANGLE, _WIDEST_ANGLE = 0.75, 1.0
_SPREAD = 13
_CORNER = 7


class Wire(NamedTuple):
    path: str
    reach: Point
    start: list[Point]
    """The tip of its head for the way back, and a point behind that. Empty if a stub has it."""
    end: list[Point]
    label: Point
    has_room: bool
    """Its label covers nothing, and so can always be on show."""


class Router:
    def __init__(
        self, circuit: Circuit, faces: list[Face], cells: dict[int, Cell], layout: CircuitLayout
    ) -> None:
        self.circuit, self.faces, self.cells, self.layout = circuit, faces, cells, layout
        origins = layout.origins
        self.ways = {
            index: [origins[source][1], *layout.passes[index], origins[target][1]]
            for index, (source, target, _) in enumerate(circuit.arrows)
            if circuit.hosts.get(source) != target
        }
        """For each wire between columns, its y in each of them."""
        self.hanging = Counter(a.target for i, a in enumerate(circuit.arrows) if i not in self.ways)
        self.leaving: dict[int, list[int]] = defaultdict(list)
        self.arriving: dict[int, list[int]] = defaultdict(list)
        self.turning: dict[int, list[int]] = defaultdict(list)
        """The wires out of each box, into each box, and into each row's first column, top first."""
        for index in sorted(self.ways, key=lambda index: self.ways[index][1]):
            self.leaving[circuit.arrows[index].source].append(index)
        for index in sorted(self.ways, key=lambda index: self.ways[index][-2]):
            self.arriving[circuit.arrows[index].target].append(index)
        crossings = []
        for index, ys in self.ways.items():
            for column, y in enumerate(ys[:-1], layout.column_of[circuit.arrows[index].source] + 1):
                if layout.columns[column].row != layout.columns[column - 1].row:
                    crossings.append((y, column, index))
        for _, column, index in sorted(crossings):
            self.turning[column].append(index)

    def wires(self) -> list[Wire]:
        arrows = range(len(self.circuit.arrows))
        return [self._across(i) if i in self.ways else self._from_below(i) for i in arrows]

    def _from_below(self, index: int) -> Wire:
        source, target, _ = self.circuit.arrows[index]
        (x, y), (left, level) = self.layout.origins[source], self.layout.origins[target]
        operator, face = self.faces[target], self.faces[source]
        is_fold = self.circuit.boxes[target].fold is not None
        top = level + max(self.cells[target].body_bottom, FOLD_RADIUS if is_fold else RADIUS)
        top += 3 * is_fold
        middle, bus = left + operator.body / 2, left + bus_of(operator)
        if self.hanging[target] == 1:
            start = (middle, y - face.above)
            path, behind, end = f"M{_at(start)}V{top:.1f}", (middle, top), (middle, top)
        else:
            start, behind, end = (x, y), (bus, y), (bus, top)
            path = f"M{_at(start)}H{bus + _CORNER:.1f}q-{_CORNER} 0 -{_CORNER} -{_CORNER}V{top:.1f}"
        label = (x + face.width + 30, y)
        has_room = x + face.width + 56 <= self.layout.columns[self.layout.column_of[target]].right
        return Wire(
            path,
            (left, max(x, label[0] + 30)),
            [start, behind],
            [end, (end[0], y)],
            label,
            has_room,
        )

    def _across(self, index: int) -> Wire:
        source, target, _ = self.circuit.arrows[index]
        layout, face = self.layout, self.faces[source]
        first, ys = layout.column_of[source], list(self.ways[index])
        x = layout.origins[source][0] + face.width
        start = []
        if face.form in ("leaf", "tag"):
            wires = self.leaving[source]
            step = min(_SPREAD, (face.above + face.below - 14) / len(wires))
            ys[0] += step * _place_among(index, wires, [self.ways[i][1] - ys[0] for i in wires])
            start = [(x, ys[0]), (x + 1, ys[0])]
        tip, slope = self._entry(index)
        path = [f"M{x:.1f} {ys[0]:.1f}"]
        for column, (y, next_y) in enumerate(pairwise(ys), first + 1):
            x, left = layout.columns[column - 1].right, layout.columns[column].left
            if column in self.turning:
                x, y = self._turn(index, column, y, next_y, path)
            else:
                path.append(f"H{x:.1f}")
            end, (dx, dy) = (left, next_y), (-1.0, 0.0)
            if column == layout.column_of[target]:
                end, (dx, dy) = tip, slope
            reach = (end[0] - x) * 0.55
            control = (end[0] + dx * reach, end[1] + dy * reach)
            path.append(f"C{x + reach:.1f} {y:.1f} {_at(control)} {_at(end)}")
        if len(ys) > 2:
            passed = layout.columns[first + 1]
            label = ((passed.left + passed.right) / 2, ys[1] - 9)
        else:
            label = ((x + tip[0]) / 2, (y + tip[1]) / 2)
        behind = (tip[0] + slope[0], tip[1] + slope[1])
        columns = layout.columns[first : layout.column_of[target] + 1]
        span = min(column.left for column in columns), max(column.right for column in columns)
        return Wire("".join(path), span, start, [tip, behind], label, len(ys) > 2)

    def _entry(self, index: int) -> tuple[Point, Point]:
        """Where the wire meets its operator, and the direction that it comes from."""
        target = self.circuit.arrows[index].target
        (x, y), wires = self.layout.origins[target], self.arriving[target]
        has_turned = self.layout.column_of[target] in self.turning
        rises = [] if has_turned else [self.ways[i][-2] - y for i in wires]
        place = _place_among(index, wires, rises)
        farthest = max(abs(_place_among(i, wires, rises)) for i in (wires[0], wires[-1])) or 1
        if self.circuit.boxes[target].fold:
            return (x, y + place * min(_SPREAD - 3, (FOLD_RADIUS - 6) / farthest)), (-1, 0)
        angle = place * min(_SPREAD_ANGLE * (1 + (farthest < 1) / 3), _WIDEST_ANGLE / farthest)
        tip = (x + RADIUS * (1 - cos(angle)), y + RADIUS * sin(angle))
        return tip, (-cos(angle), sin(angle))

    def _turn(self, index: int, column: int, y: float, next_y: float, path: list[str]) -> Point:
        """Goes round the end of a row and back under it. Returns where it starts on the next."""
        wires, row = self.turning[column], self.layout.rows[self.layout.columns[column - 1].row]
        place = wires.index(index)
        outward = LANE_GAP * (len(wires) - 1 - place)
        right, lane = row.bounds.right + TURN + outward, row.bounds.bottom + 8 + outward
        left, r = outward + LANE_GAP / 2, _CORNER
        next_y += LANE_GAP * (place - (len(wires) - 1) / 2)
        path.append(
            f"H{right - r:.1f}q{r} 0 {r} {r}V{lane - r:.1f}q0 {r} -{r} {r}"
            f"H{left + r:.1f}q-{r} 0 -{r} {r}V{next_y - r:.1f}q0 {r} {r} {r}"
        )
        return left + r, next_y


def _place_among(index: int, wires: list[int], rises: list[float]) -> float:
    """How many places a wire is below the middle. One that runs level keeps the middle."""
    level = [place for place, rise in enumerate(rises) if abs(rise) < 1]
    return wires.index(index) - (level[0] if len(level) == 1 else (len(wires) - 1) / 2)


def _at(point: Point) -> str:
    return f"{point[0]:.1f} {point[1]:.1f}"
