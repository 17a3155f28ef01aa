"""Puts a run's own names and numbers into the formulas."""

from collections import Counter
from collections.abc import Callable, Container, Hashable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from tapewalk.engine.backward import Edge, Flow, apply_rule
from tapewalk.engine.values import Value
from tapewalk.explain import layouts, naming, remarks, sentences, wording
from tapewalk.explain.arithmetic import Number, line_of
from tapewalk.explain.expression import Role, evaluate
from tapewalk.explain.formulas import fillers
from tapewalk.explain.formulas.fillers import DERIVATIVE, VALUE
from tapewalk.explain.formulas.formula import Formula
from tapewalk.explain.named_nodes import NamedNodes, StepOptions
from tapewalk.explain.wording import Defined, Style
from tapewalk.ops.core import where
from tapewalk.runs.run import Run
from tapewalk.schema.trace import StepRule, Working, Written

PLAINLY = StepOptions()


class _StepText(NamedTuple):
    """All of a step but its numbers."""

    formula: Formula
    words: dict[str, Any]
    holes: list[tuple[Role | None, int]]
    """Of which node each hole takes what. None is a condition, read as true or false."""


@lru_cache(maxsize=8)
def _scripts_of(structure: Hashable) -> dict[Hashable, _StepText]:
    """An edit that changes only a number finds the steps of the last run here."""
    return {}


class Narrator:
    """Use it under `using_rules(run.rules)`, with NumPy's warnings off."""

    def __init__(self, run: Run, mode: str, step_options: StepOptions = PLAINLY) -> None:
        self.run, self.mode = run, mode
        self.named = NamedNodes(run, step_options.source, step_options.subscripts)
        self.records, self.names = self.named.records, self.named.ids
        self.values, self.tangents = self.named.values, self.named.tangents
        self.style = Style(step_options.notation, self.named.objective)
        self._with_cells = step_options.cells
        self._derivatives: dict[int, Number] = {}  # by the array's identity
        self._repeated: dict[int, Container[int]] = {}

    def label(self, node: int) -> str:
        """In the names of the API, however the formulas call the nodes."""
        if node not in self.named.formulas:
            return "input" if self.records[node].requires_grad else "const"
        return self._labelled[node].label

    def because(self, node: int) -> Written:
        return self._defined[node].because

    def computed(self, node: int, again: bool = False) -> Working:
        key, formula = (node, "again" if again else "value"), self.named.formulas[node].definition()
        script = self._scripts.get(key)
        if not script or script.formula is not formula:
            head, record = self._defined[node].head, self.records[node]
            said = (
                sentences.recomputed(head) if again else sentences.computed(head, record, self.mode)
            )
            subject = self.named.names[node].plain.alone
            script = self._script(key, formula, node, sentence=said, subject=subject)
        working: Working = self._with_numbers(script, node, self.named.numbers[node])
        if remark := remarks.on_value(self.named, node):
            working["remark"] = remark
        return working

    def moved(self, node: int) -> StepRule:
        """Forward mode's rule, for a node that has a tangent."""
        formulas, inputs = self.named.formulas[node], self.records[node].inputs
        tangents = [
            None if position in formulas.op.blocked else self.tangents[input]
            for position, input in enumerate(inputs)
        ]
        key, formula = (node, "tangent"), formulas.forward(tangents)
        script = self._scripts.get(key)
        if not script or script.formula is not formula:
            moving = (input for input, t in zip(inputs, tangents, strict=True) if t is not None)
            name = self.named.names[node]
            sources = [self.named.names[input] for input in dict.fromkeys(moving)]
            head, called = self._defined[node].head, [source.text for source in sources]
            script = self._script(
                key,
                formula,
                node,
                sentence=sentences.moved(head, formulas.op, called, formulas.has_arrays),
                subject=self.style.tangent(name).alone,
                chain=wording.chain_of_tangents(name, sources, self.style),
                because=self.because(node),
            )
        rule: StepRule = self._with_numbers(script, node, self.derivative(self.tangents[node]))
        return rule

    def seeded(self, node: int) -> Working:
        name, seed = self.named.names[node], self.run.seed
        numbers = Number(seed, DERIVATIVE, is_typed=True).usual.filler.alone
        return {
            "sentence": sentences.seeded(name.text, not seed.shape, self.named.seed_is_ones),
            "subject": self.style.gradient(name).alone,
            "formula": numbers,
            "numbers": numbers,
        }

    def sent(
        self, flow: Flow, rule: Callable[[Edge, Value], Value]
    ) -> tuple[StepRule, Written | None]:
        """The rule of a backward step, and the right formula if `rule` computed another."""
        edge, node, g = flow.edge, flow.edge.node, flow.gradient
        formulas = self.named.formulas[node]
        formula, correct = formulas.backward(edge, g, rule), None
        if rule is not apply_rule:
            right = self._in_names(formulas.backward(edge, g, apply_rule), node)
            correct = None if right == self._in_names(formula, node) else right
        script = self._scripts.get((node, edge.position))
        if not script or script.formula is not formula:
            head, target = self._defined[node].head, self.named.names[edge.target]
            repeated = edge.target in self._repeated_inputs(node)
            script = self._script(
                (node, edge.position),
                formula,
                node,
                sentence=sentences.sent(head, target.text, edge, repeated, bool(correct)),
                because=self.because(node),
                **wording.edge(self.named.names[node], target, self.style),
            )
        told: StepRule = self._with_numbers(script, node, self.derivative(flow.unsummed), g)
        if remark := remarks.on_flow(self.named, flow):
            told["remark"] = remark
        return told, correct

    def derivative(self, value: Value) -> Number:
        if id(value) not in self._derivatives:
            self._derivatives[id(value)] = Number(value, DERIVATIVE)
        return self._derivatives[id(value)]

    @cached_property
    def _scripts(self) -> dict[Hashable, _StepText]:
        wiring = [(tuple(record.inputs), record.requires_grad) for record in self.records]
        return _scripts_of((self.mode, self.style, *self.named.names, *wiring))

    @cached_property
    def _defined(self) -> dict[int, Defined]:
        names = self.named.names
        return self._labelled if names is self.named.numbered else self._define(names)

    @cached_property
    def _labelled(self) -> dict[int, Defined]:
        return self._define(self.named.numbered)

    def _define(self, names: list[naming.Name]) -> dict[int, Defined]:
        operands = self.named.operands
        return {
            node: wording.defined(formulas.definition(), names[node], operands(node, names))
            for node, formulas in self.named.formulas.items()
        }

    def _repeated_inputs(self, node: int) -> Container[int]:
        inputs = self.records[node].inputs
        if len(inputs) <= 2:
            return inputs if len(inputs) == 2 and inputs[0] == inputs[1] else ()
        if node not in self._repeated:
            self._repeated[node] = {id for id, uses in Counter(inputs).items() if uses > 1}
        return self._repeated[node]

    def _script(self, key: Hashable, formula: Formula, node: int, **words: Any) -> _StepText:
        named = self.named
        holes: list[tuple[Role | None, int]] = []
        for symbol in formula.symbols:
            of = named.node_of(symbol, node)
            is_tested = self.records[node].op is where and symbol[:2] == ("input", 0)
            holes.append((None if is_tested and named.is_condition(of) else symbol.role, of))
        words["formula"] = self._in_names(formula, node)
        if named.formulas[node].has_arrays:
            words["layout"] = layouts.layout_of(named, formula.layout, node)
        if formula.terms:
            words["terms"] = formula.terms
        script = _StepText(formula, words, holes)
        if formula.is_shared:
            self._scripts[key] = script
        return script

    def _with_numbers(self, script: _StepText, node: int, answer: Number, g: Value = None) -> Any:
        formula, words, holes = script
        numbers = []
        for role, of in holes:
            if role == "gradient" or role == "tangent":
                numbers.append(self.derivative(g if role == "gradient" else self.tangents[of]))
            elif role:
                numbers.append(self.named.numbers[of])
            else:
                numbers.append(
                    Number.spelled(self.values[of], fillers.truth(self.values[of], VALUE))
                )
        line = line_of(formula, numbers, answer)
        working: Any = {**words, "numbers": line.numbers}
        if not answer.value.shape:
            working["answer"] = line.answer.alone
        if line.rounded:
            working["rounded"] = line.rounded
        if "layout" in words:
            working["digits"] = line.figures
            if self._with_cells:
                layouts.add_cells(working, self.named, formula, node, g, self.style)
        if formula.given:
            working["given"] = [self._worked_out(part, node) for part in formula.given]
        return working

    def _in_names(self, formula: Formula, node: int) -> Written:
        names, node_of = self.named.names, self.named.node_of
        holes = tuple([names[node_of(symbol, node)] for symbol in formula.symbols])
        return wording.in_names(formula, holes, self.style)

    def _worked_out(self, part: Formula, node: int) -> Written:
        inputs = self.named.formulas[node].inputs
        value = evaluate(part.expression, {("input", i): x for i, x in enumerate(inputs)})
        printed = Number(value, VALUE).usual
        signs = (" = ",) if printed.is_exact else (" ≈ ", r" \approx ")
        return wording.joined([self._in_names(part, node), printed.filler.alone], *signs)
