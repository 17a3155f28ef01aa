"""The stored cases, through `grad` and through `trace`."""

import re

import numpy as np
import pytest

from tapewalk.errors import TapewalkError
from tests.asking import array, ask, codes
from tests.cases.stored import CASES

REVERSE = [case for case in CASES if "gradients" in case and "mode" not in case.get("request", {})]


def reply_to(route, case, **more):
    return ask(route, case["program"], **case.get("request", {}), **more)


def assert_close(found, expected, case):
    if expected is None or found is None:
        assert found is expected
        return
    found, expected = array(found), array(expected)
    assert found.shape == expected.shape
    tolerances = {"rtol": case.get("rtol", 1e-9), "atol": case.get("atol", 1e-12)}
    np.testing.assert_allclose(found, expected, **tolerances)


def numbers_in(printed):
    words = r"\b(True|False|None|nan|inf)\b|((?<![\w.])-?\d+\.?\d*(?:e[-+]?\d+)?)"
    return [word or float(number) for word, number in re.findall(words, printed)]


def assert_answers(reply, case):
    if "value" in case:
        assert_close(reply["output"]["value"], case["value"], case)
    if "tangent" in case:
        assert_close(reply["output"]["tangent"], case["tangent"], case)
    if "gradients" in case:
        assert reply["gradients"].keys() == case["gradients"].keys()
        for name, expected in case["gradients"].items():
            assert_close(reply["gradients"][name], expected, case)
    if "note" in case:
        noted = [note for note in reply["notes"] if note["code"] == case["note"]]
        assert noted
        if "note_line" in case:
            assert case["note_line"] in [note["span"]["line"] for note in noted]
    assert not set(codes(reply)) & set(case.get("no_notes", ()))
    if "printed_numbers" in case:
        found, expected = numbers_in(reply["printed"]), case["printed_numbers"]
        assert found == [x if type(x) is str else pytest.approx(x, 1e-5, 1e-5) for x in expected]
    if "printed" in case:
        assert reply["printed"] == case["printed"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
@pytest.mark.parametrize("route", ["grad", "trace"])
def test_case(route, case):
    if "error" not in case:
        assert_answers(reply_to(route, case), case)
        return
    with pytest.raises(TapewalkError) as caught:
        reply_to(route, case)
    error = caught.value
    assert error.code in case["error"]
    for word in case.get("mentions", []):
        assert word in str(error)
    if "line" in case:
        assert error.span["line"] == case["line"]


@pytest.mark.parametrize("case", REVERSE, ids=lambda case: case["id"])
@pytest.mark.parametrize("route", ["grad", "trace"])
def test_effect_handlers_give_the_same_answers(route, case):
    assert_answers(reply_to(route, case, mode="effects"), case)
