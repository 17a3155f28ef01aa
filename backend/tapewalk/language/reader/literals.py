"""A short cut for most of a program's text: a tidy array of numbers, read as one token."""

import json
import re
from itertools import accumulate
from typing import Any

_NUMERIC = re.compile(r"[][0-9.,eE+\- \t\r\n]*")
_BRACKET = re.compile(r"[][]")
_HUGE = re.compile(r"[0-9]{300}")
_ENDS_VALUE = re.compile(r" *(?:[,;)#\r\n]|\Z)")
_decode = json.JSONDecoder().raw_decode


def array_at(text: str, start: int, deepest: int) -> tuple[list[Any], int] | None:
    """The numbers and their end, if JSON reads them as Python would and no operator follows."""
    candidate = _NUMERIC.match(text, start)
    written = candidate.group() if candidate else ""
    depths = accumulate(1 if bracket == "[" else -1 for bracket in _BRACKET.findall(written))
    if not written or max(depths) > deepest or _HUGE.search(written):
        return None
    try:
        numbers, length = _decode(written)
    except (ValueError, RecursionError):
        return None
    return (numbers, start + length) if _ENDS_VALUE.match(text, start + length) else None
