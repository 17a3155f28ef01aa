"""Shares the worker processes out, so that slow programs never hold up quick ones.

Nobody can tell a slow program from its text, so each is judged by how long it has run:

- It starts in one of `size` quick slots.
- After QUICK_SECONDS on a core it frees that slot for the next request, which goes to a spare
  process. From then on it gives way to newer requests on the CPU.
- After LONG_SECONDS it needs one of `size` long slots. If none is free it is stopped, and is run
  again when its turn comes. Jobs have no side effects, so nothing is lost but time.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tapewalk.server.process import TaskUnreadError, WorkerLostError, WorkerProcess
from tapewalk.server.worker import frame

logger = logging.getLogger(__name__)
T = TypeVar("T")

QUICK_SECONDS = 0.015
LONG_SECONDS = 0.25
SPARE_PROCESSES = 4
"""For programs that have left a quick slot and do not need a long one yet."""


class _NoLongSlotError(Exception):
    pass


class Pool:
    def __init__(self, size: int, limits: Limits) -> None:
        self.processes = 2 * size + SPARE_PROCESSES
        self.waiting = 0
        self.replaced = 0
        self._limits = limits
        self._quick_slots = asyncio.Semaphore(size)
        self._long_slots = asyncio.Semaphore(size)
        # Last in, first out: the process that has just worked has the warmest caches.
        self._idle: asyncio.LifoQueue[WorkerProcess] = asyncio.LifoQueue()
        self._to_give_way: set[WorkerProcess] = set()
        self._starting = asyncio.Lock()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Every process is warm on entry, and gone on exit."""
        workers = [await self._start_worker() for _ in range(self.processes)]
        keepers = [asyncio.create_task(self._keep(worker)) for worker in workers]
        try:
            yield
        finally:
            async with self._starting:
                for keeper in keepers:
                    keeper.cancel()
                await asyncio.gather(*keepers, return_exceptions=True)

    async def run(self, task: Callable[[], T], timeout: str) -> T:
        """Runs `task` in a worker. `timeout` names the limit that holds its deadline."""
        message = frame(task)
        slots = self._quick_slots
        while True:
            try:
                result: T = await self._attempt(message, slots, getattr(self._limits, timeout))
            except _NoLongSlotError:
                slots = self._long_slots
            except TaskUnreadError:
                pass
            except TimeoutError:
                raise self._limits.exceeded(
                    timeout,
                    "The program ran for too many seconds and was stopped.",
                    "Use smaller arrays or fewer steps.",
                ) from None
            except WorkerLostError:
                raise self._limits.exceeded(
                    "max_worker_bytes",
                    "The worker running this program was stopped, perhaps for lack of memory.",
                    "Try again. If it happens again, use smaller arrays.",
                ) from None
            else:
                return result

    async def _attempt(self, message: bytes, slots: asyncio.Semaphore, seconds: float) -> Any:
        await self._take_turn(slots)
        held: asyncio.Semaphore | None = slots
        try:
            worker = await self._idle_worker()
            while slots is self._quick_slots and self._to_give_way:
                self._to_give_way.pop().give_way()
            result = worker.send(message)
            try:
                async with asyncio.timeout(seconds):
                    if await _is_quick(worker, result):
                        return result.result()
                    self._to_give_way.add(worker)
                    if slots is self._quick_slots:
                        slots.release()
                        held = None
                        if await _settles(result, LONG_SECONDS - QUICK_SECONDS):
                            return result.result()
                        if self._long_slots.locked():
                            raise _NoLongSlotError
                        await self._long_slots.acquire()
                        held = self._long_slots
                    return await asyncio.shield(result)
            except (TimeoutError, _NoLongSlotError):
                if not result.done():
                    worker.kill()
                raise
            finally:
                self._to_give_way.discard(worker)
                if not result.done():
                    worker.abandon(result, LONG_SECONDS)
        finally:
            if held:
                held.release()

    async def _take_turn(self, slots: asyncio.Semaphore) -> None:
        if slots.locked() and self.waiting >= self._limits.max_waiting_requests:
            raise busy()
        self.waiting += 1
        try:
            await slots.acquire()
        finally:
            self.waiting -= 1

    async def _idle_worker(self) -> WorkerProcess:
        while not (worker := await self._idle.get()).alive:
            pass
        return worker

    async def _start_worker(self) -> WorkerProcess:
        async with self._starting:
            return await WorkerProcess.start(self._limits.max_worker_bytes)

    async def _keep(self, worker: WorkerProcess) -> None:
        """Offers one process for work after each result, and replaces it when it ends."""
        while True:
            try:
                while worker.alive:
                    self._idle.put_nowait(worker)
                    await worker.deliver()
            finally:
                await worker.close()
            worker = await self._replacement()

    async def _replacement(self) -> WorkerProcess:
        self.replaced += 1
        while True:
            with suppress(OSError, EOFError):
                return await self._start_worker()
            logger.warning("Could not start a worker. Trying again.")
            await asyncio.sleep(0.5)


def busy() -> TapewalkError:
    return TapewalkError("busy", "The server is busy.", "Try again in a moment.")


async def _is_quick(worker: WorkerProcess, result: asyncio.Future[Any]) -> bool:
    """Goes by CPU time, since a wait for a core says nothing about the program."""
    left = QUICK_SECONDS
    while not await _settles(result, max(left, QUICK_SECONDS / 4)):
        if (left := QUICK_SECONDS - worker.seconds_worked()) <= 0:
            return False
    return True


async def _settles(result: asyncio.Future[Any], seconds: float) -> bool:
    await asyncio.wait([result], timeout=seconds)
    return result.done()
