"""Keeps work that runs a program many times inside the request's time limit."""

import math
from collections.abc import Iterator

from tapewalk.clock import monotonic
from tapewalk.limits import Limits
from tapewalk.runs.program import Program
from tapewalk.runs.run import Run

USABLE_SHARE = 0.85  # of the time limit; the rest is for writing the reply
TRIAL_ROUNDS = 3
# Families and operations whose time grows faster than their arrays do.
_DENSE = {"linalg", "einsum", "matmul", "dot", "conv1d", "conv2d"}


class Deadline:
    def __init__(self, limits: Limits, limit: str = "timeout_seconds") -> None:
        self._limits, self._limit = limits, limit
        self.seconds: float = getattr(limits, limit)
        self._end: float = monotonic() + USABLE_SHARE * self.seconds

    def left(self) -> float:
        return self._end - monotonic()

    def require_time(self, what: str, hint: str) -> None:
        if self.left() < 0:
            raise self._limits.exceeded(self._limit, f"{what} would take too long.", hint)

    def rounds(self, count: int, what: str, hint: str) -> Iterator[int]:
        """`range(count)`, but refused as soon as the first rounds show that it cannot finish."""
        fastest = math.inf
        for done in range(count):
            left = self.left()
            if left < (fastest * (count - done) if done >= TRIAL_ROUNDS else 0):
                raise self._limits.exceeded(self._limit, f"{what} would take too long.", hint)
            yield done
            fastest = min(fastest, left - self.left())


class TimeShare:
    """A share of the time limit, for work that may be cut short.

    It is spent by estimated costs, so that a request is cut at the same place on every server.
    The clock steps in only where the estimates prove far too low.
    """

    def __init__(self, clock: Deadline, share: float) -> None:
        self._clock = clock
        self.left = share * clock.seconds

    def spend(self, seconds: float) -> bool:
        """Whether there is time for work of this cost."""
        if seconds > self.left or self._clock.left() < 2 * seconds + self._clock.seconds / 10:
            return False
        self.left -= seconds
        return True


def cost_of(source: Program, result: Run) -> float:
    """Roughly the seconds that one evaluation of the program takes on a slow machine."""
    records = result.tape.records if result.tape else []
    seconds = 3e-4 + 1e-5 * result.statements + 3e-7 * len(source.text)
    for record in records:
        seconds += 1.5e-5 + 3e-8 * record.value.size
        if record.op and (record.op.family in _DENSE or record.op.name in _DENSE):
            size = record.value.size + sum(records[id].value.size for id in record.inputs)
            seconds += 1e-4 + (5e-9 if record.op.family == "linalg" else 5e-10) * size**1.5
    return seconds
