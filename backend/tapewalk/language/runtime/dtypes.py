"""What `dtype=` does, where all arithmetic is float64."""

from typing import Any

from tapewalk.engine.values import Value, as_value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime.leaves import is_whole
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.values import (
    NOT_WHOLE,
    Builtin,
    describe,
)


def kind_of(dtype: Any) -> str:
    """NumPy's letter for a type, which may be spelt `np.int64`, `int` or "int64"."""
    name = dtype.name if isinstance(dtype, Builtin) else dtype
    if not isinstance(name, str):
        message = f"A type such as `float` or `int` is needed here, and this is {describe(dtype)}."
        raise TapewalkError("type", message)
    return "b" if "bool" in name else "i" if "int" in name or "long" in name.lower() else "f"


def typed(value: Value, dtype: Any) -> Value:
    """A `dtype` changes no number, except that booleans index in another way than numbers."""
    if dtype is None:
        return value
    if (kind := kind_of(dtype)) == "b":
        return concrete(value) != 0
    tensor = current().tensor(as_value(value))
    if kind == "i" and not note_kept_fractions(tensor.value, "The `dtype` is of whole numbers"):
        tensor.traits &= ~NOT_WHOLE
    return tensor


def note_kept_fractions(value: Value, reason: str) -> bool:
    if kept := not is_whole(concrete(value)):
        message = (
            f"{reason}, so NumPy and PyTorch would drop these fractions. Here all arithmetic is "
            "float64, and they are kept. To drop them, write `.astype(int)`."
        )
        current().note("differs", message)
    return kept
