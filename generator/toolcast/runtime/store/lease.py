"""What a transaction asks of a database, and what it is given."""

import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sqlalchemy as sa

from ..alarms import clear_alarm, set_alarm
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


class Line:
    """A connection's socket. Cutting it fails whatever waits, even on a database that is silent."""

    _socket: socket.socket | None = None

    def attach(self, number: int) -> None:
        """It takes a copy that is ours to close, so the number cannot come to mean another one."""
        self.detach()
        self._socket = socket.socket(fileno=socket.dup(number))

    def cut_after(self, seconds: float) -> None:
        if self._socket:
            set_alarm(self._cut, seconds)

    def spare(self) -> None:
        clear_alarm(self._cut)

    def detach(self) -> None:
        if attached := self._socket:
            self._socket = None
            self.spare()
            attached.close()

    def _cut(self) -> None:
        if self._socket:
            self._socket.shutdown(socket.SHUT_RDWR)


@dataclass(slots=True)
class Lease:
    """A connection on which a transaction has begun."""

    connection: sa.Connection
    release: Callable[[], None] = lambda: None
    """Lets the next transaction have its turn."""
    line: Line = field(default_factory=Line)


def driver(connection: sa.Connection) -> Any:
    return connection.connection.driver_connection
