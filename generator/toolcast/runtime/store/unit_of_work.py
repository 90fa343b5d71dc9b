"""A call's use of the store. A worker thread runs its transaction, and a timeout revokes it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ..support.errors import Refusal, SetupError
from ..support.workers import start_in_thread
from .database import Database

if TYPE_CHECKING:
    from .store import Store
    from .transaction import Transaction


class LazyStore:
    """Opens the store on first use, so that a server starts without importing SQLAlchemy."""

    def __init__(self, url: str | None, name: str, migrations: Path | None) -> None:
        self._arguments = (url, name, migrations)
        self._lock = threading.Lock()
        self.opened: Store | None = None
        if url and "://" in url and not url.startswith(("sqlite", "postgres")):
            self.open()  # so that a wrong URL stops the start, and not the first call

    def open(self) -> Store:
        with self._lock:
            if self.opened is None:
                from .store import Store

                self.opened = Store(*self._arguments)
            return self.opened


class UnitOfWork:
    """One call's transaction, which begins when it is first used.

    Either the worker thread commits it or the event loop abandons it. A lock decides which is
    first, so a call that was answered with TIMEOUT cannot commit afterwards.
    """

    def __init__(
        self, store: LazyStore | None, write: bool, has_thread: bool, seconds: float | None = None
    ) -> None:
        self._seconds = seconds
        self._store = store
        self._write = write
        self.has_thread = has_thread
        """Whether the code that runs now is on a worker thread, where `ctx.db` may block."""
        self._lock = threading.Lock()
        self._is_committing = False
        self.abandoned = False
        self.transaction: Transaction | None = None
        self.is_used = False
        """Whether the handler has asked for `ctx.db`, in time."""
        self.on_abandoned_unused: Callable[[Transaction], object] | None = None
        """If the call is abandoned before `ctx.db` is used, this ends the transaction."""

    @property
    def store(self) -> Store:
        if self._store is None:
            raise SetupError("this server was started without a store")
        return self._store.opened or self._store.open()

    def begin(self) -> Transaction:
        """The call's transaction, which the first use creates."""
        store = self.store
        store.migrate()  # this may be slow, so it runs outside the lock that the event loop needs
        with self._lock:
            if self.abandoned:
                raise Refusal("TIMEOUT")
            if self.transaction is None:
                self.transaction = store.begin(write=self._write, seconds=self._seconds)
            return self.transaction

    def database(self) -> Database:
        if not self.has_thread:
            raise SetupError("ctx.db is for plain handlers: write `def`, not `async def`")
        with self._lock:
            self.is_used |= not self.abandoned
        return self.begin().database

    def claim_commit(self) -> bool:
        """Claim the right to commit. False if the call was abandoned first."""
        with self._lock:
            self._is_committing = not self.abandoned
            return self._is_committing

    def abandon(self) -> bool:
        """Revoke the transaction, without waiting. False if its commit has begun."""
        with self._lock:
            if not (self._is_committing or self.abandoned):
                self.abandoned = True
                if self.transaction and self.on_abandoned_unused and not self.is_used:
                    start_in_thread(self.on_abandoned_unused, self.transaction)
                    self.transaction = None
                elif self.transaction:
                    self.transaction.revoke()
            return not self._is_committing

    def close(self) -> None:
        """Roll back whatever was not committed."""
        if self.transaction:
            self.transaction.close()
