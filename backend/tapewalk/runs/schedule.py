"""The order in which a pass does its work, with or without its checkpoints."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from tapewalk.engine.backward import Flow
from tapewalk.runs.run import Run


class PassStep(NamedTuple):
    """One step of a trace."""

    kind: Literal["forward", "seed", "backward", "recompute"]
    node: int
    flow: Flow | None = None
    dropped: tuple[int, ...] = ()
    """This step ends a call under `checkpoint`, which lets go of these values."""


def schedule(run: Run, recompute: bool = False) -> list[PassStep]:
    """With `recompute`, a checkpointed call runs again just before its first rule does."""
    assert run.tape
    steps = [PassStep("forward", node) for node in range(len(run.tape.records))]
    if run.output_node is None or not (run.flows or run.output_node in run.node_gradients):
        return steps
    steps.append(PassStep("seed", run.output_node))
    steps += [PassStep("backward", flow.edge.node, flow) for flow in run.flows]
    return list(_Checkpoints(run).woven_into(steps)) if recompute and run.checkpoints else steps


class _Checkpoints:
    def __init__(self, run: Run) -> None:
        assert run.tape
        records = run.tape.records
        self._last_user = {id: node for node, record in enumerate(records) for id in record.inputs}
        self._last_user[run.output_node or 0] = len(records)
        # A leaf is given and not computed, so it is no part of a call that it first appears in.
        calls = {tuple(node for node in call if records[node].op) for call in run.checkpoints}
        self._calls = sorted(filter(None, calls), key=len, reverse=True)
        self._around: dict[int, list[int]] = {}  # outermost first
        for call, nodes in enumerate(self._calls):
            for node in nodes:
                self._around.setdefault(node, []).append(call)
        self._run_again: set[int] = set()

    def woven_into(self, steps: list[PassStep]) -> Iterator[PassStep]:
        for step in steps:
            if step.kind == "forward":
                step = step._replace(dropped=self._dropped_after(step.node))
            for call in self._around.get(step.node, ()) if step.flow else ():
                if call not in self._run_again:
                    self._run_again.add(call)
                    for node in self._calls[call]:
                        yield PassStep("recompute", node, dropped=self._dropped_after(node))
            yield step

    def _dropped_after(self, node: int) -> tuple[int, ...]:
        """What a call that ends here computed for its own use alone."""
        for call in self._around.get(node, ()):
            if call not in self._run_again and self._calls[call][-1] == node:
                return tuple(id for id in self._calls[call] if self._last_user.get(id, id) <= node)
        return ()
