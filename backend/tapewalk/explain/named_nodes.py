"""The nodes of a run as formulas see them: each with its name, its numbers and its operation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tapewalk.engine.backward import Flow, apply_rule
from tapewalk.engine.forward import Dual
from tapewalk.engine.values import concrete
from tapewalk.explain import naming, wording
from tapewalk.explain.arithmetic import Number
from tapewalk.explain.expression import RuleRun, Symbol
from tapewalk.explain.formulas import Formulas
from tapewalk.explain.formulas.fillers import VALUE
from tapewalk.explain.naming import Name, Notation
from tapewalk.ops.core import where
from tapewalk.runs.names import node_names, shown_names
from tapewalk.runs.run import Run
from tapewalk.runs.schedule import PassStep


@dataclass(frozen=True)
class StepOptions:
    """How a request wants its steps told."""

    notation: Notation = "partial"
    source: str | None = None
    """The program's text, to call an unnamed value by. Without it, node 7 is `v7`."""
    cells: bool = False
    """Say how each cell of an array comes about."""
    recompute: bool = False
    """A checkpointed call runs again, as steps."""
    subscripts: bool = False
    """A name that is used again is `h₂`, and not `h#2`. With `source` it always is."""


class NamedNodes:
    """Use it under `using_rules(run.rules)`."""

    def __init__(self, run: Run, source: str | None = None, subscripts: bool = False) -> None:
        assert run.tape
        self._has_subscripts = subscripts
        self.run, self.records, self._source = run, run.tape.records, source
        self.values = [concrete(record.value) for record in self.records]
        self.tangents = [
            concrete(record.value.tangent) if isinstance(record.value, Dual) else None
            for record in self.records
        ]
        self.literals = set(filter(self._is_literal, range(len(self.records))))
        self.formulas = {id: self._formulas_of(id) for id, r in enumerate(self.records) if r.op}
        self._needs: dict[tuple[int, int | str], list[int]] = {}

    def node_of(self, symbol: Symbol, node: int) -> int:
        is_of_an_input = symbol.role in ("input", "tangent")
        return self.records[node].inputs[symbol.position] if is_of_an_input else node

    def rule_of(self, flow: Flow) -> RuleRun:
        rule = self.formulas[flow.edge.node].backward(flow.edge, flow.gradient, apply_rule).rule
        assert rule
        return rule

    def needs(self, step: PassStep) -> list[int]:
        """The nodes whose values a step reads. A typed number is part of the code, and no value."""
        key = step.node, step.flow.edge.position if step.flow else step.kind
        if key not in self._needs:
            nodes = self.records[step.node].inputs if step.kind != "seed" else ()
            if step.flow:
                nodes = [self.node_of(read, step.node) for read in self.rule_of(step.flow).reads]
            self._needs[key] = [node for node in dict.fromkeys(nodes) if node not in self.literals]
        return self._needs[key]

    @cached_property
    def ids(self) -> list[str]:
        """The names that the API knows the nodes by."""
        return node_names(self.run)

    @cached_property
    def titles(self) -> list[str | None]:
        return shown_names(self.run)

    @cached_property
    def numbered(self) -> list[Name]:
        return [
            naming.literal(self.values[node].item()) if node in self.literals else naming.named(id)
            for node, id in enumerate(self.ids)
        ]

    @cached_property
    def names(self) -> list[Name]:
        """What formulas and sentences call the nodes."""
        if self._source is None and not self._has_subscripts:
            return self.numbered
        names: list[Name] = []
        for node, shown in enumerate(self.titles):
            if node in self.literals or not (shown or self._source is not None):
                names.append(self.numbered[node])
            else:
                names.append(naming.named(shown) if shown else self._unnamed(node, names))
        return names

    @cached_property
    def numbers(self) -> list[Number]:
        return [self._number(node) for node in range(len(self.records))]

    @cached_property
    def seed_is_ones(self) -> bool:
        return bool(np.all(self.run.seed == 1))

    @cached_property
    def objective(self) -> Name:
        """What the gradients are gradients of."""
        if self.run.output_node is None or not self.seed_is_ones:
            return naming.SOME_LOSS
        output = self.names[self.run.output_node]
        return naming.summed(output) if self.run.seed.shape else output

    def operands(self, node: int, names: list[Name]) -> tuple[Name, ...]:
        """One name for each hole of the node's definition."""
        inputs = self.records[node].inputs
        return tuple([names[inputs[s.position]] for s in self.formulas[node].definition().symbols])

    def is_condition(self, node: int) -> bool:
        """Whether it is a constant that a `where` reads as one true or false."""
        return node in self._conditions

    def _unnamed(self, node: int, earlier: list[Name]) -> Name:
        rule = self.run.origins[node].rule
        if rule and self.run.origins[node].is_gradient:
            output, target = rule.output, rule.target
            if output is not None and target is not None and max(output, target) < node:
                return naming.derivative_name(earlier[output], earlier[target])
        if node not in self.formulas:
            return naming.constant(self.values[node], self._typed_text(node))
        operands = self.operands(node, earlier)
        # Inside a function or a loop the text says `h` where the card says h₃.
        is_as_typed = not any(name.is_renamed for name in operands)
        source = self._typed_text(node) if is_as_typed else None
        return wording.described(self.formulas[node].definition(), operands, source)

    def _typed_text(self, node: int) -> str | None:
        """None where it is long, or where one call made several nodes."""
        origins = self.run.origins
        span = origins[node].span
        if not span or origins[node].derivative or span["end"] - span["start"] > naming.LONGEST:
            return None
        shared = (other for other in (node - 1, node + 1) if other in self.formulas)
        if self._source is None or any(origins[other].span == span for other in shared):
            return None
        return " ".join(self._source[span["start"] : span["end"]].split()) or None

    def _number(self, node: int) -> Number:
        value = self.values[node]
        if node not in self.literals:
            return Number(value, VALUE, is_typed=self.records[node].op is None)
        if self.numbered[node] is naming.PI:
            return Number.spelled(value, naming.PI.plain)
        return Number(value, None, is_typed=True)

    def _formulas_of(self, node: int) -> Formulas:
        record = self.records[node]
        assert record.op
        inputs = [self.values[input] for input in record.inputs]
        literals = {i: inputs[i] for i, id in enumerate(record.inputs) if id in self.literals}
        return Formulas(record.op, self.values[node], inputs, record.params, literals)

    def _is_literal(self, node: int) -> bool:
        record = self.records[node]
        is_constant = record.op is None and not record.requires_grad
        is_bare = is_constant and not self.values[node].shape and not self.run.origins[node].name
        return is_bare and node not in self._conditions

    @cached_property
    def _conditions(self) -> set[int]:
        read = (r.inputs[0] for r in self.records if r.op is where)
        return {id for id in read if not (self.values[id].shape or self.records[id].requires_grad)}
