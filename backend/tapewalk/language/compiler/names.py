"""Reading a name, and saying why it has no value."""

import ast
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language.advice import advice
from tapewalk.language.compiler.context import Code, Context, expression
from tapewalk.language.compiler.imports import member_at
from tapewalk.language.namespaces import bare
from tapewalk.language.reader.products import MATHS_FUNCTIONS
from tapewalk.language.runtime import inputs
from tapewalk.language.runtime.machine import Machine, Scope
from tapewalk.language.runtime.values import MISSING, Namespace
from tapewalk.language.spelling import did_you_mean, mend_in
from tapewalk.language.survey import Survey
from tapewalk.language.survey.uses import NameUse, Role
from tapewalk.schema.common import Span

_OUT_OF_REACH: Final = {
    *("eval", "exec", "compile", "open", "input", "globals", "locals"),
    *("delattr", "__import__", "__builtins__", "exit", "quit"),
}
_IN_OTHER_WORDS: Final = {
    **{word.lower(): f"Did you mean `{word}`?" for word in ("True", "False", "None")},
    "T": "For a transpose, write `A.T`.",
    "Np": "Did you mean `np`?",
    "backward": "Write `y.backward()`.",
    "sec": "Write `1 / cos(x)`.",
    "csc": "Write `1 / sin(x)`.",
    "cot": "Write `1 / tan(x)`.",
    "Σ": "Did you mean `sum`?",
}


@expression.register
def _name(node: ast.Name, context: Context) -> Code:
    name, span = node.id, context.span(node)

    def read(scope: Scope) -> Any:
        outer: Scope | None = scope
        while outer:
            if name in outer.names:
                return outer.names[name]
            outer = outer.parent
        return _unassigned(scope.machine, node, span)

    return read


def _unassigned(machine: Machine, node: ast.Name, span: Span) -> Any:
    name = node.id
    found = machine.imported.get(name, MISSING)
    if isinstance(found, TapewalkError):
        raise TapewalkError(found.code, found.message, found.hint, span)
    if found is not MISSING:
        return found
    found = machine.built_in.get(name, MISSING)
    if found is MISSING and name not in machine.survey.assigned:
        found = machine.built_in[name] = _built_in(name, machine.survey)
    elif found is MISSING and name in machine.options.inputs and name not in machine.leaves.named:
        return inputs.from_request(machine, name, span)  # as for `x = x + 1`
    elif found is MISSING:
        found = bare.find(name)
    if found is MISSING:
        raise _no_value(machine, node, span)
    return found


def _built_in(name: str, survey: Survey) -> Any:
    """In `F * d`, `F` is a number with no value, and not PyTorch's prefix."""
    found = bare.find(name)
    as_prefix = any(use.role in (Role.PREFIX, Role.MEASURED) for use in survey.uses.get(name, ()))
    return MISSING if isinstance(found, Namespace) and len(name) == 1 and not as_prefix else found


def free_names(survey: Survey) -> dict[str, NameUse]:
    """The names that the program reads as values and never assigns, each with its first use."""
    return {
        name: uses[0]
        for name, uses in survey.uses.items()
        if name not in survey.assigned and any(use.role is not Role.CALLED for use in uses)
    }


def _no_value(machine: Machine, node: ast.Name, span: Span) -> TapewalkError:
    name, survey = node.id, machine.survey
    shown = name[:80]
    role = next((use.role for use in survey.uses.get(name, ()) if use.node is node), None)
    if name in _OUT_OF_REACH and role is Role.CALLED:
        return TapewalkError("unsupported", f"`{name}` is not part of this language.", span=span)
    if name in survey.assigned or role is None:
        message = f"`{shown}` has no value yet at this point."
        hint = "Assign it on an earlier line."
        if role is None:
            return TapewalkError("unknown_name", message, hint, span)
        code: Any = "unknown_name" if role is Role.CALLED else "missing_input"
        return TapewalkError(code, message, hint, span, names=[name])
    known = {*machine.variables, *machine.imported, *bare.names()}
    guess = did_you_mean(name, known) if len(name) > 2 else _other_case(name, machine)
    if role is Role.CALLED:
        if error := advice(name):
            return error
        guess = _IN_OTHER_WORDS.get(name) or _with_prefix(name) or guess
        hint = guess or f"Define it with `def {shown}(x):`, or write `{shown} * (…)` to multiply."
        message = f"There is no function called `{shown}`."
        return TapewalkError("unknown_name", message, hint, span, **mend_in(guess))
    missing = [
        other
        for other in free_names(survey)
        if other not in machine.variables and other not in machine.imported
        if _built_in(other, survey) is MISSING
    ]
    listed = ", ".join(f"`{other[:80]}`" for other in missing[:10])
    message = f"{listed} {'has' if len(missing) == 1 else 'have'} no value."
    cure = f"Assign one first, as in `{shown} = 2`."
    guess = _IN_OTHER_WORDS.get(name) or _run_together(name, machine) or guess
    hint = " ".join(filter(None, [guess, cure]))
    return TapewalkError("missing_input", message, hint, span, names=missing, **mend_in(guess))


def _with_prefix(name: str) -> str | None:
    for prefix in ("np", "np.linalg", "np.random", "math", "torch", "F", "jax", "jax.lax"):
        first, *rest = prefix.split(".")
        if member_at(".".join([bare.find(first).name, *rest, name])) is not MISSING:
            return f"Did you mean `{prefix}.{name}`?"
    return None


def _other_case(name: str, machine: Machine) -> str | None:
    return did_you_mean(name, [other for other in machine.variables if len(other) == len(name)])


def _run_together(name: str, machine: Machine) -> str | None:
    """A name is never split, so `xy`, `πx`, `sinx` and `dy/dx` each hold names with no value."""
    first, last, known = name[:-1], name[-1], machine.variables
    if 1 < len(name) < 5 and all(letter in known or letter == "π" for letter in name):
        return f"Did you mean `{'*'.join(name)}`?"
    if first in MATHS_FUNCTIONS and last in known:
        return f"Did you mean `{first}({last})`?"
    if name[0] in "d∂" and name[1:] in known:
        return "For a derivative such as dy/dx, write `grad(y, x)`."
    return None
