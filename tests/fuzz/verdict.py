"""What must hold for any text: a reply that can be sent, or an error that points into the text."""

import re

import orjson

from tapewalk.errors import TapewalkError
from tapewalk.jobs.grad import grad
from tapewalk.jobs.requests import ProgramRequest, TraceRequest
from tapewalk.jobs.trace import trace
from tapewalk.limits import Limits

MODES = ["reverse", "forward", "effects", "evaluate"]
SMALL = Limits(
    max_statements=2_000,
    max_nodes=300,
    max_trace_nodes=60,
    max_array_elements=2_000,
    max_call_depth=20,
)
INTERNALS = re.compile(r"Traceback|tapewalk\.|Tensor object|ndarray|ufunc|<class| at 0x")


def require_well_formed(text, mode, traced, backward_pass=None):
    job, request = (trace, TraceRequest) if traced else (grad, ProgramRequest)
    try:
        reply = job(request(program=text, mode=mode, backward_pass=backward_pass), SMALL)
    except TapewalkError as error:
        assert error.message
        assert all(word in text for word in INTERNALS.findall(str(error)))
        spans = [error.span]
    else:
        assert orjson.loads(orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY))["output"]
        spans = [part.get("span") for part in (*reply["notes"], *reply.get("nodes", ()))]
    for span in filter(None, spans):
        assert 0 <= span["start"] <= span["end"] <= len(text)
        lines = re.split(r"\r\n?|\n", text[: span["start"]])
        assert (span["line"], span["column"]) == (len(lines), len(lines[-1]) + 1)
