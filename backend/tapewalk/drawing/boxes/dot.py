"""Writes a scene as DOT that any Graphviz can draw, to paste into notes or edit by hand."""

from collections import defaultdict
from collections.abc import Sequence

from tapewalk.digits import cell_digits
from tapewalk.drawing.boxes.faces import Face
from tapewalk.drawing.moment import Moment, Shown
from tapewalk.drawing.scene import Scene, SceneBox
from tapewalk.drawing.slots import one_line
from tapewalk.drawing.svg import title_of
from tapewalk.drawing.text import markup

_INK, _MUTED, _LINE = "#1b2130", "#5a6377", "#8e97a8"
_VALUE, _GRADIENT, _CARRIED = "#1d5cc2", "#ad4e08", "#e0780f"
_FILLS = {"input": "#eef3fe", "const": "#f1f2f5"}
_BREAK = '<br align="right"/>'
_DEFAULTS = [
    "graph [fontname=Helvetica rankdir=LR]",
    "node [fontname=Helvetica shape=box]",
    f'edge [fontcolor="{_GRADIENT}" fontname=Helvetica]',
]


class DotTemplate:
    def __init__(self, scene: Scene, faces: Sequence[Face]) -> None:
        self._scene = scene
        self._columns = [face.rows[0].grid[1] if face.rows else 0 for face in faces]
        names = [
            f"n{box.members[0]}" if box.kind == "node" else f"{box.kind}{index}"
            for index, box in enumerate(scene.boxes)
        ]
        held: dict[int | None, list[str]] = defaultdict(list)
        for index, (box, face) in enumerate(zip(scene.boxes, faces, strict=True)):
            held[box.frame].append(
                f"{names[index]} [label={_label(index, face)} {_look(box, scene)}]"
            )
        for index, frame in reversed(list(enumerate(scene.frames))):
            lines = [f"graph [label=<{_text(title_of(frame.fold))} >]", *held[index]]
            held[frame.parent] += [f"subgraph cluster{index} {{", *_indented(lines), "}"]
        arrows = (
            f"{names[source]} -> {names[target]} "
            f'[label="%(label{index})s" color="%(color{index})s" dir="%(dir{index})s"]'
            for index, (source, target, _) in enumerate(scene.arrows)
        )
        body = _indented([*_DEFAULTS, *held[None], *arrows])
        self._source = "\n".join(["digraph tape {", *body, "}\n"])

    def fill(self, moment: Moment) -> str:
        holes = {}
        for index, (box, columns) in enumerate(zip(self._scene.boxes, self._columns, strict=True)):
            holes[f"value{index}"] = _numbers(moment.value(box.members[-1]), columns)
            holes[f"grad{index}"] = _numbers(moment.derivative(box.members[-1]), columns)
        for index, arrow in enumerate(self._scene.arrows):
            label = one_line(moment.sent(arrow))
            holes[f"label{index}"] = label
            holes[f"color{index}"] = _CARRIED if label else _LINE
            holes[f"dir{index}"] = "back" if label else "forward"
        return self._source % holes


def _indented(lines: list[str]) -> list[str]:
    return [f"\t{line}" for line in lines]


def _text(text: str) -> str:
    # Graphviz reads \N and the like as placeholders, even inside HTML.
    return markup(text.replace("\\", "\\\\"))


def _label(index: int, face: Face) -> str:
    rows = [(f"<b>{_text(face.title)} </b>{face.shape}", _MUTED, _text(face.detail))]
    for row, colour in zip(face.rows, (_VALUE, _GRADIENT), strict=False):
        rows.append((_text(row.key), colour, f"%({row.role}{index})s"))
    cells = "".join(
        f'<tr><td align="left">{left}</td>'
        f'<td align="right"><font color="{colour}"> {right}</font></td></tr>'
        for left, colour, right in rows
    )
    return f'<<table border="0">{cells}</table>>'


def _look(box: SceneBox, scene: Scene) -> str:
    op = scene.vertices[box.members[-1]].op if box.kind in ("node", "copy") else ""
    style = "filled" + ",rounded" * (op != "const") + ",dashed" * (box.kind in ("copy", "several"))
    is_output = box.kind in ("node", "fold") and scene.output in box.members
    outline = f'color="{_INK}" penwidth="2"' if is_output else f'color="{_LINE}"'
    return f'style="{style}" fillcolor="{_FILLS.get(op, "white")}" {outline}'


def _numbers(shown: Shown, columns: int) -> str:
    if isinstance(shown, str) or not columns:
        return one_line(shown)
    rows = zip(*[iter(cell_digits(shown))] * columns, strict=True)
    return _BREAK.join(map("  ".join, rows)) + _BREAK
