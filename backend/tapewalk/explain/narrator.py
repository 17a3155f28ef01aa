"""Puts a run's own names and numbers into the formulas."""

from collections import Counter
from collections.abc import Callable, Container, Sequence
from functools import cached_property

import numpy as np

from tapewalk.engine.backward import Edge, Flow, apply_rule
from tapewalk.engine.forward import Dual
from tapewalk.engine.values import Value, concrete
from tapewalk.explain import sentences
from tapewalk.explain.expression import Role, Symbol, evaluate
from tapewalk.explain.formulas import Formulas, fillers
from tapewalk.explain.formulas.fillers import DERIVATIVE, VALUE, Filler
from tapewalk.explain.formulas.formula import Formula, Grid
from tapewalk.ops.core import where
from tapewalk.runs.names import node_names
from tapewalk.runs.run import Run
from tapewalk.schema.trace import Operand, StepRule, Working, Written

_MOST_CHAIN_TERMS = 3


class Narrator:
    """Use it under `using_rules(run.rules)`."""

    def __init__(self, run: Run, mode: str) -> None:
        assert run.tape
        self.run, self.mode, self.records = run, mode, run.tape.records
        self.names = node_names(run)
        self.values = [concrete(record.value) for record in self.records]
        self.tangents = [
            concrete(record.value.tangent) if isinstance(record.value, Dual) else None
            for record in self.records
        ]
        self._plain_names = [fillers.name(name) for name in self.names]
        self._literals = {
            id: fillers.literal(value)
            for id, value in enumerate(self.values)
            if self._is_literal(id)
        }
        self._numbers: dict[int, Filler] = {}  # by the derivative's identity
        self._formulas = {id: self._formulas_of(id) for id, r in enumerate(self.records) if r.op}
        self._definitions = {id: self._definition(id) for id in self._formulas}
        self._labels = {id: _label(written["text"]) for id, written in self._definitions.items()}
        self._repeated: dict[int, Container[int]] = {}

    def label(self, node: int) -> str:
        return self._labels.get(node) or ("input" if self.records[node].requires_grad else "const")

    def computed(self, node: int) -> Working:
        sentence = sentences.computed(self._equation(node), self.records[node], self.mode)
        subject = _written(self._plain_names[node])
        return self._working(sentence, subject, self._formulas[node].definition(), node)

    def moved(self, node: int) -> StepRule:
        """Forward mode's rule, for a node that has a tangent."""
        formulas, inputs = self._formulas[node], self.records[node].inputs
        tangents = [
            None if position in formulas.op.blocked else self.tangents[input]
            for position, input in enumerate(inputs)
        ]
        moving = (input for input, t in zip(inputs, tangents, strict=True) if t is not None)
        sources = [self.names[input] for input in dict.fromkeys(moving)]
        sentence = sentences.moved(self._equation(node), formulas.op, sources, formulas.has_arrays)
        subject = _written(fillers.tangent(self.names[node]))
        terms = [
            _product(fillers.partial(self._plain_names[node], source), fillers.tangent(source))
            for source in sources[:_MOST_CHAIN_TERMS]
        ]
        if len(sources) > _MOST_CHAIN_TERMS:
            terms.append({"text": "…", "latex": r"\dots"})
        chain = _joined(terms, " + ")
        working = self._working(sentence, subject, formulas.forward(tangents), node)
        return {**working, "chain": chain, "because": self.because(node)}

    def seeded(self, node: int) -> Working:
        name, seed = self.names[node], self.run.seed
        subject = _written(fillers.partial(self.objective, name, DERIVATIVE))
        numbers = _written(fillers.numbers(seed, DERIVATIVE))
        sentence = sentences.seeded(name, not seed.shape, self._seed_is_ones)
        return {"sentence": sentence, "subject": subject, "formula": numbers, "numbers": numbers}

    def sent(
        self, flow: Flow, rule: Callable[[Edge, Value], Value]
    ) -> tuple[StepRule, Written | None]:
        """The rule of a backward step, and the right formula if `rule` computed another."""
        edge, node, g = flow.edge, flow.edge.node, flow.gradient
        formulas, target = self._formulas[node], self.names[edge.target]
        formula, correct = formulas.backward(edge, g, rule), None
        if rule is not apply_rule:
            right = self._in_names(formulas.backward(edge, g, apply_rule), node, g)
            correct = None if right == self._in_names(formula, node, g) else right
        repeated = edge.target in self._repeated_inputs(node)
        sentence = sentences.sent(self._equation(node), target, edge, repeated, bool(correct))
        latex = self._plain_names[edge.target].latex[0]
        subject: Written = {"text": f"sent to {target}", "latex": rf"\textsf{{sent to }}{latex}"}
        chain = _product(self._gradient(node), fillers.partial(self._plain_names[node], target))
        working = self._working(sentence, subject, formula, node, g)
        return {**working, "chain": chain, "because": self.because(node)}, correct

    def _repeated_inputs(self, node: int) -> Container[int]:
        inputs = self.records[node].inputs
        if len(inputs) <= 2:
            return inputs if len(inputs) == 2 and inputs[0] == inputs[1] else ()
        if node not in self._repeated:
            self._repeated[node] = {id for id, uses in Counter(inputs).items() if uses > 1}
        return self._repeated[node]

    def _working(
        self, sentence: str, subject: Written, formula: Formula, node: int, g: Value = None
    ) -> Working:
        names, numbers = self._holes(formula, node, g)
        working: Working = {
            "sentence": sentence,
            "subject": subject,
            "formula": formula.fill(names),
            "numbers": formula.fill(numbers),
        }
        if self._formulas[node].has_arrays:
            working["layout"] = self._layout(formula, node)
        if formula.terms:
            working["terms"] = formula.terms
        if formula.given:
            working["given"] = [self._worked_out(part, node) for part in formula.given]
        return working

    def _worked_out(self, part: Formula, node: int) -> Written:
        values: dict[tuple[Role, int], Value] = {
            ("input", i): x for i, x in enumerate(self._formulas[node].inputs)
        }
        numbers = fillers.numbers(evaluate(part.expression, values), VALUE)
        return _joined([self._in_names(part, node), _written(numbers)], " = ")

    def _layout(self, formula: Formula, node: int) -> list[Operand | str]:
        """A number that was typed stays in the text between the grids."""
        layout: list[Operand | str] = []
        for item in formula.layout:
            if not isinstance(item, str) and (literal := self._literal(item.symbol, node)):
                item = literal.text[1 if layout else 2]
            if not isinstance(item, str):
                layout.append(self._operand(item, node))
            elif layout and isinstance(layout[-1], str):
                layout[-1] = f"{layout[-1]} {item}".replace("( ", "(").replace(" )", ")")
            else:
                layout.append(item)
        return layout

    def _literal(self, symbol: Symbol, node: int) -> Filler | None:
        return self._literals.get(self._node_of(symbol, node)) if symbol.role == "input" else None

    def _in_names(self, formula: Formula, node: int, g: Value = None) -> Written:
        return formula.fill(self._holes(formula, node, g)[0])

    def _holes(self, formula: Formula, node: int, g: Value) -> tuple[list[Filler], list[Filler]]:
        """What fills each of the formula's holes: its name, and its numbers."""
        names, numbers, record = [], [], self.records[node]
        for role, position, _ in formula.symbols:
            if role == "gradient":
                name, number = self._gradient(node), self._numbers_of(g)
            elif role == "tangent":
                of = record.inputs[position]
                name = fillers.tangent(self.names[of])
                number = self._numbers_of(self.tangents[of])
            else:
                of = node if role == "result" else record.inputs[position]
                name, number = self._shown[of]
                if record.op is where and position == 0 and of in self._conditions:
                    number = fillers.truth(self.values[of], VALUE)
            names.append(name)
            numbers.append(number)
        return names, numbers

    @cached_property
    def _shown(self) -> list[tuple[Filler, Filler]]:
        """Each node's name and numbers."""
        return [
            (self._literals[id],) * 2
            if id in self._literals
            else (fillers.name(name, VALUE), fillers.numbers(value, VALUE))
            for id, (name, value) in enumerate(zip(self.names, self.values, strict=True))
        ]

    def _numbers_of(self, derivative: Value) -> Filler:
        if id(derivative) not in self._numbers:
            self._numbers[id(derivative)] = fillers.numbers(derivative, DERIVATIVE)
        return self._numbers[id(derivative)]

    def _node_of(self, symbol: Symbol, node: int) -> int:
        is_of_an_input = symbol.role in ("input", "tangent")
        return self.records[node].inputs[symbol.position] if is_of_an_input else node

    def _operand(self, grid: Grid, node: int) -> Operand:
        role = grid.symbol.role
        operand: Operand = {
            "node": self._node_of(grid.symbol, node),
            "part": role if role == "gradient" or role == "tangent" else "value",
        }
        if grid.transposed:
            operand["transposed"] = True
        if grid.cells:
            operand["cells"] = grid.cells
        return operand

    def _gradient(self, node: int) -> Filler:
        return fillers.partial(self.objective, self.names[node], DERIVATIVE)

    def _equation(self, node: int) -> str:
        return f"{self.names[node]} = {self.label(node)}"

    def because(self, node: int) -> Written:
        name, definition = self._plain_names[node], self._definitions[node]
        return {
            "text": f"{name.text[0]} = {definition['text']}",
            "latex": f"{name.latex[0]} = {definition['latex']}",
        }

    def _definition(self, node: int) -> Written:
        formula = self._formulas[node].definition()
        inputs = [self._node_of(symbol, node) for symbol in formula.symbols]
        return formula.fill([self._literals.get(id) or self._plain_names[id] for id in inputs])

    def _formulas_of(self, node: int) -> Formulas:
        record = self.records[node]
        assert record.op
        inputs = [self.values[input] for input in record.inputs]
        literals = {i: inputs[i] for i, id in enumerate(record.inputs) if id in self._literals}
        return Formulas(record.op, self.values[node], inputs, record.params, literals)

    def _is_literal(self, node: int) -> bool:
        record = self.records[node]
        is_constant = record.op is None and not record.requires_grad
        is_bare = is_constant and not self.values[node].shape and not self.run.origins[node].name
        return is_bare and node not in self._conditions

    @cached_property
    def _conditions(self) -> set[int]:
        """The constants that a `where` reads as one true or false."""
        read = (r.inputs[0] for r in self.records if r.op is where)
        return {id for id in read if not (self.values[id].shape or self.records[id].requires_grad)}

    @cached_property
    def _seed_is_ones(self) -> bool:
        return bool(np.all(self.run.seed == 1))

    @cached_property
    def objective(self) -> Filler:
        """What the gradients are gradients of."""
        assert self.run.output_node is not None
        if not self._seed_is_ones:
            return fillers.atom("ℒ", r"\mathcal{L}")
        output = self._plain_names[self.run.output_node]
        if self.run.seed.shape:
            return fillers.atom(f"Σ{output.text[0]}", rf"\Sigma {output.latex[0]}")
        return output


def _label(definition: str) -> str:
    return definition.replace(" · ", " × ").replace(" ⊙ ", " × ")


def _written(filler: Filler) -> Written:
    return {"text": filler.text[0], "latex": filler.latex[0]}


def _product(a: Filler, b: Filler) -> Written:
    return {"text": f"{a.text[0]} · {b.text[0]}", "latex": rf"{a.latex[0]} \cdot {b.latex[0]}"}


def _joined(parts: Sequence[Written], sign: str) -> Written:
    return {
        "text": sign.join([part["text"] for part in parts]),
        "latex": sign.join([part["latex"] for part in parts]),
    }
