"""The store in PostgreSQL, reached directly or through a pooler such as PgBouncer."""

import threading
from functools import partial
from types import ModuleType
from typing import Any, Literal

import sqlalchemy as sa

from ..support import limits
from ..support.errors import SetupError, StoreUnavailableError
from ..support.scrubbing import message_of
from ..support.shares import Shares
from .lease import Lease, SocketCutter, TransactionOptions, driver_connection_of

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
    "client_encoding": "utf8",  # from a SQL_ASCII database, psycopg would give text as bytes
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}

_starting = threading.local()
"""`_starting.cutter` is the SocketCutter of the transaction that this thread is beginning."""


class Postgres:
    """The PostgreSQL connector. `Sqlite` has the same methods."""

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
        # SQLAlchemy queries a new connection before it returns it, and that may hang too.
        sa.event.listen(self._engine, "connect", _limit_connect_time, insert=True)

    @classmethod
    def from_settings(cls, text: str) -> "Postgres":
        """From libpq's `host=... dbname=...`. Raises ValueError if libpq cannot read the text."""
        psycopg = _psycopg()
        try:
            settings = psycopg.conninfo.conninfo_to_dict(text)
        except psycopg.Error:
            raise ValueError from None  # its message may quote the password
        if (port := str(settings.get("port", ""))).isdigit():  # SQLAlchemy wants one for each host
            settings["port"] = ",".join(port for _ in str(settings.get("host")).split(","))
        return cls(sa.URL.create("postgresql", query=settings))

    def begin(self, options: TransactionOptions) -> Lease:
        if not self._connections.wait(options.owner, limits.LOCK_WAIT_SECONDS):
            raise StoreUnavailableError("all the connections that this caller may use are busy")
        try:
            try:
                return self._start(options)
            except StoreUnavailableError:
                # Try once more: SQLAlchemy replaces its pooled connections when one is lost.
                return self._start(options)
        except BaseException:
            self._connections.give_back(options.owner)
            raise

    def _start(self, options: TransactionOptions) -> Lease:
        """Connect and send BEGIN, which fails if the connection is dead or leads to a standby."""
        from .plain_cursor import PlainCursor

        cutter = _starting.cutter = SocketCutter()
        try:
            connection = self._engine.connect()
        except BaseException as error:
            cutter.detach()
            if isinstance(error, sa.exc.ProgrammingError):  # such as Prisma's `?schema=public`
                raise SetupError(f"libpq refuses the address: {message_of(error.orig)}") from None
            raise
        try:
            raw = driver_connection_of(connection)
            raw.cursor_factory = PlainCursor if options.seconds else self._psycopg.Cursor
            _limit_connect_time(raw)
            connection.exec_driver_sql(_begin_sql(options))
        except BaseException as error:
            cutter.detach()
            connection.invalidate()
            connection.close()
            if isinstance(error, sa.exc.DBAPIError):
                raise StoreUnavailableError(str(error.orig).strip()) from error
            raise
        cutter.cancel()
        return Lease(connection, partial(self._connections.give_back, options.owner), cutter)

    def interrupt(self, raw: Any) -> None:
        raw.cancel_safe(timeout=limits.CANCEL_SECONDS)

    def is_open(self, raw: Any) -> bool:
        return bool(raw.info.transaction_status != self._psycopg.pq.TransactionStatus.IDLE)

    def fetch(self, result: sa.CursorResult[*tuple[Any, ...]]) -> None:
        """Nothing to do: psycopg has read the rows already."""

    def for_migration(self) -> "Postgres":
        return Postgres(self._engine.url)

    def before_migration(self, connection: sa.Connection) -> None:
        """Lock out other migrations, and limit each wait for a table's lock.

        All other queries on a table queue up behind an ALTER TABLE that waits.
        """
        connection.exec_driver_sql(
            f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK}); "
            f"SET LOCAL lock_timeout = {_milliseconds(limits.LOCK_WAIT_SECONDS)}"
        )

    def after_migration(self, connection: sa.Connection) -> None:
        """Nothing to do: foreign keys were enforced throughout."""

    def may_make_tables(self, connection: sa.Connection) -> bool:
        allowed = "SELECT has_schema_privilege(current_schema(), 'CREATE')"
        return bool(connection.exec_driver_sql(allowed).scalar())

    def is_outage(self, error: BaseException, options: TransactionOptions, raw: Any) -> bool:
        if state := getattr(error, "sqlstate", None):
            return bool(state.startswith(_OUTAGES) or (options.write and state == _READ_ONLY))
        # libpq gives no SQLSTATE where a connection is lost or cannot be made.
        psycopg, is_lost = self._psycopg, raw is None or bool(raw.closed)
        return is_lost and isinstance(error, psycopg.OperationalError | psycopg.InterfaceError)

    def flush(self) -> None:
        """Nothing can be done: deleted rows stay in PostgreSQL's files until it reuses the room."""

    def close(self) -> None:
        self._engine.dispose()


def _limit_connect_time(raw: Any, _record: object = None) -> None:
    _starting.cutter.attach(raw.fileno())
    _starting.cutter.cut_after(limits.STORE_CONNECT_SECONDS)


def _begin_sql(options: TransactionOptions) -> str:
    """The SQL that begins a transaction. A reader sees one snapshot, as it does on SQLite."""
    mode = "READ COMMITTED READ WRITE" if options.write else "REPEATABLE READ READ ONLY"
    statements = [f"BEGIN ISOLATION LEVEL {mode}"]
    if options.seconds:
        statements.append(time_limits(options.seconds))
    if options.write and not options.durable:
        statements.append("SET LOCAL synchronous_commit = off")
    return "; ".join([*statements, options.settings])


def time_limits(seconds: float) -> str:
    """SQL that makes PostgreSQL end the transaction if this process freezes or is cut off."""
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
