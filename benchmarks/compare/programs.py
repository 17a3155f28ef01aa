"""Random programs over every family. A seed always gives the same program."""

import re
from dataclasses import dataclass

import numpy as np

from benchmarks.compare.draft import Draft, Unfit, literal
from benchmarks.compare.recipes import RECIPES

_NAMES = list(RECIPES)


@dataclass
class Program:
    inputs: dict
    body: str
    """Reads the inputs, and ends by assigning one real number to `loss`."""
    calls: list
    direction: dict
    """For each input, its part of the vector in a Hessian-vector product."""
    coarse: bool

    @property
    def text(self):
        lines = [f"{name} = {literal(value)}" for name, value in self.inputs.items()]
        return "\n".join([*lines, self.body])


def random_program(seed):
    """Two to six calls. The seeds take turns at which operation a program must hold."""
    for attempt in range(1000):
        try:
            with np.errstate(all="ignore"):
                return _write(Draft(f"{seed} {attempt}"), _NAMES[seed % len(_NAMES)])
        except Unfit:
            continue
    raise RuntimeError(f"The seed {seed} gives no program.")


def _write(d, required):
    calls = d.choices(_NAMES, k=d.randint(1, 5))
    calls.insert(d.randint(0, len(calls)), required)
    for name in calls:
        d.result(d.let(RECIPES[name](d, name)))
    # Each element of each result gets its own weight, and sin gives every one a curvature.
    terms = [f"sum(sin(real({d.const(d.numbers(v.shape, v.complex))} * {v})))" for v in d.results]
    body = "\n".join([*d.lines, f"loss = {' + '.join(terms)}"])
    used = {name: x for name, x in d.inputs.items() if re.search(rf"\b{name}\b", body)}
    direction = {name: d.numbers(x.shape, np.iscomplexobj(x)) for name, x in used.items()}
    return Program(used, body, calls, direction, d.coarse)
