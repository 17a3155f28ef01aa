"""What the names in a training loop usually mean."""

import re
from functools import lru_cache
from typing import Final

from tapewalk.runs.gradient_names import bare

_WORD: Final = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]")
_LOSS: Final = {"loss", "cost", "objective", "mse", "sse", "nll", "bce", "xent", "risk", "energy"}
_ERROR: Final = {"error", "errors", "err", "residual", "residuals", "resid"}
_ANOTHER_SET: Final = {"test", "val", "valid", "validation", "dev", "best", "smooth", "history"}
_RATE: Final = {"lr", "rate", "eta", "alpha", "step", "stepsize", "learningrate", "η", "α"}
_TIME_STEP: Final = {"dt", "time", "tau"}
_GRADIENT: Final = {
    *("grad", "grads", "gradient", "gradients", "delta", "deltas", "nabla", "adjoint"),
    *("derivative", "derivatives", "deriv", "prime"),
}
_BACKWARD: Final = {
    *("backward", "backwards", "backprop", "backpropagate", "backpropagation", "backpass"),
    *("back", "bwd", "bprop", "vjp"),
}
_CHORES: Final = {
    *("zero", "zeros", "clear", "reset", "clip", "check", "checking", "print", "plot", "show"),
    *("numerical", "numeric", "num", "finite", "approx", "no", "test", "requires", "norm", "stop"),
    *("retain", "enable", "fn", "fun", "func"),
}
_COMPARISON: Final = {
    "diff",
    "difference",
    "check",
    "close",
    "allclose",
    "isclose",
    "ok",
    "numeric",
    "numerical",
    "gap",
}


@lru_cache(maxsize=4096)
def words(name: str) -> frozenset[str]:
    """Those of `train_loss`, `trainLoss` or `self.train_loss[3]`, in lower case."""
    return frozenset(word.lower() for word in _WORD.findall(bare(name).partition("[")[0]))


@lru_cache(maxsize=4096)
def loss_rank(name: str) -> int:
    """How surely it names the loss that is minimised: from 0 for not at all, to 3."""
    found = words(name)
    if found & (_GRADIENT | _BACKWARD | {"d"}):
        return 0
    if found & _LOSS or bare(name) in ("L", "J", "E"):
        return 1 if found & _ANOTHER_SET else 3 if len(found) == 1 else 2
    return int(is_error(name) or bool(found & {"losses", "costs"}))


def is_error(name: str) -> bool:
    """It may be a loss, or only the difference between a prediction and its target."""
    return bool(words(name) & _ERROR)


def is_rate(name: str) -> bool:
    return bool(words(name) & _RATE) and not is_time_step(name)


def is_learning_rate(name: str) -> bool:
    """As against a rate of interest, or a step of any kind."""
    return bool(words(name) & {"lr", "eta", "η", "learning", "learn", "learningrate"})


def is_time_step(name: str) -> bool:
    return bool(words(name) & _TIME_STEP)


def says_gradient(name: str) -> bool:
    return bool(words(name) & _GRADIENT) and not is_chore(name)


def says_backward(name: str) -> bool:
    return bool(words(name) & _BACKWARD) and not is_chore(name)


def is_chore(name: str) -> bool:
    """It is about gradients and works none out, as `zero_grad` and `numerical_gradient` are."""
    return bool(words(name) & _CHORES)


def is_comparison(name: str) -> bool:
    return bool(words(name) & (_COMPARISON | _ERROR))
