"""Runs a generated program in CPython, with the real libraries."""

import re
import sys
import warnings
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

# The starts of PyTorch's refusals that the note `would_raise` stands for.
MISUSED_AUTOGRAD = re.compile(
    "Trying to backward through the graph a second time"
    "|one of the variables needed for gradient computation has been modified"
    "|a (view of a )?leaf Variable that requires grad is being used in an in-place"
    "|element 0 of tensors does not require grad"
    "|[Oo]nly Tensors of floating point"
    r"|Can't call numpy\(\) on Tensor that requires grad"
    "|grad can be implicitly created only for scalar outputs"
)


def is_tensor(value):
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def plain(value):
    """Nested lists, so that every digit is printed."""
    if is_tensor(value) or isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(plain, value))
    return {k: plain(v) for k, v in value.items()} if isinstance(value, dict) else value


@lru_cache(maxsize=4096)
def _compiled(statement):
    return compile(statement, "<program>", "exec")


@dataclass
class Real:
    names: dict = field(default_factory=dict)
    printed: list = field(default_factory=list)
    error: Exception | None = None
    passes: list = field(default_factory=list)
    """For each `.backward()`, if they are watched: its own gradient of each named parameter."""

    def __post_init__(self):
        self.names["print"] = lambda *values: self.printed.append(
            " ".join(str(plain(value)) for value in values)
        )

    def run(self, statements):
        self.error = None
        with warnings.catch_warnings(action="ignore"):
            try:
                for statement in statements:
                    exec(_compiled(statement), self.names)
            except Exception as error:
                self.error = error.with_traceback(None)
        return self

    def run_watching(self, statements):
        """As `run`, and fills `passes`."""
        torch = sys.modules["torch"]
        backward = torch.Tensor.backward

        def watched(loss, gradient=None, **options):
            found, hooks = {}, []
            for name, value in self.names.items():
                if is_tensor(value) and value.is_leaf and value.requires_grad:
                    hooks.append(value.register_hook(lambda g, n=name: found.update({n: plain(g)})))
            backward(loss, gradient, **options)
            self.passes.append(found)
            for hook in hooks:
                hook.remove()

        torch.Tensor.backward = watched
        try:
            return self.run(statements)
        finally:
            torch.Tensor.backward = backward

    @property
    def misuses_autograd(self):
        return bool(self.error and MISUSED_AUTOGRAD.match(str(self.error)))
