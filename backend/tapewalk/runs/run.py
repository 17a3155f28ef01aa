"""What a caller asks of one run of a program, and what it gets back."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from tapewalk.engine.backward import CORRECT, Flow, Parts
from tapewalk.engine.op import Op, Rule
from tapewalk.engine.rules import RuleSet
from tapewalk.engine.tape import Tape
from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tapewalk.runs.assignments import Log
from tapewalk.schema.common import BackwardPasses, Note, ShownPass, Span
from tapewalk.schema.trace import Group


class Observer(Protocol):
    """Looks on at a run that has no tape to be read afterwards."""

    def watched(self, op: Op, rule: Rule) -> Rule: ...

    def on_float_error(self, *_: object) -> None: ...


@dataclass(frozen=True)
class Options:
    """The request's fields, with numbers already NumPy values."""

    inputs: Mapping[str, Value] = field(default_factory=dict)
    output: str | None = None
    backward_pass: int | None = None
    """Which of the program's own passes the run is about, from 1. The last is -1."""
    seconds_after_pass: float = 0
    """How long the program may go on once that pass is complete, to print and to count."""
    moved: Mapping[str, Value] = field(default_factory=dict)
    """Other values for the run's own inputs. In a later pass they replace what the program had
    made of them by then, where `inputs` replace what it starts from."""
    seed: Value | None = None
    mode: Literal["reverse", "forward", "effects", "evaluate"] = "reverse"
    tangents: Mapping[str, Value] | None = None
    families: Collection[str] | None = None
    parts: Parts = CORRECT
    limits: Limits = field(default_factory=Limits)
    node_limit: str = "max_nodes"
    record: bool = False
    """Write the nodes down in any mode, to be shown. Reverse mode always has a tape."""
    watch: bool = False
    """Keep each edge's `Flow`."""
    observer: Observer | None = None
    log: bool = False
    """Keep the `Log`, and the whole tape of the pass, with the lines that follow its output."""
    keep_variables: bool = False


class RuleUse(NamedTuple):
    """One edge of a backward pass that the program itself asked for, as `grad(y, x)` does."""

    op: str
    output: int | None
    target: int | None
    output_name: str | None = None
    """For a run that is about a later pass, and has no node for this one's output."""


@dataclass(slots=True)
class Origin:
    """Where in the program a node came from."""

    span: Span | None
    name: str | None = None
    group: int | None = None
    derivative: int = 0
    rule: RuleUse | None = None
    """For a node of a recorded backward pass: the edge whose rule made it."""
    is_gradient: bool = False
    """It is the whole gradient of that edge's target."""
    cut_from: int | None = None
    """For a constant: the tracked node whose numbers it has, with the graph cut in between."""


@dataclass
class Input:
    """A differentiated input. `span` covers the expression that gave its value, if any did."""

    value: Value
    node: int | None
    span: Span | None
    counts: bool = False
    """It also serves as a count or an index, so it cannot be nudged."""
    reached: Sequence[int] = ()
    """The leaves whose gradients add up to its own: several if it was updated in place."""
    constructor: str | None = None
    """What to call on a list that is written over `span`, if it is to stay an array."""
    item: int | None = None
    """Its place among the inputs that share `span`, as in `w, b = zeros(2)`."""
    why_no_gradient: str | None = None
    """A few words, where a cut in the graph has left it with none."""


@dataclass
class Run:
    """All values are plain NumPy, except on the tape: `concrete(record.value)` opens those, and in
    forward mode a record's value is a `Dual` unless its tangent is zero."""

    rules: RuleSet
    """The rules that were loaded, the program's own included."""
    output_name: str = ""
    output_span: Span | None = None
    value: Value = None
    seed: Value = None
    inputs: dict[str, Input] = field(default_factory=dict)
    gradients: dict[str, Value | None] | None = None
    tangent: Value | None = None
    notes: list[Note] = field(default_factory=list)
    printed: str = ""
    statements: int = 0
    backward_passes: BackwardPasses | None = None
    """If one of them was asked for."""
    shown_pass: ShownPass | None = None
    outputs: list[str] = field(default_factory=list)
    """The names that could be differentiated in its place."""
    variables: dict[str, Value] = field(default_factory=dict)
    """If asked for: the global names that end as numbers, also counts and masks with no node."""
    is_unfinished: bool = False
    """It was stopped after the pass, so it may print more and have more passes."""
    detached: list[Span] = field(default_factory=list)
    """Where a differentiated value left the tape with no node to show it, as by `.item()`."""

    tape: Tape | None = None
    output_node: int | None = None
    origins: list[Origin] = field(default_factory=list)
    """One for each record. Names are unique, and None where the user gave none."""
    groups: list[Group] = field(default_factory=list)
    checkpoints: list[range] = field(default_factory=list)
    """The nodes that each call under `checkpoint` made. One range may lie inside another."""
    node_gradients: dict[int, Value] = field(default_factory=dict)
    flows: list[Flow] = field(default_factory=list)
    """Their edges hold the tape's ids, in effects mode too."""
    log: Log | None = None

    @property
    def by_hand(self) -> bool:
        return bool(self.shown_pass and self.shown_pass["by_hand"])


class RunError(TapewalkError):
    """An error of the program, with the `run` up to there."""

    def __init__(self, error: TapewalkError, run: Run) -> None:
        super().__init__(error.code, error.message, error.hint, error.span, **error.details)
        self.run = run
