"""Axes, shapes and indices, written as a student would type them."""

from typing import Any

import numpy as np

from tapewalk.digits import digits
from tapewalk.engine.values import Shape

_MOST_ITEMS = 8


def parameter_text(name: str, value: Any) -> str:
    return key_text(value) if name == "key" else _text(value)


def key_text(key: tuple[Any, ...]) -> str:
    return ", ".join(map(_text, key)) or "()"


def new_axes_key(before: Shape, after: Shape) -> str | None:
    """`:, None` for a reshape that only adds axes of length 1."""
    left, parts = list(before), []
    for length in after:
        if left and left[0] == length:
            left.pop(0)
            parts.append(":")
        elif length == 1:
            parts.append("None")
        else:
            return None
    return None if left else ", ".join(parts)


def _text(value: Any) -> str:
    if isinstance(value, slice):
        ends = ["" if end is None else str(end) for end in (value.start, value.stop, value.step)]
        return ":".join(ends).removesuffix(":")
    if isinstance(value, np.ndarray):
        if value.size > _MOST_ITEMS or value.dtype == bool:
            return "mask" if value.dtype == bool else "indices"
        return str(value.tolist()) if value.size else "[]"
    if isinstance(value, tuple | list):
        items = [*map(_text, value[:_MOST_ITEMS]), *["..."] * (len(value) > _MOST_ITEMS)]
        return f"({', '.join(items)}{',' * (len(items) == 1)})"
    if isinstance(value, float):
        return digits(value).replace("−", "-").replace("∞", "inf")
    if isinstance(value, str):
        return f'"{value[:60]}"'
    return "..." if value is Ellipsis else str(value)
