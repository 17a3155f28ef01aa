"""Keeps worker processes ready: starts them as they are needed, and replaces those that end."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import count

from tapewalk.server.launchers import launcher
from tapewalk.server.process import WorkerProcess

logger = logging.getLogger(__name__)

_AT_THE_START = 2


class Supervisor:
    def __init__(self, most: int, max_bytes: int) -> None:
        self.most = most
        self.replaced = 0
        self._launcher = launcher(max_bytes)
        # The process that has just worked goes first, since it has the warmest caches.
        self._idle: asyncio.PriorityQueue[tuple[int, WorkerProcess]] = asyncio.PriorityQueue()
        self._ticks = count(1)
        self._keepers: list[asyncio.Task[None]] = []
        self._starting = 0
        self._wanted = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """The first processes are warm on entry, and all are gone on exit."""
        try:
            starts = [WorkerProcess.start(self._launcher) for _ in range(_AT_THE_START)]
            for worker in await asyncio.gather(*starts):
                self._keepers.append(asyncio.create_task(self._keep(worker)))
            yield
        finally:
            for keeper in self._keepers:
                keeper.cancel()
            await asyncio.gather(*self._keepers, return_exceptions=True)
            await asyncio.to_thread(self._launcher.close)

    @property
    def is_exhausted(self) -> bool:
        """A request waits for a process, and none is on its way."""
        return self._wanted > self._idle.qsize() + self._starting

    async def idle_worker(self) -> WorkerProcess:
        self._wanted += 1
        try:
            # One more than is wanted, so that the next request need not wait for a start.
            is_short = self._idle.qsize() + self._starting <= self._wanted
            if is_short and len(self._keepers) < self.most:
                self._starting += 1
                self._keepers.append(asyncio.create_task(self._keep(None)))
            while not (worker := (await self._idle.get())[1]).alive:
                pass
            return worker
        finally:
            self._wanted -= 1

    async def _keep(self, worker: WorkerProcess | None) -> None:
        """Offers one process for work after each result, and replaces it when it ends."""
        while True:
            if worker is None:
                worker = await self._start()
                self._starting -= 1
            try:
                rank = next(self._ticks)
                while worker.alive:
                    self._idle.put_nowait((rank, worker))
                    await worker.deliver()
                    rank = -next(self._ticks)
            finally:
                worker.close()
            worker = None
            self.replaced += 1
            self._starting += 1

    async def _start(self) -> WorkerProcess:
        while True:
            with suppress(OSError, EOFError):
                return await WorkerProcess.start(self._launcher)
            logger.warning("Could not start a worker. Trying again.")
            await asyncio.sleep(0.5)
