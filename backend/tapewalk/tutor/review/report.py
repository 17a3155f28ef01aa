"""A judgement in the form that the API sends."""

from collections.abc import Iterator
from typing import Final

import numpy as np

from tapewalk.engine.values import Value
from tapewalk.runs.encoding import to_json
from tapewalk.schema.review import (
    Comparison,
    FirstWrong,
    ReviewedGradient,
    ReviewedLine,
    Verdict,
)
from tapewalk.tutor.review.diagnosis import WrongLine
from tapewalk.tutor.review.judgement import Judgement
from tapewalk.tutor.review.lines import GradientLine, Reading
from tapewalk.tutor.review.wording import Wording

_WORST_FIRST: Final[tuple[Verdict, ...]] = ("wrong", "carried_over", "unknown", "right")
_MOST_GRADIENTS: Final = 60


class Report:
    def __init__(self, judgement: Judgement) -> None:
        self._judgement, self._graph = judgement, judgement.graph
        self._wording = Wording(judgement.hand, judgement.text)

    def lines(self) -> list[ReviewedLine]:
        """In the order of the text. A statement gives one entry for each gradient that it sets."""
        found: dict[tuple[int, str], ReviewedLine] = {}
        for entry in self._entries():
            key = entry["span"]["start"], entry["name"].partition("[")[0]
            if key not in found or _rank(entry["verdict"]) < _rank(found[key]["verdict"]):
                found[key] = entry
        return [found[key] for key in sorted(found, key=lambda key: key[0])]

    def _entries(self) -> Iterator[ReviewedLine]:
        for fault in self._judgement.faults:
            of = self._of(fault.reading)
            yield {"span": fault.span, "name": fault.line.name, "of": of, "verdict": "wrong"}
        for line, verdict in self._judgement.verdicts.items():
            reading = self._judgement.reading(line)
            if reading:
                span, of = line.assignment.span, self._of(reading)
                yield {"span": span, "name": line.name, "of": of, "verdict": verdict}

    def gradients(self) -> list[ReviewedGradient]:
        """Each variable's last value for each forward value. Of many, those that are off."""
        graph, verdicts = self._graph, dict(self._judgement.verdicts)
        last: dict[tuple[object, int], tuple[GradientLine, Reading]] = {}
        for line in verdicts:
            reading = self._judgement.reading(line)
            is_shown = line.claim and line.assignment.kind != "argument" and not line.is_step
            if not (reading and is_shown) or reading.flaw == "afterwork" or line.is_local:
                continue
            if not (reading.is_copy and line.assignment.kind == "return"):
                last[line.name, reading.target] = line, reading
        at_fault = {(fault.line.name, fault.reading.target) for fault in self._judgement.faults}
        # A rule that leaves an input out is wrong for that input, and not for the one that it sets.
        for fault in self._judgement.faults:
            short, sent = fault.reading, self._judgement.reading(fault.line)
            if short.line and sent and sent.target != short.target and sent.scale == 1:
                last[short.line.name, short.target] = short.line, short
                verdicts |= {fault.line: "right", short.line: "wrong"}
        rows: list[ReviewedGradient] = []
        for key, (line, reading) in last.items():
            true, verdict = graph.true[reading.target], verdicts[line]
            if verdict == "right" and reading.scale and not reading.is_complete(graph):
                continue
            is_off = verdict != "right" or reading.scale != 1
            rows.append(
                {
                    "of": self._of(reading),
                    "verdict": "wrong" if key in at_fault and is_off else verdict,
                    "line": line.assignment.span["line"],
                    **self._compared(line, reading, true),
                }
            )
        kept = sorted(range(len(rows)), key=lambda i: _rank(rows[i]["verdict"]))[:_MOST_GRADIENTS]
        return [rows[i] for i in sorted(kept)]

    def first_wrong(self, fault: WrongLine, step: int | None, mend: str | None) -> FirstWrong:
        own = fault.reading.line or fault.line
        true = self._graph.true[fault.reading.target]
        return {
            "span": fault.span,
            "name": own.name if fault.place else fault.line.name,
            "of": self._of(fault.reading),
            "mistake": fault.mistake,
            "message": self._wording.message(fault),
            "step": step,
            "numbers": self._compared(
                own, fault.reading, true if fault.expected is None else fault.expected
            ),
            "mend": mend,
        }

    def _of(self, reading: Reading) -> str:
        return self._wording.value(reading.target, reading.line)

    def _label(self, line: GradientLine, reading: Reading) -> str:
        """Every object of an engine is `self` in its rules, so it goes by its own name here."""
        owner = self._judgement.hand.labels[reading.target]
        if line.claim and line.claim.is_on_object and owner:
            return f"{owner}.{line.assignment.key!s}"
        return line.name

    def _compared(self, line: GradientLine, reading: Reading, true: Value) -> Comparison:
        theirs = self._graph.values[line.node]
        fit = theirs if line.local is not None else reading.value(self._graph)
        shape = list(true.shape)
        if fit is None or fit.shape != true.shape or theirs.size > true.size or not true.size:
            return {
                "name": self._label(line, reading),
                "yours": None,
                "true": None,
                "index": [],
                "shape": shape,
                "your_shape": list(theirs.shape),
            }
        gaps = (
            abs(true) if self._graph.same(fit, true) else np.nan_to_num(abs(fit - true), nan=np.inf)
        )
        index = np.unravel_index(np.argmax(gaps), true.shape)
        return {
            "name": self._label(line, reading),
            "yours": to_json(fit[index]),
            "true": to_json(true[index]),
            "index": [int(i) for i in index],
            "shape": shape,
        }


def _rank(verdict: Verdict) -> int:
    return _WORST_FIRST.index(verdict)
