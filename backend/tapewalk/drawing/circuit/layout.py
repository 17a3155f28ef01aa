"""Places a circuit's cells in columns, and breaks a long circuit into rows as text is broken."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from tapewalk.drawing.circuit.cells import Cell
from tapewalk.drawing.circuit.compose import Circuit
from tapewalk.drawing.circuit.heights import Segment, Waypoint, heights, stacked
from tapewalk.drawing.folds import Fold
from tapewalk.drawing.svg import Bounds, Point, bounds_of

MARGIN = 6
LANE_GAP = 7
TURN = 14

_LEVEL_GAP, _CURVED_GAP, _GAP_A_WIRE, _WIDEST_GAP = 11, 28, 7, 70
_LABELLED_GAP = 56
_MOST_STRETCH = 24
_STRETCHED_SHARE = 0.86
_FRAME_SIDE, _FRAME_TITLE = 6, 20
_LANE, _LABELLED_LANE = 2, 16
_MOST_ROWS, _MOST_WIRES_AT_A_BREAK = 4, 3
_ROW_GAP = 8


class Column(NamedTuple):
    row: int
    left: float
    right: float


class Row(NamedTuple):
    bounds: Bounds
    """With its frames."""
    shift: float
    """What was added to the heights of its stops."""


@dataclass
class CircuitLayout:
    origins: dict[int, Point]
    """Of each box."""
    columns: list[Column]
    rows: list[Row]
    column_of: dict[int, int]
    """Of each box."""
    passes: list[list[float]]
    """For each arrow, its y in each column that it passes through."""
    frames: list[tuple[Fold, Bounds]]
    bounds: Bounds


class Planner:
    """What does not depend on heights: the columns, their widths, and where rows may break."""

    def __init__(self, circuit: Circuit, cells: dict[int, Cell]) -> None:
        self.circuit, self.cells = circuit, cells
        number = {rank: column for column, rank in enumerate(sorted(set(circuit.ranks)))}
        self.column_of = {box: number[rank] for box, rank in enumerate(circuit.ranks)}
        self.stop_of = {box: stop for stop, box in enumerate(cells)}
        self.widths = [0] * len(number)
        stops = []
        for box, cell in cells.items():
            column = self.column_of[box]
            stops.append(Waypoint(column, cell.above, cell.below))
            self.widths[column] = max(self.widths[column], cell.width)
        self.labelled = circuit.labelled()
        links, self.lanes = self._route(stops)
        self.stops, self.links = tuple(stops), tuple(links)
        self.wires_into = Counter(stops[link.target].column for link in links)
        self.frame_columns = self._frame_columns()
        self.gaps = self._gaps()

    def _route(self, stops: list[Waypoint]) -> tuple[list[Segment], list[list[int]]]:
        """Adds a stop wherever a wire passes a column. Returns the links, and those stops."""
        links, lanes, hosts = [], list[list[int]](), self.circuit.hosts
        for (source, target, _), has_label in zip(self.circuit.arrows, self.labelled, strict=True):
            lanes.append(lane := [])
            if hosts.get(source) == target:
                continue
            for column in range(self.column_of[source] + 1, self.column_of[target]):
                lane.append(len(stops))
                stops.append(Waypoint(column, _LABELLED_LANE if has_label else _LANE, _LANE))
            way = [self.stop_of[hosts.get(source, source)], *lane, self.stop_of[target]]
            # A chain of operators runs level, a passing wire too, and leaves give way.
            direct = 6 if source < self.circuit.operators else 2
            for step, (start, end) in enumerate(pairwise(way)):
                weight = direct if not lane else 8 if 0 < step < len(lane) else 1
                links.append(Segment(start, end, weight))
        return links, lanes

    def _frame_columns(self) -> list[tuple[int, int]]:
        held: dict[int | None, list[int]] = defaultdict(list)
        for box in range(self.circuit.operators):
            held[self.circuit.boxes[box].frame].append(self.column_of[box])
        for index, frame in reversed(list(enumerate(self.circuit.frames))):
            held[frame.parent] += (min(held[index]), max(held[index]))
        return [(min(held[i]), max(held[i])) for i in range(len(self.circuit.frames))]

    def _gaps(self) -> list[int]:
        """The room before each column, and after the last."""
        crowd = Counter(stop.column for stop in self.stops)
        gaps = [0] * (len(self.widths) + 1)
        for column in range(1, len(self.widths)):
            is_curved = max(crowd[column - 1], crowd[column], self.wires_into[column]) > 1
            curved = min(_CURVED_GAP + _GAP_A_WIRE * (self.wires_into[column] - 2), _WIDEST_GAP)
            gaps[column] = max(curved, _CURVED_GAP) if is_curved else _LEVEL_GAP
        for (source, target, _), has_label in zip(self.circuit.arrows, self.labelled, strict=True):
            if has_label and (column := self.column_of[target]) == self.column_of[source] + 1:
                gaps[column] = max(gaps[column], _LABELLED_GAP)
        for first, last in self.frame_columns:
            gaps[first] += _FRAME_SIDE
            gaps[last + 1] += _FRAME_SIDE
        return gaps

    def lay_out(self, room: Point, is_estimate: bool = False) -> CircuitLayout:
        """In as few rows as make it narrow enough, unless that makes it too tall."""
        ys = stacked(self.stops) if is_estimate else heights(self.stops, self.links)
        starts = self._breaks(room[0] - 2 * MARGIN)
        layout = self._place(ys, starts, room[0])
        if len(starts) > 1 and layout.bounds.size[1] > room[1]:
            return self._place(ys, [0], room[0])
        return layout

    def _row_width(self, start: int, stop: int) -> float:
        turns = self._turn(start) + self._turn(stop)
        return sum(self.widths[start:stop]) + sum(self.gaps[start : stop + 1]) + turns

    def _turn(self, column: int) -> float:
        """The room that wires need to turn round, if a row starts at this column."""
        return TURN + LANE_GAP * self.wires_into[column] if self.wires_into[column] else 0

    def _breaks(self, width: float) -> list[int]:
        """The first column of each row. Of the ways with fewest rows, the one with fewest turns."""
        count = len(self.widths)
        if not width < self._row_width(0, count) <= _MOST_ROWS * width:
            return [0]
        ends = [c for c in range(1, count) if self.wires_into[c] <= _MOST_WIRES_AT_A_BREAK]
        # For each end: the rows, the wires that turn, the widest row, and the rows' starts.
        best: dict[int, tuple[int, int, float, list[int]]] = {0: (0, 0, 0, [])}
        for end in [*ends, count]:
            ways = [
                (rows + 1, turns + self.wires_into[end], max(widest, length), [*starts, start])
                for start, (rows, turns, widest, starts) in best.items()
                if (length := self._row_width(start, end)) <= width
            ]
            if ways:
                best[end] = min(ways)
        return best[count][3] if count in best and best[count][0] <= _MOST_ROWS else [0]

    def _place(self, ys: list[float], starts: list[int], width: float) -> CircuitLayout:
        spans = list(pairwise([*starts, len(self.widths)]))
        columns = self._columns(spans, width)
        tops, bottoms = [float("inf")] * len(columns), [-float("inf")] * len(columns)
        for (column, above, below), y in zip(self.stops, ys, strict=True):
            tops[column] = min(tops[column], y - above)
            bottoms[column] = max(bottoms[column], y + below)

        rows, frames, top = [], list[tuple[Fold, Bounds]](), 0.0
        for start, stop in spans if columns else ():
            sides = {
                c: Bounds(columns[c].left, tops[c], columns[c].right, bottoms[c])
                for c in range(start, stop)
            }
            outlines = self._outlines(sides)
            bounds = bounds_of([point for side in sides.values() for point in side.corners])
            shift = top - bounds.top
            frames += ((fold, _lowered(outline, shift)) for fold, outline in outlines)
            rows.append(Row(_lowered(bounds, shift), shift))
            top = rows[-1].bounds.bottom + 2 * _ROW_GAP + LANE_GAP * (self.wires_into[stop] - 1)

        def height(stop: int) -> float:
            return ys[stop] + rows[columns[self.stops[stop].column].row].shift

        origins = {
            box: (columns[self.column_of[box]].left + x, height(self.stop_of[host]) + y)
            for host, cell in self.cells.items()
            for box, (x, y) in cell.offsets.items()
        }
        corners: list[Point] = [(0, 0)]
        for row, (_, stop) in zip(rows, spans, strict=False):
            corners.append((row.bounds.right + self._turn(stop), row.bounds.bottom))
        passes = [list(map(height, lane)) for lane in self.lanes]
        whole = bounds_of(corners).grown(MARGIN)
        return CircuitLayout(origins, columns, rows, self.column_of, passes, frames, whole)

    def _columns(self, spans: list[tuple[int, int]], width: float) -> list[Column]:
        """Spare width lengthens the wires, though not all: the page can also enlarge the text."""
        spare = min(
            (_STRETCHED_SHARE * width - self._row_width(start, stop)) / (1.25 * (stop - start) or 1)
            for start, stop in spans
        )
        stretch = int(min(max(spare, 0), _MOST_STRETCH))
        columns = []
        for row, (start, stop) in enumerate(spans):
            x = self._turn(start)
            for column in range(start, stop):
                is_curved = self.gaps[column] >= _CURVED_GAP
                x += self.gaps[column] + stretch / 2 * is_curved
                columns.append(Column(row, x, x := x + self.widths[column] + stretch))
        return columns

    def _outlines(self, sides: dict[int, Bounds]) -> list[tuple[Fold, Bounds]]:
        """The frames of one row, from the outside in. The columns' sides grow to hold them."""
        outlines = []
        for frame, (first, last) in zip(
            reversed(self.circuit.frames), reversed(self.frame_columns), strict=True
        ):
            if held := [column for column in range(first, last + 1) if column in sides]:
                inner = bounds_of([point for column in held for point in sides[column].corners])
                outline = inner.grown(_FRAME_SIDE)._replace(top=inner.top - _FRAME_TITLE)
                sides |= dict.fromkeys(held, outline)
                outlines.append((frame.fold, outline))
        return outlines[::-1]


def _lowered(bounds: Bounds, by: float) -> Bounds:
    return bounds._replace(top=bounds.top + by, bottom=bounds.bottom + by)
