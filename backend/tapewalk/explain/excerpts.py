"""Big arrays travel as a corner, so that a trace stays small."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from tapewalk.engine.values import Value
from tapewalk.runs.encoding import corner_shape, count_numbers, norm, to_json
from tapewalk.schema.common import Numbers

CORNER_SIZES = (256, 64, 16, 4, 1)
_SENT_WITH_NORMS = ("value", "contribution", "total")


@dataclass
class Excerpts:
    """Cuts to `most` elements every array but those of the nodes in `whole`."""

    most: int = CORNER_SIZES[0]
    whole: Collection[int] = ()
    # A contribution is often the total, and the total the gradient: each is converted once.
    _done: dict[tuple[int, bool], tuple[Value, Numbers, Numbers]] = field(default_factory=dict)

    def put(self, into: Any, key: str, value: Value | None, node: int) -> None:
        """Sets `into[key]` to a value of `node`, and marks `into` if that is cut."""
        if value is None or not value.shape:
            into[key] = to_json(value)
            return
        is_cut = self._cuts(value, node)
        if (id(value), is_cut) not in self._done:
            size = to_json(norm(value)) if is_cut else None
            self._done[id(value), is_cut] = value, to_json(self._corner(value, node)), size
        _, into[key], size = self._done[id(value), is_cut]
        if is_cut:
            into["truncated"] = True
            if key in _SENT_WITH_NORMS:
                into[f"{key}_norm"] = size

    def count(self, values: Iterable[tuple[Value, int]]) -> int:
        """How many numbers these values of these nodes come to."""
        return sum(count_numbers(self._corner(value, node)) for value, node in values)

    def _cuts(self, value: Value, node: int) -> bool:
        return (value.size or count_numbers(value)) > self.most and node not in self.whole

    def _corner(self, value: Value, node: int) -> Value:
        if not self._cuts(value, node):
            return value
        return value[tuple(map(slice, corner_shape(value.shape, self.most)))]


class Unconverted(Excerpts):
    """Leaves each value the whole NumPy value that it is."""

    def put(self, into: Any, key: str, value: Value | None, node: int) -> None:
        into[key] = value
