"""`checkpoint`: a call that keeps only its arguments, and runs again on the way back.

Its numbers are those of the plain call. So it is recorded once, and its group is marked.
"""

from dataclasses import replace
from typing import Any

from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import bare, jax, torch_utils
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.values import Builtin, Function, describe, is_callable

torch_checkpoint = torch_utils.child("checkpoint")


@bare.define()
@jax.define("checkpoint", "remat")
def checkpoint(
    fun: Any, *, prevent_cse: Any = True, static_argnums: Any = None, static_argnames: Any = None
) -> Any:
    if not is_callable(fun):
        message = f"checkpoint needs a function, and this is {describe(fun)}."
        raise TapewalkError("type", message, "Write `checkpoint(f)(x)`.")
    if isinstance(fun, Function):  # whose call opens a group of its own

        def body(scope: Any) -> Any:
            recorder = current().recorder
            if recorder.shown and not recorder.paused:
                recorder.groups[-1]["checkpoint"] = True
            return fun.body(scope)

        return replace(fun, body=body)

    def run(*args: Any, **kwargs: Any) -> Any:
        machine = current()
        machine.recorder.place(machine.site)
        if group := machine.recorder.open("call", "checkpoint", machine.site.span):
            group["checkpoint"] = True
        try:
            return call(fun, *args, **kwargs)
        finally:
            machine.recorder.place(machine.site)
            machine.recorder.close(group)

    return Builtin(f"checkpoint({getattr(fun, 'name', 'f')[:40]})", run)


@torch_checkpoint.define("checkpoint")
def call_checkpointed(
    function: Any,
    *args: Any,
    use_reentrant: Any = None,
    preserve_rng_state: Any = True,
    **kwargs: Any,
) -> Any:
    return call(checkpoint(function), *args, **kwargs)


@torch_checkpoint.define()
def checkpoint_sequential(
    functions: Any, segments: Any, input: Any, use_reentrant: Any = None, **_: Any
) -> Any:
    """As in PyTorch, the last segment takes the layers left over, and is not checkpointed."""
    layers, segments = list(convert.sequence(functions)), convert.count(segments)
    if not isinstance(segments, int) or not 0 < segments <= len(layers):
        message = f"checkpoint_sequential cannot cut {len(layers)} layers into that many segments."
        raise TapewalkError("type", message, f"Give a whole number from 1 to {len(layers)}.")

    def through(x: Any, first: int, last: int) -> Any:
        for layer in layers[first:last]:
            x = call(layer, x)
        return x

    size = len(layers) // segments
    for first in range(0, size * (segments - 1), size):
        input = call(checkpoint(Builtin("segment", through)), input, first, first + size)
    return through(input, size * (segments - 1), len(layers))
