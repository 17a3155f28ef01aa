"""Frees the arrays of runs that have ended.

A function and the scope that holds it form a cycle, which keeps the whole run alive. Python starts
its collector by the count of objects, and takes no notice of a few large arrays.
"""

import gc
from typing import Final
from weakref import WeakKeyDictionary

from tapewalk.language.runtime.machine import Machine

_WORTH_NOTING: Final = 100_000  # bytes
_WORTH_COLLECTING: Final = 30_000_000

_bytes_of: WeakKeyDictionary[Machine, float] = WeakKeyDictionary()


def note(machine: Machine) -> None:
    """Call when a run ends."""
    size: float = machine.budget.held_bytes
    if tape := machine.recorder.tape:
        size += machine.budget.limits.max_tape_bytes - tape.meter.bytes_left
    if size > _WORTH_NOTING:
        _bytes_of[machine] = size


def collect() -> None:
    """Call before a run starts."""
    if _bytes_of and sum(_bytes_of.values()) > _WORTH_COLLECTING:
        _bytes_of.clear()
        gc.collect()
