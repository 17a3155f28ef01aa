"""Gradient descent: run the program on a fresh tape, step against the gradient, and repeat."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from tapewalk.digits import digits
from tapewalk.engine.backward import CORRECT
from tapewalk.engine.values import Value, zeros_like
from tapewalk.errors import TapewalkError
from tapewalk.explain.notes.evidence import first_where
from tapewalk.optimizers import Memory, Optimizer
from tapewalk.runs.pacing import Deadline
from tapewalk.runs.program import Program
from tapewalk.runs.replay import forward_pass, resumed, unit_at, units_of, weighted
from tapewalk.runs.run import Options, Run
from tapewalk.schema.common import Note

ROUNDING = 1e-9
"""A loss that is above its start by less than this share has not risen."""
_SMALLER_RATE = "Try a smaller learning rate."


@dataclass
class Training:
    source: Program
    options: Options
    optimizer: Optimizer
    lr: float
    fixed: Collection[str] = ()
    step: int = 0
    start_loss: float | None = None
    lowest: tuple[int, float] | None = None
    """The last step at which the loss was at its lowest, and that loss."""
    memory: dict[str, Memory] = field(default_factory=dict)

    values: dict[str, Value] = field(default_factory=dict)
    """The inputs that gave the last of `losses`."""
    losses: list[float] = field(default_factory=list)
    path: list[list[float]] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    diverged_at: int | None = None

    @property
    def rising_from(self) -> int | None:
        """If the loss is above its start: the step after its lowest point."""
        if not self.losses or self.start_loss is None or self.lowest is None:
            return None
        risen = self.losses[-1] - self.start_loss > ROUNDING * abs(self.start_loss)
        return self.lowest[0] + 1 if risen else None

    def evaluate(self, values: dict[str, Value]) -> Run:
        options = replace(self.options, moved=values)
        if options.mode == "forward":  # the passes start from a tape, so as to share its values
            options = replace(options, mode="reverse", tangents=None, parts=CORRECT)
        return self.source.run(options)

    def run(self, result: Run, steps: int, clock: Deadline) -> None:
        """`result` is the program's run at the starting values."""
        self.notes = list(result.notes)
        free = {name: x for name, x in result.inputs.items() if name not in self.fixed}
        self.values = {name: x.value for name, x in free.items() if not x.counts}
        self._note_counts(free)
        if not self._keep(self.values, result, self.step):
            return
        if self.start_loss is None:
            self.start_loss = self.losses[0]
        hint = "Take fewer steps, or use smaller arrays."
        for done in clock.rounds(steps, f"{steps:,} steps of this program", hint):
            gradients = self._gradients(result)
            result.tape, result.node_gradients = None, {}  # one tape in memory at a time
            for name in self.values:
                if (g := gradients.get(name)) is not None and not np.isfinite(g).all():
                    what = f"the gradient of {name} is {first_where(~np.isfinite(g), g)}"
                    cure = "Step through the backward pass at these inputs to see why."
                    return self._diverge(self.step + 1, what, cure)
            values = self._moved(gradients, self.step + 1)
            if not all(np.isfinite(x).all() or self._stays(n, x) for n, x in values.items()):
                return self._diverge(self.step + 1, "an input is no longer finite")
            try:
                result = self.evaluate(values)
            except TapewalkError as error:
                if error.code == "bad_request":
                    raise
                return self._diverge(self.step + 1, f"the program fails ({error.message})")
            if done == 0:
                self._note_own_updates(values, result)
            if not self._keep(values, result, self.step + 1):
                return
        self._note_rise()

    def _gradients(self, result: Run) -> dict[str, Value | None]:
        assert result.gradients is not None
        if self.options.mode != "forward":
            return result.gradients
        with resumed(result, self.options.limits):
            return {name: _by_forward_passes(result, name) for name in self.values}

    def _moved(self, gradients: dict[str, Value | None], step: int) -> dict[str, Value]:
        """An input that was not reached stays where it is, as in PyTorch."""
        values = dict(self.values)
        with np.errstate(all="ignore"):
            for name, x in self.values.items():
                if (g := gradients.get(name)) is not None:
                    memory = self.memory.setdefault(name, {})
                    values[name] = x - self.lr * self.optimizer(g, memory, step)
        return values

    def _stays(self, name: str, x: Value) -> bool:
        """An input may hold infinities from the start, as a mask does."""
        return bool(np.all(np.isfinite(x) | (x == self.values[name])))

    def _keep(self, values: dict[str, Value], result: Run, step: int) -> bool:
        loss = loss_of(result)
        if not math.isfinite(loss):
            self._diverge(step, f"the loss is {digits(loss)}")
            return False
        self.values, self.step = values, step
        self.losses.append(loss)
        if self.lowest is None or loss <= self.lowest[1]:
            self.lowest = step, loss
        if len(values) == 2 and all(np.isrealobj(x) and not x.shape for x in values.values()):
            self.path.append([float(x) for x in values.values()])
        return True

    def _diverge(self, step: int, what: str, cure: str = _SMALLER_RATE) -> None:
        self.diverged_at = step
        if not self.losses:
            message = f"Training cannot start: at step {step} {what}. Start from other values."
        elif self.rising_from:
            began = f"The loss began to rise at step {self.rising_from}"
            message = f"{began}. Training stopped at step {step}, where {what}. {_SMALLER_RATE}"
        else:
            message = f"Training stopped at step {step}, where {what}. {cure}"
        self.notes.append({"code": "diverged", "message": message})

    def _note_rise(self) -> None:
        if self.rising_from:
            message = (
                f"The loss began to rise at step {self.rising_from}, and is now higher than at the "
                f"start. {_SMALLER_RATE}"
            )
            self.notes.append({"code": "diverging", "message": message})

    def _note_own_updates(self, given: dict[str, Value], result: Run) -> None:
        used = given | {name: input.value for name, input in result.inputs.items()}
        if not all(np.array_equal(x, used[name]) for name, x in given.items()):
            message = (
                "The program updates its own parameters, and each step here runs all of its "
                "rounds again. To watch one update a step, keep only the lines that give the loss."
            )
            self.notes.append({"code": "updated_parameters", "message": message})

    def _note_counts(self, free: Collection[str]) -> None:
        for name in (name for name in free if name not in self.values):
            message = f"{name} also serves as a count or an index, so training leaves it alone."
            self.notes.append({"code": "count", "message": message})


def loss_of(result: Run) -> float:
    """The output, or if that is not one real number, its sum weighted with the seed."""
    with np.errstate(all="ignore"):
        return weighted(result.seed, result.value)


def _by_forward_passes(result: Run, name: str) -> Value | None:
    """One pass for each element, which is why nobody trains this way."""
    input, output = result.inputs[name], result.output_node
    if not result.tape or input.node not in result.node_gradients or output is None:
        return None
    gradient = np.array(zeros_like(input.value))
    for element in range(gradient.size):
        for unit in units_of(gradient):
            direction = unit_at(gradient, element, unit)
            (tangent,) = forward_pass(result.tape.records, input.node, direction, [output])
            gradient.flat[element] += unit * weighted(result.seed, tangent)
    return gradient[()]
