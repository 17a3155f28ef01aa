"""What one run may still spend: statements, time, calls, and memory outside the tape."""

import math
from typing import Final

from tapewalk.clock import monotonic
from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tapewalk.schema.common import Span

SHARE_OF_TIMEOUT: Final = 0.8  # the rest is for the reply, before the worker would be killed
_ITEMS_A_STATEMENT: Final = 4
_CHARACTERS_A_STATEMENT: Final = 50
_LOOP_LIMITS: Final = ("max_statements", "timeout_seconds", "max_nodes", "max_trace_nodes")


class Budget:
    def __init__(self, limits: Limits, deadline: float) -> None:
        self.limits = limits
        self.deadline = deadline
        self.statements = 0
        self.depth = 0
        self.held_bytes = 0
        self.foresees = True
        """False while a loop that cannot finish may still hold the pass that is wanted."""
        self._most_rounds: float = 0

    def step(self, statements: int = 1) -> None:
        self.statements += statements
        if self.statements > self.limits.max_statements:
            what = "The program runs too many statements."
            raise self.limits.exceeded("max_statements", what, "Use arrays in place of loops.")
        if monotonic() > self.deadline:
            what = "The program runs for too many seconds."
            raise self.limits.exceeded("timeout_seconds", what, "Use fewer or smaller arrays.")

    def foresee(self, rounds: float, span: Span) -> None:
        """Call before a loop that is sure to run this many rounds."""
        if rounds > self.limits.max_statements and self.foresees:
            what = "The program would run too many statements."
            error = self.limits.exceeded("max_statements", what)
            self.blame_loop(error, span, rounds)
            if rounds == math.inf:
                error.hint = f"The loop on line {span['line']} never ends: it has no `break`."
            raise error

    def items(self, count: int) -> None:
        """Call before making or walking a list this long."""
        self.require_length(count)
        self.step(count // _ITEMS_A_STATEMENT)

    def require_length(self, count: int) -> None:
        if count > self.limits.max_array_elements:
            raise self.limits.exceeded("max_array_elements", "This list would be too long.")

    def text(self, characters: int) -> None:
        """Call before making a text this long."""
        if characters > self.limits.max_array_elements:
            what = "This text would have too many characters."
            raise self.limits.exceeded("max_array_elements", what)
        self.step(characters // _CHARACTERS_A_STATEMENT)

    def too_deep(self) -> TapewalkError:
        what = "Calls are nested too deeply."
        hint = "Does the recursion have a case that stops it? A loop has no such limit."
        return self.limits.exceeded("max_call_depth", what, hint)

    def blame_loop(self, error: TapewalkError, span: Span, rounds: float) -> None:
        """Of the loops that were running at a limit, points to the one with the most rounds."""
        if error.details.get("limit") in _LOOP_LIMITS and rounds > max(self._most_rounds, 1):
            self._most_rounds, error.span = rounds, span
            error.hint = (
                f"Does the loop on line {span['line']} end? "
                "If it does, use fewer rounds, or arrays in place of the loop."
            )


class Allocation:
    """Counts an array's bytes for as long as the program holds on to it."""

    __slots__ = ("_budget", "_bytes")

    def __init__(self, budget: Budget, size: int) -> None:
        self._budget, self._bytes = budget, size
        budget.held_bytes += size
        if budget.held_bytes > budget.limits.max_tape_bytes:
            what = "The program's arrays take too many bytes."
            raise budget.limits.exceeded("max_tape_bytes", what, "Keep fewer or smaller arrays.")

    def __del__(self) -> None:
        self._budget.held_bytes -= self._bytes


class Traversal:
    """Guards one walk through nested lists, which may hold themselves or share their parts."""

    __slots__ = ("_budget", "_charged", "_seen")

    def __init__(self, budget: Budget, charged: bool = True) -> None:
        self._budget, self._charged, self._seen = budget, charged, 0

    def enter(self, length: int, depth: int) -> None:
        budget = self._budget
        if depth >= budget.limits.max_bracket_depth:
            what = "These lists are nested too deeply, or one of them holds itself."
            raise budget.limits.exceeded("max_bracket_depth", what)
        self._seen += length
        budget.require_length(self._seen)
        # A list costs more than an item, which stops a tree of tiny lists early.
        budget.step(self._charged * (_ITEMS_A_STATEMENT + length // _ITEMS_A_STATEMENT))
