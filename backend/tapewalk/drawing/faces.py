"""What is written on a box and how much room it takes, from names and shapes alone."""

import re
import unicodedata
from dataclasses import dataclass
from html import escape
from math import ceil
from typing import NamedTuple

from tapewalk.drawing.scene import Arrow, Box, Scene
from tapewalk.drawing.structure import Vertex

PADDING = 12
HEADER_BASELINE = 22
CELL_HEIGHT = 16
LONGEST_INLINE_VECTOR = 3

_HEADER_HEIGHT, _LINE_HEIGHT = 34, 21
_KEY_WIDTH = 46
_NAME_SIZE, _DETAIL_SIZE = 16, 13
_HEADER_GAP = 12
_NARROWEST, _WIDEST_HEADER = 152, 290
_WIDEST_CAPTION = 120
_CELL_WIDTH = 56
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_ROW = 4, 4, 5
_MOST_NAMES = 5
_NUMERAL = re.compile(r"(?<![\w#.])[−-]?\d[\d.]*(?:e[−+-]?\d+)?")
# What XML forbids, and the marks that would reverse the text after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Row(NamedTuple):
    """A key such as "grad", and to its right the room for numbers."""

    role: str
    key: str
    left: int
    baseline: int
    grid: tuple[int, int] = (0, 0)
    """Rows and columns of cells. With none, the numbers are written on one line."""


@dataclass(frozen=True)
class Face:
    title: str
    shape: str
    detail: str
    tooltip: str
    rows: tuple[Row, ...]
    """The value's and then the derivative's, where the box has room for them."""
    width: int
    height: int


def face_of(box: Box, scene: Scene, key: str) -> Face:
    """`key` names the row under the value: `grad` or `tangent`."""
    vertex = scene.vertices[box.members[-1]]
    is_one_node = box.kind in ("node", "copy")
    if is_one_node and vertex.is_literal:
        return _literal_face(vertex)
    title, detail = _heading(box, scene)
    tooltip = (
        f"{title} = {detail}" if box.kind == "node" and vertex.inputs else f"{title}: {detail}"
    )
    shape = _fit(str(vertex.shape or ""), _WIDEST_CAPTION, _DETAIL_SIZE) if is_one_node else ""
    rows = _rows(box, vertex, key)

    # A constant's digits are in its user's label, and editing them must not move a box.
    title_room = _text_width(_NUMERAL.sub("000", title), _NAME_SIZE)
    detail_room = _text_width(_NUMERAL.sub("000", detail), _DETAIL_SIZE)
    gap = _HEADER_GAP + _text_width(shape and f" {shape}", _DETAIL_SIZE)
    right = PADDING + gap + min(title_room + detail_room, _WIDEST_HEADER)
    for row in rows:
        cells = row.grid[1] * _CELL_WIDTH * (1 + vertex.is_complex)
        right = max(right, row.left + (cells or _line_width(vertex) * 8 / 7))
    width = max(_NARROWEST, ceil((right + PADDING) / 8) * 8)
    height = _last_baseline(rows[-1]) + PADDING if rows else _HEADER_HEIGHT

    room = width - 2 * PADDING - gap
    title = _fit(title, max(room - detail_room, room * 0.6), _NAME_SIZE)
    detail = _fit(detail, room - _text_width(title, _NAME_SIZE), _DETAIL_SIZE)
    return Face(title, shape, detail, tooltip, rows, width, height)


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
    return number + 26 * bool(vertex.shape)


def markup(text: str) -> str:
    """A user's text, safe in SVG, in DOT's HTML labels and in the templates made of them."""
    escaped = escape(_UNPRINTABLE.sub("\ufffd", text))
    return escaped.replace("%", "&#37;").replace("\\", "&#92;")


def _literal_face(vertex: Vertex) -> Face:
    """A number written in an expression is its name and value on one line."""
    left = PADDING + ceil(_text_width(vertex.name, _DETAIL_SIZE)) + 6
    row = Row("value", "", left, HEADER_BASELINE)
    width = left + _line_width(vertex) + PADDING
    return Face(vertex.name, "", "", f"{vertex.name}: const", (row,), width, _HEADER_HEIGHT)


def _heading(box: Box, scene: Scene) -> tuple[str, str]:
    vertex, count = scene.vertices[box.members[-1]], len(box.members)
    if box.fold:
        return box.fold.label, f"{count:,} node{'s' * (count > 1)}"
    if box.kind == "several":
        names = ", ".join(scene.vertices[node].name for node in box.members[:_MOST_NAMES])
        return names if count <= _MOST_NAMES else f"{count:,} nodes", "from earlier"
    if box.kind == "copy":
        return vertex.name, "from earlier" if vertex.inputs else f"{vertex.label}, again"
    return vertex.name, vertex.label


def _rows(box: Box, vertex: Vertex, key: str) -> tuple[Row, ...]:
    if box.kind == "several":
        return ()
    grid = _grid(vertex.shape) if box.kind == "node" else (0, 0)
    caption = _fit(f" of {vertex.name}", _WIDEST_CAPTION, _DETAIL_SIZE) if box.fold else ""
    left = PADDING + _KEY_WIDTH
    after_caption = left + ceil(_text_width(caption, _DETAIL_SIZE))
    value = Row("value", "value" + caption, after_caption, HEADER_BASELINE + _LINE_HEIGHT + 2, grid)
    baseline = _last_baseline(value) + _LINE_HEIGHT + 3 * (grid[0] > 1)
    return value, Row("grad", key, left, baseline, (0, 0) if vertex.op == "const" else grid)


def _last_baseline(row: Row) -> int:
    return row.baseline + CELL_HEIGHT * max(row.grid[0] - 1, 0)


def _grid(shape: tuple[int, ...]) -> tuple[int, int]:
    match shape:
        case (length,) if 0 < length <= _LONGEST_ROW:
            return 1, length
        case (rows, columns) if 0 < rows <= _MOST_ROWS and 0 < columns <= _MOST_COLUMNS:
            return rows, columns
    return 0, 0


def _text_width(text: str, size: int) -> float:
    """An estimate, since the font is the reader's."""
    return size * sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if character in " .,:;'()[]|fijlrt":
        return 0.36
    if character in "mwMW@%…" or unicodedata.east_asian_width(character) in "WF":
        return 0.98
    return 0.7 if character.isupper() else 0.61


def _fit(text: str, room: float, size: int) -> str:
    if _text_width(text, size) <= room + 1:
        return text
    used = _text_width("…", size)
    for count, character in enumerate(text):
        used += size * _character_width(character)
        if used > room:
            return text[:count] + "…"
    return text
