"""A worked solution: the steps that the page shows, in the order of a homework sheet."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from tapewalk.engine.backward import Flow, apply_rule
from tapewalk.engine.shapes import stretched_axes
from tapewalk.engine.values import Value
from tapewalk.explain.formulas import fillers
from tapewalk.explain.formulas.fillers import DERIVATIVE, VALUE
from tapewalk.explain.narrator import Narrator
from tapewalk.explain.notes import notes_on
from tapewalk.export.room import Room
from tapewalk.limits import Limits
from tapewalk.runs.run import Run
from tapewalk.schema.trace import StepRule

_ONE_LINE = 75  # of the signs and digits that an equation shows
_MARKUP = re.compile(r"\\textcolor\{\w+\}|\\(?:begin|end)\{\w+\}|\\[a-zA-Z]+|[{}\\,^_ ]")


class Solution(ABC):
    """Use it under `resumed(run, limits)`. `run` was made with `record` and `watch`."""

    def __init__(self, run: Run, program: str, mode: str, limits: Limits) -> None:
        self.run, self.program, self.mode = run, program, mode
        self.narrator, self.room = Narrator(run, mode), Room(limits)
        self._reached: dict[int, Value] = {}

    def text(self) -> str:
        return self.document([self.room.for_text(block) for block in self._blocks()])

    @abstractmethod
    def document(self, blocks: Sequence[str]) -> str: ...

    @abstractmethod
    def heading(self, text: str) -> str: ...

    @abstractmethod
    def listing(self, program: str) -> str: ...

    @abstractmethod
    def paragraph(self, text: str, step: int | None = None) -> str: ...

    @abstractmethod
    def display(self, latex: str) -> str: ...

    def _blocks(self) -> Iterator[str]:
        run = self.run
        yield self.heading("The program")
        yield self.listing(self.program.strip("\r\n"))
        yield self.heading("Values and tangents" if self.mode == "forward" else "Forward pass")
        for node in range(len(self.narrator.records)):
            yield from self._forward(node)
        if run.output_node in run.node_gradients and run.output_node is not None:
            yield self.heading("Backward pass")
            seed = self.narrator.seeded(run.output_node)
            yield self.paragraph(seed["sentence"])
            yield self._equation(seed["subject"]["latex"], seed["numbers"]["latex"])
            for step, flow in enumerate(run.flows, 1):
                yield from self._backward(step, flow)
        yield self.heading("Result")
        yield from self._result()
        if notes := [*run.notes, *notes_on(run, self.mode)]:
            yield self.heading("Notes")
            yield from (self.paragraph(note["message"]) for note in notes)

    def _forward(self, node: int) -> Iterator[str]:
        narrator = self.narrator
        name, value, tangent = narrator.names[node], narrator.values[node], narrator.tangents[node]
        if narrator.records[node].op:
            working = narrator.computed(node)
            sides = working["formula"]["latex"], working["numbers"]["latex"], _numbers(value, VALUE)
            yield self._equation(working["subject"]["latex"], *sides)
            if tangent is not None:
                rule = narrator.moved(node)
                yield self._equation(rule["subject"]["latex"], *_working(rule), _numbers(tangent))
        elif self.run.origins[node].name or value.shape or narrator.records[node].requires_grad:
            yield self._equation(fillers.name(name).latex[0], _numbers(value, VALUE))
            if tangent is not None:
                yield self._equation(fillers.tangent(name).latex[0], _numbers(tangent))

    def _backward(self, step: int, flow: Flow) -> Iterator[str]:
        rule, _ = self.narrator.sent(flow, apply_rule)
        target, sent = flow.edge.target, _numbers(flow.contribution)
        name = self.narrator.names[target]
        yield self.paragraph(rule["sentence"], step)
        yield self._equation(rule["chain"]["latex"], *_working(rule), _numbers(flow.unsummed))
        if axes := stretched_axes(flow.contribution.shape, flow.unsummed.shape):
            along = f"{'axes' if axes[1:] else 'axis'} {', '.join(map(str, axes))}"
            yield self.paragraph(f"{name} was broadcast, so this is summed along {along}.")
        if (earlier := self._reached.get(target)) is not None:
            yield self.paragraph(f"That is added to what {name} has been sent so far.")
            added = fillers.numbers(flow.contribution, DERIVATIVE).latex[1]
            total = f"{_numbers(earlier)} + {added}", _numbers(flow.total)
            yield self._equation(self._gradient(name), *total, sign=self._sign(flow))
        elif axes:
            yield self._equation(self._gradient(name), sent, sign=self._sign(flow))
        self._reached[target] = flow.total

    def _sign(self, flow: Flow) -> str:
        """A running total is not yet equal to the gradient."""
        is_complete = flow.total is self.run.node_gradients.get(flow.edge.target)
        return "=" if is_complete else r"\text{ so far} ="

    def _result(self) -> Iterator[str]:
        run = self.run
        yield self._equation(fillers.name(run.output_name).latex[0], _numbers(run.value, VALUE))
        if run.tangent is not None:
            yield self._equation(fillers.tangent(run.output_name).latex[0], _numbers(run.tangent))
        for name, gradient in (run.gradients or {}).items():
            if gradient is None:
                yield self.paragraph(f"No gradient reaches {name}.")
            else:
                yield self._equation(self._gradient(name), _numbers(gradient))

    def _gradient(self, name: str) -> str:
        return fillers.partial(self.narrator.objective, name, DERIVATIVE).latex[0]

    def _equation(self, subject: str, *sides: str, sign: str = "=") -> str:
        """A side that says nothing new is left out, and a long equation gets a line a side."""
        new = list({_without_colour(side): side for side in (subject, *sides)}.values())[1:]
        if not new:
            new = [sides[-1]]
        if len(new) < 2 or sum(len(_MARKUP.sub("", side)) for side in (subject, *new)) <= _ONE_LINE:
            return self.display(f"{subject} {sign} {' = '.join(new)}")
        rows = " \\\\\n&= ".join(new)
        return self.display(f"\\begin{{aligned}}\n{{{subject}}} &{sign} {rows}\n\\end{{aligned}}")


def _working(rule: StepRule) -> tuple[str, str]:
    return rule["formula"]["latex"], rule["numbers"]["latex"]


def _numbers(value: Value, colour: str = DERIVATIVE) -> str:
    return fillers.numbers(value, colour).latex[0]


def _without_colour(latex: str) -> str:
    return re.sub(r"\\textcolor\{\w+\}|[{}]", "", latex)
