"""Each kind of thing that a model does, beside PyTorch's own gradients."""

import copy
import subprocess
import sys

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

import tapewalk
from tests.capture.captured import (
    assert_agrees,
    codes,
    labels,
    left_to_pytorch,
    names,
    ops,
    source_of,
)


def leaf(*shape, **how):
    return torch.randn(shape, requires_grad=True, **how)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1, self.fc2 = nn.Linear(3, 4), nn.Linear(4, 2)

    def forward(self, x):
        hidden = torch.tanh(self.fc1(x))
        return self.fc2(hidden)


def test_nodes_names_lines_and_groups_are_the_users_own():
    model, x = Net(), torch.randn(5, 3)
    with tapewalk.capture() as run:
        größe = model(x)
        loss = größe.pow(2).mean()
        loss.backward()
    assert_agrees(run, model)
    assert run.value == loss.item()
    assert ops(run) == ["linear", "tanh", "linear", "power", "mean"]
    assert names(run) == [
        *("x", "fc1.weight", "fc1.bias", "hidden", "fc2.weight", "fc2.bias", "größe", "loss")
    ]
    assert labels(run) == ["model (Net)", "fc1 (Linear)", "fc2 (Linear)"]
    spans = {origin.name: origin.span for origin in run._run.origins}
    assert source_of(spans["hidden"], __file__) == "torch.tanh(self.fc1(x))"
    assert source_of(spans["loss"], __file__) == "größe.pow(2).mean()"
    assert any(line.startswith("sent to fc2.weight = ") and "hidden" in line for line in run.steps)
    assert run.svg().startswith("<svg") and run.notes == []


def test_it_changes_no_result_gradient_buffer_or_draw():
    def train(model):
        torch.manual_seed(1)
        optimizer = torch.optim.Adam(model.parameters())
        for _ in range(2):
            optimizer.zero_grad()
            loss = model(torch.randn(6, 4, 8)).square().mean()
            loss.backward()
            optimizer.step()
        with torch.no_grad():
            inferred = model.eval()(torch.randn(6, 4, 8))
        return [loss, inferred, *model.state_dict().values(), *(p.grad for p in model.parameters())]

    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    model = nn.Sequential(layer, nn.BatchNorm1d(4), nn.RReLU(), nn.Dropout())
    plain = [*train(copy.deepcopy(model)), torch.rand(3)]
    with tapewalk.capture() as run:
        captured = train(model)
    assert run.steps
    assert all(map(torch.equal, plain, [*captured, torch.rand(3)]))
    assert "apply" not in vars(torch.autograd.Function.__mro__[1])


def write_to_a_slice(x, w):
    y = x * 2
    y[1:, 0] = w[0, 1:] ** 2
    y[0] += w[1]
    return y


def write_through_a_view(x, w):
    y = x.clone()
    row, turned, flat = y[1], y.T, y.view(-1)
    turned[2].mul_(3).add_(w[0])
    y.diagonal().sub_(w[2])
    return row.sum() * turned + flat[4:7] + y


def fill_a_buffer(x, w):
    out = torch.zeros(3, 3)
    early = out[1]
    for i in range(3):
        out[i] = torch.sin(x[i] @ w)
    return out * early


def activate_in_place(x, w):
    y = F.relu(x @ w, inplace=True) + 1
    y *= 2
    y.masked_fill_(x > 0, 0.5)
    y[:, :2].sigmoid_()
    return y


def change_behind_autograds_back(x, w):
    y = x @ w
    y.data.sign_()
    return y * w


def copy_and_scatter(x, w):
    y = torch.empty(3, 3).copy_(x)
    y.scatter_add_(1, torch.tensor([[0, 0], [2, 1]]), w[:2, :2])
    y.index_add_(0, torch.tensor([2, 2, 0]), x)
    return y.t().contiguous().transpose_(0, 1)


@pytest.mark.parametrize(
    "f",
    [
        *(write_to_a_slice, write_through_a_view, fill_a_buffer, activate_in_place),
        *(change_behind_autograds_back, copy_and_scatter),
    ],
)
def test_views_and_writes_in_place(f):
    x, w = leaf(3, 3), leaf(3, 3)
    with tapewalk.capture() as run:
        (f(x, w) * torch.randn(3, 3)).sum().backward()
    assert_agrees(run, {"x": x, "w": w})
    assert f is copy_and_scatter or set(left_to_pytorch(run)) <= {"torch.diagonal"}
    assert run.steps


def test_tied_weights_are_one_input():
    model = nn.Sequential(nn.Embedding(7, 4), nn.Linear(4, 7, bias=False))
    model[1].weight = model[0].weight
    tokens = torch.tensor([1, 5, 1])
    with tapewalk.capture() as run:
        F.cross_entropy(model(tokens), tokens).backward()
    assert list(run.gradients) == ["0.weight"]
    assert_agrees(run, model)


def test_dropout_shows_the_mask_that_was_drawn():
    x = leaf(6, 5)
    with tapewalk.capture() as run:
        F.dropout(x.relu().T, 0.4).sum().backward()
    assert "dropout" in ops(run) and "mask" in names(run)
    assert_agrees(run, {"x": x})


def test_a_gradient_that_is_only_rounding_is_no_difference():
    model = nn.Sequential(nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3), nn.Flatten(), nn.Linear(48, 4))
    with tapewalk.capture() as run:
        F.cross_entropy(model(torch.randn(8, 2, 6, 6) + 30), torch.arange(8) % 4).backward()
    assert "batch_norm" in ops(run)
    assert_agrees(run, model, 1e-3)


@pytest.mark.parametrize("need_weights", [True, False])
def test_attention_is_written_out_in_our_rules(need_weights):
    attention, x = nn.MultiheadAttention(8, 2, dropout=0.2, batch_first=True), torch.randn(2, 5, 8)
    future = torch.ones(5, 5, dtype=torch.bool).triu(1)
    with tapewalk.capture() as run:
        attention(x, x, x, attn_mask=future, need_weights=need_weights)[0].square().sum().backward()
    assert "softmax" in ops(run) and left_to_pytorch(run) == [] and run.notes == []
    assert_agrees(run, attention)


def test_an_operation_without_a_recipe_takes_pytorchs_rule_and_says_so():
    x = leaf(4)
    with tapewalk.capture() as run:
        torch.lgamma(x.exp()).sum().backward()
    assert left_to_pytorch(run) == ["torch.lgamma"]
    assert any("torch.lgamma_backward(" in line for line in run.steps)
    assert_agrees(run, {"x": x})


def test_a_packed_lstm_with_dropout():
    lstm, x = nn.LSTM(3, 4, 2, dropout=0.3, bidirectional=True), leaf(5, 2, 3)
    with tapewalk.capture() as run:
        out, (h, c) = lstm(nn.utils.rnn.pack_padded_sequence(x, [5, 3]))
        (nn.utils.rnn.pad_packed_sequence(out)[0].sum() + (h * c).sum()).backward()
    assert_agrees(run, {"x": x, **dict(lstm.named_parameters())})


@pytest.mark.parametrize("kind", [nn.RNN, nn.GRU, nn.LSTM])
def test_a_recurrent_layer_is_written_out_through_time_unless_it_is_long(kind):
    layer = kind(3, 2, 2, bias=kind is nn.GRU, batch_first=True, bidirectional=True)
    for length in (3, 100):
        layer.zero_grad()
        with tapewalk.capture() as run:
            out, last = layer(torch.randn(2, length, 3))
            (out[:, -1].sum() + last[-1].square().sum()).backward()
        assert_agrees(run, layer)
        assert labels(run).count("step 3") == (4 if length == 3 else 0)
        assert bool(left_to_pytorch(run)) == (length == 100)


def test_a_loop_is_grouped_by_round():
    cell, xs, h = nn.Linear(2, 2), torch.randn(3, 2), torch.zeros(2)
    with tapewalk.capture() as run:
        for x in xs:
            h = torch.tanh(cell(h) + x)
        h.sum().backward()
    assert [label for label in labels(run) if label != "cell (Linear)"] == [
        *("for x in xs", "round 1", "round 2", "round 3")
    ]
    assert_agrees(run, cell)


class Clipped(torch.autograd.Function):
    calls = 0

    @staticmethod
    def forward(ctx, x, most):
        Clipped.calls += 1
        ctx.most = most
        return torch.from_numpy(np.round(x.detach().numpy()))

    @staticmethod
    def backward(ctx, g):
        Clipped.calls += 1
        return g.clamp(-ctx.most, ctx.most), None


class Both(torch.autograd.Function):
    @staticmethod
    def forward(a, b):
        return a * b, a + b

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs)

    @staticmethod
    def backward(ctx, g, h):
        a, b = ctx.saved_tensors
        return g * b + h, g * a + h


clipped = Clipped.apply


def test_a_users_function_runs_once_and_keeps_its_own_rule():
    x, Clipped.calls = leaf(6), 0
    with tapewalk.capture() as run:
        (clipped(x * 3, 0.5) * torch.arange(6.0) / 4).sum().backward()
    assert "Clipped" in ops(run) and run.steps and run.notes == []
    assert Clipped.calls == 2
    assert_agrees(run, {"x": x})


def test_a_users_function_with_two_results_to_second_order():
    a, b = leaf(3), leaf(3)
    with tapewalk.capture() as run:
        product, total = Both.apply(a, b)
        (slope,) = torch.autograd.grad((product * total).sum(), a, create_graph=True)
        slope.square().sum().backward()
    assert_agrees(run, {"a": a, "b": b})


@pytest.mark.parametrize("reentrant", [True, False])
def test_checkpoints(reentrant):
    block, x = nn.Sequential(nn.Linear(3, 3), nn.ReLU(inplace=True), nn.Dropout()), leaf(4, 3)
    with tapewalk.capture() as run:
        h = checkpoint(block, x, use_reentrant=reentrant)
        checkpoint(block, h, use_reentrant=reentrant).sum().backward()
    assert ops(run) == [*["linear", "relu", "dropout_mask", "dropout"] * 2, "sum"]
    assert len(run._run.checkpoints) == 2
    assert_agrees(run, {"x": x, **dict(block.named_parameters())})


def test_autograd_grad_inside_the_model_belongs_to_the_pass():
    net, t = nn.Sequential(nn.Linear(1, 6), nn.Tanh(), nn.Linear(6, 1), nn.Mish()), leaf(5, 1)
    with tapewalk.capture(backward_pass=1) as run:
        u = net(t)
        (u_t,) = torch.autograd.grad(u, t, torch.ones_like(u), create_graph=True)
        (u_tt,) = torch.autograd.grad(u_t.sum(), t, create_graph=True)
        (u_tt + u).square().mean().backward()
    assert run._run.backward_passes["count"] == 1
    assert {origin.derivative for origin in run._run.origins} == {0, 1, 2}
    assert {"u_t", "u_tt"} <= set(names(run)) and run.steps
    assert_agrees(run, {"t": t, **dict(net.named_parameters())})


def test_autograd_grad_is_a_pass_for_the_inputs_that_it_names():
    x, w = leaf(3), leaf(3)
    with tapewalk.capture() as run:
        h = x * w
        torch.autograd.grad(h.sin(), [h], torch.tensor([1.0, 2, 3]))
    assert list(run.gradients) == ["h"] and run.notes == []
    np.testing.assert_allclose(run.gradients["h"], np.cos(h.detach().numpy()) * [1, 2, 3], 1e-6)


def test_a_chain_of_thousands():
    x = leaf(2, dtype=torch.float64)
    with tapewalk.capture() as run:
        h = x
        for _ in range(2000):
            h = h + torch.sin(h) / 2000
        h.sum().backward()
    assert len(ops(run)) == 6001
    assert_agrees(run, {"x": x}, 1e-10)


@pytest.mark.parametrize(("wanted", "slope"), [(1, 6), (2, 3), (-1, 1.5)])
def test_each_pass_has_its_own_inputs_and_gradient(wanted, slope):
    w = torch.tensor(3.0, requires_grad=True)
    with tapewalk.capture(wanted) as run:
        for _ in range(3):
            (w * w).backward()
            w.data -= w.grad / 4
            w.grad.zero_()
    assert run.gradients == {"w": slope} and run.notes == [] and labels(run) == []


def test_gradients_left_from_before_are_not_counted():
    x = leaf(3)
    x.grad = torch.ones(3)
    with tapewalk.capture() as run:
        (2 * x).sum().backward()
    assert run.gradients["x"].tolist() == [2, 2, 2] and x.grad.tolist() == [3, 3, 3]


def test_what_ran_before_the_capture_is_one_node():
    model = Net()
    early = model(torch.randn(2, 3))
    later = early.exp()
    with tapewalk.capture() as run:
        (later.sum() * early.sum()).backward()
    assert_agrees(run, model)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_work_that_no_mode_can_see():
    x, w = leaf(4, 3), leaf(3)
    traced = torch.jit.trace(lambda v: (v * v).cos(), x)
    with tapewalk.capture() as run:
        torch.func.vmap(lambda row: row @ w)(traced(x)).sum().backward()
    assert_agrees(run, {"x": x, "w": w})


def test_complex_sparse_and_half_precision():
    z, table, x = leaf(4, dtype=torch.cfloat), nn.Embedding(5, 4, sparse=True), leaf(4, 4)
    with tapewalk.capture() as run:
        rows = torch.sparse.mm(torch.eye(4).to_sparse(), table(torch.tensor([0, 1, 1, 3])))
        with torch.autocast("cpu"):
            mixed = (rows @ x).float()
        ((torch.fft.fft(z) * z.conj()).abs() * mixed + z.real).sum().backward()
    assert_agrees(run, {"z": z, "x": x, "weight": table.weight}, 0.05)


def test_weights_in_lists_and_objects_are_named_by_their_path():
    class Layer:
        def __init__(self):
            self.weight = leaf(2, 2)

        def __call__(self, x):
            self.out = x @ self.weight
            return self.out

    stack, biases = [Layer(), Layer()], {"b": leaf(2)}
    with tapewalk.capture() as run:
        (stack[1](stack[0](torch.ones(2))) + biases["b"]).sum().backward()
    assert list(run.gradients) == ["stack[0].weight", "stack[1].weight", "biases['b']"]


def test_a_difference_is_reported():
    x = leaf(3)
    with pytest.warns(RuntimeWarning, match="The hook on line"), tapewalk.capture() as run:
        y = x * 2
        y.register_hook(lambda g: g * 1.001)
        y.sum().backward()
    assert codes(run) == ["differs_from_pytorch"]
    assert "these steps give 2 where PyTorch got 2.002" in run.notes[0]["message"]


def test_past_the_limit_it_says_how_to_capture_less():
    x = torch.zeros(1, requires_grad=True)
    refusal = pytest.raises(tapewalk.TapewalkError, match=r"limit is 30,000,000.*a batch of one")
    with refusal, tapewalk.capture():
        x.expand(40_000_000).sum().backward()


def test_no_pass_is_an_error():
    with pytest.raises(tapewalk.TapewalkError, match="no backward pass"), tapewalk.capture():
        leaf(2).sum()


def test_importing_tapewalk_does_not_import_torch():
    code = "import sys, tapewalk, tapewalk.cli; assert callable(tapewalk.capture)"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)
