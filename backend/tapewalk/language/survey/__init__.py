"""What the text of a program says before it runs: which libraries it speaks, which names it never
assigns, and which of its numbers are only bookkeeping."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

from tapewalk.language.reader import Source
from tapewalk.language.runtime.tensor import NUMPY, TORCH, Library
from tapewalk.language.survey import bookkeeping
from tapewalk.language.survey.uses import NameUse, Outline, Role, last_name
from tapewalk.schema.common import Span

_PREFIXES: Final = {"torch": "torch", "F": "torch", "nn": "torch"}
# PyTorch's ways to make a parameter without saying `requires_grad`.
_TORCH_MARKS: Final = {"Parameter", "Linear", "Conv1d", "Conv2d", "Embedding", "LayerNorm"}
_READS_GRAD: Final = {"step", "zero_grad", "clip_grad_norm_"}


@dataclass(frozen=True)
class Survey:
    whole_text: Span
    uses: Mapping[str, list[NameUse]]
    """Each reading of a global name, in the order of the text."""
    assigned: frozenset[str]
    """The global names that the program binds itself."""

    default_library: Library
    """Whose methods are meant on a list, a number or an array made with no prefix."""
    imports_arrays: bool
    is_python: bool
    """It has an import or a class, so it was written for Python and not as mathematics."""
    has_marks: bool
    """It says which inputs to differentiate, so the others are constants."""
    reads_grad: bool
    needs_tape: bool
    """It asks for `.grad` or `grad(y, x)`, which only a tape can answer."""

    counts: frozenset[str]
    running_totals: frozenset[str]
    filled: frozenset[str]


def survey(source: Source) -> Survey:
    outline = Outline(source.tree)
    prefixes = {name for name in outline.uses if name not in outline.assigned}
    libraries = outline.libraries | {
        library
        for prefix, library in _PREFIXES.items()
        if prefix in prefixes and outline.uses[prefix][0].role is Role.PREFIX
    }
    methods = {call.func.attr for call in outline.calls if isinstance(call.func, ast.Attribute)}
    reads_grad = "grad" in outline.attributes or bool(methods & _READS_GRAD)
    micrograd = "micrograd" in libraries or "Value" in prefixes
    reads_grad |= micrograd and "print" in prefixes  # a `Value` prints with its gradient
    return Survey(
        whole_text={"start": 0, "end": len(source.text), "line": 1, "column": 1},
        uses=outline.uses,
        assigned=frozenset(outline.assigned),
        default_library=TORCH if "torch" in libraries else NUMPY,
        imports_arrays=bool(outline.libraries & {"numpy", "torch", "jax", "autograd"}),
        is_python=source.is_python,
        has_marks=_has_marks(outline, "torch" in libraries),
        reads_grad=reads_grad,
        needs_tape=reads_grad
        or ("torch" in libraries and "backward" in methods)
        or any(_is_grad_of_a_value(call, outline) for call in outline.calls),
        counts=bookkeeping.counts(outline),
        running_totals=bookkeeping.running_totals(outline),
        filled=bookkeeping.filled(outline),
    )


def _has_marks(outline: Outline, torch: bool) -> bool:
    switches = [
        statement.value
        for statement in outline.attribute_assignments
        if last_name(statement.targets[0]) == "requires_grad"
    ]
    for call in outline.calls:
        name = last_name(call.func)
        own = isinstance(call.func, ast.Name) and name in outline.defined
        if not own and (name == "param" or (torch and name in _TORCH_MARKS)):
            return True
        given = [keyword.value for keyword in call.keywords if keyword.arg == "requires_grad"]
        if name == "requires_grad_":
            given = [*call.args, *given] or [ast.Constant(True)]
        switches += given
    if not torch and outline.has_classes:  # `requires_grad` belongs to an engine of its own
        return False
    return any(not isinstance(switch, ast.Constant) or switch.value for switch in switches)


def _is_grad_of_a_value(call: ast.Call, outline: Outline) -> bool:
    name = last_name(call.func)
    if outline.imported.get(name, name) != "grad":
        return False
    if any(keyword.arg == "inputs" for keyword in call.keywords):
        return True
    if len(call.args) < 2 or isinstance(call.args[1], ast.Constant):
        return False
    first = call.args[0]
    return not isinstance(first, ast.Lambda) and last_name(first) not in outline.defined
