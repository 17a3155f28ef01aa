"""What every reply gets: the browser's rules, and a count in the metrics."""

import time

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tapewalk.errors import TapewalkError
from tapewalk.server.endpoints import respond
from tapewalk.server.metrics import Metrics
from tapewalk.server.replies import error_reply

# CodeMirror and KaTeX set styles inline. Framing stays allowed, for course notes to embed the page.
CONTENT_SECURITY_POLICY = (
    b"default-src 'self'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    b"img-src 'self' data: blob:; font-src 'self' data:; object-src 'none'; base-uri 'none'; "
    b"form-action 'self'"
)
BROWSER_RULES = [
    (b"content-security-policy", CONTENT_SECURITY_POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
]


class EveryReply:
    def __init__(self, app: ASGIApp, metrics: Metrics, prefix: str) -> None:
        self._app = app
        self._metrics = metrics
        self._prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        scope["root_path"] = self._prefix  # Routes then match both with it and without.

        async def send_with_rules(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *BROWSER_RULES]
                # Only paths that matched a route become labels, so that they stay few.
                matched = "endpoint" in scope
                route = scope["path"].removeprefix(scope["root_path"]) if matched else "other"
                self._metrics.count(route, message["status"], time.perf_counter() - started)
            await send(message)

        await self._app(scope, receive, send_with_rules)


class CrossOrigin(CORSMiddleware):
    """Starlette's CORS, refusing in our error shape."""

    def preflight_response(self, request_headers: Headers) -> Response:
        response = super().preflight_response(request_headers)
        if response.status_code < 400:
            return response
        hint = "The setting TAPEWALK_CORS_ORIGINS names the origins that may call."
        error = TapewalkError("bad_request", "This cross-origin call is not allowed.", hint)
        return respond(error_reply(error, 403))
