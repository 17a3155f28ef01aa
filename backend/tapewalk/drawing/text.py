"""A user's text in a drawing: made safe, measured, and cut to its room."""

import re
import unicodedata
from functools import lru_cache
from html import escape

# What XML forbids, and the marks that would reverse the text after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_WIDEST_NAME = 112


@lru_cache(maxsize=1024)
def markup(text: str) -> str:
    """Safe in SVG, in DOT's HTML labels and in the templates made of them."""
    escaped = escape(_UNPRINTABLE.sub("\ufffd", text))
    return escaped.replace("%", "&#37;").replace("\\", "&#92;")


def shape_text(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))


def count_text(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@lru_cache(maxsize=4096)
def text_width(text: str, size: int) -> float:
    """An estimate, since the font is the reader's."""
    return size * sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if character in " .,:;'()[]|fijlrt":
        return 0.36
    if character in "₀₁₂₃₄₅₆₇₈₉²³ᵀ":
        return 0.45
    if character in "mwMW@%…□" or unicodedata.east_asian_width(character) in "WF":
        return 0.98
    return 0.7 if character.isupper() else 0.61


def fit(text: str, room: float, size: int) -> str:
    if text_width(text, size) <= room + 1:
        return text
    used = text_width("…", size)
    for count, character in enumerate(text):
        used += size * _character_width(character)
        if used > room:
            return text[:count] + "…"
    return text


def short_name(name: str) -> str:
    """Keeps the end, which is what tells `blocks.0.attention.query` from its neighbours."""
    while text_width(name, 13) > _WIDEST_NAME and name.count(".") > 1:
        name = "…" + name.partition(".")[2]
    return fit(name[::-1], 1.4 * _WIDEST_NAME, 13)[::-1]
