"""Replies as the bytes that go on the wire, and the one shape of every error."""

import gzip
import json
from typing import NamedTuple, NotRequired

import orjson
from typing_extensions import TypedDict

from tapewalk.errors import ErrorCode, TapewalkError
from tapewalk.schema.common import Span
from tapewalk.schema.trace import Node, Step
from tapewalk.server.routes import JSON

SMALLEST_WORTH_COMPRESSING = 1000


class Error(TypedDict):
    code: ErrorCode
    message: str
    hint: NotRequired[str]
    """What to type instead."""
    span: NotRequired[Span]
    mend: NotRequired[str]
    """The text that was probably meant, to write over `span`."""
    names: NotRequired[list[str]]
    """With `missing_input`: the names that have no value."""
    op: NotRequired[str]
    """With `missing_rule`, as are `family` and `mode`."""
    family: NotRequired[str]
    mode: NotRequired[str]
    limit: NotRequired[str]
    """With `limit`: its name in `/api/v1/limits`."""


class ErrorReply(TypedDict):
    """When `trace` fails part-way, what it had done by then stands beside the error."""

    error: Error
    nodes: NotRequired[list[Node]]
    steps: NotRequired[list[Step]]
    svg: NotRequired[str]


class Reply(NamedTuple):
    status: int
    body: bytes
    media_type: str = JSON
    gzipped: bool = False

    def compressed(self, level: int = 1) -> "Reply":
        if len(self.body) < SMALLEST_WORTH_COMPRESSING:
            return self
        # No timestamp, so that every replica gives the same bytes.
        return self._replace(body=gzip.compress(self.body, level, mtime=0), gzipped=True)


def json_reply(content: object, status: int = 200) -> Reply:
    try:
        return Reply(status, orjson.dumps(content))
    except orjson.JSONEncodeError:
        # A program can spell half a surrogate pair, which only an escape can carry.
        return Reply(status, json.dumps(content, separators=(",", ":")).encode())


def error_reply(error: TapewalkError, status: int | None = None) -> Reply:
    fields = {"code": error.code, "message": error.message, "hint": error.hint, "span": error.span}
    given = {key: value for key, value in (fields | error.details).items() if value is not None}
    content: dict[str, object] = {"error": given}
    for part in ErrorReply.__annotations__:
        if getattr(error, part, None) is not None:
            content[part] = getattr(error, part)
    return json_reply(content, status or (503 if error.code == "busy" else 422))
