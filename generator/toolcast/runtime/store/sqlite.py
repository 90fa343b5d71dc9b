"""The store in a SQLite file."""

import contextlib
import sqlite3
import time
from functools import partial
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.engine.cursor import CursorFetchStrategy, FullyBufferedCursorFetchStrategy

from .. import limits
from ..errors import SetupError, StoreUnavailableError
from ..shares import Shares
from .lease import Lease, Terms, driver

# The result codes that may pass by themselves. Any other is the statement's fault or lasts.
_OUTAGES = {
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_NOMEM, sqlite3.SQLITE_IOERR),
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_SCHEMA),
}


class Sqlite:
    dialect: Literal["sqlite"] = "sqlite"
    row_lock = ""  # a writer holds the whole database

    def __init__(self, path: Path, *, foreign_keys: bool = True) -> None:
        self.path = path.absolute()
        self._foreign_keys = foreign_keys
        # SQLite's own wait is a sleep that grows; this lets the writers here take turns.
        self._writing = Shares(1)
        self._engines = {write: self._engine(write) for write in (False, True)}

    def _engine(self, write: bool) -> sa.Engine:
        def connect() -> sqlite3.Connection:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                self.path.touch(0o600, exist_ok=False)
            timeout = 0 if write else limits.LOCK_WAIT_SECONDS
            raw = sqlite3.connect(
                self.path, timeout=timeout, isolation_level=None, check_same_thread=False
            )
            raw.execute(f"PRAGMA foreign_keys = {self._foreign_keys}")
            raw.execute("PRAGMA journal_mode = WAL" if write else "PRAGMA query_only = ON")
            return raw

        return sa.create_engine(
            "sqlite://",
            creator=connect,
            poolclass=sa.QueuePool,
            pool_size=16,
            max_overflow=-1,
            hide_parameters=True,
        )

    def begin(self, terms: Terms) -> Lease:
        if not terms.write:
            return Lease(self._start(False, "BEGIN"))
        deadline = time.monotonic() + terms.wait
        if not self._writing.wait(terms.owner, terms.wait):
            raise StoreUnavailableError("another call holds the write lock")
        release = partial(self._writing.give_back, terms.owner)
        try:
            # In WAL mode NORMAL survives the process dying, and FULL the machine too.
            sync = f"PRAGMA synchronous = {'FULL' if terms.durable else 'NORMAL'}"
            while True:
                try:
                    return Lease(self._start(True, sync, "BEGIN IMMEDIATE"), release)
                except sqlite3.OperationalError as error:
                    busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                    if not busy or time.monotonic() > deadline:
                        raise
                    time.sleep(0.002)
        except BaseException:
            release()
            raise

    def _start(self, write: bool, *statements: str) -> sa.Connection:
        try:
            connection = self._engines[write].connect()
        except sa.exc.DBAPIError as error:
            raise error.orig or error from None
        try:
            for statement in statements:
                driver(connection).execute(statement)
            connection.begin()
        except BaseException:
            connection.close()
            raise
        return connection

    def interrupt(self, raw: sqlite3.Connection) -> None:
        raw.interrupt()

    def is_open(self, raw: sqlite3.Connection) -> bool:
        return raw.in_transaction

    def fetch(self, result: sa.CursorResult[*tuple[Any, ...]]) -> None:
        """SQLite does its work as rows are read, which must be while it can be interrupted."""
        if result.returns_rows and type(result.cursor_strategy) is CursorFetchStrategy:
            result.cursor_strategy = FullyBufferedCursorFetchStrategy(result.cursor)

    def for_migration(self) -> "Sqlite":
        """Altering a table means dropping it, which with foreign keys on deletes other rows."""
        return Sqlite(self.path, foreign_keys=False)

    def before_migration(self, connection: sa.Connection) -> None:
        """BEGIN IMMEDIATE has taken the lock."""

    def after_migration(self, connection: sa.Connection) -> None:
        if orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise SetupError(f"a migration breaks a foreign key of {orphan[0]}, so none was made")

    def is_outage(self, error: BaseException, terms: Terms, raw: Any) -> bool:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_NOTADB:
            raise SetupError(f"{self.path} is not a SQLite database") from error
        return code in _OUTAGES or isinstance(error, OSError)

    def close(self) -> None:
        for engine in self._engines.values():
            engine.dispose()
