"""Judges a student's gradients, and names a mistake only if replaying it gives their number."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tapewalk.engine.backward import CORRECT, Edge, Flow, Parts, backward, newest_first
from tapewalk.engine.tape import Tape
from tapewalk.engine.values import Value, is_complex
from tapewalk.schema.practice import Verdict
from tapewalk.tutor.mistakes import MISTAKES, Mistake, on_one_edge

# How many edges all the replays of one mistake may visit. A big array counts as several edges.
_EDGES_FOR_ONE_MISTAKE = 15_000
_ELEMENTS_WORTH_AN_EDGE = 300
_MOST_NAMED = 3

Answers = Mapping[int, Value | None]


@dataclass(frozen=True)
class Grader:
    tape: Tape
    output: int
    seed: Value
    names: Sequence[str]
    rtol: float
    atol: float

    def grade(self, answers: Answers) -> dict[int, Verdict]:
        truth = self._replay(CORRECT, {})
        verdicts = {node: self._at_sight(node, answers[node], truth.get(node)) for node in answers}
        wrong = {node: _like(truth[node], answers[node]) for node in answers if not verdicts[node]}
        correct = (node for node, verdict in verdicts.items() if verdict and verdict["correct"])
        right = {node: truth[node] for node in correct if node in truth}
        explained = self._explain(wrong, right) if wrong else {}
        return {node: verdict or explained[node] for node, verdict in verdicts.items()}

    def _at_sight(self, node: int, answer: Value | None, truth: Value | None) -> Verdict | None:
        """The verdict, unless it takes a search for the mistake."""
        name = self.names[node]
        if not self.tape.records[node].requires_grad:
            return _verdict(answer is None, f"{name} is a constant, so it gets no gradient.")
        if truth is None:
            unmoved = answer is None or not np.any(answer)
            return _verdict(unmoved, f"No path leads from {name} to the output: it is not reached.")
        if answer is None:
            return _verdict(False, f"{name} is reached: a path leads from it to the output.")
        if answer.shape != truth.shape and not answer.size == truth.size == 1:
            shapes = f"{name} has the shape {truth.shape}, and this answer has {answer.shape}."
            return _verdict(False, f"A gradient has the shape of its value. {shapes}")
        if self._same(answer, truth):
            return _verdict(True, "Right.")
        if np.any(np.imag(answer)) and not is_complex(self.tape.records[node].value):
            return _verdict(False, f"{name} is real, so its gradient is real too.")
        return None

    def _explain(self, wrong: dict[int, Value], right: dict[int, Value]) -> dict[int, Verdict]:
        verdicts = self._carried_over(wrong, right)
        flows: list[Flow] = []
        backward(self.tape, self.output, self.seed, only=wrong, watch=flows.append)
        cost = sum(1 + flow.unsummed.size // _ELEMENTS_WORTH_AN_EDGE for flow in flows)
        # Backward reaches the answered nodes last, so the nearest edges come first this way.
        edges = [flow.edge for flow in reversed(flows)]
        edges.sort(key=lambda edge: edge.target not in wrong)
        tried = edges[: _EDGES_FOR_ONE_MISTAKE // max(cost, 1)]
        if edges and not tried:
            too_long = "That is not the gradient. The tape is too long to look for the mistake."
            return {node: verdicts.get(node) or _verdict(False, too_long) for node in wrong}
        # A student works on from their own earlier numbers, or has since been shown the true ones.
        for earlier in [right | wrong, right] if len(wrong) > 1 else [right]:
            for mistake, parts, where in self._suspects(tried):
                if len(verdicts) == len(wrong):
                    return verdicts
                # In the wrong order, what a node passes on is not its final gradient.
                is_in_order = parts.order is CORRECT.order
                replayed = self._replay(parts, earlier if is_in_order else {}, only=wrong)
                for node in wrong.keys() - verdicts.keys():
                    if self._same(wrong[node], replayed[node]):
                        message = mistake.message.format(where=where)
                        verdicts[node] = _verdict(False, message, mistake.code)
        unknown = "That is not the gradient, and none of the usual mistakes gives this number."
        if len(tried) < len(edges):
            unknown += (
                f" The tape is long, so only its {len(tried)} nearest edges were tried alone."
            )
        return {node: verdicts.get(node) or _verdict(False, unknown) for node in wrong}

    def _carried_over(self, wrong: dict[int, Value], right: dict[int, Value]) -> dict[int, Verdict]:
        follows = self._replay(CORRECT, right | wrong, only=wrong)
        nearest, verdicts = self._nearest_errors(wrong, right), {}
        for node, answer in wrong.items():
            if self._same(answer, follows[node]):
                sources = [self.names[source] for source in sorted(nearest[node])]
                where = (
                    f"in {' or '.join(sources)}"
                    if len(sources) <= _MOST_NAMED
                    else "of earlier answers"
                )
                message = f"This step is done right, but the error {where} is carried over."
                verdicts[node] = _verdict(False, message, "carried_over")
        return verdicts

    def _nearest_errors(self, wrong: Answers, right: Answers) -> dict[int, set[int]]:
        """For each node, some of the wrong answers that reach it past no other answer."""
        nearest: dict[int, set[int]] = defaultdict(set)
        for node, position in newest_first(self.tape.records, self.output):
            found = nearest[self.tape.records[node].inputs[position]]
            if node not in right and len(found) <= _MOST_NAMED:
                found |= {node} if node in wrong else nearest[node]
        return nearest

    def _suspects(self, edges: Sequence[Edge]) -> Iterator[tuple[Mistake, Parts, str]]:
        for mistake in MISTAKES:
            if mistake.parts.order is CORRECT.order:  # an order belongs to no single edge
                for edge in filter(mistake.can_happen_on, edges):
                    where = f"on the way from {self.names[edge.node]} to {self.names[edge.target]}"
                    yield mistake, on_one_edge(mistake.parts, edge), where
            yield mistake, mistake.parts, "throughout"

    def _replay(
        self, parts: Parts, earlier: Mapping[int, Value], only: Answers | None = None
    ) -> dict[int, Value]:
        """The backward pass, in which the nodes in `earlier` pass on those gradients instead."""

        def rule(edge: Edge, g: Value) -> Value:
            return parts.rule(edge, earlier.get(edge.node, g))

        if not self.tape.records[self.output].requires_grad:
            return {}
        return backward(
            self.tape, self.output, self.seed, parts=replace(parts, rule=rule), only=only
        )

    def _same(self, answer: Value, gradient: Value) -> bool:
        return bool(np.allclose(answer, gradient, self.rtol, self.atol, equal_nan=True))


def _like(truth: Value, answer: Value) -> Value:
    """`[3]` counts as 3, and `3 + 0j` too."""
    return np.reshape(answer if np.any(np.imag(answer)) else np.real(answer), truth.shape)[()]


def _verdict(correct: bool, message: str, mistake: str | None = None) -> Verdict:
    return {"correct": correct, "mistake": mistake, "message": message}
