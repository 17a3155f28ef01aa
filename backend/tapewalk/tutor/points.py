"""One program at several inputs. A formula is right only if it holds at all of them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from tapewalk.engine.values import Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.runs.pacing import TimeShare, cost_of
from tapewalk.runs.program import Program
from tapewalk.runs.run import Options, Run

# Each input is multiplied by a random factor. The first points change signs, so as to reach the
# other side of a relu. The later ones stay ever closer, for a program that needs that.
_KEPT, _NEGATED, _EITHER = [1], [-1], [-1, 1]
_SIGNS = (_NEGATED, _EITHER, _EITHER, _KEPT, _EITHER, *[_KEPT] * 7)
_SPREADS = (0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.2, 0.2, 0.2, 0.05, 0.05)
_WANTED = 5


def other_points(program: Program, options: Options, own: Run, time: TimeShare) -> list[Run]:
    """Runs at seeded inputs, which take the same branches as `own` and stay as finite."""
    return list(islice(_runs(program, options, own, time), _WANTED))


def _runs(program: Program, options: Options, own: Run, time: TimeShare) -> Iterator[Run]:
    draws, cost = np.random.RandomState(0), 2 * cost_of(program, own)
    free = {name: input.value for name, input in own.inputs.items() if not input.counts}
    for signs, spread in zip(_SIGNS, _SPREADS, strict=True):
        if not time.spend(cost):
            return
        moved = _moved(free, signs, spread, draws)
        with suppress(TapewalkError):
            run = program.run(replace(options, moved=moved))
            if _is_like(run, own):
                yield run


def _moved(
    inputs: Mapping[str, Value], signs: list[int], spread: float, draws: np.random.RandomState
) -> dict[str, Value]:
    moved = {}
    for name, value in inputs.items():
        shape = np.shape(value)
        sign = draws.choice(signs, shape)
        factor = sign * (1 + spread * draws.uniform(-1, 1, shape))
        moved[name] = np.where(value == 0, factor * spread, factor * value)[()]
    return moved


def _is_like(run: Run, own: Run) -> bool:
    assert run.tape and own.tape
    if (len(run.tape.records), run.variables.keys()) != (
        len(own.tape.records),
        own.variables.keys(),
    ):
        return False
    return all(
        (repr(a.op), a.inputs, a.value.shape) == (repr(b.op), b.inputs, b.value.shape)
        and np.all(np.isfinite(concrete(a.value)) >= np.isfinite(concrete(b.value)))
        for a, b in zip(run.tape.records, own.tape.records, strict=True)
    )
