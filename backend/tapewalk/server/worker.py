"""Inside a worker process: read a task, run it, write its result, until the server hangs up.

Each task starts with an empty context, so nothing is left over from the task before. Tasks run on
a thread of their own, whose priority Linux can lower without lowering the whole process's for good.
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
import warnings
from contextvars import Context
from functools import partial
from queue import SimpleQueue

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


class _Runner:
    """Keeps one thread for task after task, until that has given way: no priority can be raised."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._tasks: SimpleQueue[bytes | None] = SimpleQueue()
        self._thread_id: int | None = None
        self._gave_way = False

    def start(self, task: bytes) -> None:
        if self._gave_way or not self._thread_id:
            self._tasks.put(None)
            self._tasks, self._thread_id, self._gave_way = SimpleQueue(), None, False
            self._thread_id = start_with_deep_stack(partial(self._work, self._tasks)).native_id
        self._tasks.put(task)

    def give_way(self, *_: object) -> None:
        if thread_id := self._thread_id:
            with contextlib.suppress(OSError):  # Its priority is lower still.
                os.setpriority(os.PRIO_PROCESS, thread_id, GIVING_WAY_NICENESS)
            self._gave_way = True

    def _work(self, tasks: SimpleQueue[bytes | None]) -> None:
        for task in iter(tasks.get, None):
            Context().run(_run, task, self._connection)


def serve(connection: socket.socket, max_bytes: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server lets running requests finish.
    importlib.import_module("tapewalk.server.warm_up")
    logging.basicConfig(format="%(levelname)s worker: %(message)s")
    warnings.simplefilter("ignore")  # They can quote the program.
    runner = _Runner(connection)

    if sys.platform == "linux":
        signal.signal(signal.SIGUSR1, runner.give_way)
        signal.signal(signal.SIGUSR2, lambda *_: clock.pass_every_deadline())
        _cap_memory(max_bytes)

    with contextlib.suppress(ConnectionError), connection.makefile("rb") as tasks:
        connection.sendall(frame(os.getpid()))
        while header := tasks.read(LENGTH.size):
            task = tasks.read(*LENGTH.unpack(header))
            clock.reset()
            runner.start(task)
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
