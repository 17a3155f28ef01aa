"""A run as the nodes and steps of a trace."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from tapewalk.engine.backward import CORRECT, Flow, Parts
from tapewalk.engine.rules import using_rules
from tapewalk.engine.shapes import stretched_axes
from tapewalk.engine.values import Value
from tapewalk.explain.excerpts import Excerpts, Unconverted
from tapewalk.explain.narrator import Narrator
from tapewalk.runs.encoding import norm, to_json
from tapewalk.runs.names import shown_names
from tapewalk.runs.run import Run
from tapewalk.schema.trace import Node, Step


class Walkthrough:
    """`run` was made with `record` and `watch`. It may have stopped part-way."""

    def __init__(self, run: Run, mode: str = "reverse", parts: Parts = CORRECT) -> None:
        self.run, self.mode, self.parts = run, mode, parts
        self.narrator = Narrator(run, mode)
        self.records, self.values = self.narrator.records, self.narrator.values
        self.derivatives = list(map(self._derivative, range(len(self.records))))
        self.titles = shown_names(run)
        self.is_seeded = bool(run.flows) or run.output_node in run.node_gradients

    def arrays(self) -> Iterator[tuple[Value, int]]:
        """Every value that the nodes and steps will hold, each with the node whose shape it has."""
        for node, value in enumerate(self.values):
            yield value, node
            if self.derivatives[node] is not None:
                yield self.derivatives[node], node
        if self.is_seeded and self.run.output_node is not None:
            yield self.run.seed, self.run.output_node
        for flow in self.run.flows:
            yield flow.contribution, flow.edge.target
            yield flow.total, flow.edge.target
            if flow.unsummed.shape != flow.contribution.shape:
                yield flow.unsummed, flow.edge.node

    def nodes(self, excerpts: Excerpts) -> list[Node]:
        with np.errstate(all="ignore"):
            return [self._node(id, excerpts) for id in range(len(self.records))]

    def steps(self, excerpts: Excerpts) -> list[Step]:
        steps = self._bare_steps(excerpts)
        with using_rules(self.run.rules), np.errstate(all="ignore"):
            self._explain(steps)
        return steps

    def for_drawing(self) -> tuple[list[Node], list[Step]]:
        """A drawing pictures whole arrays, and shows no sentences or formulas."""
        excerpts = Unconverted()
        return self.nodes(excerpts), self._bare_steps(excerpts)

    def _bare_steps(self, excerpts: Excerpts) -> list[Step]:
        steps: list[Step] = [{"kind": "forward", "node": id} for id in range(len(self.records))]
        if self.is_seeded and (output := self.run.output_node) is not None:
            steps.append({"kind": "seed", "node": output})
            excerpts.put(steps[-1], "total", self.run.seed, output)
        steps += [_backward(flow, excerpts) for flow in self.run.flows]
        if self.mode == "effects":
            self._count_handlers(steps)
        return steps

    def _node(self, id: int, excerpts: Excerpts) -> Node:
        record, origin, label = self.records[id], self.run.origins[id], self.narrator.label(id)
        node: Node = {
            "id": id,
            "op": record.op.name if record.op else label,
            "name": self.narrator.names[id],
            "label": label,
            "inputs": list(record.inputs),
            "shape": list(self.values[id].shape),
            "value": None,
            "requires_grad": record.requires_grad,
            "span": origin.span,
        }
        if (title := self.titles[id]) and title != node["name"]:
            node["title"] = title
        excerpts.put(node, "value", self.values[id], id)
        excerpts.put(
            node, "tangent" if self.mode == "forward" else "grad", self.derivatives[id], id
        )
        if self.derivatives[id] is not None:
            node["grad_norm"] = to_json(norm(self.derivatives[id]))
        if origin.group is not None:
            node["group"] = origin.group
        if origin.derivative:
            node["derivative"] = origin.derivative
        return node

    def _derivative(self, node: int) -> Value | None:
        if self.mode != "forward":
            return self.run.node_gradients.get(node)
        tangent = self.narrator.tangents[node]
        if tangent is None and self.records[node].requires_grad:
            return np.broadcast_to(0.0, self.values[node].shape)[()]
        return tangent

    def _count_handlers(self, steps: list[Step]) -> None:
        """An operation is an effect if a gradient can flow back through it."""
        waiting = list(accumulate(int(bool(record.live)) for record in self.records))
        for step in steps:
            step["suspended"] = waiting[-1 if step["kind"] == "seed" else step["node"]]

    def _explain(self, steps: list[Step]) -> None:
        flows = iter(self.run.flows)
        for step in steps:
            node = step["node"]
            if step["kind"] == "backward":
                step["rule"], correct = self.narrator.sent(next(flows), self.parts.rule)
                if correct:
                    step["correct_formula"] = correct
            elif step["kind"] == "seed":
                step["working"] = self.narrator.seeded(node)
            elif self.records[node].op and self.narrator.tangents[node] is not None:
                step["rule"] = self.narrator.moved(node)
            elif self.records[node].op:
                step["working"] = self.narrator.computed(node)


def _backward(flow: Flow, excerpts: Excerpts) -> Step:
    edge = flow.edge
    step: Step = {
        "kind": "backward",
        "node": edge.node,
        "target": edge.target,
        "operand": edge.position,
    }
    excerpts.put(step, "contribution", flow.contribution, edge.target)
    excerpts.put(step, "total", flow.total, edge.target)
    if flow.unsummed.shape != flow.contribution.shape:
        excerpts.put(step, "unsummed", flow.unsummed, edge.node)
        step["unsummed_shape"] = list(flow.unsummed.shape)
        step["summed_axes"] = list(stretched_axes(flow.contribution.shape, flow.unsummed.shape))
    return step
