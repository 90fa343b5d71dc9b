"""The one module that drives the MCP SDK.

Requests go straight to the SDK's `ServerRunner`, which owns the handshake and checks each request
and result against its protocol version. A tool call is checked by the same SDK model, but once
rather than three times. The SDK calls this seam provisional, so
tests/runtime/transports/test_protocol.py compares the answers with those of its own loop.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from mcp.server import CacheHint, Server
from mcp.server.connection import Connection
from mcp.server.runner import ServerRunner, modern_error_data
from mcp.shared.inbound import InboundLadderRejection, classify_inbound_request
from mcp_types import PROTOCOL_VERSION_META_KEY, SERVER_INFO_META_KEY
from mcp_types.methods import serialize_server_result, validate_client_request
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from ...schema.values import JsonObject, cut
from ..context import Caller
from ..dispatch import Dispatcher
from .jsonrpc import Request, error_response

Notify = Callable[[JsonObject], None]
"""Sends a notification to the client. Worker threads call it too."""

_LIST_TTL_MS = 300_000


@dataclass
class _Exchange:
    """The part of the SDK's `DispatchContext` that its runner reads."""

    request_id: str | int | None
    message_metadata: None = None


def is_modern(request: Request) -> bool:
    """Whether a request is of the 2026 era, in which each one names its own version."""
    return request.method != "initialize" and PROTOCOL_VERSION_META_KEY in request.meta


def modern_version(request: Request, headers: Mapping[str, str] | None = None) -> str | JsonObject:
    """The protocol version of a 2026-era request, or the error response to its envelope."""
    body = {"method": request.method, "params": request.params}
    route = classify_inbound_request(body, headers=headers)
    if isinstance(route, InboundLadderRejection):
        return error_response(request.id, route.code, route.message, route.data)
    return route.protocol_version


class Protocol:
    def __init__(self, dispatcher: Dispatcher) -> None:
        contract = dispatcher.contract

        async def list_tools(*_: object) -> Any:
            return {"tools": [tool.published for tool in contract.tools], "resultType": "complete"}

        self._dispatcher = dispatcher
        self._server: Server[Any] = Server(
            contract.name,
            version=contract.version,
            instructions=contract.instructions,
            cache_hints={"tools/list": CacheHint(ttl_ms=_LIST_TTL_MS)},
            on_list_tools=list_tools,
        )
        stamp = {SERVER_INFO_META_KEY: self._server.server_info_stamp}
        self._modern_members = {"resultType": "complete", "_meta": stamp}

    async def answer(
        self, request: Request, version: str, credential: Caller | str, notify: Notify | None
    ) -> JsonObject:
        try:
            if request.method == "tools/call":
                result = await self._call_tool(request, version, credential, notify)
            else:
                # Born ready, so that a request needs no handshake before it.
                runner = ServerRunner(
                    self._server, Connection.from_envelope(version, None, None), None
                )
                exchange = cast(Any, _Exchange(request.id))
                result = await runner.on_request(exchange, request.method, request.params)
        except Exception as raised:
            error = modern_error_data(raised)
            data = cut(error.data, 200) if isinstance(error.data, str) else error.data
            return error_response(request.id, error.code, error.message, data or None)
        return {"jsonrpc": "2.0", "id": request.id, "result": result}

    async def _call_tool(
        self, request: Request, version: str, credential: Caller | str, notify: Notify | None
    ) -> JsonObject:
        params = request.params or {}
        validate_client_request("tools/call", version, params)
        token = request.meta.get("progressToken")
        progress = partial(_report, notify, token) if notify and token is not None else None
        reply = await self._dispatcher.call(
            params["name"], params.get("arguments"), credential, progress
        )
        result = reply.to_mcp()
        if version in MODERN_PROTOCOL_VERSIONS:
            result |= self._modern_members
        # A handler's own content blocks are the only part whose shape is not fixed.
        return (
            serialize_server_result("tools/call", version, result) if reply.body is None else result
        )


def _report(
    notify: Notify, token: str | int, done: float, total: float | None, message: str | None
) -> None:
    params = {"progressToken": token, "progress": done, "total": total}
    params["message"] = message and cut(message, 1000)
    given = {key: value for key, value in params.items() if value is not None}
    notify({"jsonrpc": "2.0", "method": "notifications/progress", "params": given})
