"""A call's use of the store. A worker thread runs its transaction, and a timeout revokes it."""

from __future__ import annotations

import contextlib
import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..support import limits
from ..support.errors import Refusal, SetupError, StoreUnavailableError
from ..support.workers import start_in_thread
from .database import Database

if TYPE_CHECKING:
    from .store import Store
    from .transaction import Transaction

_SERVER = re.compile(r"^postgres[\w+]*://|\b(host|dbname|service)\s*=")


class LazyStore:
    """Opens the store on first use, so that a server starts without importing SQLAlchemy."""

    def __init__(self, url: str | None, name: str, migrations: Path | None) -> None:
        self._url, self._arguments = url or "", (url, name, migrations)
        self._lock = threading.Lock()
        self.opened: Store | None = None
        if url and "://" in url and not url.startswith(("sqlite", "postgres")):
            self.open()  # so that a wrong URL stops the start, and not the first call

    def check_rights(self) -> None:
        """Raise a SetupError if it cannot make its tables. An outage must not hold up the start."""
        path = self._url.removeprefix("sqlite:///")
        is_read_only = os.path.isfile(path) and not os.access(path, os.W_OK)
        if not (is_read_only or _SERVER.search(self._url)):
            return  # a SQLite file that can be written needs no check, and so no SQLAlchemy
        checking, store = Future[None](), self.open()

        def check() -> None:
            try:
                store.check_rights()
                checking.set_result(None)
            except Exception as error:
                checking.set_exception(error)

        threading.Thread(target=check, daemon=True).start()
        with contextlib.suppress(TimeoutError, StoreUnavailableError):
            checking.result(limits.STORE_CHECK_SECONDS)

    def open(self) -> Store:
        with self._lock:
            if self.opened is None:
                from .store import Store

                self.opened = Store(*self._arguments)
            return self.opened


class UpstreamTransaction(Protocol):
    """A call's transaction in a database that is not the store. It ends as the store's does."""

    can_be_traced: bool
    """Whether its receipt can show later how it ended."""

    def has_written(self) -> bool: ...

    def receipt(self) -> str:
        """What names it, for the `outcome_of` of its back end."""

    def commit(self) -> None:
        """Raises an UpstreamError, whose `no_effect` is false if it may have committed."""

    def revoke(self) -> None: ...

    def close(self) -> None: ...


class UnitOfWork:
    """One call's transaction, which begins when it is first used.

    Either the worker thread commits it or the event loop abandons it. A lock decides which is
    first, so a call that was answered with TIMEOUT cannot commit afterwards.
    """

    def __init__(
        self, store: LazyStore | None, write: bool, has_thread: bool, seconds: float | None = None
    ) -> None:
        self.seconds = seconds
        self._store = store
        self._write = write
        self.is_job = False
        self.has_thread = has_thread
        """Whether the code that runs now is on a worker thread, where `ctx.db` may block."""
        self._lock = threading.Lock()
        self._is_committing = False
        self.abandoned = False
        self.transaction: Transaction | None = None
        self.uses_store = False
        """Whether the handler has asked for `ctx.db`, in time."""
        self.upstreams: dict[str, UpstreamTransaction] = {}
        """Its transactions in other databases, by the upstream's name."""
        self.on_abandoned_unused: Callable[[Transaction], object] | None = None
        """If the call is abandoned before `ctx.db` is used, this ends the transaction."""

    @property
    def is_used(self) -> bool:
        return self.uses_store or bool(self.upstreams)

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
                self.transaction = store.begin(
                    write=self._write, seconds=self.seconds, is_job=self.is_job
                )
            return self.transaction

    def database(self) -> Database:
        if not self.has_thread:
            raise SetupError("ctx.db is for plain handlers: write `def`, not `async def`")
        with self._lock:
            self.uses_store |= not self.abandoned
        return self.begin().database

    def join(self, name: str, transaction: UpstreamTransaction) -> None:
        with self._lock:
            if self.abandoned:
                raise Refusal("TIMEOUT")
            self.upstreams[name] = transaction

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
                for each in self.upstreams.values():
                    each.revoke()
                if self.transaction and self.on_abandoned_unused and not self.is_used:
                    start_in_thread(self.on_abandoned_unused, self.transaction)
                    self.transaction = None
                elif self.transaction:
                    self.transaction.revoke()
            return not self._is_committing

    def close(self) -> None:
        """Roll back whatever was not committed."""
        for each in self.upstreams.values():
            each.close()
        if self.transaction:
            self.transaction.close()
