"""Sharing what is limited among callers, by one rule: none may hold more than it leaves free.

So one caller gets half at most, and the next one half of the rest. A caller that holds nothing may
have whatever is free.
Anonymous clients are all one caller, and so is stdio. Their owner is None, which may take it all.
"""

import asyncio
import contextlib
import threading
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from .workers import in_thread, on_this_loop

T = TypeVar("T")
Owner: TypeAlias = str | None

OWNER: ContextVar[Owner] = ContextVar("owner", default=None)
"""Whose share the running code draws on."""


@dataclass(eq=False, slots=True)
class _Claim:
    owner: Owner
    amount: int
    wake: Callable[[], None]


class Shares:
    """So many units of something, such as connections or bytes. Any thread may use it."""

    def __init__(self, total: int) -> None:
        self.free = self._total = total
        self._held: dict[Owner, int] = {}
        self._waiting: dict[Owner, deque[_Claim]] = {}
        self._lock = threading.Lock()

    def take(self, owner: Owner, amount: int = 1) -> bool:
        """False if the owner may not have that much now."""
        with self._lock:
            return self._take(owner, amount)

    def wait(self, owner: Owner, seconds: float) -> bool:
        """Take one unit, blocking for up to this long."""
        if self.take(owner):
            return True
        granted = threading.Event()
        claim = self._queue(_Claim(owner, 1, granted.set))
        granted.wait(seconds)
        return self._stop_waiting(claim)

    async def wait_async(self, owner: Owner, seconds: float, amount: int = 1) -> bool:
        if self.take(owner, amount):
            return True
        granted = asyncio.Event()
        claim = self._queue(_Claim(owner, amount, on_this_loop(granted.set)))
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await granted.wait()
        except BaseException:
            if self._stop_waiting(claim):
                self.give_back(owner, amount)
            raise
        return self._stop_waiting(claim)

    async def in_thread(self, owner: Owner, seconds: float, function: Callable[[], T]) -> T:
        """Hold one unit until a function really ends. TimeoutError if none comes in time."""

        def run() -> T:
            try:
                return function()
            finally:
                self.give_back(owner)

        if not await self.wait_async(owner, seconds):
            raise TimeoutError
        try:
            outcome = in_thread(run)
        except RuntimeError:  # the system has no thread to give
            self.give_back(owner)
            raise TimeoutError from None
        return await outcome

    def overdraw(self, owner: Owner, amount: int) -> None:
        """Count what is in use already, and so cannot be refused."""
        with self._lock:
            self._add(owner, amount)

    def is_overdrawn(self, owner: Owner) -> bool:
        """A quarter is always allowed, however much the others have overdrawn."""
        return self._held.get(owner, 0) > self._total / 4 and not self._allows(owner, 0)

    def give_back(self, owner: Owner, amount: int = 1) -> None:
        with self._lock:
            self._add(owner, -amount)
            if self._waiting:
                self._grant()

    def _allows(self, owner: Owner, amount: int) -> bool:
        left = self.free - amount
        if owner is None or owner not in self._held:
            return left >= 0
        return left >= self._held[owner] + amount

    def _take(self, owner: Owner, amount: int) -> bool:
        if is_allowed := self._allows(owner, amount):
            self._add(owner, amount)
        return is_allowed

    def _add(self, owner: Owner, amount: int) -> None:
        self.free -= amount
        if held := self._held.pop(owner, 0) + amount:
            self._held[owner] = held

    def _queue(self, claim: _Claim) -> _Claim:
        with self._lock:
            self._waiting.setdefault(claim.owner, deque()).append(claim)
            self._grant()
        return claim

    def _stop_waiting(self, claim: _Claim) -> bool:
        """True if the claim has been granted."""
        with self._lock:
            claims = self._waiting.get(claim.owner)
            if not claims or claim not in claims:
                return True
            claims.remove(claim)
            if not claims:
                del self._waiting[claim.owner]
            self._grant()
            return False

    def _grant(self) -> None:
        """Owners take turns, so a long queue of one does not hold up another."""
        turns = deque(self._waiting)
        while turns and self.free > 0:
            owner = turns.popleft()
            if self._take(owner, self._waiting[owner][0].amount):
                claims = self._waiting.pop(owner)
                claims.popleft().wake()
                if claims:
                    self._waiting[owner] = claims
                    turns.append(owner)
