"""Guesses which name was meant."""

from collections.abc import Collection
from difflib import get_close_matches


def did_you_mean(name: str, known: Collection[str]) -> str | None:
    name, by_lower = name[:80].lower(), {word.lower(): word for word in sorted(known)}
    close = get_close_matches(name, by_lower, n=1, cutoff=0.7)
    return f"Did you mean `{by_lower[close[0]]}`?" if close else None
