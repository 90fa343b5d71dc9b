"""MCP over stdio: one message a line, and a client that runs far ahead is made to wait."""

import asyncio
import contextlib
import contextvars
from collections import deque

from ..handlers.invocation import Caller
from ..protocol.connection import Connection
from ..protocol.exchange import Peer
from ..protocol.methods import Server
from ..protocol.questions import Questions
from ..support import limits
from ..support.process import stopping_with
from ..support.workers import run_until
from ..wire.jsonrpc import REQUEST_CANCELLED, oversize_message, read_message
from ..wire.versions import HANDSHAKE_VERSIONS
from .pipes import Lines, Oversize, Reader, Writer


class StdioServer:
    """The event loop reads. Whichever thread finishes a call writes its response."""

    def __init__(self, server: Server, credential: Caller | str, stdin: int, stdout: int) -> None:
        # The client starts out with a version, so that a request needs no handshake before it.
        self._questions = Questions(self._send)
        client = Peer(credential, HANDSHAKE_VERSIONS[-1], self._notify, self._questions)
        self._client, self._dispatcher = client, server.dispatcher
        self._connection = Connection(server, client, self._on_room)
        self._reader = Reader(stdin, self._receive)
        self._loop = self._reader.loop
        self._writer = Writer(stdout, self._advance_soon)
        self._lines = Lines()
        self._unread: deque[bytes | Oversize] = deque()
        self._context = contextvars.copy_context()
        """Queued calls start in this context, so that they inherit nothing from an earlier call."""
        self._is_closing = False
        self._will_advance = False
        self._stopped: asyncio.Future[None] = self._loop.create_future()

    def run(self) -> None:
        """Serve until stdin closes or a signal comes, and then until every response is out."""
        dispatcher = self._dispatcher
        if not dispatcher.is_open:
            self._loop.run_until_complete(dispatcher.open())
        if isinstance(self._client.credential, str) and not dispatcher.app.verifier:
            self._client.credential = dispatcher.local
        with (
            contextlib.closing(self._writer),
            stopping_with(self._on_signal),
        ):
            self._advance_soon()
            run_until(self._stopped, dispatcher.shut_down)

    def _stop(self) -> None:
        if not self._stopped.done():
            self._stopped.set_result(None)

    def _on_signal(self) -> None:
        self._loop.call_soon_threadsafe(self._shut_down, context=self._context)

    def _shut_down(self) -> None:
        self._is_closing = True
        self._loop.call_later(limits.SHUTDOWN_SECONDS, self._stop)
        self._advance()

    def _receive(self, chunk: bytes) -> None:
        self._is_closing |= not chunk
        self._unread.extend(self._lines.feed(chunk or b"\n"))
        self._advance()

    def _on_room(self) -> None:
        if self._connection.waiting or self._is_closing or self._writer.broken:
            self._advance_soon()

    def _advance_soon(self) -> None:
        """Any thread may call this."""
        if not self._will_advance:
            self._will_advance = True
            self._loop.call_soon_threadsafe(self._advance, context=self._context)

    def _advance(self) -> None:
        """Start as many requests as there is room for. This runs on new input or new room."""
        self._will_advance = False
        connection, writer, unread = self._connection, self._writer, self._unread
        while writer.unsent < limits.STDIO_UNSENT_BYTES:
            if connection.waiting and connection.start_next():
                continue
            if not unread or (connection.waiting and connection.is_full):
                break
            line = unread.popleft()
            if isinstance(line, Oversize):
                connection.receive(oversize_message(line.head, line.tail), self._respond)
            elif line and not line.isspace():
                connection.receive(read_message(line), self._respond)
        is_done = self._is_closing or writer.broken
        self._reader.want(not (is_done or unread))
        if is_done and not unread:
            self._questions.end()
            self._dispatcher.app.stop_waiting()
            if not (connection.waiting or connection.running or writer.unsent):
                self._stop()

    def _respond(self, response: bytes | None, error_code: int | None) -> None:
        if response and error_code != REQUEST_CANCELLED:
            self._writer.write(response + b"\n")

    def _notify(self, message: bytes) -> None:
        if self._writer.unsent < limits.STDIO_UNSENT_BYTES:
            self._send(message)

    def _send(self, message: bytes) -> None:
        self._writer.write(message + b"\n")
