import math

import numpy as np
import pytest

from tapewalk.errors import TapewalkError
from tapewalk.jobs import trace as trace_module
from tapewalk.jobs.ops import ops
from tapewalk.jobs.trace import PartialTraceError
from tapewalk.limits import Limits
from tapewalk.ops import FUNCTIONS
from tests.asking import EVERY_MODE, XOR, ask, backward_steps, differentiated, traced

FAN_OUT = "x = 2; y = 3; a = x * y; b = sin(x); s = a + b; loss = s * s"
S = 6 + math.sin(2)
BIAS = "b = [1, 2]; M = const([[1, 2], [3, 4], [5, 6]]); y = sum(M * b)"
BIG = "W = ones((40, 40)); y = sum(W * W)"


def test_steps_follow_the_tape_there_and_back():
    reply = traced(FAN_OUT)
    assert [node["label"] for node in reply["nodes"]] == [
        *["input", "input", "x × y", "sin(x)", "a + b", "s × s"]
    ]
    assert [step["kind"] for step in reply["steps"]] == ["forward"] * 6 + ["seed"] + [
        "backward"
    ] * 7
    edges = [(s["node"], s["target"], s["contribution"], s["total"]) for s in backward_steps(reply)]
    through_sin = 2 * S * math.cos(2)
    expected = [
        *[(5, 4, S, S), (5, 4, S, 2 * S), (4, 2, 2 * S, 2 * S), (4, 3, 2 * S, 2 * S)],
        *[(3, 0, through_sin, through_sin), (2, 0, 6 * S, through_sin + 6 * S)],
        (2, 1, 4 * S, 4 * S),
    ]
    np.testing.assert_allclose(edges, expected, rtol=1e-14)
    assert reply["passes"] == {"forward": 2, "reverse": 1}


@pytest.mark.parametrize("mode", EVERY_MODE)
def test_trace_holds_all_that_grad_gives(mode):
    short, long = differentiated(XOR, mode=mode), traced(XOR, mode=mode)
    assert short == {key: long[key] for key in short}
    assert len(long["nodes"]) == 14
    assert all(f'id="n{id}"' in long["svg"] for id in range(14))


def test_generated_names_avoid_the_users():
    names = [node["name"] for node in traced("v2 = 1; c1 = 2 * v2 + 1; c1 * c1")["nodes"]]
    assert len(set(names)) == len(names)


def test_a_broadcast_shows_the_contribution_before_it_is_summed():
    step = backward_steps(traced(BIAS))[-1]
    assert step["unsummed"] == [[1, 2], [3, 4], [5, 6]]
    assert (step["summed_axes"], step["contribution"]) == ([0], [9, 12])


def test_forward_mode_gives_each_node_its_tangent():
    reply = traced("a = 2; b = 5; y = a * b + 1", mode="forward")
    assert [node["tangent"] for node in reply["nodes"]] == [1, 0, 5, None, 5]
    assert {step["kind"] for step in reply["steps"]} == {"forward"}


def test_handlers_pile_up_and_unwind():
    reply = traced("x = 2; y = sin(3x)", mode="effects")
    assert [step["suspended"] for step in reply["steps"]] == [0, 0, 1, 2, 2, 2, 1]


def test_a_gradients_norm_is_of_the_whole_array_and_does_not_overflow():
    assert traced(BIG)["nodes"][0]["grad_norm"] == 80
    norm = traced("x = [0, 0]; y = sum(x * const([3e200, 4e200]))")["nodes"][0]["grad_norm"]
    assert norm == pytest.approx(5e200)


def test_big_arrays_are_cut_to_a_corner_unless_asked_for_whole():
    reply = traced(BIG)
    node, step = reply["nodes"][0], reply["steps"][-1]
    assert node["truncated"] and step["truncated"]
    assert np.shape(node["value"]) == np.shape(node["grad"]) == np.shape(step["total"]) == (16, 16)
    assert node["shape"] == [40, 40] == list(np.shape(reply["gradients"]["W"]))
    reply = traced(BIG, whole=[0])
    assert np.shape(reply["nodes"][0]["value"]) == np.shape(reply["steps"][-1]["total"]) == (40, 40)
    assert "truncated" not in reply["nodes"][0]
    assert "truncated" not in traced("x = ones(256); sum(x)")["nodes"][0]


def test_corners_shrink_before_a_reply_is_refused():
    assert np.shape(traced(BIG, Limits(max_reply_numbers=2400))["nodes"][0]["value"]) == (8, 8)
    for job in (traced, differentiated):
        with pytest.raises(TapewalkError) as caught:
            job(BIG, Limits(max_reply_numbers=1600))
        assert caught.value.details == {"limit": "max_reply_numbers"}


@pytest.mark.parametrize("mode", EVERY_MODE)
def test_a_failure_keeps_what_ran_before_it(mode):
    with pytest.raises(PartialTraceError) as caught:
        traced("A = ones((2, 3))\nB = 2 * A\nB @ A", mode=mode)
    error = caught.value
    assert (error.code, error.span["line"]) == ("shape", 3)
    assert [node["op"] for node in error.nodes] == ["input", "const", "multiply"]
    assert [step["node"] for step in error.steps] == [0, 1, 2]
    assert 'id="n2"' in error.svg


def test_a_missing_rule_keeps_the_backward_steps_before_it():
    with pytest.raises(PartialTraceError) as caught:
        traced("x = 2; y = 3 * relu(x)", rules=[])
    assert caught.value.details["op"] == "relu"
    assert [step["kind"] for step in caught.value.steps[-2:]] == ["seed", "backward"]


def test_a_failed_drawing_loses_no_numbers(monkeypatch):
    monkeypatch.setattr(trace_module, "draw", lambda *_, **__: 1 / 0)
    reply = traced("x = 3; y = x * x")
    assert (reply["gradients"], reply["svg"], len(reply["steps"])) == ({"x": 6}, "", 5)
    assert [note["code"] for note in reply["notes"]] == ["no_drawing"]


@pytest.mark.parametrize(
    ("fault", "program", "first", "wrong", "right"),
    [
        ("overwrite", "x = 3; y = x * x", 4, 3, 6),
        ("wrong_order", "x = 3; h = 2x; y = h + h", 6, 2, 4),
        ("relu_no_mask", "x = -1; y = relu(x)", 3, 1, 0),
        ("swap_operands", "x = 2; y = x * const(5)", 4, 2, 5),
        ("mean_unbroadcast", "x = 2; y = sum(x + const([1, 2]))", 6, 1, 2),
    ],
)
def test_a_fault_is_set_beside_the_right_numbers(fault, program, first, wrong, right):
    reply = traced(program, fault=fault)
    assert (reply["gradients"], reply["correct_gradients"]) == ({"x": wrong}, {"x": right})
    assert reply["first_wrong_step"] == first
    step = reply["steps"][first]
    assert (step["total"], step["correct_total"]) == (wrong, right)
    assert not any("correct_total" in step for step in reply["steps"][:first])


@pytest.mark.parametrize(
    "fault", ["overwrite", "wrong_order", "relu_no_mask", "swap_operands", "mean_unbroadcast"]
)
def test_a_harmless_fault_offers_a_program_that_it_harms(fault):
    reply = traced("x = 2; y = sin(x)", fault=fault)
    [note] = reply["notes"]
    assert (reply["first_wrong_step"], note["code"]) == (None, "fault_harmless")
    offered = traced(note["message"].split("Try it on: ")[1], fault=fault)
    assert offered["gradients"] != offered["correct_gradients"]


@pytest.mark.parametrize(
    ("mode", "fault"),
    [("forward", "overwrite"), ("evaluate", "swap_operands"), ("effects", "wrong_order")],
)
def test_a_fault_that_a_mode_cannot_have_gets_a_note(mode, fault):
    for job in (differentiated, traced):
        [note] = job("x = 3; h = x * x; y = h + h", mode=mode, fault=fault)["notes"]
        assert (note["code"], "reverse mode" in note["message"]) == ("fault_harmless", True)


def test_what_is_a_node_and_what_it_is_called():
    program = (
        "π_ = [1, 2]\nh = π_ - (2 * 3 + 1)\nh = where(h > 0, h, softmax(h))\nh = sum_to(h, (2,))"
    )
    nodes = traced(program + "\nh = h + ones((3, 2))")["nodes"]
    assert [(n["name"], n["op"], program[n["span"]["start"] : n["span"]["end"]]) for n in nodes][
        :6
    ] == [
        ("π_", "input", "[1, 2]"),
        ("c1", "const", "2 * 3 + 1"),
        ("h", "subtract", "π_ - (2 * 3 + 1)"),
        ("v3", "softmax", "softmax(h)"),
        ("c4", "const", "h > 0"),
        ("h#2", "where", "where(h > 0, h, softmax(h))"),
    ]
    assert [(node["name"], node["op"]) for node in nodes[6:]] == [("c6", "const"), ("h#3", "add")]


def test_no_zero_grad_belongs_to_train():
    with pytest.raises(TapewalkError, match="train") as caught:
        differentiated("x = 2; x * x", fault="no_zero_grad")
    assert caught.value.code == "bad_request"


def test_graph_svg_draws_any_step():
    def at(step):
        return ask("graph.svg", FAN_OUT, step=step)

    assert at(None) == traced(FAN_OUT)["svg"]
    assert "35.71" in at(12)
    assert "35.71" not in at(11)
    with pytest.raises(TapewalkError, match="last is 13"):
        at(14)


def test_ops_lists_every_operation_with_its_rules():
    listed = {op["name"]: op for op in ops()}
    assert listed.keys() == FUNCTIONS.keys()
    without = {name for name, op in listed.items() if not (op["rules"] and op["forward"])}
    assert without == {"stop_gradient", "argmax", "argmin"}
    assert [rule["text"] for rule in listed["sin"]["rules"]] == ["∂y/∂y · cos(x)"]
    assert listed["sum"]["signature"] == "sum(a, axis=None, keepdims=False)"
