"""The store in a SQLite file."""

import os
import sqlite3
import time
import weakref
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sa

from ..support.errors import SetupError, StoreUnavailableError
from ..support.shares import Owner, Shares
from .lease import Lease, TransactionOptions, driver_connection_of
from .sqlite_file import SqliteFile
from .statements import read_all_rows

# The result codes after which a retry may work.
_OUTAGES = {
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_NOMEM, sqlite3.SQLITE_IOERR),
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_SCHEMA),
}


class Sqlite:
    """The SQLite connector. `Postgres` has the same methods."""

    dialect: Literal["sqlite"] = "sqlite"
    row_lock = ""  # a writer holds the whole database

    def __init__(
        self, path: Path, file: type[SqliteFile] = SqliteFile, *, foreign_keys: bool = True
    ) -> None:
        self.path = path.absolute()
        self._file = file(self.path)
        self._is_closed = False
        # SQLite waits for its lock by ever longer sleeps, so this process's writers queue here.
        self._writing = Shares(1)
        self._engines = {write: self._engine(write, foreign_keys) for write in (False, True)}
        # This runs at exit at the latest, so a program need not call `close`.
        weakref.finalize(self, _finish, self._file, self._engines.values())

    def _engine(self, write: bool, foreign_keys: bool) -> sa.Engine:
        return sa.create_engine(
            "sqlite://",
            creator=partial(self._file.connect, write=write, foreign_keys=foreign_keys),
            poolclass=sa.QueuePool,
            pool_size=16,
            max_overflow=-1,
            hide_parameters=True,
        )

    def begin(self, options: TransactionOptions) -> Lease:
        if self._file.is_replaced():
            _disconnect(self._engines.values())
        if not options.write:
            return Lease(self._start(False, "BEGIN"), self._flush_if_closed)
        deadline = time.monotonic() + options.wait
        if not self._writing.wait(options.owner, options.wait):
            raise StoreUnavailableError("another call holds the write lock")
        release = partial(self._end_writing, options.owner)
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

    def _end_writing(self, owner: Owner) -> None:
        self._writing.give_back(owner)
        self._flush_if_closed()

    def _flush_if_closed(self) -> None:
        """After `close` the process may end at any moment, so each transaction may be the last."""
        if self._is_closed:
            self._file.flush(0.2)  # briefly, as a transaction in the way will flush in its turn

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
        read_all_rows(result)

    def for_migration(self) -> "Sqlite":
        """A connector with foreign keys off.

        To alter a table, Alembic drops and recreates it, which would delete rows that refer to it.
        """
        return Sqlite(self.path, foreign_keys=False)

    def before_migration(self, connection: sa.Connection) -> None:
        """Nothing to do: BEGIN IMMEDIATE has locked out other migrations."""

    def after_migration(self, connection: sa.Connection) -> None:
        if orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise SetupError(f"a migration breaks a foreign key of {orphan[0]}, so none was made")

    def may_make_tables(self, connection: sa.Connection) -> bool:
        return not self.path.exists() or os.access(self.path, os.W_OK)

    def is_outage(self, error: BaseException, options: TransactionOptions, raw: Any) -> bool:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_NOTADB:
            raise SetupError(f"{self.path} is not a SQLite database") from error
        if code == sqlite3.SQLITE_ERROR and str(error) == "too many SQL variables":
            most = raw.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER)
            raise SetupError(
                f"this SQLite takes at most {most:,} values in one statement: "
                "split the list after IN"
            ) from None  # the cause quotes the statement, with a ? for each value
        return code in _OUTAGES or isinstance(error, OSError)

    def flush(self) -> None:
        self._file.flush_or_keep_trying()

    def close(self) -> None:
        self._is_closed = True
        _disconnect(self._engines.values())
        self._file.flush()


def _disconnect(engines: Iterable[sa.Engine]) -> None:
    for engine in engines:
        engine.dispose()


def _finish(file: SqliteFile, engines: Iterable[sa.Engine]) -> None:
    if file.is_in_use:
        _disconnect(engines)
        file.finish()
