"""A number of slots, and a queue for them in which senders take turns."""

import asyncio
from collections import deque
from collections.abc import Hashable

Sender = tuple[Hashable, ...]
"""From coarse to fine, such as an address, a browser and a kind of program."""


class _Turns:
    """Its branches take turns, and so do theirs. A leaf keeps the order of arrival."""

    def __init__(self) -> None:
        self.count = 0
        self.branches: dict[Hashable, _Turns] = {}
        self.waiters: deque[asyncio.Future[bool]] = deque()

    def add(self, sender: Sender, waiter: asyncio.Future[bool]) -> None:
        self.count += 1
        if sender:
            self.branches.setdefault(sender[0], _Turns()).add(sender[1:], waiter)
        else:
            self.waiters.append(waiter)

    def remove(self, sender: Sender, waiter: asyncio.Future[bool]) -> None:
        self.count -= 1
        if not sender:
            self.waiters.remove(waiter)
            return
        branch = self.branches[sender[0]]
        branch.remove(sender[1:], waiter)
        if not branch.count:
            del self.branches[sender[0]]

    def next_in_turn(self) -> asyncio.Future[bool]:
        if self.waiters:
            return self.waiters[0]
        first = next(iter(self.branches))
        self.branches[first] = branch = self.branches.pop(first)  # to the back
        return branch.next_in_turn()

    def newest_of_the_greediest(self) -> asyncio.Future[bool]:
        if self.waiters:
            return self.waiters[-1]
        greediest = max(reversed(self.branches.values()), key=lambda branch: branch.count)
        return greediest.newest_of_the_greediest()


class Lane:
    def __init__(self, slots: int) -> None:
        self._free = slots
        self._turns = _Turns()
        self._senders: dict[asyncio.Future[bool], Sender] = {}

    @property
    def waiting(self) -> int:
        return self._turns.count

    def take_free_slot(self) -> bool:
        taken = self._free > 0
        self._free -= taken
        return taken

    def queue(self, sender: Sender) -> asyncio.Future[bool]:
        """Becomes True with a slot, or False if the request is turned away."""
        waiter: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._senders[waiter] = sender
        self._turns.add(sender, waiter)
        return waiter

    def give_up(self, waiter: asyncio.Future[bool]) -> None:
        if not waiter.done():
            self._settle(waiter, False)
        elif waiter.result():
            self.release()

    def release(self) -> None:
        if self.waiting:
            self._settle(self._turns.next_in_turn(), True)
        else:
            self._free += 1

    def turn_one_away(self) -> None:
        self._settle(self._turns.newest_of_the_greediest(), False)

    def _settle(self, waiter: asyncio.Future[bool], has_slot: bool) -> None:
        self._turns.remove(self._senders.pop(waiter), waiter)
        waiter.set_result(has_slot)
