"""What each box and arrow shows after one step.

The page repaints the drawing by the same rules as it steps (frontend/src/graph/paint.ts).
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from tapewalk.drawing.scene import Arrow, Edge, SceneBox
from tapewalk.engine.values import Value
from tapewalk.schema.trace import Node, Step

Shown = Value | str
"""Numbers, or the words that say why there are none."""

NOT_YET, NOT_REACHED, NONE = "not yet", "not reached", "none"


class Moment:
    """The run after `steps[step]`. With no step, the finished run with nothing lit."""

    def __init__(self, nodes: Sequence[Node], steps: Sequence[Step], step: int | None) -> None:
        self.nodes = nodes
        self.is_dual = bool(nodes) and "tangent" in nodes[0]
        self.current = steps[step] if step is not None else None
        self.computed: set[int] = set()
        self.totals: dict[int, list[Value]] = defaultdict(list)
        """Each node's running gradient after each arrival, those still to come included."""
        self.received: dict[int, int] = {}
        self.carried: dict[Edge, Value] = {}
        for index, event in enumerate(steps):
            is_taken = step is None or index <= step
            if "total" not in event:
                if is_taken:
                    self.computed.add(event["node"])
                continue
            receiver = event.get("target", event["node"])
            self.totals[receiver].append(event["total"])
            if is_taken:
                self.received[receiver] = len(self.totals[receiver])
                if "operand" in event:
                    sent = event["contribution"]
                    edge = event["node"], event["operand"]
                    self.carried[edge] = np.zeros_like(sent) if event.get("noise") else sent
        for node in nodes:
            if node.get("noise") and (totals := self.totals.get(node["id"])):
                totals[-1] = np.zeros_like(totals[-1])

    def value(self, node: int) -> Shown:
        return self.nodes[node]["value"] if node in self.computed else NOT_YET

    def derivative(self, id: int) -> Shown:
        node: Any = self.nodes[id]
        if id not in self.computed:
            return ""
        if self.is_dual:
            return NONE if node["tangent"] is None else node["tangent"]
        if id in self.received:
            return self.totals[id][self.received[id] - 1]
        if not node["requires_grad"] or "grad" not in node:
            return NONE
        return NOT_YET if id in self.totals else NOT_REACHED

    def box_classes(self, box: SceneBox) -> str:
        step, shown = self.current, box.members[-1]
        classes = "" if min(box.members) in self.computed else " pending"
        classes += " reached" * (shown in self.received)
        if step and (step["node"] in box.members or step.get("target") in box.members):
            classes += " current" if "total" in step else " computing"
            classes += " receiving" * (
                "total" in step and step.get("target", step["node"]) == shown
            )
        return classes

    def arrow_classes(self, arrow: Arrow) -> str:
        step = self.current
        classes = "" if arrow.edges[0][0] in self.computed else " pending"
        classes += "" if self.carried.keys().isdisjoint(arrow.edges) else " carried"
        if step and "total" not in step:
            return classes + " computing" * any(node == step["node"] for node, _ in arrow.edges)
        return classes + " current" * bool(
            step and (step["node"], step.get("operand")) in arrow.edges
        )

    def sent(self, arrow: Arrow) -> Shown:
        """What has gone back along it: a sum if that is of plain numbers for one node."""
        if len(arrow.edges) == 1:
            return self.carried.get(arrow.edges[0], "")
        if not (sent := [self.carried[edge] for edge in arrow.edges if edge in self.carried]):
            return ""
        targets = {tuple(self.nodes[node]["inputs"][at : at + 1]) for node, at in arrow.edges}
        if len(targets) == 1 and all(np.isrealobj(part) and not part.shape for part in sent):
            return np.float64(sum(map(float, sent)))
        return f"{len(sent)} sent"
