"""The formulas of every operation, on the sample inputs that test the operations themselves."""

from dataclasses import dataclass

import numpy as np

from tapewalk.engine.backward import Edge, apply_rule
from tapewalk.engine.tape import Tape
from tapewalk.errors import TapewalkError
from tapewalk.explain.formulas import Formulas
from tapewalk.explain.formulas.formula import Formula
from tests.ops.calls import OPS, calls_of

DIFFERENTIABLE = [name for name, op in OPS.items() if op.rule]


@dataclass
class Sampled:
    formula: Formula
    values: dict
    computed: object
    """What the engine's own code gives for these values."""


def sampled(name, seed=0, rounded=False):
    """Whole numbers, which `rounded` gives, fall on kinks: ties, zeros and steps."""
    rng = np.random.default_rng(seed)
    for call in calls_of(name, seed=seed):
        with Tape() as tape:
            try:
                call([tape.leaf(np.round(x) if rounded else x, True) for x in call.arrays])
            except TapewalkError:
                assert rounded  # which can make a matrix singular
                continue
        for record in tape.records:
            if record.op is call.op:
                yield from _of_record(tape.records, record, rng)


def _of_record(records, record, rng):
    def like(x):
        return (rng.normal(size=x.shape) + (1j if np.iscomplexobj(x) else 0)) * np.float64(1)

    def as_engine(derivative, of):
        return derivative if np.iscomplexobj(of) else np.real(derivative)

    op, result, params = record.op, record.value, record.params
    inputs = [records[id].value for id in record.inputs]
    literals = {i: x for i, x in enumerate(inputs) if i not in record.live and not x.shape}
    formulas = Formulas(op, result, inputs, params, literals)
    g = like(result)
    tangents = [like(x) if i in record.live else None for i, x in enumerate(inputs)]
    values = {("result", 0): result, ("gradient", 0): g}
    values |= {("input", i): x for i, x in enumerate(inputs)}
    values |= {("tangent", i): t for i, t in enumerate(tangents)}
    yield Sampled(formulas.definition(), values, result)
    for position in record.live:
        edge = Edge(0, position, 0, op, result, inputs, params)
        sent = as_engine(apply_rule(edge, g), inputs[position])
        yield Sampled(formulas.backward(edge, g, apply_rule), values, sent)
    if record.live:
        moved = as_engine(op.rule.jvp(tangents, result, inputs, params), result)
        yield Sampled(formulas.forward(tangents), values, moved)
