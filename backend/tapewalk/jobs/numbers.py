"""The numbers in a request, as NumPy values."""

from itertools import chain

import numpy as np

from tapewalk.engine.budget import MAX_AXES
from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tapewalk.runs.encoding import NON_FINITE
from tapewalk.schema.common import Numbers

_WHAT_TO_SEND = (
    'Send a number, nested lists of numbers, "NaN", "Infinity", "-Infinity" or {"re": 3, "im": 4}.'
)


def from_json(numbers: Numbers, field: str, limits: Limits) -> Value:
    """The float64 or complex128 value of the request's `field`."""
    shape: list[int] = []
    cells = [numbers]
    while list in (kinds := set(map(type, cells))):
        if len(kinds) > 1 or len(set(map(len, cells))) > 1:
            message = f"`{field}` is not an array: its rows differ in length."
            raise TapewalkError("bad_request", message, "Give each row as many numbers.")
        if len(shape) == MAX_AXES:
            raise TapewalkError("bad_request", f"`{field}` has more than {MAX_AXES} axes.")
        shape.append(len(cells[0]))
        if len(cells) * shape[-1] > limits.max_array_elements:
            raise limits.exceeded("max_array_elements", f"`{field}` has too many elements.")
        cells = list(chain.from_iterable(cells))
    try:
        if not kinds <= {int, float}:
            cells = [_number(cell, field) for cell in cells]
        return np.array(cells, complex if dict in kinds else float).reshape(shape)[()]
    except OverflowError:
        message = f"`{field}` holds a number too large for float64."
        raise TapewalkError("bad_request", message, 'Write "Infinity" for infinity.') from None


def _number(cell: object, field: str) -> complex:
    if isinstance(cell, dict) and cell.keys() == {"re", "im"}:
        return complex(_real(cell["re"], field), _real(cell["im"], field))
    return _real(cell, field)


def _real(cell: object, field: str) -> float:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return float(cell)
    if isinstance(cell, str) and cell in NON_FINITE:
        return NON_FINITE[cell]
    raise TapewalkError("bad_request", f"`{field}` holds {_kind(cell)}.", _WHAT_TO_SEND)


def _kind(cell: object) -> str:
    if isinstance(cell, str):
        return f"the text {cell[:40]!r}, which is not a number"
    kinds = {bool: "a boolean", dict: "an object", list: "a list", type(None): "null"}
    return f"{kinds.get(type(cell), 'something else')} where a number belongs"
