"""The notes, and what is shown when PyTorch raises."""

import math

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import tapewalk
from tests.capture.captured import codes, names, source_of


def leaf(*shape):
    return torch.randn(shape, requires_grad=True)


def note_of(run, code):
    (note,) = (note for note in run.notes if note["code"] == code)
    return note["message"], source_of(note["span"], __file__)


def test_a_saved_value_that_was_overwritten_names_the_write():
    x = leaf(3)
    with pytest.raises(RuntimeError, match="inplace operation"), tapewalk.capture() as run:
        h = (x * 2).relu_()
        y = h.exp()
        y += 1
        y.sum().backward()
    message, place = note_of(run, "would_raise")
    assert place == "y += 1" and "modified by an inplace operation" in message
    assert {"x", "h", "y", "y#2"} <= set(names(run))
    assert run.gradients == {} and run.svg().startswith("<svg") and run.steps


def test_an_update_between_two_passes_names_the_step():
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 1))
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    with pytest.raises(RuntimeError), tapewalk.capture() as run:
        loss = model(torch.ones(1, 2)).sum()
        loss.backward(retain_graph=True)
        optimizer.step()
        loss.backward()
    assert note_of(run, "would_raise")[1] == "optimizer.step()"


def twice(x):
    y = (x * x).sum()
    y.backward()
    y.backward()


@pytest.mark.parametrize(
    ("f", "quoted"),
    [
        (twice, "backward through the graph a second time"),
        (lambda x: (x * 2).backward(), "only for scalar outputs"),
        (lambda x: x.detach().sum().backward(), "does not require grad"),
        (lambda x: x.add_(1), "a leaf Variable that requires grad"),
        (lambda x: (x * 2).numpy(), "Can't call numpy()"),
        (lambda x: torch.tensor([1], requires_grad=True), "can require gradients"),
    ],
)
def test_pytorchs_errors_are_quoted_with_their_cause(f, quoted):
    with pytest.raises(RuntimeError) as raised, tapewalk.capture() as run:
        f(leaf(3))
    assert quoted in note_of(run, "would_raise")[0]
    assert raised.value.__notes__[0].startswith("Tapewalk: PyTorch stops on line")


def test_wrong_shapes_leave_the_graph_up_to_there():
    first, second, x = nn.Linear(3, 4), nn.Linear(5, 1), torch.ones(2, 3)
    with pytest.raises(RuntimeError, match="shapes"), tapewalk.capture() as run:
        hidden = first(x).relu()
        second(hidden)
    assert {"x", "hidden", "first.weight", "second.weight"} <= set(names(run))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "cut",
    [
        lambda y: y.item(),
        lambda y: torch.tensor(y),
        lambda y: torch.tensor([y.item(), 1.0]).sum(),
        lambda y: y.detach() * 2,
        lambda y: y.data,
    ],
)
def test_a_cut_that_starves_a_parameter(cut):
    w, b = leaf(), leaf()
    with tapewalk.capture() as run:
        (cut(w * 2) * b).backward()
    assert "no gradient at all reaches `w`" in note_of(run, "graph_cut")[0]
    assert run.gradients["w"] is None and codes(run) == ["graph_cut", "not_reached"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_cut_through_math_or_numpy():
    w, b, model = leaf(), leaf(), nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 1))
    with tapewalk.capture() as run:
        (b * (math.sin(w) + 1)).backward()
    assert note_of(run, "graph_cut")[1] == "math.sin(w)"
    with tapewalk.capture() as run:
        numbers = model[0](torch.ones(2)).detach().numpy()
        model[1](torch.from_numpy(numbers * 2)).sum().backward()
    assert "`0.weight`, `0.bias`" in note_of(run, "graph_cut")[0]


def test_the_gradient_of_a_value_that_is_not_a_leaf():
    with pytest.warns(UserWarning, match="not a leaf"), tapewalk.capture() as run:
        w = leaf(2) * 0.01
        w.sum().backward()
        assert w.grad is None
    message, place = note_of(run, "not_leaf")
    assert place == "w.grad" and message.startswith("`w` is not a leaf: it is computed on line")


def train(model, clears, every=1):
    optimizer = torch.optim.Adam(model.parameters(), 0.1)
    losses = []
    for round in range(1, 5):
        out = model(torch.randn(4, 2))
        loss = F.mse_loss(out, torch.ones(4, 1)) + (out - out.mean().detach()).square().mean()
        losses.append(math.log(loss.item()))
        loss.backward()
        if round % every == 0:
            optimizer.step()
            if clears:
                optimizer.zero_grad(set_to_none=False)


def test_a_forgotten_zero_grad():
    with tapewalk.capture() as run:
        train(nn.Linear(2, 1), clears=False)
    assert note_of(run, "stale_grad")[1] == "loss.backward()"


@pytest.mark.parametrize("every", [1, 2])
def test_a_right_loop_gets_no_note(every):
    with tapewalk.capture() as run:
        train(nn.Linear(2, 1), clears=True, every=every)
    assert run.notes == []


@pytest.mark.parametrize("wanted", [1, 2, -1])
def test_a_gan_gets_no_note(wanted):
    generator, critic = nn.Linear(2, 2), nn.Linear(2, 1)
    optimizers = [torch.optim.SGD(model.parameters(), 0.1) for model in (critic, generator)]
    with tapewalk.capture(wanted) as run:
        for _ in range(2):
            fake = generator(torch.randn(3, 2))
            for optimizer, seen in zip(optimizers, (fake.detach(), fake), strict=True):
                optimizer.zero_grad()
                critic(seen).square().mean().backward()
                optimizer.step()
    assert run.notes == []


def test_nan_and_overflow_are_found_where_pytorch_met_them():
    x = torch.tensor([-1.0, 100.0], requires_grad=True)
    with tapewalk.capture() as run:
        x.sqrt().sum().backward()
    assert note_of(run, "nan")[1] == "x.sqrt()"
    with tapewalk.capture() as run:
        x.exp().sum().backward()
    message, place = note_of(run, "overflow")
    assert place == "x.exp()" and "float64" not in message


def test_a_vanishing_gradient():
    deep = nn.Sequential(*(m for _ in range(14) for m in (nn.Linear(4, 4), nn.Sigmoid())))
    with tapewalk.capture() as run:
        deep(torch.randn(2, 4)).sum().backward()
    assert codes(run) == ["vanishing"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_notes_on_a_wrong_loss():
    model, x, y = nn.Linear(2, 1), torch.randn(4, 2), torch.rand(4)
    with tapewalk.capture() as run:
        F.mse_loss(model(x), y).backward()
    assert codes(run) == ["loss_broadcast"]
    with tapewalk.capture() as run:
        F.binary_cross_entropy_with_logits(model(x).sigmoid().squeeze(), y).backward()
    assert codes(run) == ["squashed_twice"]
