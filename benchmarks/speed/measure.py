"""Timing and reporting."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    work: str
    ours: str
    beside: str
    result: str
    target: str = ""
    met: bool | None = None

    def row(self) -> str:
        verdict = {True: "met", False: "**missed**", None: ""}[self.met]
        cells = (self.work, self.ours, self.beside, self.result, f"{self.target} {verdict}".strip())
        return f"| {' | '.join(cells)} |"


def medians(*contenders: Callable[[int], object], rounds: int, batch: int = 1) -> list[float]:
    """Seconds a call. They take turns, `batch` calls at a time, so a busy moment costs them alike.

    Every call gets a new number, to make its work differ. The first turn only warms up.
    """
    times: list[list[float]] = [[] for _ in contenders]
    for turn in range(rounds + 1):
        for contender, taken in zip(contenders, times, strict=True):
            for number in range(turn * batch, (turn + 1) * batch):
                start = time.perf_counter()
                contender(number)
                taken.append(time.perf_counter() - start)
    return [statistics.median(taken[batch:]) for taken in times]


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"


def speedup(work: str, ours: float, peer: str, theirs: float, target: float | None) -> Figure:
    ratio = theirs / ours
    goal, met = (f"{target:g}×", ratio >= target) if target else ("", None)
    return Figure(work, ms(ours), f"{peer}: {ms(theirs)}", f"{ratio:.3g}× as fast", goal, met)
