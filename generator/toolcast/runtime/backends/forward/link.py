"""One connection to another server, on which many requests wait for their responses at once."""

from __future__ import annotations

import asyncio
import itertools
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import jsonrpc_message_adapter
from pydantic import ValidationError

from ....schema.values import JsonObject, dumps, loads, mapping
from ...handlers.invocation import Caller
from ...support import limits
from ..http.credential import Credential
from . import guard
from .failures import LostError

if TYPE_CHECKING:
    from contextlib import AbstractAsyncContextManager

_WEIGHT_OF_NONSENSE = 10
_KEPT_DIGITS = re.compile(rb'\{"%b":"([0-9.eE+-]+)"\}' % guard.DIGITS_KEY.encode())


def with_digits_restored(data: bytes) -> Any:
    """Undoes `guard.with_digits_kept`. Raises ValueError for NaN, which the SDK lets through."""
    return loads(_KEPT_DIGITS.sub(rb"\1", data) if b"toolcast/" in data else data)


class Sender(Protocol):
    """The person behind a request, as far as the other server may reach them. See `relaying.py`."""

    caller: Caller
    is_one_person: bool
    """False for an anonymous caller over HTTP, who may be anyone."""
    credential: Credential | None
    wants_progress: bool
    can_ask: bool
    questions: list[asyncio.Task[None]]
    """Those that the server has sent as requests of its own. They end with the call."""

    def report(self, progress: JsonObject) -> None: ...
    async def ask(self, question: JsonObject) -> JsonObject | None: ...


@dataclass(eq=False)
class Request:
    """A request of ours, until its response comes."""

    id: int
    response: asyncio.Future[JsonObject]
    sender: Sender | None = None
    is_sent: bool = False
    """Whether the other server may have it."""
    is_too_large: bool = False
    has_session: bool = False
    status: int | None = None
    """Over HTTP, the status of its POST. `headers` are those of that answer."""
    headers: Mapping[str, str] = field(default_factory=dict)


class Transport(Protocol):
    def open(self, link: Link) -> AbstractAsyncContextManager[tuple[Any, Any]]:
        """Gives the SDK's streams to read from and to write to."""

    def headers(self, request: Request | None) -> dict[str, str]:
        """What a message carries beside MCP's own headers."""

    def notice(self, link: Link, message: JsonObject) -> None:
        """Is shown each notification."""

    @property
    def last_words(self) -> str:
        """For the operator: what the server has said outside the protocol."""


class Link:
    """`on_message` gets the server's own requests and notifications. It must not wait."""

    CLOSED = "it was closed"
    """Its `end`, if that was our own doing."""

    def __init__(self, transport: Transport, on_message: Callable[[JsonObject], None]) -> None:
        self.transport, self._on_message = transport, on_message
        self.waiting: dict[int, Request] = {}
        self.end: str | None = None
        """Why it has closed, for the operator. None while it is open."""
        self._ids = itertools.count(1)
        self._outbox: asyncio.Queue[tuple[SessionMessage, Request | None]] = asyncio.Queue()
        self._closing = asyncio.Event()
        self.task = asyncio.create_task(self._run())
        """It ends once the server's process, or its session, is gone."""

    def new_request(self, sender: Sender | None = None) -> Request:
        return Request(next(self._ids), asyncio.get_running_loop().create_future(), sender)

    def send(
        self, message: JsonObject, headers: dict[str, str], request: Request | None = None
    ) -> None:
        """With `request`, call `forget` once nobody waits for its response."""
        if request is None and (self.end or self._outbox.qsize() >= limits.FORWARD_UNSENT):
            return
        if self.end:
            raise LostError(self.end)
        parsed = jsonrpc_message_adapter.validate_python({"jsonrpc": "2.0", **message})
        metadata = ClientMessageMetadata(headers=headers | self.transport.headers(request))
        if request:
            self.waiting[request.id] = request
        self._outbox.put_nowait((SessionMessage(parsed, metadata), request))

    def forget(self, request: Request) -> None:
        """If it has not been sent yet, it never is."""
        self.waiting.pop(request.id, None)
        if not request.response.cancel() and not request.response.cancelled():
            request.response.exception()  # or asyncio would log one that came too late to be seen

    def close(self, why: str = CLOSED) -> None:
        self.end = self.end or why
        self._closing.set()
        for request in list(self.waiting.values()):
            self._fail(request, self.end)

    async def _run(self) -> None:
        """One task opens and closes the transport, as its task group needs."""
        try:
            async with self.transport.open(self) as (incoming, outgoing):
                jobs = [self._read(incoming), self._write(outgoing), self._closing.wait()]
                tasks = [asyncio.ensure_future(job) for job in jobs]
                try:
                    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                    self.close("it closed the connection")
                finally:
                    for task in tasks:
                        task.cancel()
                    await asyncio.gather(*tasks, return_exceptions=True)
        except Exception as error:
            self.close(f"{type(error).__name__}: {error}")
        finally:
            self.close()

    async def _write(self, outgoing: Any) -> None:
        while True:
            message, request = await self._outbox.get()
            if request and request.id not in self.waiting:
                continue
            if request:
                request.is_sent = True
            await outgoing.send(message)

    async def _read(self, incoming: Any) -> None:
        """A server that floods us is made to wait, so that it cannot take our time from others."""
        paid_until = 0.0
        async for received in incoming:
            if weight := self._take(received):
                now = time.monotonic()
                paid_until = max(paid_until, now - 1) + weight / limits.FORWARD_MESSAGES_A_SECOND
                if paid_until > now:
                    await asyncio.sleep(paid_until - now)

    def _take(self, received: SessionMessage | Exception) -> int:
        """How many small messages it weighs. One that ends a request of ours weighs nothing."""
        if isinstance(received, Exception):
            details = received.errors() if isinstance(received, ValidationError) else []
            whole = (mapping(each["input"]) for each in details if each["type"] == "missing")
            return self._refuse(next(whole, {}))
        given = received.message.model_dump(by_alias=True, exclude_unset=True)
        try:
            data = dumps(given)
            message = with_digits_restored(data)
        except ValueError:
            return self._refuse(given)
        if "method" in message:
            self.transport.notice(self, message)
            self._on_message(message)
        elif request := self._request_of(message):
            cause = getattr(received.metadata, "cause", None)
            is_refused = (request.status or 200) >= 300
            if getattr(received.metadata, "error_type", None) and not is_refused:
                self._fail(request, f"{message['error']['message']} {cause or ''}".strip())
            else:
                del self.waiting[request.id]
                request.response.set_result(message)
            return 0
        return 1 + len(data) // 1024

    def _refuse(self, nonsense: JsonObject) -> int:
        if request := self._request_of(nonsense):
            self._fail(request, "its answer is not valid", is_nonsense=True)
        return 0 if request else _WEIGHT_OF_NONSENSE

    def _request_of(self, response: JsonObject) -> Request | None:
        id = response.get("id")
        request = self.waiting.get(id) if type(id) is int and "method" not in response else None
        return request if request and not request.response.done() else None

    def _fail(self, request: Request, why: str, *, is_nonsense: bool = False) -> None:
        del self.waiting[request.id]
        if not request.response.done():
            how: Any = "nonsense" if is_nonsense else "large" if request.is_too_large else None
            request.response.set_exception(LostError(why, how=how))
