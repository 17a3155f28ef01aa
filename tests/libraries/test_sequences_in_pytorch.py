"""Sequences of statements that once differed in silence, beside real PyTorch."""

import pytest
import torch

from benchmarks.compare.sequences.verdict import REQUESTS, judge
from tests.asking import codes, differentiated

START = [
    "import numpy as np",
    "import torch",
    "w = torch.tensor([0.5, -1.5, 0.75], requires_grad=True)",
    "h = w * torch.tensor([[1.0, 2.0, 3.0], [0.5, 0.25, -1.0]])",
]
SEQUENCES = [
    "h.detach_(); v = h[:1]; h.requires_grad_(); v.sum().backward(); print(w.grad)",
    "v = h.max(-1).values; v.add_(0.125); (v * v).sum().backward(); print(w.grad)",
    "v = w.t(); w.requires_grad = False; v.copy_(torch.ones(3))",
    "v = h.detach(); v -= w; v -= 1.5; print(h)",
    "w.g = h.sum(0); w.g += 1; print(w.g, hasattr(h, 'g'))",
    "v = h.flatten(); h[:1] = 0.125; h.detach_(); v.sum().backward(); print(w.grad)",
    "v = h.flatten(); h.detach_(); v.sum().backward(); print(w.grad)",
    "v = w[1:]; w.requires_grad = False; w *= 1.5; print(v.requires_grad); v.sum().backward()",
]


@pytest.fixture(autouse=True)
def in_float64():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("fields", REQUESTS, ids=str)
@pytest.mark.parametrize("sequence", SEQUENCES)
def test_it_does_what_pytorch_does(sequence, fields):
    verdict = judge([*START, *sequence.split("; ")], fields)
    assert verdict.outcome in ("agrees", "raises in both"), verdict.detail


def test_a_write_over_what_it_reads_has_a_note():
    program = "import torch\nh = torch.arange(9.).view(3, 3)\nh[:2] = h[:, 0]{}\nh.sum()"
    assert "differs" in codes(differentiated(program.format("")))
    assert "differs" not in codes(differentiated(program.format(".clone()")))
