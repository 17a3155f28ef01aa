"""Watches a run that keeps no tape, and keeps one bit: whether a note may be due.

Only then is the program run again with a tape. So it must not miss what a note would find, and
may err the other way.
"""

from collections.abc import Sequence

import numpy as np

from tapewalk.engine.op import Op, Params, Rule
from tapewalk.engine.values import Value, concrete
from tapewalk.explain.notes.losses import COMPARING, SQUASHING, column_meets_row
from tapewalk.explain.notes.sizes import is_extreme
from tapewalk.explain.notes.stuck import how_dead
from tapewalk.runs.run import Run
from tapewalk.runs.sizes import is_finite, largest


class Monitor:
    def __init__(self) -> None:
        self._alarmed = False
        self._sizes = (np.inf, 0.0)  # the smallest and the largest gradient so far

    def on_float_error(self, *_: object) -> None:
        self._alarmed = True

    def watched(self, op: Op, rule: Rule) -> Rule:
        """The same rule, in sight."""

        def vjp(position: int, g: Value, y: Value, xs: Sequence[Value], params: Params) -> Value:
            self._look_at(op, xs, params)
            self._measure(concrete(g))
            return rule.vjp(position, g, y, xs, params)

        def jvp(tangents: Sequence[Value], y: Value, xs: Sequence[Value], params: Params) -> Value:
            self._look_at(op, xs, params)
            return rule.jvp(tangents, y, xs, params)

        return Rule(
            rule.kind, vjp, jvp if op.kinks or op.name in COMPARING | SQUASHING else rule.jvp
        )

    def suspects(self, run: Run) -> bool:
        derivatives = [*(run.gradients or {}).values()] if run.tangent is None else [run.tangent]
        if any(x is None or not is_finite(x) for x in (run.value, *derivatives)):
            return True
        for derivative in derivatives:
            self._measure(derivative)
        unit = 1 if run.tangent is not None or run.seed is None else largest(run.seed)
        stands_still = run.tangent is not None and not run.tangent.any()
        is_measured = self._sizes[1] > 0
        return self._alarmed or stands_still or (is_measured and is_extreme(*self._sizes, unit))

    def _look_at(self, op: Op, inputs: Sequence[Value], params: Params) -> None:
        if op.name in COMPARING and len(inputs) > 1:
            self._alarmed |= column_meets_row(inputs[0].shape, inputs[1].shape)
        self._alarmed |= op.name in SQUASHING
        if op.kinks and not self._alarmed:
            inputs = [concrete(x) for x in inputs]
            is_dead = op.name == "relu" and how_dead(inputs[0]) is not None
            self._alarmed |= is_dead or any(np.any(k.at(*inputs, **params)) for k in op.kinks)

    def _measure(self, gradient: Value) -> None:
        if size := largest(gradient):
            self._sizes = min(self._sizes[0], size), max(self._sizes[1], size)
