"""Texts that were read lately. One that differs from such a text only in the digits of its data
shares that one's tree, and so everything that is worked out from the tree.

Data is what an outermost statement assigns: `x = 2.5`, `W = [[1, 2]]` or `X = const([1, 2])`. Its
numbers are kept beside the tree and are not in it, so nothing made from the tree can be stale.
"""

import ast
import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from threading import Lock
from typing import Any, Final

from tapewalk.language.reader.source import Source, read
from tapewalk.limits import Limits

# In characters. Compiled, one of them can take over a kilobyte.
_LONGEST_KEPT: Final = 6_000
_MOST_KEPT: Final = 16_000
_COST_OF_A_TEXT: Final = 100

_DIGITS_AS_ZERO: Final = bytes.maketrans(b"123456789", b"000000000")
_NUMBER: Final = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
_START_TOTALS: Final = (0, 1)  # the survey looks for these, so they stay in the tree

_Data = list[tuple[ast.expr, int, int]]  # each with its start and end

_kept: dict[tuple[bytes, Limits], tuple[Source, _Data]] = {}
"""By the text with zeros for its digits. The one that was used last comes last."""
_lock: Final = Lock()


def read_or_reuse(text: str, limits: Limits) -> Source:
    """Always a new `Source`, since what runs find out about a program is kept for each one."""
    if len(text) > _LONGEST_KEPT:
        return read(text, limits)
    key = text.encode(errors="replace").translate(_DIGITS_AS_ZERO), limits
    with _lock:
        if (kept := _kept.pop(key, None)) and (source := _renumbered(*kept, text)):
            _kept[key] = kept
            return source
        if kept:
            _release(kept[0])
        kept = _kept[key] = _with_data_apart(read(text, limits))
        while sum(len(pattern) + _COST_OF_A_TEXT for pattern, _ in _kept) > _MOST_KEPT:
            _release(_kept.pop(next(iter(_kept)))[0])
        return replace(kept[0])


def _release(source: Source) -> None:
    """What was worked out refers to the source, and such a cycle would be freed only late."""
    if source.worked_out:
        source.worked_out.clear()


def _with_data_apart(source: Source) -> tuple[Source, _Data]:
    literals, data = dict(source.literals), _Data()
    for node in _assigned_values(source):
        span = source.span(node)
        if node not in literals:
            constant = node.operand if isinstance(node, ast.UnaryOp) else node
            number = _number(source.text[span["start"] : span["end"]])
            if number is None or not isinstance(constant, ast.Constant):
                continue
            literals[node], constant.value = number, math.nan
        data.append((node, span["start"], span["end"]))
    return replace(source, literals=literals, worked_out={}), data


def _assigned_values(source: Source) -> Iterator[ast.expr]:
    """But for those that a note may quote."""
    noted = [note["span"] for note in source.notes]
    for statement in source.tree.body:
        match statement:
            case ast.Assign([ast.Name()], ast.Call(args=[ast.List() as value, *_]) | value):
                span = source.span(statement)
                if not any(n["start"] <= span["end"] and span["start"] <= n["end"] for n in noted):
                    yield value


def _renumbered(source: Source, data: _Data, text: str) -> Source | None:
    """None if anything but the data differs."""
    literals, done = dict(source.literals), 0
    for node, start, end in data:
        if (typed := text[start:end]) != source.text[start:end]:
            literals[node] = _array(typed) if isinstance(node, ast.List) else _number(typed)
            if literals[node] is None or text[done:start] != source.text[done:start]:
                return None
            done = end
    if text[done:] != source.text[done:]:
        return None
    return replace(source, text=text, literals=literals)


def _number(typed: str) -> float | None:
    if not _NUMBER.fullmatch(typed):
        return None
    number = float(typed) if "." in typed else int(typed)
    return None if number in _START_TOTALS else number


def _array(typed: str) -> Any:
    try:
        return json.loads(typed)
    except ValueError:  # as for 01
        return None
