"""Whole matrices of derivatives: a backward pass gives one row, and a forward pass one column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from tapewalk.engine.backward import CORRECT, Parts, backward
from tapewalk.engine.effects import Effects
from tapewalk.engine.tape import Tape
from tapewalk.engine.values import Value, is_complex
from tapewalk.runs.pacing import Deadline
from tapewalk.runs.replay import forward_pass, replay, unit_at, units_of
from tapewalk.schema.trace import Passes


@dataclass
class Jacobian:
    """The derivatives of some of a tape's nodes with respect to some of its leaves.

    For a complex leaf they are gradients of the output's real part, as `grad` gives them.
    """

    tape: Tape
    outputs: Sequence[int]
    leaves: Sequence[int]
    parts: Parts = CORRECT

    def passes(self) -> Passes:
        return {
            "forward": sum(x.size * len(units_of(x)) for x in map(self._value, self.leaves)),
            "reverse": sum(y.size * len(self._seeds(y)) for y in map(self._value, self.outputs)),
        }

    def blocks(self, mode: str, clock: Deadline, name: str) -> list[list[Value]]:
        """For each output and each leaf, an array of shape output + leaf."""
        ys, xs = list(map(self._value, self.outputs)), list(map(self._value, self.leaves))
        blocks = [[np.zeros((y.size, x.size), np.result_type(y, x)) for x in xs] for y in ys]
        passes = self.passes()
        if mode == "forward":
            count, work = passes["forward"], self._fill_columns(blocks)
        else:
            count, work = passes["reverse"], self._fill_rows(blocks, mode)
        hint = "Use smaller arrays."
        if (fewest := min(passes["forward"], passes["reverse"])) < count:
            other = "reverse" if mode == "forward" else "forward"
            hint = f"In {other} mode it takes only {fewest:,}."
        for _ in clock.rounds(count, f"The {count:,} passes for this {name}", hint):
            next(work)
        return [
            [block.reshape(y.shape + x.shape)[()] for block, x in zip(row, xs, strict=True)]
            for row, y in zip(blocks, ys, strict=True)
        ]

    def _value(self, node: int) -> Value:
        return self.tape.records[node].value

    def _seeds(self, y: Value) -> tuple[complex, ...]:
        """A real leaf gets a real gradient, so an imaginary part needs a pass of its own."""
        real_leaf = is_complex(y) and not all(is_complex(self._value(x)) for x in self.leaves)
        return (1, 1j) if real_leaf else (1,)

    def _fill_rows(self, blocks: list[list[Value]], mode: str) -> Iterator[None]:
        """Pauses after each pass."""
        for output, row in zip(self.outputs, blocks, strict=True):
            y = self._value(output)
            for element, unit in product(range(y.size), self._seeds(y)):
                pull = self._by_effects if mode == "effects" else self._by_tape
                gradients = pull(output, unit_at(y, element, unit))
                for leaf, block, gradient in zip(self.leaves, row, gradients, strict=True):
                    if gradient is not None and unit == 1:
                        block[element] = np.ravel(gradient)
                    elif gradient is not None and not is_complex(self._value(leaf)):
                        block.imag[element] = np.ravel(gradient)
                yield

    def _by_tape(self, output: int, seed: Value) -> list[Value | None]:
        gradients = backward(self.tape, output, seed, parts=self.parts)
        return [gradients.get(leaf) for leaf in self.leaves]

    def _by_effects(self, output: int, seed: Value) -> list[Value | None]:
        handler = Effects(self.parts)
        cells = {leaf: handler.leaf(self._value(leaf)) for leaf in self.leaves}
        handler.run(lambda: (replay(self.tape.records, cells, [output])[0], seed))
        return [cells[leaf].grad for leaf in self.leaves]

    def _fill_columns(self, blocks: list[list[Value]]) -> Iterator[None]:
        """Pauses after each pass."""
        for place, leaf in enumerate(self.leaves):
            x = self._value(leaf)
            for element, unit in product(range(x.size), units_of(x)):
                direction = unit_at(x, element, unit)
                tangents = forward_pass(self.tape.records, leaf, direction, self.outputs)
                for row, tangent in zip(blocks, tangents, strict=True):
                    block = row[place].real if unit == 1 and is_complex(x) else row[place]
                    block = block if unit == 1 else block.imag
                    block[:, element] = np.ravel(tangent.real if is_complex(x) else tangent)
                yield


def gradient_nodes(
    tape: Tape, output: int, seed: Value, leaves: Sequence[int], parts: Parts
) -> list[int]:
    """Records the backward pass on the tape. The Hessian is the Jacobian of the nodes it gives."""
    with tape:
        gradients = backward(tape, output, seed, parts=parts, record=True)
    found = [gradients.get(leaf, np.zeros_like(tape.records[leaf].value)) for leaf in leaves]
    return [(g if tape.owns(g) else tape.leaf(g)).id for g in found]
