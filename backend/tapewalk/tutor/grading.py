"""Judges a student's gradients, and names a mistake only if replaying it gives their number."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tapewalk.digits import digits
from tapewalk.engine.backward import CORRECT, Edge, Flow, Parts, backward, newest_first
from tapewalk.engine.tape import Tape
from tapewalk.engine.values import Value, concrete, is_complex
from tapewalk.runs.run import Run
from tapewalk.schema.practice import Verdict
from tapewalk.tutor.answers import Answer, unreadable
from tapewalk.tutor.mistakes import MISTAKES, Mistake, on_one_edge

# How many edges all the replays of one mistake may visit. A big array counts as several edges.
_EDGES_FOR_ONE_MISTAKE = 15_000
_ELEMENTS_WORTH_AN_EDGE = 300
_MOST_NAMED = 3

Suspect = tuple[Mistake, Edge | None]
"""A mistake on one edge, or throughout."""


@dataclass
class _Point:
    """The program at one set of inputs, and the answers that have a value there."""

    run: Run
    answers: dict[int, Value]

    def replay(
        self, parts: Parts, earlier: Collection[int], only: Collection[int] | None = None
    ) -> dict[int, Value]:
        """The backward pass, in which the nodes in `earlier` pass on the student's numbers."""
        # In the wrong order, what a node passes on is not its final gradient.
        passed = self.answers.keys() & earlier if parts.order is CORRECT.order else ()

        def rule(edge: Edge, g: Value) -> Value:
            theirs = _like(g, self.answers[edge.node]) if edge.node in passed else g
            return parts.rule(edge, theirs)

        tape, output = self.run.tape, self.run.output_node
        assert tape and output is not None
        if not tape.records[output].requires_grad:
            return {}
        return backward(tape, output, self.run.seed, parts=replace(parts, rule=rule), only=only)

    @cached_property
    def truth(self) -> dict[int, Value]:
        return self.replay(CORRECT, ())


class Grader:
    def __init__(
        self,
        runs: Sequence[Run],
        answers: Mapping[int, Answer],
        names: Sequence[str],
        rtol: float,
        atol: float,
    ) -> None:
        """The first of `runs` is at the program's own inputs."""
        self._answers, self._names, self._rtol, self._atol = answers, names, rtol, atol
        self._points = [_Point(run, {}) for run in runs]
        for node, answer in answers.items():
            for point, value in zip(self._points, [answer.value, *answer.elsewhere], strict=False):
                if value is not None:
                    point.answers[node] = value
        self._own = self._points[0]
        assert runs[0].tape and runs[0].output_node is not None
        self._tape: Tape = runs[0].tape
        self._output = runs[0].output_node

    def grade(self) -> dict[int, Verdict]:
        verdicts = {node: self._at_sight(node) for node in self._answers}
        wrong = {node for node, verdict in verdicts.items() if not verdict}
        right = {node for node, verdict in verdicts.items() if verdict and verdict["correct"]}
        explained = self._explain(wrong, right) if wrong else {}
        return {node: verdict or explained[node] for node, verdict in verdicts.items()}

    def _at_sight(self, node: int) -> Verdict | None:
        """The verdict, unless it takes a search for the mistake."""
        name, answer, truth = self._names[node], self._answers[node], self._own.truth.get(node)
        value = answer.value
        if not self._tape.records[node].requires_grad:
            return _verdict(value is None, f"{name} is a constant, so it gets no gradient.")
        if truth is None:
            unmoved = not any(np.any(point.answers.get(node, 0)) for point in self._points)
            return _verdict(unmoved, f"No path leads from {name} to the output: it is not reached.")
        if value is None:
            return _verdict(False, f"{name} is reached: a path leads from it to the output.")
        if value.shape != truth.shape and not value.size == truth.size == 1:
            shapes = f"{name} has the shape {truth.shape}, and this answer has {value.shape}."
            return _verdict(False, f"A gradient has the shape of its value. {shapes}")
        if not self._point_that_refutes(node):
            return _verdict(True, "Right.")
        if np.any(answer.coarse_rounding) and self._same(value, truth, answer.coarse_rounding):
            return unreadable("That is close. Give at least two digits.")
        if np.any(np.imag(value)) and not is_complex(self._tape.records[node].value):
            return _verdict(False, f"{name} is real, so its gradient is real too.")
        return None

    def _point_that_refutes(self, node: int) -> _Point | None:
        points = (point for point in self._points if node in point.answers)
        return next((point for point in points if not self._holds(node, point, point.truth)), None)

    def _explain(self, wrong: set[int], right: set[int]) -> dict[int, Verdict]:
        verdicts = self._carried_over(wrong, right)
        flows: list[Flow] = []
        backward(self._tape, self._output, self._own.run.seed, only=wrong, watch=flows.append)
        cost = sum(1 + flow.unsummed.size // _ELEMENTS_WORTH_AN_EDGE for flow in flows)
        # Backward reaches the answered nodes last, so the nearest edges come first this way.
        edges = [flow.edge for flow in reversed(flows)]
        edges.sort(key=lambda edge: edge.target not in wrong)
        tried = edges[: _EDGES_FOR_ONE_MISTAKE // max(cost, 1)]
        unknown = "That is not the gradient, and none of the usual mistakes gives this number."
        if edges and not tried:
            unknown = "That is not the gradient. The tape is too long to look for the mistake."
        elif len(tried) < len(edges):
            unknown += (
                f" The tape is long, so only its {len(tried)} nearest edges were tried alone."
            )
        suspects = list(_suspects(tried, Counter(edge.target for edge in edges))) if tried else []
        # A student works on from their own earlier numbers, or has since been shown the true ones.
        for earlier in [right | wrong, right] if len(wrong) > 1 else [right]:
            for is_last_step in (True, False):  # the step that was asked for is the likeliest
                verdicts |= self._search(wrong - verdicts.keys(), suspects, earlier, is_last_step)
        for node in wrong:
            lucky = self._lucky(node)
            said = "" if lucky else self._off_by_a_factor(node) or unknown
            verdict = verdicts.setdefault(node, _verdict(False, said))
            verdict["message"] = f"{lucky} {verdict['message']}".strip()
        return verdicts

    def _search(
        self, nodes: set[int], suspects: Sequence[Suspect], earlier: set[int], is_last_step: bool
    ) -> dict[int, Verdict]:
        found: dict[int, dict[str, str]] = defaultdict(dict)
        for mistake, edge in suspects:
            direct = {edge.target} if edge else set()
            concerned = nodes & direct if is_last_step else nodes - direct
            concerned = {node for node in concerned if mistake.code not in found.get(node, ())}
            parts = on_one_edge(mistake.parts, edge) if edge else mistake.parts
            where = "throughout"
            if edge:
                where = f"on the way from {self._names[edge.node]} to {self._names[edge.target]}"
            for node in self._reproduced(concerned, parts, earlier):
                found[node][mistake.code] = mistake.message.format(where=where)
        return {node: _naming(mistakes) for node, mistakes in found.items()}

    def _reproduced(self, nodes: set[int], parts: Parts, earlier: set[int]) -> set[int]:
        """Those whose answers this pass gives, at every point where they have one."""
        for point in self._points:
            if answered := nodes & point.answers.keys():
                replayed = point.replay(parts, earlier, only=answered)
                nodes = nodes - {n for n in answered if not self._holds(n, point, replayed)}
        return nodes

    def _off_by_a_factor(self, node: int) -> str:
        """As when the 1/n of a mean is left out. One number is a multiple of any other."""
        points = [point for point in self._points if node in point.answers]
        theirs = np.concatenate([np.ravel(point.answers[node]) for point in points])
        truth = np.concatenate([np.ravel(point.truth[node]) for point in points])
        if not np.isfinite([theirs, truth]).all() or len(set(truth[truth != 0])) < 2:
            return ""
        largest = np.argmax(np.abs(truth))
        with np.errstate(all="ignore"):
            factor = theirs[largest] / truth[largest]
            if not factor or not np.allclose(theirs / factor, truth, 0, 1e-9 * abs(truth[largest])):
                return ""
        return f"That is {digits(factor)} times the gradient, so only a constant factor is wrong."

    def _lucky(self, node: int) -> str:
        """What to say of a formula that is right only at the program's own inputs."""
        point = self._point_that_refutes(node)
        if point is None or point is self._own:
            return ""
        inputs = {name: concrete(input.value) for name, input in point.run.inputs.items()}
        lucky = "That gives the right number here, but a formula must hold at other inputs too."
        if len(inputs) > _MOST_NAMED or any(x.shape for x in [*inputs.values(), point.truth[node]]):
            return lucky
        at = ", ".join(f"{name} = {digits(value)}" for name, value in inputs.items())
        theirs, truth = _like(point.truth[node], point.answers[node]), point.truth[node]
        return f"{lucky} Near {at} it gives {digits(theirs)}, and the gradient is {digits(truth)}."

    def _carried_over(self, wrong: set[int], right: set[int]) -> dict[int, Verdict]:
        nearest, verdicts = self._nearest_errors(wrong, right), {}
        for node in self._reproduced({n for n in wrong if nearest[n]}, CORRECT, right | wrong):
            sources = [self._names[source] for source in sorted(nearest[node])]
            few = len(sources) <= _MOST_NAMED
            where = f"in {' or '.join(sources)}" if few else "of earlier answers"
            message = f"This step is done right, but the error {where} is carried over."
            verdicts[node] = _verdict(False, message, "carried_over")
        return verdicts

    def _nearest_errors(self, wrong: set[int], right: set[int]) -> dict[int, set[int]]:
        """For each node, some of the wrong answers that reach it past no other answer."""
        nearest: dict[int, set[int]] = defaultdict(set)
        for node, position in newest_first(self._tape.records, self._output):
            found = nearest[self._tape.records[node].inputs[position]]
            if node not in right and len(found) <= _MOST_NAMED:
                found |= {node} if node in wrong else nearest[node]
        return nearest

    def _holds(self, node: int, point: _Point, gradients: Mapping[int, Value]) -> bool:
        return self._same(point.answers[node], gradients[node], self._answers[node].rounding)

    def _same(self, answer: Value, gradient: Value, rounding: Value) -> bool:
        close = np.isclose(answer, gradient, self._rtol, self._atol, equal_nan=True)
        return bool(np.all(close | (np.abs(answer - gradient) <= rounding)))


def _suspects(edges: Sequence[Edge], uses: Mapping[int, int]) -> Iterator[Suspect]:
    for mistake in MISTAKES:
        for edge in filter(mistake.can_happen_on, edges) if mistake.on_one_edge else ():
            if uses[edge.target] > 1 or not mistake.needs_fan_out:
                yield mistake, edge
        if mistake.throughout:
            yield mistake, None


def _naming(mistakes: Mapping[str, str]) -> Verdict:
    """The first is the likeliest, by the order of `MISTAKES`."""
    first, *others = mistakes
    verdict = _verdict(False, mistakes[first], first)
    if others:
        verdict["also"] = others
        verdict["message"] += f" Or else, with the same result: {mistakes[others[0]]}"
    return verdict


def _like(truth: Value, answer: Value) -> Value:
    """`[3]` counts as 3, and `3 + 0j` too."""
    return np.reshape(answer if np.any(np.imag(answer)) else np.real(answer), truth.shape)[()]


def _verdict(correct: bool, message: str, mistake: str | None = None) -> Verdict:
    return {"correct": correct, "mistake": mistake, "message": message}
