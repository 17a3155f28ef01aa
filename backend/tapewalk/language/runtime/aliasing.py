"""Notices when NumPy would show an in-place change through a second name.

Here a change makes a new array. Where the old one is read afterwards, the two meanings part, and an
error is better than a number that the program's author would not get.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tapewalk.engine.values import Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime.values import Tensor


@dataclass(slots=True)
class Memory:
    """What all views of one array share."""

    changes: list[Any] = field(default_factory=list)  # the regions that were written
    latest: tuple[Any, Value, int] | None = None  # the last to change: region, value and traits


@dataclass(slots=True)
class View:
    """The memory that a tensor would have in NumPy. `region` stands for it, and is never read."""

    memory: Memory
    region: Any
    seen: int = 0
    exact: bool = True  # whether `region` is laid out like the tensor

    def is_current(self, tensor: Tensor) -> bool:
        changes = self.memory.changes
        if self.seen == len(changes):
            return True
        touched = any(np.shares_memory(self.region, region) for region in changes[self.seen :])
        if touched and not self._was_put_back(tensor):
            return False
        self.seen = len(changes)
        return True

    def _was_put_back(self, tensor: Tensor) -> bool:
        """A gradient check nudges each element, and then restores it to within rounding."""
        region, value, traits = self.memory.latest or (None, None, 0)
        same_layout = self.exact and region is self.region
        if not (same_layout and np.allclose(concrete(tensor.value), concrete(value), 1e-12, 1e-16)):
            return False
        tensor.value, tensor.traits = value, tensor.traits | traits  # so its gradient is right too
        return True

    def part(self, key: Any) -> Any:
        if key is None or not self.exact:
            return self.region
        return self.region[key if ... in key else (*key, ...)]  # with `...`, one element is a view


def changed_elsewhere(name: str | None) -> TapewalkError:
    what = f"`{name}`" if name else "This array"
    return TapewalkError(
        "unsupported",
        f"{what} shares its memory with an array that was changed in place. NumPy would "
        "show that change here, and Tapewalk cannot.",
        "Make the change through the name that you read afterwards (`W -= step`, "
        "`params[i] -= step`), or else change a `.copy()`. "
        "To update a parameter in place, do it under `with no_grad():`.",
    )


def view_of(tensor: Tensor) -> View:
    if tensor.view is None:
        tensor.view = View(Memory(), np.empty(tensor.value.shape, bool))
    return tensor.view


def _has_memory(tensor: Tensor) -> bool:
    """A single number has none, unless it is a parameter of PyTorch's, which is given a view."""
    return bool(tensor.value.shape or tensor.view)


def retire(tensor: Tensor) -> None:
    """From now on, no reading of `tensor` would be right."""
    region = np.empty(1, bool)
    tensor.view = View(Memory([region]), region)


def share(result: Tensor, original: Tensor, key: tuple[Any, ...] | None = None) -> None:
    """`result` is `original[key]`, or with no key all of `original` in some other layout."""
    if _has_memory(original) and (result.value.shape or not original.value.shape):
        view = view_of(original)
        exact = view.exact and key is not None
        result.view = View(view.memory, view.part(key), view.seen, exact)


def as_it_is_now(tensor: Tensor) -> Tensor:
    """For a loop over an array that its body writes to: NumPy takes each item as it then is."""
    if (view := tensor.view) is None or view.seen == len(view.memory.changes):
        return tensor
    region, value, traits = view.memory.latest or (None, None, 0)
    if not view.exact or region is not view.region:
        return tensor
    now = Tensor(value, traits)
    now.view = View(view.memory, region, len(view.memory.changes))
    return now


def overwrite(old: Tensor, new: Tensor, key: tuple[Any, ...] | None = None) -> None:
    """`new` is `old` after `old[key]`, or with no key all of it, was written."""
    if _has_memory(old) and old.value.shape == new.value.shape:
        view = view_of(old)
        view.memory.changes.append(view.part(key))
        known = view.exact and new is not old
        view.memory.latest = (view.region, new.value, new.traits) if known else None
        new.view = View(view.memory, view.region, len(view.memory.changes), view.exact)


def basic(key: Any) -> tuple[Any, ...] | None:
    """`key` as a tuple, if NumPy answers it with a view and not a copy."""
    parts = key if type(key) is tuple else (key,)
    plain = all(part is None or part is ... or type(part) in (int, slice) for part in parts)
    return parts if plain else None
