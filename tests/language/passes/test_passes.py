"""Choosing one of a program's own backward passes."""

from dataclasses import replace

import pytest

from tests.asking import PATIENT, ask, codes, custom, differentiated, message, refusal, traced


def loop(rounds, size=1, more=""):
    """In pass k, each element of w is 4 * 0.75 ** (k - 1)."""
    return f"""import torch
w = torch.full(({size},), 4.0, requires_grad=True)
x = torch.ones({size})
for step in range({rounds}):
    loss = ((w * x) ** 2).sum()
    loss.backward()
    with torch.no_grad():
        w -= 0.125 * w.grad
    w.grad = None
    {more}
print(step)"""


BY_HAND = """import numpy as np
w = np.full({size}, 4.0)
for step in range({rounds}):
    loss = np.sum(w * w)
    dw = 2 * w
    w -= 0.125 * dw
print(step)"""
JAX = """import jax, jax.numpy as jnp
w = jnp.full({size}, 4.0)
for step in range({rounds}):
    w = w - 0.125 * jax.grad(lambda w: jnp.sum(w * w))(w)
print(step)"""
LOOPS = {"torch": loop("{rounds}", "{size}"), "by hand": BY_HAND, "jax": JAX}
each_loop = pytest.mark.parametrize("text", LOOPS.values(), ids=LOOPS)


@each_loop
@pytest.mark.parametrize("number, earlier", [(1, 0), (3, 2), (-1, 4)])
def test_a_pass_has_the_inputs_of_its_time_and_the_whole_programs_print(text, number, earlier):
    reply = traced(text.format(rounds=5, size=1), backward_pass=number)
    assert reply["gradients"] == {"w": [8 * 0.75**earlier]}
    assert reply["backward_passes"]["count"] == 5
    assert reply["printed"] == "4\n"
    assert len(reply["nodes"]) <= 6
    assert not reply["notes"]


@each_loop
@pytest.mark.parametrize("number", [1, 150, -1])
def test_the_limits_count_one_pass(text, number):
    limits = replace(PATIENT, max_nodes=100, max_trace_nodes=10, max_tape_bytes=40_000)
    reply = traced(text.format(rounds=200, size=100), limits, backward_pass=number)
    assert reply["gradients"]["w"][0] == pytest.approx(
        8 * 0.75 ** (199 if number < 0 else number - 1), 1e-9, 0
    )
    assert (reply["printed"], codes(reply)) == ("199\n", [])


def test_a_running_total_of_losses_keeps_no_old_rounds():
    text = "total = 0\n" + loop(200, 100, "total = total + loss")
    reply = differentiated(text, replace(PATIENT, max_nodes=100), backward_pass=-1)
    assert (reply["backward_passes"], codes(reply)) == ({"count": 200, "lines": [7]}, [])


def test_a_pass_that_goes_back_to_forgotten_rounds_is_still_right():
    text = """import torch
w = torch.tensor(3.0, requires_grad=True)
early = w * w * w
for step in range(800):
    (w * w + 1).backward()
w.grad = None
early.backward()
print(w.grad)"""
    assert differentiated(text, backward_pass=1)["printed"] == "27.0\n"
    assert differentiated(text, backward_pass=-1)["gradients"] == {"w": 27}


@each_loop
def test_a_program_that_runs_out_after_the_pass_is_cut_short(text):
    endless, limits = text.format(rounds=10**9, size=1), replace(PATIENT, max_statements=500)
    reply = differentiated(endless, limits, backward_pass=2)
    assert (reply["gradients"], codes(reply)) == ({"w": [6]}, ["cut_short"])
    assert refusal("grad", endless, limits=limits, backward_pass=-1).code == "limit"
    assert refusal("grad", endless, limits=limits, backward_pass=10**6).code == "limit"


def test_an_error_after_the_pass_is_a_note_and_one_before_it_is_an_error():
    text = loop(2) + "\nprint(w[5])"
    reply = differentiated(text, backward_pass=1)
    assert "line 12" in message(reply, "cut_short")
    assert refusal("trace", text, backward_pass=3).code == "index"


def test_a_preview_does_not_wait():
    reply = traced(loop(10**9), backward_pass=1, preview=True)
    assert (reply["unfinished"], reply["gradients"], codes(reply)) == (True, {"w": [8]}, [])


@pytest.mark.parametrize("text, count", [(loop(3), 3), ("x = 2\ny = x * x", 1)])
def test_a_number_past_the_count_is_refused(text, count):
    for number in (count + 1, 0, -2):
        with pytest.raises(Exception, match="pass"):
            differentiated(text, backward_pass=number)
    assert refusal("check", text, backward_pass=count + 1).code == "bad_request"


@pytest.mark.parametrize(
    "text, value, gradients, count",
    [
        ("def f(t):\n    return t ** 3\ngrad(f)(2.0)", 8, {"t": 12}, 1),
        ("grad(grad(lambda t: t ** 3))(2.0)", 12, {"t": 12}, 1),
        ("x = 3\ngrad(lambda a: a * x)(x)", 9, {"a": 3}, 1),
        ("x = 3\ngrad(lambda a, b: a * b * b, (0, 1))(x, x)", 27, {"a": 9, "b": 18}, 1),
        (
            "value_and_grad(lambda p, k: k * p['w'] * p['b'][0])({'w': 2, 'b': (5,)}, 3)",
            30,
            {"p['w']": 15, "p['b'][0]": 6},
            1,
        ),
        ("import jax\ny, pull = jax.vjp(lambda u: u * u, 3.0)\npull(2.0)", 9, {"u": 12}, 1),
        ("x = 2\ng = grad(x ** 3, x)\nh = grad(g, x)", 12, {"x": 12}, 1),
        ("x = 2\ng = grad(x ** 3, x)\nh = grad(x * x, x)", 8, {"x": 12}, 2),
        ("x = param(2)\ng = grad(lambda t: t ** 3)(x)\n(g * x).backward()", 24, {"x": 36}, 1),
        (
            "import torch\nx = torch.tensor(2.0, requires_grad=True)\nu = x ** 3\n"
            "a, = torch.autograd.grad(u, x, create_graph=True)\n"
            "b, = torch.autograd.grad(x * x, x, create_graph=True)\n(a * b).backward()",
            48,
            {"x": 72},
            1,
        ),
    ],
)
def test_derivatives_inside_a_program_are_its_passes(text, value, gradients, count):
    for mode in ("reverse", "effects"):
        reply = traced(text, backward_pass=1, mode=mode)
        assert (reply["output"]["value"], reply["gradients"]) == (value, gradients)
        assert reply["backward_passes"]["count"] == count
        assert "reshape" not in {node["op"] for node in reply["nodes"]}


def test_a_parameter_with_no_gradient_is_listed_and_an_earlier_examples_is_not():
    text = """import torch
a = torch.tensor(1.0, requires_grad=True)
x = torch.tensor(2.0, requires_grad=True)
(a * x).backward()
x = torch.tensor(3.0, requires_grad=True)
idle = torch.tensor(4.0, requires_grad=True)
(x * x).backward()"""
    assert differentiated(text, backward_pass=2)["gradients"] == {"x": 6, "idle": None}


def test_a_requests_output_wins_at_the_time_of_the_pass_or_else_at_the_end():
    text = loop(3).replace("loss = (", "h = w * 5\n    loss = (") + "\nlate = (w * 7).sum()"
    assert differentiated(text, backward_pass=2, output="h")["output"]["value"] == [15]
    assert differentiated(text, backward_pass=2, output="late")["gradients"] == {"w": [7]}
    assert refusal("grad", text, backward_pass=2, output="none").code == "bad_request"


@each_loop
def test_inputs_replace_what_the_program_starts_from(text):
    text = text.format(rounds=3, size=1)
    assert differentiated(text, backward_pass=2, inputs={"w": [8]})["gradients"] == {"w": [12]}
    assert refusal("grad", text, backward_pass=2, inputs={"v": 1}).code == "bad_request"


def test_inputs_can_name_a_differentiated_argument_and_its_branch_follows():
    text = "def f(t):\n    return t * t if t > 0 else -t\ngrad(f)(2.0)"
    assert differentiated(text, backward_pass=1, inputs={"t": -3})["gradients"] == {"t": -1}


@each_loop
def test_every_route_is_about_the_chosen_pass(text):
    def asked(route, **fields):
        return ask(route, text.format(rounds=4, size=1), backward_pass=2, **fields)

    assert asked("check")["inputs"]["w"]["numeric"] == pytest.approx([6])
    assert asked("jacobian")["jacobian"] == {"w": [6]}
    assert asked("hessian", mode="forward")["hessian"] == {"w": {"w": [[2]]}}
    assert asked("paths")["total"] == [6]
    assert asked("grade", answers={"w": "2 * w"})["results"]["w"]["correct"]
    assert asked("grad", mode="evaluate")["output"]["value"] == 9
    assert asked("trace", fault="overwrite")["correct_gradients"] == {"w": [6]}
    assert asked("cost")["saved_bytes"] > 0
    assert "<svg" in asked("graph.svg")
    assert "np.array([3.0])" in asked("export")["text"]

    first = asked("train", steps=1, lr=0.25, state={})
    assert (first["losses"], codes(first)) == ([9, 2.25], [])
    second = asked("train", steps=1, lr=0.25, state=first["state"], inputs=first["inputs"])
    assert second["losses"] == [2.25, 0.5625]


def test_training_follows_masks_that_change():
    text = """import numpy as np
def main():
    w = np.array([1.0])
    for step in range(2):
        loss = np.sum(w * (w > 0) + 3 * w)
        dw = (w > 0) + 3
        w -= 0.01 * dw
main()"""
    assert ask("train", text, backward_pass=1, steps=2, lr=1)["losses"] == [4, -9, -18]


def test_the_programs_own_rules_still_run_after_it_was_cut_short():
    text = custom("x ** 3", "g * 3 * x * x") + "for i in range(10 ** 9):\n    grad(f)(2.0)"
    reply = traced(text, replace(PATIENT, max_statements=300), backward_pass=1)
    assert (reply["gradients"], codes(reply)) == ({"x": 12}, ["cut_short"])
    assert traced(text, backward_pass=1, preview=True)["gradients"] == {"x": 12}


def test_a_later_line_is_not_given_as_the_reason_why_an_input_is_not_reached():
    program = """import torch
x = torch.ones(2, requires_grad=True)
a = torch.tensor(1.5, requires_grad=True)
(a * a).backward()
size = x.sum().item()
"""
    assert "line 5" not in message(traced(program, backward_pass=1), "not_reached")
