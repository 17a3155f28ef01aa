"""The engine alone, beside other engines and beside a backward pass written by hand."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import autograd
import autograd.numpy as anp
import numpy as np
import torch
from micrograd.engine import Value

import tapewalk
import tapewalk.numpy as tnp
from benchmarks.speed.measure import Figure, medians, ms, speedup
from benchmarks.speed.workloads import XOR_X, XOR_Y, scalar_chain, xor_loss, xor_weights


def figures() -> Iterator[Figure]:
    sys.setrecursionlimit(10_000)  # micrograd sorts its graph by recursion
    yield from _beside_peers("gradient of XOR", *_xor(), batch=50)
    yield from _beside_peers("gradient of 2,000 scalar operations", *_scalars(), batch=2)
    yield _network()


def _require_same(*contenders: Callable[[int], Any]) -> None:
    ours, *others = (contender(3) for contender in contenders)
    for theirs in others:
        for a, b in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(a, np.asarray(b, float), rtol=1e-9, atol=1e-12)


def _beside_peers(work: str, *contenders: Callable[[int], Any], batch: int) -> Iterator[Figure]:
    _require_same(*contenders)
    ours, hips, pytorch, micrograd = medians(*contenders, rounds=20, batch=batch)
    yield speedup(work, ours, "HIPS autograd", hips, target=2)
    yield speedup(work, ours, "PyTorch", pytorch, target=None)
    yield speedup(work, ours, "micrograd", micrograd, target=None)


def _xor() -> list[Callable[[int], Any]]:
    weights = [xor_weights(number) for number in range(1100)]
    ours = tapewalk.grad(lambda w: xor_loss(w, XOR_X, XOR_Y, tnp.relu))
    hips = autograd.grad(
        lambda *w: xor_loss(w, XOR_X, XOR_Y, lambda z: anp.maximum(z, 0)), (0, 1, 2, 3)
    )
    x, y = torch.tensor(XOR_X), torch.tensor(XOR_Y)

    def pytorch(number: int) -> Any:
        leaves = [torch.from_numpy(w).requires_grad_() for w in weights[number]]
        return torch.autograd.grad(xor_loss(leaves, x, y, torch.relu), leaves)

    def micrograd(number: int) -> Any:
        leaves = [np.frompyfunc(Value, 1, 1)(w) for w in weights[number]]
        xor_loss(leaves, XOR_X, XOR_Y, np.frompyfunc(Value.relu, 1, 1)).backward()
        return [np.frompyfunc(lambda value: value.grad, 1, 1)(leaf) for leaf in leaves]

    return [lambda n: ours(weights[n]), lambda n: hips(*weights[n]), pytorch, micrograd]


def _scalars() -> list[Callable[[int], Any]]:
    ours, hips = tapewalk.grad(scalar_chain, (0, 1)), autograd.grad(scalar_chain, (0, 1))

    def pytorch(number: int) -> Any:
        leaves = [torch.tensor(v, dtype=torch.float64, requires_grad=True) for v in (number, 0.5)]
        return torch.autograd.grad(scalar_chain(*leaves), leaves)

    def micrograd(number: int) -> Any:
        x, w = Value(float(number)), Value(0.5)
        scalar_chain(x, w).backward()
        return x.grad, w.grad

    return [lambda n: ours(float(n), 0.5), lambda n: hips(float(n), 0.5), pytorch, micrograd]


def _network() -> Figure:
    random = np.random.RandomState(0)
    batches, labels = random.rand(8, 64, 784), random.randint(10, size=64)
    w1, b1 = random.randn(784, 128) * 0.05, np.zeros(128)
    w2, b2 = random.randn(128, 10) * 0.05, np.zeros(10)

    @tapewalk.value_and_grad
    def engine(weights: Any, x: Any) -> Any:
        w1, b1, w2, b2 = weights
        return tnp.cross_entropy(tnp.relu(x @ w1 + b1) @ w2 + b2, labels)

    def ours(number: int) -> Any:
        loss, gradients = engine([w1, b1, w2, b2], batches[number % 8])
        return loss, *gradients

    def by_hand(number: int) -> Any:
        x, rows = batches[number % 8], np.arange(64)
        z = x @ w1 + b1
        h = np.maximum(z, 0)
        logits = h @ w2 + b2
        p = np.exp(logits - logits.max(axis=1, keepdims=True))
        p /= p.sum(axis=1, keepdims=True)
        loss = -np.log(p[rows, labels]).mean()
        p[rows, labels] -= 1
        d_logits = p / 64
        d_z = (d_logits @ w2.T) * (z > 0)
        return loss, x.T @ d_z, d_z.sum(axis=0), h.T @ d_logits, d_logits.sum(axis=0)

    _require_same(ours, by_hand)
    mine, plain = medians(ours, by_hand, rounds=30, batch=20)
    work, ratio = "gradient of a 784-128-10 network, batch 64", mine / plain
    result = f"{ratio:.2f}× its time"
    return Figure(work, ms(mine), f"NumPy by hand: {ms(plain)}", result, "≤ 1.3×", ratio <= 1.3)
