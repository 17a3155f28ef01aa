"""Checkpoints, against hand calculations."""

import pytest

from tests.asking import ask, refusal, traced

SIZE = 8 * 10  # bytes in each array
BLOCK = "def block(h):\n    return sin(sin(sin(h)))\n"
PLAIN = BLOCK + "x = ones(10)\ny = sum(block(block(x)))"
OURS = BLOCK + "f = checkpoint(block)\nx = ones(10)\ny = sum(f(f(x)))"
JAX = """import jax, jax.numpy as jnp
@jax.checkpoint
def block(h):
    return jnp.sin(jnp.sin(jnp.sin(h)))
x = jnp.ones(10)
y = jnp.sum(block(block(x)))"""
TORCH = """import torch
from torch.utils.checkpoint import checkpoint
def block(h):
    return h.sin().sin().sin()
x = torch.ones(10, requires_grad=True)
h = checkpoint(block, x, use_reentrant=False)
y = torch.utils.checkpoint.checkpoint(block, h, use_reentrant=False).sum()
y.backward()"""


@pytest.mark.parametrize("program", [OURS, JAX, TORCH], ids=["ours", "jax", "torch"])
def test_a_checkpoint_saves_its_argument_and_runs_again(program):
    cost, plain = ask("cost", program), ask("cost", PLAIN)
    assert (cost["saved_bytes"], plain["saved_bytes"]) == (2 * SIZE, 6 * SIZE)
    assert cost["flops"] == plain["flops"] | {"recomputed": 60}
    # At the first sine's rule: the saved values, the gradient that came and the one that is sent.
    assert (cost["peak_bytes"], plain["peak_bytes"]) == ((4 + 2) * SIZE, (6 + 2) * SIZE)
    assert cost["without_checkpoints"]["live_bytes"] == plain["live_bytes"]
    assert ask("grad", program)["gradients"] == ask("grad", PLAIN)["gradients"]


@pytest.mark.parametrize("mode", ["reverse", "effects"])
def test_values_are_dropped_and_then_recomputed_only_if_the_request_asks(mode):
    def outline(reply):
        return " ".join(f"{step['kind'][0]}{step['node']}" for step in reply["steps"][8:])

    assert outline(traced(OURS, mode=mode)) == "s7 b7 b6 b5 b4 b3 b2 b1"
    reply = traced(OURS, mode=mode, recompute=True)
    assert outline(reply) == "s7 b7 r4 r5 r6 b6 b5 b4 r1 r2 r3 b3 b2 b1"
    assert [step["dropped"] for step in reply["steps"] if "dropped" in step] == [[1, 2], [4, 5]]
    assert [node["id"] for node in reply["nodes"] if node.get("saved")] == [0, 3]
    assert "computed again" in reply["steps"][10]["working"]["sentence"]
    assert len(ask("cost", OURS)["live_bytes"]) == len(reply["steps"])


def test_a_checkpoint_inside_another_runs_a_third_time():
    outer = "def outer(h):\n    return checkpoint(block)(sin(h))\n"
    cost = ask("cost", BLOCK + outer + "x = ones(10)\ny = sum(checkpoint(outer)(x))")
    assert (cost["saved_bytes"], cost["flops"]["recomputed"]) == (SIZE, 40 + 30)


def test_the_weights_that_a_checkpoint_reads_are_saved_with_its_argument():
    program = "w = ones(10); x = const(ones(10))\ny = sum(checkpoint(lambda h: sin(w + h))(x))"
    assert [saved["name"] for saved in ask("cost", program)["saved"]] == ["w", "x"]


def test_segments_of_a_sequence_of_modules():
    program = """import torch
from torch import nn
from torch.utils.checkpoint import checkpoint_sequential
model = nn.Sequential(*[nn.Tanh() for _ in range(7)])
x = torch.ones(10, requires_grad=True)
y = checkpoint_sequential(model, 3, x, use_reentrant=False).sum()"""
    cost = ask("cost", program)
    assert (cost["saved_bytes"], cost["flops"]["recomputed"]) == ((2 + 3) * SIZE, 40)


def test_the_first_wrong_step_counts_the_recomputed_ones():
    program = "x = 3\ny = checkpoint(lambda t: t * t)(x)"
    reply = traced(program, fault="overwrite", recompute=True)
    assert reply["steps"][reply["first_wrong_step"]]["correct_total"] == 6


def test_checkpoint_needs_a_function():
    assert "checkpoint(f)(x)" in refusal("grad", "x = 2; y = checkpoint(x)").hint
