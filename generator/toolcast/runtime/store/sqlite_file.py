"""A SQLite file and its write-ahead log, the `-wal` file beside it.

A commit goes to the log, and SQLite moves it into the file later. Until then a copy of the file
lacks it, and what it deleted can still be read from the disk. To *flush* is to move everything into
the file and cut the log to nothing. That is too slow to follow every commit.
"""

import contextlib
import os
import sqlite3
import threading
import time
import weakref
from pathlib import Path

from ..support import limits
from ..support.log import log

_UNWIND_SECONDS = 0.25
_TRY_SECONDS = 0.05  # a try holds up the writers while it waits for readers


class _Connection(sqlite3.Connection):
    def commit(self) -> None:
        """Fail if `finish` has rolled the transaction back. The driver would do nothing."""
        self.execute("COMMIT")


class SqliteFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._connections: weakref.WeakSet[_Connection] = weakref.WeakSet()
        self._used_by: int | None = None
        self._retrying = threading.Lock()

    @property
    def is_in_use(self) -> bool:
        """Whether this process has connected. A fork must leave its parent's connections alone."""
        return self._used_by == os.getpid()

    def is_replaced(self) -> bool:
        """Whether open connections lead to another file than the path does. Ours stays put."""
        return False

    def connect(self, *, write: bool, foreign_keys: bool) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            self.path.touch(0o600, exist_ok=False)
        raw = sqlite3.connect(
            self.path,
            timeout=0 if write else limits.LOCK_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            factory=_Connection,
        )
        self._connections.add(raw)
        self._used_by = os.getpid()
        raw.execute(f"PRAGMA foreign_keys = {foreign_keys}")
        raw.execute("PRAGMA secure_delete = ON")  # most builds leave deleted bytes in the file
        raw.execute("PRAGMA journal_mode = WAL" if write else "PRAGMA query_only = ON")
        return raw

    def flush(self, seconds: float = limits.FLUSH_SECONDS) -> bool:
        """False if a transaction, of any process, is still in the way after that long."""
        if not (self.is_in_use and os.path.exists(self.path)):
            return True
        deadline = time.monotonic() + seconds
        try:
            with contextlib.closing(sqlite3.connect(self.path, timeout=_TRY_SECONDS)) as raw:
                while raw.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    if time.monotonic() > deadline:
                        return False
                    time.sleep(0.005)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                return False
            log(problem=f"the log of {self.path} could not be moved into it: {error}")
        except sqlite3.DatabaseError:  # it is not a database, as its first use has reported
            pass
        return True

    def flush_or_keep_trying(self) -> None:
        """Flush now. If a long transaction is in the way, flush in the background once it ends."""
        is_retrying = self._retrying.locked()  # then waiting would only slow the caller
        is_flushed = self.flush(0 if is_retrying else limits.FLUSH_SECONDS)
        if not is_flushed and self._retrying.acquire(blocking=False):
            threading.Thread(target=self._keep_trying, daemon=True).start()

    def _keep_trying(self) -> None:
        try:
            while not self.flush(0):
                time.sleep(limits.FLUSH_SECONDS)
        finally:
            self._retrying.release()
        self.flush()  # a caller may have committed since, and counted on this thread

    def finish(self) -> None:
        """Flush as the process ends. Transactions of threads that hang are rolled back first."""
        if self.flush():
            return
        for raw in list(self._connections):
            with contextlib.suppress(sqlite3.Error):
                raw.interrupt()
        # An interrupted thread rolls back by itself. Two must not use its connection at once.
        if self.flush(_UNWIND_SECONDS):
            return
        for raw in list(self._connections):
            with contextlib.suppress(sqlite3.Error):
                if raw.in_transaction:
                    raw.interrupt()
                    # If its thread wakes, each further write would commit by itself.
                    # An authorizer could deadlock with it, as that needs Python's lock.
                    raw.execute("PRAGMA query_only = ON")
                    raw.rollback()
        self.flush()
