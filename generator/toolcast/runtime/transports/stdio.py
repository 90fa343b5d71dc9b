"""MCP over stdio: every request is answered, and a client that runs ahead is made to wait."""

import asyncio
import signal
import threading
from collections import deque

from mcp_types.version import LATEST_HANDSHAKE_VERSION

from ...schema.values import JsonObject, dumps
from .. import limits
from ..context import Caller
from ..dispatch import Dispatcher
from ..workers import run_until
from .jsonrpc import MalformedError, Request, read_request, too_large
from .pipes import Lines, Oversize, Reader, Writer
from .protocol import Protocol, is_modern, modern_version


class StdioServer:
    def __init__(
        self, dispatcher: Dispatcher, credential: Caller | str, stdin: int, stdout: int
    ) -> None:
        self._protocol = Protocol(dispatcher)
        self._credential = credential
        self._stdin = stdin
        self._writer = Writer(stdout, self._advance)
        self._lines = Lines()
        self._unread: deque[bytes | Oversize] = deque()
        self._waiting: deque[Request] = deque()
        self._running: dict[asyncio.Task[None], Request] = {}
        self._version = LATEST_HANDSHAKE_VERSION
        self._closing = False
        self._thread = threading.get_ident()
        self._loop = asyncio.new_event_loop()
        self._stopped: asyncio.Future[None] = self._loop.create_future()

    def run(self) -> None:
        """Serve until stdin closes or a signal comes, and then until every reply is out."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._loop.call_soon_threadsafe(self._shut_down))
        self._loop.call_soon(self._start)
        run_until(self._stopped)

    def _stop(self) -> None:
        if not self._stopped.done():
            self._stopped.set_result(None)

    def _start(self) -> None:
        self._reader = Reader(self._stdin, self._receive)
        self._advance()

    def _shut_down(self) -> None:
        self._closing = True
        self._loop.call_later(limits.SHUTDOWN_SECONDS, self._stop)
        self._advance()

    def _receive(self, chunk: bytes) -> None:
        self._closing |= not chunk
        self._unread.extend(self._lines.feed(chunk or b"\n"))
        self._advance()

    def _advance(self) -> None:
        """Take on as much as there is room for. Called whenever input or room appears."""
        writer = self._writer
        while writer.unsent < limits.STDIO_UNSENT_BYTES:
            if self._waiting and len(self._running) < limits.STDIO_CALLS_IN_FLIGHT:
                request = self._waiting.popleft()
                self._running[self._loop.create_task(self._answer(request))] = request
            elif self._unread and not self._waiting:
                self._take(self._unread.popleft())
            else:
                break
        backlog = bool(self._unread or self._waiting)
        done = self._closing or writer.broken
        self._reader.want(not (done or backlog))
        if done and not (backlog or self._running or writer.unsent):
            self._stop()

    def _take(self, line: bytes | Oversize) -> None:
        if isinstance(line, Oversize):
            return self._send(too_large(line.head, line.tail))
        try:
            request = read_request(line) if line and not line.isspace() else None
        except MalformedError as error:
            return self._send(error.response)
        if request and request.id is not None:
            self._waiting.append(request)
        elif request and request.method == "notifications/cancelled":
            wanted = (request.params or {}).get("requestId")
            for task in [task for task, running in self._running.items() if running.id == wanted]:
                task.add_done_callback(self._finished)  # it may never get to start
                task.cancel()

    async def _answer(self, request: Request) -> None:
        try:
            version = modern_version(request) if is_modern(request) else self._version
            if not isinstance(version, str):
                return self._send(version)
            response = await self._protocol.answer(request, version, self._credential, self._notify)
            if request.method == "initialize" and "result" in response:
                self._version = response["result"]["protocolVersion"]
            self._send(response)
        finally:
            self._finished(asyncio.current_task(self._loop))

    def _finished(self, task: asyncio.Task[None] | None) -> None:
        if task and self._running.pop(task, None):
            self._advance()

    def _notify(self, message: JsonObject) -> None:
        if threading.get_ident() != self._thread:
            self._loop.call_soon_threadsafe(self._notify, message)
        elif self._writer.unsent < limits.STDIO_UNSENT_BYTES:  # progress can be dropped
            self._send(message)

    def _send(self, message: JsonObject) -> None:
        self._writer.write(dumps(message) + b"\n")
