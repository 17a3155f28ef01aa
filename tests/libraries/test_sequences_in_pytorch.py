"""Sequences of statements on shared memory and `.grad`, beside real PyTorch."""

import pytest
import torch

from benchmarks.compare.sequences.verdict import REQUESTS, judge
from tests.asking import codes, differentiated
from tests.language.test_sequences import require_no_silent_difference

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
    "v = h.detach(); v += w; v.sum().backward(); print(w.grad, h, v.requires_grad)",
    "v = h.detach(); v += w; v *= w; v.sum().backward(); print(w.grad, h)",
    "v = h.detach(); v += 1; h *= 2; print(v, v.requires_grad)",
    "h.detach().add_(w); (h * h).sum().backward(); print(w.grad)",
    "v = h.detach()[0]; v[1] = 4; (h * h).sum().backward(); print(w.grad, v)",
    "a = np.zeros(3); a[:] = w; print(a)",
    "a = np.zeros(3); a[0] = w[1]; print(a)",
    "h.data += 1; (h * h).sum().backward(); print(w.grad)",
    "h.data[0] = 2; (h * h).sum().backward(); print(w.grad)",
    "v = torch.ones(2, 3); h.data = v; v += 1; print(h); (h * h).sum().backward(); print(w.grad)",
    "v = torch.ones(3, 3); w.data = v[1]; v *= 3; print(w); w.data[0] = 5; print(v)",
    "v = torch.arange(6.).view(2, 3); u = v[0]; u.data = v[1]; print(u, v)",
    "v = h.detach(); h.data = torch.zeros(2, 3); print(v, h)",
    "v = torch.zeros(2); v.data = torch.tensor([3, 4]); print(v // 2, torch.arange(9)[v])",
    "v = h[0]; h += 1; v.data = v.data * 2; v.sum().backward(); print(v, h, w.grad)",
    "v = h[0]; h *= w; v.sum().backward(); print(v, w.grad)",
    "v = torch.zeros(2, 3); u = v[1]; v += w; u.sum().backward(); print(u.requires_grad, w.grad)",
    "v = h.sum(); u = v.view(1, 1); u[0] = w[0] * 3; v.backward(); print(v, w.grad)",
    "n = torch.tensor([1, 2, 3]); n.copy_(w * 4); print(n.requires_grad, n.numpy())",
    "m = h > 0; m[0] = torch.tensor([0.0, 0.5, 2.0]); print(m, m.sum(), ~m)",
    "m = np.array([True, False]); m[:] = [0, 3]; print(m, m.sum())",
    "n = np.array([1, 2]); n[0] = 4.0; print(n, np.arange(9)[n])",
    "h.sum().backward(retain_graph=True); g = w.grad[1:]; h.sum().backward(); print(g)",
    "h.sum().backward(retain_graph=True); g = w.grad.numpy(); h.sum().backward(); print(g)",
    "v = h.detach(); h *= w; (v * h).sum().backward(); print(v.requires_grad, w.grad)",
    "v = w[1:]; w.data *= 2; (v * v).sum().backward(); print(v.is_leaf, w.grad)",
    "v = w.detach(); w.data *= 2; v += 1; (w * w).sum().backward(); print(v.grad, w.grad)",
    (
        "(w**3).sum().backward(create_graph=True); g = w.grad; "
        "(w**2).sum().backward(create_graph=True); print(g, w.grad)"
    ),
    (
        "h.retain_grad(); h.sum().backward(retain_graph=True); h.grad = h.grad * 3; "
        "h.sum().backward(); print(h.grad)"
    ),
    (
        "h.retain_grad(); h.sum().backward(retain_graph=True); h.grad = None; "
        "h.sum().backward(); print(h.grad)"
    ),
    "h.retain_grad(); h.sum().backward(retain_graph=True); h.grad = None; print(h.grad)",
    "w.grad = torch.ones(3); h.sum().backward(); print(w.grad)",
    (
        "o = torch.optim.SGD([w], 0.5); y = (w * w).sum(); y.backward(retain_graph=True); "
        "o.step(); y.backward()"
    ),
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


@pytest.mark.parametrize("kind", ["torch", "both", "modules"])
def test_no_difference_is_silent(kind):
    require_no_silent_difference(kind)


@pytest.mark.parametrize(
    ("write", "is_noted"),
    [
        ("h[:2] = h[:, 0]", True),
        ("h[0, 1:] = h[0, :-1]", True),
        ("h[:2] = h[:, 0].clone()", False),
        ("h[0] = h[0]", False),
        ("h[0] = h[1]", False),
        ("h[0] = h[0, 0]", False),
        ("other = h + 1\nh[:2] = other[:, 0]", False),
    ],
)
def test_only_a_write_over_what_it_reads_has_a_note(write, is_noted):
    program = f"import torch\nh = torch.arange(9.).view(3, 3)\n{write}\nh.sum()"
    assert ("differs" in codes(differentiated(program))) == is_noted


@pytest.mark.parametrize(
    "lines",
    [
        "x = 2.0\nn = np.arange(2)\nn[1] = x\nloss = np.sum(n * 1.5)",
        "m = np.array([1.5, 2.5], dtype=int)\nn = np.arange(2)\nn *= m\nloss = np.sum(n)",
    ],
)
def test_what_whole_numbers_would_drop_has_a_note_and_no_refusal(lines):
    found = codes(differentiated(f"import numpy as np\n{lines}"))
    assert "differs" in found
    assert "would_raise" not in found
