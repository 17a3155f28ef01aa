"""The analysis jobs, called as the server calls them."""

import numpy as np
import orjson
import pytest

from tapewalk.errors import TapewalkError
from tapewalk.jobs.examples import examples
from tapewalk.jobs.numbers import from_json
from tapewalk.limits import Limits
from tapewalk.server.routes import ROUTES, request_model

MODES = ["reverse", "forward", "effects"]
XOR = next(example["program"] for example in examples(None) if example["id"] == "xor")

# With so much time, only the estimated costs can cut a check short, however busy the machine.
PATIENT = Limits(timeout_seconds=600, train_timeout_seconds=600)


def ask(route, program, limits=PATIENT, **fields):
    job = next(one.job for one in ROUTES if one.name == route)
    body = orjson.dumps({"program": program, **fields})
    return orjson.loads(orjson.dumps(job(request_model(job).model_validate_json(body), limits)))


def refusal(route, program, **fields):
    with pytest.raises(TapewalkError) as raised:
        ask(route, program, **fields)
    return raised.value


def array(numbers):
    return np.asarray(from_json(numbers, "reply", Limits()))


def codes(reply):
    return [note["code"] for note in reply["notes"]]


def message(reply, code):
    return next(note["message"] for note in reply["notes"] if note["code"] == code)


def custom(body, rule, kind="vjp"):
    """The text of an operation `f` of `x`. Its rule calls the gradient or tangent `g`."""
    return f"@op\ndef f(x):\n    return {body}\n@f.{kind}\ndef rule(g, x):\n    return {rule}\n"
