"""Works a formula out from its printed numbers, as a student with a calculator would."""

from collections.abc import Sequence

import numpy as np

from tapewalk.digits import as_typed, read
from tapewalk.engine.values import Value, as_value
from tapewalk.errors import TapewalkError
from tapewalk.explain.expression import Apply, Constant, Expression, Symbol, parts_of
from tapewalk.explain.formulas.spelling import NAMED_NUMBERS


class Calculator:
    def __init__(self, expression: Expression, holes: Sequence[Symbol]) -> None:
        parts = parts_of(expression)
        constants = [part for part in parts if isinstance(part, Constant)]
        applied = [part for part in parts if isinstance(part, Apply)]
        self._constants = [_as_printed(part.value) for part in constants]
        self.rounds_a_constant = any(
            printed is not part.value
            for printed, part in zip(self._constants, constants, strict=True)
        )
        places = {part: place for place, part in enumerate([*holes, *constants, *applied])}
        # A long list of operands is not written out, and a user's operation may print or draw.
        self.can_work_out = all(part in places for part in parts) and all(
            part.op.family != "custom" for part in applied
        )
        self._answer = places.get(expression, 0)
        self._operations = [
            (part.op.compute, [places.get(arg, 0) for arg in part.args], part.params)
            for part in applied
        ]

    def __call__(self, numbers: Sequence[Value]) -> Value:
        """`numbers` has one value for each hole. NaN if rounding has left no answer."""
        known = [*numbers, *self._constants]
        try:
            for compute, places, params in self._operations:
                known.append(as_value(compute(*map(known.__getitem__, places), **params)))
        except (TapewalkError, np.linalg.LinAlgError):  # a rounded matrix can be singular
            return np.float64("nan")
        return known[self._answer]


def _as_printed(constant: Value) -> Value:
    if constant.shape or not np.isfinite(constant):
        return constant
    number = constant.item()
    if isinstance(number, float) and round(number, 12) in NAMED_NUMBERS:
        return constant
    printed = read(as_typed(number))
    return constant if abs(printed - number) <= 1e-15 * abs(number) else as_value(printed)
