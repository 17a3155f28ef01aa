"""Inside a worker process: read a task, run it, write its result, until the server hangs up.

Each task gets a thread of its own. It starts with an empty context, so nothing is left over from
the task before, and Linux can lower its priority without lowering the whole process's for good.
"""

import contextlib
import importlib
import logging
import os
import pickle
import signal
import socket
import struct
import sys
import threading
import warnings
from functools import partial

from tapewalk import clock
from tapewalk.server.stack import start_with_deep_stack

if sys.platform == "linux":
    import resource

LENGTH = struct.Struct("!Q")
GIVING_WAY_NICENESS = 10  # a tenth of a busy core, so that a middling program still ends in time
BLOATED_BYTES = 200_000_000
"""A process keeps much of the memory that it has once used. Past this, a fresh one is cheaper."""


def frame(content: object) -> bytes:
    message = pickle.dumps(content)
    return LENGTH.pack(len(message)) + message


def serve(connection: socket.socket, max_bytes: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server lets running requests finish.
    importlib.import_module("tapewalk.server.warm_up")
    logging.basicConfig(format="%(levelname)s worker: %(message)s")
    warnings.simplefilter("ignore")  # They can quote the program.
    running: threading.Thread | None = None

    def give_way(*_: object) -> None:
        if running and running.native_id and running.is_alive():
            with contextlib.suppress(OSError):  # It has just finished.
                os.setpriority(os.PRIO_PROCESS, running.native_id, GIVING_WAY_NICENESS)

    if sys.platform == "linux":
        signal.signal(signal.SIGUSR1, give_way)
        signal.signal(signal.SIGUSR2, lambda *_: clock.pass_every_deadline())
        _cap_memory(max_bytes)

    with contextlib.suppress(ConnectionError), connection.makefile("rb") as tasks:
        connection.sendall(frame(os.getpid()))
        while header := tasks.read(LENGTH.size):
            task = tasks.read(*LENGTH.unpack(header))
            clock.reset()
            running = start_with_deep_stack(partial(_run, task, connection))
    os._exit(0)


def _run(task: bytes, connection: socket.socket) -> None:
    try:
        result = pickle.loads(task)()
        connection.sendall(frame((result, _is_bloated())))
    except BaseException:
        os._exit(1)  # The server reports the loss and starts another worker.


def _is_bloated() -> bool:
    if sys.platform != "linux":
        return False
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > BLOATED_BYTES


def _cap_memory(max_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold the program.
    with contextlib.suppress(ValueError):  # The system's own cap is lower still.
        resource.setrlimit(resource.RLIMIT_DATA, (max_bytes, max_bytes))
