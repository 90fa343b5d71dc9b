"""One request from a client, and what the server sends for it: progress, questions, a response."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from ...schema.values import JsonObject, dumps, mapping
from ..app.catalogue import Catalogue
from ..calls.dispatch import Dispatcher
from ..contract.tool import Tool
from ..handlers.invocation import Caller
from ..handlers.reply import Asked, Reply
from ..support.request_info import Headers, RequestInfo
from ..wire.jsonrpc import REQUEST_CANCELLED, Request, RpcError, notification
from ..wire.versions import CLIENT_INFO_KEY, FORMS_SINCE, MODERN_VERSIONS, TASKS_KEY
from .hosts import OTHER, Host, host_named
from .questions import Questions

Respond: TypeAlias = Callable[[bytes | None, int | None], None]
"""Sends the response to a message, which is None if the message needs none.

The second argument is the JSON-RPC error code, if the response is an error.
"""
Finish: TypeAlias = Callable[[Reply], None]
"""Ends an exchange with a call's reply. Any thread may call it."""

ELICIT = "elicitation/create"


@dataclass(slots=True, repr=False, eq=False)
class Peer:
    """Who is at the other end of a connection, and how the transport can reach them."""

    credential: Caller | str
    """A caller that is known already, or a token that each call must check."""
    version: str
    """The version for a request that states none. The handshake sets it, and `capabilities`."""
    notify: Callable[[bytes], None] | None = None
    """Sends a message that may be dropped if the client is slow. Any thread may call it."""
    questions: Questions | None = None
    """Sends requests. It is None where the client's responses would not come back."""
    headers: Headers = dict
    capabilities: JsonObject = field(default_factory=dict)
    host: Host = OTHER
    """The host that it named in the handshake."""
    catalogue: Catalogue | None = None
    """Its view of the tools, if that is not the operator's."""
    on_missing_scopes: Callable[[Sequence[str]], None] = lambda _: None


class Exchange:
    """One request, until it is answered.

    The first call of `succeed`, `end_with_question`, `fail` or `cancel` ends it, from any thread.
    Later ones send nothing.
    """

    def __init__(
        self,
        request: Request,
        client: Peer,
        version: str,
        capabilities: JsonObject,
        dispatcher: Dispatcher,
        server_meta: bytes,
        respond: Respond,
    ) -> None:
        self.request = request
        self.client = client
        self.version = version
        self.capabilities = capabilities
        """The client's capabilities, from the handshake or from this request."""
        self.dispatcher = dispatcher
        self.contract = (client.catalogue or dispatcher.catalogue).contract
        """What this request may list and reach."""
        self.is_modern = version in MODERN_VERSIONS
        self.on_cancel: Callable[[], object] | None = None
        """A method that answers later sets this to a function that stops its work."""
        self.on_end: Callable[[Exchange], None] | None = None
        self._respond = respond
        self.server_meta = server_meta
        self._ending = threading.Lock()

    def start_call(
        self, target: str | Tool, arguments: JsonObject | None, info: RequestInfo, finish: Finish
    ) -> None:
        """Start a call as this client. Cancelling the request then cancels the call."""
        client = self.client
        self.on_cancel = self.dispatcher.start(
            target, arguments, client.credential, info, finish, client.catalogue
        ).cancel

    def succeed(self, result: JsonObject | bytes, result_type: bytes = b"complete") -> None:
        """Send the result, which is a JSON object or its encoded bytes."""
        data = result if isinstance(result, bytes) else dumps(result)
        if self.is_modern:
            rest = b"}" if data == b"{}" else b"," + data[1:]
            data = b'{"resultType":"%b","_meta":%b%b' % (result_type, self.server_meta, rest)
        request_id = self.request.id
        written = b"%d" % request_id if type(request_id) is int else dumps(request_id)
        self._end(b'{"jsonrpc":"2.0","id":%b,"result":%b}' % (written, data), None)

    def end_with_question(self, asked: Asked) -> None:
        """A modern client then repeats its request, with the answer and the question's state."""
        questions = {asked.key: {"method": ELICIT, "params": asked.params}}
        self.succeed({"inputRequests": questions, "requestState": asked.state}, b"input_required")

    def caching(self, ttl_ms: int) -> JsonObject:
        """The members that say how long a client may keep a result."""
        return {"ttlMs": ttl_ms, "cacheScope": "private"} if self.is_modern else {}

    def fail(self, error: RpcError) -> None:
        self._end(error.response(self.request.id), error.code)

    def cancel(self) -> None:
        if self.on_cancel:
            self.on_cancel()
        self.fail(RpcError(REQUEST_CANCELLED, "Request cancelled"))

    def _end(self, response: bytes, error_code: int | None) -> None:
        if self._ending.acquire(blocking=False):  # never released, so only the first caller gets it
            self._respond(response, error_code)
            if self.on_end:
                self.on_end(self)

    def notify(self, method: str, params: JsonObject) -> None:
        """Send a notification about this request, if the transport has a way to."""
        if self.client.notify and not self._ending.locked():
            self.client.notify(notification(method, params))

    @property
    def host(self) -> Host:
        about = self.request.meta.get(CLIENT_INFO_KEY)
        return host_named(about.get("name")) if isinstance(about, dict) else self.client.host

    @property
    def takes_tasks(self) -> bool:
        extensions = mapping(self.capabilities.get("extensions"))
        return self.is_modern and isinstance(extensions.get(TASKS_KEY), dict)

    @property
    def can_ask(self) -> bool:
        """Whether the client can show a form, and the transport can bring its answer back."""
        questions = self.client.questions
        has_a_way = self.is_modern or (questions is not None and not questions.has_ended)
        return self.version >= FORMS_SINCE and has_a_way and shows_forms(self.capabilities)

    async def ask(self, method: str, params: JsonObject) -> JsonObject | None:
        """Send a request to a client from before 2026. None if it fails or gets no answer."""
        return await self.client.questions.ask(method, params) if self.client.questions else None


def shows_forms(capabilities: JsonObject) -> bool:
    modes = capabilities.get("elicitation")
    return isinstance(modes, dict) and ("form" in modes or "url" not in modes)
