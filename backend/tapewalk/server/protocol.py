"""Uvicorn's HTTP parser, with bounds on heads and connections, and our error shape."""

import asyncio
import logging
from functools import cache

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tapewalk.server.replies import Reply, error_reply

logger = logging.getLogger(__name__)

_SHARE_FOR_CONNECTIONS = 0.8  # The other files are workers, the page, and a burst being accepted.


def http_protocol(limits: Limits, open_files: int) -> type[HttpToolsProtocol]:
    idle: dict[HttpToolsProtocol, None] = {}  # the longest idle first

    class Protocol(HttpToolsProtocol):
        head_bytes: int | None = 0
        """How much of a head has come, or None inside a body."""

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            if len(self.connections) > _SHARE_FOR_CONNECTIONS * open_files:
                _warn_of_few_files(open_files)
                if oldest := next(iter(idle), None):
                    del idle[oldest]
                    oldest.shutdown()
            idle[self] = None

        def connection_lost(self, exc: Exception | None) -> None:
            idle.pop(self, None)
            super().connection_lost(exc)

        def on_response_complete(self) -> None:
            super().on_response_complete()
            if not self.transport.is_closing():
                idle[self] = None

        def data_received(self, data: bytes) -> None:
            idle.pop(self, None)
            super().data_received(b"")  # stops the keep-alive timer
            if self.head_bytes is not None:
                self.head_bytes += len(data)
            try:
                self._parse(data)
            except (httptools.HttpParserError, httptools.HttpParserUpgrade):
                self.send_400_response("Invalid HTTP request received.")
            if (self.head_bytes or 0) > limits.max_body_bytes:
                error = limits.exceeded("max_body_bytes", "The URL or headers are too long.")
                self._refuse(error_reply(error, 413))

        def _parse(self, data: bytes) -> None:
            try:
                self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                # We decline, but the parser has skipped the body. It gets the request once more.
                version = self.parser.get_http_version().encode()
                lines = [b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)]
                lines += [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
                self.parser = httptools.HttpRequestParser(self)
                self.parser.feed_data(b"\r\n".join([*lines, b"", data[upgrade.args[0] :]]))

        def on_headers_complete(self) -> None:
            if self.parser.should_upgrade():
                return
            self.head_bytes = None
            # The parser takes URLs of up to 64 KB, and graph.svg's query holds a whole program.
            self.url, _, query = self.url.partition(b"?")
            super().on_headers_complete()
            self.scope["query_string"] = query

        def on_message_complete(self) -> None:
            if not self.parser.should_upgrade():
                self.head_bytes = 0
                super().on_message_complete()

        def send_400_response(self, msg: str) -> None:
            hint = "In a URL, percent-encode the program: curl -G --data-urlencode program=… URL"
            self._refuse(error_reply(TapewalkError("bad_request", msg, hint), 400))

        def _refuse(self, reply: Reply) -> None:
            if not self.transport.is_closing():
                head = (
                    f"content-type: {reply.media_type}\r\n"
                    f"content-length: {len(reply.body)}\r\nconnection: close\r\n\r\n"
                )
                self.transport.write(STATUS_LINE[reply.status] + head.encode() + reply.body)
                self.transport.close()

    return Protocol


@cache
def _warn_of_few_files(open_files: int) -> None:
    logger.warning(
        "Near the limit of %d open files, so idle connections are being closed. "
        "Raise it with `ulimit -n`.",
        open_files,
    )
