"""A program's text through the interpreter, in every way that it can differentiate."""

from dataclasses import dataclass

import numpy as np

from benchmarks.compare.draft import literal
from tapewalk.jobs.sources import read
from tapewalk.limits import Limits
from tapewalk.runs.run import Options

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


def _sources(program):
    """The program, and then one whose output is the gradient times the program's direction."""
    slope = " + ".join(
        f"sum(real(conj(const({literal(v)})) * grad(loss, {name})))"
        for name, v in program.direction.items()
    )
    return [read(text, Limits()) for text in (program.text, f"{program.text}\nslope = {slope}")]


def our_answers(program):
    first, second = (source.run(Options()) for source in _sources(program))
    return Answers(first.value, flat(program, first.gradients), flat(program, second.gradients))


def errors_between_modes(program):
    """How far each other way to differentiate lies from reverse mode."""
    errors, v, slope = {}, flat(program, program.direction), None
    for order, source in enumerate(_sources(program), 1):
        reverse = source.run(Options())
        effects = source.run(Options(mode="effects"))
        forward = source.run(Options(mode="forward", tangents=program.direction))
        if slope is not None:
            errors["grad(y, x)"] = error(reverse.value, slope)
        gradient = flat(program, reverse.gradients)
        slope = np.vdot(v, gradient).real
        errors["effects", order] = error(flat(program, effects.gradients), gradient)
        errors["forward", order] = error(forward.tangent, slope)
        errors["values", order] = error(np.array([effects.value, forward.value]), reverse.value)
    return errors
