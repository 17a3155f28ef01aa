"""Random programs with a backward pass written by hand, and one mistake to plant in each.

The rules are written out here, and real Python says whether a mistake changes a gradient. Nothing
comes from Tapewalk's own engine.
"""

import random
from dataclasses import dataclass

import numpy as np

from tests.tutor.review.staged import staged
from tests.tutor.review.templates import engine, layer_objects, through_time


@dataclass
class Planted:
    kind: str
    right: str
    wrong: str
    line: int
    mistake: str


def gradients_by_python(lines, results):
    names = {}
    exec("\n".join(lines), names)
    return [np.asarray(gradient, float) for gradient in eval(results, names)]


def written(program, lines):
    text = "\n".join(lines) + "\n"
    for old, new in IN_TORCH if program.in_torch else ():
        text = text.replace(old, new)
    return text


IN_TORCH = [
    ("numpy as np", "torch"),
    ("np.array", "torch.tensor"),
    ("np.maximum(0, ", "torch.relu("),
    ("np.", "torch."),
    ("axis=", "dim="),
    ("keepdims", "keepdim"),
    (".copy()", ".clone()"),
]


def planted(seed):
    """A mistake counts if the program still runs and some gradient that it ends with is off."""
    rng = random.Random(seed)
    while True:
        program = rng.choice([staged] * 7 + [engine, layer_objects, through_time])(rng)
        right = [line.text for line in program.lines]
        choices = [(i, kind) for i, line in enumerate(program.lines) for kind in line.wrong]
        index, mistake = rng.choice(choices)
        line = program.lines[index]
        wrong = [*right[:index], *filter(None, [line.wrong[mistake]]), *right[index + 1 :]]
        true = gradients_by_python(right, program.results)
        try:
            found = gradients_by_python(wrong, program.results)
        except (ValueError, TypeError, OverflowError, AttributeError):
            continue
        pairs = zip(true, found, strict=True)
        if any(a.shape != b.shape or not np.allclose(a, b, 1e-3, 1e-6) for a, b in pairs):
            if line.wrong[mistake] is None:
                rest = [other for other in program.lines if other is not line]
                index = max(i for i, other in enumerate(rest) if other.holder == line.holder)
            return Planted(
                program.kind, written(program, right), written(program, wrong), index + 1, mistake
            )
