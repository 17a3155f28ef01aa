"""A worked solution: the steps that the page shows, in the order of a homework sheet."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tapewalk.engine.backward import Flow
from tapewalk.engine.shapes import stretched_axes
from tapewalk.engine.values import Value
from tapewalk.explain import naming
from tapewalk.explain.arithmetic import Number
from tapewalk.explain.formulas.fillers import DERIVATIVE, VALUE
from tapewalk.explain.named_nodes import StepOptions
from tapewalk.explain.narrator import Narrator
from tapewalk.explain.notes import notes_on
from tapewalk.export.equations import Equation, Equations, along
from tapewalk.export.room import SizeBudget
from tapewalk.export.table import Row, trace_table
from tapewalk.limits import Limits
from tapewalk.runs.run import Run

_ONE_LINE = 75  # of the signs and digits that an equation shows
_MARKUP = re.compile(r"\\textcolor\{\w+\}|\\(?:begin|end)\{\w+\}|\\[a-zA-Z]+|[{}\\,^_ ]")


@dataclass(frozen=True)
class SolutionOptions:
    """What kind of solution is wanted."""

    notation: naming.Notation = "partial"
    symbols_only: bool = False
    table: bool = False
    """The two traces side by side, in place of the steps."""


class Solution(ABC):
    """Use it under `resumed(run, limits)`. `run` was made with `record` and `watch`."""

    def __init__(
        self, run: Run, program: str, mode: str, limits: Limits, options: SolutionOptions
    ) -> None:
        self.run, self.program, self.mode, self.options = run, program, mode, options
        self.narrator, self.room = (
            Narrator(run, mode, StepOptions(options.notation)),
            SizeBudget(limits),
        )
        self.equations = Equations(self.narrator, with_numbers=not options.symbols_only)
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

    @abstractmethod
    def table(self, titles: Sequence[str], rows: Sequence[Row]) -> str: ...

    def _blocks(self) -> Iterator[str]:
        yield self.heading("The program")
        yield self.listing(self.program.strip("\r\n"))
        yield from self._table() if self.options.table else self._steps()
        if self.options.symbols_only:
            yield from self._formulas()
            return
        yield self.heading("Result")
        yield from self._result()
        if notes := [*self.run.notes, *notes_on(self.run, self.mode)]:
            yield self.heading("Notes")
            yield from (self.paragraph(note["message"]) for note in notes)

    def _table(self) -> Iterator[str]:
        titles, rows = trace_table(self.narrator, not self.options.symbols_only, self.room)
        yield self.heading("The traces")
        yield self.table(titles, rows)

    def _steps(self) -> Iterator[str]:
        run, equations = self.run, self.equations
        yield self.heading("Values and tangents" if self.mode == "forward" else "Forward pass")
        for node in filter(equations.is_stated, range(len(self.narrator.records))):
            yield self._equation(equations.value(node))
            if self.narrator.tangents[node] is not None:
                yield self._equation(equations.tangent(node))
        if run.output_node in run.node_gradients and run.output_node is not None:
            yield self.heading("Backward pass")
            yield self.paragraph(self.narrator.seeded(run.output_node)["sentence"])
            yield self._equation(equations.seed(run.output_node))
            for step, flow in enumerate(run.flows, 1):
                yield from self._backward(step, flow)
                self._reached[flow.edge.target] = flow.total

    def _backward(self, step: int, flow: Flow) -> Iterator[str]:
        equations, target = self.equations, flow.edge.target
        name, earlier = self.narrator.names[target], self._reached.get(target)
        sentence, chain_rule = equations.chain_rule(flow)
        yield self.paragraph(sentence, step)
        if self.options.symbols_only:
            yield self._equation(equations.update(flow, is_first=earlier is None))
            return
        yield self._equation(chain_rule)
        if axes := stretched_axes(flow.contribution.shape, flow.unsummed.shape):
            yield self.paragraph(f"{name} was broadcast, so this is summed along {along(axes)}.")
        if earlier is not None:
            yield self.paragraph(f"That is added to what {name} has been sent so far.")
            yield self._running_total(equations.added(earlier, flow), flow)
        elif axes:
            sent = self.narrator.derivative(flow.contribution)
            yield self._running_total(equations.stated(equations.gradient(target), sent), flow)

    def _running_total(self, equation: Equation, flow: Flow) -> str:
        """It is not yet equal to the gradient."""
        if flow.total is not self.run.node_gradients.get(flow.edge.target):
            equation = equation._replace(subject=equation.subject + r" \text{ so far}")
        return self._equation(equation)

    def _result(self) -> Iterator[str]:
        run, style, stated = self.run, self.narrator.style, self.equations.stated
        output = naming.named(run.output_name)
        yield self._equation(stated(output.plain.latex[0], Number(run.value, VALUE)))
        if run.tangent is not None:
            tangent = Number(run.tangent, DERIVATIVE)
            yield self._equation(stated(style.tangent(output).latex[0], tangent))
        for name, gradient in (run.gradients or {}).items():
            if gradient is None:
                yield self.paragraph(f"No gradient reaches {name}.")
            else:
                subject = style.gradient(naming.named(name)).latex[0]
                yield self._equation(stated(subject, Number(gradient, DERIVATIVE)))

    def _formulas(self) -> Iterator[str]:
        """Each input's gradient, as the sum of all that it was sent."""
        if not self.run.flows:
            return
        arrivals: dict[int | None, list[Flow]] = {}
        for flow in self.run.flows:
            arrivals.setdefault(flow.edge.target, []).append(flow)
        yield self.heading("Result")
        for name, input in self.run.inputs.items():
            if input.node is None or input.node not in arrivals:
                yield self.paragraph(f"No gradient reaches {name}.")
                continue
            first, *rest = map(self.equations.sent, arrivals[input.node])
            terms = [
                ("+", rf"\left({term}\right)" if term.startswith("-") else term) for term in rest
            ]
            subject = self.equations.gradient(input.node)
            yield self._equation(Equation(subject, [("=", first), *terms]))

    def _equation(self, equation: Equation) -> str:
        """A long equation gets a line a side."""
        subject, sides, aside = equation
        shown = "".join([subject, *(side for _, side in sides)])
        if len(sides) < 2 or len(_MARKUP.sub("", shown)) <= _ONE_LINE:
            return self.display(equation.on_one_line())
        rows = " \\\\\n".join(f"&{sign} {side}" for sign, side in sides)
        return self.display(f"\\begin{{aligned}}\n{{{subject}}} {rows}{aside}\n\\end{{aligned}}")
