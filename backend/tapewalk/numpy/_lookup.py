"""Serves a module's names from the table of operations, so that a new one needs no line here."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from tapewalk.ops import FUNCTIONS


def lookup(
    original: ModuleType, namespace: dict[str, Any], *families: str
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Puts the families' operations into `namespace`, and gives its `__getattr__` and `__dir__`."""
    ours = {name: f.call for name, f in FUNCTIONS.items() if f.family in families}
    namespace.update(ours)

    def missing(name: str) -> Any:
        if name.startswith("_") or not hasattr(original, name):
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        return getattr(original, name)

    return missing, lambda: sorted({*ours, *original.__all__})
