"""The one place that picks how a request's program is run."""

import tapewalk.libraries  # noqa: F401  (it fills the language's namespaces)
from tapewalk.language.program import TypedProgram
from tapewalk.limits import Limits
from tapewalk.runs.program import EditableProgram


def read(text: str, limits: Limits) -> EditableProgram:
    return TypedProgram(text, limits)
