"""Runs an exported script and compares what it gives."""

import numpy as np

from tapewalk.export import SCRIPTS
from tapewalk.limits import Limits
from tapewalk.runs.replay import resumed


def script_of(run, format="numpy"):
    with resumed(run, Limits()):
        return SCRIPTS[format](run, "", Limits()).text()


def results_of(script):
    names = {"__name__": "exported"}
    exec(script, names)
    with np.errstate(all="ignore"):
        return names["value_and_grads"]()


def assert_gives(script, value, gradients, rtol=1e-9, atol=1e-11):
    found, found_gradients = results_of(script)
    assert list(found_gradients) == list(gradients)
    pairs = [(found, value), *((found_gradients[name], g) for name, g in gradients.items())]
    for got, want in pairs:
        assert (got is None) == (want is None)
        if want is not None:
            got = got.numpy(force=True) if hasattr(got, "numpy") else np.asarray(got)
            assert got.shape == np.shape(want)
            assert got.dtype.itemsize >= 8
            np.testing.assert_allclose(got, want, rtol, atol)
