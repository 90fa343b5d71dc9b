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
from .asgi import CONNECTION, AnyConnection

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

    def __call__(self, **options: Any) -> "_Connection":
        return _Connection(self, **options)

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


class _Connection(AutoHTTPProtocol, AnyConnection):  # type: ignore[misc, valid-type]
    """uvicorn's protocol, made to track whether it is busy, and to limit the size of a head.

    uvicorn has that limit unless it uses `httptools`. Only then are the `on_` methods called.
    """

    def __init__(self, owner: Connections, app_state: dict[str, Any], **options: Any) -> None:
        super().__init__(app_state={**app_state, CONNECTION: self}, **options)
        self._owner = owner
        self._requests = self._head_bytes = 0

    def count_requests(self, change: int) -> None:
        self._requests += change
        self._owner.update(self, waits=not self._requests or self.flow.write_paused)

    def has_whole_body(self) -> bool:
        return not self.cycle.more_body

    def hold_next_write(self) -> None:
        self.transport.holds_next = True

    def connection_made(self, transport: asyncio.Transport) -> None:
        super().connection_made(_JoiningTransport(transport))
        self._owner.add(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._owner.remove(self)
        super().connection_lost(error)

    def pause_writing(self) -> None:
        super().pause_writing()
        self.count_requests(0)

    def resume_writing(self) -> None:
        super().resume_writing()
        self.count_requests(0)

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


class _JoiningTransport:
    """A transport that can hold back one write, and send it together with the next."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self.is_closing = transport, transport.is_closing
        self._held, self.holds_next = b"", False

    def write(self, data: bytes) -> None:
        if self.holds_next:
            self._held, self.holds_next = data, False
        else:
            data, self._held = self._held + data, b""
            self._transport.write(data)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)
