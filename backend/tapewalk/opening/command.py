"""What `tapewalk open` does: serve the page on a file, or write the file's walk."""

import json
import signal
import sys
import threading
import webbrowser
from functools import partial
from pathlib import Path

import uvicorn

from tapewalk.errors import TapewalkError
from tapewalk.opening.child import FileRequest
from tapewalk.opening.files import File
from tapewalk.opening.server import create_app
from tapewalk.opening.watcher import Child, Watcher
from tapewalk.server.replies import Reply
from tapewalk.server.serve import bind
from tapewalk.walk import require_page, traced, walk_file


def check(order: FileRequest) -> None:
    """What can be refused before anything runs."""
    if order.backward_pass == 0 or order.backward_pass < -1:
        message = f"There is no backward pass {order.backward_pass}."
        raise TapewalkError("bad_request", message, "Count from 1, or give -1 for the last.")
    File.read(order.path)
    require_page()


def show(order: FileRequest, port: int, opens_browser: bool) -> None:
    listener = bind("127.0.0.1", port)
    port = listener.getsockname()[1]
    with Watcher(order) as watcher:
        app = create_app(watcher, order.limits, port)
        server = uvicorn.Server(
            uvicorn.Config(
                app, ws="none", lifespan="off", log_level="error", timeout_graceful_shutdown=1
            )
        )
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, server.handle_exit)
        url = f"http://127.0.0.1:{port}/"
        print(f"Tapewalk is at {url}", flush=True)
        print(f"Save {order.path.name} to run it again. Ctrl-C ends.", flush=True)
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        server.run([listener])


def write(order: FileRequest, target: Path) -> tuple[Reply, str]:
    """Gives the trace or its error, and the text that its spans point into.

    A program that fails part-way still has a walk, up to there.
    """
    if target.exists() and target.samefile(order.path):
        raise TapewalkError("bad_request", f"{target} is the program. Choose another name.")
    child, options = Child(order), {"backward_pass": order.backward_pass}
    try:
        text = child.run().text
        reply = child.ask(partial(traced, text, order.limits, options))
    finally:
        child.end()
    content = json.loads(reply.body)
    if content.get("nodes"):
        try:
            target.write_text(walk_file(order.path.name, text, options, reply), encoding="utf-8")
        except OSError as error:
            message = f"Cannot write {target}: {error.strerror}."
            raise TapewalkError("bad_request", message) from None
        print(f"Wrote {target}.")
    for note in content.get("notes", []):
        print(f"note: {note['message']}", file=sys.stderr)
    return reply, text
