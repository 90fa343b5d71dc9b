"""The memory and the threads for large answers, which all calls share.

A call may hold one answer and need another, so calls that only waited for room could wait for each
other for ever. Hence there is one *pass*. The call that has it takes what it needs without waiting.
A call that holds nothing blocks nobody, so it waits for room alone.
"""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

from ...support import limits
from ...support.shares import Owner, Shares

T = TypeVar("T")


class Memory:
    def __init__(self) -> None:
        self.room = Shares(limits.ANSWERS_MEMORY_BYTES)
        self.passes = Shares(1)
        self.threads = Shares(limits.ANSWER_THREADS)


class Hold:
    """What one call holds of the memory. Use it only on the event loop."""

    def __init__(self, memory: Memory, owner: Owner, deadline: float) -> None:
        self.owner = owner
        self.has_pass = False
        self.is_used = False
        self._memory = memory
        self._deadline = deadline
        self._held = 0
        self._counted = 0
        """The part of what is held that was taken from the room. The pass covers the rest."""
        self._one_request_at_a_time = asyncio.Lock()
        self._expiry: asyncio.TimerHandle | None = None
        self._is_closed = False

    async def take(self, amount: int) -> None:
        """Wait for this many bytes. Raises TimeoutError at the call's deadline."""
        self.is_used = True
        async with self._one_request_at_a_time:
            if self._memory.room.take(self.owner, amount):
                self._counted += amount
            elif not self.has_pass:
                await self._wait(amount)
            self._held += amount
        if self._is_closed:
            self.give_back(amount)
        elif not self._expiry:  # a handler that hangs must not keep its part
            self._expiry = asyncio.get_running_loop().call_later(self._seconds_left, self.close)

    async def in_thread(self, work: Callable[[], T]) -> T:
        """Run heavy work away from the event loop. Raises TimeoutError at the call's deadline."""
        async with asyncio.timeout(self._seconds_left):
            return await self._memory.threads.in_thread(self.owner, self._seconds_left, work)

    def give_back(self, amount: int) -> None:
        self._held = max(0, self._held - amount)
        if self._counted > self._held:
            self._memory.room.give_back(self.owner, self._counted - self._held)
            self._counted = self._held
        if self.has_pass and self._counted == self._held:
            self.has_pass = False
            self._memory.passes.give_back(self.owner)

    def close(self) -> None:
        self._is_closed = True
        self.give_back(self._held)
        if self._expiry:
            self._expiry.cancel()

    @property
    def _seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    async def _wait(self, amount: int) -> None:
        """Wait for the room or for the pass, whichever comes first."""
        room, passes = self._memory.room, self._memory.passes
        wanted = {room: amount, passes: 1} if self._held else {room: amount}
        waits = {
            shares: asyncio.create_task(shares.wait_async(self.owner, self._seconds_left, units))
            for shares, units in wanted.items()
        }
        kept = None
        try:
            await asyncio.wait(waits.values(), return_when=asyncio.FIRST_COMPLETED)
            kept = next((each for each, wait in waits.items() if _is_granted(wait)), None)
        finally:
            for shares, wait in waits.items():
                if shares is not kept and _is_granted(wait):
                    shares.give_back(self.owner, wanted[shares])
                wait.cancel()
        if kept is None:
            raise TimeoutError("other large answers took all the memory that this caller may use")
        self.has_pass = kept is passes
        self._counted += amount if kept is room else 0


def _is_granted(wait: asyncio.Task[bool]) -> bool:
    return wait.done() and not wait.cancelled() and wait.result()
