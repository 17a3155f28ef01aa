"""A program's text through the interpreter, in every way that it can differentiate."""

from dataclasses import dataclass

import numpy as np

from benchmarks.compare.draft import literal
from tapewalk.language.reader import read
from tapewalk.language.result import Options
from tapewalk.language.run import run
from tapewalk.limits import Limits

TOLERANCE = 1e-9


@dataclass
class Answers:
    """The gradient and the Hessian-vector product hold all the inputs' elements in one vector."""

    value: float
    gradient: np.ndarray
    hessian_vector: np.ndarray


def flat(program, arrays):
    """An input that was not reached has zeros."""
    parts = (
        np.zeros(x.shape) if arrays[n] is None else arrays[n] for n, x in program.inputs.items()
    )
    parts = [*map(np.asarray, parts)]
    assert [part.shape for part in parts] == [x.shape for x in program.inputs.values()]
    return np.concatenate([part.ravel() for part in parts])


def error(got, expected):
    """The largest difference, relative to the largest expected element or to 1. NaN is infinite."""
    largest = np.max(np.abs(got - expected)) / max(1, np.max(np.abs(expected)))
    return float(np.nan_to_num(largest, nan=np.inf, posinf=np.inf))


def our_answers(program):
    """Reverse mode's answers, and how far each other mode lies from them."""
    slope = " + ".join(
        f"sum(real(conj(const({literal(v)})) * grad(loss, {name})))"
        for name, v in program.direction.items()
    )
    once, twice = (read(text, Limits()) for text in (program.text, f"{program.text}\ns = {slope}"))
    v = flat(program, program.direction)
    first, second = run(once, Options()), run(twice, Options())
    errors = {"grad(y, x)": error(second.value, np.vdot(v, flat(program, first.gradients)).real)}
    for order, source, reverse in (("", once, first), (" over grad(y, x)", twice, second)):
        gradient = flat(program, reverse.gradients)
        effects = run(source, Options(mode="effects"))
        forward = run(source, Options(mode="forward", tangents=program.direction))
        errors[f"effects{order}"] = error(flat(program, effects.gradients), gradient)
        errors[f"forward{order}"] = error(forward.tangent, np.vdot(v, gradient).real)
        errors[f"values{order}"] = error(np.array([effects.value, forward.value]), reverse.value)
    gradients = (flat(program, result.gradients) for result in (first, second))
    return Answers(first.value, *gradients), errors
