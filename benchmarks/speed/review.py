"""What a `review` costs beside the `trace` that the page asks for first."""

import json
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.measure import Figure, medians, ms
from tests.asking import ask

CASES = json.loads((Path(__file__).parents[2] / "tests/tutor/review/cases.json").read_text("utf-8"))
TARGET = 2


def _ask(route: str, program: str, number: int) -> None:
    """A new text each time, as after an edit."""
    ask(route, f"{program}# {route} {number}\n", backward_pass=1)


def figures() -> Iterator[Figure]:
    for work, ok in (("right", True), ("wrong", False)):
        programs = [case["program"] for case in CASES if case["ok"] is ok]
        times = [
            medians(partial(_ask, "review", text), partial(_ask, "trace", text), rounds=5)
            for text in programs
        ]
        review, trace = map(statistics.median, zip(*times, strict=True))
        ratios = [ours / theirs for ours, theirs in times]
        result = f"{statistics.median(ratios):.1f}× its time, and {max(ratios):.1f}× at most"
        work = f"`review` of {len(programs)} {work} passes by hand, the median"
        beside = f"`trace`: {ms(trace)}"
        yield Figure(work, ms(review), beside, result, f"≤ {TARGET}×", max(ratios) <= TARGET)
