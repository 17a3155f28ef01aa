"""A review laid out for a terminal: the marked lines, and what is wrong with the first."""

import re
from collections.abc import Iterator
from typing import Final

from tapewalk.digits import digits
from tapewalk.schema.review import FirstWrong, ReviewReply

_MARKS: Final = {"wrong": "✗", "carried_over": "↳", "unknown": "?", "right": "✓"}  # worst first


def review_lines(name: str, text: str, reply: ReviewReply) -> Iterator[str]:
    verdicts: dict[int, set[str]] = {}
    for line in reply["lines"]:
        verdicts.setdefault(line["span"]["line"], set()).add(line["verdict"])
    worst = {at: next(v for v in _MARKS if v in found) for at, found in sorted(verdicts.items())}
    wrong, rows = reply["first_wrong"], re.split(r"\r\n?|\n", text)
    yield _headline(name, reply, list(worst.values()))
    for at, verdict in worst.items():
        yield f"{at:4} {_MARKS[verdict]} {rows[at - 1].strip()}"
        if wrong and at == wrong["span"]["line"]:
            yield from (f"         {said}" for said in _explanation(wrong))


def _headline(name: str, reply: ReviewReply, verdicts: list[str]) -> str:
    if wrong := reply["first_wrong"]:
        return f"{name}:{wrong['span']['line']}: this gradient line is wrong"
    if reply["ok"] is None:
        return f"{name}: found no gradient written by hand to judge"
    if unknown := verdicts.count("unknown"):
        return f"{name}: no line was found wrong, and {unknown} could not be judged"
    return f"{name}: every gradient line is right"


def _explanation(wrong: FirstWrong) -> Iterator[str]:
    yield wrong["message"]
    numbers = wrong["numbers"]
    if numbers["yours"] is not None:
        cell = numbers["name"] + (str(numbers["index"]) if numbers["index"] else "")
        yield f"{cell} is {digits(numbers['yours'])} here, and should be {digits(numbers['true'])}."
    if wrong["mend"]:
        yield f"Write: {wrong['mend']}"
