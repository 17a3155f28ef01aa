"""The stored programs, each right or with one planted mistake."""

import json
from pathlib import Path

import pytest

from tests.asking import traced
from tests.tutor.review.marked import mended, reviewed, verdicts

CASES = json.loads((Path(__file__).parent / "cases.json").read_text(encoding="utf-8"))
PROGRAMS = {case["id"]: case["program"] for case in CASES}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    reply = reviewed(case["program"])
    assert reply["ok"] is case["ok"]
    if "output" in case:
        assert reply["output"]["name"] == case["output"]
    if case["ok"] is False:
        assert reply["first_wrong"]["span"]["line"] == case["line"]
        assert reply["first_wrong"]["mistake"] == case.get("mistake")
    else:
        assert reply["first_wrong"] is None
        assert set(verdicts(reply).values()) == ({"right"} if case["ok"] else set())


@pytest.mark.parametrize("name", [case["id"] for case in CASES if case["ok"] is False])
def test_the_mend_makes_the_line_right(name):
    reply = reviewed(PROGRAMS[name])
    after = reviewed(mended(PROGRAMS[name], reply))
    assert verdicts(after)[reply["first_wrong"]["span"]["line"]] == "right"
    assert after["ok"] is (name != "two-layers-no-mask")  # where `db1` lacks the mask too


@pytest.mark.parametrize(
    ("name", "mend"),
    [
        ("staged-overwrites", "dx += dtop"),
        ("staged-local-slope-alone", "ds = 2 * s * dbottom"),
        ("staged-sign", "dy = -ds"),
        ("fractions-other-factor", "dLdw = dLdz * x"),
        ("fractions-wrong-local-slope", "dpdz = p * (1 - p)"),
        ("two-layers-mean-for-sum", "db2 = dscores.sum(axis=0)"),
        ("two-layers-no-transpose", "dh = dscores @ W2.T"),
        ("training-loop-no-two", "grad_guess = 2 * (guess - t) / len(x)"),
        ("own-engine-overwrites", "self.grad += other.data * out.grad"),
        ("own-engine-local-slope-alone", "self.grad += (1 - t ** 2) * out.grad"),
        ("layer-objects-no-transpose", "return g @ self.W.T"),
    ],
)
def test_a_mend_is_what_a_teacher_would_write(name, mend):
    assert reviewed(PROGRAMS[name])["first_wrong"]["mend"] == mend


@pytest.mark.parametrize(
    ("name", "operation", "target"),
    [
        ("staged-overwrites", "add", "x"),
        ("fractions-other-factor", "multiply", "w"),
        ("two-layers-no-transpose", "matmul", "h"),
        ("layer-pair-one-way-forgotten", "mean", "x"),
        ("own-engine-overwrites", "multiply", "a"),
        ("through-time-overwrites", "multiply", "Wx"),
    ],
)
def test_the_step_is_the_edge_that_the_line_stands_for(name, operation, target):
    reply = reviewed(PROGRAMS[name])
    trace = traced(PROGRAMS[name], backward_pass=reply["backward_pass"])
    step = trace["steps"][reply["first_wrong"]["step"]]
    found = trace["nodes"][step["node"]]["op"], trace["nodes"][step["target"]]["name"]
    assert (step["kind"], *found) == ("backward", operation, target)


def test_only_the_lines_that_use_a_wrong_one_carry_its_error():
    reply = reviewed(PROGRAMS["staged-local-slope-alone"])
    carried = dict.fromkeys([13, 14, 16, 17, 18], "carried_over")
    assert verdicts(reply) == {10: "right", 11: "right", 12: "wrong", 15: "right", **carried}


def test_their_numbers_stand_beside_the_true_ones():
    x, y, e = 1.31, -0.72, 2.718281828459045 ** (1.31 * -0.72)
    bottom = 1 + (x - y) ** 2
    through_s = -(x + e) / bottom**2 * 2 * (x - y)
    reply = reviewed(PROGRAMS["staged-overwrites"])
    at_the_line = reply["first_wrong"]["numbers"]
    assert at_the_line["yours"] == pytest.approx(1 / bottom)
    assert at_the_line["true"] == pytest.approx(1 / bottom + through_s)
    [in_the_end] = [row for row in reply["gradients"] if row["verdict"] != "right"]
    assert (in_the_end["name"], in_the_end["of"], in_the_end["verdict"]) == ("dx", "x", "wrong")
    assert in_the_end["yours"] == pytest.approx((1 + y * e) / bottom)
    assert in_the_end["true"] == pytest.approx((1 + y * e) / bottom + through_s)
