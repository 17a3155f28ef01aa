"""NumPy values in the form that the API sends: nested lists, with names for what JSON lacks."""

import math
from itertools import accumulate
from operator import mul

import numpy as np

from tapewalk.engine.values import Shape, Value
from tapewalk.runs.sizes import is_finite
from tapewalk.schema.common import Numbers

NON_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
_LISTS_A_NUMBER = 2


def to_json(value: Value) -> Numbers:
    """None stays None. A complex number becomes `{"re": …, "im": …}`."""
    if isinstance(value, float):
        return _real(value)
    if value is None:
        return None
    array = np.asarray(value)
    if array.dtype.kind == "c":
        parts = zip(to_json(array.real.ravel()), to_json(array.imag.ravel()), strict=True)
        cells = np.array([{"re": re, "im": im} for re, im in parts], object)
        return cells.reshape(array.shape).tolist()
    array = array.astype(np.float64, copy=False)
    if is_finite(array):
        return array.tolist()
    cells = array.astype(object)
    cells[np.isnan(array)] = "NaN"
    cells[array == math.inf] = "Infinity"
    cells[array == -math.inf] = "-Infinity"
    return cells.tolist()


def _real(number: float) -> float | str:
    if math.isfinite(number):
        return float(number)
    return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"


def norm(value: Value) -> float:
    if not value.shape:
        return float(abs(value))
    if value.dtype.char == "d":  # `vdot` is quick, and never warns
        cells = value.ravel("K")
        if 1e-300 < (square := np.vdot(cells, cells)) < 1e299:
            return math.sqrt(square)
    with np.errstate(all="ignore"):
        plain = float(np.linalg.norm(value))
        # The squares of very large or very small numbers do not fit in float64.
        return plain if 1e-150 < plain < 1e150 else float(np.hypot.reduce(np.abs(value).ravel()))


def count_numbers(value: Value) -> int:
    """How many numbers `to_json` writes. An empty list costs as much as a number does."""
    if isinstance(value, float):
        return 1
    if value is None:
        return 0
    cells = value.size or math.prod(length or 1 for length in value.shape)
    if len(value.shape) > 2:  # axes of length 1 can make many more lists than numbers
        cells = max(cells, sum(accumulate(value.shape[:-1], mul)) // _LISTS_A_NUMBER)
    return int(cells * 2 if value.dtype.kind == "c" else cells)


def corner_shape(shape: Shape, most: int) -> Shape:
    """The shape of a corner with at most `most` elements, as near to a cube as it can be."""
    corner = list(shape)
    by_length = sorted(range(len(shape)), key=shape.__getitem__)
    for done, axis in enumerate(by_length):
        fair_share = int(most ** (1 / (len(shape) - done)) + 1e-9)
        corner[axis] = min(shape[axis], max(fair_share, 1))
        most //= corner[axis] or 1
    return tuple(corner)
