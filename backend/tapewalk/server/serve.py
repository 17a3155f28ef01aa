"""Listens until SIGTERM or Ctrl-C, then lets running requests finish."""

import gc
import logging
import signal
import socket

import uvicorn

from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tapewalk.server.app import create_app
from tapewalk.server.capacity import raise_file_limit
from tapewalk.server.protocol import http_protocol
from tapewalk.server.settings import Settings

# Longer than a balancer keeps an idle connection, so that it never reuses one that we have closed.
KEEP_ALIVE_SECONDS = 75
# "Every address" is none that a browser can open.
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class _Server(uvicorn.Server):
    url = ""

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            gc.freeze()  # A full collection of all that is loaded would pause every request.
            print(f"Tapewalk is at {self.url}", flush=True)


def serve(settings: Settings, limits: Limits) -> None:
    logging.basicConfig(format="%(levelname)s server: %(message)s")
    longest_request = max(limits.timeout_seconds, limits.train_timeout_seconds)
    config = uvicorn.Config(
        create_app(settings, limits),
        http=http_protocol(limits, raise_file_limit()),
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,  # The URL of graph.svg holds a program.
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=int(longest_request) + 2,
    )
    listener = bind(settings.host, settings.port)
    server = _Server(config)
    server.url = url_to_open(settings, *listener.getsockname()[:2])
    # Uvicorn raises the signal again when it is done. Taking it then lets us clean up and exit 0.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, server.handle_exit)
    server.run([listener])


def url_to_open(settings: Settings, address: str, port: int) -> str:
    host = _LOOPBACK.get(address, settings.host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}{settings.path_prefix}/"


def bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        message = f"Cannot listen on {host}, port {port}: {error.strerror}."
        raise TapewalkError(
            "bad_request", message, "Choose another with --host or --port."
        ) from None
