"""Lays out a scene as boxes, and writes its SVG with holes for the numbers."""

from collections.abc import Sequence
from functools import lru_cache

from tapewalk.drawing.boxes.faces import (
    CELL_HEIGHT,
    HEADER_BASELINE,
    PADDING,
    PICTURE_RISE,
    Face,
    FaceRow,
    label_width,
)
from tapewalk.drawing.boxes.frames import outline_frames
from tapewalk.drawing.boxes.layout import ArrowPlan, BoxPlan, Plan, Spline, lay_out
from tapewalk.drawing.scene import Arrow, Scene, SceneBox
from tapewalk.drawing.slots import LONGEST_INLINE_VECTOR, CellPositions, Placed, Slot, SlotSize
from tapewalk.drawing.svg import (
    Bounds,
    Point,
    Template,
    arrow_ends,
    arrow_opening,
    bounds_of,
    box_opening,
    frame_markup,
    saved_mark,
)
from tapewalk.drawing.text import markup

_MARGIN = 14
_LINE_DIGIT, _CELL_DIGIT, _LABEL_DIGIT = 9.6, 7.6, 8.1
_WIDEST_CELL = 120
_HEAD_LENGTH = 11
_NARROWEST_GAP = 50


def least_width(scene: Scene, faces: Sequence[Face]) -> int:
    """No layout is narrower than the longest chain of boxes, and this takes no layout."""
    reach = [face.width for face in faces]
    for source, target, _ in sorted(scene.arrows, key=lambda arrow: arrow.target):
        reach[target] = max(reach[target], reach[source] + _NARROWEST_GAP + faces[target].width)
    return max(reach, default=0)


def boxes_template(scene: Scene, faces: Sequence[Face]) -> Template:
    boxes = zip(faces, scene.bands, scene.ranks, strict=True)
    layout = lay_out(
        Plan(
            tuple(BoxPlan(face.width, face.height, band, rank) for face, band, rank in boxes),
            tuple(ArrowPlan(a.source, a.target, label_width(a, scene)) for a in scene.arrows),
        )
    )
    outlines = outline_frames(scene, faces, layout)
    whole = bounds_of([(0, 0), layout.size, *(p for frame in outlines for p in frame.corners)])
    return Template(
        scene,
        "boxes",
        whole.grown(_MARGIN),
        "".join(map(frame_markup, (frame.fold for frame in scene.frames), outlines)),
        [_arrow(*pair, scene) for pair in zip(scene.arrows, layout.routes, strict=True)],
        [_box(*three, scene) for three in zip(scene.boxes, faces, layout.corners, strict=True)],
    )


def _arrow(arrow: Arrow, route: Spline, scene: Scene) -> tuple[str, SlotSize]:
    room = SlotSize(_LABEL_DIGIT, label_width(arrow, scene) + 12, LONGEST_INLINE_VECTOR)
    start, first, *curve, end = [f"{x:.1f} {y:.1f}" for x, y in route.points]
    ends = arrow_ends(route.points[:2], route.points[:-3:-1], _HEAD_LENGTH, scene.is_cut(arrow))
    return (
        f"{arrow_opening(arrow, scene, '', (route.points[0][0], route.points[-1][0]), room)}"
        f'<path class="wire" d="M{start}L{first}C{" ".join(curve)}L{end}"/>{ends}'
        f'<text x="{route.label[0]:.1f}" y="{route.label[1] + 4:.1f}"%s</text></g>\n'
    ), room


def _box(box: SceneBox, face: Face, corner: Point, scene: Scene) -> tuple[str, list[Slot]]:
    vertex = scene.vertices[box.members[-1]]
    is_one_node = box.kind in ("node", "copy")
    radius = {"input": 18, "const": 0}.get(vertex.op, 8) if is_one_node else 8
    size = f'width="{face.width}" height="{face.height}" rx="{radius}"'
    behind = f'<rect class="pile" x="5" y="5" {size}/>' if box.fold else ""
    shape = f'<tspan class="shape">\xa0{face.shape}</tspan>' if face.shape else ""
    right, y = face.width - PADDING, HEADER_BASELINE
    is_marked = vertex.is_saved and face.rows and not vertex.literal
    looks = "literal" if is_one_node and vertex.literal else ""
    return (
        box_opening(box, scene, looks, corner, Bounds(0, 0, face.width, face.height), face.tooltip)
        + f'{behind}<rect class="outline" {size}/>'
        f'<text class="name" x="{PADDING}" y="{y}">{markup(face.title)}{shape}</text>'
        f'<text class="detail" x="{right}" y="{y}">{markup(face.detail)}</text>'
        f"{saved_mark(face.width, face.rows[0].baseline - 5) if is_marked else ''}%s</g>\n"
    ), [_slot(row, right) for row in face.rows]


@lru_cache(maxsize=256)  # most boxes have one of a few sizes
def _slot(row: FaceRow, right: int) -> Slot:
    (rows, columns), y = row.grid, row.baseline
    array: CellPositions | Placed | None = None
    if rows:
        pitch = min((right - row.left) // columns, _WIDEST_CELL)
        xs = [right - pitch * column for column in reversed(range(columns))]
        places = [(x, y + CELL_HEIGHT * index) for index in range(rows) for x in xs]
        array = CellPositions(places, SlotSize(_CELL_DIGIT, pitch - 5))
    elif row.mosaic:
        array = Placed(row.mosaic, right - row.mosaic.width, y - PICTURE_RISE)
    room = SlotSize(_LINE_DIGIT, right - row.left, LONGEST_INLINE_VECTOR)
    return Slot(row.role, (right, y), room, array, (row.key, PADDING))
