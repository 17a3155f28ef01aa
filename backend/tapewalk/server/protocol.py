"""Uvicorn's HTTP parser, with a bound on a request's head and our error shape."""

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tapewalk.server.replies import Reply, error_reply


def http_protocol(limits: Limits) -> type[HttpToolsProtocol]:
    class Protocol(HttpToolsProtocol):
        head_bytes: int | None = 0
        """How much of a head has come, or None inside a body."""

        def data_received(self, data: bytes) -> None:
            if self.head_bytes is not None:
                self.head_bytes += len(data)
            super().data_received(data)
            if (self.head_bytes or 0) > limits.max_body_bytes:
                error = limits.exceeded("max_body_bytes", "The URL or headers are too long.")
                self._refuse(error_reply(error, 413))

        def on_headers_complete(self) -> None:
            self.head_bytes = None
            # The parser takes URLs of up to 64 KB, and graph.svg's query holds a whole program.
            self.url, _, query = self.url.partition(b"?")
            super().on_headers_complete()
            self.scope["query_string"] = query

        def on_message_complete(self) -> None:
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
