"""Stateless Streamable HTTP, for both protocol eras: one POST, one response."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Mapping
from functools import cache, lru_cache

from starlette.requests import ClientDisconnect
from starlette.responses import Response, StreamingResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ...schema.values import mapping
from ..calls.dispatch import unwrapped
from ..calls.render.errors import error_reply, refusal_for
from ..contract.tool import Tool
from ..protocol import hosts
from ..protocol.connection import Connection
from ..protocol.exchange import Peer
from ..protocol.methods import METHODS, Server
from ..support.errors import SetupError, StoreUnavailableError
from ..support.workers import on_this_loop
from ..wire import jsonrpc
from ..wire.headers import VERSION_HEADER, Mirrored, check_headers, mirrored_arguments
from ..wire.jsonrpc import Malformed, Message, Notification, Request, RpcError
from ..wire.versions import ALL_VERSIONS, HANDSHAKE_VERSIONS, is_modern, unsupported
from .asgi import HttpRequest, JsonResponse
from .narrowing import Views
from .rest import rest_response
from .sessions import Sessions

_VERSION_WITHOUT_HEADER = "2025-03-26"
_WATCH_AFTER_SECONDS = 0.05
_KEEP_ALIVE_SECONDS = 15
_QUEUED_NOTIFICATIONS = 1000

_PendingResponse = asyncio.Future[tuple[bytes | None, int | None]]
"""The response, if the message needs one, and its JSON-RPC error code, if it is an error."""
_Outbox = asyncio.Queue[bytes | None]
"""The notifications that wait to be sent. None follows the last one."""


class McpEndpoint:
    """Answers `POST /mcp`, with JSON or, for progress and questions, with an event stream."""

    def __init__(self, server: Server) -> None:
        tools = server.dispatcher.contract.by_name
        self._server = server
        self._sessions = Sessions(server.dispatcher.app)
        self._views = Views(server.dispatcher.catalogue)
        self._mirrored = cache(lambda name: mirrored_arguments(tools[name].input.schema))
        self._tokens: dict[Connection, str] = {}
        """The bearer token of each POST that a `notifications/cancelled` may be meant for."""

    async def __call__(self, http: HttpRequest) -> ASGIApp:
        try:
            return await self._respond_to(http)
        except (StoreUnavailableError, SetupError) as error:  # a session needs the store
            contract = self._server.dispatcher.contract
            return rest_response(contract, error_reply(contract, "", refusal_for(None, error)))

    async def _respond_to(self, http: HttpRequest) -> ASGIApp:
        headers = http.headers
        if not headers.get("content-type", "").lower().startswith("application/json"):
            return Response("Content-Type must be application/json.", 415)
        takes_json, takes_events = _accepted(headers.get("accept"))
        if not takes_json:
            return Response("Accept must allow application/json.", 406)

        message = jsonrpc.read_message(http.body)
        client = Peer(http.caller, headers.get(VERSION_HEADER, _VERSION_WITHOUT_HEADER))
        client.headers = http.headers_without_credentials
        if query := http.scope["query_string"]:
            try:
                client.catalogue = await self._views.for_query(query)
            except ValueError as error:
                request_id = message.id if isinstance(message, Request) else None
                refusal = RpcError(jsonrpc.INVALID_REQUEST, str(error))
                return JsonResponse(refusal.response(request_id), 400)
        if session_id := headers.get(hosts.SESSION_HEADER):
            client.host = hosts.host_named(session_id)
        says_modern = isinstance(message, Request) and is_modern(message)
        modern = says_modern or client.version not in HANDSHAKE_VERSIONS
        if client.version not in ALL_VERSIONS and not says_modern:
            request_id = message.id if isinstance(message, Request | Malformed) else None
            message = Malformed(request_id, unsupported(client.version))
        elif modern and isinstance(message, Request):
            try:
                check_headers(message, headers, self._mirrored_by(message, headers))
            except RpcError as error:
                message = Malformed(message.id, error)
        if self._server.dispatcher.app.jwt and isinstance(message, Request):
            # Not for a batch: a client repeats it after a 403, and a part of it may have run.
            client.on_missing_scopes = http.needed_scopes.extend
        outbox = _open_outbox(client) if takes_events and _wants_progress(message) else None
        if session_id and isinstance(message, jsonrpc.Response):
            await self._sessions.deliver(session_id, http.caller, message)
        elif session_id and takes_events and not modern and self._may_ask(message):
            client.capabilities = await self._sessions.capabilities(session_id)
        if session_id and client.capabilities:
            outbox = outbox or _Outbox()
            client.questions = self._sessions.questions(session_id, http.caller, outbox.put_nowait)
        connection, pending = self._receive(http, client, message, modern)
        if client.questions:
            await asyncio.sleep(0)  # such a call starts in a task, and its scopes decide the status
        if http.needed_scopes:
            response, _ = await pending
            return Response(response, 403, http.missing_scope_headers(), "application/json")
        if outbox is not None:
            end_questions = client.questions.end if client.questions else None
            return _EventStream(outbox, pending, connection.cancel_all if modern else end_questions)
        try:
            if not pending.done():
                await asyncio.sleep(0)  # most calls are over by then, and need no watching
            if modern and not pending.done():  # hanging up is how a modern client cancels
                await _unless_disconnected(http.receive, pending)
            response, error_code = await pending
        except BaseException:
            connection.cancel_all()
            raise
        if response is None:
            return Response(status_code=202)
        if error_code and not isinstance(message, Request):
            return JsonResponse(response, 400)
        is_handshake = isinstance(message, Request) and message.method == "initialize"
        if is_handshake and (
            new_id := await self._sessions.new_id(client.host, client.capabilities)
        ):
            return Response(response, 200, {hosts.SESSION_HEADER: new_id}, "application/json")
        is_unknown = modern and error_code == jsonrpc.METHOD_NOT_FOUND
        lacks_capability = error_code == jsonrpc.MISSING_CAPABILITY
        return JsonResponse(response, 404 if is_unknown else 400 if lacks_capability else 200)

    def _may_ask(self, message: Message | list[Message]) -> bool:
        """Whether a request may lead to a question. Others are spared the event stream."""
        if not (self._sessions.asks and isinstance(message, Request)):
            return False
        contract, name = self._server.dispatcher.contract, message.params.get("name")
        if message.method == "tools/call" and isinstance(name, str):
            arguments = mapping(message.params.get("arguments"))
            tool = contract.by_name.get(unwrapped(contract, name, arguments)[0])
            return bool(tool and tool.may_ask)
        others: list[Tool] = [*contract.resources, *contract.prompts]
        is_other = message.method in ("resources/read", "prompts/get")
        return is_other and any(each.may_ask for each in others)

    def _mirrored_by(self, request: Request, headers: Mapping[str, str]) -> Mirrored:
        name, tools = request.params.get("name"), self._server.dispatcher.contract.by_name
        is_call = request.method == "tools/call" and isinstance(name, str) and name in tools
        mirrored = self._mirrored(name) if is_call else {}
        if mirrored and tools[str(name)].form:  # a profile needs none, but any that come must agree
            return {header: path for header, path in mirrored.items() if header in headers}
        return mirrored

    def _receive(
        self, http: HttpRequest, client: Peer, message: Message | list[Message], modern: bool
    ) -> tuple[Connection, _PendingResponse]:
        connection = Connection(self._server, client)
        pending: _PendingResponse = asyncio.get_running_loop().create_future()

        def respond(response: bytes | None, error_code: int | None) -> None:
            self._tokens.pop(connection, None)
            if not pending.done():
                pending.set_result((response, error_code))

        if not modern and self._server.dispatcher.app.owner(http.caller) is not None:
            token = "\n".join([http.headers.get("authorization", ""), *http.caller.marks.values()])
            for each in message if isinstance(message, list) else [message]:
                if isinstance(each, Notification):
                    self._cancel(each, token)
            self._tokens[connection] = token
        connection.receive(message, on_this_loop(respond))
        return connection, pending

    def _cancel(self, notification: Notification, token: str) -> None:
        """Cancel an older client's call, which came in another POST with the same token.

        Two clients may share a token and an ID, so nothing is cancelled if several calls match.
        """
        owned = [connection for connection, owner in self._tokens.items() if owner == token]
        matches = [each for connection in owned for each in connection.cancelled_by(notification)]
        if len(matches) == 1:
            matches[0].cancel()


def _open_outbox(client: Peer) -> _Outbox:
    outbox: _Outbox = asyncio.Queue()
    put = on_this_loop(outbox.put_nowait)

    def notify(notification: bytes) -> None:
        if outbox.qsize() < _QUEUED_NOTIFICATIONS:
            put(notification)

    client.notify = notify
    return outbox


class _EventStream(StreamingResponse):
    """The notifications of a request, and then its response."""

    def __init__(
        self, outbox: _Outbox, pending: _PendingResponse, on_end: Callable[[], None] | None
    ) -> None:
        headers = {"Cache-Control": "no-cache, no-transform", "X-Accel-Buffering": "no"}
        super().__init__(_events(outbox, pending), 200, headers, "text/event-stream")
        self._on_end = on_end

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            if self._on_end:
                self._on_end()


async def _events(outbox: _Outbox, pending: _PendingResponse) -> AsyncIterator[bytes]:
    pending.add_done_callback(lambda _: outbox.put_nowait(None))
    while True:
        try:
            event = await asyncio.wait_for(outbox.get(), _KEEP_ALIVE_SECONDS)
        except TimeoutError:
            yield b": keep-alive\n\n"
            continue
        yield b"event: message\ndata: %b\n\n" % (event or pending.result()[0] or b"")
        if event is None:
            return


@lru_cache(maxsize=32)
def _accepted(accept: str | None) -> tuple[bool, bool]:
    """Whether an Accept header allows JSON, and whether it allows an event stream."""
    types = {part.partition(";")[0].strip() for part in re.split("[,\n]", (accept or "").lower())}
    return (
        accept is None or not types.isdisjoint({"*/*", "application/*", "application/json"}),
        not types.isdisjoint({"*/*", "text/*", "text/event-stream"}),
    )


def _wants_progress(message: Message | list[Message]) -> bool:
    if isinstance(message, Request):
        method = METHODS.get(message.method) if "progressToken" in message.meta else None
        return bool(method and method.runs_handler)
    return isinstance(message, list) and any(map(_wants_progress, message))


async def _unless_disconnected(receive: Receive, pending: _PendingResponse) -> None:
    """Wait for the response, or raise ClientDisconnect if the client hangs up first.

    Watching costs a task, so it starts only once the call has turned out to be slow.
    """
    loop = asyncio.get_running_loop()
    watchers: list[asyncio.Task[None]] = []

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        if not pending.done():
            pending.set_exception(ClientDisconnect())

    timer = loop.call_later(
        _WATCH_AFTER_SECONDS, lambda: watchers.append(loop.create_task(watch()))
    )
    try:
        await pending
    finally:
        timer.cancel()
        for watcher in watchers:
            watcher.cancel()
