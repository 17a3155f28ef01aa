"""Outlines each frame around the boxes, arrows and frames that it holds."""

from collections.abc import Sequence

from tapewalk.drawing.boxes.faces import Face
from tapewalk.drawing.boxes.layout import BoxLayout
from tapewalk.drawing.scene import Scene
from tapewalk.drawing.svg import Bounds, Point, bounds_of

_SIDE, _LABEL_HEIGHT = 10, 26


def outline_frames(scene: Scene, faces: Sequence[Face], layout: BoxLayout) -> list[Bounds]:
    held: dict[int | None, list[Point]] = {frame: [] for frame in (None, *range(len(scene.frames)))}
    for box, face, (x, y) in zip(scene.boxes, faces, layout.corners, strict=True):
        held[box.frame] += [(x, y), (x + face.width, y + face.height)]
    for arrow, route in zip(scene.arrows, layout.routes, strict=True):
        if scene.bands[arrow.source] == scene.bands[arrow.target]:
            # Every third point is on the curve.
            held[scene.boxes[arrow.target].frame] += [*route.points[1::3], route.label]
    outlines = []
    for index, frame in reversed(list(enumerate(scene.frames))):
        left, top, right, bottom = bounds_of(held[index])
        outlines.append(Bounds(left - _SIDE, top - _LABEL_HEIGHT, right + _SIDE, bottom + _SIDE))
        held[frame.parent] += outlines[-1].corners
    return outlines[::-1]
