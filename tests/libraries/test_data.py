"""Shuffled data, whose order is not PyTorch's own. `tests/handouts` has the rest."""

import json

import pytest

from tests.asking import codes, traced
from tests.language.running import failure, ran

DATA = """import torch
from torch.utils.data import *
x = torch.arange(10.0)
pairs = TensorDataset(x, 2 * x)
"""


def test_each_epoch_has_each_sample_once_in_an_order_of_its_own():
    loop = """loader = DataLoader(pairs, batch_size=4, shuffle=True)
print([[pair for a, b in loader for pair in torch.stack([a, b], 1).tolist()] for _ in range(2)])"""
    first, second = json.loads(ran(DATA + loop).printed)
    assert first != second
    assert sorted(first) == sorted(second) == [[n, 2 * n] for n in range(10)]


@pytest.mark.parametrize(("lengths", "sizes"), [([7, 3], [7, 3]), ([0.25, 0.25, 0.5], [3, 2, 5])])
def test_a_split_shares_out_every_sample(lengths, sizes):
    split = f"print([[a.item() for a, b in part] for part in random_split(pairs, {lengths})])"
    parts = json.loads(ran(DATA + split).printed)
    assert list(map(len, parts)) == sizes
    assert sorted(n for part in parts for n in part) == list(range(10))


def test_a_later_pass_is_of_its_own_batch():
    loop = """w = torch.tensor(1.0, requires_grad=True)
for a, b in DataLoader(pairs, batch_size=4):
    loss = (w * a * b).sum()
    loss.backward()"""
    reply = traced(DATA + loop, backward_pass=3)
    assert reply["gradients"] == {"w": 2 * (8**2 + 9**2)}
    assert "random" not in codes(reply)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("TensorDataset(x, x[1:])", "shape"),
        ("random_split(pairs, [4, 4])", "shape"),
        ("DataLoader(pairs, batch_size=0)", "type"),
        ("list(DataLoader([[1], [1, 2]], 2))", "shape"),
        ("list(DataLoader(range(10**12), 10**12))", "limit"),
        ("list(DataLoader(range(10**12), shuffle=True))", "limit"),
        ("torch.optim.lr_scheduler.StepLR(x, 0)", "type"),
    ],
)
def test_what_cannot_be_loaded_is_refused(line, code):
    assert failure(DATA + line).code == code
