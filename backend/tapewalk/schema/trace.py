"""The reply of `trace`: all that the page needs to step both ways without asking again."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from tapewalk.schema.common import GradReply, Numbers, ShownPass, Span


class Node(TypedDict):
    id: int
    op: str
    name: str
    title: NotRequired[str]
    """The name as the page writes it, where that differs: h₁ for a loop's `h#2`."""
    called: NotRequired[str]
    """With `by_source`, what the steps call a node that has no name: `h @ W2`, `sum(…)`."""
    label: str
    """How it was made, in its inputs' names: `x × y`, `sin(x)`, `input`, `const`."""
    inputs: list[int]
    shape: list[int]
    value: Numbers
    value_norm: NotRequired[Numbers]
    """The 2-norm of the whole value, where it is cut."""
    grad: NotRequired[Numbers]
    tangent: NotRequired[Numbers]
    grad_norm: NotRequired[Numbers]
    """The 2-norm of the whole gradient or tangent, where there is one."""
    noise: NotRequired[bool]
    """Its gradient is 0 but for rounding: terms cancelled, and left something like 1e-17."""
    saved: NotRequired[bool]
    """Its value is kept from the forward pass, because the backward pass reads it."""
    requires_grad: bool
    span: Span | None
    truncated: NotRequired[bool]
    """Its arrays are cut to their first rows and columns. `shape` is the whole's."""
    group: NotRequired[int]
    """The innermost function call or loop round that made it."""
    derivative: NotRequired[int]
    """1 for a node of a recorded backward pass, 2 for one of its backward pass, and so on."""
    why_no_gradient: NotRequired[str]
    """For an input, as in `inputs`."""
    cut_from: NotRequired[int]
    """For a constant: the tracked node whose numbers it has, with the graph cut in between."""


class Group(TypedDict):
    """A function call, a loop or one of its rounds: the nodes from `first` to `last`."""

    id: int
    kind: Literal["call", "loop", "round", "derivative"]
    label: str
    parent: int | None
    first: int
    last: int
    span: Span | None
    checkpoint: NotRequired[bool]
    """It is a call under `checkpoint`."""


class Written(TypedDict):
    """In `latex`, values are `\\textcolor{blue}` and derivatives `\\textcolor{orange}`."""

    text: str
    latex: str


class Operand(TypedDict):
    """An array or number that a formula reads."""

    node: int
    part: Literal["value", "gradient", "tangent"]
    transposed: NotRequired[bool]
    cells: NotRequired[Literal["same", "row", "column", "per_row"]]
    """Which of its cells go into one cell of the answer, where that is simple to say. With
    `per_row`, element i of a vector goes into row i."""
    of_parts: NotRequired[int]
    """In a `cell`: it is this one of the `parts`, and not the node's own array."""


class Part(TypedDict):
    """A piece of a formula that is not worked out cell by cell, such as `softmax(z)`."""

    name: str
    shape: list[int]
    value: Numbers
    is_derivative: bool


class Factor(TypedDict):
    operand: Operand
    axes: list[dict[str, int]]
    """The position along each axis: each letter times its number, plus the number under ""."""


class CellSum(TypedDict):
    """A cell of the answer sums one product for each choice of the letters that leads to it."""

    lengths: dict[str, int]
    factors: list[Factor]
    answer: list[dict[str, int]]
    divisor: int


class Pooling(TypedDict):
    """In each window the first of the largest cells wins."""

    windows: CellSum
    """Its terms for one cell of the pooled array are the cells of that window."""
    carried: NotRequired[Operand]
    """The tangent or gradient that passes through the winners. Without it, their values do."""
    is_backward: bool


class Term(TypedDict):
    """A word or sign in a formula. `meaning` continues the sentence that `term` begins."""

    term: str
    meaning: str


class Working(TypedDict):
    """A calculation: `subject` = `formula` = `numbers` = its answer."""

    sentence: str
    remark: NotRequired[str]
    """What the step means beyond its own rule, as inside `grad(…)`."""
    subject: Written
    formula: Written
    numbers: Written
    """The formula with this step's numbers. A large array stands as its shape."""
    answer: NotRequired[Written]
    """Where it is one number."""
    rounded: NotRequired[list[Literal["numbers", "answer"]]]
    """The sides that follow ≈ and not =."""
    digits: NotRequired[int]
    """With a `layout`: the significant digits that the arrays need for the equation to hold."""
    layout: NotRequired[list[Operand | str]]
    """When arrays are involved: the formula in pieces, to be shown with a grid for each."""
    cell: NotRequired[list[Operand | str]]
    """With `cells`, if the answer is elementwise: the formula for one cell, in pieces."""
    parts: NotRequired[list[Part]]
    cell_sum: NotRequired[list[CellSum]]
    """With `cells`, if each cell is a sum of products. The sums in the list add."""
    cell_pooling: NotRequired[Pooling]
    """With `cells`, for pooling and its rules."""
    given: NotRequired[list[Written]]
    """The values of small parts of `formula`, such as `softmax(z) = [0.27, 0.73]`."""
    terms: NotRequired[list[Term]]
    """The less common words and signs in `formula`."""


class StepRule(Working):
    """Its `formula` is the chain rule with the local derivative put in."""

    chain: Written
    """The chain rule for this edge."""
    because: Written
    """The operation that the local derivative comes from."""
    into: NotRequired[Written]
    """On a backward step: the gradient that the contribution goes into."""


class Step(TypedDict):
    kind: Literal["forward", "seed", "backward", "recompute"]
    node: int
    target: NotRequired[int]
    operand: NotRequired[int]
    """Which of `node`'s inputs `target` is, from 0."""
    contribution: NotRequired[Numbers]
    total: NotRequired[Numbers]
    """The running gradient of `target` after this step, or of `node` on the seed step."""
    total_norm: NotRequired[Numbers]
    """The 2-norm of the whole of `total`, where it is cut."""
    contribution_norm: NotRequired[Numbers]
    unsummed: NotRequired[Numbers]
    """The contribution before it was summed over `summed_axes`."""
    unsummed_shape: NotRequired[list[int]]
    summed_axes: NotRequired[list[int]]
    noise: NotRequired[bool]
    """The contribution is 0 but for rounding."""
    reads: NotRequired[list[int]]
    """On a backward step: the nodes whose values the rule needs."""
    reads_indices: NotRequired[bool]
    """It also needs the labels, mask or indices that the operation was given."""
    dropped: NotRequired[list[int]]
    """With `recompute`: this step ends a checkpointed call, which lets go of these values."""
    rule: NotRequired[StepRule]
    """On backward steps, and in forward mode on the steps of operations with a moving input."""
    working: NotRequired[Working]
    """How the value comes about, on the forward steps of operations; and on the seed step."""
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
    counts: bool
    """It also serves as a count or an index, so it must stay a whole number."""
    constructor: str | None
    """What to call on a list that is written over `span`, if it is to stay an array."""
    item: int | None
    """Its place among the inputs that share `span`, as in `w, b = zeros(2)`."""
    why_no_gradient: str | None
    """A few words, where a cut in the graph has left it with none."""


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
    shown_pass: NotRequired[ShownPass]
    """With `backward_pass`, if the program has passes of its own."""
    outputs: NotRequired[list[str]]
    """With `backward_pass`: the names that `output` could be."""
    unfinished: NotRequired[bool]
    """A `preview` stopped the program, so `printed`, `notes` and `backward_passes` are partial."""
    first_wrong_step: NotRequired[int | None]
    correct_gradients: NotRequired[dict[str, Numbers]]
