"""A warm process that forks a worker for each socket that it is sent on standard input.

When the server hangs up, however it ended, this kills the workers. They cannot be left to notice
for themselves, since one may be deep in a C loop.
"""

import os
import signal
import socket
import sys
from contextlib import suppress

from tapewalk.server import warm_up, worker  # noqa: F401  (importing it warms this process up)


def serve(requests: socket.socket, max_bytes: int) -> None:
    workers: set[int] = set()

    def reap(*_: object) -> None:
        for pid in list(workers):
            with suppress(ChildProcessError):
                if os.waitpid(pid, os.WNOHANG)[0]:
                    workers.discard(pid)

    signal.signal(signal.SIGCHLD, reap)
    while received := socket.recv_fds(requests, 1, 1)[1]:
        with socket.socket(fileno=received[0]) as connection:
            try:
                pid = os.fork()
            except OSError:  # The server sees the socket close, and asks again.
                continue
            if not pid:
                requests.close()
                worker.serve(connection, max_bytes)
            workers.add(pid)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for pid in workers:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


if __name__ == "__main__":
    serve(socket.socket(fileno=sys.stdin.fileno()), int(sys.argv[1]))
    os._exit(0)  # Taking the warm modules apart would only delay the server's exit.
