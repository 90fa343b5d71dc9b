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
from .lease import Lease, TransactionOptions, driver_connection_of

# The result codes after which a retry may work.
_OUTAGES = {
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_NOMEM, sqlite3.SQLITE_IOERR),
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_SCHEMA),
}


class Sqlite:
    """The SQLite backend. `Postgres` has the same methods."""

    dialect: Literal["sqlite"] = "sqlite"
    row_lock = ""  # a writer holds the whole database

    def __init__(self, path: Path, *, foreign_keys: bool = True) -> None:
        self.path = path.absolute()
        self._foreign_keys = foreign_keys
        # SQLite waits for its lock by ever longer sleeps, so this process's writers queue here.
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

    def begin(self, options: TransactionOptions) -> Lease:
        if not options.write:
            return Lease(self._start(False, "BEGIN"))
        deadline = time.monotonic() + options.wait
        if not self._writing.wait(options.owner, options.wait):
            raise StoreUnavailableError("another call holds the write lock")
        release = partial(self._writing.give_back, options.owner)
        try:
            # In WAL mode NORMAL survives the process dying, and FULL the machine too.
            sync = f"PRAGMA synchronous = {'FULL' if options.durable else 'NORMAL'}"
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
                driver_connection_of(connection).execute(statement)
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
        """Read all rows now, while a timeout can interrupt it. SQLite works as rows are read."""
        if result.returns_rows and type(result.cursor_strategy) is CursorFetchStrategy:
            result.cursor_strategy = FullyBufferedCursorFetchStrategy(result.cursor)

    def for_migration(self) -> "Sqlite":
        """A backend with foreign keys off.

        To alter a table, Alembic drops and recreates it, which would delete rows that refer to it.
        """
        return Sqlite(self.path, foreign_keys=False)

    def before_migration(self, connection: sa.Connection) -> None:
        """Nothing to do: BEGIN IMMEDIATE has locked out other migrations."""

    def after_migration(self, connection: sa.Connection) -> None:
        if orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise SetupError(f"a migration breaks a foreign key of {orphan[0]}, so none was made")

    def is_outage(self, error: BaseException, options: TransactionOptions, raw: Any) -> bool:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_NOTADB:
            raise SetupError(f"{self.path} is not a SQLite database") from error
        return code in _OUTAGES or isinstance(error, OSError)

    def close(self) -> None:
        for engine in self._engines.values():
            engine.dispose()
