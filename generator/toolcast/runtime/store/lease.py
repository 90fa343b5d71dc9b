"""What a transaction asks of a database, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from ..shares import Owner


class Terms(NamedTuple):
    write: bool
    durable: bool
    """Whether the commit waits for the disk."""
    seconds: float | None
    """How long the transaction may last. None is for an operator's commands."""
    wait: float
    """How long to wait for SQLite's write lock."""
    owner: Owner


@dataclass(slots=True)
class Lease:
    """A connection on which a transaction has begun."""

    connection: sa.Connection
    release: Callable[[], None] = lambda: None
    """Lets the next transaction have its turn."""
    cut: Callable[[], None] = lambda: None
    """Fails whatever waits for the database, even if that has gone silent. For any thread."""


def driver(connection: sa.Connection) -> Any:
    return connection.connection.driver_connection
