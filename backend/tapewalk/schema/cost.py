"""The reply of `cost`."""

from typing import NotRequired

from typing_extensions import TypedDict


class Flops(TypedDict):
    forward: int
    backward: int
    recomputed: int
    """The checkpointed calls, run again."""


class Saved(TypedDict):
    node: int
    name: str
    bytes: int
    indices: NotRequired[bool]
    """It is not the node's value that is kept, but the labels or indices that it was made with."""


class Cost(TypedDict):
    saved_bytes: int
    """The arrays that the backward pass needs from the forward pass, each once."""
    peak_bytes: int
    """The most that is alive at once, when each array is freed after its last use."""
    flops: Flops
    saved: list[Saved]
    live_bytes: list[int]
    """What is alive during each step of `trace` with `recompute`."""


class CostReply(Cost):
    input_numbers: int
    """How many real numbers the gradient holds."""
    forward_mode_flops: int
    """For the same gradient: one pass of values and tangents for each of those numbers."""
    finite_differences_flops: int
    """One forward pass for each of those numbers, and one more."""
    without_checkpoints: NotRequired[Cost]
