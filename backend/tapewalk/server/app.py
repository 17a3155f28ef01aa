"""Puts the routes, the pool and the page together."""

import inspect
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tapewalk.server.endpoints import Endpoint, fixed_endpoint, job_endpoint, respond
from tapewalk.server.files import serve_file
from tapewalk.server.metrics import Metrics
from tapewalk.server.middleware import CrossOrigin, EveryReply
from tapewalk.server.openapi import openapi
from tapewalk.server.pool import Pool
from tapewalk.server.replies import error_reply, json_reply
from tapewalk.server.routes import API, FIXED_ROUTES, ROUTES
from tapewalk.server.settings import Settings

NAMED_FILES = {"": "index.html", "docs": "docs.html"}


def create_app(settings: Settings, limits: Limits) -> FastAPI:
    pool = Pool(settings.workers, limits)
    metrics = Metrics(pool)
    app = FastAPI(
        openapi_url=None,
        redirect_slashes=False,
        lifespan=lambda _: pool.supervisor.running(),
        exception_handlers=ROUTE_ERRORS,
    )

    def add(path: str, endpoint: Endpoint, method: str = "GET") -> None:
        app.router.add_route(path, endpoint, [method])

    async def report_metrics(request: Request) -> Response:
        return respond(metrics.report())

    for route in ROUTES:
        add(API + route.name, job_endpoint(route, pool, limits), route.method)
    offered = {"limits": limits, "folder": settings.examples_dir}
    for route in FIXED_ROUTES:
        arguments = {name: offered[name] for name in inspect.signature(route.job).parameters}
        add(API + route.name, fixed_endpoint(json_reply(route.job(**arguments))))
    prefix = settings.path_prefix
    description = openapi() | ({"servers": [{"url": prefix}]} if prefix else {})
    add("/openapi.json", fixed_endpoint(json_reply(description)))
    add("/healthz", fixed_endpoint(json_reply({"status": "ok"})))
    add("/metrics", report_metrics)

    if settings.cors_origins:
        app.add_middleware(
            CrossOrigin,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            expose_headers=["Retry-After"],
        )
    app.add_middleware(EveryReply, metrics=metrics, prefix=prefix)
    return app


async def _file_or_not_found(request: Request, _: HTTPException) -> Response:
    path, prefix = request.scope["path"], request.scope["root_path"]
    if path == prefix:  # The page's relative URLs need the slash.
        return RedirectResponse(f"{prefix}/", 308)
    name = path.removeprefix(f"{prefix}/").removeprefix("/")
    if file := await serve_file(request, NAMED_FILES.get(name, name)):
        if request.method in ("GET", "HEAD"):
            return file
        return await _wrong_method(request, HTTPException(405, headers={"Allow": "GET, HEAD"}))
    if not name:
        error = TapewalkError("bad_request", "The page has not been built.", "Run `make run`.")
    else:
        error = TapewalkError("bad_request", "There is no such route.", "/docs lists the routes.")
    return respond(error_reply(error, 404))


async def _wrong_method(request: Request, refusal: HTTPException) -> Response:
    allowed = ", ".join(sorted((refusal.headers or {})["Allow"].split(", ")))
    error = TapewalkError("bad_request", f"This route takes {allowed}, not {request.method}.")
    return respond(error_reply(error, 405), {"allow": allowed})


ROUTE_ERRORS: dict[Any, Any] = {404: _file_or_not_found, 405: _wrong_method}
