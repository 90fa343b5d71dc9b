"""Wakes the calls that wait, once the store shows that what they wait for has come.

One thread asks the store about all of them at once, at short intervals. So a writer does nothing
to wake anyone, and may be any process. PostgreSQL's LISTEN would be quicker, but SQLite has nothing
like it, and it does not work through a pooler such as PgBouncer.
"""

import asyncio
import contextlib
import contextvars
import threading
import time
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from ...schema.collecting import grouped
from ..support import limits
from ..support.errors import StoreUnavailableError
from ..support.shares import Shares
from ..support.workers import on_this_loop, start_in_thread
from .database import Database

if TYPE_CHECKING:
    from .store import Store

Check: TypeAlias = Callable[[Database, list[Any]], Iterable[Any]]
"""Given some keys, it returns those that are ready."""


@dataclass(eq=False)
class _Waiter:
    wanted: Sequence[tuple[Check, Hashable]]
    end: Callable[[bool | Exception], None]
    """Any thread may call this: with whether a key is ready, or with why that cannot be told."""
    has_failed: bool = False


class Watcher:
    def __init__(self, store: Callable[[], "Store"]) -> None:
        self._store = store
        self.threads = Shares(limits.WAITING_THREADS)
        """For the handlers of the calls that wait."""
        self._waiters: set[_Waiter] = set()
        self._lock = threading.Lock()
        self._is_watching = False
        self.is_stopped = False
        """While this is true, every wait ends at once."""

    async def wait(self, wanted: Collection[tuple[Check, Hashable]], until: float) -> bool:
        """True once any of the keys is ready. False at the time `until`, or if the server stops."""
        if self.is_stopped:
            return False
        outcomes: asyncio.Queue[bool | Exception] = asyncio.Queue()
        waiter = _Waiter(tuple(wanted), on_this_loop(outcomes.put_nowait))
        try:
            self._add(waiter)
            outcome = await asyncio.wait_for(outcomes.get(), until - time.monotonic())
        except TimeoutError:
            return False
        finally:
            with self._lock:
                self._waiters.discard(waiter)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def stop(self) -> None:
        """End every wait now, and let no other begin."""
        self.is_stopped = True
        for waiter in self._waiters.copy():
            waiter.end(False)

    def _add(self, waiter: _Waiter) -> None:
        with self._lock:
            self._waiters.add(waiter)
            if not self._is_watching:
                # The thread works for all callers, so it must not inherit this one's context.
                contextvars.Context().run(start_in_thread, self._watch)
                self._is_watching = True

    def _watch(self) -> None:
        while True:
            time.sleep(limits.WAIT_CHECK_SECONDS)
            with self._lock:
                if not (waiters := list(self._waiters)):
                    self._is_watching = False
                    return
            wanted = ((check, (key, each)) for each in waiters for check, key in each.wanted)
            for check, waiting in grouped(wanted).items():
                for start in range(0, len(waiting), limits.KEYS_PER_CHECK):
                    _wake(self._store, check, waiting[start : start + limits.KEYS_PER_CHECK])


def _wake(
    store: Callable[[], "Store"], check: Check, batch: list[tuple[Hashable, _Waiter]]
) -> None:
    """Wake the waiters whose keys are ready. An error goes only to one whose own keys cause it."""
    if not (batch := [(key, waiter) for key, waiter in batch if not waiter.has_failed]):
        return
    try:
        # 1 and 1.0 are equal, but one caller's must not stand in for another's.
        keys = list({(type(key), key): key for key, _ in batch}.values())
        transaction = store().begin(write=False, seconds=limits.STORE_SECONDS)
        with contextlib.closing(transaction):
            ready = set(check(transaction.database, keys))
    except StoreUnavailableError:
        return  # it may soon be back, and otherwise each handler's last run will report it
    except BaseException as error:  # even SystemExit must not end the thread
        failure = error if isinstance(error, Exception) else RuntimeError(repr(error))
    else:
        for waiter in {waiter for key, waiter in batch if key in ready}:
            waiter.end(True)
        return
    waiters = list(dict.fromkeys(waiter for _, waiter in batch))
    if len(waiters) == 1:
        waiters[0].has_failed = True
        waiters[0].end(failure)
        return
    middle = len(waiters) // 2
    for half in (set(waiters[:middle]), set(waiters[middle:])):
        _wake(store, check, [(key, waiter) for key, waiter in batch if waiter in half])
