"""A server's store: the runtime's own tables and its handlers', migrated on first use."""

import contextlib
import itertools
import os
import threading
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from ...schema.values import fingerprint
from ..context import Database
from ..contract import Idempotency, Traits
from .backends import backend_for
from .idempotency import Key
from .rate_limit import count_call
from .transaction import Transaction

_MIGRATION_WAIT_SECONDS = 60
_PRUNE_EVERY = 200
_PRUNE_ROWS = 1000


class Store:
    """`migrations` is the handlers' folder of Alembic revisions. Nothing connects until needed."""

    def __init__(self, url: str | None, name: str, migrations: Path | None = None) -> None:
        self._backend = backend_for(url, name)
        self._name = name
        self._migrations = migrations
        self._migrating = threading.Lock()
        self._migrated = False
        self._counted = itertools.count()

    @contextlib.contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[Database]:
        """For an operator's commands: what `ctx.db` is to a handler, committed on leaving."""
        with self._transaction(write=write) as transaction:
            yield transaction.database

    def close(self) -> None:
        self._backend.close()

    def migrate(self) -> None:
        if self._migrated:  # every use of `ctx.db` comes this way
            return
        with self._migrating:
            if self._migrated:
                return
            from .migrate import upgrade

            with (
                contextlib.closing(self._backend.for_migration()) as backend,
                contextlib.closing(Transaction(backend, write=True)) as transaction,
            ):
                transaction.wait = _MIGRATION_WAIT_SECONDS
                with transaction.connection() as connection:
                    backend.before_migration(connection)
                    upgrade(connection, "toolcast", Path(__file__).with_name("migrations"))
                    if self._migrations and upgrade(connection, self._name, Path(self._migrations)):
                        backend.after_migration(connection)
                transaction.commit()
            self._migrated = True

    def begin(self, *, write: bool, durable: bool = True) -> Transaction:
        self.migrate()
        return Transaction(self._backend, write=write, durable=durable)

    @contextlib.contextmanager
    def _transaction(self, *, write: bool, durable: bool = True) -> Iterator[Transaction]:
        with contextlib.closing(self.begin(write=write, durable=durable)) as transaction:
            yield transaction
            transaction.commit()

    @cached_property
    def cursor_secret(self) -> bytes:
        with self._transaction(write=True) as transaction:
            transaction.execute(
                "INSERT INTO toolcast_secrets VALUES ('cursor', :value) ON CONFLICT DO NOTHING",
                {"value": os.urandom(32)},
            )
            found = transaction.execute("SELECT value FROM toolcast_secrets WHERE name = 'cursor'")
            return bytes(found.scalar_one())

    def key(self, tool: Traits, caller: str, key: str, arguments: str) -> Key:
        return Key(
            self._transaction,
            fingerprint([self._name, tool.name, caller, key]),
            arguments,
            tool.idempotency or Idempotency(),
            tool.timeout,
            lambda transaction: self._count(transaction, tool, caller),
            claims_first=bool(self._backend.row_lock),
        )

    def count_call(self, tool: Traits, caller: str) -> None:
        with self._transaction(write=True, durable=False) as transaction:
            self._count(transaction, tool, caller)

    def _count(self, transaction: Transaction, tool: Traits, caller: str) -> None:
        if tool.rate_limit:
            count_call(transaction, fingerprint([self._name, tool.name, caller]), tool.rate_limit)
        # Pruning rides on the calls that add rows, and removes more than they can add.
        if next(self._counted) % _PRUNE_EVERY == 0:
            for table in ("toolcast_keys", "toolcast_windows"):
                transaction.execute(
                    f"DELETE FROM {table} WHERE id IN (SELECT id FROM {table} "
                    f"WHERE expires_at < :now LIMIT {_PRUNE_ROWS}{transaction.row_lock})",
                    {"now": time.time()},
                )
