"""From tensors to NumPy and back, without leaving a trace in PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch

from tapewalk.engine.values import Shape, Value

Tensor: TypeAlias = Any

MAX_NODES = 20_000
MAX_NUMBERS = 30_000_000


class TensorMeta(NamedTuple):
    """All that PyTorch knows of a tensor but its numbers."""

    dtype: Any
    device: Any
    shape: Shape
    strides: Shape | None
    """Of a tensor that is not laid out row by row. Dropout draws in the order of memory."""
    is_sparse: bool

    @classmethod
    def of(cls, tensor: Tensor) -> "TensorMeta":
        is_sparse = tensor.layout is not torch.strided
        plain = is_sparse or tensor.is_contiguous() or tensor.numel() > MAX_NUMBERS
        strides = None if plain else torch.empty_like(tensor).stride()
        return cls(tensor.dtype, tensor.device, tuple(tensor.shape), strides, is_sparse)

    @property
    def is_continuous(self) -> bool:
        """Whether it holds real or complex numbers, and not indices or a mask."""
        return bool(self.dtype.is_floating_point or self.dtype.is_complex)

    @property
    def epsilon(self) -> float:
        return float(torch.finfo(self.dtype).eps) if self.is_continuous else 0.0

    def holding(self, value: Value) -> Tensor:
        numbers = np.array(value if self.dtype.is_complex else np.real(value))
        tensor = torch.from_numpy(numbers).to(self.device, self.dtype)
        if self.strides:
            laid_out = tensor.new_empty_strided(self.shape, self.strides)
            return laid_out.copy_(tensor)
        return tensor.to_sparse() if self.is_sparse else tensor


def is_readable(tensor: Tensor) -> bool:
    return not (tensor.is_nested or tensor.is_meta or tensor.is_quantized)


def numbers_of(tensor: Tensor) -> Value:
    """The tensor's numbers as an array, which may share its memory."""
    if tensor.layout is not torch.strided:
        tensor = tensor.detach().to_dense()
    if tensor.dtype is torch.bfloat16:
        tensor = tensor.detach().float()
    return tensor.numpy(force=True)


def is_same(a: Value, b: Value) -> bool:
    return a.shape == b.shape and bool((a == b).all() or np.array_equal(a, b, equal_nan=True))


class CallContext(NamedTuple):
    """What a call depends on besides its arguments."""

    device: Any
    random_state: Tensor
    autocast: Any

    @classmethod
    def now(cls, device: Any) -> "CallContext":
        is_cast = torch.is_autocast_enabled(device.type)
        dtype = torch.get_autocast_dtype(device.type) if is_cast else None
        return cls(device, _random_state(device), dtype)

    def matters(self) -> bool:
        """Asked just after the call: whether it was autocast, or drew random numbers."""
        return bool(self.autocast) or not self.random_state.equal(_random_state(self.device))

    @contextmanager
    def restored(self) -> Iterator[None]:
        later = _random_state(self.device)
        _set_random_state(self.device, self.random_state)
        try:
            with torch.autocast(self.device.type, self.autocast, enabled=bool(self.autocast)):
                yield
        finally:
            _set_random_state(self.device, later)


def _random_state(device: Any) -> Tensor:
    if device.type == "cpu":
        return torch.get_rng_state()
    return torch.get_device_module(device).get_rng_state(device)


def _set_random_state(device: Any, state: Tensor) -> None:
    if device.type == "cpu":
        torch.set_rng_state(state)
    else:
        torch.get_device_module(device).set_rng_state(state, device)
