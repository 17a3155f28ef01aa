"""The event loop's share of a request: collect its bytes, pass them to a worker, send the reply."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from fastapi import Request, Response
from starlette.requests import ClientDisconnect

from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tapewalk.server.answer import RawRequest, answer
from tapewalk.server.lanes import Sender
from tapewalk.server.pool import Pool, busy
from tapewalk.server.replies import Reply, error_reply
from tapewalk.server.routes import Route

Endpoint = Callable[[Request], Awaitable[Response]]

CLIENT_GONE = 499  # nginx's number for it. Only the metrics ever see it.
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")
_BYTES_OF_A_KIND = 64_000  # so that a large body does not hold up the event loop


def respond(reply: Reply, headers: Mapping[str, str] | None = None) -> Response:
    all_headers = {"vary": "Accept-Encoding", **(headers or {})}
    if reply.gzipped:
        all_headers["content-encoding"] = "gzip"
    if reply.status == 503:
        all_headers["retry-after"] = "1"
    return Response(reply.body, reply.status, all_headers, reply.media_type)


def accepts_gzip(request: Request) -> bool:
    offers = request.headers.get("accept-encoding", "").lower().replace(" ", "").split(",")
    return any(o.partition(";")[0] == "gzip" and not o.rstrip("0.").endswith("=") for o in offers)


def fixed_endpoint(reply: Reply) -> Endpoint:
    compressed = reply.compressed(9)

    async def endpoint(request: Request) -> Response:
        return respond(compressed if accepts_gzip(request) else reply)

    return endpoint


def job_endpoint(route: Route, pool: Pool, limits: Limits) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        try:
            body = await _read_body(request, limits.max_body_bytes)
            if body is None:
                error = limits.exceeded("max_body_bytes", "The request has too many bytes.")
                return respond(error_reply(error, 413))
            plain_text = request.headers.get("content-type", "").lower().startswith("text/plain")
            query = request.scope["query_string"]
            call = RawRequest(route, body, query, plain_text, accepts_gzip(request))
            task, kind = partial(answer, call, limits), _kind_of(call)
            work = pool.run(task, route.timeout, _client_of(request), kind, route.is_training)
            return respond(await _while_connected(request, work))
        except TapewalkError as error:
            return respond(error_reply(error))
        except ClientDisconnect:
            return Response(status_code=CLIENT_GONE)
        except asyncio.CancelledError:  # The server is stopping and can wait no longer.
            return respond(error_reply(busy()))

    return endpoint


def _client_of(request: Request) -> Sender:
    """Headers can be made up, so they only divide the turns that their address gets."""
    headers = request.headers
    address = request.client.host if request.client else None
    return address, headers.get("x-forwarded-for"), headers.get("user-agent")


def _kind_of(call: RawRequest) -> int:
    """The same for requests that differ only in their numbers, but not in their sizes."""
    start = (call.query + call.body[:_BYTES_OF_A_KIND]).translate(_DIGITS_AS_ZERO, b"-")
    return hash((call.route.name, re.sub(rb"\.0+", b"", start)))


async def _read_body(request: Request, max_bytes: int) -> bytes | None:
    """Gives None as soon as the body is known to be too large."""
    if int(request.headers.get("content-length", 0)) > max_bytes:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            return None
    return bytes(body)


async def _while_connected(request: Request, work: Awaitable[Reply]) -> Reply:
    """Cancels the work if the client goes away first."""
    answering = asyncio.current_task()
    assert answering

    async def watch() -> None:
        await request.receive()  # After the body, only a disconnect can come.
        answering.cancel()

    watching = asyncio.create_task(watch())
    try:
        return await work
    except asyncio.CancelledError:
        if watching.done():
            raise ClientDisconnect from None
        raise
    finally:
        watching.cancel()
