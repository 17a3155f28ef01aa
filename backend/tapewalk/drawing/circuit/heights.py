"""Asks Graphviz for the order of each column's cells and wires, and the height of each.

It is given bare rectangles and no text, so circuits of one shape share a cached answer.
"""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from tapewalk.drawing.graphviz import POINTS_AN_INCH, pygraphviz

_GAP = 8
# Graphviz cannot be interrupted, so a plan that might take it long is only stacked.
_MOST_STOPS, _MOST_LINKS = 600, 1000


class Waypoint(NamedTuple):
    """A cell, or a wire that passes through a column."""

    column: int
    above: int
    below: int


class Segment(NamedTuple):
    """Joins stops of neighbouring columns. Heavier links are straighter."""

    source: int
    target: int
    weight: int


def heights(stops: tuple[Waypoint, ...], links: tuple[Segment, ...]) -> list[float]:
    """The y of each stop's wire."""
    is_one_chain = len({stop.column for stop in stops}) == len(stops)
    if is_one_chain or not pygraphviz or len(stops) > _MOST_STOPS or len(links) > _MOST_LINKS:
        return stacked(stops)
    return _by_graphviz(stops, links)


def stacked(stops: tuple[Waypoint, ...]) -> list[float]:
    """Each column from the top down. Also a quick estimate of the room that `heights` takes."""
    bottoms: dict[int, float] = {}
    ys = []
    for column, above, below in stops:
        ys.append(bottoms[column] + _GAP + above if column in bottoms else 0)
        bottoms[column] = ys[-1] + below
    return ys


@lru_cache(maxsize=256)
def _by_graphviz(stops: tuple[Waypoint, ...], links: tuple[Segment, ...]) -> list[float]:
    """Graphviz works from the top down here, so its x is our y. Each wire is a port."""
    lines = [
        f"digraph{{splines=none;nodesep={_GAP / POINTS_AN_INCH};nslimit=8;node[shape=plain];"
        "edge[tailport=p,headport=p]"
    ]
    columns = defaultdict(list)
    for index, (column, above, below) in enumerate(stops):
        cells = f"{_blank(above)}{_blank(2, 'p')}{_blank(below)}"
        lines.append(f'{index}[label=<<table border="0" cellspacing="0"><tr>{cells}</tr></table>>]')
        columns[column].append(str(index))
    lines += (f"{{rank=same {' '.join(names)}}}" for names in columns.values())
    lines += (f"{source}->{target}[weight={weight}]" for source, target, weight in links)
    placed = pygraphviz.AGraph(string=";".join(lines) + "}").draw(format="plain", prog="dot")
    ys = [0.0] * len(stops)
    for kind, *fields in map(str.split, placed.decode().splitlines()):
        if kind == "node":
            index, middle = int(fields[0]), float(fields[1]) * POINTS_AN_INCH
            ys[index] = middle + (stops[index].above - stops[index].below) / 2
    # Graphviz rounds each centre, which would put a kink of a pixel into a level wire.
    for source, target, _ in sorted(links, key=lambda link: stops[link.source].column):
        if abs(ys[source] - ys[target]) < 2:
            ys[target] = ys[source]
    return ys


def _blank(length: int, port: str = "") -> str:
    named = f' port="{port}"' if port else ""
    return f'<td{named} cellpadding="0" fixedsize="true" width="{length}" height="2"></td>'
