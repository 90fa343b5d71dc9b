"""One transaction: used by one thread, and revocable from another."""

import contextlib
import re
import threading
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

import sqlalchemy as sa

from .. import limits
from ..alarms import clear_alarm, set_alarm
from ..database import Database, Parameters
from ..errors import Refusal, SetupError, StoreUnavailableError
from ..shares import OWNER
from .backends import Backend
from .lease import Lease, Terms, driver
from .postgres import time_limits

_ENDS_TRANSACTION = re.compile(r"\s*(begin|start|commit|end|rollback|abort)\b", re.IGNORECASE)
_NOT_YOURS = "only the runtime begins and ends transactions"


class Transaction:
    """It begins with its first statement, so a call that never uses the store takes no lock."""

    def __init__(
        self, backend: Backend, *, write: bool, durable: bool = True, seconds: float | None = None
    ) -> None:
        self._backend = backend
        self._terms = Terms(write, durable, seconds, limits.LOCK_WAIT_SECONDS, OWNER.get())
        self._lease: Lease | None = None
        self._connection: sa.Connection | None = None
        self._raw: Any = None
        self._busy = threading.Lock()  # held while the connection is in use
        self._ending = threading.Lock()  # held while it is interrupted or given up
        self._revoked: Refusal | None = None
        self._closed = False
        self._outage: StoreUnavailableError | None = None
        self.dialect: Literal["sqlite", "postgresql"] = backend.dialect
        self.row_lock = backend.row_lock
        self.wait = limits.LOCK_WAIT_SECONDS

    @property
    def database(self) -> Database:
        return _Restricted(self)

    @contextlib.contextmanager
    def connection(self) -> Iterator[sa.Connection]:
        with self._busy:
            try:
                if self._closed:
                    raise SetupError("ctx.db was used after its call had ended")
                if self._outage:  # whatever the handler caught, this transaction is lost
                    raise self._outage
                if self._raw is not None and not self._backend.is_open(self._raw):
                    raise SetupError(f"a statement ended the transaction: {_NOT_YOURS}")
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
                if self._backend.is_outage(cause, self._terms, self._raw):
                    outage = StoreUnavailableError(str(cause).strip())
                    self._outage = None if self._has_survived() else outage
                    raise outage from error
                raise

    def _begin(self) -> None:
        self._lease = self._backend.begin(self._terms._replace(wait=self.wait))
        self._connection = self._lease.connection
        self._raw = driver(self._connection)
        if self._terms.seconds:
            set_alarm(self._expire, self._terms.seconds)

    def _has_survived(self) -> bool:
        """After a lock that could not be had, say, a savepoint can still mend things."""
        is_connected = self._connection is not None and not self._connection.invalidated
        return is_connected and self._raw is not None and self._backend.is_open(self._raw)

    def execute(
        self, statement: str | sa.Executable, parameters: Parameters | None = None
    ) -> sa.CursorResult[*tuple[Any, ...]]:
        executable = _text(statement) if isinstance(statement, str) else statement
        with self.connection() as connection:
            result = connection.execute(executable, parameters)
            self._backend.fetch(result)
            return result

    def checkpoint(self, seconds: float) -> None:
        """Mark the point that `undo` goes back to, in a transaction that may last this long."""
        if self.dialect == "postgresql" and not self._terms.seconds:  # or else BEGIN has said it
            self.execute(time_limits(seconds))
        self.execute("SAVEPOINT checkpoint")

    def undo(self) -> None:
        """Undo all since the checkpoint, and keep the locks that were held then."""
        self.execute("ROLLBACK TO SAVEPOINT checkpoint")

    def commit(self) -> None:
        if self._connection is not None:
            with self.connection() as connection:
                # PostgreSQL would quietly roll back instead, and the call would report success.
                if (
                    self.dialect == "postgresql"
                    and self._raw.info.transaction_status.name == "INERROR"
                ):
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
                    self._lease.line.detach()
                with contextlib.suppress(Exception):
                    connection.close()
                self._release()

    def close(self) -> None:
        self._closed = True
        self.restart()

    def revoke(self, reason: Refusal | None = None) -> None:
        """Refuse further statements, and roll back soon even if the owner never returns."""
        self._revoked = self._revoked or reason or Refusal("TIMEOUT")
        threading.Thread(target=self._roll_back_for_owner, daemon=True).start()

    def _expire(self) -> None:
        self.revoke(StoreUnavailableError(f"a transaction took over {self._terms.seconds:g} s"))

    def _roll_back_for_owner(self) -> None:
        if lease := self._lease:  # a database that has gone silent heeds no cancellation
            lease.line.cut_after(limits.CANCEL_SECONDS)
        pause = 0.025
        while not self._busy.acquire(timeout=(pause := min(2 * pause, 1))):
            with self._ending, contextlib.suppress(Exception):
                if self._raw is not None:
                    self._backend.interrupt(self._raw)
        try:
            if self._connection is not None and self._raw is not None:
                with contextlib.suppress(Exception):
                    self._connection.detach()  # frees its place in the pool
                    # SQLite would put off closing for as long as the owner holds a cursor.
                    (self._raw.rollback if self.dialect == "sqlite" else self._raw.close)()
                self._release()
        finally:
            self._busy.release()

    def _release(self) -> None:
        lease, self._lease, self._raw = self._lease, None, None
        if lease:
            clear_alarm(self._expire)
            lease.line.detach()
            lease.release()


class _Restricted:
    """The `Database` that handlers get."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self.dialect = transaction.dialect

    def execute(
        self, statement: str | sa.Executable, parameters: Parameters | None = None, /
    ) -> sa.CursorResult[*tuple[Any, ...]]:
        sql = statement if isinstance(statement, str) else getattr(statement, "text", "")
        if _ENDS_TRANSACTION.match(sql):
            raise SetupError(_NOT_YOURS)
        return self._transaction.execute(statement, parameters)

    @contextlib.contextmanager
    def savepoint(self) -> Iterator[None]:
        self._transaction.execute("SAVEPOINT handler")
        try:
            yield
        except BaseException:
            self._transaction.execute("ROLLBACK TO SAVEPOINT handler")
            raise
        finally:
            self._transaction.execute("RELEASE SAVEPOINT handler")


_text = lru_cache(maxsize=512)(sa.text)
