"""Writes a laid-out circuit as SVG, with holes for the numbers."""

from tapewalk.drawing.circuit.cells import (
    FOLD_RADIUS,
    PADDING,
    RADIUS,
    TITLE_HEIGHT,
    WIRE_CLEARANCE,
    Cell,
    Face,
)
from tapewalk.drawing.circuit.compose import Circuit
from tapewalk.drawing.circuit.layout import CircuitLayout
from tapewalk.drawing.circuit.wires import Router, Wire
from tapewalk.drawing.scene import Arrow, SceneBox
from tapewalk.drawing.slots import Placed, Slot, SlotSize
from tapewalk.drawing.svg import (
    Bounds,
    Point,
    Template,
    arrow_ends,
    arrow_opening,
    box_opening,
    frame_markup,
    head,
    saved_mark,
    title_of,
)
from tapewalk.drawing.text import count_text, markup, text_width

_DIGIT, _SMALL_DIGIT = 7.9, 7.3
_HEAD_LENGTH = 8.5
_LABEL_WIDTH = 54
_MOST_LENGTHENING = 70
_MOST_NAMES = 12


def circuit_template(
    circuit: Circuit, faces: list[Face], cells: dict[int, Cell], layout: CircuitLayout
) -> Template:
    faces = [_lengthened(face, box, layout) for box, face in enumerate(faces)]
    wires = Router(circuit, faces, cells, layout).wires()
    wired = zip(circuit.arrows, wires, circuit.labelled(), strict=True)
    arrows = [_arrow(*three, circuit) for three in wired]
    boxes = [
        _box(box, faces[index], cells.get(index), layout.origins[index], circuit)
        for index, box in enumerate(circuit.boxes)
    ]
    frames = "".join(frame_markup(*frame) for frame in layout.frames)
    return Template(circuit, "circuit", layout.bounds, frames, arrows, boxes)


def _lengthened(face: Face, box: int, layout: CircuitLayout) -> Face:
    """A value stands in the middle of its wire, which reaches to the end of its column."""
    if face.form not in ("operator", "outlet"):
        return face
    room = layout.columns[layout.column_of[box]].right - layout.origins[box][0]
    return face._replace(width=min(int(room), face.width + _MOST_LENGTHENING))


def _arrow(
    arrow: Arrow, wire: Wire, has_label: bool, circuit: Circuit
) -> tuple[str, SlotSize | None]:
    """A label with no room of its own is shy: it shows only at its own step."""
    room, label = None, ""
    if has_label and (source := circuit.source_of(arrow)):
        room = SlotSize(_SMALL_DIGIT, _LABEL_WIDTH * (1 + source.is_complex))
        (x, y), width = wire.label, room.width + 6
        backing = (
            f'<rect x="{x - width / 2:.1f}" y="{y - 9:.1f}" width="{width}" height="18" rx="9"/>'
        )
        text = f'<text x="{x:.1f}" y="{y + 4:.1f}"%s</text>'
        label = f'<g class="label">{"" if wire.has_room else backing}{text}</g>'
    return (
        arrow_opening(arrow, circuit, "shy" if room and not wire.has_room else "", wire.reach, room)
        + f'<path class="wire" d="{wire.path}"/>'
        f"{arrow_ends(wire.start, wire.end, _HEAD_LENGTH, circuit.is_cut(arrow))}{label}</g>\n"
    ), room


def _box(
    box: SceneBox, face: Face, cell: Cell | None, at: Point, circuit: Circuit
) -> tuple[str, list[Slot]]:
    vertex = circuit.vertices[box.members[-1]]
    if face.form == "leaf":
        parts, slots = _leaf(face, vertex.op != "const")
        saved_at: Point = (face.width - 3, 3 - face.above)
    elif face.form == "tag":
        parts, slots = _tag(face)
        saved_at = (face.width - 2, 2 - face.above)
    else:
        start = face.body + 3 * bool(box.fold)
        parts, slots = _wire(face, start)
        saved_at = ((start + face.width) / 2, 0)
        if cell:
            parts += _body(face, cell, box.fold is not None)
    if vertex.is_saved and box.kind not in ("copy", "several"):
        parts += saved_mark(*saved_at)
    extent = Bounds(0, -face.above, face.width, face.below)
    opening = box_opening(box, circuit, face.form, at, extent, _tooltip(box, circuit))
    return f"{opening}{parts}%s</g>\n", slots


def _tooltip(box: SceneBox, circuit: Circuit) -> str:
    vertex = circuit.vertices[box.members[-1]]
    if box.fold:
        return f"{title_of(box.fold)}: {count_text(box.fold.operations, 'operation')}"
    if box.kind == "several":
        named = (circuit.vertices[node] for node in box.members[:_MOST_NAMES])
        names = ", ".join(one.name if one.is_named else one.op for one in named)
        return names + ", …" * (len(box.members) > _MOST_NAMES)
    made = vertex.why_unreached or vertex.op + ", again" * (box.kind == "copy")
    return f"{vertex.name}: {made}" if vertex.is_named else made


def _body(face: Face, cell: Cell, is_fold: bool) -> str:
    middle, sign = face.body / 2, markup(face.sign)
    if not is_fold:
        size = f'width="{face.body}" height="{2 * RADIUS}" rx="{RADIUS}"'
        look = "sign symbol" if len(face.sign) == 1 else "sign"
        return (
            f'<rect class="outline" y="{-RADIUS}" {size}/>'
            f'<text class="{look}" x="{middle:g}" y="4.6">{sign}</text>'
        )
    height = FOLD_RADIUS + max(FOLD_RADIUS, cell.body_bottom)
    size = f'width="{face.body}" height="{height:g}" rx="7"'
    return (
        f'<rect class="pile" x="3" y="{3 - FOLD_RADIUS}" {size}/>'
        f'<rect class="outline" y="{-FOLD_RADIUS}" {size}/>'
        f'<text class="sign" x="{middle:g}" y="-2.5">{sign}</text>'
        f'<text class="detail" x="{middle:g}" y="12.5">{markup(face.detail)}</text>'
    )


def _title(face: Face, x: float, baseline: float) -> str:
    """The name and the shape are two texts, since LibreOffice cannot centre one with a span."""
    name, y = markup(face.name), f'y="{baseline:g}"'
    if not (face.name and face.shape):
        look = "name" if face.name else "shape"
        text = name or face.shape
        return text and f'<text class="{look}" x="{x:g}" {y}>{text}</text>'
    between = x + (text_width(face.name, 13) - text_width(face.shape, 12)) / 2
    return (
        f'<text class="name before" x="{between - 2:.1f}" {y}>{name}</text>'
        f'<text class="shape after" x="{between + 2:.1f}" {y}>{face.shape}</text>'
    )


def _slot(role: str, face: Face, middle: float, top: float, is_quiet: bool) -> Slot:
    width, height = face.reading
    placed = face.mosaic and Placed(face.mosaic, middle - face.mosaic.width / 2, top)
    line = (middle, top + height / 2 + 4.6)
    return Slot(role, line, SlotSize(_DIGIT, width + 4, face.inline), placed, is_quiet=is_quiet)


def _wire(face: Face, start: float) -> tuple[str, list[Slot]]:
    middle, top = (start + face.width) / 2, -WIRE_CLEARANCE - face.reading[1]
    parts = (
        f'<g class="stub"><path class="wire" d="M{start:g} 0H{face.width}"/>'
        f'<path class="back" d="{head((start, 0), (face.width, 0), _HEAD_LENGTH)}"/></g>'
    ) + _title(face, middle, top - 4.5)
    if not face.reading[0]:
        return parts, []
    value = _slot("value", face, middle, top, is_quiet=True)
    return parts, [value, _slot("grad", face, middle, WIRE_CLEARANCE, is_quiet=True)]


def _outline(face: Face, radius: int) -> str:
    size = f'width="{face.width}" height="{face.above + face.below}" rx="{radius}"'
    return f'<rect class="outline" y="{-face.above}" {size}/>'


def _leaf(face: Face, has_derivative: bool) -> tuple[str, list[Slot]]:
    (width, height), middle, top = face.reading, face.width / 2, TITLE_HEIGHT - face.above
    parts = _outline(face, 10) + _title(face, middle, top - 5.5)
    if face.detail:
        parts += (
            f'<text class="why" x="{middle:g}" y="{face.below - 8}">{markup(face.detail)}</text>'
        )
    places = [("value", middle, top), ("grad", middle, top + height + 4)][: 1 + has_derivative]
    if has_derivative and face.is_abreast:
        places = [("value", middle - width / 2 - 3, top), ("grad", middle + width / 2 + 3, top)]
    return parts, [_slot(role, face, x, y, face.mosaic is not None) for role, x, y in places]


def _tag(face: Face) -> tuple[str, list[Slot]]:
    parts = _outline(face, 7) + _title(face, PADDING, 5)
    if not face.reading[0]:
        return parts, []
    return parts, [Slot("grad", (face.width - PADDING, 5), SlotSize(_SMALL_DIGIT, face.reading[0]))]
