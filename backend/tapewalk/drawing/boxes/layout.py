"""Places boxes and routes arrows.

Graphviz is given bare rectangles and no text. So it loads no font, its answer is the same on
every machine, and tapes of one shape share a cached layout whatever their names and numbers.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import orjson

from tapewalk.drawing.graphviz import POINTS_AN_INCH, pygraphviz
from tapewalk.drawing.svg import Point

_LABEL_HEIGHT = 18
_BAND_GAP = 12

# Graphviz cannot be interrupted, so a plan that might take it long is set out in columns instead.
_MOST_GRAPHVIZ_BOXES = 500
_MOST_GRAPHVIZ_RANKS_CROSSED = 1200
_STRAIGHTENING_BUDGET = 320_000
_COLUMN_GAP, _ROW_GAP, _HEAD_LENGTH = 40, 20, 10


class BoxPlan(NamedTuple):
    width: int
    height: int
    band: int
    rank: int


class ArrowPlan(NamedTuple):
    source: int
    target: int
    label_width: int


class Plan(NamedTuple):
    boxes: tuple[BoxPlan, ...]
    arrows: tuple[ArrowPlan, ...]


@dataclass(frozen=True)
class Spline:
    points: list[Point]
    """A point on the source, the control points of cubic curves, and a point on the target."""
    label: Point


@dataclass(frozen=True)
class BoxLayout:
    """Coordinates run right and down from the top left corner."""

    size: Point
    corners: list[Point]
    routes: list[Spline]


def lay_out(plan: Plan) -> BoxLayout:
    crossed = sum(plan.boxes[a.target].rank - plan.boxes[a.source].rank for a in plan.arrows)
    quick = 0 < len(plan.boxes) <= _MOST_GRAPHVIZ_BOXES and crossed <= _MOST_GRAPHVIZ_RANKS_CROSSED
    return _by_graphviz(plan) if quick and pygraphviz else _in_columns(plan)


@lru_cache(maxsize=256)
def _by_graphviz(plan: Plan) -> BoxLayout:
    placed = orjson.loads(pygraphviz.AGraph(string=_source(plan)).draw(format="json0", prog="dot"))
    _, _, width, height = map(float, placed["bb"].split(","))

    def points(text: str) -> list[Point]:
        numbers = map(float, text.replace(" ", ",").split(","))
        return [(x, height - next(numbers)) for x in numbers]

    objects = {item["name"]: item for item in placed["objects"]}
    corners = []
    for index, box in enumerate(plan.boxes):
        [(x, y)] = points(objects[str(index)]["pos"])
        corners.append((x - box.width / 2, y - box.height / 2))
    routes = []
    arrows = [edge for edge in placed.get("edges", []) if "lp" in edge]
    for edge in sorted(arrows, key=lambda edge: int(edge["id"])):
        start, end, *curve = points(edge["pos"].replace("s,", "").replace("e,", ""))
        routes.append(Spline([start, *curve, end], *points(edge["lp"])))
    return BoxLayout((width, height), corners, routes)


def _source(plan: Plan) -> str:
    # Straightening takes time in the square of the size, so a large plan gets fewer rounds of it.
    effort = min(4, _STRAIGHTENING_BUDGET / (len(plan.boxes) + len(plan.arrows)) ** 2)
    lines = [
        f"rankdir=LR ranksep=0.3 nodesep=0.3 nslimit={effort:.2f} mclimit=0.5",
        'node[shape=box fixedsize=true label=""]',
        # A head at each end: the arrow turns round when a gradient has gone back along it.
        "edge[dir=both]",
    ]
    for index, (width, height, _, _) in enumerate(plan.boxes):
        lines.append(f"{index}[width={width / POINTS_AN_INCH} height={height / POINTS_AN_INCH}]")
    computed = {arrow.target for arrow in plan.arrows}
    for index, (source, target, width) in enumerate(plan.arrows):
        size = f'fixedsize="true" width="{width}" height="{_LABEL_HEIGHT}"'
        blank = f"<<table {size}><tr><td></td></tr></table>>"
        # Heavier arrows are straighter, so a chain runs level and its leaves hang beside it.
        weight = 4 if source in computed else 1
        lines.append(f"{source}->{target}[id={index} label={blank} weight={weight}]")
    return f"digraph{{{';'.join([*lines, *_posts(plan)])}}}"


def _posts(plan: Plan) -> Iterator[str]:
    """Puts an unseen post between each band and the next, so that a frame holds whole columns.

    Graphviz's own clusters are several times slower, and stack a loop's rounds into a staircase.
    """
    bands = [box.band for box in plan.boxes]
    last = max(bands)
    inner = [arrow for arrow in plan.arrows if bands[arrow.source] == bands[arrow.target]]
    used, computed = {arrow.source for arrow in inner}, {arrow.target for arrow in inner}
    for band in range(last):
        yield f"post{band}[width={_BAND_GAP / POINTS_AN_INCH} height=0]"
    for index, band in enumerate(bands):
        if band > 0 and index not in computed:
            yield f"post{band - 1}->{index}[style=invis weight=0]"
        if band < last and index not in used:
            yield f"{index}->post{band}[style=invis weight=0]"


def _in_columns(plan: Plan) -> BoxLayout:
    """One column a rank and straight arrows: plain, but in time proportional to the plan."""
    columns: dict[tuple[int, int], list[int]] = defaultdict(list)
    for index, box in enumerate(plan.boxes):
        columns[box.band, box.rank].append(index)
    gap = _COLUMN_GAP + max((arrow.label_width for arrow in plan.arrows), default=0)
    corners: list[Point] = [(0, 0)] * len(plan.boxes)
    x = height = 0
    for _, column in sorted(columns.items()):
        y = 0
        for index in column:
            corners[index] = (x, y)
            y += plan.boxes[index].height + _ROW_GAP
        x += max(plan.boxes[index].width for index in column) + gap
        height = max(height, y)

    routes = []
    parallel: dict[tuple[int, int], int] = defaultdict(int)
    for source, target, _ in plan.arrows:
        parallel[source, target] += 1
        drop = parallel[source, target] * (_LABEL_HEIGHT + 2)
        x0, y0 = corners[source][0] + plan.boxes[source].width, corners[source][1] + drop
        x1, y1 = corners[target][0], corners[target][1] + drop
        curve = [(x0 + _HEAD_LENGTH, y0), (x0 + gap / 2, y0), (x1 - gap / 2, y1)]
        label = ((x0 + x1) / 2, (y0 + y1 - _LABEL_HEIGHT) / 2)
        routes.append(Spline([(x0, y0), *curve, (x1 - _HEAD_LENGTH, y1), (x1, y1)], label))
    return BoxLayout((max(x - gap, 0), height), corners, routes)
