"""The jobs, called as the server calls them, and short ways to read their replies."""

import numpy as np
import orjson

from tapewalk.errors import TapewalkError
from tapewalk.jobs.examples import examples
from tapewalk.limits import Limits
from tapewalk.server.routes import JSON, ROUTES, request_model

MODES = ["reverse", "forward", "effects"]
EVERY_MODE = [*MODES, "evaluate"]
XOR = next(example["program"] for example in examples(None) if example["id"] == "xor")

# No test may depend on the machine's speed.
PATIENT = Limits(timeout_seconds=120, train_timeout_seconds=600)


def ask(name, program=None, limits=PATIENT, **fields):
    route = next(route for route in ROUTES if route.name == name)
    body = orjson.dumps(fields if program is None else {"program": program, **fields})
    reply = route.job(request_model(route.job).model_validate_json(body), limits)
    return orjson.loads(orjson.dumps(reply)) if route.media_type == JSON else reply


def differentiated(program, limits=PATIENT, **fields):
    return ask("grad", program, limits, **fields)


def traced(program, limits=PATIENT, **fields):
    return ask("trace", program, limits, **fields)


def refusal(name, program, **fields):
    try:  # `make compare` imports this file, and has no pytest
        ask(name, program, **fields)
    except TapewalkError as error:
        return error
    raise AssertionError(f"{name} did not refuse the program")


def array(numbers):
    if isinstance(numbers, list):
        return np.array([array(item) for item in numbers])
    if isinstance(numbers, dict):
        return np.array(complex(float(numbers["re"]), float(numbers["im"])))
    return np.array(float(numbers))


def backward_steps(reply):
    return [step for step in reply["steps"] if step["kind"] == "backward"]


def codes(reply):
    return [note["code"] for note in reply["notes"]]


def message(reply, code):
    return next(note["message"] for note in reply["notes"] if note["code"] == code)


def custom(body, rule, kind="vjp"):
    """The text of an operation `f` of `x`. Its rule calls the gradient or tangent `g`."""
    return f"@op\ndef f(x):\n    return {body}\n@f.{kind}\ndef rule(g, x):\n    return {rule}\n"
