"""Two ways to start a worker on one end of a socket. Neither waits until it is ready."""

import multiprocessing
import os
import socket
import subprocess
import sys
from typing import Protocol

from tapewalk.server import worker

WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONSAFEPATH": "1",  # A student's own random.py in this folder is not Python's.
}


class Launcher(Protocol):
    def launch(self, connection: socket.socket) -> None: ...

    def close(self) -> None:
        """Returns when no process that it started is left."""


class Forking:
    """Asks `fork_server`, which is already warm, so a start takes milliseconds."""

    def __init__(self, max_bytes: int) -> None:
        self._command = [sys.executable, "-m", "tapewalk.server.fork_server", str(max_bytes)]
        self._server: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def launch(self, connection: socket.socket) -> None:
        if self._server is None or self._server[0].poll() is not None:
            self.close()
            self._server = self._start_server()
        socket.send_fds(self._server[1], [b"."], [connection.fileno()])

    def close(self) -> None:
        if self._server:
            process, requests = self._server
            requests.close()
            process.wait()

    def _start_server(self) -> tuple[subprocess.Popen[bytes], socket.socket]:
        ours, theirs = socket.socketpair()
        environment = os.environ | WORKER_ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)}
        with theirs:
            # In a group of its own: Ctrl-C is for the server, which lets running requests finish.
            process = subprocess.Popen(
                self._command, stdin=theirs.fileno(), env=environment, process_group=0
            )
        return process, ours


class Spawning:
    """Starts each worker afresh, where forking is missing or unsafe."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes

    def launch(self, connection: socket.socket) -> None:
        os.environ.update(WORKER_ENVIRONMENT)
        arguments = (connection, self._max_bytes)
        context = multiprocessing.get_context("spawn")
        context.Process(target=worker.serve, args=arguments, daemon=True).start()

    def close(self) -> None:
        for process in multiprocessing.active_children():
            process.kill()
            process.join()


def launcher(max_bytes: int) -> Launcher:
    return Forking(max_bytes) if sys.platform == "linux" else Spawning(max_bytes)
