"""What the backward pass needs from the forward pass: whatever its rules read."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from tapewalk.engine.op import Params
from tapewalk.runs.schedule import Turn


def kept(turns: Iterable[Turn], needs: Callable[[Turn], Sequence[int]]) -> set[int]:
    """The nodes whose values must outlive the forward pass. `needs` gives those that a step reads.

    A value that is computed again before it is read need not.
    """
    saved, recomputed = set[int](), set[int]()
    for turn in turns:
        if turn.kind in ("backward", "recompute"):
            saved.update(node for node in needs(turn) if node not in recomputed)
        if turn.kind == "recompute":
            recomputed.add(turn.node)
    return saved


def indices_in(params: Params) -> Iterator[np.ndarray]:
    """Labels, masks and indices are no nodes, but a rule needs them as its operation did."""
    for param in params.values():
        parts = param if isinstance(param, tuple) else (param,)
        yield from (part for part in parts if isinstance(part, np.ndarray))
