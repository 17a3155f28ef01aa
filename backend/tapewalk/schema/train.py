"""The replies of `train` and `surface`."""

from typing import NotRequired

from typing_extensions import TypedDict

from tapewalk.schema.common import Note, Numbers


class TrainState(TypedDict):
    """Where an optimizer has got to."""

    step: int
    start_loss: float | None
    lowest_step: int
    lowest_loss: float | None
    memory: dict[str, dict[str, Numbers]]
    """For each input, the optimizer's running averages."""


class TrainReply(TypedDict):
    losses: list[float]
    """Before the first step, and after each. A run that diverges keeps those that are finite."""
    inputs: dict[str, Numbers]
    """The values that gave the last loss. They can be sent back as a request's `inputs`."""
    diverged_at: int | None
    """The first step that has no finite loss."""
    rising_from: int | None
    """If the last loss is above the first: the step after the lowest."""
    path: NotRequired[list[list[float]]]
    """When just two inputs are trained, both real scalars: their values at each loss."""
    state: NotRequired[TrainState]
    """If the request had one. Send it back, with `inputs`, to carry on."""
    notes: list[Note]


class SurfaceReply(TypedDict):
    x: list[float]
    y: list[float]
    losses: list[list[float | None]]
    """`losses[i][j]` is the loss at `y[i]` and `x[j]`, or null where it has no finite value."""
