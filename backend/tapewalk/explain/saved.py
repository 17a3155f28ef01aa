"""What the backward pass needs from the forward pass: whatever its rules read."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from tapewalk.engine.op import Params
from tapewalk.runs.schedule import PassStep


def kept(steps: Iterable[PassStep], needs: Callable[[PassStep], Sequence[int]]) -> set[int]:
    """The nodes whose values must outlive the forward pass. `needs` gives those that a step reads.

    A value that is computed again before it is read need not.
    """
    saved, recomputed = set[int](), set[int]()
    for step in steps:
        if step.kind in ("backward", "recompute"):
            saved.update(node for node in needs(step) if node not in recomputed)
        if step.kind == "recompute":
            recomputed.add(step.node)
    return saved


def indices_in(params: Params) -> Iterator[np.ndarray]:
    """Labels, masks and indices are no nodes, but a rule needs them as its operation did."""
    for param in params.values():
        parts = param if isinstance(param, tuple) else (param,)
        yield from (part for part in parts if isinstance(part, np.ndarray))
