"""What is written on a box and how much room it takes, from names and shapes alone."""

import re
import unicodedata
from dataclasses import dataclass
from html import escape
from math import ceil

from tapewalk.drawing.scene import Arrow, Box, Scene
from tapewalk.drawing.structure import Vertex

PADDING = 12
HEADER_HEIGHT = 29
LINE_HEIGHT = 21
CELL_HEIGHT = 16
KEY_WIDTH = 46
LONGEST_INLINE_VECTOR = 3

_NAME_SIZE, _DETAIL_SIZE = 16, 13
_HEADER_GAP = 12
_NARROWEST, _WIDEST_HEADER = 152, 290
_WIDEST_CAPTION = 120
_CELL_WIDTH = 60
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_ROW = 4, 4, 5
_NUMERAL = re.compile(r"(?<![\w#.])[−-]?\d[\d.]*(?:e[−+-]?\d+)?")
# What XML forbids, and the marks that would reverse the text after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Face:
    title: str
    detail: str
    tooltip: str
    caption: str
    """Follows the word "value": an array's shape, or which of a fold's nodes is shown."""
    rows: int
    columns: int
    """Of the grid of cells. With no rows, the numbers are written on one line."""
    width: int
    height: int


def face_of(box: Box, scene: Scene) -> Face:
    vertex = scene.vertices[box.members[-1]]
    title, detail = _heading(box, vertex)
    tooltip = (
        f"{title} = {detail}" if box.kind == "node" and vertex.inputs else f"{title}: {detail}"
    )
    rows, columns = _grid(vertex.shape) if box.kind == "node" else (0, 0)
    caption = f"of {vertex.name}" if box.kind == "fold" else str(vertex.shape or "")
    caption = _fit(caption, _WIDEST_CAPTION, _DETAIL_SIZE)

    # A constant's digits are in its user's label, and editing them must not move a box.
    title_room = _text_width(_NUMERAL.sub("000", title), _NAME_SIZE)
    detail_room = _text_width(_NUMERAL.sub("000", detail), _DETAIL_SIZE)
    header = min(title_room + _HEADER_GAP + detail_room, _WIDEST_HEADER)
    body = KEY_WIDTH + _text_width(caption, _DETAIL_SIZE)
    if rows:
        body = max(body + 66, columns * _CELL_WIDTH * (1 + vertex.is_complex))
    else:
        body += line_width(vertex) * 8 / 7
    width = max(_NARROWEST, ceil((max(header, body) + 2 * PADDING) / 8) * 8)
    height = HEADER_HEIGHT + 2 * (LINE_HEIGHT + rows * CELL_HEIGHT) + 7 + 3 * bool(rows)

    room = width - 2 * PADDING - _HEADER_GAP
    title = _fit(title, max(room - detail_room, room * 0.6), _NAME_SIZE)
    detail = _fit(detail, room - _text_width(title, _NAME_SIZE), _DETAIL_SIZE)
    if box.kind == "several":
        height = HEADER_HEIGHT + 5
    return Face(title, detail, tooltip, caption, rows, columns, width, height)


def label_width(arrow: Arrow, scene: Scene) -> int:
    node, operand = arrow.edges[0]
    source = scene.vertices[scene.vertices[node].inputs[operand]]
    return line_width(source) if len(arrow.edges) == 1 else 66


def line_width(vertex: Vertex) -> int:
    """The room for numbers of this node's shape, written on one line of an arrow's label."""
    number = 56 * (1 + vertex.is_complex)
    if len(vertex.shape) == 1 and 1 < vertex.shape[0] <= LONGEST_INLINE_VECTOR:
        return (number - 12) * vertex.shape[0] + 8
    return number + 26 * bool(vertex.shape)


def markup(text: str) -> str:
    """A user's text, safe in SVG, in DOT's HTML labels and in the templates made of them."""
    escaped = escape(_UNPRINTABLE.sub("\ufffd", text))
    return escaped.replace("%", "&#37;").replace("\\", "&#92;")


def _heading(box: Box, vertex: Vertex) -> tuple[str, str]:
    if box.fold:
        return box.fold.label, f"{len(box.members):,} node{'s' * (len(box.members) > 1)}"
    if box.kind == "several":
        return f"{len(box.members):,} nodes", "from earlier"
    if box.kind == "copy":
        return vertex.name, "from earlier" if vertex.inputs else f"{vertex.label}, again"
    return vertex.name, vertex.label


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
