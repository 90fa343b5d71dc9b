"""An MCP session with a server of either protocol era."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..runtime import VERSION
from ..runtime.protocol.headers import headers_for, mirrored_arguments
from ..runtime.protocol.jsonrpc import METHOD_NOT_FOUND
from ..runtime.scrubbing import scrub_command
from ..schema.values import JsonObject, cut
from ..spec import InputError
from ..spec.other_lists import LISTS
from .channel import Channel, ChannelError
from .process import ProcessChannel

_HANDSHAKE_VERSION = "2025-11-25"
_MODERN_VERSION = "2026-07-28"
_META = "io.modelcontextprotocol/"
_CLIENT = {"name": "toolcast", "version": VERSION}
PAGES = 1000
TOOLS = 20_000


class Session:
    def __init__(self, channel: Channel, label: str) -> None:
        self.label = label
        self._channel = channel
        self._ids = itertools.count(1)
        self._version: str | None = None
        self._is_modern = False
        self._schemas: dict[str, Any] = {}
        # The handshake comes first: many older servers stay silent on a method they do not know.
        hello = {"protocolVersion": _HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": _CLIENT}
        greeting = self._request("initialize", hello)
        if "error" in greeting:
            self._version, self._is_modern = _MODERN_VERSION, True
            discovery = self._request("server/discover", {})
            result = _result("initialize", greeting if "error" in discovery else discovery)
            about = _object(result.get("_meta")).get(f"{_META}serverInfo")
        else:
            result = _result("initialize", greeting)
            self._version, about = str(result.get("protocolVersion")), result.get("serverInfo")
            self._send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        self.info = _object(about)
        self.name = str(self.info.get("name") or "server")
        self.version = str(self.info.get("version") or "0.1.0")
        self._capabilities = _object(result.get("capabilities"))
        self.warnings: list[str] = []
        self.instructions = str(result.get("instructions") or "") or None

    def list_tools(self) -> list[Any]:
        offered = self._capabilities.keys() & {"tools", "resources", "prompts"}
        tools = self._list("tools/list", "tools", may_lack=bool(offered) and "tools" not in offered)
        self._schemas = {str(t.get("name")): t.get("inputSchema") for t in map(_object, tools)}
        return tools

    def list_others(self) -> dict[str, list[Any]]:
        """Its resources and prompts. A list that fails is only a warning."""
        lists: dict[str, list[Any]] = {member: [] for member in LISTS}
        for member, method in LISTS.items():
            try:
                if method.partition("/")[0] in self._capabilities:
                    lists[member] = self._list(method, member, may_lack=True)
            except ChannelError as error:
                self.warnings.append(f"left out its {member}: {error}")
        return lists

    def _list(self, method: str, member: str, *, may_lack: bool = False) -> list[Any]:
        entries: list[Any] = []
        params: JsonObject = {}
        for _ in range(PAGES):
            response = self._request(method, params)
            if may_lack and _object(response.get("error")).get("code") == METHOD_NOT_FOUND:
                return entries
            result = _result(method, response)
            if not isinstance(result.get(member), list):
                raise ChannelError(f"the answer to {method} holds no list of {member}")
            entries += result[member]
            cursor = result.get("nextCursor")
            if not cursor:
                return entries
            if cursor == params.get("cursor") or len(entries) > TOOLS:
                break
            params = {"cursor": cursor}
        raise ChannelError(f"the pages of {method} do not end")

    def call(self, name: str, arguments: JsonObject) -> JsonObject:
        return self._request("tools/call", {"name": name, "arguments": arguments})

    def _request(self, method: str, params: JsonObject) -> JsonObject:
        if self._is_modern:
            meta = {
                "protocolVersion": self._version,
                "clientCapabilities": {},
                "clientInfo": _CLIENT,
            }
            params = {**params, "_meta": {_META + key: value for key, value in meta.items()}}
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        return self._send(message) or {}

    def _send(self, message: JsonObject) -> JsonObject | None:
        headers = {"MCP-Protocol-Version": self._version} if self._version else {}
        if self._is_modern:
            params = message["params"]
            mirrored = mirrored_arguments(self._schemas.get(params.get("name")))
            headers |= headers_for(message["method"], params, mirrored)
        return self._channel.exchange(message, headers)


def connect_command(
    command: Sequence[str], timeout: float
) -> contextlib.AbstractContextManager[Session]:
    label = cut(scrub_command(command), 100)
    return _session(label, lambda: ProcessChannel(command, timeout))


def connect_url(
    url: str, headers: Mapping[str, str], timeout: float
) -> contextlib.AbstractContextManager[Session]:
    from .web import WebChannel

    # Reports get shared, so the label has no password or query.
    scheme, _, rest = url.partition("://")
    place, slash, path = rest.partition("?")[0].partition("/")
    label = f"{scheme}://{place.rpartition('@')[2]}{slash}{path}"
    return _session(label, lambda: WebChannel(url, headers, timeout))


@contextlib.contextmanager
def _session(label: str, open_channel: Callable[[], Channel]) -> Iterator[Session]:
    try:
        with contextlib.closing(open_channel()) as channel:
            yield Session(channel, label)
    except ChannelError as error:
        raise InputError.of(label, "server-failed", str(error)) from None


def _object(value: Any) -> JsonObject:
    return value if isinstance(value, dict) else {}


def _result(method: str, response: JsonObject) -> JsonObject:
    if "error" in response:
        reason = _object(response["error"]).get("message", response["error"])
        raise ChannelError(f"{method} failed: {cut(str(reason), 200)}")
    return _object(response.get("result"))
