"""Chooses a style and the folds to open, so that the whole tape fits its room."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple

from tapewalk.drawing.boxes.compose import compose
from tapewalk.drawing.boxes.dot import DotTemplate
from tapewalk.drawing.boxes.faces import Face, face_of
from tapewalk.drawing.boxes.svg import boxes_template, least_width
from tapewalk.drawing.circuit.cells import COMPACT, CRAMPED, ROOMY, Density, Sizer
from tapewalk.drawing.circuit.compose import Composer
from tapewalk.drawing.circuit.layout import Planner
from tapewalk.drawing.circuit.svg import circuit_template
from tapewalk.drawing.folds import Fold, fold_tape, walk
from tapewalk.drawing.opening import Choice, apply_choices, open_by_count, open_while, set_open
from tapewalk.drawing.scene import Scene
from tapewalk.drawing.structure import GroupOutline, Vertex
from tapewalk.drawing.svg import Point, Template, folds_in_view

Style = Literal["boxes", "circuit", "auto"]

_SLIDE = (1280, 720)
_MOST_UNFOLDED_NODES, _MOST_UNFOLDED_EDGES = 150, 450
_BOXES_AT_FIRST, _BOXES_AN_OPENING = 50, 80
_BOXES_AN_OPENING_IN_A_ROOM = 12
_MOST_OPERATORS_IN_A_ROOM = 80


class DrawingOptions(NamedTuple):
    """`auto` is boxes if they fit with nothing folded, and otherwise the circuit."""

    style: Style = "boxes"
    room: tuple[int, int] | None = None
    """A width and height to fit. Without it, a circuit fits a slide, and boxes fold by count."""
    choices: tuple[Choice, ...] = ()

    @property
    def is_fitted(self) -> bool:
        return self.room is not None or self.style != "boxes"


def is_small(vertices: Sequence[Vertex]) -> bool:
    """Whether there can be a box for every node."""
    edges = sum(len(vertex.inputs) for vertex in vertices)
    return len(vertices) <= _MOST_UNFOLDED_NODES and edges <= _MOST_UNFOLDED_EDGES


class FittedDrawing:
    """A drawing with holes where the numbers go."""

    def __init__(
        self,
        vertices: tuple[Vertex, ...],
        sections: tuple[GroupOutline, ...],
        output: int | None,
        is_dual: bool,
        view: DrawingOptions,
    ) -> None:
        self._vertices, self._output, self._is_dual = vertices, output, is_dual
        self._root = root = fold_tape(vertices, sections)
        self._room: Point = view.room or _SLIDE
        self._sizer = Sizer(vertices, is_dual, ROOMY)
        self.boxes_fit = False
        if view.is_fitted:
            self._open_what_fits()
        elif is_small(vertices):
            for fold in walk(root):
                fold.is_open = True
        else:
            open_by_count(root, _BOXES_AT_FIRST)
        most = _BOXES_AN_OPENING_IN_A_ROOM if view.is_fitted else _BOXES_AN_OPENING
        apply_choices(root, view.choices, most)
        self.folds = folds_in_view(root)
        is_boxes = view.style == "boxes" or (view.style == "auto" and self.boxes_fit)
        self._boxes = self._as_boxes()
        self.svg = boxes_template(*self._boxes) if is_boxes else self._as_circuit()

    @cached_property
    def dot(self) -> DotTemplate:
        """Always as boxes, which any Graphviz can draw."""
        return DotTemplate(*self._boxes)

    @cached_property
    def _composer(self) -> Composer:
        return Composer(self._vertices, self._output)

    def _as_boxes(self) -> tuple[Scene, list[Face]]:
        scene = compose(self._vertices, self._output, self._root)
        key = "tangent" if self._is_dual else "grad"
        return scene, [face_of(box, scene, key) for box in scene.boxes]

    def _as_circuit(self) -> Template:
        circuit = self._composer.compose(self._root)
        faces, cells = self._sizer.cells(circuit)
        layout = Planner(circuit, cells).lay_out(self._room)
        return circuit_template(circuit, faces, cells, layout)

    def _circuit_size(self, is_estimate: bool) -> Point:
        circuit = self._composer.compose(self._root)
        planner = Planner(circuit, self._sizer.cells(circuit)[1])
        return planner.lay_out(self._room, is_estimate).bounds.size

    def _fits_at(self, density: Density) -> bool:
        """The circuit keeps the density that was tried last."""
        self._sizer = Sizer(self._vertices, self._is_dual, density)
        return _fits(self._circuit_size(False), self._room)

    def _open_what_fits(self) -> None:
        root = self._root
        if root.operations <= _MOST_OPERATORS_IN_A_ROOM:
            folds = list(walk(root))
            set_open(folds, True)
            if is_small(self._vertices):
                boxes = self._as_boxes()
                self.boxes_fit = least_width(*boxes) <= self._room[0] and _fits(
                    boxes_template(*boxes).bounds.size, self._room
                )
            if self.boxes_fit or self._fits_at(ROOMY) or self._fits_at(COMPACT):
                return
            set_open(folds, False)

        # Pictures shrink if nothing fits otherwise, or if most of the tape would stay in one fold.
        for density in (ROOMY, COMPACT):
            if self._fits_at(density):
                opened = self._open_within(self._room)
                if density is COMPACT or not _is_mostly_hidden(root):
                    return
                set_open(chain(*opened), False)
        # In a room too small for anything, the tape still opens as far as that costs no more.
        self._fits_at(CRAMPED)
        shut = self._circuit_size(False)
        self._open_within((max(self._room[0], shut[0]), max(self._room[1], shut[1])))

    def _open_within(self, room: Point) -> list[Sequence[Fold]]:
        def seems_to_fit(batch: Sequence[Fold]) -> bool:
            is_few = sum(len(fold.parts) for fold in batch) <= _MOST_OPERATORS_IN_A_ROOM
            return is_few and _fits(self._circuit_size(True), room)

        opened = open_while(self._root, seems_to_fit)
        while opened and not _fits(self._circuit_size(False), room):
            set_open(opened.pop(), False)
        return opened


def _is_mostly_hidden(root: Fold) -> bool:
    """The rounds in the middle of a loop do not count: they are like those in view."""
    shut = (f for f in walk(root, only_in_view=True) if not f.is_open and f.kind != "rounds")
    return any(2 * fold.operations > root.operations for fold in shut)


def _fits(size: Point, room: Point) -> bool:
    return size[0] <= room[0] and size[1] <= room[1]
