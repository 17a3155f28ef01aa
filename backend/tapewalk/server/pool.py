"""Decides whose turn it is, so that slow programs never hold up quick ones.

There are three lanes of `size` slots. Training has one to itself. Of any other request, nobody can
tell from the text how long it will take, so it is judged by how long it has run:

- It starts in the quick lane.
- After QUICK_SECONDS on a core it frees that slot for the next request, which goes to a spare
  process.
- After MIDDLING_SECONDS it gives way to newer requests on the CPU.
- After SLOW_SECONDS, or sooner if no process is spare, it needs a slot in the slow lane. If none is
  free it is stopped, and is run again when its turn comes. Jobs have no side effects.
- The next request of the same kind goes straight to the slow lane, until one of them is quick.
"""

import asyncio
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from tapewalk.errors import TapewalkError
from tapewalk.limits import Limits
from tapewalk.server.lanes import Lane, Sender
from tapewalk.server.process import TaskUnreadError, WorkerLostError, WorkerProcess
from tapewalk.server.supervisor import Supervisor
from tapewalk.server.worker import frame

T = TypeVar("T")

QUICK_SECONDS = 0.015
MIDDLING_SECONDS = 0.04
SLOW_SECONDS = 0.25
SPARE_PROCESSES = 4
"""For programs that have left the quick lane and do not need the slow one yet."""
SLOW_KINDS_REMEMBERED = 4096
PAUSE_BEFORE_BUSY = 0.25
"""A script that asks again at once would otherwise keep the event loop spinning."""


class _IsSlowError(Exception):
    pass


class Pool:
    def __init__(self, size: int, limits: Limits) -> None:
        self._lanes = self._quick, self._slow, self._training = Lane(size), Lane(size), Lane(size)
        self.supervisor = Supervisor(
            len(self._lanes) * size + SPARE_PROCESSES, limits.max_worker_bytes
        )
        self._limits = limits
        self._to_give_way: set[WorkerProcess] = set()
        self._slow_kinds: dict[Hashable, None] = {}

    @property
    def waiting(self) -> int:
        return sum(lane.waiting for lane in self._lanes)

    async def run(
        self,
        task: Callable[[], T],
        timeout: str,
        client: Sender = (),
        kind: Hashable = None,
        is_training: bool = False,
    ) -> T:
        """Runs `task` in a worker. `timeout` names the limit that holds its deadline.

        Tasks of one `kind` are likely to take as long as each other.
        """
        message, seconds = frame(task), getattr(self._limits, timeout)
        lane = self._slow if kind in self._slow_kinds else self._quick
        lane = self._training if is_training else lane
        while True:
            await self._take_turn(lane, (*client, kind))
            try:
                result: T = await self._attempt(message, lane, seconds, kind)
            except _IsSlowError:
                lane = self._slow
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

    async def _take_turn(self, lane: Lane, sender: Sender) -> None:
        if lane.take_free_slot():
            return
        turn = lane.queue(sender)
        if self.waiting > self._limits.max_waiting_requests:
            max(lane, *self._lanes, key=lambda lane: lane.waiting).turn_one_away()
        try:
            if not await asyncio.shield(turn):
                await asyncio.sleep(PAUSE_BEFORE_BUSY)
                raise busy()
        except asyncio.CancelledError:
            lane.give_up(turn)
            raise

    async def _attempt(self, message: bytes, lane: Lane, seconds: float, kind: Hashable) -> Any:
        """Starts with a slot of `lane`, and ends with none."""
        held: Lane | None = lane
        try:
            if lane is self._quick and kind in self._slow_kinds:  # found out while this one waited
                raise _IsSlowError
            worker = await self.supervisor.idle_worker()
            while lane is self._quick and self._to_give_way:
                self._to_give_way.pop().give_way()
            result = worker.send(message)
            try:
                async with asyncio.timeout(seconds):
                    if lane is self._quick:
                        if await _works_less(worker, result, QUICK_SECONDS):
                            return result.result()
                        lane.release()
                        held = None
                        if await self._ends_in_a_spare_process(worker, result):
                            return result.result()
                        if not self._slow.take_free_slot():
                            raise _IsSlowError
                        held = self._slow
                    else:
                        self._to_give_way.add(worker)
                    if held is self._slow:
                        self._remember(kind, not await _works_less(worker, result, SLOW_SECONDS))
                    return await asyncio.shield(result)
            except TimeoutError:
                if not result.done():
                    worker.kill()
                raise
            finally:
                self._to_give_way.discard(worker)
                if not result.done():
                    worker.abandon(result, SLOW_SECONDS)
        finally:
            if held:
                held.release()

    async def _ends_in_a_spare_process(
        self, worker: WorkerProcess, result: asyncio.Future[Any]
    ) -> bool:
        if await _works_less(worker, result, MIDDLING_SECONDS):
            return True
        self._to_give_way.add(worker)
        while worker.seconds_worked() < SLOW_SECONDS and not self.supervisor.is_exhausted:
            if await _settles(result, QUICK_SECONDS):
                return True
        return False

    def _remember(self, kind: Hashable, is_slow: bool) -> None:
        self._slow_kinds.pop(kind, None)
        if is_slow and kind is not None:
            self._slow_kinds[kind] = None
            if len(self._slow_kinds) > SLOW_KINDS_REMEMBERED:
                del self._slow_kinds[next(iter(self._slow_kinds))]


def busy() -> TapewalkError:
    return TapewalkError("busy", "The server is busy.", "Try again in a moment.")


async def _works_less(worker: WorkerProcess, result: asyncio.Future[Any], seconds: float) -> bool:
    """Goes by CPU time, since a wait for a core says nothing about the program."""
    while (left := seconds - worker.seconds_worked()) > 0:
        if await _settles(result, max(left, seconds / 4)):
            return True
    return False


async def _settles(result: asyncio.Future[Any], seconds: float) -> bool:
    await asyncio.wait([result], timeout=seconds)
    return result.done()
