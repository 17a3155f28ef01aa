"""What to write in place of the names that tutorials use and this language lacks."""

import re
from typing import Final

from tapewalk.errors import TapewalkError

REAL_PYTORCH: Final = "To run the file with the real PyTorch, use `tapewalk open FILE`."
BEYOND_A_FIRST_COURSE: Final = f"The libraries here stop at a first course. {REAL_PYTORCH}"
_BY_NAMES: Final = {
    "approx_fprime check_grad": (
        "Delete this line and use Check, which sets each gradient beside central differences."
    ),
    "next_functions draw_dot": "Delete this line: the tape shows each operation.",
    "register_hook register_forward_hook register_full_backward_hook": (
        "For the gradient of `y`, call `y.retain_grad()`, and print `y.grad` after `.backward()`."
    ),
    "IterableDataset RandomSampler SubsetRandomSampler WeightedRandomSampler": (
        "Slice the arrays: `for i in range(0, len(X), 8): xb, yb = X[i:i + 8], y[i:i + 8]`."
    ),
    "ReduceLROnPlateau OneCycleLR CyclicLR LinearLR CosineAnnealingWarmRestarts": (
        'Set the rate in the loop: `optimizer.param_groups[0]["lr"] = rate`.'
    ),
    "LBFGS Adadelta Adamax NAdam RAdam": "Use SGD, Adam, AdamW, RMSprop or Adagrad.",
    "BatchNorm2d batch_norm": (
        "Write `(x - x.mean(0)) / (x.var(0, unbiased=False) + 1e-5).sqrt() * gamma + beta`."
    ),
    "RNN RNNCell LSTM LSTMCell GRU GRUCell": (
        "Write the cell in a loop: `for x in xs: h = tanh(x @ Wx + h @ Wh + b)`."
    ),
    "MultiheadAttention": "Write `softmax(q @ k.mT / sqrt(d)) @ v`.",
    "multinomial categorical": "Write `np.random.choice(len(p), p=p)`.",
    "eig eigvals": "For a symmetric matrix, use `eigh` or `eigvalsh`.",
    "minimize optimize": "Write the descent out: `for _ in range(100): x = x - 0.1 * grad(f)(x)`.",
    "load loadtxt genfromtxt read_csv": "There are no files here. Type the numbers as a list.",
    "fromkeys": "Write `{key: 0 for key in keys}`.",
}
_NEEDS_PYTORCH: Final = re.compile("^torch|load|csv|hook")
_INSTEAD: Final = {name: hint for names, hint in _BY_NAMES.items() for name in names.split()}


def advice(path: str) -> TapewalkError | None:
    """The error for a dotted name, if we know what to write in place of some part of it."""
    hint = next((_INSTEAD[name] for name in reversed(path.split(".")) if name in _INSTEAD), None)
    message = f"`{path[:80]}` is not part of this language."
    if hint and _NEEDS_PYTORCH.search(path):
        hint += f" {REAL_PYTORCH}"
    return TapewalkError("unsupported", message, hint) if hint else None
