"""Shares a limited resource, such as connections or memory, fairly among callers.

There is one rule: a caller may not hold more than it leaves free. So one caller gets half at most,
and the next one half of the rest. A caller that holds nothing may have whatever is free.

All anonymous clients count as one caller, and so does stdio. Their owner is None, which is exempt
from the rule.
"""

import asyncio
import contextlib
import threading
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple, TypeAlias, TypeVar

from .workers import IdleThreads, in_thread, on_this_loop

T = TypeVar("T")
Owner: TypeAlias = str | None
"""Who holds a share: usually a caller's ID."""

OWNER: ContextVar[Owner] = ContextVar("owner", default=None)
"""The owner of whatever the running code takes."""


class _Waiter(NamedTuple):
    owner: Owner
    amount: int
    wake: Callable[[], None]


class Shares:
    """A fixed number of units that owners take and give back. Any thread may use it."""

    def __init__(self, total: int) -> None:
        self.free = self._total = total
        self._held: dict[Owner, int] = {}
        self._waiting: dict[Owner, deque[_Waiter]] = {}
        self._lock = threading.Lock()
        self._idle: IdleThreads = []
        """`in_thread` keeps to a few threads, since each holds on to the memory that it freed."""

    def take(self, owner: Owner, amount: int = 1) -> bool:
        """Take some units without waiting. False if the owner may not have that many now."""
        with self._lock:
            if is_allowed := self._allows(owner, amount):
                self._add(owner, amount)
            return is_allowed

    def wait(self, owner: Owner, seconds: float) -> bool:
        """Take one unit, blocking for up to `seconds`. False if none was granted in time."""
        if self.take(owner):
            return True
        granted = threading.Event()
        waiter = self._queue(_Waiter(owner, 1, granted.set))
        granted.wait(seconds)
        return self._stop_waiting(waiter)

    async def wait_async(self, owner: Owner, seconds: float, amount: int = 1) -> bool:
        """Like `wait`, but for the event loop, and for any amount."""
        if self.take(owner, amount):
            return True
        granted = asyncio.Event()
        waiter = self._queue(_Waiter(owner, amount, on_this_loop(granted.set)))
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await granted.wait()
        except BaseException:
            if self._stop_waiting(waiter):
                self.give_back(owner, amount)
            raise
        return self._stop_waiting(waiter)

    async def in_thread(self, owner: Owner, seconds: float, function: Callable[[], T]) -> T:
        """Run a function on a thread that holds one unit. TimeoutError if none is granted.

        The unit is held until the function ends, even if the caller has stopped waiting.
        """

        def run() -> T:
            try:
                return function()
            finally:
                self.give_back(owner)

        if not await self.wait_async(owner, seconds):
            raise TimeoutError
        try:
            outcome = in_thread(run, idle=self._idle)
        except RuntimeError:  # the system cannot start another thread
            self.give_back(owner)
            raise TimeoutError from None
        return await outcome

    def overdraw(self, owner: Owner, amount: int) -> None:
        """Take units regardless of the limit, for something that is in use already."""
        with self._lock:
            self._add(owner, amount)

    def is_overdrawn(self, owner: Owner) -> bool:
        """Whether an owner holds more than its share. Up to a quarter of the total is allowed."""
        return self._held.get(owner, 0) > self._total / 4 and not self._allows(owner, 0)

    def give_back(self, owner: Owner, amount: int = 1) -> None:
        with self._lock:
            self._add(owner, -amount)
            if self._waiting:
                self._grant_waiting()

    def _allows(self, owner: Owner, amount: int) -> bool:
        left = self.free - amount
        if owner is None or owner not in self._held:
            return left >= 0
        return left >= self._held[owner] + amount

    def _add(self, owner: Owner, amount: int) -> None:
        self.free -= amount
        if held := self._held.pop(owner, 0) + amount:
            self._held[owner] = held

    def _queue(self, waiter: _Waiter) -> _Waiter:
        with self._lock:
            self._waiting.setdefault(waiter.owner, deque()).append(waiter)
            self._grant_waiting()
        return waiter

    def _stop_waiting(self, waiter: _Waiter) -> bool:
        """Take a waiter out of the queue. True if it had been granted already."""
        with self._lock:
            waiters = self._waiting.get(waiter.owner)
            if not waiters or waiter not in waiters:
                return True
            waiters.remove(waiter)
            if not waiters:
                del self._waiting[waiter.owner]
            self._grant_waiting()
            return False

    def _grant_waiting(self) -> None:
        """Owners take turns, so that one with a long queue does not hold up the others."""
        turns = deque(self._waiting)
        while turns and self.free > 0:
            owner = turns.popleft()
            if self._allows(owner, amount := self._waiting[owner][0].amount):
                self._add(owner, amount)
                waiters = self._waiting.pop(owner)
                waiters.popleft().wake()
                if waiters:
                    self._waiting[owner] = waiters
                    turns.append(owner)
