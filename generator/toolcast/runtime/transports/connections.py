"""Limits how many HTTP connections are open, and how long the server waits for each client.

A connection is busy while a known caller's request is being served on it. At all other times it
waits for its client: to send a request, to show a good token, or to read the response. Such a
connection is dropped at its deadline, or sooner if a new one needs its place.
"""

import asyncio
import sys
import time
from typing import Any

from uvicorn.protocols.http.auto import AutoHTTPProtocol

from ..support import limits
from .asgi import CONNECTION

_SWEEP_SECONDS = 1


def most_connections() -> int:
    """The limit on connections, lowered if the process may not open that many files."""
    if sys.platform == "win32":
        return limits.CONNECTIONS
    import resource

    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if files == resource.RLIM_INFINITY:
        return limits.CONNECTIONS
    return min(limits.CONNECTIONS, max(files - limits.OTHER_OPEN_FILES, files // 2))


class Connections:
    """All open connections. uvicorn calls this object to make the protocol for a new one."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._open: set[_Connection] = set()
        # The deadlines of the connections that wait for their client, earliest first. Those that
        # have not yet made a request are kept apart from those that have.
        self._waiting_new: dict[_Connection, float] = {}
        self._waiting_used: dict[_Connection, float] = {}
        self._sweep()

    def __call__(self, *, app_state: dict[str, Any], **options: Any) -> asyncio.Protocol:
        connection = _Connection(self)
        state = {**app_state, CONNECTION: connection}
        connection.http = _HttpWithHeadLimit(app_state=state, **options)
        return connection

    def add(self, connection: "_Connection") -> None:
        self._open.add(connection)
        self._waiting_new[connection] = time.monotonic() + limits.CLIENT_WAIT_SECONDS
        if len(self._open) > self._most:
            # Drop the oldest of the larger group, so that a flood of one kind spares the other.
            larger = max(self._waiting_used, self._waiting_new, key=len)
            self._drop(next(iter(larger)))

    def update(self, connection: "_Connection", *, waits: bool) -> None:
        """Give a connection a new deadline if it waits for its client, or else none."""
        self._waiting_new.pop(connection, None)
        self._waiting_used.pop(connection, None)
        if waits and connection in self._open:
            self._waiting_used[connection] = time.monotonic() + limits.CLIENT_WAIT_SECONDS

    def remove(self, connection: "_Connection") -> None:
        self._open.discard(connection)
        self.update(connection, waits=False)

    def _drop(self, connection: "_Connection") -> None:
        self.remove(connection)
        connection.transport.abort()

    def _sweep(self) -> None:
        now = time.monotonic()
        for connection, deadline in [*self._waiting_new.items(), *self._waiting_used.items()]:
            if deadline <= now:
                self._drop(connection)
        asyncio.get_running_loop().call_later(_SWEEP_SECONDS, self._sweep)


class _HttpWithHeadLimit(AutoHTTPProtocol):  # type: ignore[misc, valid-type]
    """Limits the size of a request's head, which uvicorn does not do if it uses `httptools`.

    The two `on_` methods are called only with `httptools`.
    """

    _head_bytes = 0

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > limits.HEAD_BYTES and hasattr(AutoHTTPProtocol, "on_body"):
            self.transport.abort()


class _Connection(asyncio.Protocol):
    """Tracks whether a connection is busy, and passes every event on to uvicorn's protocol."""

    http: asyncio.Protocol
    transport: asyncio.Transport

    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._requests = 0
        self._is_unread = False

    def count_requests(self, change: int) -> None:
        """Change the number of requests being served. Even 0 restarts the client's time."""
        self._requests += change
        self._connections.update(self, waits=self._is_unread or not self._requests)

    def connection_made(self, transport: Any) -> None:
        self.transport = transport
        self.http.connection_made(transport)
        self._connections.add(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._connections.remove(self)
        self.http.connection_lost(error)

    def data_received(self, data: bytes) -> None:
        self.http.data_received(data)

    def eof_received(self) -> bool | None:
        return self.http.eof_received()

    def pause_writing(self) -> None:
        self._is_unread = True
        self.count_requests(0)
        self.http.pause_writing()

    def resume_writing(self) -> None:
        self._is_unread = False
        self.count_requests(0)
        self.http.resume_writing()
