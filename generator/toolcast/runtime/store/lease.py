"""What passes between a Transaction and a connector: options to begin with, and a connection."""

import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sqlalchemy as sa

from ..support.alarms import clear_alarm, set_alarm
from ..support.shares import Owner


class TransactionOptions(NamedTuple):
    write: bool
    durable: bool
    """Whether the commit waits for the disk."""
    seconds: float | None
    """How long the transaction may last. None is for an operator's commands."""
    wait: float
    """How long to wait for SQLite's write lock."""
    owner: Owner
    settings: str = ""
    """For PostgreSQL, SQL that sets up the transaction once it has begun."""


class SocketCutter:
    """Shuts down a connection's socket at a deadline.

    That wakes a thread that is blocked on it, even if the database has stopped answering.
    """

    _socket: socket.socket | None = None

    def attach(self, descriptor: int) -> None:
        """Keep a copy of the descriptor, since the driver may close its own at any time."""
        self.detach()
        self._socket = socket.socket(fileno=socket.dup(descriptor))

    def cut_after(self, seconds: float) -> None:
        if self._socket:
            set_alarm(self._cut, seconds)

    def cancel(self) -> None:
        clear_alarm(self._cut)

    def detach(self) -> None:
        if attached := self._socket:
            self._socket = None
            self.cancel()
            attached.close()

    def _cut(self) -> None:
        if self._socket:
            self._socket.shutdown(socket.SHUT_RDWR)


@dataclass(slots=True)
class Lease:
    """A connection on which a transaction has begun."""

    connection: sa.Connection
    release: Callable[[], None]
    """Gives back the write lock or connection slot, so that the next transaction can begin."""
    cutter: SocketCutter = field(default_factory=SocketCutter)


def driver_connection_of(connection: sa.Connection) -> Any:
    """The sqlite3 or psycopg connection inside one of SQLAlchemy's."""
    return connection.connection.driver_connection
