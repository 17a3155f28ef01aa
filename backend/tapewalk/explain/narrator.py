"""Puts a run's own names and numbers into the formulas."""

from collections import Counter
from collections.abc import Callable, Container

from tapewalk.engine.backward import Edge, Flow, apply_rule
from tapewalk.engine.values import Value
from tapewalk.explain import layouts, naming, remarks, sentences, wording
from tapewalk.explain.arithmetic import Number, line_of
from tapewalk.explain.cast import Cast, Telling
from tapewalk.explain.expression import evaluate
from tapewalk.explain.formulas import fillers
from tapewalk.explain.formulas.fillers import DERIVATIVE, VALUE
from tapewalk.explain.formulas.formula import Formula
from tapewalk.explain.wording import Defined, Style
from tapewalk.ops.core import where
from tapewalk.runs.run import Run
from tapewalk.schema.trace import StepRule, Working, Written

PLAINLY = Telling()


class Narrator:
    """Use it under `using_rules(run.rules)`, with NumPy's warnings off."""

    def __init__(self, run: Run, mode: str, telling: Telling = PLAINLY) -> None:
        self.run, self.mode, self.cast = run, mode, Cast(run, telling.source)
        self.records, self.names = self.cast.records, self.cast.ids
        self.values, self.tangents = self.cast.values, self.cast.tangents
        self.style = Style(telling.notation, self.cast.objective)
        self._with_cells = telling.cells
        self._defined: dict[int, Defined] = {}
        self._derivatives: dict[int, Number] = {}  # by the array's identity
        self._repeated: dict[int, Container[int]] = {}

    def label(self, node: int) -> str:
        """In the names of the API, however the formulas call the nodes."""
        if node not in self.cast.formulas:
            return "input" if self.records[node].requires_grad else "const"
        return self._define(node, self.cast.numbered).label

    def because(self, node: int) -> Written:
        return self._definition(node).because

    def computed(self, node: int, again: bool = False) -> Working:
        head = self._definition(node).head
        record, formula = self.records[node], self.cast.formulas[node].definition()
        sentence = (
            sentences.recomputed(head) if again else sentences.computed(head, record, self.mode)
        )
        subject = self.cast.names[node].plain.alone
        working = self._working(sentence, subject, formula, node, self.cast.numbers[node])
        if remark := remarks.on_value(self.cast, node):
            working["remark"] = remark
        return working

    def moved(self, node: int) -> StepRule:
        """Forward mode's rule, for a node that has a tangent."""
        formulas, inputs = self.cast.formulas[node], self.records[node].inputs
        tangents = [
            None if position in formulas.op.blocked else self.tangents[input]
            for position, input in enumerate(inputs)
        ]
        moving = (input for input, t in zip(inputs, tangents, strict=True) if t is not None)
        name, sources = self.cast.names[node], [self.cast.names[id] for id in dict.fromkeys(moving)]
        head, called = self._definition(node).head, [source.text for source in sources]
        sentence = sentences.moved(head, formulas.op, called, formulas.has_arrays)
        subject, answer = self.style.tangent(name).alone, self.derivative(self.tangents[node])
        working = self._working(sentence, subject, formulas.forward(tangents), node, answer)
        chain = wording.chain_of_tangents(name, sources, self.style)
        return {**working, "chain": chain, "because": self.because(node)}  # type: ignore[typeddict-item]

    def seeded(self, node: int) -> Working:
        name, seed = self.cast.names[node], self.run.seed
        numbers = Number(seed, DERIVATIVE, is_typed=True).printed().filler.alone
        return {
            "sentence": sentences.seeded(name.text, not seed.shape, self.cast.seed_is_ones),
            "subject": self.style.gradient(name).alone,
            "formula": numbers,
            "numbers": numbers,
        }

    def sent(
        self, flow: Flow, rule: Callable[[Edge, Value], Value]
    ) -> tuple[StepRule, Written | None]:
        """The rule of a backward step, and the right formula if `rule` computed another."""
        edge, node, g = flow.edge, flow.edge.node, flow.gradient
        formulas, target = self.cast.formulas[node], self.cast.names[edge.target]
        formula, correct = formulas.backward(edge, g, rule), None
        if rule is not apply_rule:
            right = self._in_names(formulas.backward(edge, g, apply_rule), node)
            correct = None if right == self._in_names(formula, node) else right
        repeated, head = edge.target in self._repeated_inputs(node), self._definition(node).head
        sentence = sentences.sent(head, target.text, edge, repeated, bool(correct))
        subject, chain, into = wording.edge(self.cast.names[node], target, self.style)
        working = self._working(sentence, subject, formula, node, self.derivative(flow.unsummed), g)
        if remark := remarks.on_flow(self.cast, flow):
            working["remark"] = remark
        return {**working, "chain": chain, "because": self.because(node), "into": into}, correct

    def derivative(self, value: Value) -> Number:
        if id(value) not in self._derivatives:
            self._derivatives[id(value)] = Number(value, DERIVATIVE)
        return self._derivatives[id(value)]

    def _definition(self, node: int) -> Defined:
        if node not in self._defined:
            self._defined[node] = self._define(node, self.cast.names)
        return self._defined[node]

    def _define(self, node: int, names: list[naming.Name]) -> Defined:
        definition = self.cast.formulas[node].definition()
        return wording.defined(definition, names[node], self.cast.operands(node, names))

    def _repeated_inputs(self, node: int) -> Container[int]:
        inputs = self.records[node].inputs
        if len(inputs) <= 2:
            return inputs if len(inputs) == 2 and inputs[0] == inputs[1] else ()
        if node not in self._repeated:
            self._repeated[node] = {id for id, uses in Counter(inputs).items() if uses > 1}
        return self._repeated[node]

    def _working(
        self,
        sentence: str,
        subject: Written,
        formula: Formula,
        node: int,
        answer: Number,
        g: Value = None,
    ) -> Working:
        line = line_of(formula, self._numbers(formula, node, g), answer)
        working: Working = {
            "sentence": sentence,
            "subject": subject,
            "formula": self._in_names(formula, node),
            "numbers": line.numbers,
        }
        if not answer.value.shape:
            working["answer"] = line.answer.alone
        if line.rounded:
            working["rounded"] = line.rounded
        if self.cast.formulas[node].has_arrays:
            working["layout"] = layouts.layout_of(self.cast, formula.layout, node)
            working["digits"] = line.figures
            if self._with_cells:
                layouts.add_cells(working, self.cast, formula, node, g, self.style)
        if formula.terms:
            working["terms"] = formula.terms
        if formula.given:
            working["given"] = [self._worked_out(part, node) for part in formula.given]
        return working

    def _in_names(self, formula: Formula, node: int) -> Written:
        names, node_of = self.cast.names, self.cast.node_of
        holes = tuple([names[node_of(symbol, node)] for symbol in formula.symbols])
        return wording.in_names(formula, holes, self.style)

    def _numbers(self, formula: Formula, node: int, g: Value) -> list[Number]:
        """What fills each of the formula's holes."""
        numbers, cast = [], self.cast
        for symbol in formula.symbols:
            of = cast.node_of(symbol, node)
            if symbol.role == "gradient":
                numbers.append(self.derivative(g))
            elif symbol.role == "tangent":
                numbers.append(self.derivative(self.tangents[of]))
            elif self.records[node].op is where and not symbol.position and cast.is_condition(of):
                value = self.values[of]
                numbers.append(Number.spelled(value, fillers.truth(value, VALUE)))
            else:
                numbers.append(cast.numbers[of])
        return numbers

    def _worked_out(self, part: Formula, node: int) -> Written:
        inputs = self.cast.formulas[node].inputs
        value = evaluate(part.expression, {("input", i): x for i, x in enumerate(inputs)})
        printed = Number(value, VALUE).printed()
        signs = (" = ",) if printed.is_exact else (" ≈ ", r" \approx ")
        return wording.joined([self._in_names(part, node), printed.filler.alone], *signs)
