"""What the routes that run a program take in common."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic_core import PydanticCustomError

from tapewalk.explain.naming import Notation
from tapewalk.schema.common import Numbers

Mode = Literal["reverse", "forward", "effects", "evaluate"]
Fault = Literal[
    "overwrite", "wrong_order", "relu_no_mask", "swap_operands", "mean_unbroadcast", "no_zero_grad"
]
NodeRange = Annotated[str, Field(pattern=r"^[0-9]{1,9}-[0-9]{1,9}$")]


def _counts_from_one(number: int | None) -> int | None:
    if number == 0:
        raise PydanticCustomError("pass_number", "Passes count from 1, and -1 is the last")
    return number


BackwardPass = Annotated[
    int | None,
    Field(ge=-1, description="Which of the program's own backward passes, from 1. -1 is the last."),
    AfterValidator(_counts_from_one),
]
GradientNotation = Annotated[
    Notation, Field(description="How a gradient is written: ∂L/∂x, x̄ or dx.")
]
DrawingStyle = Annotated[
    Literal["boxes", "circuit", "auto"],
    Field(
        description="`auto` is boxes if they fit with nothing folded, and otherwise the circuit."
    ),
]
Length = Annotated[int, Field(ge=100, le=5000)]


class ProgramRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"program": "x = 2\ny = 3x + x^2"}]}
    )

    program: str = Field(description="The program's text.")
    inputs: dict[str, Numbers] = Field({}, description="Values of inputs and constants, by name.")
    output: str | None = Field(None, description="The name to differentiate.")
    backward_pass: BackwardPass = None
    seed: Numbers = Field(None, description="The output's own gradient. Ones by default.")
    mode: Mode = "reverse"
    tangents: dict[str, Numbers] | None = Field(None, description="Forward mode's direction.")
    rules: list[str] | None = Field(None, description="The families whose rules are loaded.")
    fault: Fault | None = Field(None, description="A deliberate bug in the backward pass.")


class TraceRequest(ProgramRequest):
    notation: GradientNotation = "partial"
    by_source: bool = Field(False, description="Call an unnamed value `h @ W2`, and not `v8`.")
    subscripts: bool = Field(False, description="Write `h₂` in formulas, and not `h#2`.")
    cells: bool = Field(False, description="Say how one cell of each array comes about.")
    recompute: bool = Field(False, description="Run each checkpointed call again, as steps.")
    style: DrawingStyle = "boxes"
    room: list[Length] | None = Field(
        None, min_length=2, max_length=2, description="A width and height to fold the drawing to."
    )
    folds: dict[Annotated[str, Field(max_length=20)], bool] = Field(
        {}, max_length=200, description="Folds to draw open or shut, by their `data-key`."
    )
    open: list[int | NodeRange] = Field(
        [], description='Folds to draw open: the id of a group, or nodes such as "40-59".'
    )
    preview: bool = Field(
        False, description="With `backward_pass`: answer without waiting for the later rounds."
    )
    whole: list[int] = Field([], description="Ids of nodes whose arrays are sent uncut.")
