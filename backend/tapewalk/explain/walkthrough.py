"""A run as the nodes and steps of a trace."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from tapewalk.engine.backward import CORRECT, Flow, Parts
from tapewalk.engine.rules import using_rules
from tapewalk.engine.shapes import stretched_axes
from tapewalk.engine.values import Value
from tapewalk.explain.excerpts import Excerpts, Unconverted
from tapewalk.explain.named_nodes import StepOptions
from tapewalk.explain.narrator import PLAINLY, Narrator
from tapewalk.explain.noise import Noise, may_hold_noise
from tapewalk.explain.saved import indices_in, kept
from tapewalk.runs.encoding import norm, to_json
from tapewalk.runs.run import Run
from tapewalk.runs.schedule import PassStep, schedule
from tapewalk.schema.trace import Node, Step


class Walkthrough:
    """`run` was made with `record` and `watch`. It may have stopped part-way."""

    def __init__(
        self,
        run: Run,
        mode: str = "reverse",
        parts: Parts = CORRECT,
        step_options: StepOptions = PLAINLY,
    ) -> None:
        self.run, self.mode, self.parts, self.step_options = run, mode, parts, step_options
        self.narrator = Narrator(run, mode, step_options)
        self.records, self.values = self.narrator.records, self.narrator.values
        self.derivatives = list(map(self._derivative, range(len(self.records))))
        self.titles = self.narrator.named.titles
        self._why_no_gradient = {one.node: one.why_no_gradient for one in run.inputs.values()}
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
        nodes, derivative = list[Node](), "tangent" if self.mode == "forward" else "grad"
        for id, (first_fields, last_fields) in enumerate(self._node_fields):
            nodes.append(node := first_fields.copy())
            excerpts.put(node, "value", self.values[id], id)
            excerpts.put(node, derivative, self.derivatives[id], id)
            node.update(last_fields)
        return nodes

    def steps(self, excerpts: Excerpts) -> list[Step]:
        """One for each node, the seed, and one for each edge."""
        steps = self._bare_steps(excerpts)
        with self._resumed():
            for step, scheduled in zip(steps, self._plain_schedule, strict=True):
                self._explain(step, scheduled)
        return steps

    def with_checkpoints(self, steps: list[Step]) -> list[Step]:
        """`steps`, with those in between that compute a checkpointed call again."""
        woven, given = list[Step](), iter(steps)
        with self._resumed():
            for scheduled in self._schedule:
                if scheduled.kind == "recompute":
                    woven.append({"kind": "recompute", "node": scheduled.node})
                    self._explain(woven[-1], scheduled)
                    if "suspended" in woven[-2]:
                        woven[-1]["suspended"] = woven[-2]["suspended"]
                else:
                    woven.append(next(given))
                if scheduled.dropped:
                    woven[-1]["dropped"] = list(scheduled.dropped)
        return woven

    def for_drawing(self) -> tuple[list[Node], list[Step]]:
        """A drawing pictures whole arrays, and shows no sentences or formulas."""
        excerpts = Unconverted()
        return self.nodes(excerpts), self._bare_steps(excerpts)

    def _bare_steps(self, excerpts: Excerpts) -> list[Step]:
        steps: list[Step] = [{"kind": "forward", "node": id} for id in range(len(self.records))]
        if self.is_seeded and (output := self.run.output_node) is not None:
            steps.append({"kind": "seed", "node": output})
            excerpts.put(steps[-1], "total", self.run.seed, output)
        with self._resumed():
            for flow in self.run.flows:
                steps.append(_backward(flow, excerpts))
                if (flow.edge.node, flow.edge.position) in self._noise.edges:
                    steps[-1]["noise"] = True
        if self.mode == "effects":
            self._count_handlers(steps)
        return steps

    @cached_property
    def _node_fields(self) -> list[tuple[Node, Any]]:
        """All but the arrays, which a reply and a drawing want in different forms."""
        with self._resumed():
            return [(self._identity(id), self._marks(id)) for id in range(len(self.records))]

    def _identity(self, id: int) -> Node:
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
        if self.step_options.source is not None and not title:
            node["called"] = self.narrator.named.names[id].text
        return node

    def _marks(self, id: int) -> dict[str, Any]:
        origin, node = self.run.origins[id], dict[str, Any]()
        if self.derivatives[id] is not None:
            node["grad_norm"] = to_json(self._norms[id])
        if id in self._noise.nodes:
            node["noise"] = True
        if id in self._saved:
            node["saved"] = True
        if origin.group is not None:
            node["group"] = origin.group
        if origin.derivative:
            node["derivative"] = origin.derivative
        if origin.cut_from is not None:
            node["cut_from"] = origin.cut_from
        if why := self._why_no_gradient.get(id):
            node["why_no_gradient"] = why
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

    def _explain(self, step: Step, scheduled: PassStep) -> None:
        narrator, node = self.narrator, scheduled.node
        if scheduled.flow:
            step["rule"], correct = narrator.sent(scheduled.flow, self.parts.rule)
            if correct:
                step["correct_formula"] = correct
            step["reads"] = narrator.named.needs(scheduled)
            if (params := scheduled.flow.edge.params) and any(True for _ in indices_in(params)):
                step["reads_indices"] = True
        elif scheduled.kind == "seed":
            step["working"] = narrator.seeded(node)
        elif self.records[node].op and narrator.tangents[node] is not None:
            step["rule"] = narrator.moved(node)
        elif self.records[node].op:
            step["working"] = narrator.computed(node, again=scheduled.kind == "recompute")

    @contextmanager
    def _resumed(self) -> Iterator[None]:
        with using_rules(self.run.rules), np.errstate(all="ignore"):
            yield

    @cached_property
    def _plain_schedule(self) -> list[PassStep]:
        return [scheduled for scheduled in self._schedule if scheduled.kind != "recompute"]

    @cached_property
    def _schedule(self) -> list[PassStep]:
        return schedule(self.run, self.step_options.recompute)

    @cached_property
    def _saved(self) -> set[int]:
        return kept(self._schedule, self.narrator.named.needs)

    @cached_property
    def _norms(self) -> list[float | None]:
        return [None if value is None else norm(value) for value in self.derivatives]

    @cached_property
    def _noise(self) -> Noise:
        noise = Noise()
        if may_hold_noise(filter(None, self._norms)):
            for flow in self.run.flows:
                noise.watch(flow)
        return noise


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
