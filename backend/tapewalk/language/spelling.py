"""Guesses which name was meant."""

import re
from collections.abc import Collection
from difflib import get_close_matches


def did_you_mean(name: str, known: Collection[str]) -> str | None:
    name, by_lower = name[:80].lower(), {word.lower(): word for word in sorted(known)}
    # difflib counts two letters that changed places as two slips, so `tahn` would be `tan`.
    swaps = (name[:i] + name[i + 1] + name[i] + name[i + 2 :] for i in range(len(name) - 1))
    close = [word for word in (name, *swaps) if word in by_lower]
    close = close or get_close_matches(name, by_lower, n=1, cutoff=0.7)
    return f"Did you mean `{by_lower[close[0]]}`?" if close else None


def mend_in(guess: str | None) -> dict[str, str]:
    """The error's field `mend`, if the guess names the text that was meant."""
    found = re.fullmatch(r"Did you mean `([^`]+)`\?", guess or "")
    return {"mend": found[1]} if found else {}
