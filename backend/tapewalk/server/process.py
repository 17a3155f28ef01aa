"""The server's handle on one worker process."""

import asyncio
import contextlib
import multiprocessing
import os
import pickle
import signal
import socket
import sys
import time
from multiprocessing import forkserver, resource_tracker
from multiprocessing.process import BaseProcess
from typing import Any

from tapewalk.server import worker

WARM_UP_MODULE = "tapewalk.server.warm_up"
WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONSAFEPATH": "1",  # A student's own random.py in this folder is not Python's.
}


class WorkerLostError(Exception):
    """The process ended with a task in hand."""


class TaskUnreadError(Exception):
    """The process ended before it read the task, so another can take it."""


class WorkerProcess:
    def __init__(
        self, process: BaseProcess, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._process, self._reader, self._writer = process, reader, writer
        assert process.pid
        self._pid = process.pid
        self._result: asyncio.Future[Any] | None = None
        self._sent_at = 0.0
        self.alive = True

    @classmethod
    async def start(cls, max_bytes: int) -> "WorkerProcess":
        ours, theirs = socket.socketpair()
        with theirs:
            process = await asyncio.to_thread(_start_process, theirs, max_bytes)
        started = cls(process, *await asyncio.open_connection(sock=ours))
        await started._read()
        return started

    def send(self, task: bytes) -> asyncio.Future[Any]:
        """Hands over a framed task. `deliver` settles the future."""
        self._result = asyncio.get_running_loop().create_future()
        self._sent_at = self._clock()
        self._writer.write(task)
        return self._result

    def seconds_worked(self) -> float:
        """On the present task."""
        return self._clock() - self._sent_at

    async def deliver(self) -> None:
        """Waits for the next result, or for the process to end."""
        try:
            result, bloated = await self._read()
        except (asyncio.IncompleteReadError, ConnectionError) as error:
            self.alive = False
            if self._result and not self._result.done():
                # A socket is reset, rather than closed, when its owner leaves bytes unread.
                unread = isinstance(error, ConnectionError) and sys.platform != "win32"
                self._result.set_exception(TaskUnreadError() if unread else WorkerLostError())
        else:
            if self._result and not self._result.done():
                self._result.set_result(result)
            if bloated:
                self.kill()
        self._result = None

    def abandon(self, result: asyncio.Future[Any], grace_seconds: float) -> None:
        """Nobody waits for `result` now. Kills the process unless it finishes soon by itself."""

        def kill_if_still_running() -> None:
            if self._result is result:
                self.kill()

        result.cancel()
        asyncio.get_running_loop().call_later(grace_seconds, kill_if_still_running)

    def give_way(self) -> None:
        """Lowers the priority of the running task, where the system can."""
        if sys.platform == "linux":
            self._signal(signal.SIGUSR1)

    def kill(self) -> None:
        self._signal(getattr(signal, "SIGKILL", signal.SIGTERM))
        self.alive = False

    async def close(self) -> None:
        self.kill()
        self._writer.close()
        await asyncio.to_thread(self._process.join)
        self._process.close()

    def _clock(self) -> float:
        """The process's CPU time, where the system tells it."""
        if sys.platform == "linux":
            with contextlib.suppress(OSError):  # It has ended.
                return time.clock_gettime(~self._pid << 3 | 2)  # as C's clock_getcpuclockid
        return time.monotonic()

    def _signal(self, number: int) -> None:
        if self.alive:
            with contextlib.suppress(OSError):
                os.kill(self._pid, number)

    async def _read(self) -> Any:
        header = await self._reader.readexactly(worker.LENGTH.size)
        return pickle.loads(await self._reader.readexactly(*worker.LENGTH.unpack(header)))


def _start_process(connection: socket.socket, max_bytes: int) -> BaseProcess:
    """On Linux this forks a process that is already warm, which takes milliseconds."""
    os.environ.update(WORKER_ENVIRONMENT)
    if sys.platform == "linux":
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([WARM_UP_MODULE, worker.__name__])
    else:
        context = multiprocessing.get_context("spawn")
    arguments = (connection, WARM_UP_MODULE, max_bytes)
    process = context.Process(target=worker.serve, args=arguments, daemon=True)
    process.start()
    return process


def stop_helper_processes() -> None:
    """Ends multiprocessing's two helpers, which would otherwise outlive the server by a moment."""
    if sys.platform != "win32":
        forkserver._forkserver._stop()  # type: ignore[attr-defined]
        resource_tracker._resource_tracker._stop()  # type: ignore[attr-defined]
