import math
from dataclasses import replace

import numpy as np
import pytest

from tapewalk.engine.faults import FAULTS
from tests.asking import MODES, PATIENT, XOR, array, ask, codes, message, refusal

BOWL = "a = -2\nb = 1\nloss = (a - 1) ** 2 + 5 * b ** 2"
MIXED = "w = [1.5, -0.5]\nz = 1+2j\nloss = sum(sin(w) * flip(w)) + abs(z * z - w[0])"


@pytest.mark.parametrize("mode", MODES)
def test_sgd_shrinks_a_bowl_geometrically(mode):
    reply = ask("train", BOWL, steps=5, lr=0.05, mode=mode)
    path = np.array([(1 - 3 * 0.9**k, 0.5**k) for k in range(6)])
    np.testing.assert_allclose(reply["path"], path)
    np.testing.assert_allclose(reply["losses"], (path[:, 0] - 1) ** 2 + 5 * path[:, 1] ** 2)
    assert list(reply["inputs"].values()) == reply["path"][-1]
    assert reply["diverged_at"] is None and reply["notes"] == []


# By torch.optim in float64: 12 steps at lr 0.05, with momentum=0.9 for SGD with momentum.
PYTORCH = [
    (
        "sgd",
        None,
        [1.5698224735577344, -1.5330410747458352],
        (0.9189130414184136 + 0.3378357741660263j),
    ),
    (
        "sgd",
        "no_zero_grad",
        [1.0059142632132285, -5.117635213459575],
        (0.007006562495334587 - 1.2574129899500917j),
    ),
    (
        "momentum",
        None,
        [1.3290304789553025, -3.489481582812137],
        (0.6743210074550273 - 0.5525251266725464j),
    ),
    (
        "momentum",
        "no_zero_grad",
        [2.35637615513908, -20.55089750405222],
        (0.27180630978378695 + 11.218101505474873j),
    ),
    (
        "adam",
        None,
        [1.3464006939203044, -1.0885183436375871],
        (0.4377128568998151 + 1.4094456941766798j),
    ),
    (
        "adam",
        "no_zero_grad",
        [1.0892120046902805, -1.0989886380782101],
        (0.39936820147440205 + 1.4017446500071713j),
    ),
]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("optimizer", "fault", "w", "z"), PYTORCH)
def test_the_optimizers_are_pytorchs(optimizer, fault, w, z, mode):
    reply = ask("train", MIXED, steps=12, lr=0.05, optimizer=optimizer, fault=fault, mode=mode)
    np.testing.assert_allclose(reply["inputs"]["w"], w, rtol=1e-10)
    np.testing.assert_allclose(array(reply["inputs"]["z"]), z, rtol=1e-10)


@pytest.mark.parametrize(("optimizer", "fault"), [row[:2] for row in PYTORCH])
def test_training_in_stages_gives_the_same_numbers(optimizer, fault):
    fields = {"lr": 0.05, "optimizer": optimizer, "fault": fault}
    first = ask("train", MIXED, steps=5, state={}, **fields)
    second = ask("train", MIXED, steps=7, state=first["state"], inputs=first["inputs"], **fields)
    whole = ask("train", MIXED, steps=12, **fields)
    assert first["losses"] + second["losses"][1:] == whole["losses"]
    assert second["inputs"] == whole["inputs"]


@pytest.mark.parametrize(
    "program",
    [
        XOR,
        "ps = [param(ones(2)), param(randn(3))]\nloss = sum(ps[0] ** 2) * sum(ps[1] ** 2)",
        "w = 2\nw = w * w\ntotal = 0\nfor i in range(3):\n    total += (w - i) ** 2",
        "def layer():\n    return param(randn(2))\nloss = sum(layer() ** 2) + sum(layer() ** 4)",
    ],
)
def test_the_final_inputs_can_be_sent_back(program):
    reply = ask("train", program, steps=3, lr=0.01)
    assert reply["losses"][-1] < reply["losses"][0]
    assert ask("grad", program, inputs=reply["inputs"])["output"]["value"] == reply["losses"][-1]


def test_no_steps_give_one_loss():
    reply = ask("train", BOWL, steps=0)
    assert (reply["losses"], reply["inputs"]) == ([14], {"a": -2, "b": 1})


def test_each_step_has_a_fresh_tape():
    reply = ask("train", "x = 1\ny = 2 * x if x > 0 else -x", steps=2, lr=1)
    assert reply["losses"] == [2, 1, 0]


def test_constants_counts_and_unreached_inputs_stay():
    program = "n = 2\nc = const(3)\nunused = 7\nx = 1\nloss = c * sum(x * ones(n)) / n"
    reply = ask("train", program, steps=2, lr=0.1, optimizer="momentum")
    assert reply["inputs"] == {"unused": 7, "x": pytest.approx(1 - 0.3 - 0.57)}
    assert "count" in codes(reply)


def test_xor_is_learnt():
    losses = ask("train", XOR, steps=300, lr=0.05, optimizer="sgd")["losses"]
    assert len(losses) == 301 and losses[0] > 0.5 and losses[-1] < 1e-3


def test_a_falling_loss_proves_nothing():
    right, wrong = ask("grad", XOR)["gradients"], ask("grad", XOR, fault="overwrite")["gradients"]
    for name in right:
        np.testing.assert_allclose(wrong[name], array(right[name]) / 2)
    assert ask("train", XOR, steps=300, lr=0.05, fault="overwrite")["losses"][-1] < 1e-3
    assert not ask("check", XOR, fault="overwrite")["ok"]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_step_follows_the_faulty_gradient(fault):
    program = "x = [-1, 2]\nb = 0.5\nh = relu(x + b) * b\nloss = sum(h + 2 * h)"
    gradients = ask("grad", program, fault=fault)["gradients"]
    assert gradients != ask("grad", program)["gradients"]
    trained = ask("train", program, steps=1, lr=1, fault=fault)["inputs"]
    assert trained["x"] == pytest.approx([-1, 2] - array(gradients["x"]))
    assert trained["b"] == pytest.approx(0.5 - gradients["b"])


def test_a_run_that_overflows_says_at_which_step():
    reply = ask("train", "x = 1\nloss = x * x", steps=1000, lr=5.5)  # x is (−10)^step
    assert reply["diverged_at"] == 155 == len(reply["losses"])
    assert reply["losses"][-1] == pytest.approx(1e308)
    assert reply["inputs"]["x"] == pytest.approx(1e154)
    assert "at step 155" in message(reply, "diverged")


@pytest.mark.parametrize(
    ("program", "losses"),
    [
        ("x = 1\nloss = log(x)", [0]),
        ("x = 0\nloss = sqrt(x)", [0]),
        ("x = -1\nloss = sqrt(x)", []),
        ("x = 3\nassert x > 0\nloss = x + 0", [3, 1]),
    ],
)
def test_a_run_that_cannot_go_on_keeps_its_losses(program, losses):
    reply = ask("train", program, steps=10, lr=2)
    assert (reply["losses"], reply["diverged_at"]) == (losses, len(losses))


def test_a_nan_gradient_is_not_blamed_on_the_learning_rate():
    said = message(ask("train", "x = -1\nloss = where(x > 0, sqrt(x), x)"), "diverged")
    assert "step 1, where the gradient of x is NaN" in said and "learning rate" not in said


@pytest.mark.parametrize(("lr", "steps"), [(0.19, 30), (0.21, 4), (0.21, 30), (0.25, 2), (9, 300)])
def test_a_loss_that_ends_above_its_start_is_noted_where_it_began_to_rise(lr, steps):
    reply = ask("train", BOWL, steps=steps, lr=lr)
    taken = np.arange(len(reply["losses"]))
    losses = 9 * (1 - 2 * lr) ** (2.0 * taken) + 5 * (1 - 10 * lr) ** (2.0 * taken)
    began = losses.argmin() + 1 if losses[-1] > 14 else None
    assert reply["rising_from"] == began
    assert [f"began to rise at step {began}" in note["message"] for note in reply["notes"]] == (
        [True] if began else []
    )


def test_a_rise_that_began_in_an_earlier_stage_keeps_its_step():
    first = ask("train", BOWL, steps=15, lr=0.21, state={})
    second = ask("train", BOWL, steps=15, lr=0.21, state=first["state"], inputs=first["inputs"])
    assert second["rising_from"] == 3  # 9 · 0.58^2k + 5 · 1.1^2k is lowest at k = 2


@pytest.mark.parametrize("mode", MODES)
def test_fixed_inputs_stay(mode):
    program = "x = 2\nt = 6\nw = 1\nloss = (w * x - t) ** 2"
    reply = ask("train", program, steps=1, lr=0.125, fixed=["x", "t"], mode=mode)
    assert (reply["losses"], reply["inputs"], reply["notes"]) == ([16, 0], {"w": 3}, [])
    assert refusal("train", program, fixed=["z"]).code == "bad_request"


def test_a_program_that_trains_itself_gets_a_note():
    loop = "for i in range(2):\n    (w * w).backward()\n    w.data -= 0.1 * w.grad"
    assert "updated_parameters" in codes(ask("train", f"w = param(4)\n{loop}", steps=1))


def test_refusals(ticks):
    assert refusal("train", BOWL, steps=10_001).details["limit"] == "max_train_steps"
    assert refusal("train", BOWL, mode="evaluate").code == "bad_request"
    assert refusal("train", XOR, rules=[]).code == "missing_rule"
    for memory in (
        {"c": {"mean": 1}},
        {"a": {"mean": [1, 2]}},
        {"a": {"mean": {"re": 0, "im": 1}}},
    ):
        assert refusal("train", BOWL, state={"memory": memory}).code == "bad_request"
    slow = refusal("train", XOR, steps=10_000, limits=replace(PATIENT, train_timeout_seconds=20))
    assert slow.details["limit"] == "train_timeout_seconds" and next(ticks) < 30


def test_the_surface_holds_the_loss_at_each_point_of_a_grid():
    axes = {"x": {"input": "a", "low": -1, "high": 3}, "y": {"input": "b", "low": 0, "high": 2}}
    reply = ask("surface", "a = 1\nb = 1\nloss = sqrt(a) + 10 * b", **axes)
    assert (reply["x"][0], reply["x"][-1], reply["y"][0], reply["y"][-1]) == (-1, 3, 0, 2)
    for b, row in zip(reply["y"], reply["losses"], strict=True):
        assert row == [math.sqrt(a) + 10 * b if a >= 0 else None for a in reply["x"]]
    assert refusal("surface", "a = [1, 2]\nb = 1\nloss = a * b", **axes).code == "bad_request"
