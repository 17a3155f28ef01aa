"""A walk in one HTML file: the page, and the reply that it would have asked the server for.

The page's Export fills the same template, in `frontend/src/session/walk.ts`.
"""

import base64
import gzip
import html
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson

from tapewalk.errors import TapewalkError
from tapewalk.jobs.sources import reading_as
from tapewalk.limits import Limits
from tapewalk.runs.recorded import RecordedProgram
from tapewalk.server.answer import RawRequest, answer
from tapewalk.server.replies import Reply
from tapewalk.server.routes import ROUTES

TEMPLATE = Path(__file__).parent / "server/static/walk.txt"
_SLOT = "<!-- walk -->"
_MOST_NUMBERS = 300_000
_AS_THE_PAGE = {"style": "auto", "by_source": True, "cells": True, "recompute": True}
# The drawing is fitted to the room that it has there.
IN_A_WINDOW, IN_A_CELL = (930, 300), (720, 280)

# A frame keeps the page's styles and keys apart from the notebook's. Where a viewer strips the
# frame, as from a notebook that is not trusted, the picture after it is no longer hidden.
_IN_A_NOTEBOOK = """\
<iframe class="tapewalk" title="Tapewalk" sandbox="allow-scripts" srcdoc="{walk}" \
style="width: 100%; height: 680px; border: 1px solid #8b93a555; border-radius: 8px"></iframe>\
<img alt="The graph of the backward pass" src="data:image/svg+xml;base64,{picture}">\
<style>iframe.tapewalk + img {{ display: none }}</style>"""


def require_page() -> None:
    if not TEMPLATE.exists():
        raise TapewalkError("bad_request", "The page has not been built.", "Run `make page`.")


def traced(
    text: str, limits: Limits, options: dict[str, Any], room: tuple[int, int] = IN_A_WINDOW
) -> Reply:
    """The trace or its error, cut to a size for a file. `options` are fields of the request."""
    route = next(route for route in ROUTES if route.name == "trace")
    request = orjson.dumps({"program": text, "room": room, **options, **_AS_THE_PAGE})
    return answer(RawRequest(route, request), replace(limits, max_reply_numbers=_MOST_NUMBERS))


def walk_file(title: str, text: str, options: dict[str, Any], reply: Reply) -> str:
    require_page()
    session = {"program": text, "options": options}
    walk = orjson.dumps({"title": title, "session": session, "reply": orjson.Fragment(reply.body)})
    # Packed, no text of the user's can end the element that holds it.
    packed = base64.b64encode(gzip.compress(walk, 6, mtime=0)).decode()
    return TEMPLATE.read_text(encoding="utf-8").replace(_SLOT, packed)


def of_recording(program: RecordedProgram, room: tuple[int, int]) -> str:
    with reading_as(program):
        return walk_file("", program.text, {}, traced(program.text, Limits(), {}, room))


def in_a_notebook(program: RecordedProgram, svg: str) -> str:
    walk = of_recording(program, IN_A_CELL)
    picture = base64.b64encode(svg.encode(errors="replace")).decode()
    return _IN_A_NOTEBOOK.format(walk=html.escape(walk), picture=picture)
