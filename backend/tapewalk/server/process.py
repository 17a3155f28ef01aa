"""The server's handle on one worker process."""

import asyncio
import contextlib
import os
import pickle
import signal
import socket
import sys
import time
from typing import Any

from tapewalk.server import worker
from tapewalk.server.launchers import Launcher


class WorkerLostError(Exception):
    """The process ended with a task in hand."""


class TaskUnreadError(Exception):
    """The process ended before it read the task, so another can take it."""


class WorkerProcess:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._pid: int
        self._result: asyncio.Future[Any] | None = None
        self._sent_at = 0.0
        self.alive = True

    @classmethod
    async def start(cls, launcher: Launcher) -> "WorkerProcess":
        ours, theirs = socket.socketpair()
        with theirs:
            started = cls(*await asyncio.open_connection(sock=ours))
            launcher.launch(theirs)
        started._pid = await started._read()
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
        """Nobody waits for `result` now. The task is asked to end, and killed if it does not."""

        def kill_if_still_running() -> None:
            if self._result is result:
                self.kill()

        result.cancel()
        if sys.platform == "linux":
            self._signal(signal.SIGUSR2)
        asyncio.get_running_loop().call_later(grace_seconds, kill_if_still_running)

    def give_way(self) -> None:
        """Lowers the priority of the running task, where the system can."""
        if sys.platform == "linux":
            self._signal(signal.SIGUSR1)

    def kill(self) -> None:
        self._signal(getattr(signal, "SIGKILL", signal.SIGTERM))
        self.alive = False

    def close(self) -> None:
        self.kill()
        self._writer.close()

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
