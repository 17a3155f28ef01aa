"""What is written on a box and how much room it takes, from names and shapes alone."""

import re
from dataclasses import dataclass
from functools import lru_cache
from math import ceil, prod
from typing import NamedTuple

from tapewalk.drawing.pictures import Mosaic, mosaic_of
from tapewalk.drawing.scene import Arrow, Scene, SceneBox
from tapewalk.drawing.slots import LONGEST_INLINE_VECTOR
from tapewalk.drawing.structure import Vertex
from tapewalk.drawing.svg import title_of
from tapewalk.drawing.text import count_text, fit, text_width

PADDING = 12
HEADER_BASELINE = 22
CELL_HEIGHT = 16
PICTURE_RISE = 10
"""How far above its row's baseline a picture starts."""

_HEADER_HEIGHT, _LINE_HEIGHT = 34, 21
_KEY_WIDTH = 46
_NAME_SIZE, _DETAIL_SIZE = 16, 13
_HEADER_GAP = 12
_NARROWEST, _WIDEST_HEADER = 152, 290
_WIDEST_CAPTION = 120
_CELL_WIDTH = 56
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_ROW = 4, 4, 5
_MOST_NAMES = 5
_WORD = re.compile(r"[^\W\d][A-Za-z0-9_.]*(?:#\d+)?")
_ATOM = re.compile(r"[\w.]+(\([^()]*\)|\[[^\[\]]*\])?")
_NUMERAL = re.compile(r"(?<![\w#.])[−-]?\d[\d.]*(?:e[−+-]?\d+)?")


class FaceRow(NamedTuple):
    """A key such as "grad", and to its right the room for numbers."""

    role: str
    key: str
    left: int
    baseline: int
    grid: tuple[int, int] = (0, 0)
    """Rows and columns of cells. With none, the numbers are written on one line."""
    mosaic: Mosaic | None = None


@dataclass(frozen=True)
class Face:
    title: str
    shape: str
    detail: str
    tooltip: str
    rows: tuple[FaceRow, ...]
    """The value's and then the derivative's, where the box has room for them."""
    width: int
    height: int


def face_of(box: SceneBox, scene: Scene, key: str) -> Face:
    """`key` names the row under the value: `grad` or `tangent`."""
    vertex = scene.vertices[box.members[-1]]
    is_one_node = box.kind in ("node", "copy")
    if is_one_node and vertex.literal:
        return _literal_face(vertex)
    title, detail = _heading(box, scene)
    tooltip = (
        f"{title} = {detail}" if box.kind == "node" and vertex.inputs else f"{title}: {detail}"
    )
    has_shape = is_one_node and vertex.shape
    shape = fit(str(vertex.shape), _WIDEST_CAPTION, _DETAIL_SIZE) if has_shape else ""
    caption = fit(f" of {vertex.name}", _WIDEST_CAPTION, _DETAIL_SIZE) if box.fold else ""
    rows = _rows(box.kind, vertex.shape, vertex.op == "const", caption, key)

    title_room = _room_for(title, _NAME_SIZE)
    detail_room = _room_for(detail, _DETAIL_SIZE)
    gap = _HEADER_GAP + text_width(shape and f" {shape}", _DETAIL_SIZE)
    right = PADDING + gap + min(title_room + detail_room, _WIDEST_HEADER)
    for row in rows:
        cells = row.grid[1] * _CELL_WIDTH * (1 + vertex.is_complex)
        cells = row.mosaic.width if row.mosaic else cells
        right = max(right, row.left + (cells or _line_width(vertex) * 8 / 7))
    width = max(_NARROWEST, ceil((right + PADDING) / 8) * 8)
    height = _last_baseline(rows[-1]) + PADDING if rows else _HEADER_HEIGHT

    room = width - 2 * PADDING - gap
    title = fit(title, max(room - detail_room, room * 0.6), _NAME_SIZE)
    detail = fit(detail, room - text_width(title, _NAME_SIZE), _DETAIL_SIZE)
    return Face(title, shape, detail, tooltip, rows, width, height)


@lru_cache(maxsize=1024)
def _room_for(text: str, size: int) -> float:
    """A constant's digits are in its user's label, and editing them must not move a box."""
    return text_width(_NUMERAL.sub("000", text), size)


def label_width(arrow: Arrow, scene: Scene) -> int:
    if len(arrow.edges) > 1:
        return 66
    [(node, operand)] = arrow.edges
    source = scene.vertices[scene.vertices[node].inputs[operand]]
    # Nothing is ever sent to a constant.
    return 16 if source.op == "const" else _line_width(source)


def _line_width(vertex: Vertex) -> int:
    """The room for numbers of this node's shape, written on one line of an arrow's label."""
    number = 56 * (1 + vertex.is_complex)
    if len(vertex.shape) == 1 and 1 < vertex.shape[0] <= LONGEST_INLINE_VECTOR:
        return (number - 12) * vertex.shape[0] + 8
    return number + 26 * (prod(vertex.shape) > 1)


def _literal_face(vertex: Vertex) -> Face:
    """A number written in an expression is its name and value on one line."""
    name = "" if _NUMERAL.fullmatch(vertex.name) else vertex.name
    left = PADDING + ceil(text_width(name, _DETAIL_SIZE)) + 6 * bool(name)
    row = FaceRow("value", "", left, HEADER_BASELINE)
    width = left + _line_width(vertex) + PADDING
    return Face(name, "", "", f"{vertex.name}: const", (row,), width, _HEADER_HEIGHT)


def _heading(box: SceneBox, scene: Scene) -> tuple[str, str]:
    vertex, count = scene.vertices[box.members[-1]], len(box.members)
    if box.fold:
        return title_of(box.fold), count_text(count, "node")
    if box.kind == "several":
        names = ", ".join(scene.vertices[node].name for node in box.members[:_MOST_NAMES])
        return names if count <= _MOST_NAMES else f"{count:,} nodes", "from earlier"
    if box.kind == "copy":
        return vertex.name, "from earlier" if vertex.inputs else f"{vertex.label}, again"
    if vertex.why_unreached:
        return vertex.name, vertex.why_unreached
    if vertex.is_named or vertex.name == vertex.plain_name:
        return vertex.name, _label(vertex, scene)
    return vertex.name, vertex.op


def _label(vertex: Vertex, scene: Scene) -> str:
    """How it was made, in the names that its operands are drawn with."""
    operands = {scene.vertices[used].plain_name: scene.vertices[used] for used in vertex.inputs}
    if all(operand.name == name and name.isidentifier() for name, operand in operands.items()):
        return vertex.label

    def renamed(word: re.Match[str]) -> str:
        if not (operand := operands.get(word[0])):
            return word[0]
        stands_alone = vertex.label[: word.start()].endswith(("(", ", "))
        stands_alone &= vertex.label.startswith((")", ","), word.end())
        is_atom = operand.is_named or stands_alone or _ATOM.fullmatch(operand.name)
        return operand.name if is_atom else f"({operand.name})"

    return _WORD.sub(renamed, vertex.label)


@lru_cache(maxsize=256)
def _rows(
    kind: str, shape: tuple[int, ...], is_constant: bool, caption: str, key: str
) -> tuple[FaceRow, ...]:
    if kind == "several":
        return ()
    grid = _grid(shape) if kind == "node" else (0, 0)
    left = PADDING + _KEY_WIDTH
    after_caption = left + ceil(text_width(caption, _DETAIL_SIZE))
    mosaic = mosaic_of(shape) if kind != "copy" and grid == (0, 0) else None
    baseline = HEADER_BASELINE + _LINE_HEIGHT + 2
    value = FaceRow("value", "value" + caption, after_caption, baseline, grid, mosaic)
    baseline = _last_baseline(value) + _LINE_HEIGHT + 3 * (grid[0] > 1)
    if is_constant:
        return value, FaceRow("grad", key, left, baseline)
    return value, FaceRow("grad", key, left, baseline, grid, mosaic)


def _last_baseline(row: FaceRow) -> int:
    if row.mosaic:
        return row.baseline + max(row.mosaic.height - PICTURE_RISE - 2, 0)
    return row.baseline + CELL_HEIGHT * max(row.grid[0] - 1, 0)


def _grid(shape: tuple[int, ...]) -> tuple[int, int]:
    match shape:
        case (length,) if 0 < length <= _LONGEST_ROW:
            return 1, length
        case (rows, columns) if 0 < rows <= _MOST_ROWS and 0 < columns <= _MOST_COLUMNS:
            return rows, columns
    return 0, 0
