"""The page and the API, for one file and one person. It answers only as 127.0.0.1 or localhost."""

from functools import partial

from fastapi import FastAPI, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tapewalk.opening.watcher import Watcher
from tapewalk.server.answer import RawRequest, answer
from tapewalk.server.app import ROUTE_ERRORS
from tapewalk.server.endpoints import Endpoint, respond
from tapewalk.server.files import PAGE_FOLDER
from tapewalk.server.middleware import BROWSER_RULES
from tapewalk.server.replies import Reply, error_reply, json_reply
from tapewalk.server.routes import API, ROUTES, Route

# The others run the program again with other numbers.
_OF_A_RECORDING = {"trace", "drawing", "cost"}


def create_app(watcher: Watcher, limits: Limits, port: int) -> ASGIApp:
    app = FastAPI(openapi_url=None, redirect_slashes=False, exception_handlers=ROUTE_ERRORS)
    page = (PAGE_FOLDER / "index.html").read_bytes().replace(b"<html", b'<html data-home="opened"')

    async def show_page(request: Request) -> Response:
        return respond(Reply(200, page, "text/html"), {"cache-control": "no-cache"})

    async def report(request: Request) -> Response:
        """The page asks again and again, and is sent the text only when that is news."""
        state = {"name": watcher.order.path.name, "running": watcher.is_running}
        if watcher.shown and str(watcher.shown[0]) != request.query_params.get("known"):
            number, _, ran = watcher.shown
            options = {"backward_pass": watcher.order.backward_pass}
            session = {"program": ran.text, "options": options}
            state["run"] = {"number": number, "recorded": ran.is_recorded, "session": session}
        return respond(json_reply(state), {"cache-control": "no-store"})

    app.router.add_route("/", show_page)
    app.router.add_route(API + "opened", report)
    for route in ROUTES:
        if route.method == "POST":
            app.router.add_route(API + route.name, _job(route, watcher, limits), ["POST"])
    return _Guard(app, {f"127.0.0.1:{port}", f"localhost:{port}"})


def _job(route: Route, watcher: Watcher, limits: Limits) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        task = partial(answer, RawRequest(route, await request.body()), limits)
        try:
            if not watcher.shown:
                raise TapewalkError("busy", "The file is still running.")
            _, child, ran = watcher.shown
            if ran.is_recorded and route.name not in _OF_A_RECORDING:
                message = f"A pass that was recorded from PyTorch has no {route.name}."
                raise TapewalkError("bad_request", message)
            return respond(await run_in_threadpool(child.ask, task))
        except TapewalkError as error:
            return respond(error_reply(error))

    return endpoint


class _Guard:
    """A site can point its own name at 127.0.0.1, and would then read the user's code and data."""

    def __init__(self, app: ASGIApp, hosts: set[str]) -> None:
        self._app, self._hosts = app, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_rules(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *BROWSER_RULES]
            await send(message)

        headers, app = Headers(scope=scope), self._app
        named = [*headers.getlist("host"), *headers.getlist("origin")] or [""]
        if not {name.lower().removeprefix("http://") for name in named} <= self._hosts:
            error = TapewalkError("bad_request", "This page answers only on this computer.")
            app = respond(error_reply(error, 403))
        await app(scope, receive, send_with_rules)
