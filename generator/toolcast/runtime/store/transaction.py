"""A transaction that one thread uses, and that another can revoke when its time is up."""

import contextlib
import re
import threading
from collections.abc import Callable, Iterator
from typing import Any, Literal, Protocol

import sqlalchemy as sa

from ..support import limits
from ..support.alarms import clear_alarm, set_alarm
from ..support.errors import Refusal, SetupError, StoreUnavailableError
from ..support.shares import OWNER
from .connectors import Connector
from .database import Database, Parameters
from .lease import Lease, TransactionOptions, driver_connection_of
from .statements import prepare

_ENDS_TRANSACTION = re.compile(r"\s*(begin|start|commit|end|rollback|abort)\b", re.IGNORECASE)
_ONLY_THE_RUNTIME = "only the runtime begins and ends transactions"


class Transaction:
    """One transaction, as `Store.begin` returns it. Always `close` it, even after `commit`.

    It connects at its first statement, so a call that never uses the store takes no lock. Without
    `write`, it refuses writes. Without `durable`, its commit does not wait for the disk. After
    `seconds`, it is revoked.
    """

    def __init__(
        self,
        connector: Connector,
        *,
        write: bool,
        durable: bool = True,
        seconds: float | None = None,
        settings: str = "",
    ) -> None:
        self._connector = connector
        self._options = TransactionOptions(
            write, durable, seconds, limits.LOCK_WAIT_SECONDS, OWNER.get(), settings
        )
        self._lease: Lease | None = None
        self._connection: sa.Connection | None = None
        self._raw: Any = None
        self._busy = threading.Lock()  # held while the connection is in use
        self._ending = threading.Lock()  # held while it is interrupted or given up
        self._revoked: Refusal | None = None
        self._closed = False
        self._outage: StoreUnavailableError | None = None
        self.dialect: Literal["sqlite", "postgresql"] = connector.dialect
        self.row_lock = connector.row_lock
        """What to append to a SELECT to lock its rows, and skip those that are locked."""
        self.wait = limits.LOCK_WAIT_SECONDS
        """How long the first statement waits for SQLite's write lock, in seconds."""

    @property
    def database(self) -> Database:
        """This transaction as `ctx.db`, which can neither commit nor roll back."""
        return _HandlersDatabase(self)

    @contextlib.contextmanager
    def connection(self) -> Iterator[sa.Connection]:
        """SQLAlchemy's connection, for one block. An outage raises StoreUnavailableError."""
        with self._busy:
            try:
                if self._closed:
                    raise SetupError("ctx.db was used after its call had ended")
                if self._outage:  # whatever the handler caught, this transaction is lost
                    raise self._outage
                if self._raw is not None and not self._connector.is_open(self._raw):
                    raise SetupError(f"a statement ended the transaction: {_ONLY_THE_RUNTIME}")
                if self._connection is None and not self._revoked:
                    self._begin()
                if self._revoked:
                    raise self._revoked
                assert self._connection is not None
                yield self._connection
            except Exception as error:
                cause = getattr(error, "orig", None) or error
                if self._revoked:
                    raise self._revoked from None
                if self._connector.is_outage(cause, self._options, self._raw):
                    outage = StoreUnavailableError(str(cause).strip())
                    self._outage = None if self.open_connection else outage
                    raise outage from error
                raise

    def _begin(self) -> None:
        self._lease = self._connector.begin(self._options._replace(wait=self.wait))
        self._connection = self._lease.connection
        self._raw = driver_connection_of(self._connection)
        if self._options.seconds:
            set_alarm(self._expire, self._options.seconds)

    @property
    def open_connection(self) -> sa.Connection | None:
        """None unless the transaction is open. After an error, a savepoint can then recover it."""
        connection, raw = self._connection, self._raw
        is_connected = connection is not None and not connection.invalidated and raw is not None
        return connection if is_connected and self._connector.is_open(raw) else None

    def execute(
        self, statement: str | sa.Executable, parameters: Parameters | None = None
    ) -> sa.CursorResult[*tuple[Any, ...]]:
        """Run SQL with `:name` parameters, or a SQLAlchemy Core statement."""
        if isinstance(statement, str):
            statement, parameters = prepare(statement, parameters, self.dialect)
        with self.connection() as connection:
            result = connection.execute(statement, parameters)
            self._connector.fetch(result)
            return result

    def checkpoint(self) -> None:
        """Mark the point that `undo` goes back to."""
        self.execute("SAVEPOINT checkpoint")

    def undo(self) -> None:
        """Undo all since the checkpoint, and keep the locks that were held then."""
        self.execute("ROLLBACK TO SAVEPOINT checkpoint")

    def commit(self) -> None:
        """Commit, if any statement has run."""
        if self._connection is not None:
            with self.connection() as connection:
                # PostgreSQL would quietly roll back instead, and the call would report success.
                is_postgres = self.dialect == "postgresql"
                if is_postgres and self._raw.info.transaction_status.name == "INERROR":
                    raise SetupError("a statement failed outside ctx.db.savepoint()")
                connection.commit()

    def restart(self) -> None:
        """Roll back and let go of the connection. The next statement begins afresh."""
        with self._busy, self._ending:
            connection, self._connection, self._outage = self._connection, None, None
            if connection is not None:
                with contextlib.suppress(Exception):  # a broken connection has nothing to undo
                    connection.rollback()
                if self._lease:  # once it is back in the pool, it must not be cut
                    self._lease.cutter.detach()
                with contextlib.suppress(Exception):
                    connection.close()
                self._release()

    def close(self) -> None:
        """Roll back whatever was not committed, and refuse further statements."""
        self._closed = True
        self.restart()

    def revoke(self, reason: Refusal | None = None) -> None:
        """Refuse further statements, and roll back soon, even if the thread using it is stuck.

        Any thread may call this. Later statements raise `reason`, which is TIMEOUT by default.
        """
        self._revoked = self._revoked or reason or Refusal("TIMEOUT")
        threading.Thread(target=self._force_rollback, daemon=True).start()

    def _expire(self) -> None:
        self.revoke(StoreUnavailableError(f"a transaction took over {self._options.seconds:g} s"))

    def _force_rollback(self) -> None:
        if lease := self._lease:  # a database that has stopped answering ignores an interrupt
            lease.cutter.cut_after(limits.CANCEL_SECONDS)
        pause = 0.05
        while not self._busy.acquire(timeout=pause):
            pause = min(2 * pause, 1)
            with self._ending, contextlib.suppress(Exception):
                if self._raw is not None:
                    self._connector.interrupt(self._raw)
        try:
            if self._connection is not None and self._raw is not None:
                with contextlib.suppress(Exception):
                    self._connection.detach()  # frees its place in the pool
                    if self.dialect == "sqlite":  # which would not close while a cursor is open
                        self._raw.rollback()
                    else:
                        self._raw.close()
                self._release()
        finally:
            self._busy.release()

    def _release(self) -> None:
        lease, self._lease, self._raw = self._lease, None, None
        if lease:
            clear_alarm(self._expire)
            lease.cutter.detach()
            lease.release()


class _HandlersDatabase:
    """The `Database` that handlers get."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self.dialect = transaction.dialect

    def execute(
        self, statement: str | sa.Executable, parameters: Parameters | None = None, /
    ) -> sa.CursorResult[*tuple[Any, ...]]:
        sql = statement if isinstance(statement, str) else getattr(statement, "text", "")
        if _ENDS_TRANSACTION.match(sql):
            raise SetupError(_ONLY_THE_RUNTIME)
        return self._transaction.execute(statement, parameters)

    def savepoint(self) -> contextlib.AbstractContextManager[None]:
        return savepoint(self._transaction.execute)


@contextlib.contextmanager
def savepoint(execute: Callable[[str], object]) -> Iterator[None]:
    execute("SAVEPOINT handler")
    try:
        yield
    except BaseException:
        execute("ROLLBACK TO SAVEPOINT handler")
        raise
    finally:
        execute("RELEASE SAVEPOINT handler")


class Transactions(Protocol):
    """Opens a short transaction, which commits at the end of its `with` block."""

    def __call__(
        self, *, write: bool, durable: bool = True
    ) -> contextlib.AbstractContextManager[Transaction]: ...
