"""A program's exceptions, and which of our own errors an `except` may catch."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Final

from tapewalk.errors import ErrorCode, TapewalkError
from tapewalk.language.runtime.classes import OBJECT, Class, Instance
from tapewalk.language.runtime.tensor import TORCH

if TYPE_CHECKING:
    from tapewalk.language.runtime.machine import Machine

EXCEPTIONS: Final = {"BaseException": Class("BaseException", OBJECT)}
for _base, _names in {
    "BaseException": "Exception KeyboardInterrupt SystemExit",
    "Exception": "ArithmeticError AssertionError AttributeError ImportError LookupError NameError "
    "MemoryError OSError RuntimeError StopIteration TypeError ValueError Warning",
    "ArithmeticError": "FloatingPointError OverflowError ZeroDivisionError",
    "ImportError": "ModuleNotFoundError",
    "LookupError": "IndexError KeyError",
    "OSError": "FileNotFoundError",
    "RuntimeError": "NotImplementedError RecursionError",
    "ValueError": "LinAlgError",
    "Warning": "DeprecationWarning FutureWarning RuntimeWarning UserWarning",
}.items():
    EXCEPTIONS.update({name: Class(name, EXCEPTIONS[_base]) for name in _names.split()})
BASE_EXCEPTION: Final = EXCEPTIONS["BaseException"]

# A limit is not here, nor what this language lacks: Python would not have raised there.
_AS_IN_PYTHON: Final = {
    "type": "TypeError",
    "shape": "ValueError",
    "index": "IndexError",
    "math": "LinAlgError",
    "missing_input": "NameError",
}


class Raised(TapewalkError):
    """An exception on its way to an `except`. If none takes it, it is an error like any other."""

    def __init__(
        self, exception: Instance, code: ErrorCode, message: str, hint: str | None = None
    ) -> None:
        super().__init__(code, message, hint)
        self.exception = exception


def raised(kind: str, code: ErrorCode, message: str, hint: str | None = None) -> Raised:
    """An error of ours for which Python has the exception `kind`."""
    return Raised(Instance(EXCEPTIONS[kind], {"args": (message,)}), code, message, hint)


def raise_inside_try(machine: Machine, kind: str, message: str) -> None:
    """For what gets only a note here, such as `1 / 0`: a `try` expects the exception."""
    if machine.objects.trying:
        raise raised(kind, "math", message)


def exception_of(machine: Machine, error: TapewalkError) -> Instance | None:
    """What an `except` sees of the error, if it may see it at all."""
    if isinstance(error, Raised):
        return error.exception
    if (kind := _AS_IN_PYTHON.get(error.code)) is None:
        return None
    if error.code in ("shape", "math") and machine.survey.default_library is TORCH:
        kind = "RuntimeError"
    return Instance(EXCEPTIONS[kind], {"args": (error.message,)})


@BASE_EXCEPTION.method("__init__")
def _keep_arguments(self: Instance, *args: Any) -> None:
    self.attributes["args"] = args
