"""The one door that every operation goes through.

A program does not know whether it is being evaluated, recorded or carrying dual numbers. A
handler follows a value by putting it in a box. An operation goes to the innermost handler that
has boxed one of its arguments, which opens its boxes and sends the operation on to the next one.
When no box is left, NumPy computes.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Self

from tapewalk.engine.values import FLOAT64, Box, Float64, NdArray, Value, as_value

if TYPE_CHECKING:
    from tapewalk.engine.op import Op

_handlers: ContextVar[tuple[Handler, ...]] = ContextVar("handlers", default=())


class Handler(ABC):
    """Gives operations a meaning inside its `with` block."""

    # Each nested handler is one level deeper, so none mistakes another's boxes for its own.
    # Outside its block the level is infinite: boxes that outlive it are simply opened first.
    level = math.inf
    muted = False  # true under `no_grad`
    follows_masks = False  # comparisons pass most handlers by

    @abstractmethod
    def handle(self, op: Op, args: Sequence[Value], params: dict[str, Any]) -> Value: ...

    def owns(self, x: Value) -> bool:
        return isinstance(x, Box) and x.handler is self

    def unbox(self, x: Value) -> Value:
        return x.value if self.owns(x) else as_value(x)

    def __enter__(self) -> Self:
        outer = _handlers.get()
        self.level = len(outer)
        self._token = _handlers.set((*outer, self))
        return self

    def __exit__(self, *_: object) -> None:
        _handlers.reset(self._token)
        self.level = math.inf


def dispatch(op: Op, args: Sequence[Value], params: dict[str, Any]) -> Value:
    innermost: Handler | None = None
    are_ready = True
    for arg in args:
        if type(arg) is Float64 or (type(arg) is NdArray and arg.dtype is FLOAT64):
            continue  # the usual case, with nothing to open or convert
        if not isinstance(arg, Box):
            are_ready = False
        elif innermost is None or arg.handler.level > innermost.level:
            innermost = arg.handler
    if innermost is None:
        values = args if are_ready else [as_value(arg) for arg in args]
        if op.check:
            op.check(*values, **params)
        return op.compute(*values, **params)
    # A handler that has finished, or that has no use for a comparison, only opens its boxes.
    if innermost.level == math.inf or not (op.recorded or innermost.follows_masks):
        return dispatch(op, [innermost.unbox(arg) for arg in args], params)
    return innermost.handle(op, args, params)


def active_handlers() -> tuple[Handler, ...]:
    return _handlers.get()


@contextmanager
def no_grad() -> Iterator[None]:
    """What is computed inside passes no gradient. A `grad` started inside still works."""
    listening = [handler for handler in _handlers.get() if not handler.muted]
    for handler in listening:
        handler.muted = True
    try:
        yield
    finally:
        for handler in listening:
            handler.muted = False
