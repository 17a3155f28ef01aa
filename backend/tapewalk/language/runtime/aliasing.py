"""Notices when NumPy would show an in-place change through a second name.

Here a change makes a new array. Where the old one is read afterwards, the two meanings part, and an
error is better than a number that the program's author would not get.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tapewalk.errors import TapewalkError
from tapewalk.language.runtime.values import Tensor


@dataclass(slots=True)
class View:
    """The memory that a tensor would have in NumPy. `region` stands for it, and is never read."""

    changes: list[Any]  # the regions that were written, shared by all views of one array
    region: Any
    seen: int = 0
    exact: bool = True  # whether `region` is laid out like the tensor

    def require_current(self, name: str | None) -> None:
        if self.seen == len(self.changes):
            return
        if any(np.shares_memory(self.region, region) for region in self.changes[self.seen :]):
            what = f"`{name}`" if name else "This array"
            raise TapewalkError(
                "unsupported",
                f"{what} shares its memory with an array that was changed in place. NumPy would "
                "show that change here, and Tapewalk cannot.",
                "Write `a = a + b` for `a += b`, or change a `.copy()`. "
                "To update a parameter in place, do it under `with no_grad():`.",
            )
        self.seen = len(self.changes)

    def part(self, key: Any) -> Any:
        if key is None or not self.exact:
            return self.region
        return self.region[key if ... in key else (*key, ...)]  # with `...`, one element is a view


def view_of(tensor: Tensor) -> View:
    if tensor.view is None:
        tensor.view = View([], np.empty(tensor.value.shape, bool))
    return tensor.view


def share(result: Tensor, original: Tensor, key: tuple[Any, ...] | None = None) -> None:
    """`result` is `original[key]`, or with no key all of `original` in some other layout."""
    if result.value.shape and original.value.shape:
        view = view_of(original)
        exact = view.exact and key is not None
        result.view = View(view.changes, view.part(key), view.seen, exact)


def overwrite(old: Tensor, new: Tensor, key: tuple[Any, ...] | None = None) -> None:
    """`new` is `old` after `old[key]`, or with no key all of it, was written."""
    if old.value.shape and old.value.shape == new.value.shape:
        view = view_of(old)
        view.changes.append(view.part(key))
        new.view = View(view.changes, view.region, len(view.changes), view.exact)


def basic(key: Any) -> tuple[Any, ...] | None:
    """`key` as a tuple, if NumPy answers it with a view and not a copy."""
    parts = key if type(key) is tuple else (key,)
    plain = all(part is None or part is ... or type(part) in (int, slice) for part in parts)
    return parts if plain else None
