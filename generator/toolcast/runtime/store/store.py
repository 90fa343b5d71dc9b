"""A server's store: the runtime's own tables and its handlers', migrated on first use."""

import contextlib
import itertools
import os
import threading
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import sqlalchemy as sa

from ...schema.values import fingerprint
from ..contract.tool import DeclaredTool, Idempotency
from ..support import limits
from ..support.errors import SetupError, StoreUnavailableError
from ..support.scrubbing import message_of
from ..support.sealing import sealer_for
from .answers import AnswerRow
from .attempts import new_attempt
from .connectors import connector_for
from .database import Database
from .expiry import delete_expired
from .idempotency import Key, Origin
from .jobs import JobTable
from .rate_limit import count_call
from .revisions import is_up_to_date, version_table
from .tokens import TokenRow
from .transaction import Transaction

_OWN_MIGRATIONS = Path(__file__).with_name("migrations")
_PRUNE_EVERY = 200
_READ_SECRET = "SELECT value FROM toolcast_secrets WHERE name = 'cursor'"
_MAKE_SECRET = "INSERT INTO toolcast_secrets VALUES ('cursor', :value) ON CONFLICT DO NOTHING"
_USE = "INSERT INTO toolcast_nonces VALUES (:id, :expires_at) ON CONFLICT DO NOTHING RETURNING id"
_NO_PRIVILEGE = "42501"
_NO_RIGHTS = (
    "the store cannot make its tables in the database that --db or TOOLCAST_DB names. The store is "
    "toolcast's own, so give it a database that it may write to. To serve a database that you "
    "already have, name it under `upstreams` with `database`, and use `sql` or ctx.upstreams"
)


class Store:
    """A server's database, for use outside its handlers, as in an operator's command.

        with Store(url, "notes", migrations).transaction() as db:
            db.execute("DELETE FROM notes WHERE id = :id", {"id": 7})

    `url` is whatever `--db` takes, or None for the default file. `name` is the server's name, and
    `migrations` is the handlers' folder of Alembic revisions. The first use connects and migrates.

    Its methods raise StoreUnavailableError if the database is down or locked, and SetupError if the
    store is set up wrongly or was written by a newer version.
    """

    def __init__(self, url: str | None, name: str, migrations: Path | None = None) -> None:
        self._connector = connector_for(url, name)
        is_pooled = self._connector.dialect == "postgresql"
        self._for_jobs = connector_for(url, name) if is_pooled else self._connector
        """Jobs hold their connections for long, and would leave none to renew their leases."""
        self._name = name
        self._migrations = {"toolcast": _OWN_MIGRATIONS}
        if migrations:
            self._migrations[name] = Path(migrations)
        self._migrating = threading.Lock()
        self._migrated = False
        self._counted = itertools.count()
        self.jobs = JobTable(self._transaction)

    @contextlib.contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[Database]:
        """A transaction like a handler's `ctx.db`. It commits unless the block raises."""
        with contextlib.closing(self.begin(write=write)) as transaction:
            yield transaction.database
            transaction.commit()

    def check(self) -> None:
        """Raise an error if a call could not use the store now.

        SQLite's write lock is not tried, since a healthy server often holds it.
        """
        with self._transaction(write=self._connector.dialect != "sqlite") as transaction:
            transaction.execute("SELECT 1 FROM toolcast_secrets LIMIT 1")

    def flush(self) -> None:
        """Empty SQLite's log into its file, so that what was deleted is no longer on the disk."""
        self._connector.flush()

    def close(self) -> None:
        """Close the pooled connections, and leave a SQLite file whole. An exit does this too."""
        self._connector.close()
        if self._for_jobs is not self._connector:
            self._for_jobs.close()

    def migrate(self) -> None:
        """Bring the tables up to date. After the first success, this does nothing."""
        if self._migrated:  # every use of `ctx.db` comes this way
            return
        if not self._migrating.acquire(timeout=limits.MIGRATION_WAIT_SECONDS):
            raise StoreUnavailableError("it is still being migrated")
        try:
            if not (self._migrated or self._is_up_to_date()):
                self.check_rights()
                self._upgrade()
            self._migrated = True
        except sa.exc.DBAPIError as error:
            if getattr(error.orig, "sqlstate", None) != _NO_PRIVILEGE:
                raise
            raise SetupError(f"{_NO_RIGHTS} ({message_of(error.orig)})") from None
        finally:
            self._migrating.release()

    def check_rights(self) -> None:
        """Raise a SetupError if it has no tables, and cannot make any. This changes nothing."""
        transaction = Transaction(self._connector, write=False, seconds=limits.STORE_SECONDS)
        with contextlib.closing(transaction), transaction.connection() as connection:
            if self._connector.may_make_tables(connection):
                return
            with contextlib.suppress(sa.exc.DBAPIError):
                connection.exec_driver_sql(f"SELECT 1 FROM {version_table('toolcast')}")
                return
        raise SetupError(_NO_RIGHTS)

    def _is_up_to_date(self) -> bool:
        transaction = Transaction(self._connector, write=False, seconds=limits.STORE_SECONDS)
        with contextlib.closing(transaction):
            return is_up_to_date(transaction, self._migrations)

    def _upgrade(self) -> None:
        from .migrate import upgrade  # Alembic takes longer to import than a server to start

        connector = self._connector.for_migration()
        transaction = Transaction(connector, write=True, seconds=limits.MIGRATION_SECONDS)
        with contextlib.closing(connector), contextlib.closing(transaction):
            transaction.wait = limits.MIGRATION_WAIT_SECONDS
            with transaction.connection() as connection:
                connector.before_migration(connection)
                for owner, folder in self._migrations.items():
                    if upgrade(connection, owner, folder) and folder != _OWN_MIGRATIONS:
                        connector.after_migration(connection)
            transaction.commit()

    def begin(
        self,
        *,
        write: bool,
        durable: bool = True,
        seconds: float | None = None,
        is_job: bool = False,
    ) -> Transaction:
        """A Transaction that the caller must commit and close. `transaction` is the simpler way."""
        self.migrate()
        connector = self._for_jobs if is_job else self._connector
        return Transaction(connector, write=write, durable=durable, seconds=seconds)

    @contextlib.contextmanager
    def _transaction(self, *, write: bool, durable: bool = True) -> Iterator[Transaction]:
        transaction = self.begin(write=write, durable=durable, seconds=limits.STORE_SECONDS)
        with contextlib.closing(transaction):
            yield transaction
            transaction.commit()

    @cached_property
    def secret(self) -> bytes:
        """It seals cursors and questions, and keys the hashes of secrets. Replicas share it."""
        while True:
            with self._transaction(write=False) as transaction:
                if found := transaction.execute(_READ_SECRET).scalar():
                    return bytes(found)
            with self._transaction(write=True) as transaction:
                transaction.execute(_MAKE_SECRET, {"value": os.urandom(32)})

    def key(
        self,
        tool: DeclaredTool,
        caller: str,
        key: str,
        origin: Origin,
        upstream_identity: Sequence[str],
        api_url: str | None,
    ) -> Key:
        """The idempotency key `key` of one caller and tool. This does not touch the database."""
        whose = [self._name, tool.name, caller, key]
        key_hash = fingerprint(whose)
        row_id = fingerprint([*whose, *upstream_identity]) if upstream_identity else key_hash
        return Key(
            self._transaction,
            row_id,
            key_hash,
            fingerprint(api_url.lower()) if api_url else "",
            origin,
            sealer_for(*whose),
            tool.idempotency or Idempotency(),
            tool.timeout,
            on_claim=[self._prune],
            sent_key=origin.key_to_send(row_id) if tool.action and tool.action.takes_keys else None,
            attempt=new_attempt() if tool.action and tool.action.is_one_transaction else "",
        )

    def token_row(self, first_token: str) -> TokenRow:
        """This does not touch the database."""
        return TokenRow(self._transaction, first_token)

    def answer_row(self, address: str) -> AnswerRow:
        """This does not touch the database."""
        return AnswerRow(self._transaction, address)

    def count_call(
        self, tool: DeclaredTool, caller: str, within: Transaction | None = None
    ) -> None:
        """Count a call against the tool's rate limit, in a given transaction or one of its own."""
        if within is None:
            with self._transaction(write=True, durable=False) as transaction:
                self.count_call(tool, caller, transaction)
                self._prune(transaction)
        elif tool.rate_limit:
            count_call(within, fingerprint([self._name, tool.label, caller]), tool.rate_limit)

    def use_once(self, nonce: str) -> bool:
        """Mark a nonce as used. False if it was used before."""
        # The row must outlast the state that holds the nonce, even where the clock is behind.
        values = {"id": nonce, "expires_at": time.time() + 6 * limits.QUESTION_SECONDS}
        with self._transaction(write=True) as transaction:
            self._prune(transaction)
            return bool(transaction.execute(_USE, values).all())

    def _prune(self, transaction: Transaction) -> None:
        """Now and then, delete expired rows: more of them than were added since the last time."""
        if next(self._counted) % _PRUNE_EVERY == 0:
            for table in ("toolcast_keys", "toolcast_windows", "toolcast_nonces"):
                delete_expired(transaction, table)
