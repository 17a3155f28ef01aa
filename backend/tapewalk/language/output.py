"""Which value is a program's output, and with what it is seeded."""

from tapewalk.engine.values import Value, as_value, ones_like
from tapewalk.errors import TapewalkError
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.calls import did_you_mean
from tapewalk.language.runtime.leaves import fitted
from tapewalk.language.runtime.machine import Ending, Machine
from tapewalk.language.runtime.recorder import Site
from tapewalk.language.runtime.values import NUMBERS, Function, Tensor, describe, is_callable


def choose_output(machine: Machine) -> Ending:
    """The ending whose value, now a tensor, is the output."""
    if (name := machine.options.output) is not None:
        return _as_tensor(machine, _requested(machine, name))
    if machine.last_backward:
        return machine.last_backward
    last, printed = machine.last, machine.last_printed
    if last is None or _is_bare_input(last):
        last = printed or last
    if last is None:
        raise _no_output(machine)
    try:
        return _as_tensor(machine, last)
    except TapewalkError as error:
        earlier = printed or machine.last_array
        if earlier is None or error.code == "limit" or is_callable(last.value):
            raise
    machine.site = Site(last.span)
    which = f"`{earlier.name}`" if earlier.name else f"the value on line {earlier.span['line']}"
    message = (
        f"The last value is {describe(last.value)} and not one array, so the output is {which}."
    )
    machine.note("output", message)
    return _as_tensor(machine, earlier)


def _is_bare_input(ending: Ending) -> bool:
    return type(ending.value) is Tensor and ending.value.leaf is not None


def _requested(machine: Machine, name: str) -> Ending:
    if name not in machine.variables:
        message = f"`output` is `{name[:80]}`, and the program has no such name."
        raise TapewalkError("bad_request", message, did_you_mean(name, machine.variables))
    return Ending(machine.variables[name], name, machine.survey.whole_text)


def _as_tensor(machine: Machine, ending: Ending) -> Ending:
    machine.site, machine.traits = Site(ending.span), 0
    try:
        value = as_value(convert.array(ending.value))
    except TapewalkError as error:
        error.span = error.span or ending.span
        if type(ending.value) is not Tensor and type(ending.value) not in NUMBERS:
            error.message = f"This cannot be the output. {error.message}"
        raise
    machine.recorder.place(machine.site)
    return Ending(Tensor(value, machine.traits), ending.name, ending.span)


def _no_output(machine: Machine) -> TapewalkError:
    functions = [value for value in machine.variables.values() if isinstance(value, Function)]
    hint = "End it with the value to differentiate, as in `x = 2; y = x * x`."
    if functions:
        call = f"{functions[-1].name}({', '.join(functions[-1].positional)})"
        hint = f"Give its arguments values, and end with a call: `{call[:80]}`."
    message = "The program computes no number or array."
    return TapewalkError("syntax", message, hint, machine.survey.whole_text)


def seed_for(machine: Machine, output: Ending) -> Value:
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
