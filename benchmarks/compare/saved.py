"""Compares `saved_bytes` with what PyTorch's saved-tensor hooks see, on the same text.

Each model lists, in numbers, where PyTorch's rules read something other than ours do.
Exits with 1 if those reasons do not add up to the difference.
"""

import sys

import torch

from tests.asking import ask

BYTES = 8
START = """import torch
import torch.nn.functional as F
from torch.utils.checkpoint import checkpoint
def weights(*shape):
    return torch.randn(*shape, dtype=torch.float64, requires_grad=True)
def data(*shape):
    return torch.randn(*shape, dtype=torch.float64)
"""
RESULT_FOR_INPUT = "its {} reads the result, which the next product saves anyway; ours, the input"

# For each model: its text, and how many more numbers PyTorch saves, by reason.
MODELS = {
    "linear regression": (
        "X = data(32, 8); y = data(32); w = weights(8)\nloss = ((X @ w - y) ** 2).mean()",
        {},
    ),
    "a chain of sines": (
        "h = weights(100)\nfor i in range(16):\n    h = h.sin()\nloss = h.sum()",
        {},
    ),
    "the same, in 4 checkpoints": (
        "h = weights(100)\nfor i in range(4):\n"
        "    h = checkpoint(lambda t: t.sin().sin().sin().sin(), h, use_reentrant=False)\n"
        "loss = h.sum()",
        {},
    ),
    "an attention head": (
        "X = data(6, 8); Wq = weights(8, 4); Wk = weights(8, 4); Wv = weights(8, 4)\n"
        "out = torch.softmax((X @ Wq) @ (X @ Wk).T / 2, dim=1) @ (X @ Wv)\n"
        "loss = (out * out).sum()",
        {},
    ),
    "two layers with cross-entropy": (
        "X = data(32, 8); W1 = weights(8, 16); W2 = weights(16, 4)\n"
        "loss = F.cross_entropy(torch.relu(X @ W1) @ W2, torch.arange(32) % 4)",
        {RESULT_FOR_INPUT.format("relu"): -32 * 16, "its loss saves the batch's total weight": 1},
    ),
    "a recurrent cell, 10 steps": (
        "W = weights(16, 16); h = data(4, 16)\nfor t in range(10):\n    h = torch.tanh(h @ W)\n"
        "loss = (h * h).sum()",
        {RESULT_FOR_INPUT.format("tanh"): -10 * 4 * 16},
    ),
    "a convolution with pooling": (
        "X = data(2, 1, 8, 8); K = weights(3, 1, 3, 3)\n"
        "loss = (F.max_pool2d(F.conv2d(X, K), 2) ** 2).sum()",
        {
            "its convolution saves the kernel, though the image needs no gradient": 27,
            "its pooling saves each window's winner; ours finds it again": 2 * 3 * 3 * 3,
        },
    ),
    "layer norm": (
        "x = weights(8, 16)\nloss = F.layer_norm(x, (16,)).sin().sum()",
        {"it saves each row's mean and deviation; ours works them out again": 2 * 8},
    ),
}


def saved_by_pytorch(program):
    """Each storage once, at 8 bytes a number."""
    storages = {}

    def pack(tensor):
        storage = tensor.untyped_storage()
        storages[storage.data_ptr()] = storage.nbytes() // tensor.element_size(), tensor
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(pack, lambda tensor: tensor):
        exec(program, {})
    return BYTES * sum(numbers for numbers, _ in storages.values())


def main():
    print(f"Saved bytes, beside PyTorch {torch.__version__}\n   ours  PyTorch")
    failed = False
    for name, (text, reasons) in MODELS.items():
        ours, theirs = ask("cost", START + text)["saved_bytes"], saved_by_pytorch(START + text)
        unexplained = theirs - ours - BYTES * sum(reasons.values())
        print(f"{ours:7} {theirs:8}  {name}")
        for reason, numbers in reasons.items():
            print(f"{BYTES * numbers:+16}    {reason}")
        if unexplained:
            print(f"{unexplained:+16}    FAIL: unexplained")
            failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main())
