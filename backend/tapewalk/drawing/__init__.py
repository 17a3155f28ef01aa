"""Draws a tape, left to right, as SVG and as DOT.

    structure ─▶ folds ─▶ scene ─▶ faces ─▶ layout ─▶ frames ─▶ svg, dot ◀─ moment ◀─ steps

Everything up to the templates depends on the tape's structure alone and is cached, so editing a
number or taking a step only writes numbers into holes: no box moves and Graphviz does not run.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tapewalk.drawing.dot import DotTemplate
from tapewalk.drawing.faces import face_of, label_width
from tapewalk.drawing.folds import fold_tape, is_small
from tapewalk.drawing.layout import ArrowPlan, BoxPlan, Plan, lay_out
from tapewalk.drawing.moment import Moment, has_tangents
from tapewalk.drawing.scene import compose
from tapewalk.drawing.structure import Section, Vertex, sections_of, vertices_of
from tapewalk.drawing.svg import SvgTemplate
from tapewalk.runs.encoding import corner_shape, to_json
from tapewalk.schema.trace import Group, Node, Step

__all__ = ["Drawing", "draw"]


@dataclass(frozen=True)
class Drawing:
    svg: str
    dot: str


def draw(
    nodes: Sequence[Node],
    steps: Sequence[Step],
    groups: Sequence[Group],
    output_node: int | None,
    *,
    open: Iterable[int | str] = (),
    step: int | None = None,
) -> Drawing:
    """The picture after `steps[step]`, or of the finished pass.

    Each entry of `open` is a group's id or a range of nodes such as `"40-59"`, and opens every
    fold that holds all of those nodes. The folds around `step`'s node are opened too.
    """
    nodes, steps = [_as_sent(node) for node in nodes], [_as_sent(step) for step in steps]
    vertices = vertices_of(nodes)
    moment = Moment(nodes, steps, step)
    key = "tangent" if has_tangents(nodes) else "grad"
    sections = sections_of(groups, len(nodes))
    if is_small(vertices):
        # Nothing is folded, and only recorded backward passes are framed.
        recorded = tuple(section for section in sections if section.kind == "derivative")
        sheet = _cached_sheet(vertices, recorded, output_node, (), key)
    else:
        opened = list(_ranges(open, groups))
        if moment.current:
            opened.append((moment.current["node"],) * 2)
        sheet = _Sheet(vertices, sections, output_node, opened, key)
    return sheet.fill(moment)


def _as_sent(item: Any) -> Any:
    return {
        key: to_json(value[tuple(map(slice, corner_shape(value.shape, 16)))])
        if hasattr(value, "shape")
        else value
        for key, value in item.items()
    }


def _ranges(open: Iterable[int | str], groups: Sequence[Group]) -> Iterator[tuple[int, int]]:
    ranges = {group["id"]: (group["first"], group["last"]) for group in groups}
    for entry in open:
        if isinstance(entry, str):
            first, last = entry.split("-")
            yield int(first), int(last)
        elif entry in ranges:
            yield ranges[entry]


class _Sheet:
    """A drawing with holes where the numbers go."""

    def __init__(
        self,
        vertices: tuple[Vertex, ...],
        sections: tuple[Section, ...],
        output: int | None,
        opened: Sequence[tuple[int, int]],
        key: str,
    ) -> None:
        self.scene = scene = compose(
            vertices, output, *fold_tape(vertices, sections, output, opened)
        )
        self.faces = [face_of(box, scene, key) for box in scene.boxes]
        plan = Plan(
            tuple(
                BoxPlan(face.width, face.height, band, rank)
                for face, band, rank in zip(self.faces, scene.bands, scene.ranks, strict=True)
            ),
            tuple(ArrowPlan(a.source, a.target, label_width(a, scene)) for a in scene.arrows),
        )
        self.svg = SvgTemplate(scene, self.faces, lay_out(plan))
        self.dot = DotTemplate(scene, self.faces)

    def fill(self, moment: Moment) -> Drawing:
        boxes = list(map(moment.of_box, self.scene.boxes, self.faces))
        arrows = list(map(moment.of_arrow, self.scene.arrows))
        return Drawing(self.svg.fill(boxes, arrows), self.dot.fill(boxes, arrows))


_cached_sheet = lru_cache(maxsize=128)(_Sheet)
