"""Stateless Streamable HTTP, for both protocol eras: one POST, one answer."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from functools import cache
from typing import Any

from mcp.server.streamable_http import check_accept_headers
from mcp.shared import inbound
from mcp_types import DEFAULT_NEGOTIATED_VERSION, HEADER_MISMATCH, METHOD_NOT_FOUND
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.requests import ClientDisconnect
from starlette.requests import Request as HttpRequest
from starlette.responses import Response, StreamingResponse

from ...schema.values import JsonObject, dumps
from ..context import Caller
from ..contract import Tool
from ..dispatch import Dispatcher
from .jsonrpc import MalformedError, Request, error_response, read_request
from .protocol import Protocol, is_modern, modern_version

_WATCH_AFTER_SECONDS = 0.05
_KEEP_ALIVE_SECONDS = 15
_QUEUED_NOTIFICATIONS = 1000


class McpEndpoint:
    def __init__(self, dispatcher: Dispatcher) -> None:
        tools = dispatcher.contract.by_name
        self._mirrored_schema = cache(lambda name: _with_header_arguments(tools[name]))
        self._tools = tools
        self._protocol = Protocol(dispatcher)

    async def __call__(self, http: HttpRequest, body: bytes, caller: Caller) -> Response:
        headers = http.headers
        if not headers.get("content-type", "").lower().startswith("application/json"):
            return Response("Content-Type must be application/json.", 415)
        takes_json, takes_events = check_accept_headers(http)
        if not takes_json and "accept" in headers:
            return Response("Accept must allow application/json.", 406)
        try:
            request = read_request(body)
        except MalformedError as error:
            return _json(error.response, 400)
        if request is None or request.id is None:
            return Response(status_code=202)

        named = headers.get(inbound.MCP_PROTOCOL_VERSION_HEADER, DEFAULT_NEGOTIATED_VERSION)
        modern = named not in HANDSHAKE_PROTOCOL_VERSIONS or is_modern(request)
        version = self._modern_version(http, request) if modern else named
        if not isinstance(version, str):
            return _json(version, 400)
        if takes_events and "progressToken" in request.meta and request.method == "tools/call":
            return StreamingResponse(
                self._events(request, version, caller),
                media_type="text/event-stream",
                headers={"Cache-Control": "no-cache, no-transform", "X-Accel-Buffering": "no"},
            )
        answering = self._protocol.answer(request, version, caller, None)
        # Hanging up is how a 2026 client cancels. In the older era it means nothing.
        response = await (_unless_disconnected(http, answering) if modern else answering)
        unknown = modern and response.get("error", {}).get("code") == METHOD_NOT_FOUND
        return _json(response, 404 if unknown else 200)

    def _modern_version(self, http: HttpRequest, request: Request) -> str | JsonObject:
        listed = http.headers.items()
        if twice := inbound.find_duplicated_routing_header(listed):
            return error_response(request.id, HEADER_MISMATCH, f"{twice} appears more than once")
        headers = dict(listed)
        version = modern_version(request, headers)
        params = request.params or {}
        name, arguments = params.get("name"), params.get("arguments") or {}
        is_call = isinstance(version, str) and request.method == "tools/call"
        if (
            is_call
            and isinstance(name, str)
            and name in self._tools
            and isinstance(arguments, dict)
        ):
            schema = self._mirrored_schema(name)
            if schema and (
                wrong := inbound.validate_mcp_param_headers(schema, arguments, http.headers)
            ):
                return error_response(request.id, wrong.code, wrong.message, wrong.data)
        return version

    async def _events(self, request: Request, version: str, caller: Caller) -> AsyncIterator[bytes]:
        loop = asyncio.get_running_loop()
        outbox: asyncio.Queue[JsonObject | None] = asyncio.Queue()

        def notify(message: JsonObject) -> None:
            if outbox.qsize() < _QUEUED_NOTIFICATIONS:  # progress can be dropped
                loop.call_soon_threadsafe(outbox.put_nowait, message)

        task = loop.create_task(self._protocol.answer(request, version, caller, notify))
        task.add_done_callback(lambda _: outbox.put_nowait(None))
        try:
            while True:
                try:
                    message = await asyncio.wait_for(outbox.get(), _KEEP_ALIVE_SECONDS)
                except TimeoutError:
                    yield b": keep-alive\n\n"
                    continue
                yield b"event: message\ndata: " + dumps(message or task.result()) + b"\n\n"
                if message is None:
                    return
        finally:
            if version not in HANDSHAKE_PROTOCOL_VERSIONS:
                task.cancel()


def _with_header_arguments(tool: Tool) -> JsonObject | None:
    """The input schema, if it asks for any argument to be repeated in a header."""
    return tool.input.schema if inbound.x_mcp_header_map(tool.input.schema) else None


def _json(message: JsonObject, status: int) -> Response:
    return Response(dumps(message), status, media_type="application/json")


async def _unless_disconnected(
    http: HttpRequest, answering: Coroutine[Any, Any, JsonObject]
) -> JsonObject:
    """Cancel the call if the client goes. Quick calls are over before anyone starts watching."""
    loop = asyncio.get_running_loop()
    watchers: list[asyncio.Task[None]] = []
    try:
        async with asyncio.timeout(None) as deadline:

            async def watch() -> None:
                while (await http.receive())["type"] != "http.disconnect":
                    pass
                deadline.reschedule(0)

            timer = loop.call_later(
                _WATCH_AFTER_SECONDS, lambda: watchers.append(loop.create_task(watch()))
            )
            return await answering
    except TimeoutError:
        raise ClientDisconnect from None
    finally:
        timer.cancel()
        for watcher in watchers:
            watcher.cancel()
