"""Calls whose result may not be the real library's, and the notes that say so."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import numpy as np

from tapewalk.language import namespaces
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.values import Namespace

Check = Callable[[Any], str | None]
"""From a call's first argument to the note's message, if one is due."""


def _noting(check: Check, names: str, *tables: Namespace) -> None:
    def noted(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            result = function(*args, **kwargs)
            if message := check(next(iter([*args, *kwargs.values()]), None)):
                current().note("differs", message)
            return result

        return call

    for table in tables:
        for name in names.split():
            builtin = table.find(name)
            table.members[name] = replace(builtin, function=noted(builtin.function))


def _not_symmetric(a: Any) -> str | None:
    matrix = convert.plain(a)
    if current().survey.jax or np.allclose(matrix, matrix.conj().mT, 1e-9, 1e-12):
        return None
    return (
        "This matrix is not symmetric, so (A + A.T) / 2 is used. "
        "NumPy, SciPy and PyTorch read one triangle of it instead."
    )


def _free_signs(_: Any) -> str | None:
    if current().survey.jax:
        return None
    return "Each vector could have either sign. These are NumPy's, which may not be this library's."


def _narrow(_: Any) -> str:
    return "All arithmetic is float64, so this is not rounded or wrapped to the smaller type."


_noting(
    _not_symmetric,
    "cholesky eigh eigvalsh",
    namespaces.scipy_linalg,  # before the table that it falls back on
    namespaces.numpy_linalg,
    namespaces.torch_linalg,
)
_noting(_free_signs, "eigh svd", namespaces.scipy_linalg, namespaces.torch_linalg)
_noting(_free_signs, "svd", namespaces.torch, namespaces.torch_methods)
_noting(_narrow, "float32 float16 complex64 int8 uint8", namespaces.numpy)
_noting(_narrow, "half", namespaces.torch_methods)
