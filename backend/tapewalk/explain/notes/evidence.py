"""What the notes look at: a run's tape, with plain values, and each node's gradient."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice

import numpy as np

from tapewalk.digits import digits
from tapewalk.engine.backward import Parts, Watcher, backward
from tapewalk.engine.forward import Dual
from tapewalk.engine.values import Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.explain.noise import Noise
from tapewalk.runs.names import node_names
from tapewalk.runs.run import Run
from tapewalk.runs.sizes import largest
from tapewalk.schema.common import Note

MOST_OF_A_KIND = 3


class Evidence:
    """Whatever only a troubled run needs is worked out when first asked for."""

    def __init__(self, run: Run, mode: str, parts: Parts) -> None:
        assert run.tape
        self.run, self.mode, self.parts = run, mode, parts
        self.tape, self.records = run.tape, run.tape.records
        self.values = [concrete(record.value) for record in self.records]

    @cached_property
    def gradients(self) -> dict[int, Value]:
        return self.replay(self.parts) if self.mode == "forward" else self.run.node_gradients

    @cached_property
    def sizes(self) -> dict[int, float]:
        """The largest magnitude in each gradient."""
        return {node: largest(gradient) for node, gradient in self.gradients.items()}

    @cached_property
    def noise(self) -> set[int]:
        """The nodes whose gradient is 0 but for rounding."""
        noise = Noise()
        if self.mode == "reverse" and self.run.flows:
            for flow in self.run.flows:
                noise.watch(flow)
        else:
            self.replay(self.parts, noise.watch)
        return noise.nodes

    @cached_property
    def input_nodes(self) -> list[int]:
        """In forward mode, only those that move."""
        nodes = [input.node for input in self.run.inputs.values() if input.node is not None]
        return list(filter(self.is_differentiated, nodes))

    def is_differentiated(self, node: int) -> bool:
        return self.mode != "forward" or isinstance(self.records[node].value, Dual)

    @cached_property
    def names(self) -> list[str]:
        return node_names(self.run)

    @cached_property
    def users(self) -> list[list[int]]:
        users: list[list[int]] = [[] for _ in self.records]
        for node, record in enumerate(self.records):
            for input in record.inputs:
                users[input].append(node)
        return users

    def replay(self, parts: Parts, watch: Watcher | None = None) -> dict[int, Value]:
        output = self.run.output_node
        if output is None or not self.records[output].requires_grad:
            return {}
        seed = np.ones(self.run.value.shape)[()] if self.run.seed is None else self.run.seed
        try:
            return backward(self.tape, output, seed, parts=parts, watch=watch)
        except TapewalkError:  # a note is not worth failing a request that has its answer
            return {}

    def inputs_of(self, node: int) -> list[Value]:
        return [self.values[input] for input in self.records[node].inputs]

    def op_name(self, node: int) -> str:
        op = self.records[node].op
        return op.name if op else ""

    def called(self, node: int) -> str:
        """How a message refers to a node: `h (relu)`, or `relu on line 3` when it has no name."""
        origin, op = self.run.origins[node], self.op_name(node)
        if not op:
            return self.names[node]
        if origin.name:
            return f"{origin.name} ({op})"
        return f"{op} on line {origin.span['line']}" if origin.span else op

    def note(self, code: str, node: int, message: str) -> Note:
        note: Note = {"code": code, "message": message, "node": node}
        if span := self.run.origins[node].span:
            note["span"] = span
        return note

    def few(self, nodes: Iterable[int]) -> list[int]:
        """The first few from different places in the text, so that a loop repeats no note."""
        seen = set()

        def is_new(node: int) -> bool:
            span = self.run.origins[node].span
            place = (span["start"], span["end"]) if span else node
            new = place not in seen
            seen.add(place)
            return new

        return list(islice(filter(is_new, nodes), MOST_OF_A_KIND))


def first_where(mask: Value, value: Value) -> str:
    """The digits of `value` at the first true element of `mask`."""
    return digits(np.broadcast_to(value, mask.shape).flat[np.argmax(mask)])
