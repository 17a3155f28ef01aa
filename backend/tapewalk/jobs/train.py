"""Gradient descent on the differentiated inputs."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from tapewalk.analysis.optimizers import OPTIMIZERS, without_zero_grad
from tapewalk.analysis.training import Training
from tapewalk.engine.values import Value, is_complex
from tapewalk.errors import TapewalkError
from tapewalk.jobs.numbers import from_json
from tapewalk.jobs.options import as_name, options_for, require_derivatives
from tapewalk.jobs.replies import (
    by_name,
    numbers_in_inputs,
    require_reply_fits,
)
from tapewalk.jobs.requests import ProgramRequest
from tapewalk.jobs.sources import read
from tapewalk.limits import Limits
from tapewalk.optimizers import Memory
from tapewalk.runs.pacing import Deadline
from tapewalk.runs.run import Run
from tapewalk.schema.common import Numbers
from tapewalk.schema.train import TrainReply
from tapewalk.tutor.faults import without_effect

MOST_MEMORIES = 3  # arrays an input: Adam's two averages, and the pile of no_zero_grad


class Resume(BaseModel):
    model_config = ConfigDict(extra="forbid")

    step: int = Field(0, ge=0, le=10**9)
    start_loss: float | None = Field(None, allow_inf_nan=False)
    lowest_step: int = Field(0, ge=0, le=10**9)
    lowest_loss: float | None = Field(None, allow_inf_nan=False)
    memory: dict[str, dict[Literal["velocity", "mean", "square", "pile"], Numbers]] = {}


class TrainRequest(ProgramRequest):
    steps: int = Field(100, ge=0, description="How many times to move the inputs.")
    lr: float = Field(0.01, ge=0, allow_inf_nan=False, description="The learning rate.")
    optimizer: Literal["sgd", "momentum", "adam"] = "sgd"
    fixed: list[str] = Field([], description="Inputs to leave as they are, such as the data.")
    state: Resume | None = Field(
        None, description="To train in stages: `{}` at first, and then the last reply's."
    )


def train(request: TrainRequest, limits: Limits) -> TrainReply:
    """Gradient descent on the differentiated inputs, with a fresh tape each step."""
    require_derivatives(request, "train")
    if request.steps > limits.max_train_steps:
        raise limits.exceeded("max_train_steps", "That is too many training steps.")
    clock = Deadline(limits, "train_timeout_seconds")
    source, options = read(request.program, limits), options_for(request, limits, training=True)
    optimizer = OPTIMIZERS[request.optimizer]
    if request.fault == "no_zero_grad":
        optimizer = without_zero_grad(optimizer)
    training = Training(source, options, optimizer, request.lr, set(map(as_name, request.fixed)))
    if options.mode == "forward":
        source.run(options)  # so that an error is the one that forward mode gives
    first = training.evaluate({})
    if request.state and request.state.step and options.backward_pass not in (None, 1):
        # These are the last reply's `inputs`, and so the pass's own and not the program's first.
        first = training.evaluate({n: x for n, x in options.inputs.items() if n in first.inputs})
    for name in sorted(set(training.fixed) - set(first.inputs)):
        message = f"`fixed` names `{name[:80]}`, which is not a differentiated input."
        raise TapewalkError("bad_request", message)
    inputs = numbers_in_inputs(first)
    copies = 1 + MOST_MEMORIES if request.state else 1
    require_reply_fits(
        inputs * copies + (request.steps + 1) * (3 if inputs == 2 or request.fixed else 1), limits
    )
    if request.state:
        training.step, training.start_loss = request.state.step, request.state.start_loss
        if request.state.lowest_loss is not None:
            training.lowest = request.state.lowest_step, request.state.lowest_loss
        training.memory = _memory(request.state, first, limits)
    training.run(first, request.steps, clock)

    reply: TrainReply = {
        "losses": training.losses,
        "inputs": by_name(training.values),
        "diverged_at": training.diverged_at,
        "rising_from": training.rising_from,
        "notes": training.notes + without_effect(request.fault, request.mode),
    }
    if training.path:
        reply["path"] = training.path
    if request.state:
        memory = {name: by_name(kept) for name, kept in training.memory.items()}
        lowest_step, lowest_loss = training.lowest or (0, None)
        reply["state"] = {
            "step": training.step,
            "start_loss": training.start_loss,
            "lowest_step": lowest_step,
            "lowest_loss": lowest_loss,
            "memory": memory,
        }
    return reply


def _memory(state: Resume, first: Run, limits: Limits) -> dict[str, Memory]:
    def like_its_input(name: str, numbers: Numbers) -> Value:
        kept, input = from_json(numbers, "state.memory", limits), first.inputs.get(name)
        if not input or kept.size != input.value.size or is_complex(kept) > is_complex(input.value):
            message = "`state` does not fit this program's inputs."
            hint = "Send the last reply's `state`, or {} to start."
            raise TapewalkError("bad_request", message, hint)
        return kept.reshape(input.value.shape)[()]

    return {
        name: {key: like_its_input(name, numbers) for key, numbers in memory.items()}
        for name, memory in state.memory.items()
    }
