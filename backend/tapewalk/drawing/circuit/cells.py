"""The size and look of each box, from names and shapes alone, and the cells that boxes make up.

A cell is a leaf, or an operator with its wire and all that hangs under it. Its origin is where its
wire's line meets its left side.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil, prod
from typing import Literal, NamedTuple

from tapewalk.drawing.circuit.compose import MOST_FULL_LEAVES, Circuit
from tapewalk.drawing.circuit.signs import heading_of, sign_of
from tapewalk.drawing.moment import NOT_REACHED
from tapewalk.drawing.pictures import Mosaic, mosaic_of
from tapewalk.drawing.scene import SceneBox
from tapewalk.drawing.slots import LONGEST_INLINE_VECTOR
from tapewalk.drawing.structure import Vertex
from tapewalk.drawing.svg import Point
from tapewalk.drawing.text import count_text, fit, shape_text, short_name, text_width

RADIUS, FOLD_RADIUS = 14, 19
LINE_HEIGHT = 16
WIRE_CLEARANCE = 5
PADDING = 8
TITLE_HEIGHT = 21
TAG_HEIGHT = 21

_NUMBER_WIDTH, _NORM_WIDTH, _DUAL_EXTRA = 54, 74, 20
_WIDEST_SIGN, _WIDEST_SHAPE, _WIDEST_REASON = 136, 96, 220
_TITLE_OVERHANG = 7
_HANGING_DROP, _STACK_GAP, _BUS_GAP = 12, 5, 14


class Face(NamedTuple):
    """An `operator` is its body and then its wire, an `outlet` only a wire."""

    form: Literal["operator", "outlet", "leaf", "tag"]
    name: str
    shape: str
    width: int
    above: int
    below: int
    reading: tuple[int, int] = (0, 0)
    """The width and height of the value, and of the derivative. With no width, none is shown."""
    mosaic: Mosaic | None = None
    sign: str = ""
    detail: str = ""
    """A fold's second line, or why a leaf has no gradient."""
    body: int = 0
    is_abreast: bool = False
    """A leaf's value and derivative stand side by side."""
    inline: int = 1
    """The longest vector that is written out."""


@dataclass
class Cell:
    width: int
    above: int
    below: int
    offsets: dict[int, Point] = field(default_factory=dict)
    """Where the origin of each of its boxes is."""
    body_bottom: float = 0
    """A fold's body reaches down to its last outlet."""


class Density(NamedTuple):
    picture_scale: float
    most_full_leaves: int
    """Under one operator. More than these are tags, with no picture."""


ROOMY, COMPACT, CRAMPED = (
    Density(1, MOST_FULL_LEAVES),
    Density(0.7, MOST_FULL_LEAVES),
    Density(0.7, 0),
)


class Sizer:
    def __init__(self, vertices: Sequence[Vertex], is_dual: bool, density: Density) -> None:
        self._density = density
        # Where every array is a short vector, their numbers say more than pictures would.
        shapes = {vertex.shape for vertex in vertices}
        are_short = all(len(shape) < 2 and sum(shape) <= LONGEST_INLINE_VECTOR for shape in shapes)
        self._inline = LONGEST_INLINE_VECTOR if are_short else 1
        self._is_dual = is_dual
        self._faces: dict[object, Face] = {}

    def cells(self, circuit: Circuit) -> tuple[list[Face], dict[int, Cell]]:
        """A face for each box, and a cell for each box that has no host."""
        hanging: dict[int, list[int]] = defaultdict(list)
        for source, target, _ in circuit.arrows:
            if circuit.hosts.get(source) == target:
                hanging[target].append(source)
        makers = {
            "operator": self._operator,
            "outlet": self._outlet,
            "leaf": self._leaf,
            "tag": self._tag,
        }
        faces = []
        for index, box in enumerate(circuit.boxes):
            host = circuit.hosts.get(index)
            form = "operator" if index < circuit.operators else "leaf"
            if host is not None and index not in hanging[host]:
                form = "outlet"
            elif form == "leaf":
                beside = [] if host is None else hanging[host]
                leaves = sum(circuit.boxes[other].kind == "node" for other in beside)
                form = (
                    "tag"
                    if box.kind != "node" or leaves > self._density.most_full_leaves
                    else "leaf"
                )
            key = form, box.fold or box
            if key not in self._faces:
                face = makers[form](box, circuit)
                self._faces[key] = face if form == "tag" else face._replace(inline=self._inline)
            faces.append(self._faces[key])

        cells = {}
        for index, face in enumerate(faces):
            if index not in circuit.hosts:
                cells[index] = Cell(face.width, face.above, face.below, {index: (0, 0)})
            elif face.form == "outlet":
                _add_outlet(cells[host := circuit.hosts[index]], faces[host], index, face)
        for host, boxes in hanging.items():
            _hang(cells[host], faces[host], {box: faces[box] for box in boxes})
        return faces, cells

    def _mosaic(self, vertex: Vertex) -> Mosaic | None:
        return mosaic_of(vertex.shape, self._density.picture_scale) if self._inline == 1 else None

    def _reading(self, vertex: Vertex, mosaic: Mosaic | None, inline: int) -> tuple[int, int]:
        count, height = prod(vertex.shape), LINE_HEIGHT - 3
        if mosaic:
            width, height = mosaic.width, mosaic.height
        elif count > inline:
            width = _NORM_WIDTH
        else:
            numbers = max(count, 1) * (1 + vertex.is_complex)
            width = _NUMBER_WIDTH * numbers + _DUAL_EXTRA * self._is_dual
        return max(width, ceil(text_width(NOT_REACHED, 12)) * vertex.is_unreached), height

    def _operator(self, box: SceneBox, circuit: Circuit) -> Face:
        vertex = circuit.vertices[box.members[-1]]
        if box.fold:
            sign, detail = heading_of(box.fold, circuit.vertices)
        else:
            sign, detail = sign_of(vertex, circuit.vertices), ""
        sign, detail = fit(sign, _WIDEST_SIGN, 13), fit(detail, _WIDEST_SIGN, 12)
        body = ceil(max(text_width(sign, 13), text_width(detail, 12))) + 2 * PADDING
        body = (
            max(body, 2 * RADIUS) if box.fold or len(sign) > 2 else 2 * RADIUS + 4 * (len(sign) > 1)
        )
        wire = self._wire(vertex, self._mosaic(vertex), circuit.output == box.members[-1])
        if box.fold:  # it is too tall for a title to hang over it
            wire = wire._replace(width=max(wire.width, _title_width(wire.name, wire.shape) + 4))
        radius = FOLD_RADIUS + 3 if box.fold else RADIUS
        return wire._replace(
            form="operator",
            width=body + wire.width + 3 * bool(box.fold),
            above=max(wire.above, radius),
            below=max(wire.below, radius),
            sign=sign,
            detail=detail,
            body=body,
        )

    def _outlet(self, box: SceneBox, circuit: Circuit) -> Face:
        if box.kind == "outlet":
            return self._wire(circuit.vertices[box.members[0]], None, False)
        name = f"{len(box.members):,} more"
        return Face(
            "outlet", name, "", ceil(text_width(name, 13)) + 2 * PADDING, LINE_HEIGHT + 4, 4
        )

    def _wire(self, vertex: Vertex, mosaic: Mosaic | None, is_output: bool) -> Face:
        name, shape = _title(vertex)
        name = name or "output" * is_output
        width, height = reading = self._reading(vertex, mosaic, self._inline)
        length = max(width + 2 * WIRE_CLEARANCE, _title_width(name, shape) - 2 * _TITLE_OVERHANG)
        below = WIRE_CLEARANCE + height
        above = below + LINE_HEIGHT * bool(name or shape)
        return Face("outlet", name, shape, length, above, below, reading, mosaic)

    def _leaf(self, box: SceneBox, circuit: Circuit) -> Face:
        vertex = circuit.vertices[box.members[0]]
        name, shape = _title(vertex)
        name = name or vertex.op
        mosaic = self._mosaic(vertex)
        width, height = reading = self._reading(vertex, mosaic, self._inline)
        is_abreast = height > LINE_HEIGHT + 4 and width < 3 * height
        if vertex.op != "const":
            width, height = (2 * width + 6, height) if is_abreast else (width, 2 * height + 4)
        why = fit(vertex.why_unreached, _WIDEST_REASON, 12)
        width = max(width, _title_width(name, shape), ceil(text_width(why, 12))) + 2 * PADDING
        height += LINE_HEIGHT * bool(why)
        half = ceil((TITLE_HEIGHT + height + PADDING - 1) / 2)
        return Face("leaf", name, shape, width, half, half, reading, mosaic, "", why, 0, is_abreast)

    def _tag(self, box: SceneBox, circuit: Circuit) -> Face:
        """One line: a name and, for a leaf's own box, its gradient."""
        vertex = circuit.vertices[box.members[0]]
        name, reading = _title(vertex)[0] or sign_of(vertex, circuit.vertices), (0, 0)
        if box.kind == "several":
            are_inputs = all(circuit.vertices[node].op == "input" for node in box.members)
            name = count_text(len(box.members), "input" if are_inputs else "value")
            name += ", unused" * (box.members[0] in circuit.unused)
        elif box.kind == "node" and vertex.op == "input":
            reading = self._reading(vertex, None, 1)
        width = _title_width(name, "") + 2 * PADDING + (reading[0] and reading[0] + 4)
        return Face("tag", name, "", width, TAG_HEIGHT // 2, TAG_HEIGHT // 2 + 1, reading)


def _title(vertex: Vertex) -> tuple[str, str]:
    name = short_name(vertex.name) if vertex.is_named else ""
    return name, fit(shape_text(vertex.shape), _WIDEST_SHAPE, 12)


def _title_width(name: str, shape: str) -> int:
    return ceil(text_width(name, 13) + text_width(shape, 12) + 4 * bool(name and shape))


def _add_outlet(cell: Cell, operator: Face, box: int, outlet: Face) -> None:
    y = cell.below + _STACK_GAP + outlet.above
    cell.offsets[box] = (operator.body + 3, y)
    cell.width = max(cell.width, operator.body + 3 + outlet.width)
    cell.body_bottom = y + RADIUS
    cell.below = y + max(outlet.below, RADIUS + 3)


def _hang(cell: Cell, operator: Face, hanging: dict[int, Face]) -> None:
    """One box hangs right under its operator. More stand in a stack, beside a shared wire."""
    middle = operator.body / 2
    cell.below += _HANGING_DROP - _STACK_GAP
    for box, face in hanging.items():
        x = max(middle - face.width / 2, 0) if len(hanging) == 1 else bus_of(operator) + _BUS_GAP
        y = cell.below + _STACK_GAP + face.above
        cell.offsets[box] = (x, y)
        cell.width = max(cell.width, ceil(x + face.width))
        cell.below = y + face.below


def bus_of(operator: Face) -> float:
    """Where the wire that a stack shares comes down."""
    return min(operator.body / 2, RADIUS + 2)
