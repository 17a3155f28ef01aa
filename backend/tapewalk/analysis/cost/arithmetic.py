"""The arithmetic of a pass. A rule costs what the operations that it really calls cost."""

from collections.abc import Sequence

from tapewalk.analysis.cost.counts import count
from tapewalk.engine.backward import Flow
from tapewalk.engine.values import ones_like
from tapewalk.errors import TapewalkError
from tapewalk.explain.expression import Apply, Expression, Symbol, parts_of
from tapewalk.explain.named_nodes import NamedNodes
from tapewalk.runs.schedule import PassStep
from tapewalk.schema.cost import Flops


class Arithmetic:
    def __init__(self, named: NamedNodes) -> None:
        self._named = named
        self._of_rules: dict[tuple[Expression, frozenset[int]], int] = {}

    def of_pass(self, steps: Sequence[PassStep]) -> Flops:
        flops: Flops = {"forward": 0, "backward": 0, "recomputed": 0}
        reached: set[int] = set()
        for step in steps:
            if step.flow:
                flops["backward"] += self._of_edge(step.flow, step.flow.edge.target in reached)
                reached.add(step.flow.edge.target)
            elif step.kind == "forward":
                flops["forward"] += self._of_node(step.node)
            elif step.kind == "recompute":
                flops["recomputed"] += self._of_node(step.node)
        return flops

    def of_tangents(self) -> int:
        """What one pass of forward mode adds to the forward pass."""
        flops = 0
        for node, formulas in self._named.formulas.items():
            if live := set(self._named.records[node].live):
                tangents = [
                    ones_like(x) if i in live else None for i, x in enumerate(formulas.inputs)
                ]
                try:
                    rule = formulas.forward(tangents).rule
                except TapewalkError:
                    rule = None
                flops += self._of_rule(rule.expression, node) if rule else self._of_node(node)
        return flops

    def _of_node(self, node: int) -> int:
        record, values = self._named.records[node], self._named.values
        if record.op is None:
            return 0
        shapes = [values[input].shape for input in record.inputs]
        return count(record.op, shapes, values[node].shape, record.params)

    def _of_edge(self, flow: Flow, is_added: bool) -> int:
        rule = self._of_rule(self._named.rule_of(flow).expression, flow.edge.node)
        summed = flow.unsummed.size if flow.unsummed.size > flow.contribution.size else 0
        return int(rule + summed + is_added * flow.contribution.size)

    def _of_rule(self, expression: Expression, node: int) -> int:
        inputs = self._named.records[node].inputs
        # A joining rule reads none of its many inputs.
        typed = frozenset(i for i, id in enumerate(inputs[:4]) if id in self._named.literals)
        if (expression, typed) not in self._of_rules:
            self._of_rules[expression, typed] = _of_expression(expression, typed)
        return self._of_rules[expression, typed]


def _of_expression(expression: Expression, typed: frozenset[int]) -> int:
    """Arithmetic on typed numbers alone, as the 3 − 1 of a cube's rule, is free."""
    flops, known = 0, set[Expression]()
    for part in parts_of(expression):
        if isinstance(part, Apply) and not known.issuperset(part.args):
            flops += count(part.op, [arg.shape for arg in part.args], part.shape, part.params)
        elif not isinstance(part, Symbol) or (part.role == "input" and part.position in typed):
            known.add(part)
    return flops
