"""Refuses work that is past a limit before it is done. Plain Python use has no limits."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits

FEW_OPERANDS = 3
MAX_AXES = 32  # parts of NumPy stop here
_MULTIPLICATIONS_A_SECOND = 2e8  # without BLAS, on a modest core

_limits: ContextVar[Limits | None] = ContextVar("limits", default=None)


@contextmanager
def within(limits: Limits) -> Iterator[None]:
    token = _limits.set(limits)
    try:
        yield
    finally:
        _limits.reset(token)


def reserve(name: str, shape: Sequence[int]) -> None:
    """Call before the operation `name` makes an array of this shape."""
    if len(shape) > MAX_AXES:
        message = f"{name} would make an array with {len(shape)} axes, and {MAX_AXES} is the most."
        raise TapewalkError("shape", message)
    limits = _limits.get()
    # An empty axis must not hide a huge one: summing over it would bring the elements back.
    size = math.prod(shape) or math.prod(length or 1 for length in shape)
    if limits and size > limits.max_array_elements:
        what = f"{name} would make an array of shape {tuple(shape)}, which has too many elements."
        raise limits.exceeded("max_array_elements", what)


def reserve_work(name: str, multiplications: int) -> None:
    """Call before an operation whose time is not bounded by the size of its arrays."""
    limits = _limits.get()
    if limits and multiplications > limits.timeout_seconds * _MULTIPLICATIONS_A_SECOND:
        what = f"{name} would take more seconds than one request has."
        raise limits.exceeded("timeout_seconds", what, "Use smaller arrays.")


class Meter:
    """Counts the values that one handler keeps for its backward pass."""

    __slots__ = ("bytes_left", "limits", "node_limit", "nodes_left", "operands_left")

    def __init__(self, node_limit: str = "max_nodes") -> None:
        self.limits = _limits.get()
        self.node_limit = node_limit
        self.nodes_left = getattr(self.limits, node_limit, math.inf)
        self.operands_left = FEW_OPERANDS * self.nodes_left
        self.bytes_left = self.limits.max_tape_bytes if self.limits else math.inf

    def count_operands(self, operands: int) -> None:
        """Call before an operation with more than a few. Each is a step of the backward pass."""
        self.operands_left -= operands
        if self.limits and self.operands_left < 0:
            what = "The program's operations have too many operands."
            raise self.limits.exceeded(self.node_limit, what, "Use arrays in place of long lists.")

    def count(self, value: Value) -> None:
        if self.limits is None:
            return
        self.nodes_left -= 1
        self.bytes_left -= value.size * value.dtype.itemsize
        if self.nodes_left < 0:
            hint = "Use fewer rounds, or arrays in place of loops."
            raise self.limits.exceeded(self.node_limit, "The program makes too many nodes.", hint)
        if self.bytes_left < 0:
            what = "The values kept for the backward pass take too many bytes."
            raise self.limits.exceeded("max_tape_bytes", what, "Use smaller arrays.")
