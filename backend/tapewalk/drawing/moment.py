"""The state of each box and arrow after one step, and the numbers written on them.

The page repaints the drawing by the same rules as it steps (frontend/src/graph/paint.ts).
"""

from collections.abc import Sequence
from typing import NamedTuple

from tapewalk.digits import digits
from tapewalk.drawing.faces import LONGEST_INLINE_VECTOR, Face
from tapewalk.drawing.scene import Arrow, Box, Edge
from tapewalk.drawing.structure import first_number
from tapewalk.schema.common import Numbers
from tapewalk.schema.trace import Node, Step


class Reading(NamedTuple):
    """A value or a derivative as it is written: on one line, or in the cells of a grid."""

    line: str
    cells: Sequence[str] = ()
    is_word: bool = False


class BoxState(NamedTuple):
    classes: str
    value: Reading
    derivative: Reading


class ArrowState(NamedTuple):
    classes: str
    label: str


_BLANK = Reading("")
_NOT_YET = Reading("not yet", is_word=True)
_NOT_REACHED = Reading("not reached", is_word=True)
_NONE = Reading("none", is_word=True)


class Moment:
    """The run after `steps[step]`. With no step, the finished run with nothing lit."""

    def __init__(self, nodes: Sequence[Node], steps: Sequence[Step], step: int | None) -> None:
        self.nodes = nodes
        self.is_dual = has_tangents(nodes)
        taken = steps if step is None else steps[: step + 1]
        self.reached = {s.get("target", s["node"]) for s in steps if s["kind"] != "forward"}
        self.current = taken[-1] if taken and step is not None else None
        self.computed: set[int] = set()
        self.totals: dict[int, Numbers] = {}
        self.carried: dict[Edge, Numbers] = {}
        for event in taken:
            if event["kind"] == "forward":
                self.computed.add(event["node"])
            elif event["kind"] == "seed":
                self.totals[event["node"]] = event["total"]
            elif event["kind"] == "backward":
                self.totals[event["target"]] = event["total"]
                self.carried[event["node"], event["operand"]] = event["contribution"]

    def of_box(self, box: Box, face: Face) -> BoxState:
        classes = "" if box.members[0] in self.computed else " pending"
        step = self.current
        if step and (step["node"] in box.members or step.get("target") in box.members):
            classes += " computing" if step["kind"] == "forward" else " current"
        node = self.nodes[box.members[-1]]
        if node["id"] not in self.computed:
            return BoxState(classes, _NOT_YET, _BLANK)
        return BoxState(classes, _reading(node["value"], node, face), self._derivative(node, face))

    def of_arrow(self, arrow: Arrow) -> ArrowState:
        sent = [self.carried[edge] for edge in arrow.edges if edge in self.carried]
        if not sent:
            classes = "" if arrow.edges[0][0] in self.computed else " pending"
            if self.current and self.current["kind"] == "forward":
                classes += " computing" * any(n == self.current["node"] for n, _ in arrow.edges)
            return ArrowState(classes, "")
        classes = " carried"
        if self.current and (self.current["node"], self.current.get("operand")) in arrow.edges:
            classes += " current"
        if len(arrow.edges) > 1:
            return ArrowState(classes, f"{len(sent)} sent")
        [(node, operand)] = arrow.edges
        return ArrowState(classes, _line(sent[0], self.nodes[self.nodes[node]["inputs"][operand]]))

    def _derivative(self, node: Node, face: Face) -> Reading:
        if self.is_dual:
            return _NONE if node.get("tangent") is None else _dual_part(node, face)
        if node["id"] in self.totals:
            return _reading(self.totals[node["id"]], node, face)
        if not node["requires_grad"] or "grad" not in node:
            return _NONE
        return _NOT_YET if node["id"] in self.reached else _NOT_REACHED


def has_tangents(nodes: Sequence[Node]) -> bool:
    return bool(nodes) and "tangent" in nodes[0]


def _reading(numbers: Numbers, node: Node, face: Face) -> Reading:
    height, width = face.rows[0].grid if face.rows else (0, 0)
    if height and numbers:
        rows = numbers if isinstance(numbers[0], list) else [numbers]
        if len(rows) == height and len(rows[0]) == width:
            return Reading("", [digits(number) for row in rows for number in row])
    return Reading(_line(numbers, node))


def _dual_part(node: Node, face: Face) -> Reading:
    """What follows the value in `value + tangent·ε`."""
    line, cells, _ = _reading(tangent := node["tangent"], node, face)
    if cells:
        return Reading("", [f"({cell})ε" if "j" in cell else f"{cell}ε" for cell in cells])
    if isinstance(tangent, dict):
        return Reading(f"+ ({line})·ε")
    return Reading(f"− {line[1:]}·ε" if line.startswith("−") else f"+ {line}·ε")


def _line(numbers: Numbers, node: Node) -> str:
    """A reply near its size limit cuts small arrays, so the node's shape says what is whole."""
    if not isinstance(numbers, list):
        return digits(numbers)
    first = first_number(numbers)
    if first is None:
        return "[]"
    if len(numbers) <= LONGEST_INLINE_VECTOR and node["shape"] == [len(numbers)]:
        return f"[{', '.join(map(digits, numbers))}]"
    if node["shape"] == [1, 1]:
        return f"[[{digits(first)}]]"
    return f"[{digits(first)}, …]"
