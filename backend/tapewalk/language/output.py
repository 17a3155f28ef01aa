"""Which value is a program's output, and with what it is seeded."""

from tapewalk.engine.values import Value, as_value, ones_like
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.arrays import joined, result
from tapewalk.language.runtime.leaves import fitted
from tapewalk.language.runtime.machine import Machine
from tapewalk.language.runtime.parts import Candidate
from tapewalk.language.runtime.recorder import Site
from tapewalk.language.runtime.tensor import Tensor
from tapewalk.language.runtime.values import NUMBERS, Function, describe, is_callable
from tapewalk.language.spelling import did_you_mean


def choose_output(machine: Machine) -> Candidate:
    """The candidate whose value, now a tensor, is the output."""
    if (name := machine.options.output) is not None:
        return _as_tensor(machine, _requested(machine, name))
    if machine.outputs.last_backward:
        return machine.outputs.last_backward
    last, printed = machine.outputs.last, machine.outputs.last_printed
    if last is None or _is_bare_input(machine, last):
        last = printed or last
    if last is None:
        raise _no_output(machine)
    if last is not printed:
        _note_surprise(machine, last)
    try:
        return _as_tensor(machine, last)
    except TapewalkError as error:
        earlier = printed or machine.outputs.last_array
        if earlier is None or error.code == "limit" or is_callable(last.value):
            raise
    machine.site = Site(last.span)
    what = f"The last value is {describe(last.value)} and not one array"
    machine.note("output", f"{what}, so the output is {_which(earlier)}.")
    return _as_tensor(machine, earlier)


def _is_bare_input(machine: Machine, candidate: Candidate) -> bool:
    """Or a count, or a list of inputs: it was typed, and not computed."""
    if candidate.name in machine.roles.counts:
        return convert.input_array(candidate.value) is machine.roles.counts[candidate.name]
    items = candidate.value.values() if type(candidate.value) is dict else candidate.value
    if type(convert.input_array(candidate.value)) not in (list, dict):
        items = [items]
    arrays = map(convert.input_array, items)
    return all(type(item) is Tensor and item.leaf is not None for item in arrays)


def _note_surprise(machine: Machine, last: Candidate) -> None:
    """A forgotten `return` or call leaves an earlier value as the output."""
    functions = [value for value in machine.variables.values() if isinstance(value, Function)]
    if nothing := machine.outputs.got_nothing:
        machine.site = Site(nothing.span)
        why = f"This call returned nothing, so `{nothing.name}` is None. Is a `return` missing?"
    elif functions and last.name and _is_bare_input(machine, last):
        machine.site = Site(last.span)
        why = f"To differentiate a function, end with a call: `{_call_of(functions[-1])}`."
    else:
        return
    machine.note("output", f"The output is {_which(last)}. {why}")


def _which(candidate: Candidate) -> str:
    return (
        f"`{candidate.name}`" if candidate.name else f"the value on line {candidate.span['line']}"
    )


def _call_of(function: Function) -> str:
    return f"{function.name}({', '.join(function.positional)})"[:80]


def _requested(machine: Machine, name: str) -> Candidate:
    if name not in machine.variables:
        message = f"The output is set to `{name[:80]}`, and the program has no such name."
        raise TapewalkError("bad_request", message, did_you_mean(name, machine.variables))
    return Candidate(machine.variables[name], name, machine.survey.whole_text)


def _as_tensor(machine: Machine, candidate: Candidate) -> Candidate:
    machine.site = Site(candidate.span)
    try:
        value = as_value(convert.array(candidate.value))
    except TapewalkError as error:
        error.span = error.span or candidate.span
        if is_callable(candidate.value):
            error.message = (
                f"The output is {describe(candidate.value)}, and not a number or an array."
            )
            error.hint = "End with a call, such as `f(x)`, `x.sum()` or `grad(f)(x)`."
        elif type(candidate.value) is not Tensor and type(candidate.value) not in NUMBERS:
            error.message = f"This cannot be the output. {error.message}"
        raise
    machine.recorder.place(machine.site)
    return Candidate(
        result(machine, value, joined([candidate.value])), candidate.name, candidate.span
    )


def _no_output(machine: Machine) -> TapewalkError:
    functions = [value for value in machine.variables.values() if isinstance(value, Function)]
    hint = "End it with the value to differentiate, as in `x = 2; y = x * x`."
    if functions:
        hint = f"Give its arguments values, and end with a call: `{_call_of(functions[-1])}`."
    message = "The program computes no number or array."
    return TapewalkError("syntax", message, hint, machine.survey.whole_text)


def seed_for(machine: Machine, output: Candidate) -> Value:
    value, options = output.value.value, machine.options
    if options.seed is not None:
        return fitted("The seed", options.seed, value)
    if output.seed is not None:
        return output.seed
    if value.shape and options.mode in ("reverse", "effects"):
        machine.site = Site(output.span)
        machine.note(
            "seed",
            f"The output has the shape {value.shape}, so it is seeded with ones. "
            "The gradients are those of its sum.",
        )
    return ones_like(value)
