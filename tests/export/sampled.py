"""Every operation's samples as runs, with no program behind them."""

import numpy as np

from tapewalk.engine.backward import backward
from tapewalk.engine.basics import add_up, real_part
from tapewalk.engine.rules import RuleSet
from tapewalk.engine.tape import Tape
from tapewalk.engine.trees import leaves
from tapewalk.ops import FAMILIES
from tapewalk.ops.array.reductions import total
from tapewalk.runs.run import Input, Origin, Run
from tests.ops.calls import OPS, calls_of

RECORDED = [name for name, op in OPS.items() if op.recorded]
RULES = RuleSet((op, op.rule) for family in FAMILIES.values() for op in family if op.rule)


def runs_of(name):
    """Each sample, and then its recorded backward pass, which is what `grad(y, x)` leaves."""
    rng = np.random.default_rng(0)
    for call in calls_of(name):
        for order in (1, 2):
            with Tape() as tape, np.errstate(all="ignore"):
                inputs = [tape.leaf(x, requires_grad=True) for x in call.arrays]
                output = _weighted(leaves(call.unique(inputs)), rng)
                if order == 2 and tape.owns(output):
                    found = backward(tape, output.id, tape.leaf(1.5, True), record=True)
                    output = _weighted([found[x.id] for x in inputs if x.id in found], rng)
                if tape.owns(output):
                    yield f"order {order} of {call}", _finished(tape, inputs, output)


def _weighted(parts, rng):
    def weights(part):
        real = rng.normal(size=part.shape)
        return real + 1j * rng.normal(size=part.shape) if part.dtype.kind == "c" else real

    terms = [real_part(total(part * weights(part))) for part in parts]
    return add_up(terms) if terms else None


def _finished(tape, inputs, output):
    seed, flows = np.float64(1), []
    found = backward(tape, output.id, seed, watch=flows.append)
    named = {f"x{i}": x for i, x in enumerate(inputs)}
    names = {x.id: name for name, x in named.items()}
    return Run(
        rules=RULES,
        value=output.value,
        seed=seed,
        inputs={
            name: Input(x.value, x.id, None, reached=[x.id] * (x.id in found))
            for name, x in named.items()
        },
        gradients={name: found.get(x.id) for name, x in named.items()},
        tape=tape,
        output_node=output.id,
        origins=[Origin(None, names.get(id)) for id in range(len(tape.records))],
        node_gradients=found,
        flows=flows,
    )
