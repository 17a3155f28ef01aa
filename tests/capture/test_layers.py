"""Every layer of `torch.nn`, beside PyTorch's own gradients."""

import re
from pathlib import Path

import pytest
import torch
from torch import nn

import tapewalk
from tapewalk.analysis.cost.counts import counter_of
from tapewalk.capture.graph import found
from tapewalk.capture.layers import layers, standardized
from tests.capture.captured import assert_agrees, left_to_pytorch
from tests.capture.layers import NOT_LAYERS, SAMPLES, real

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DOC = (Path(__file__).parents[2] / "docs/pytorch.md").read_text(encoding="utf-8")
WITH_OUR_FORMULAS = set(re.findall(r"`(\w+)`", DOC.split("| our formulas |")[1].split("\n")[0]))


def weighed(_returned):
    """One number, to which every element of every result adds its own share.

    A name that starts with `_` is given to no node.
    """
    return sum((_ * torch.randn(_.shape)).sum() for _ in found([_returned], torch.Tensor))


def captured(f, inputs, leaves):
    with tapewalk.capture() as run:
        weighed(f(*inputs)).backward()
    given = {f"inputs[{i}]": x for i, x in enumerate(inputs) if isinstance(x, torch.Tensor)}
    assert_agrees(run, given | leaves, 2e-5)
    assert run.steps
    return run


def test_every_layer_has_a_sample():
    layers = {n for n, c in vars(nn).items() if isinstance(c, type) and issubclass(c, nn.Module)}
    assert {name for name in layers if not name.startswith("Lazy")} - NOT_LAYERS == set(SAMPLES)
    assert set(SAMPLES) >= WITH_OUR_FORMULAS


@pytest.mark.parametrize("name", SAMPLES)
def test_layer(name):
    arguments, make_inputs = SAMPLES[name]
    layer = getattr(nn, name)(*(a() if callable(a) else a for a in arguments))
    for is_training in (True, False):
        layer.train(is_training).zero_grad()
        run = captured(layer, make_inputs(), dict(layer.named_parameters()))
        if is_training:
            assert (not left_to_pytorch(run)) == (name in WITH_OUR_FORMULAS), left_to_pytorch(run)


def test_a_lazy_layer_takes_its_shape_inside_the_capture():
    layer = nn.Sequential(nn.LazyLinear(3), nn.LazyBatchNorm1d())
    captured(layer, [real(4, 2)], dict(layer.named_parameters()))


INDEX = torch.tensor([[0, 2], [1, 1], [3, 0]])
OURS = """
2 - a / b + 3 / b - -a; torch.add(a, b, alpha=2) ** 2; 2 ** a * b.abs().rsqrt(); a.T @ b; a.mT.mm(b)
a.sum(0) + b.mean(dim=1, keepdim=True); a.sum(axis=1) * b.var(1) * a.std(); a.prod(1); a.max()
a.max(1).values + torch.min(a, b).amax(1); a.logsumexp(-1); a.cumsum(1); a.norm() + b.norm(dim=0)
a.clamp(-0.5, 0.5) + b.clamp(min=0); torch.where(a > 0, a, b); a.masked_fill(b > 0, 2)
a[INDEX[:, 1]] + a[..., 1:2] + b[None, -1]; a[b > 0]; a.gather(1, INDEX); a.split([1, 3], 1)[1]
a.chunk(2, 1)[1] * b.unbind(1)[2][:, None]; torch.cat([a, b], 1); torch.stack((a, b), dim=-1)
a.view(2, -1).unsqueeze(0).permute(2, 0, 1).expand(-1, 2, 2); a.repeat(2, 1).flip(0).roll(1, 1)
a.tril().double(); torch.einsum("ij,kj->ik", a, b); F.gelu(a, approximate="tanh")
F.cross_entropy(a, INDEX[:, 0], b[0].detach().abs(), ignore_index=1, label_smoothing=0.1)
F.cross_entropy(a, b.softmax(1), reduction="none"); F.mse_loss(a, b, reduction="sum")
F.scaled_dot_product_attention(a, b, b, is_causal=True); F.max_pool2d(a[None], 2, 1, ceil_mode=True)
F.conv2d(a[None, None], b[None, None, :, :3], padding="same")
"""
THEIRS = """
a.relu().clamp(min=0); a.sort(1); a.topk(2); F.normalize(a); torch.linalg.svdvals(a); a.norm(1)
torch.div(a, b, rounding_mode="floor"); F.embedding(INDEX % 3, a, padding_idx=1); a.round() * b
F.binary_cross_entropy_with_logits(a, b.sigmoid(), pos_weight=b[0].detach()); F.gumbel_softmax(a)
torch.addmm(a[:, :3], a, b.T, beta=2); torch.normal(a, 1.0, generator=torch.Generator()) * b
"""


def expressions(text):
    return re.split(r"; |\n", text.strip())


@pytest.mark.parametrize("text", expressions(OURS) + expressions(THEIRS))
def test_function(text):
    a, b = real(3, 4), real(3, 4)
    with tapewalk.capture() as run:
        weighed(
            eval(text, {"torch": torch, "F": nn.functional, "INDEX": INDEX, "a": a, "b": b})
        ).backward()
    assert_agrees(run, {"a": a, "b": b}, 2e-5)
    assert bool(left_to_pytorch(run)) == (text in expressions(THEIRS)) and run.steps


def test_every_operation_of_a_capture_has_a_count():
    assert [op.name for op in (*layers, standardized) if not counter_of(op)] == []
