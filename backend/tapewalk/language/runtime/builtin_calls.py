"""Calling a built-in, and making a program's value of what it returns."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from tapewalk.engine.values import Value, concrete
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import convert, parameters
from tapewalk.language.runtime.arguments import by_known_names, wrong_arguments
from tapewalk.language.runtime.arrays import joined, share
from tapewalk.language.runtime.convert import truth
from tapewalk.language.runtime.exceptions import raise_inside_try, raised
from tapewalk.language.runtime.machine import Machine, current
from tapewalk.language.runtime.misuse import refusals
from tapewalk.language.runtime.misuse.refusals import is_tracked
from tapewalk.language.runtime.recorder import Site
from tapewalk.language.runtime.tensor import MICROGRAD, NUMPY, PYTHON, TORCH, Step, Tensor
from tapewalk.language.runtime.values import (
    Builtin,
    describe,
)
from tapewalk.language.runtime.writes import write


def call_builtin(
    machine: Machine, site: Site, builtin: Builtin, args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    machine.budget.step(0)
    given, extras = args, None
    if kwargs:
        given = [*args, *kwargs.values()]
        kwargs, extras = by_known_names(builtin, kwargs)
    machine.site = site
    try:
        found = builtin.function(*args, **kwargs)
        if builtin.relays and not extras:
            return found
        if found is not None and convert.is_engines(found):
            found = _as_result(machine, builtin, found, args, kwargs)
    except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError) as error:
        wrong = wrong_arguments(builtin, args, kwargs)
        kind = "ValueError" if isinstance(error, ValueError) else "TypeError"
        raise raised(kind, wrong.code, wrong.message, wrong.hint) from None
    machine.recorder.place(site, given)
    if type(found) is Tensor and found.library is TORCH:
        machine.misuse.after_operation(machine, given, found)
    for caveat in builtin.caveats:
        if message := caveat(*given):
            machine.note("differs", message)
    return _with_extras(found, given[0] if given else None, **extras) if extras else found


def _with_extras(
    found: Any,
    first: Any,
    dtype: Any = None,
    device: Any = None,
    requires_grad: Any = None,
    inplace: Any = False,
    out: Any = None,
) -> Any:
    """Honours the keywords that any built-in takes."""
    if type(found) is Tensor:
        found = convert.cast(found, dtype)
    if (out := first if truth(inplace) else out) is not None:
        if type(out) is not Tensor:
            message = f"Only an array can be changed in place, and this is {describe(out)}."
            raise TapewalkError("type", message, "Leave that argument out, and assign the result.")
        found = convert.as_tensor(found)
        current().misuse.saved.spare(current(), out, found)
        write(out, found)
        return out
    return found if requires_grad is None else parameters.new_leaf(found, truth(requires_grad))


def _as_result(
    machine: Machine, builtin: Builtin, returned: Any, args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    like = joined(*builtin.operands(args, kwargs))
    if builtin.library is PYTHON and like.library is TORCH and machine.survey.has_marks:
        number = convert.wrap(returned, like, builtin.least)  # PyTorch hands `math` a plain one
        return parameters.as_number(number, "`math`")
    if builtin.library is PYTHON and machine.objects.trying:
        _raise_as_math_does(machine, builtin.name, returned, args)
    if builtin.library is NUMPY and is_tracked(machine, like) and builtin.name != "squeeze":
        refusals.given_to_numpy(machine)
    if builtin.blocks:
        like.requires_grad, like.sources = False, 0
    if builtin.library is not None and not _keeps_its_library(builtin, like):
        like.library = builtin.library
    found = convert.wrap(returned, like, builtin.least)
    if builtin.library is NUMPY and builtin.name in ("array", "asarray"):
        found.is_array = True
    if builtin.view and args and type(whole := args[0]) is Tensor:
        _share(builtin, found, whole, args[1:], kwargs)
        if builtin.blocks:
            machine.misuse.cuts.add(machine, [whole], found, "`.detach()`")
    return found


def _keeps_its_library(builtin: Builtin, like: Tensor) -> bool:
    """NumPy's ufuncs hand a tensor back as a tensor."""
    if like.library is TORCH and builtin.library is NUMPY:
        return isinstance(getattr(np, builtin.name, None), np.ufunc)
    return like.library is MICROGRAD


def _raise_as_math_does(machine: Machine, name: str, returned: Any, args: Sequence[Any]) -> None:
    finite = [np.isfinite(convert.plain(value)).all() for value in (returned, *args)]
    if not finite[0] and all(finite[1:]):
        if name in ("exp", "expm1", "sinh", "cosh"):
            raise_inside_try(machine, "OverflowError", "math range error")
        raise_inside_try(machine, "ValueError", "math domain error")


def _share(
    builtin: Builtin, found: Any, whole: Tensor, args: Sequence[Any], kwargs: dict[str, Any]
) -> None:
    def step(value: Value) -> Value:
        return builtin.function(value, *args, **kwargs)

    if type(found) is not Tensor:
        for position, part in enumerate(found):
            share(part, whole, partial(lambda i, value: step(value)[i], position))
    elif builtin.blocks or found.value is whole.value:
        if found.kind is whole.kind:
            share(found, whole, None, builtin.blocks)
    elif _gives_a_view(step, whole):
        share(found, whole, step)


def _gives_a_view(step: Step, tensor: Tensor) -> bool:
    """Reshaping a view copies it, unless its elements lie evenly spaced. NumPy is asked, with an
    array that is laid out as the real library's is."""
    base = concrete((tensor.view.storage.contents if tensor.view else tensor).value)
    if base.size < 2:
        return True
    is_in_rows = tensor.library is TORCH or 0 in base.strides  # `full` only broadcasts here
    memory = np.empty_like(base, float, order="C" if is_in_rows else "K")
    found = step(tensor.view.derive(memory) if tensor.view else memory)
    return found.size < 2 or np.may_share_memory(found, memory)
