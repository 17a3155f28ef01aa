"""The time that deadlines go by."""

import time

_ahead = 0.0


def monotonic() -> float:
    return time.monotonic() + _ahead


def pass_every_deadline() -> None:
    """Running work ends at its next look at the clock, and its process can be used again."""
    global _ahead
    _ahead = 1e9


def reset() -> None:
    global _ahead
    _ahead = 0.0
