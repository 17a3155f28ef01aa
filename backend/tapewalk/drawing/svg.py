"""What the SVG of both styles has in common. It is written once with holes, then filled."""

from collections.abc import Sequence
from html import escape
from math import hypot
from typing import Any, NamedTuple

import orjson

from tapewalk.drawing.folds import Fold, walk
from tapewalk.drawing.moment import Moment
from tapewalk.drawing.pictures import Mosaic, Picture, picture_of
from tapewalk.drawing.scene import Arrow, Scene, SceneBox
from tapewalk.drawing.slots import Slot, SlotSize, one_line
from tapewalk.drawing.style import STYLE_ELEMENT
from tapewalk.drawing.text import fit, markup, text_width
from tapewalk.engine.values import Value

Point = tuple[float, float]


class Bounds(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def corners(self) -> list[Point]:
        return [(self.left, self.top), (self.right, self.bottom)]

    @property
    def size(self) -> Point:
        return self.right - self.left, self.bottom - self.top

    def grown(self, by: float) -> "Bounds":
        return Bounds(self.left - by, self.top - by, self.right + by, self.bottom + by)


def bounds_of(points: Sequence[Point]) -> Bounds:
    xs, ys = zip(*points, strict=True)
    return Bounds(min(xs), min(ys), max(xs), max(ys))


class Template(NamedTuple):
    scene: Scene
    style: str
    bounds: Bounds
    frames: str
    arrows: list[tuple[str, SlotSize | None]]
    """Each has a hole for its state's classes and, if it has room for a label, one for that."""
    boxes: list[tuple[str, list[Slot]]]
    """Each has a hole for its state's classes, and one for its slots."""

    def fill(self, moment: Moment, for_page: dict[str, Any] | None = None) -> str:
        """With `for_page`, the drawing carries that, its style sheet, and every step's pictures."""
        pictured = _Pictures()
        body = [self.frames]
        for arrow, (template, room) in zip(self.scene.arrows, self.arrows, strict=True):
            label = [room.fit(one_line(moment.sent(arrow), room.inline))] if room else []
            body.append(template % (moment.arrow_classes(arrow), *label))
        for box, (template, slots) in zip(self.scene.boxes, self.boxes, strict=True):
            node = box.members[-1]
            filled = [
                slot.fill(moment.value(node), False, pictured)
                if slot.role == "value"
                else slot.fill(moment.derivative(node), moment.is_dual, pictured)
                for slot in slots
            ]
            body.append(template % (moment.box_classes(box), "".join(filled)))
        extras = ""
        if for_page is not None:
            data = orjson.dumps(for_page | {"pictures": self._every_picture(moment, pictured)})
            extras = f"{STYLE_ELEMENT}<metadata>{escape(data.decode(), quote=False)}</metadata>"
        x, y, width, height = map(round, (*self.bounds[:2], *self.bounds.size))
        size = f'width="{width}" height="{height}"'
        return (
            f'<svg class="tapewalk {self.style}" xmlns="http://www.w3.org/2000/svg" {size} '
            f'viewBox="{x} {y} {width} {height}">{extras}'
            f'<rect class="paper" x="{x}" y="{y}" {size}/>\n{"".join(body)}</svg>\n'
        )

    def _every_picture(self, moment: Moment, pictured: "_Pictures") -> dict[str, Any]:
        """For each node in view: its value, then its tangent or each of its running gradients."""
        pictures = {}
        for box, (_, slots) in zip(self.scene.boxes, self.boxes, strict=True):
            if slots and (mosaic := slots[0].mosaic):
                node = moment.nodes[box.members[-1]]
                arrays = [node["value"], node.get("tangent"), *moment.totals.get(node["id"], ())]
                drawn = [tuple(pictured(array, mosaic)) for array in arrays if array is not None]
                pictures[str(node["id"])] = drawn
        return pictures


class _Pictures:
    """One array is often the gradient of several nodes, and is pictured once."""

    def __init__(self) -> None:
        self._done: dict[int, Picture] = {}

    def __call__(self, array: Value, mosaic: Mosaic) -> Picture:
        if id(array) not in self._done:
            self._done[id(array)] = picture_of(array, mosaic)
        return self._done[id(array)]


def folds_in_view(root: Fold) -> list[dict[str, Any]]:
    """Those that a reader can open or shut, each before those inside it."""
    return [
        {"key": f.key, "title": title_of(f), "first": f.first, "last": f.last, "open": f.is_open}
        | {"chosen": f.is_chosen}
        for f in walk(root, only_in_view=True)
        if f is not root and not f.is_trivial
        if f.is_framed or not f.is_open or f.kind == "line"
    ]


def title_of(fold: Fold) -> str:
    label = fold.label.encode(errors="replace").decode()
    return f"{fold.detail} · {label}" if fold.kind == "round" and fold.detail else label


def frame_markup(fold: Fold, bounds: Bounds) -> str:
    width, height = bounds.size
    title = title_of(fold)
    explained = f"{title}: a recorded backward pass"
    if fold.kind == "derivative" and text_width(explained, 12) < width - 32:
        title = explained
    control = "" if fold.is_trivial else _fold_attributes(fold)
    return (
        f'<g class="frame {fold.kind}" transform="translate({bounds.left:.1f} {bounds.top:.1f})">'
        f'<rect width="{width:.1f}" height="{height:.1f}" rx="10"/>'
        f'<text x="9" y="15"{control}>{"▾ " * bool(control)}'
        f"{markup(fit(title, width - 28, 12))}</text></g>\n"
    )


def _fold_attributes(fold: Fold) -> str:
    return f' data-fold="{fold.first}-{fold.last}" data-key="{fold.key}"'


def box_opening(
    box: SceneBox, scene: Scene, looks: str, at: Point, extent: Bounds, tooltip: str
) -> str:
    """A box's opening tag, with the hole for its state, and its tooltip."""
    node = box.members[-1]
    vertex, is_one_node = scene.vertices[node], box.kind in ("node", "copy")
    classes = ["box", box.kind, *looks.split()]
    if is_one_node and vertex.op in ("input", "const"):
        classes.append(vertex.op)
    if box.kind in ("node", "fold") and scene.output in box.members:
        classes.append("output")
    if vertex.derivative:
        classes.append("recorded")
    identity = f' id="n{node}"' if box.kind == "node" else ""
    identity += f' data-nodes="{" ".join(map(str, box.members))}"'
    identity += _fold_attributes(box.fold) if box.fold else ""
    return (
        f'<g class="{" ".join(classes)}%s"{identity} '
        f'transform="translate({at[0]:.1f} {at[1]:.1f})" '
        f'data-extent="{" ".join(map(str, map(round, extent)))}">'
        f"<title>{markup(tooltip)}</title>"
    )


def saved_mark(x: float, y: float) -> str:
    """A diamond beside a value that the backward pass needs."""
    return f'<path class="saved" d="M{x:g} {y - 4.5:g}l4.5 4.5 -4.5 4.5 -4.5 -4.5z"/>'


def arrow_opening(
    arrow: Arrow, scene: Scene, looks: str, reach: Point, room: SlotSize | None
) -> str:
    """`reach` is from its least x to its greatest."""
    edges = " ".join(f"{node}.{operand}" for node, operand in arrow.edges)
    classes = "edge" + f" {looks}" * bool(looks) + " cut" * scene.is_cut(arrow)
    data = f'data-edges="{edges}" data-reach="{reach[0]:.0f} {reach[1]:.0f}"'
    return f'<g class="{classes}%s" {data}{f" {room.attribute}" if room else ""}>'


def arrow_ends(start: Sequence[Point], end: Sequence[Point], length: float, is_cut: bool) -> str:
    """The heads at a wire's ends, each given as its tip and a point that it comes from.

    A cut wire ends in two slashes instead. With no `start`, it has no head for the way back.
    """
    if is_cut:
        (x, y), (dx, dy) = end[0], _towards(end[0], end[1], 1)
        slash = f"l{-3 * dx - 12 * dy:.1f} {12 * dx - 3 * dy:.1f}"
        starts = (f"M{x + far * dx + 6 * dy:.1f} {y + far * dy - 6 * dx:.1f}" for far in (7, 11))
        return f'<path class="slashes" d="{slash.join(starts)}{slash}"/>'
    back = f'<path class="back" d="{head(start[0], start[1], length)}"/>' if start else ""
    return f'<path class="ahead" d="{head(end[0], end[1], length)}"/>{back}'


def head(tip: Point, base: Point, length: float) -> str:
    dx, dy = _towards(tip, base, length)
    return (
        f"M{tip[0]:.1f} {tip[1]:.1f}"
        f"l{dx - 0.42 * dy:.1f} {dy + 0.42 * dx:.1f} {0.84 * dy:.1f} {-0.84 * dx:.1f}z"
    )


def _towards(start: Point, end: Point, length: float) -> Point:
    dx, dy = end[0] - start[0], end[1] - start[1]
    scale = length / (hypot(dx, dy) or 1)
    return dx * scale, dy * scale
