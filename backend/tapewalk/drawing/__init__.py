"""Draws a tape, left to right, as SVG and as DOT.

    structure ─▶ folds ─▶ fitting ─▶ boxes or circuit ─▶ svg, dot ◀─ moment ◀─ steps

Everything up to the templates depends on the tape's structure alone and is cached, so editing a
number or taking a step only writes numbers into holes: no box moves and Graphviz does not run.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from tapewalk.drawing.fitting import DrawingOptions, FittedDrawing, Style, is_small
from tapewalk.drawing.moment import Moment
from tapewalk.drawing.structure import sections_of, vertices_of
from tapewalk.drawing.style import self_contained
from tapewalk.schema.trace import Group, Node, Step

__all__ = ["Drawing", "DrawingOptions", "Style", "draw"]

_PLAIN = DrawingOptions()
_fit_small, _fit_large = (
    lru_cache(maxsize=128)(FittedDrawing),
    lru_cache(maxsize=4)(FittedDrawing),
)


@dataclass(frozen=True)
class Drawing:
    """A drawing that was fitted to a room is for the page, which repaints it at each step. Any
    other needs nothing but itself."""

    _fitted: FittedDrawing
    _moment: Moment
    _view: DrawingOptions

    @property
    def svg(self) -> str:
        fitted, view = self._fitted, self._view
        if view.room is None:
            return self_contained(fitted.svg.fill(self._moment))
        asked = {"style": view.style, "room": view.room, "folds": dict(view.choices)}
        about = {"asked": asked, "boxesFit": fitted.boxes_fit, "folds": fitted.folds}
        return fitted.svg.fill(self._moment, about)

    @property
    def dot(self) -> str:
        return self._fitted.dot.fill(self._moment)


def draw(
    nodes: Sequence[Node],
    steps: Sequence[Step],
    groups: Sequence[Group],
    output_node: int | None,
    *,
    view: DrawingOptions = _PLAIN,
    open: Iterable[int | str] = (),
    step: int | None = None,
) -> Drawing:
    """The picture after `steps[step]`, or of the finished pass. Nodes and steps hold NumPy values.

    Each entry of `open` is a group's id or a range of nodes such as `"40-59"`, and opens every
    fold that holds all of those nodes. Unfitted boxes also open around `step`'s node.
    """
    vertices = vertices_of(nodes)
    moment = Moment(nodes, steps, step)
    ranges = list(_ranges(open, groups))
    if moment.current and not view.is_fitted and not is_small(vertices):
        ranges.append(f"{moment.current['node']}-{moment.current['node']}")
    chosen = view._replace(choices=(*((nodes, True) for nodes in ranges), *view.choices))
    make = _fit_small if is_small(vertices) and not ranges else _fit_large
    fitted = make(vertices, sections_of(groups, len(nodes)), output_node, moment.is_dual, chosen)
    return Drawing(fitted, moment, view)


def _ranges(open: Iterable[int | str], groups: Sequence[Group]) -> Iterator[str]:
    by_id = {group["id"]: group for group in groups}
    for entry in dict.fromkeys(open):
        if isinstance(entry, str):
            yield entry
        elif entry in by_id:
            yield f"{by_id[entry]['first']}-{by_id[entry]['last']}"
