"""Each case is a request to `grad`, with answers from closed forms, PyTorch or JAX."""

import json
from pathlib import Path

import numpy as np
import orjson
import pytest

from tapewalk.errors import TapewalkError
from tapewalk.jobs.grad import grad
from tapewalk.jobs.requests import ProgramRequest, TraceRequest
from tapewalk.jobs.trace import trace
from tapewalk.limits import Limits

LIMITS = Limits(timeout_seconds=120)  # no test may depend on the machine's speed
CASES = [
    pytest.param(case, id=case["id"])
    for path in sorted(Path(__file__).parent.glob("*.json"))
    for case in json.loads(path.read_text(encoding="utf-8"))
]
REVERSE = [
    case
    for case in CASES
    if "gradients" in case.values[0] and "mode" not in case.values[0].get("request", {})
]


def fields(case, **more):
    return {"program": case["program"], **case.get("request", {}), **more}


def ask(job, model, case, **more):
    reply = job(model(**fields(case, **more)), LIMITS)
    return orjson.loads(orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY))


def as_array(numbers):
    if isinstance(numbers, list):
        return np.array([as_array(item) for item in numbers])
    if isinstance(numbers, dict):
        return np.array(complex(float(numbers["re"]), float(numbers["im"])))
    return np.array(float(numbers))


def assert_close(found, expected, case):
    if expected is None or found is None:
        assert found is expected
        return
    found, expected = as_array(found), as_array(expected)
    assert found.shape == expected.shape
    tolerances = {"rtol": case.get("rtol", 1e-9), "atol": case.get("atol", 1e-12)}
    np.testing.assert_allclose(found, expected, **tolerances)


def assert_answers(reply, case):
    assert_close(reply["output"]["value"], case["value"], case)
    if "tangent" in case:
        assert_close(reply["output"]["tangent"], case["tangent"], case)
    if "gradients" in case:
        assert reply["gradients"].keys() == case["gradients"].keys()
        for name, expected in case["gradients"].items():
            assert_close(reply["gradients"][name], expected, case)
    if "note" in case:
        assert case["note"] in [note["code"] for note in reply["notes"]]
    if "printed" in case:
        assert reply["printed"] == case["printed"]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(("job", "model"), [(grad, ProgramRequest), (trace, TraceRequest)])
def test_case(job, model, case):
    if "error" not in case:
        assert_answers(ask(job, model, case), case)
        return
    with pytest.raises(TapewalkError) as caught:
        ask(job, model, case)
    error = caught.value
    assert error.code in case["error"]
    for word in case.get("mentions", []):
        assert word in str(error)
    if "line" in case:
        assert error.span["line"] == case["line"]


@pytest.mark.parametrize("case", REVERSE)
@pytest.mark.parametrize(("job", "model"), [(grad, ProgramRequest), (trace, TraceRequest)])
def test_effect_handlers_give_the_same_answers(job, model, case):
    assert_answers(ask(job, model, case, mode="effects"), case)
