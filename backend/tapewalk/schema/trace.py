"""The reply of `trace`: all that the page needs to step both ways without asking again."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from tapewalk.schema.common import GradReply, Numbers, Span


class Node(TypedDict):
    id: int
    op: str
    name: str
    label: str
    """How it was made, in its inputs' names: `x × y`, `sin(x)`, `input`, `const`."""
    inputs: list[int]
    shape: list[int]
    value: Numbers
    grad: NotRequired[Numbers]
    tangent: NotRequired[Numbers]
    grad_norm: NotRequired[Numbers]
    """The 2-norm of the whole gradient or tangent, where there is one."""
    requires_grad: bool
    span: Span | None
    truncated: NotRequired[bool]
    """Its arrays are cut to their first rows and columns. `shape` is the whole's."""
    group: NotRequired[int]
    """The innermost function call or loop round that made it."""
    derivative: NotRequired[int]
    """1 for a node of a recorded backward pass, 2 for one of its backward pass, and so on."""


class Group(TypedDict):
    """A function call, a loop or one of its rounds: the nodes from `first` to `last`."""

    id: int
    kind: Literal["call", "loop", "round", "derivative"]
    label: str
    parent: int | None
    first: int
    last: int
    span: Span | None


class Written(TypedDict):
    """In `latex`, values are `\\textcolor{blue}` and derivatives `\\textcolor{orange}`."""

    text: str
    latex: str


class Operand(TypedDict):
    """An array that a formula reads. `slope` is the step's own field of that name."""

    node: int
    part: Literal["value", "gradient", "tangent", "slope"]
    transposed: NotRequired[bool]


class Layout(TypedDict):
    """How to set a formula's arrays side by side. Strings are the signs between them."""

    items: list[Operand | str]
    exact: bool
    """False when the items are only what the formula reads, and not the formula itself."""


class Working(TypedDict):
    """The right-hand sides of a calculation, without its answer."""

    sentence: str
    formula: Written
    numbers: Written
    """The formula with this step's numbers. A large array stands as its shape."""
    layout: NotRequired[Layout]
    """Present when the step involves an array."""


class StepRule(Working):
    """Its `formula` is the chain rule with the local derivative put in."""

    chain: Written
    """The chain rule for this edge."""
    because: Written
    """The operation that the local derivative comes from."""


class Step(TypedDict):
    kind: Literal["forward", "seed", "backward"]
    node: int
    target: NotRequired[int]
    operand: NotRequired[int]
    """Which of `node`'s inputs `target` is, from 0."""
    contribution: NotRequired[Numbers]
    total: NotRequired[Numbers]
    """The running gradient of `target` after this step, or of `node` on the seed step."""
    unsummed: NotRequired[Numbers]
    """The contribution before it was summed over `summed_axes`."""
    summed_axes: NotRequired[list[int]]
    rule: NotRequired[StepRule]
    """On backward steps, and in forward mode on the steps of operations with a moving input."""
    working: NotRequired[Working]
    """How the value comes about, on the forward steps of operations; and on the seed step."""
    slope: NotRequired[Numbers]
    """The local derivative of each element, where an elementwise rule has to work it out."""
    correct_contribution: NotRequired[Numbers]
    """With a fault on, and only where it differs: what this edge should have carried."""
    correct_total: NotRequired[Numbers]
    """With a fault on, and only where it differs: the sum of what should have arrived so far."""
    correct_formula: NotRequired[Written]
    """With a fault on, and only where the rule itself is the wrong one."""
    truncated: NotRequired[bool]
    suspended: NotRequired[int]
    """Effects mode: how many handlers are waiting, counting the one that takes this step."""


class InputSource(TypedDict):
    """Where a differentiated input's value stands in the text, for sliders and training."""

    name: str
    node: int
    span: Span | None


class Passes(TypedDict):
    """How many passes each mode needs for the whole Jacobian."""

    forward: int
    reverse: int


class TraceReply(GradReply):
    nodes: list[Node]
    steps: list[Step]
    groups: list[Group]
    inputs: list[InputSource]
    output_node: int
    passes: Passes
    svg: str
    dot: str
    first_wrong_step: NotRequired[int | None]
    correct_gradients: NotRequired[dict[str, Numbers]]
