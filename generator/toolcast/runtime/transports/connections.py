"""Clients' connections: how many there may be, and how long the server waits for each client.

A connection is busy while a known caller's request is being served on it. At all other times it
waits for its client: to send a request, to show a good token, or to read the response. Such a
connection is dropped at its deadline, or sooner if a new one needs its place.
"""

import asyncio
import sys
import time
from typing import Any

from uvicorn.protocols.http.auto import AutoHTTPProtocol

from .. import limits
from .asgi import CONNECTION

_SWEEP_SECONDS = 1


def most_connections() -> int:
    if sys.platform == "win32":
        return limits.CONNECTIONS
    import resource

    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if files == resource.RLIM_INFINITY:
        return limits.CONNECTIONS
    return min(limits.CONNECTIONS, max(files - limits.OTHER_OPEN_FILES, files // 2))


class Connections:
    """uvicorn calls this for the protocol of each connection."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._open: set[_Connection] = set()
        # Each is in the order of its deadlines.
        self._new: dict[_Connection, float] = {}
        self._used: dict[_Connection, float] = {}
        self._sweep()

    def __call__(self, *, app_state: dict[str, Any], **options: Any) -> asyncio.Protocol:
        connection = _Connection(self)
        state = {**app_state, CONNECTION: connection}
        connection.http = _Http(app_state=state, **options)
        return connection

    def add(self, connection: "_Connection") -> None:
        self._open.add(connection)
        self._new[connection] = time.monotonic() + limits.CLIENT_WAIT_SECONDS
        if len(self._open) > self._most:  # a flood of either kind pushes out its own kind
            crowd = self._new if len(self._new) > len(self._used) else self._used
            self._drop(next(iter(crowd)))

    def update(self, connection: "_Connection", *, waits: bool) -> None:
        self._new.pop(connection, None)
        self._used.pop(connection, None)
        if waits and connection in self._open:
            self._used[connection] = time.monotonic() + limits.CLIENT_WAIT_SECONDS

    def remove(self, connection: "_Connection") -> None:
        self._open.discard(connection)
        self.update(connection, waits=False)

    def _drop(self, connection: "_Connection") -> None:
        self.remove(connection)
        connection.transport.abort()

    def _sweep(self) -> None:
        now = time.monotonic()
        for connection, deadline in [*self._new.items(), *self._used.items()]:
            if deadline <= now:
                self._drop(connection)
        asyncio.get_running_loop().call_later(_SWEEP_SECONDS, self._sweep)


class _Http(AutoHTTPProtocol):  # type: ignore[misc, valid-type]
    """With `httptools`, which alone calls these two hooks, a head would have no limit."""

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
    """It passes every event on to uvicorn's own protocol."""

    http: asyncio.Protocol
    transport: asyncio.Transport

    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._requests = 0
        self._is_unread = False

    def serving(self, more: int) -> None:
        """So many more requests are being served. Any call restarts the client's time."""
        self._requests += more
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
        self.serving(0)
        self.http.pause_writing()

    def resume_writing(self) -> None:
        self._is_unread = False
        self.serving(0)
        self.http.resume_writing()
