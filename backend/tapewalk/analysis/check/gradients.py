"""Sets each element of each gradient beside central differences of the program as typed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tapewalk.analysis.check.differences import TOLERANCE, CrossSection, Finding, rounding_in
from tapewalk.analysis.check.rules import in_turns
from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.runs.pacing import TimeShare, cost_of
from tapewalk.runs.program import Program
from tapewalk.runs.replay import forward_pass, replay, unit_at, units_of, weighted
from tapewalk.runs.run import Options, Run

PLOTTED_STEPS = [10.0**-power for power in range(1, 16)]
MOST_PLOTTED_INPUTS = 8


@dataclass
class Probe:
    """One element of an input, or of a complex one its real or imaginary part."""

    name: str
    element: int
    unit: complex
    line: CrossSection
    claim: float
    """The slope by the program's rules, with no fault."""
    finding: Finding

    def error(self, analytic: float) -> float:
        if self.finding.outcome == "differs" and not math.isfinite(analytic):
            return 1.0
        return relative_error(analytic, self.finding.numeric, self._floor(analytic))

    def _floor(self, analytic: float) -> float:
        """Rounding can hide a slope near 0. Its error is then measured in absolute terms."""
        unchanged = analytic == self.claim
        return 1.0 if unchanged and self.finding.outcome in ("blurred", "near zero") else 0.0

    def error_at(self, h: float, analytic: float) -> float:
        scale = max(abs(analytic), abs(self.finding.numeric), self._floor(analytic)) or 1
        return abs(self.line.difference(h).slope - analytic) / scale


def relative_error(a: float, b: float, floor: float) -> float:
    """0 where the two cannot be compared."""
    if a == b or not math.isfinite(a - b):
        return 0.0
    return abs(a - b) / max(abs(a), abs(b), floor)


def part_of(gradient: Value | None, element: int, unit: complex) -> float:
    if gradient is None:
        return 0.0
    cell = gradient.flat[element]
    return float(cell.real if unit == 1 else cell.imag)


class GradientCheck:
    """`base` is the program's run in reverse mode with no fault. `options` are the request's."""

    def __init__(self, source: Program, options: Options, base: Run) -> None:
        assert base.tape and base.gradients is not None
        self._source, self._base = source, base
        self._records, self._gradients = base.tape.records, base.gradients
        self._forward = options.mode == "forward"
        self._cost = cost_of(source, base)
        # A nudge can send a loop round for ever, as in `while x != 1`.
        patience = min(options.limits.max_statements, 2 * base.statements + 1000)
        limits = replace(options.limits, max_statements=patience)
        self._options = replace(options, mode="evaluate", seed=None, tangents=None, limits=limits)
        self._noise = rounding_in(base.seed, base.value) + sum(
            rounding_in(g, self._records[node].value) for node, g in base.node_gradients.items()
        )
        self.names = [name for name, input in base.inputs.items() if not input.counts]
        self.replayed = not self._starts_from_its_inputs()

    def _starts_from_its_inputs(self) -> bool:
        """False for a program that updates its own parameters: its gradients are taken at their
        last values, and only its tape can be run again from there."""
        values = {name: self._base.inputs[name].value for name in self.names}
        again = self._run_with(values)
        return again is not None and all(
            name in again.inputs and np.array_equal(again.inputs[name].value, value, equal_nan=True)
            for name, value in values.items()
        )

    def _run_with(self, values: dict[str, Value]) -> Run | None:
        try:
            return self._source.run(replace(self._options, moved=values))
        except TapewalkError:
            return None

    def _output_with(self, name: str, value: Value) -> Value | None:
        leaf, output = self._base.inputs[name].node, self._base.output_node
        if not self.replayed or leaf is None or output is None:
            result = self._run_with({name: value})
            return result and result.value
        try:
            return replay(self._records, {leaf: value}, [output], through_stops=True)[0]
        except TapewalkError:
            return None

    def compare(self, time: TimeShare) -> list[Probe]:
        """The inputs take turns, so that each is sampled if time runs out."""
        probes = []
        for name, element, largest in in_turns(map(self._elements, self.names)):
            units = units_of(self._base.inputs[name].value)
            if not time.spend(len(units) * (3 if self._forward else 2) * self._cost):
                break
            for unit in units:
                line, claim = self._line(name, element, unit), self._claim(name, element, unit)
                finding = line.glance(claim, negligible=TOLERANCE / 10 * largest)
                if finding.outcome == "unsettled" and time.spend(4 * self._cost):
                    finding = line.second_look(claim) or finding
                if finding.outcome == "unsettled" and time.spend(line.cost(self._cost)):
                    finding = line.examine(claim)
                probes.append(Probe(name, element, unit, line, claim, finding))
        return probes

    def _elements(self, name: str) -> Iterator[tuple[str, int, float]]:
        """The one with the largest gradient, and then the rest in a fixed random order."""
        gradient, size = self._gradients[name], self._base.inputs[name].value.size
        sizes = np.zeros(size) if gradient is None else np.ravel(abs(gradient))
        sizes = np.where(np.isfinite(sizes), sizes, 0)
        if size:
            first, largest = int(sizes.argmax()), float(sizes.max())
            yield name, first, largest
            for element in np.random.default_rng(0).permutation(size) if size > 1 else ():
                if element != first:
                    yield name, int(element), largest

    def _line(self, name: str, element: int, unit: complex) -> CrossSection:
        x = self._base.inputs[name].value

        def moved(t: float) -> Value | None:
            return self._output_with(name, x + unit_at(x, element, t * unit))

        size = abs(part_of(x, element, unit))
        return CrossSection(moved, self._base.value, self._base.seed, size, self._noise)

    def _claim(self, name: str, element: int, unit: complex) -> float:
        input, output = self._base.inputs[name], self._base.output_node
        if not self._forward or input.node is None or output is None:
            return part_of(self._gradients[name], element, unit)
        direction = unit_at(input.value, element, unit)
        (tangent,) = forward_pass(self._records, input.node, direction, [output])
        return weighted(self._base.seed, tangent)

    def errors_by_step(
        self, probes: list[tuple[Probe, float]], time: TimeShare
    ) -> list[tuple[float, float]]:
        """For each h, the largest error among `probes`, each with its analytic slope."""
        affordable = int(time.left / (2 * self._cost))
        probes = probes[: min(MOST_PLOTTED_INPUTS, max(1, affordable // len(PLOTTED_STEPS)))]
        errors = []
        for h in PLOTTED_STEPS[:: math.ceil(len(PLOTTED_STEPS) / max(affordable, 1))]:
            if time.spend(2 * self._cost * len(probes)):
                found = [probe.error_at(h, analytic) for probe, analytic in probes]
                if found := [error for error in found if math.isfinite(error)]:
                    errors.append((h, max(found)))
        return errors
