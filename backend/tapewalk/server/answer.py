"""From the bytes of a request to the bytes of its reply. All of this runs in a worker."""

import logging
import traceback
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote_to_bytes

import orjson
from pydantic import BaseModel, ValidationError

from tapewalk.errors import TapewalkError
from tapewalk.language.reader import decode
from tapewalk.limits import Limits
from tapewalk.server.replies import Reply, error_reply, json_reply
from tapewalk.server.routes import JSON, Route, request_model

logger = logging.getLogger(__name__)

OUR_FAULT = "Tapewalk failed on this program. That is a bug in Tapewalk, not in the program."
HOW_TO_SEND = (
    'Send JSON such as {"program": "x = 2; 3x"}, or the bare program as text/plain: '
    "curl -H 'content-type: text/plain' --data-binary @program.py URL"
)


class RawRequest(NamedTuple):
    """One request, still unread."""

    route: Route
    body: bytes = b""
    query: bytes = b""
    plain_text: bool = False
    accepts_gzip: bool = False


def answer(call: RawRequest, limits: Limits) -> Reply:
    try:
        reply = _run_job(call, limits)
    except Exception as error:
        reply = error_reply(in_users_words(error, limits))
    return reply.compressed() if call.accepts_gzip else reply


def in_users_words(error: Exception, limits: Limits) -> TapewalkError:
    if isinstance(error, TapewalkError):
        return error
    if isinstance(error, MemoryError):
        return limits.exceeded("max_worker_bytes", "The program ran out of memory.")
    if isinstance(error, RecursionError):
        return limits.exceeded("max_call_depth", "The program nests too deeply.")
    # The exception's own message may quote the program, so only its place is logged.
    place = "".join(traceback.format_tb(error.__traceback__, limit=-20))
    logger.error("Unexpected %s\n%s", type(error).__name__, place)
    return TapewalkError("unsupported", OUR_FAULT, "Please report it, with the program.")


def _run_job(call: RawRequest, limits: Limits) -> Reply:
    route = call.route
    result = route.job(_read_request(call), limits)
    if route.media_type == JSON:
        return json_reply(result)
    return Reply(200, result.encode(errors="replace"), route.media_type)


def _read_request(call: RawRequest) -> BaseModel:
    model = request_model(call.route.job)
    assert model is not None
    try:
        if call.route.method == "GET":
            return model.model_validate(_query_fields(call.query))
        if call.plain_text:
            return model.model_validate(_query_fields(call.query) | {"program": decode(call.body)})
        return model.model_validate(_json_fields(call.body), strict=True)
    except ValidationError as error:
        raise _first_invalid_field(error, model) from None


def _query_fields(query: bytes) -> dict[str, str]:
    decode(unquote_to_bytes(query))  # Says so if it is not UTF-8.
    return dict(parse_qsl(query.decode(), keep_blank_values=True))


def _json_fields(body: bytes) -> dict[str, Any]:
    try:
        fields = orjson.loads(decode(body))
    except orjson.JSONDecodeError as error:
        message = f"The body is not valid JSON: {error}."
        if error.doc.startswith(("NaN", "Infinity", "-Infinity"), error.pos):
            hint = 'Write "NaN", "Infinity" and "-Infinity" as strings.'
            raise TapewalkError("bad_request", message, hint) from None
        raise TapewalkError("bad_request", message, HOW_TO_SEND) from None
    if not isinstance(fields, dict):
        raise TapewalkError("bad_request", "The body must be a JSON object.", HOW_TO_SEND)
    return fields


def _first_invalid_field(error: ValidationError, model: type[BaseModel]) -> TapewalkError:
    problems = error.errors(include_input=False, include_url=False)
    # A misspelt field is both unknown and missing. The unknown one shows the cause.
    problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
    field = ".".join(str(part)[:80] for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        known = ", ".join(model.model_fields)
        return TapewalkError("bad_request", f"Unknown field `{field}`.", f"The fields are {known}.")
    if problem["type"] == "missing":
        return TapewalkError("bad_request", f"The field `{field}` is missing.")
    return TapewalkError("bad_request", f"`{field or 'request'}`: {problem['msg']}.")
