"""Sees every call that the user's code makes to PyTorch, lets it run, and writes it down.

It is a `TorchFunctionMode`, the level at which calls are those that a person wrote: `linear` and
`softmax`, and not the kernels that they come down to.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from types import FunctionType
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch.overrides import TorchFunctionMode, handle_torch_function
from torch.utils.checkpoint import CheckpointFunction

from tapewalk.capture.foreign import results_of
from tapewalk.capture.graph import Node, TorchCall, found, replaced
from tapewalk.capture.mirror import Mirror
from tapewalk.capture.misuse import CUTS, Misuse
from tapewalk.capture.passes import STARTERS, PassCounter
from tapewalk.capture.sources import Sources
from tapewalk.capture.tensors import CallContext, Tensor, is_readable

_F = torch.nn.functional
_WRITTEN_OUT = {_F.multi_head_attention_forward, _F.softmin, _F.softsign, _F.tanhshrink}
"""Functions that PyTorch writes in Python, and whose own lines are worth stepping through."""
_RESULT_PROPERTIES = {"T", "mT", "H", "mH", "real", "imag", "data"}
_ASSIGNMENTS = {"__setitem__", "__iadd__", "__isub__", "__imul__", "__idiv__", "__ipow__"}
_NO_WRITES = {"requires_grad_", "detach_", "share_memory_"}
_CHANGING: Any = (torch.Generator, np.ndarray)
# What `Function.apply` hands over to. A patch here also meets an `apply` that was bound earlier.
_FUNCTION_BASE: Any = torch.autograd.Function.__mro__[1]


class _FunctionApply(partial[Any]):
    """`SomeFunction.apply`, which PyTorch itself shows to no mode."""

    owner: type


class CallRecorder(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, sources: Sources, backward_pass: int, stops: bool) -> None:
        super().__init__()
        self.mirror = Mirror(sources)
        self.misuse = Misuse(self.mirror, sources)
        self.passes = PassCounter(self.mirror, self.misuse, backward_pass, stops)
        self.latest: list[Node] = []
        """What the last call gave or, if it raised, was given."""

    @contextmanager
    def listening(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(patch.object(_FUNCTION_BASE, "apply", classmethod(_apply)))
            unseen = partial(self._has_torch_function, torch.overrides.has_torch_function)
            stack.enter_context(patch.object(torch.overrides, "has_torch_function", unseen))
            if "torch._dynamo" in sys.modules:  # compiled code makes no calls to be seen
                stack.enter_context(torch.compiler.set_stance("force_eager"))
            stack.enter_context(self)
            yield

    def __torch_function__(
        self, func: Any, types: object, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        kwargs, name = kwargs or {}, getattr(func, "__name__", "")
        if name == "__get__":
            name = getattr(func.__self__, "__name__", "")
            if name == "grad":
                self.misuse.read_grad(args[0])
            if name not in _RESULT_PROPERTIES:
                return func(*args)
        tensors = list(found((args, kwargs), torch.Tensor))
        if torch._C._are_functorch_transforms_active() or not all(map(is_readable, tensors)):
            return func(*args, **kwargs)
        if name in ("backward", "grad") and func in STARTERS:
            self.mirror.locate()
            self.latest = [*map(self.mirror.node, found(args[:1], torch.Tensor))]
            return self.passes.run(func, args, kwargs)
        if type(func) is _FunctionApply:
            name = func.owner.__name__
        elif type(func) is FunctionType and func in _WRITTEN_OUT:
            with self:
                return _unguarded(func)(*args, **kwargs)
        if not any(map(self.mirror.is_tracked, tensors)):
            returned = func(*args, **kwargs)
            self.misuse.carry((args, kwargs), args[:1] if name == "__setitem__" else returned)
            return returned
        if (
            type(func) is _FunctionApply
            and func.owner is CheckpointFunction
            and torch.is_grad_enabled()
        ):
            return self._checkpoint(func, args)
        return self._record(name, func, args, kwargs, tensors)

    def _record(self, name: str, func: Any, args: Any, kwargs: Any, tensors: list[Tensor]) -> Any:
        mirror = self.mirror
        written = _written_by(name, args, kwargs)
        if written or type(func) is _FunctionApply:  # a Function may write to what it is given
            mirror.locate()
            self.misuse.overwrite(written)
        if name in CUTS or not (torch.is_grad_enabled() or mirror.in_checkpoint):
            returned = func(*args, **kwargs)
            if not written:
                self.misuse.cut(name, tensors, returned)
            return returned

        call = (
            self._call(name, func, args, kwargs)
            if written or type(func) is _FunctionApply
            else None
        )
        bases = [(t, mirror.node(t._base)) for t in written if t._base is not None]
        setting = CallContext.now(tensors[0].device)
        try:
            returned = func(*args, **kwargs)
        except Exception:
            mirror.locate()
            self.latest += map(mirror.node, tensors)
            raise
        results = results_of(returned, args)
        is_new = partial(self._is_new, name, tensors, written)
        if not any(map(is_new, results)):
            if name == "register_hook":
                self.misuse.hooks.append(mirror.locate().site)
            return returned
        if call is None:
            mirror.locate()
            call = self._call(name, func, args, kwargs)
        call.setting = setting if setting.matters() else None
        new = [(i, t) for i, t in enumerate(results) if is_new(t)]
        if (
            type(func) is _FunctionApply
            and len(new) == 1
            and hasattr(new[0][1].grad_fn, "_forward_cls")
        ):
            mirror.watch(call, new[0][1].grad_fn)
        self.latest = [mirror.computed(tensor, call, result) for result, tensor in new]
        for view, before in bases:
            mirror.written(view, before)
        return returned

    def _call(self, name: str, func: Any, args: Any, kwargs: Any) -> TorchCall:
        args, kwargs = replaced((args, kwargs), torch.Tensor, self.mirror.node)
        args, kwargs = replaced((args, kwargs), _CHANGING, _as_it_is_now)
        is_users = type(func) is _FunctionApply and not func.owner.__module__.startswith("torch.")
        call = TorchCall(
            name if is_users else name.strip("_"), func, args, kwargs, is_users=is_users
        )
        self.misuse.use(call)
        return call

    def _is_new(self, name: str, given: list[Tensor], written: list[Tensor], t: Tensor) -> bool:
        if not is_readable(t):
            return False
        if not self.mirror.in_checkpoint:
            return self.mirror.is_new(t)
        is_made = not name.endswith("_like") and not name.startswith("new_")
        is_fresh = any(t is x for x in written) or all(t is not x for x in given)
        return is_made and is_fresh and bool(t.is_floating_point() or t.is_complex())

    def _checkpoint(self, apply: _FunctionApply, args: tuple[Any, ...]) -> Any:
        self.mirror.locate()
        self.mirror.in_checkpoint = True
        try:
            with self:
                returned = apply(*args)
        finally:
            self.mirror.in_checkpoint = False
        self.mirror.left_checkpoint(results_of(returned, ()))
        return returned

    def _has_torch_function(self, real: Callable[..., bool], args: Any) -> bool:
        """Attention layers ask this, and give up their fused kernels if any mode is on."""
        if self.mirror.in_checkpoint or torch.overrides._get_current_function_mode() is not self:
            return real(args)
        with torch.overrides._pop_mode_temporarily():
            return real(args)


def _as_it_is_now(argument: Any) -> Any:
    return argument.clone_state() if isinstance(argument, torch.Generator) else argument.copy()


def _apply(owner: Any, *args: Any, **kwargs: Any) -> Any:
    apply = _FunctionApply(super(_FUNCTION_BASE, owner).apply)
    apply.owner = owner
    if torch._C._is_torch_function_mode_enabled():
        return handle_torch_function(apply, (), *args, **kwargs)
    return apply(*args, **kwargs)


def _written_by(name: str, args: Any, kwargs: dict[str, Any]) -> list[Tensor]:
    by_name = name.endswith("_") and not name.endswith("__") and name not in _NO_WRITES
    if by_name or name in _ASSIGNMENTS or kwargs.get("inplace"):
        return list(found(args[:1], torch.Tensor))
    return []


@cache
def _unguarded(function: FunctionType) -> FunctionType:
    """The function without its first line, which would hand the call back to us."""
    checks = ("has_torch_function", "has_torch_function_unary", "has_torch_function_variadic")
    names = function.__globals__ | dict.fromkeys(checks, lambda *_: False)
    return FunctionType(function.__code__, names, argdefs=function.__defaults__)
