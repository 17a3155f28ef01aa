"""Central differences, and how far they can be trusted.

(f(x + h) − f(x − h)) / 2h is off by about h² from truncation and by about noise / h from rounding.
No one h suits every function. So a slope that does not match at the usual h is measured on a whole
ladder of steps, and how well those agree with each other says how much a mismatch means.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from tapewalk.engine.values import Value
from tapewalk.runs.replay import weighted

EPSILON = float(np.finfo(float).eps)
TOLERANCE = 1e-6
"""Two slopes this close, in relative terms, are the same."""
MARGIN = 20
"""A gap is real when it is this many times the uncertainty of the differences."""

# Steps are powers of two, so that x + h is exact. These are their exponents, for x near 1.
USUAL_STEP = -17
LADDER = range(-2, -42, -3)

Outcome: TypeAlias = Literal[
    "agrees",
    "near zero",  # both are, as far as differences can tell
    "unsettled",  # they differ at the usual step, and no other was tried
    "blurred",  # they differ by no more than the differences do among themselves
    "corner",
    "undefined",
    "differs",
]


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    numeric: float


class Difference(NamedTuple):
    """How much the function rises from x to x + h, and from x − h to x."""

    h: float
    right: float
    left: float

    @property
    def slope(self) -> float:
        return (self.right + self.left) / (2 * self.h)

    @property
    def bend(self) -> float:
        """The gap between the two one-sided slopes. It shrinks with h, except at a corner."""
        return abs(self.right - self.left) / self.h


def random_weights(like: Value) -> Value:
    """The same on every run. Their sizes lie between 0.5 and 1.5, so that none hides an element."""
    draws = np.random.RandomState(0).uniform(-1, 1, (2, *like.shape))
    real, imaginary = draws + np.copysign(0.5, draws)
    return real + 1j * imaginary if np.iscomplexobj(like) else real


def rounding_in(gradient: Value, value: Value) -> float:
    """How far the output can move when `value`, which has this gradient, is rounded."""
    effect = abs(gradient * value)
    if effect.ndim:
        effect = effect[np.isfinite(effect)].sum()
    return 4 * EPSILON * float(effect) if math.isfinite(effect) else 0.0


@dataclass
class CrossSection:
    """A function along one direction. `moved(t)` is its value with the input moved by t, or None
    where it has none. `size` is the size of the input, and `noise` the rounding in the result."""

    moved: Callable[[float], Value | None]
    centre: Value
    weights: Value
    size: float
    noise: float

    def difference(self, h: float) -> Difference:
        return Difference(h, self._rise(h), -self._rise(-h))

    def _rise(self, t: float) -> float:
        value = self.moved(t)
        if value is None or value.shape != self.centre.shape:
            return math.nan
        # Subtracting before summing keeps the elements that did not move out of the rounding.
        counted = np.isfinite(self.centre)
        if self.centre.size and not counted.any():
            return math.nan
        return weighted(self.weights, np.where(counted, value - self.centre, 0))

    def glance(self, claim: float, negligible: float = 0) -> Finding:
        """Tries the usual step alone. A gap under `negligible` may be put down to rounding."""
        if not math.isfinite(self.size):
            return Finding("undefined", math.nan)
        difference = self.difference(self._usual_step())
        gap = abs(difference.slope - claim)
        if math.isfinite(claim) and gap <= TOLERANCE / 10 * abs(claim):
            return Finding("agrees", difference.slope)
        rounding = gap <= min(negligible, self.noise / difference.h)
        return Finding("near zero" if rounding else "unsettled", difference.slope)

    def second_look(self, claim: float) -> Finding | None:
        """A finer step and a coarser one. They settle most slopes, for far less than the ladder."""
        for h in (self._usual_step() / 64, self._usual_step() * 64):
            if abs((slope := self.difference(h).slope) - claim) < TOLERANCE / 2 * abs(claim):
                return Finding("agrees", slope)
        return None

    def examine(self, claim: float) -> Finding:
        """Tries the whole ladder of steps, for a slope that a glance left unsettled."""
        differences = [self.difference(h) for h in self._step_sizes()]
        usual = next(difference for difference in differences if difference.h == self._usual_step())
        if not all(math.isfinite(difference.slope) for difference in differences[-3:]):
            return Finding("undefined", usual.slope)
        differences = [difference for difference in differences if math.isfinite(difference.slope)]
        noise = max(self.noise, self._hidden_rounding(differences))
        uncertainty, best = _surest(differences, noise)
        corner = _corner(differences, noise)
        if not math.isfinite(claim):
            settled = uncertainty + corner < TOLERANCE * abs(best)
            return Finding("differs", best) if settled else Finding("undefined", usual.slope)
        if (match := _match(differences, claim, noise)) is not None:
            return Finding("agrees", match)
        # The noise is a guess, so a gap counts only if it is there under each way of guessing.
        guesses = (self.noise, noise, max(noise, self._jitter(differences)))
        if all(
            abs(slope - claim) > MARGIN * (doubt + corner) + TOLERANCE * abs(claim)
            for doubt, slope in (_surest(differences, guess) for guess in guesses)
        ):
            return Finding("differs", best)
        if corner > uncertainty / MARGIN:
            return Finding("corner", usual.slope)
        if abs(best - claim) < TOLERANCE * abs(claim):
            return Finding("agrees", best)
        return Finding("near zero" if claim == 0 and abs(best) < TOLERANCE else "blurred", best)

    def cost(self, of_one_value: float) -> float:
        """What `examine` costs."""
        return 2 * len(self._step_sizes()) * of_one_value

    def _step_sizes(self) -> list[float]:
        """Largest first. A function may bend on the scale of its input, or on the scale of 1."""
        steps = {self._step(exponent, scale) for exponent in LADDER for scale in (self.size, 1)}
        return sorted((h for h in steps if h >= 4 * math.ulp(self.size)), reverse=True)

    def _usual_step(self) -> float:
        return self._step(USUAL_STEP, max(self.size, 1))

    @staticmethod
    def _step(exponent: int, scale: float) -> float:
        return math.ldexp(1, exponent + 3 * round(math.log2(scale or 1) / 3))

    def _hidden_rounding(self, differences: list[Difference]) -> float:
        """A function that stands quite still for small steps may have rounded them away inside,
        as log(1 + exp(x)) does far to the left. Its smallest move then shows how coarsely."""
        moves = [max(abs(difference.right), abs(difference.left)) for difference in differences]
        if all(moves):
            return 0
        smallest = min((move for move in moves if move), default=0)
        return max(EPSILON * self._unit, smallest if smallest < TOLERANCE * self._unit else 0)

    def _jitter(self, differences: list[Difference]) -> float:
        """Slopes settle as the step shrinks. Where they scatter again, rounding inside may be the
        cause, as in exp(x) − 1 − x near 0, and the scatter shows how much."""
        jumps = [(abs(a.slope - b.slope), b.h) for a, b in pairwise(differences)]
        rises = (jump * h for (before, _), (jump, h) in pairwise(jumps) if jump > before)
        return max((rise for rise in rises if rise < TOLERANCE * self._unit), default=0)

    @property
    def _unit(self) -> float:
        """How far the weighted result moves when each of its elements moves by 1."""
        return float(np.sum(np.abs(self.weights)))


def _match(differences: list[Difference], claim: float, noise: float) -> float | None:
    """A slope that matches by more than luck: clear of the noise, or at two steps in a row."""
    near = TOLERANCE * abs(claim)
    closest = min(
        differences, key=lambda difference: abs(difference.slope - claim) + noise / difference.h
    )
    if abs(closest.slope - claim) + noise / closest.h < near:
        return closest.slope
    for coarse, fine in pairwise(difference.slope for difference in differences):
        if max(abs(coarse - claim), abs(fine - claim)) < near:
            return fine
    return None


def _surest(differences: list[Difference], noise: float) -> tuple[float, float]:
    return min(_uncertainty(differences[i:], noise) for i in range(len(differences) - 2))


def _uncertainty(differences: list[Difference], noise: float) -> tuple[float, float]:
    """How far off the first slope may be, going by the finer steps; and that slope."""
    first, *finer = differences
    unexplained = max(
        abs(first.slope - difference.slope) - noise / difference.h for difference in finer
    )
    return max(unexplained, abs(first.slope - finer[0].slope)) + noise / first.h, first.slope


def _corner(differences: list[Difference], noise: float) -> float:
    """The bend that remains as the step shrinks, until rounding hides it. 0 if there is none."""
    for i in range(len(differences) - 1, 0, -1):
        difference = differences[i]
        if difference.bend > MARGIN * noise / difference.h:
            steady = difference.bend > differences[i - 1].bend / 2
            ends = any(
                r.bend + MARGIN * noise / r.h < difference.bend / 2 for r in differences[i + 1 :]
            )
            return difference.bend if steady and not ends else 0
    return 0
