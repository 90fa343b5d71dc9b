"""Checks each message from one client, and hands a request to its method when there is room."""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from types import NoneType

from ...schema.values import cut
from ..calls.render.errors import refusal_for
from ..support import limits
from ..wire import jsonrpc, versions
from ..wire.jsonrpc import Malformed, Message, Notification, Request, RpcError
from .exchange import Exchange, Peer, Respond
from .methods import Method, Server

_TOKEN_TYPES = (str, int, float, NoneType)


class Connection:
    """The requests of one client. All of stdio is one connection; over HTTP, each POST is one.

    Only stdio can reach the limits on running and waiting calls, as a batch is smaller than both.

    Call the methods only from the event loop. A response may be sent from a worker thread, and
    `on_room` is called on the same thread each time that a running call has been answered.
    """

    def __init__(
        self, server: Server, client: Peer, on_room: Callable[[], None] = lambda: None
    ) -> None:
        self._server = server
        self._client = client
        self._on_room = on_room
        self.running: dict[Exchange, None] = {}
        """An ordered set."""
        self.waiting: deque[Exchange] = deque()
        self._waiting_bytes = 0

    @property
    def is_full(self) -> bool:
        """Whether so many calls wait for their turn that the transport should stop reading."""
        return (
            len(self.waiting) >= limits.STDIO_WAITING_CALLS
            or self._waiting_bytes >= limits.STDIO_WAITING_BYTES
        )

    def receive(self, message: Message | list[Message], respond: Respond) -> None:
        """Take in a message or a batch. `respond` is called exactly once, now or later."""
        if isinstance(message, Request):
            self._request(message, respond)
        elif isinstance(message, list):
            self._batch(message, respond)
        elif isinstance(message, Malformed):
            respond(message.error.response(message.id), message.error.code)
        elif isinstance(message, Notification):
            for exchange in self.cancelled_by(message):
                self._cancel(exchange)
            respond(None, None)
        else:
            if self._client.questions:
                self._client.questions.receive(message)
            respond(None, None)

    def start_next(self) -> bool:
        """Start the call that has waited longest. False if there is none, or no room for it."""
        if not self.waiting or len(self.running) >= limits.STDIO_CALLS_IN_FLIGHT:
            return False
        exchange = self.waiting.popleft()
        self._waiting_bytes -= exchange.request.size
        self._start(exchange)
        return True

    def cancelled_by(self, notification: Notification) -> list[Exchange]:
        """The unanswered requests that a notification asks to cancel."""
        if notification.method != "notifications/cancelled":
            return []
        wanted = notification.params.get("requestId")
        return [each for each in self._unanswered() if each.request.id == wanted]

    def cancel_all(self) -> None:
        for exchange in self._unanswered():
            self._cancel(exchange)

    def _unanswered(self) -> list[Exchange]:
        return [*self.waiting, *self.running.copy()]

    def _cancel(self, exchange: Exchange) -> None:
        if exchange in self.waiting:
            self.waiting.remove(exchange)
            self._waiting_bytes -= exchange.request.size
        exchange.cancel()

    def _request(self, request: Request, respond: Respond) -> None:
        client, server = self._client, self._server
        version, capabilities = client.version, client.capabilities
        try:
            if request.meta and versions.is_modern(request):
                version, capabilities = versions.stated_by(request)
                if version not in versions.MODERN_VERSIONS:
                    raise versions.unsupported(version)
            method = self._method(request, version)
        except RpcError as error:
            return respond(error.response(request.id), error.code)
        exchange = Exchange(
            request, client, version, capabilities, server.dispatcher, server.meta, respond
        )
        if not method.runs_handler:
            self._invoke(exchange)
        elif self.waiting or len(self.running) >= limits.STDIO_CALLS_IN_FLIGHT:
            self.waiting.append(exchange)
            self._waiting_bytes += request.size
        else:
            self._start(exchange)

    def _method(self, request: Request, version: str) -> Method:
        """The method for a request. Raises an RpcError if it is unknown or its params are wrong."""
        method = self._server.methods.get(request.method)
        if method is None or version not in method.versions:
            raise RpcError(jsonrpc.METHOD_NOT_FOUND, "Method not found", cut(request.method, 200))
        for name, types in method.params.items():
            if not isinstance(request.params.get(name), types):
                raise _invalid_param(name)
        if request.meta and not isinstance(request.meta.get("progressToken"), _TOKEN_TYPES):
            raise _invalid_param("_meta.progressToken")
        return method

    def _start(self, exchange: Exchange) -> None:
        self.running[exchange] = None
        exchange.on_end = self._ended
        self._invoke(exchange)

    def _ended(self, exchange: Exchange) -> None:
        del self.running[exchange]
        self._on_room()

    def _invoke(self, exchange: Exchange) -> None:
        try:
            self._server.methods[exchange.request.method].handle(exchange)
        except RpcError as error:
            exchange.fail(error)
        except Exception as error:
            exchange.fail(RpcError(jsonrpc.INTERNAL_ERROR, str(refusal_for(None, error))))

    def _batch(self, messages: list[Message], respond: Respond) -> None:
        if self._client.version != versions.BATCH_VERSION:
            problem = f"Only protocol version {versions.BATCH_VERSION} has batches."
            return self.receive(jsonrpc.invalid(None, problem), respond)
        responses: dict[int, bytes | None] = {}
        collecting = threading.Lock()

        def collect(index: int, response: bytes | None, error_code: int | None) -> None:
            with collecting:
                responses[index] = response
                is_last = len(responses) == len(messages)
            if is_last:
                joined = b",".join(filter(None, map(responses.get, range(len(messages)))))
                respond(b"[%b]" % joined if joined else None, None)

        for index, message in enumerate(messages):
            if isinstance(message, Request) and (
                message.method == "initialize" or versions.is_modern(message)
            ):
                message = jsonrpc.invalid(message.id, "This request cannot be part of a batch.")
            self.receive(message, partial(collect, index))


def _invalid_param(name: str) -> RpcError:
    return RpcError(jsonrpc.INVALID_PARAMS, f"params.{name} is missing or of the wrong type.")
