"""Keeps an export within the size of one reply, while it is being written."""

from tapewalk.limits import Limits

_CHARACTERS_A_NUMBER = 32  # with all its digits, a comma and its share of an indent


class SizeBudget:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._numbers = self._characters = 0

    def for_numbers(self, count: int) -> None:
        self._numbers += count
        self._require(self._numbers, "The export would hold too many numbers.")

    def for_text(self, text: str) -> str:
        self._characters += len(text) + 1
        what = f"The export is too long: {_CHARACTERS_A_NUMBER} characters count as one number."
        self._require(self._characters // _CHARACTERS_A_NUMBER, what)
        return text

    def _require(self, count: int, what: str) -> None:
        if count > self._limits.max_reply_numbers:
            hint = "Use smaller arrays or fewer rounds."
            raise self._limits.exceeded("max_reply_numbers", what, hint)
