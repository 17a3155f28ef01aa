"""Calls whose result may not be the real library's, and the notes that say so."""

from typing import Any

import numpy as np

from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arrays import joined
from tapewalk.language.runtime.operators import SUMMED_MASKS, is_mask
from tapewalk.language.runtime.tensor import FLOAT, Tensor


def not_symmetric(a: Any, *_: Any) -> str | None:
    matrix = convert.plain(a)
    if np.allclose(matrix, matrix.conj().mT, 1e-9, 1e-12):
        return None
    return (
        "This matrix is not symmetric, so (A + A.T) / 2 is used. "
        "NumPy, SciPy and PyTorch read one triangle of it instead."
    )


def free_signs(*_: Any) -> str | None:
    return "Each vector could have either sign. These are NumPy's, which may not be this library's."


def narrow(*_: Any) -> str:
    return convert.NARROW_TYPE


def summed_masks(*operands: Any) -> str | None:
    masks = all(map(is_mask, operands[:2])) and any(type(x) is Tensor for x in operands)
    return SUMMED_MASKS if masks else None


def whole_reciprocal(x: Any) -> str | None:
    if joined([x]).kind is FLOAT:
        return None
    return "NumPy's `reciprocal` of whole numbers drops the fractions. Here they are kept."
