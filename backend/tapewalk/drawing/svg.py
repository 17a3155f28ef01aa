"""Writes a laid-out scene as SVG: once with holes, then with each moment's numbers in them."""

from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from math import hypot

from tapewalk.drawing.faces import HEADER_BASELINE, PADDING, Face, label_width, markup
from tapewalk.drawing.frames import Bounds, bounds_of, outline_frames
from tapewalk.drawing.layout import Layout, Point, Route
from tapewalk.drawing.moment import ArrowState, BoxState
from tapewalk.drawing.scene import Arrow, Box, Frame, Scene
from tapewalk.drawing.slots import Room, RowTemplate

_MARGIN = 18
# Each colour is followed by the name of the page's theme colour that replaces it there.
_STYLE = files(__package__).joinpath("drawing.css").read_text("utf-8").replace("\n", "")
_LABEL_DIGIT = 8.1


class SvgTemplate:
    def __init__(self, scene: Scene, faces: Sequence[Face], layout: Layout) -> None:
        self._rows = [[RowTemplate(row, face.width) for row in face.rows] for face in faces]
        self._labels = [Room(_LABEL_DIGIT, label_width(a, scene) + 12) for a in scene.arrows]
        frames = outline_frames(scene, faces, layout)
        whole = bounds_of([(0, 0), layout.size, *(p for frame in frames for p in frame.corners)])
        x, y = round(whole.left) - _MARGIN, round(whole.top) - _MARGIN
        width, height = round(whole.right) + _MARGIN - x, round(whole.bottom) + _MARGIN - y
        box_counts = Counter(box.members[0] for box in scene.boxes if len(box.members) == 1)
        self._head = (
            f'<svg xmlns="http://www.w3.org/2000/svg" class="tapewalk" width="{width}" '
            f'height="{height}" viewBox="{x} {y} {width} {height}"><style>{_STYLE}</style>'
            f'<rect class="paper" x="{x}" y="{y}" width="{width}" height="{height}"/>\n'
        ) + "".join(map(_frame, scene.frames, frames))
        self._arrows = list(map(_arrow, scene.arrows, layout.routes, self._labels))
        self._boxes = [
            _box(box, face, corner, scene, is_repeated=box_counts[box.members[0]] > 1)
            for box, face, corner in zip(scene.boxes, faces, layout.corners, strict=True)
        ]

    def fill(self, boxes: Sequence[BoxState], arrows: Sequence[ArrowState]) -> str:
        parts = [self._head]
        for template, room, arrow in zip(self._arrows, self._labels, arrows, strict=True):
            parts.append(template % (arrow.classes, room.fit(arrow.label)))
        for template, rows, box in zip(self._boxes, self._rows, boxes, strict=True):
            numbers = "".join(map(RowTemplate.fill, rows, (box.value, box.derivative)))
            parts.append(template % (box.classes, numbers))
        parts.append("</svg>\n")
        return "".join(parts)


def _frame(frame: Frame, bounds: Bounds) -> str:
    (left, top, right, bottom), fold = bounds, frame.fold
    shuts = f' data-fold="{fold.first}-{fold.last}"' if fold.on_request else ""
    room = int((right - left - 40) / 7.2)
    label = fold.label + ": a recorded backward pass" * (fold.kind == "derivative")
    if len(label) > room:
        label = fold.label if len(fold.label) <= room else fold.label[: room - 1] + "…"
    return (
        f'<g class="frame {fold.kind}" transform="translate({left:.1f} {top:.1f})">'
        f'<rect width="{right - left:.1f}" height="{bottom - top:.1f}" rx="12"/>'
        f'<text x="12" y="18"{shuts}>{"▾ " * fold.on_request}{markup(label)}</text></g>\n'
    )


def _arrow(arrow: Arrow, route: Route, room: Room) -> str:
    start, first, *curve, end = (f"{x:.1f} {y:.1f}" for x, y in route.points)
    edges = " ".join(f"{node}.{operand}" for node, operand in arrow.edges)
    return (
        f'<g class="edge%s" data-edges="{edges}" {room.attribute}>'
        f'<path class="wire" d="M{start}L{first}C{" ".join(curve)}L{end}"/>'
        f'<path class="ahead" d="{_head(route.points[-1], route.points[-2])}"/>'
        f'<path class="back" d="{_head(route.points[0], route.points[1])}"/>'
        f'<text x="{route.label[0]:.1f}" y="{route.label[1] + 4:.1f}"%s</text></g>\n'
    )


def _head(tip: Point, base: Point) -> str:
    dx, dy = base[0] - tip[0], base[1] - tip[1]
    scale = 11 / (hypot(dx, dy) or 1)
    dx, dy = dx * scale, dy * scale
    return (
        f"M{tip[0]:.1f} {tip[1]:.1f}"
        f"l{dx - 0.4 * dy:.1f} {dy + 0.4 * dx:.1f} {0.8 * dy:.1f} {-0.8 * dx:.1f}z"
    )


def _box(box: Box, face: Face, corner: Point, scene: Scene, is_repeated: bool) -> str:
    vertex = scene.vertices[box.members[-1]]
    classes = ["box", box.kind]
    radius = 8
    if box.kind in ("node", "copy") and vertex.op in ("input", "const"):
        classes += [vertex.op, "literal"] if vertex.is_literal else [vertex.op]
        radius = 18 if vertex.op == "input" else 0
    if box.kind in ("node", "fold") and scene.output in box.members:
        classes.append("output")
    if vertex.derivative:
        classes.append("recorded")

    identity = f' id="n{box.members[0]}"' if box.kind == "node" else ""
    if box.kind != "node" or is_repeated:
        identity += f' data-nodes="{" ".join(map(str, box.members))}"'
    size = f'width="{face.width}" height="{face.height}" rx="{radius}"'
    behind = ""
    if box.fold:
        identity += f' data-fold="{box.fold.first}-{box.fold.last}"'
        behind = f'<rect class="pile" x="5" y="5" {size}/>'

    shape = f'<tspan class="shape"> {face.shape}</tspan>' if face.shape else ""
    right, y = face.width - PADDING, HEADER_BASELINE

    return (
        f'<g{identity} class="{" ".join(classes)}%s" '
        f'transform="translate({corner[0]:.1f} {corner[1]:.1f})">'
        f'<title>{markup(face.tooltip)}</title>{behind}<rect class="outline" {size}/>'
        f'<text class="name" x="{PADDING}" y="{y}">{markup(face.title)}{shape}</text>'
        f'<text class="detail" x="{right}" y="{y}">{markup(face.detail)}</text>'
        "%s</g>\n"
    )
