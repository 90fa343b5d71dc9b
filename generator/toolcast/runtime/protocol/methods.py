"""The table of the methods that a server answers. Its capabilities follow from that table."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from types import NoneType

from ...schema.values import JsonObject, cut, dumps
from .. import limits
from ..context import Progress
from ..dispatch import Dispatcher
from .exchange import Exchange
from .versions import ALL_VERSIONS, HANDSHAKE_VERSIONS, MODERN_VERSIONS, SERVER_INFO_KEY

_LIST_TTL_MS = 300_000


@dataclass(frozen=True)
class Method:
    handle: Callable[["Server", Exchange], None]
    """It ends the exchange, at once or later, or raises an RpcError."""
    versions: Collection[str] = ALL_VERSIONS
    params: Mapping[str, tuple[type, ...]] = field(default_factory=dict)
    """The types that each parameter may have. NoneType makes it optional."""
    capabilities: JsonObject = field(default_factory=dict)
    """What a server that has this method tells its clients."""
    runs_handler: bool = False
    """Whether it may take long, and so waits for its turn when many calls are running."""


class Server:
    """One contract as MCP presents it. All connections share this."""

    def __init__(self, dispatcher: Dispatcher, methods: Mapping[str, Method] | None = None) -> None:
        contract = dispatcher.contract
        self.dispatcher = dispatcher
        self.methods = methods or METHODS
        self.info = {"name": contract.name, "version": contract.version}
        self.meta = dumps({SERVER_INFO_KEY: self.info})
        offered = (each.capabilities.items() for each in self.methods.values())
        self.introduction: JsonObject = {"capabilities": dict(p for each in offered for p in each)}
        if contract.instructions:
            self.introduction["instructions"] = contract.instructions


def _initialize(server: Server, exchange: Exchange) -> None:
    client, params = exchange.client, exchange.request.params
    wanted = params["protocolVersion"]
    client.version = wanted if wanted in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
    client.capabilities = params["capabilities"]
    agreed = {"protocolVersion": client.version, "serverInfo": server.info}
    exchange.succeed(agreed | server.introduction)


def _discover(server: Server, exchange: Exchange) -> None:
    versions = {"supportedVersions": MODERN_VERSIONS}
    exchange.succeed(versions | server.introduction | _caching(exchange, 0))


def _ping(server: Server, exchange: Exchange) -> None:
    exchange.succeed({})


def _list_tools(server: Server, exchange: Exchange) -> None:
    tools = [tool.published for tool in server.dispatcher.contract.tools]
    exchange.succeed({"tools": tools} | _caching(exchange, _LIST_TTL_MS))


def _call_tool(server: Server, exchange: Exchange) -> None:
    params, token = exchange.request.params, exchange.request.meta.get("progressToken")
    attempt = server.dispatcher.start(
        params["name"],
        params.get("arguments"),
        exchange.client.credential,
        None if token is None else _progress(exchange, token),
        lambda reply: exchange.succeed(reply.to_mcp()),
    )
    exchange.on_cancel = attempt.cancel


def _caching(exchange: Exchange, ttl_ms: int) -> JsonObject:
    return {"ttlMs": ttl_ms, "cacheScope": "private"} if exchange.is_modern else {}


def _progress(exchange: Exchange, token: str | int) -> Progress:
    reached = -math.inf

    def report(done: float, total: float | None, message: str | None) -> None:
        nonlocal reached
        if done > reached:  # MCP allows progress only to rise
            reached = done
            params = {"progressToken": token, "progress": done, "total": total}
            params["message"] = message and cut(message, limits.MESSAGE_CHARS)
            given = {key: value for key, value in params.items() if value is not None}
            exchange.notify("notifications/progress", given)

    return report


_TOOLS = {"tools": {"listChanged": False}}

METHODS = {
    "initialize": Method(
        _initialize,
        versions=HANDSHAKE_VERSIONS,
        params={"protocolVersion": (str,), "capabilities": (dict,), "clientInfo": (dict,)},
    ),
    "ping": Method(_ping, versions=HANDSHAKE_VERSIONS),
    "server/discover": Method(_discover, versions=MODERN_VERSIONS),
    "tools/list": Method(_list_tools, params={"cursor": (str, NoneType)}, capabilities=_TOOLS),
    "tools/call": Method(
        _call_tool,
        params={"name": (str,), "arguments": (dict, NoneType)},
        capabilities=_TOOLS,
        runs_handler=True,
    ),
}
