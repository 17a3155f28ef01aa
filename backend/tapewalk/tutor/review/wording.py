"""What is wrong with a line, said in the student's own names."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Final

import numpy as np

from tapewalk.digits import digits
from tapewalk.runs.gradient_names import VALUE_ATTRIBUTES, bare
from tapewalk.tutor.review.diagnosis import WrongLine
from tapewalk.tutor.review.graph import GraphEdge
from tapewalk.tutor.review.lines import GradientLine, GradientPath
from tapewalk.tutor.review.reading import HandPass

_LONGEST: Final = 48
_TIMES: Final = {2: "twice", 3: "three times", 4: "four times"}


class Wording:
    def __init__(self, hand: HandPass, text: str) -> None:
        self._hand, self._graph, self._text = hand, hand.graph, text

    def value(self, node: int, line: GradientLine | None = None) -> str:
        """A forward value: as the line's own name has it, or by its name, or by its formula."""
        names = self._hand.names
        if line and line.claim and node in line.claim.of and not line.claim.is_on_object:
            return names.as_claimed(node, line.name)
        first = names.first.get(node)
        if first and not (first.call and first.key in VALUE_ATTRIBUTES):
            return first.name
        if line and line.claim and line.claim.is_on_object and node in line.claim.of:
            return self._hand.labels[node] or line.name.rpartition(".")[0]
        return self._hand.labels[node] or self.formula(node)

    def formula(self, node: int) -> str:
        span = self._hand.spans[node]
        text = " ".join(self._text[span["start"] : span["end"]].split()) if span else "the output"
        return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"

    def message(self, fault: WrongLine) -> str:
        line = fault.line
        holder = f"`{line.name}`" if line.assignment.kind != "return" else "What it returns"
        of = f"`{self.value(fault.reading.target, fault.reading.line)}`"
        step = f"`{self.formula(fault.link.node)}`" if fault.link else "this step"
        match fault.mistake:
            case "overwrite" if not fault.other:
                return (
                    "Where an index repeats, `+=` keeps only the last contribution. "
                    f"Those elements of {of} are used more than once, so their contributions add."
                )
            case "overwrite":
                return (
                    f"This replaces what {holder} got {self._on_line(fault)}. "
                    f"{of} is used {self._times(fault)}, so its contributions add."
                )
            case "missing_contribution":
                return self._missing(fault, holder, of)
            case "wrong_order":
                return self._too_early(fault, holder, of)
            case "forgot_upstream":
                return (
                    f"This has only the local derivative of {step}. The chain rule multiplies it "
                    f"by {self._upstream(fault)}, which has come back from the output."
                )
            case "swap_operands":
                return self._swapped(fault, step)
            case "sign":
                return f"The sign is flipped. {self._should_be(fault, of)}"
            case "value_for_derivative":
                return f"This multiplies by the value of {step}, where its derivative belongs."
            case "missing_transpose" if not fault.link:
                return (
                    "One factor is the wrong way round: a transpose is missing, or one too many. "
                    "In `A @ B`, the left factor gets `g @ B.T`, and the right one `A.T @ g`."
                )
            case "missing_transpose":
                assert fault.link
                other = self._other_input(fault.link)
                rule = "`g @ B.T`" if fault.link.position == 0 else "`A.T @ g`"
                return (
                    f"`{other}` is the wrong way round: a transpose is missing, or one too many. "
                    f"{step} is a product `A @ B`, and its {_side(fault.link)} factor gets {rule}."
                )
            case "mean_unbroadcast":
                return (
                    f"This takes a mean where a sum belongs. {step} uses copies of one value, "
                    "and the gradients of the copies add."
                )
            case "relu_no_mask":
                assert fault.link
                x = self.value(self._graph.target(fault.link))
                return (
                    f"The gradient goes through {step} everywhere. "
                    f"It must stop where `{x}` is not positive."
                )
            case "factor":
                return self._factor(fault, holder, of)
        return self._unexplained(fault, holder, of)

    def _on_line(self, fault: WrongLine) -> str:
        assert fault.other
        if fault.other.assignment.span == fault.assignment.span:
            return "when this line last ran"
        return f"on line {fault.other.assignment.span['line']}"

    def _times(self, fault: WrongLine) -> str:
        uses = len(self._graph.uses[fault.reading.target])
        return _TIMES.get(uses, f"{uses} times" if uses > 1 else "in more than one way")

    def _upstream(self, fault: WrongLine) -> str:
        assert fault.link
        for path in fault.paths:
            before = (
                path.links[: path.links.index(fault.link)] if fault.link in path.links else None
            )
            if before is not None and all(map(self._passes_unchanged, before)) and path.source.line:
                return f"`{self.as_read(path.source.line, fault.line)}`"
        return f"the gradient of `{self.value(fault.link.node)}`"

    def as_read(self, source: GradientLine, line: GradientLine) -> str:
        """An engine's rule knows `self.grad` of another rule as `out.grad`."""
        reads = (read for other in self._hand.lines_in(line) for read in other.assignment.reads)
        named = [read.text for read in reads if read.node == source.node]
        if source.claim and source.claim.is_on_object:
            return named[0] if named else f"out.{bare(source.name)}"
        own = [text for text in named if bare(text) == bare(source.name)]
        return (own or named or [self._hand.passed_as(source, line)])[0]

    def _other_input(self, link: GraphEdge) -> str:
        return self.value(self._graph.records[link.node].inputs[1 - link.position])

    def _swapped(self, fault: WrongLine, step: str) -> str:
        assert fault.link
        if fault.line.claim and fault.line.claim.is_on_object:
            return f"This multiplies by the wrong factor. In {step}, each one's slope is the other."
        own, other = self.value(self._graph.target(fault.link)), self._other_input(fault.link)
        return (
            f"This multiplies by the wrong factor. In {step}, the slope for `{own}` is `{other}`."
        )

    def _should_be(self, fault: WrongLine, of: str) -> str:
        if not fault.link:
            return f"This is minus the gradient of {of}."
        return f"Look at what {self._uses([fault.link])} passes back to {of}."

    def _uses(self, links: Sequence[GraphEdge]) -> str:
        nodes = list(dict.fromkeys(link.node for link in links))
        said = list(dict.fromkeys(map(self._use, nodes)))
        return " and ".join(said[:2]) + (" and others" if len(said) > 2 else "")

    def _use(self, node: int) -> str:
        span = self._hand.spans[node]
        return f"`{self.formula(node)}`" + (f" on line {span['line']}" if span else "")

    def _missing(self, fault: WrongLine, holder: str, of: str) -> str:
        uses = self._uses([path.links[-1] for path in fault.paths])
        if fault.place:
            return f"No rule passes a gradient back through this, so {of} never gets its share."
        if (
            fault.line is not fault.reading.line
            and fault.line.claim
            and fault.line.claim.is_on_object
        ):
            return f"This rule leaves out {of}, which {uses} also uses. Each input gets its share."
        if fault.other:
            return (
                f"{holder} is still short. {of} is also used in {uses}, and `{fault.other.name}`, "
                "which comes back from there, is never added."
            )
        if len(self._graph.uses[fault.reading.target]) < 2 and self._is_all_missing(fault):
            return f"{holder} never gets what {uses} passes back to {of}."
        return (
            f"{holder} is still short. {of} is also used in {uses}, "
            "and no line adds what comes back from there."
        )

    def _is_all_missing(self, fault: WrongLine) -> bool:
        return self._graph.is_zero(fault.reading.value(self._graph))

    def _too_early(self, fault: WrongLine, holder: str, of: str) -> str:
        assert fault.other
        if fault.place and fault.other.assignment.span == fault.assignment.span and not fault.paths:
            return (
                "The order of the walk is wrong, and not the rules: it comes to a node twice, so "
                f"line {fault.assignment.span['line']} adds the same contribution again. "
                "Visit each node once, in reverse topological order."
            )
        if fault.place:
            return (
                f"The order of the walk is wrong, and not the rules: {of} passes its gradient on "
                "before it has received all of it. Visit the nodes in reverse topological order, "
                "so that each comes after everything that uses it."
            )
        return (
            f"{holder} is still short when line {fault.other.assignment.span['line']} uses it. "
            f"Add all the contributions to {of} first, and then pass its gradient on."
        )

    def _factor(self, fault: WrongLine, holder: str, of: str) -> str:
        size = abs(fault.factor)
        times, way = (size, "large") if size > 1 else (1 / size, "small")
        adds = fault.assignment.kind == "update" and not self._graph.is_scaled(fault.line.node)
        what = "What this line adds" if adds else holder
        said = f"{what} is {digits(times)} times too {way}"
        said += ", and its sign is flipped." if fault.factor < 0 else "."
        ratio = as_fraction(size)
        if ratio == Fraction(1, 2) and self._has_a_square(fault.paths):
            return f"{said} The derivative of a square has a factor of 2."
        if ratio and (n := ratio.numerator) in self._mean_sizes():
            return f"{said} A mean over {n} numbers divides their gradients by {n}."
        return (
            f"{said} The gradient of {of} points the same way, so only a constant is off."
            if fault.factor > 0
            else said
        )

    def _mean_sizes(self) -> set[int]:
        """The sizes of arrays, unless the forward pass's own means say which of them count."""
        graph = self._graph
        means = (node for node in graph.forward if graph.operation(node) == "mean")
        pairs = ((graph.values[graph.records[n].inputs[0]], graph.values[n]) for n in means)
        return {whole.size // max(mean.size, 1) for whole, mean in pairs} - {1} or graph.sizes

    def _has_a_square(self, paths: Sequence[GradientPath]) -> bool:
        ops = (self._graph.records[link.node].op for path in paths for link in path.links)
        return any(op and op.name in ("power", "square") for op in ops)

    def _unexplained(self, fault: WrongLine, holder: str, of: str) -> str:
        graph, line, target = self._graph, fault.line, fault.reading.target
        theirs, true = graph.values[line.node], graph.true[target]
        if fault.place and target == graph.start.output:
            return f"The walk starts before the gradient of the output, {of}, is set to 1."
        if fault.place:
            return f"The derivative that this operation gives for {of} is wrong."
        if update := line.late_for:
            return (
                f"This uses `{update.name}` after line {update.span['line']} has updated it. "
                "A gradient needs the value that the forward pass used, so update it afterwards."
            )
        if fault.other:
            return f"This adds again what {holder} already got {self._on_line(fault)}."
        if line.local is not None and line.claim:
            top = self.value(fault.reading.paths[0].source.target)
            return f"{holder} is not the derivative of `{top}` with respect to {of}."
        if fault.reading.value(graph) is None or theirs.size != true.size:
            cure = " Sum over the copies that broadcasting made." if theirs.size > true.size else ""
            return (
                f"{holder} has the shape {theirs.shape}, and {of} has {true.shape}. "
                f"A gradient has the shape of its value.{cure}"
            )
        if theirs.ndim == 2 and theirs.shape == true.shape[::-1] and np.allclose(theirs.T, true):
            return f"This is the transpose of the gradient of {of}."
        said = f"{holder} is not the gradient of {of}, nor a part of it."
        for other in line.readings:
            if other.flaw is None and other.target != target and other.scale:
                said = f"This is the gradient of `{self.value(other.target)}`, and not of {of}."
                break
        if steps := [link for path in fault.paths[:1] for link in path.links]:
            hard = [link for link in steps if not self._passes_unchanged(link)] or steps
            return f"{said} Look again at the derivative of {self._uses(hard)}."
        return said

    def _passes_unchanged(self, link: GraphEdge) -> bool:
        op = self._graph.records[link.node].op
        return bool(op and op.name in ("add", "subtract", "sum", "negative"))


def as_fraction(number: float) -> Fraction | None:
    fraction = Fraction(number).limit_denominator(100_000)
    return fraction if abs(fraction - number) <= 1e-9 * abs(number) else None


def _side(link: GraphEdge) -> str:
    return "right" if link.position else "left"
