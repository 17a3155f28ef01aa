"""Reads and writes a view as elements of its base, which is how our tape follows shared memory."""

from typing import Any, NamedTuple

import numpy as np
import torch

from tapewalk.capture.tensors import Tensor
from tapewalk.engine.values import Shape, Value
from tapewalk.ops import getitem, setitem
from tapewalk.ops.array.shaping import reshaped


class MemoryLayout(NamedTuple):
    shape: Shape
    strides: Shape
    offset: int

    def addresses(self) -> Value:
        """Where in memory each element lies."""
        steps = zip(np.indices(self.shape, sparse=True), self.strides, strict=True)
        return sum((index * stride for index, stride in steps), np.full(self.shape, self.offset))


class Window:
    """Which elements of its base a view shows."""

    def __init__(self, view: MemoryLayout, base: MemoryLayout) -> None:
        self._view, self._base = view, base

    @staticmethod
    def suits(view: Tensor, base: Tensor) -> bool:
        is_strided = view.layout is base.layout is torch.strided
        return is_strided and view.dtype is base.dtype and not view.is_conj() and view.numel() > 0

    @classmethod
    def of(cls, view: Tensor, base: Tensor) -> "Window":
        return cls(
            *(MemoryLayout(tuple(t.shape), t.stride(), t.storage_offset()) for t in (view, base))
        )

    def read(self, base: Value) -> Value:
        key = self._key()
        return reshaped(base if key is None else getitem(base, key), self._view.shape)

    def write(self, base: Value, view: Value) -> Value:
        if (key := self._key()) is None:
            return reshaped(view, base.shape)
        return setitem(base, key, reshaped(view, np.broadcast_to(0, base.shape)[key].shape))

    def _key(self) -> tuple[Any, ...] | None:
        """Slices where they say it, and otherwise each element's indices. None for them all."""
        everything, wanted = self._base.addresses(), self._view.addresses()
        if np.array_equal(everything.ravel(), wanted.ravel()):
            return None
        by_address = np.argsort(everything, axis=None)
        places = by_address[np.searchsorted(everything.ravel(), wanted, sorter=by_address)]
        indices = np.unravel_index(places, everything.shape)
        slices = tuple(map(_as_slice, indices, everything.shape))
        return slices if np.array_equal(everything[slices].ravel(), wanted.ravel()) else indices


def _as_slice(indices: Value, length: int) -> int | slice:
    first, *rest = np.unique(indices).tolist()
    if not rest:
        return int(first)
    step, end = rest[0] - first, rest[-1] + 1
    return slice(first or None, end if end < length else None, step if step > 1 else None)
