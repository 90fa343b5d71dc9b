"""The store in PostgreSQL, reached directly or through a pooler such as PgBouncer."""

import threading
from functools import partial
from types import ModuleType
from typing import Any, Literal

import sqlalchemy as sa

from .. import limits
from ..errors import SetupError, StoreUnavailableError
from ..shares import Shares
from .lease import Lease, Line, Terms, driver

_MIGRATION_LOCK = int.from_bytes(b"toolcast")
# The starts of the SQLSTATEs, from Appendix A of PostgreSQL's manual, after which a retry may work.
_OUTAGES = (
    "08",  # the connection failed; PgBouncer reports its own errors so too
    *("25P03", "25P04"),  # the server ended a transaction that took too long
    *("40000", "40001", "40003", "40P01"),  # a conflict or deadlock with another transaction
    "53",  # the server is out of disk, memory or connections
    *("55006", "55P03"),  # an object is in use, or a lock could not be had
    "57",  # a cancellation, a shutdown or a start
    "58",  # an error of the server's system
    "72000",  # the snapshot is too old
)
_READ_ONLY = "25006"
# The URL's own settings take the place of these. Keep-alives find a peer that has vanished.
_DEFAULTS = {
    "connect_timeout": f"{limits.STORE_CONNECT_SECONDS:g}",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}

_starting = threading.local()
"""Its `line` is that of the transaction which this thread is beginning."""


class Postgres:
    dialect: Literal["postgresql"] = "postgresql"
    row_lock = " FOR UPDATE SKIP LOCKED"

    def __init__(self, url: sa.URL) -> None:
        self._psycopg = _psycopg()
        self._connections = Shares(limits.POSTGRES_CONNECTIONS)
        self._engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg", query={**_DEFAULTS, **url.query}),
            # A prepared statement is lost behind a pooler, and fails once its table is altered.
            # With `autocommit` the driver leaves it to us to send BEGIN.
            connect_args={"prepare_threshold": None, "autocommit": True},
            pool_size=limits.POSTGRES_CONNECTIONS,
            max_overflow=-1,
            hide_parameters=True,
        )
        # SQLAlchemy queries a new connection before it hands it over.
        sa.event.listen(self._engine, "connect", lambda raw, _: _watch(raw), insert=True)

    @classmethod
    def from_settings(cls, text: str) -> "Postgres":
        """ValueError if libpq cannot read the text."""
        psycopg = _psycopg()
        try:
            settings = psycopg.conninfo.conninfo_to_dict(text)
        except psycopg.Error:
            raise ValueError from None  # its message may quote the password
        if (port := str(settings.get("port", ""))).isdigit():  # SQLAlchemy wants one for each host
            settings["port"] = ",".join(port for _ in str(settings.get("host")).split(","))
        return cls(sa.URL.create("postgresql", query=settings))

    def begin(self, terms: Terms) -> Lease:
        if not self._connections.wait(terms.owner, limits.LOCK_WAIT_SECONDS):
            raise StoreUnavailableError("all the connections that this caller may use are busy")
        try:
            try:
                return self._start(terms)
            except StoreUnavailableError:
                # Nothing has happened yet. SQLAlchemy replaces all connections once one is lost.
                return self._start(terms)
        except BaseException:
            self._connections.give_back(terms.owner)
            raise

    def _start(self, terms: Terms) -> Lease:
        """BEGIN also shows whether a pooled connection is closed, silent or to a standby."""
        from .plain_cursor import PlainCursor

        line = _starting.line = Line()
        try:
            connection = self._engine.connect()
        except BaseException:
            line.detach()
            raise
        try:
            raw = driver(connection)
            raw.cursor_factory = PlainCursor if terms.seconds else self._psycopg.Cursor
            _watch(raw)
            connection.exec_driver_sql(_beginning(terms))
        except BaseException as error:
            line.detach()
            connection.invalidate()
            connection.close()
            if isinstance(error, sa.exc.DBAPIError):
                raise StoreUnavailableError(str(error.orig).strip()) from error
            raise
        line.spare()
        return Lease(connection, partial(self._connections.give_back, terms.owner), line)

    def interrupt(self, raw: Any) -> None:
        raw.cancel_safe(timeout=limits.CANCEL_SECONDS)

    def is_open(self, raw: Any) -> bool:
        return bool(raw.info.transaction_status != self._psycopg.pq.TransactionStatus.IDLE)

    def fetch(self, result: sa.CursorResult[*tuple[Any, ...]]) -> None:
        """psycopg has read the rows already."""

    def for_migration(self) -> "Postgres":
        return Postgres(self._engine.url)

    def before_migration(self, connection: sa.Connection) -> None:
        """All other queries queue behind an ALTER TABLE that waits, so it may not wait long."""
        connection.exec_driver_sql(
            f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK}); "
            f"SET LOCAL lock_timeout = {_milliseconds(limits.LOCK_WAIT_SECONDS)}"
        )

    def after_migration(self, connection: sa.Connection) -> None:
        """Foreign keys were enforced throughout."""

    def is_outage(self, error: BaseException, terms: Terms, raw: Any) -> bool:
        if state := getattr(error, "sqlstate", None):
            return bool(state.startswith(_OUTAGES) or (terms.write and state == _READ_ONLY))
        # libpq gives no SQLSTATE where a connection is lost or cannot be made.
        psycopg, is_lost = self._psycopg, raw is None or bool(raw.closed)
        return is_lost and isinstance(error, psycopg.OperationalError | psycopg.InterfaceError)

    def close(self) -> None:
        self._engine.dispose()


def _watch(raw: Any) -> None:
    _starting.line.attach(raw.fileno())
    _starting.line.cut_after(limits.STORE_CONNECT_SECONDS)


def _beginning(terms: Terms) -> str:
    """A reader sees one snapshot, as it does on SQLite."""
    mode = "READ COMMITTED READ WRITE" if terms.write else "REPEATABLE READ READ ONLY"
    statements = [f"BEGIN ISOLATION LEVEL {mode}"]
    if terms.seconds:
        statements.append(time_limits(terms.seconds))
    if terms.write and not terms.durable:
        statements.append("SET LOCAL synchronous_commit = off")
    return "; ".join(statements)


def time_limits(seconds: float) -> str:
    """These make the server free a transaction's locks if this process freezes or is cut off."""
    settings = ("idle_in_transaction_session_timeout", "statement_timeout")
    return "; ".join(f"SET LOCAL {setting} = {_milliseconds(seconds)}" for setting in settings)


def _milliseconds(seconds: float) -> int:
    return min(round(seconds * 1000), 2**31 - 1)


def _psycopg() -> ModuleType:
    try:
        import psycopg
    except ImportError:
        raise SetupError("PostgreSQL needs toolcast's `postgres` extra installed") from None
    return psycopg
