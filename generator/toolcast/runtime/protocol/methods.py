"""The MCP methods. `METHODS` lists them all, and a server has those that its contract needs."""

from collections.abc import Callable, Collection, Iterable, Mapping
from types import ModuleType, NoneType
from typing import NamedTuple

from ...schema.values import JsonObject, dumps, without_empty
from ..calls.dispatch import Dispatcher, unwrapped
from ..contract.server import Contract
from ..contract.tool import Tool
from ..handlers.reply import Reply
from ..wire.versions import (
    ALL_VERSIONS,
    HANDSHAKE_VERSIONS,
    MODERN_VERSIONS,
    SERVER_INFO_KEY,
    TASKS_KEY,
    before_2026,
)
from . import calling, hosts, reading
from .exchange import Exchange

_LIST_TTL_MS = 300_000


class Method(NamedTuple):
    handle: Callable[[Exchange], None]
    """It must end the exchange, now or later, or else raise an RpcError."""
    versions: Collection[str] = ALL_VERSIONS
    params: Mapping[str, tuple[type, ...]] = {}
    """The types that each parameter may have. NoneType makes it optional."""
    capability: str | None = None
    """A server has the method only if it has this capability."""
    runs_handler: bool = False
    """Whether it may take long, and so waits for its turn when many calls are running."""


class Server:
    """One contract as MCP presents it. All connections share this."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        contract = dispatcher.contract
        capabilities = _capabilities(contract, dispatcher.catalogue.declared)
        self.dispatcher = dispatcher
        self.methods = {
            name: method
            for name, method in METHODS.items()
            if method.capability in (None, *capabilities)
        }
        self.meta = dumps({SERVER_INFO_KEY: {"name": contract.name, "version": contract.version}})
        """The `_meta` of each response to a modern client, encoded once."""


def _capabilities(contract: Contract, declared: Contract) -> JsonObject:
    others: list[Tool] = [*contract.resources, *contract.prompts]
    has = {
        "tools": declared.tools or not others,
        "resources": contract.resources,
        "prompts": contract.prompts,
    }
    capabilities: JsonObject = {name: {"listChanged": False} for name in has if has[name]}
    if any(map(reading.choices, others)):
        capabilities["completions"] = {}
    if any(tool.job for tool in contract.tools):
        capabilities["extensions"] = {TASKS_KEY: {}}
    return capabilities


def _introduction(exchange: Exchange) -> JsonObject:
    """What the results of `initialize` and `server/discover` have in common."""
    contract = exchange.contract
    capabilities = _capabilities(contract, exchange.dispatcher.catalogue.declared)
    if not exchange.is_modern:
        capabilities.pop("extensions", None)
    return without_empty({"capabilities": capabilities, "instructions": contract.instructions})


def _initialize(exchange: Exchange) -> None:
    client, params = exchange.client, exchange.request.params
    wanted = params["protocolVersion"]
    client.version = wanted if wanted in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
    client.capabilities = params["capabilities"]
    client.host = hosts.host_named(params["clientInfo"].get("name"))
    agreed = {"protocolVersion": client.version, "serverInfo": exchange.contract.info}
    exchange.succeed(agreed | _introduction(exchange))


def _discover(exchange: Exchange) -> None:
    # Icons may be large, so only this response has the full server info.
    exchange.server_meta = dumps({SERVER_INFO_KEY: exchange.contract.info})
    versions = {"supportedVersions": MODERN_VERSIONS}
    exchange.succeed(versions | _introduction(exchange) | exchange.caching(0))


def _list_method(
    capability: str, member: str, select: Callable[[Contract], Iterable[Tool]]
) -> Method:
    def handle(exchange: Exchange) -> None:
        host, contract = exchange.host, exchange.contract
        entries = [hosts.entry_for(host, each) for each in select(contract)]
        if not exchange.is_modern:
            entries = list(map(before_2026, entries))
        exchange.succeed({member: entries} | exchange.caching(_LIST_TTL_MS))

    return Method(handle, params={"cursor": (str, NoneType)}, capability=capability)


def _call_tool(exchange: Exchange) -> None:
    params, contract = exchange.request.params, exchange.contract
    name, arguments = unwrapped(contract, params["name"], params.get("arguments"))

    def finish(reply: Reply) -> None:
        tool = contract.by_name.get(name)
        if reply.job and tool and tool.job and exchange.takes_tasks:
            _tasks().announce(exchange, reply.job)
        else:
            exchange.succeed(calling.tool_result(exchange, tool, reply))

    calling.run(exchange, name, arguments, finish)


def _tasks() -> ModuleType:
    """Only a server with jobs loads this."""
    from . import tasks

    return tasks


def _task_method(name: str, **params: tuple[type, ...]) -> Method:
    return Method(
        lambda exchange: getattr(_tasks(), name)(exchange),
        MODERN_VERSIONS,
        {"taskId": (str,)} | params,
        capability="extensions",
        runs_handler=True,
    )


_NAME_AND_ARGUMENTS = {"name": (str,), "arguments": (dict, NoneType)}

METHODS = {
    "initialize": Method(
        _initialize,
        versions=HANDSHAKE_VERSIONS,
        params={"protocolVersion": (str,), "capabilities": (dict,), "clientInfo": (dict,)},
    ),
    "ping": Method(lambda exchange: exchange.succeed({}), versions=HANDSHAKE_VERSIONS),
    "server/discover": Method(_discover, versions=MODERN_VERSIONS),
    "tools/list": _list_method("tools", "tools", lambda contract: contract.listed_tools),
    "tools/call": Method(
        _call_tool, params=_NAME_AND_ARGUMENTS, capability="tools", runs_handler=True
    ),
    "resources/list": _list_method(
        "resources", "resources", lambda c: (r for r in c.resources if not r.is_template)
    ),
    "resources/templates/list": _list_method(
        "resources", "resourceTemplates", lambda c: (r for r in c.resources if r.is_template)
    ),
    "resources/read": Method(
        reading.read_resource, params={"uri": (str,)}, capability="resources", runs_handler=True
    ),
    "prompts/list": _list_method("prompts", "prompts", lambda contract: contract.prompts),
    "prompts/get": Method(
        reading.get_prompt, params=_NAME_AND_ARGUMENTS, capability="prompts", runs_handler=True
    ),
    "completion/complete": Method(
        reading.complete, params={"ref": (dict,), "argument": (dict,)}, capability="completions"
    ),
    "tasks/get": _task_method("get"),
    "tasks/update": _task_method("update", inputResponses=(dict, NoneType)),
    "tasks/cancel": _task_method("cancel"),
}
