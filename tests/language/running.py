"""Short ways to run a program in the language's tests."""

import numpy as np
import pytest

from tapewalk.errors import TapewalkError
from tapewalk.jobs.sources import read
from tapewalk.runs.run import Options
from tests.asking import PATIENT


def ran(program, limits=PATIENT, **options):
    return read(program, limits).run(Options(limits=limits, **options))


def gradients(program, **options):
    found = ran(program, **options).gradients
    return {name: None if g is None else np.asarray(g).tolist() for name, g in found.items()}


def value(program, **options):
    return np.asarray(ran(program, **options).value).tolist()


def failure(program, **options):
    with pytest.raises(TapewalkError) as caught:
        ran(program, **options)
    return caught.value


def typed(program, span):
    return program[span["start"] : span["end"]]
