"""An MCP session with a server of the 2025 or the 2026 protocol. Answers are not validated."""

import contextlib
import itertools
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from ..runtime import VERSION
from ..runtime.support.scrubbing import scrub
from ..runtime.wire.headers import VERSION_HEADER, headers_for, mirrored_arguments
from ..runtime.wire.jsonrpc import METHOD_NOT_FOUND
from ..runtime.wire.lists import ListReader
from ..runtime.wire.versions import HANDSHAKE_VERSIONS, MODERN_VERSIONS, SERVER_INFO_KEY
from ..schema.values import JsonObject, cut, mapping, without_empty
from ..spec.lists.others import LISTS
from .channel import Channel, ChannelError, ClosedError, NoAnswerError

Ask: TypeAlias = Callable[[JsonObject], JsonObject]
"""Puts the params of `elicitation/create` to a person, and gives the result."""
Start: TypeAlias = Literal["handshake", "discover", "upgrade"]
"""How a session begins.

handshake: with `initialize`, as in the 2025 protocol.
discover: with `server/discover`, as in the 2026 protocol. If that fails, with `initialize`.
upgrade: with `initialize`, and then `server/discover` in case the server has both.
"""

_HANDSHAKE_VERSION, _MODERN_VERSION = HANDSHAKE_VERSIONS[-1], MODERN_VERSIONS[-1]
_META_PREFIX = "io.modelcontextprotocol/"
_CLIENT = {"name": "toolcast", "version": VERSION}
_ELICIT = "elicitation/create"
_UPGRADE_SECONDS = 2
_MAX_QUESTION_ROUNDS = 50


class RestartError(ChannelError):
    """This connection has failed, but a new one that begins with `start` may work."""

    def __init__(self, start: Start) -> None:
        self.start = start


class Session:
    """Creating a session greets the server and lists its tools."""

    def __init__(self, channel: Channel, label: str, start: Start, ask: Ask | None) -> None:
        self.label = label
        self.read_stderr: Callable[[], str] = lambda: ""
        """Returns the end of a stdio server's stderr."""
        self.check_delivery: Callable[[], None] = lambda: None
        """Raises a ChannelError if the latest request was turned away before it reached a tool."""
        self.failed_lists: dict[str, str] = {}
        """Why the resources or the prompts could not be listed."""
        self._channel = channel
        self._ask = ask
        self._client_capabilities: JsonObject = {"elicitation": {"form": {}}} if ask else {}
        self._ids = itertools.count(1)
        self._version: str | None = None
        self._input_schemas: dict[str, Any] = {}
        greeting = self._discover() if start == "discover" else None
        if greeting is None:
            greeting = self._shake_hands(start)
        if start == "upgrade" and self._version == _HANDSHAKE_VERSION:
            self._upgrade(greeting)
        else:
            self._read_server(greeting)

    @property
    def is_modern(self) -> bool:
        return self._version == _MODERN_VERSION

    @property
    def noise(self) -> str:
        return scrub(self._channel.noise)

    @property
    def warnings(self) -> list[str]:
        return [f"left out its {member}: {why}" for member, why in self.failed_lists.items()]

    def _shake_hands(self, start: Start) -> JsonObject:
        hello = {"protocolVersion": _HANDSHAKE_VERSION, "clientInfo": _CLIENT}
        greeting = self._request("initialize", hello | {"capabilities": self._client_capabilities})
        is_modern_only = "error" in greeting and start == "upgrade"
        if is_modern_only and (discovery := self._discover(any_version=True)):
            return discovery
        result = _result("initialize", greeting)
        self._version = str(result.get("protocolVersion"))
        self._channel.send({"method": "notifications/initialized"}, self._headers())
        return result

    def _upgrade(self, greeting: JsonObject) -> None:
        """Try the 2026 protocol after a handshake.

        A server that has both may list more in the newer one, such as a tool that returns an array.
        """
        try:
            with contextlib.suppress(NoAnswerError):
                greeting = self._discover(_UPGRADE_SECONDS) or greeting
            self._read_server(greeting)
        except (ClosedError, NoAnswerError):  # the unknown method may have stopped it
            raise RestartError("handshake") from None
        except ChannelError:  # the SDK's servers keep to the protocol of the first request
            raise RestartError("discover") from None

    def _discover(
        self, timeout: float | None = None, any_version: bool = False
    ) -> JsonObject | None:
        """Switch to the 2026 protocol and return the server's greeting, or else return None.

        Some servers answer, yet list only older versions. `any_version` accepts those too.
        """
        result = mapping(self._modern_request("server/discover", {}, timeout).get("result"))
        is_supported = any_version or _MODERN_VERSION in str(result.get("supportedVersions"))
        if not (result and is_supported):
            return None
        self._version = _MODERN_VERSION
        return result

    def _read_server(self, greeting: JsonObject) -> None:
        """Note what the greeting says about the server, and list its tools."""
        about = greeting.get("serverInfo") or mapping(greeting.get("_meta")).get(SERVER_INFO_KEY)
        self.info = mapping(about)
        self.name = str(self.info.get("name") or "server")
        self.version = str(self.info.get("version") or "0.1.0")
        self.instructions = str(greeting.get("instructions") or "") or None
        self._server_capabilities = mapping(greeting.get("capabilities"))
        offered = self._server_capabilities.keys() & {"tools", "resources", "prompts"}
        may_lack = bool(offered) and "tools" not in offered
        self.tools = self._list("tools", may_lack=may_lack)
        entries = map(mapping, self.tools)
        self._input_schemas = {str(each.get("name")): each.get("inputSchema") for each in entries}

    def list_others(self) -> dict[str, list[Any]]:
        """List the server's resources and prompts. A list that fails is noted, and left empty."""
        lists: dict[str, list[Any]] = {member: [] for member in LISTS}
        for member, method in LISTS.items():
            try:
                if method.partition("/")[0] in self._server_capabilities:
                    lists[member] = self._list(member, may_lack=True)
            except ChannelError as error:
                self.failed_lists[member] = str(error)
        return lists

    def _list(self, member: str, *, may_lack: bool = False) -> list[Any]:
        """Read every page of a list. With `may_lack`, an unknown method gives an empty list."""
        reader = ListReader(member, may_lack=may_lack)
        while reader.params is not None:
            response = self._request(reader.method, reader.params)
            try:
                reader.take(response)
            except ValueError as error:
                raise ChannelError(str(error)) from None
        return reader.entries

    def call(self, name: str, arguments: JsonObject) -> JsonObject:
        """Call a tool, answer any questions that it asks, and return the JSON-RPC response."""
        call: JsonObject = {"name": name, "arguments": arguments}
        answers: JsonObject = {}
        for _ in range(_MAX_QUESTION_ROUNDS):
            response = self._request("tools/call", call | answers)
            result = mapping(response.get("result"))
            if result.get("resultType") != "input_required" or not self._ask:
                return response
            asked = mapping(result.get("inputRequests")).items()
            given = {key: self._respond(mapping(each)).get("result") for key, each in asked}
            answers = {"inputResponses": without_empty(given)}
            if "requestState" in result:
                answers["requestState"] = result["requestState"]
        raise ChannelError(f"the questions of {name} do not end")

    def _request(self, method: str, params: JsonObject) -> JsonObject:
        if self.is_modern:
            return self._modern_request(method, params)
        return self._exchange(method, params, self._headers())

    def _modern_request(
        self, method: str, params: JsonObject, timeout: float | None = None
    ) -> JsonObject:
        meta = {
            f"{_META_PREFIX}protocolVersion": _MODERN_VERSION,
            f"{_META_PREFIX}clientCapabilities": self._client_capabilities,
            f"{_META_PREFIX}clientInfo": _CLIENT,
        }
        mirrored = mirrored_arguments(self._input_schemas.get(params.get("name", "")))
        headers = {VERSION_HEADER: _MODERN_VERSION} | headers_for(method, params, mirrored)
        return self._exchange(method, {**params, "_meta": meta}, headers, timeout)

    def _headers(self) -> dict[str, str]:
        return {VERSION_HEADER: self._version} if self._version else {}

    def _exchange(
        self, method: str, params: JsonObject, headers: dict[str, str], timeout: float | None = None
    ) -> JsonObject:
        request = {"id": next(self._ids), "method": method, "params": params}
        self._channel.send(request, headers)
        return self._channel.answer_to(request, self._respond, timeout or self._channel.timeout)

    def _respond(self, request: JsonObject) -> JsonObject:
        if request.get("method") == "ping":
            return {"result": {}}
        if request.get("method") == _ELICIT and self._ask:
            return {"result": self._ask(mapping(request.get("params")))}
        return {"error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}


def _result(method: str, response: JsonObject) -> JsonObject:
    if "error" in response:
        raise ChannelError(f"{method} failed: {cut(response['error']['message'], 200)}")
    return mapping(response.get("result"))
