"""How much one request may ask for. The field `name` is the setting `TAPEWALK_NAME`."""

from dataclasses import dataclass

from tapewalk.errors import TapewalkError


@dataclass(frozen=True)
class Limits:
    max_body_bytes: int = 2_000_000
    max_program_chars: int = 50_000
    max_bracket_depth: int = 100
    max_call_depth: int = 1_000
    max_trace_nodes: int = 5_000
    max_nodes: int = 100_000
    max_statements: int = 1_000_000
    max_array_elements: int = 1_000_000
    max_tape_bytes: int = 100_000_000
    max_reply_numbers: int = 1_000_000
    max_train_steps: int = 10_000
    timeout_seconds: float = 5.0
    train_timeout_seconds: float = 20.0
    max_waiting_requests: int = 512
    max_worker_bytes: int = 1_000_000_000

    def exceeded(self, limit: str, what: str, hint: str | None = None) -> TapewalkError:
        """The error for going past `limit`. `what` is a sentence on what asked for too much."""
        allowed = getattr(self, limit)
        message = f"{what} The limit is {allowed:,.10g} (setting TAPEWALK_{limit.upper()})."
        return TapewalkError("limit", message, hint, limit=limit)
