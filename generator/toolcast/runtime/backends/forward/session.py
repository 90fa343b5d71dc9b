"""An MCP session with another server, in the protocol of 2025 or of 2026."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from typing import Any

from ....schema.values import JsonObject, mapping, without_empty
from ...support import limits
from ...support.log import log
from ...support.secrets import masked_start
from ...support.version import VERSION
from ...wire import versions
from ...wire.headers import VERSION_HEADER, Mirrored, headers_for
from ...wire.jsonrpc import INTERNAL_ERROR, METHOD_NOT_FOUND
from ...wire.lists import LISTS, ListReader
from ..http.waits import retry_after_ms
from .failures import LostError
from .link import Link, Request, Sender, Transport
from .listing import Listed

_HANDSHAKE, _MODERN = versions.HANDSHAKE_VERSIONS[-1], versions.MODERN_VERSIONS[-1]
_ABOUT_US = {"name": "toolcast", "version": VERSION}
_SHOWS_FORMS: JsonObject = {"elicitation": {"form": {}}}
ELICIT = "elicitation/create"

# The transports log a traceback for each error, but they also pass it on, and we report it.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Session:
    """Its methods raise LostError. Nothing that the server has said is validated here."""

    def __init__(self, transport: Transport) -> None:
        self.link = Link(transport, self._on_message)
        self.version: str | None = None
        self.greeting: JsonObject = {}
        self.tools: dict[str, Listed] = {}
        self._listed_at = -math.inf
        self._listening: Request | None = None
        self._is_retired = False
        self._last_caller: str | None = None
        self._changed_hands_at = -math.inf
        """When a call last came from another caller than the one before it."""
        self._answering: dict[object, asyncio.Task[None]] = {}

    @property
    def is_modern(self) -> bool:
        return self.version == _MODERN

    @property
    def is_open(self) -> bool:
        return not (self.link.end or self._is_retired)

    @property
    def is_fresh(self) -> bool:
        """Whether `tools` can be relied on. Many servers change without saying so."""
        return time.monotonic() < self._listed_at + limits.FORWARD_LIST_SECONDS

    def mark_stale(self) -> None:
        """Have the tools listed again before the next call."""
        self._listed_at = -math.inf

    async def greet(self, *, is_modern: bool) -> None:
        """A server keeps to the era of its first request, so a session has only one try."""
        if is_modern:
            self.version = _MODERN
            self.greeting = await self._result("server/discover", {})
            is_known = _MODERN in str(self.greeting.get("supportedVersions"))
        else:
            hello = {"protocolVersion": _HANDSHAKE, "clientInfo": _ABOUT_US}
            self.greeting = await self._result("initialize", hello | {"capabilities": _SHOWS_FORMS})
            self.version = self.greeting.get("protocolVersion")
            is_known = self.version in versions.HANDSHAKE_VERSIONS
        if not is_known:
            raise LostError("it speaks no version of MCP that toolcast knows")
        if not is_modern:
            self.link.send({"method": "notifications/initialized"}, self._headers())

    async def list_tools(self) -> None:
        says_when = mapping(self._capabilities.get("tools")).get("listChanged")
        is_listening = self._listening and not self._listening.response.done()
        if self.is_modern and says_when and not is_listening:
            wanted = {"notifications": {"toolsListChanged": True}}
            self._listening = request = self.link.new_request()
            self.send(request, "subscriptions/listen", wanted)
            request.response.add_done_callback(lambda _: self.link.forget(request))
        for _ in range(2):  # servers add tools just after their start, and say so as we list
            self._listed_at = math.inf
            try:
                entries = [mapping(each) for each in await self.entries("tools")]
            except BaseException:
                self.mark_stale()
                raise
            known, named = self.tools, {str(each.get("name")): each for each in reversed(entries)}
            self.tools = {
                name: known[name] if name in known and known[name].entry == entry else Listed(entry)
                for name, entry in named.items()
            }
            if self._listed_at == math.inf:
                self._listed_at = time.monotonic()
                break

    async def entries(self, member: str) -> list[Any]:
        """All of one of its lists, such as `tools`."""
        if member != "tools" and LISTS[member].partition("/")[0] not in self._capabilities:
            return []
        reader = ListReader(member, may_lack=True)
        while reader.params is not None:
            response = await self._response(reader.method, reader.params)
            try:
                reader.take(response)
            except ValueError as error:
                raise LostError(str(error)) from None
        return reader.entries

    def send(
        self, request: Request, method: str, params: JsonObject, mirrored: Mirrored | None = None
    ) -> None:
        """Call `finish` once the response has come, or is no longer wanted."""
        sender = request.sender
        meta: JsonObject = {"progressToken": request.id} if sender and sender.wants_progress else {}
        if sender:
            if self._last_caller not in (None, sender.caller.id):
                self._changed_hands_at = time.monotonic()
            self._last_caller = sender.caller.id
        headers = self._headers()
        if self.is_modern:
            meta[versions.VERSION_KEY], meta[versions.CLIENT_INFO_KEY] = _MODERN, _ABOUT_US
            meta[versions.CAPABILITIES_KEY] = _SHOWS_FORMS if not sender or sender.can_ask else {}
            headers |= headers_for(method, params, mirrored or {})
        params = params | without_empty({"_meta": meta})
        self.link.send({"id": request.id, "method": method, "params": params}, headers, request)

    def finish(self, request: Request) -> None:
        if request.id in self.link.waiting and request.is_sent:
            cancellation = {
                "method": "notifications/cancelled",
                "params": {"requestId": request.id},
            }
            self.link.send(cancellation, self._headers())
        self.link.forget(request)
        if self._is_retired:
            self.retire()

    def retire(self) -> None:
        """Close it once its calls have ended."""
        self._is_retired = True
        if not self.senders:
            self.link.close()

    @property
    def senders(self) -> list[Sender]:
        """Those that wait for a response, the latest last."""
        return [each.sender for each in self.link.waiting.values() if each.sender]

    @property
    def _capabilities(self) -> JsonObject:
        return mapping(self.greeting.get("capabilities"))

    def _headers(self) -> dict[str, str]:
        return {VERSION_HEADER: self.version} if self.version else {}

    async def _response(self, method: str, params: JsonObject) -> JsonObject:
        request = self.link.new_request()
        self.send(request, method, params)
        try:
            response = await request.response
        finally:
            self.finish(request)
        if (request.status or 200) >= 300 and response["error"]["code"] != METHOD_NOT_FOUND:
            why = f"it answered {method} with status {request.status}"
            raise LostError(why, status=request.status, wait_ms=retry_after_ms(request.headers))
        return response

    async def _result(self, method: str, params: JsonObject) -> JsonObject:
        response = await self._response(method, params)
        if "error" in response:
            raise LostError(f"{method} failed: {masked_start(response['error']['message'], 200)}")
        return mapping(response["result"])

    def _on_message(self, message: JsonObject) -> None:
        method, params = message["method"], mapping(message.get("params"))
        if "id" in message:
            self._on_request(message["id"], method, params)
        elif method == "notifications/tools/list_changed":
            self.mark_stale()
        elif method == "notifications/progress":
            request = self.link.waiting.get(_as_id(params.get("progressToken")))
            if request and request.sender:
                request.sender.report(params)
        elif method == "notifications/cancelled":
            task = self._answering.get(_as_id(params.get("requestId")))
            if task:
                task.cancel()

    def _on_request(self, id: int | str, method: str, params: JsonObject) -> None:
        def respond(answer: JsonObject | None) -> None:
            error = {"code": INTERNAL_ERROR, "message": "The user cannot be asked."}
            if method != ELICIT:
                error = {"code": METHOD_NOT_FOUND, "message": "Method not found"}
            outcome = {"error": error} if answer is None else {"result": answer}
            self.link.send({"id": id, **outcome}, self._headers())

        async def ask(sender: Sender) -> None:
            respond(await sender.ask(params))

        has_room = id not in self._answering and len(self._answering) < limits.CALLS_IN_FLIGHT
        if method == ELICIT and has_room and (sender := self._whom_to_ask()):
            task = self._answering[id] = asyncio.create_task(ask(sender))
            task.add_done_callback(lambda _: self._answering.pop(id))
            sender.questions.append(task)
        else:
            respond({} if method == "ping" else None)

    def _whom_to_ask(self) -> Sender | None:
        """Before 2026 a question does not name its call, and it must not reach another person."""
        if not (senders := self.senders):
            return None
        # Work that another caller's call has left running may ask too.
        is_shared = time.monotonic() < self._changed_hands_at + limits.QUESTION_SECONDS
        people = {each.caller.id if each.is_one_person else id(each) for each in senders}
        if is_shared or len(people) > 1:
            log(problem="an upstream's question was refused, as it may be for another caller")
            return None
        return min(reversed(senders), key=lambda each: (not each.can_ask, len(each.questions)))


def _as_id(value: object) -> Any:
    return value if isinstance(value, int | str) else None
