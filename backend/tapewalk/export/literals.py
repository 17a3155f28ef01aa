"""Numbers, arrays and indices as source that reads back to the very same bits."""

import math
from typing import Any

import numpy as np

from tapewalk.engine.values import Value
from tapewalk.export.code import Binding, Code, call
from tapewalk.export.room import SizeBudget

_LINE = 72
_TYPES = {"b": "bool", "i": "int64", "f": "float64", "c": "complex128"}


class Literals:
    """`module` is the library's name in the script, and `maker` its function that takes a list."""

    def __init__(self, room: SizeBudget, module: str = "np", maker: str = "array") -> None:
        self._room, self._module, self._maker = room, module, f"{module}.{maker}"

    def array(self, value: Value) -> Code:
        value = np.asarray(value)
        return Code(self._array(value), value.shape, value.dtype.kind)

    def _array(self, value: Value) -> str:
        kind, shape = value.dtype.kind, value.shape
        if not value.size:
            dtype = None if kind == "f" else f"{self._module}.{_TYPES[kind]}"
            return call(f"{self._module}.zeros", shape, dtype=dtype)
        first = value.item(0)
        if kind in "fc" and value.size > 1 and _is_uniform(value):
            if filled := {"0.0": "zeros", "1.0": "ones"}.get(repr(first)):
                return call(f"{self._module}.{filled}", shape)
            return call(f"{self._module}.full", shape, number_text(first))
        self._room.for_numbers(value.size * (2 if kind == "c" else 1))
        return call(self._maker, _nested(value.tolist()))

    def parameter(self, name: str, value: Any) -> str:
        return f"np.index_exp[{self.key(value)}]" if name == "key" else self._plain(value)

    def key(self, key: tuple[Any, ...]) -> str:
        return ", ".join(map(self._plain, key)) or "()"

    def _plain(self, value: Any) -> str:
        if isinstance(value, slice):
            ends = (value.start, value.stop, value.step)
            return ":".join("" if end is None else str(end) for end in ends).removesuffix(":")
        if isinstance(value, tuple):
            self._room.for_numbers(len(value))
            return f"({', '.join(map(self._plain, value))}{',' * (len(value) == 1)})"
        if isinstance(value, np.ndarray):
            return self._array(value)
        if value is Ellipsis:
            return "..."
        return number_text(value.item() if isinstance(value, np.generic) else value)


def number(value: complex) -> Code:
    """One of Python's own numbers, with no `.0` on a whole one."""
    text = number_text(value)
    if isinstance(value, float) and abs(value) < 1e6 and text != "-0.0":
        text = text.removesuffix(".0")
    is_sum = " " in text and not text.startswith("complex")
    binding = Binding.SUM if is_sum else Binding.SIGNED if text[0] == "-" else Binding.ATOM
    return Code(text, (), "n", binding, value)


def number_text(value: Any) -> str:
    if isinstance(value, complex):
        return _complex(value.real, value.imag)
    if not isinstance(value, float) or math.isfinite(value):
        return repr(value)
    return "np.nan" if math.isnan(value) else "np.inf" if value > 0 else "-np.inf"


def _complex(real: float, imaginary: float) -> str:
    # Python reads `a + bj` as a sum, which can lose the sign of a zero and so a side of a cut.
    if math.isfinite(real) and math.isfinite(imaginary) and repr(imaginary) != "-0.0":
        if real:
            return f"{real!r} {'-' if imaginary < 0 else '+'} {abs(imaginary)!r}j"
        if math.copysign(1, real) == math.copysign(1, imaginary):
            return f"{imaginary!r}".removesuffix(".0") + "j"
    return f"complex({number_text(real)}, {number_text(imaginary)})"


def _is_uniform(value: Value) -> bool:
    bits = np.ascontiguousarray(value).reshape(-1, 1).view(np.uint64)
    return bool((bits == bits[0]).all())


def _nested(cells: Any) -> str:
    """On one line if that is short, and else a row to a line."""
    if not isinstance(cells, list):
        return number_text(cells)
    items = list(map(_nested, cells))
    if sum(map(len, items)) + 2 * len(items) <= _LINE:
        return f"[{', '.join(items)}]"
    across = 1 if isinstance(cells[0], list) else max(_LINE // (max(map(len, items)) + 2), 1)
    lines = "".join(f"\n{', '.join(items[i : i + across])}," for i in range(0, len(items), across))
    return "[" + lines.replace("\n", "\n    ") + "\n]"
