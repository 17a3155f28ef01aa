import random
from collections import Counter

import numpy as np
import pytest

from tapewalk.errors import TapewalkError
from tests.asking import (
    ask,
)
from tests.tutor.by_hand import Worksheet

MISTAKES = [
    "overwrite",
    "forgot_upstream",
    "swap_operands",
    "sign",
    "value_for_derivative",
    "missing_transpose",
    "mean_unbroadcast",
]
CHAIN = "x = 2\ny = 3\na = x * y\nb = a * a\nloss = 5 * b"


def graded(program, answers, **fields):
    return ask("grade", program, answers=answers, **fields)["results"]


def mistakes(program, answers, **fields):
    results = graded(program, answers, **fields)
    return {name: "right" if r["correct"] else r["mistake"] for name, r in results.items()}


def planted_problems(how_many):
    """Each has a mistake on one edge, or on all, that changes the gradient of the node `name`."""
    dice, number = random.Random(5), 0
    for i in range(how_many):
        mistake, changed = MISTAKES[i % len(MISTAKES)], []
        while not changed:
            number += 1
            made = ask("problem", number=number, level=dice.randint(1, 5))
            sheet = Worksheet(made["program"])
            right, wrong = (
                sheet.gradients(),
                sheet.gradients(mistake, dice.choice([None, *sheet.edges()])),
            )
            changed = [n for n in made["ask"] if not np.allclose(wrong[n], right[n], 0.005, 1e-9)]
        name = dice.choice(changed)
        yield made, sheet, mistake, name, wrong[name]


def test_every_planted_mistake_is_named_and_no_right_answer_is_marked_wrong():
    named = Counter()
    for made, sheet, planted, name, answer in planted_problems(210):
        right = {n: g.tolist() for n, g in sheet.gradients().items()}
        assert set(mistakes(made["program"], right).values()) == {"right"}
        verdict = graded(made["program"], {name: answer.tolist()})[name]
        found = verdict["mistake"]
        assert found, (made["program"], planted, name)
        replays = (sheet.gradients(found, on)[name] for on in [None, *sheet.edges()])
        assert any(np.allclose(answer, replay, 0.005, 1e-9) for replay in replays)
        named[found] += 1
    assert named.keys() >= set(MISTAKES)


def test_a_contribution_that_is_left_out_is_named_whichever_it_is():
    for number in range(41):
        program = ask("problem", number=number, level=2)["program"]
        sheet = Worksheet(program)
        operands = {name: operands for name, _, operands in sheet.lines}
        uses = Counter(operands[name][position] for name, position in sheet.edges())
        for edge in sheet.edges():
            name = operands[edge[0]][edge[1]]
            answer = sheet.gradients("missing_contribution", edge)[name]
            if uses[name] > 1 and not np.isclose(answer, sheet.gradients()[name], 0.006):
                verdict = graded(program, {name: answer.tolist()})[name]
                assert verdict["mistake"] in ("overwrite", "missing_contribution")
                assert "missing_contribution" in [verdict["mistake"], *verdict.get("also", [])]


def test_two_mistakes_that_give_one_number_are_both_named():
    # x is sent 2 · w. With x or with y in the place of w, that is 6.
    verdict = graded("x = 3\nw = 1\ny = x * w\nloss = 2 * y", {"x": 6})["x"]
    assert [verdict["mistake"], *verdict["also"]] == ["swap_operands", "value_for_derivative"]
    assert "swapped" in verdict["message"] and "used as its slope" in verdict["message"]


@pytest.mark.parametrize(
    ("slope", "typed", "right"),
    [
        ("-0.528", "−0.53", True),
        ("-0.528", "-0.52", False),
        ("1/3", "0.33", True),
        ("1/3", ".33", True),
        ("1/3", "0.34", False),
        ("0.125", "0.12", True),
        ("0.125", "0.13", True),
        ("0.0312", "0.03", True),
        ("0.000412", "4.1e-4", True),
        ("0.000412", "0.00", False),
        ("12.4", "12", False),
        ("2/3", "0.33 * 2", False),
        ("[1/3, 0.004, 2]", "[0.33, 0.00, 2]", True),
        ("[1/3, 0.004, 2]", "[0.33, 0.01, 2]", False),
    ],
)
def test_a_correctly_rounded_answer_is_right_on_request(slope, typed, right):
    program = f"c = const({slope})\nx = param(ones_like(c))\ny = sum(c * x)"
    assert graded(program, {"x": typed}, rounded=True)["x"]["correct"] == right


def test_one_digit_is_asked_to_be_two():
    verdict = graded("x = 3\ny = log(x)", {"x": "0.3"}, rounded=True)["x"]
    assert verdict["unreadable"] and "two digits" in verdict["message"]


def test_it_never_guesses():
    assert mistakes(CHAIN, {"x": 77.7}) == {"x": None}


def test_an_error_carried_over_is_called_that():
    # b gets 5, so a gets 2·6·5 = 60. This student forgot one of a's two uses, then went on rightly.
    results = graded(CHAIN, {"b": 5, "a": 30, "x": 90})
    assert [r["mistake"] for r in results.values()] == [None, "overwrite", "carried_over"]
    assert "error in a" in results["x"]["message"]


def test_a_second_mistake_is_found_on_top_of_the_first():
    assert mistakes(CHAIN, {"a": 31, "x": -93}) == {"a": None, "x": "sign"}


def test_a_right_answer_stays_right_after_a_wrong_one():
    assert mistakes(CHAIN, {"a": 30, "x": 180}) == {"a": "overwrite", "x": "right"}


def test_the_other_faults_are_recognised_too():
    assert mistakes("x = [-1, 2]\ny = sum(relu(x) * [3, 5])", {"x": [3, 5]}) == {
        "x": "relu_no_mask"
    }


@pytest.mark.parametrize("typed", ["1/3", "0.333", " 3^-1 ", "1 ÷ 3", 0.3334])
def test_an_answer_may_be_an_expression_within_the_tolerance(typed):
    assert mistakes("x = 3\ny = log(x)", {"x": typed}) == {"x": "right"}


def test_the_tolerance_can_be_set():
    assert mistakes("x = 3\ny = log(x)", {"x": 0.33}) == {"x": None}
    assert mistakes("x = 3\ny = log(x)", {"x": 0.33}, rtol=0.02) == {"x": "right"}


@pytest.mark.parametrize("typed", ["", "one third", "1/", "q", "dx", "0,5", "zeros(10 ** 9)"])
def test_text_that_is_no_number_costs_only_its_own_answer(typed):
    results = graded(CHAIN, {"b": 5, "x": typed})
    assert results["b"]["correct"] and results["x"]["unreadable"]


def test_not_reached_constants_and_shapes():
    program = "x = [1, 2]\nu = 1\nc = const(2)\ny = sum(x * c)"
    assert set(mistakes(program, {"u": None, "c": None, "x": "[2, 2]"}).values()) == {"right"}
    assert mistakes(program, {"u": 0, "c": 3, "x": None}) == {"u": "right", "c": None, "x": None}
    assert "(2,)" in graded(program, {"x": 2})["x"]["message"]


def test_a_long_tape_is_searched_nearest_first():
    program = "x = 1\nh = 3 * x\nfor i in range(3000):\n    h = h + 1"
    assert mistakes(program, {"x": -3}) == {"x": "sign"}
    assert "nearest edges" in graded(program, {"x": 77})["x"]["message"]


def test_a_misspelt_node_is_refused():
    with pytest.raises(TapewalkError, match="Did you mean loss"):
        graded(CHAIN, {"los": 1})


def test_a_mistake_is_not_blamed_on_a_step_that_the_student_got_right():
    # Without b's 5 on one edge, a would get 36 and x 108. But this student's a is right.
    assert mistakes(CHAIN, {"x": 108}) == {"x": "forgot_upstream"}
    assert mistakes(CHAIN, {"a": 60, "x": 108}) == {"a": "right", "x": None}


def test_an_error_is_not_carried_past_a_right_answer():
    assert mistakes(CHAIN, {"b": 7, "a": 60, "x": 252}) == {"b": None, "a": "right", "x": None}


def test_the_wrong_order_is_recognised_beside_right_answers():
    program = "x = 2\na = 3 * x\nb = a * 5\nc = a * 7\ny = c + b"
    assert mistakes(program, {"a": 12, "x": 21}) == {"a": "right", "x": "wrong_order"}


def test_complex_answers():
    assert mistakes("z = 3+4j\ny = abs(z) ** 2", {"z": "6+8j"}) == {"z": "right"}
    assert "real" in graded(CHAIN, {"a": "2j", "x": 1})["a"]["message"]


def test_a_tape_too_long_to_search_is_still_marked():
    results = graded("x = 1\nz = 2\nh = x * z * ones(10 ** 6)\nsum(h + h + h)", {"x": 5, "z": 3e6})
    assert results["z"]["correct"] and "too long" in results["x"]["message"]
