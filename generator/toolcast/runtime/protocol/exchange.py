"""One request from a client, and what the server sends for it: progress, questions, a response."""

import asyncio
import itertools
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from ...schema.values import JsonObject, dumps
from ..app.catalogue import Catalogue
from ..calls.dispatch import Dispatcher
from ..handlers.invocation import Caller
from ..support import limits
from ..support.request_info import Headers
from ..wire.jsonrpc import REQUEST_CANCELLED, Request, RequestId, RpcError
from ..wire.versions import CLIENT_INFO_KEY, FORMS_SINCE, MODERN_VERSIONS
from .hosts import OTHER, Host, host_named

Respond: TypeAlias = Callable[[bytes | None, int | None], None]
"""Sends the response to a message, which is None if the message needs none.

The second argument is the JSON-RPC error code, if the response is an error.
"""

_question_ids = itertools.count(1)


@dataclass(slots=True, repr=False, eq=False)
class Peer:
    """Who is at the other end of a connection, and how the transport can reach them."""

    credential: Caller | str
    """A caller that is known already, or a token that each call must check."""
    version: str
    """The version for a request that states none. The handshake sets it, and `capabilities`."""
    notify: Callable[[bytes], None] | None = None
    """Sends a message that may be dropped if the client is slow. Any thread may call it."""
    send: Callable[[bytes], None] | None = None
    """Sends a request. It is None where the client's response would not come back here."""
    headers: Headers = dict
    capabilities: JsonObject = field(default_factory=dict)
    host: Host = OTHER
    """The host that it named in the handshake."""
    catalogue: Catalogue | None = None
    """Its view of the tools, if that is not the operator's."""
    on_missing_scopes: Callable[[Sequence[str]], None] = lambda _: None
    questions: dict[RequestId | None, asyncio.Future[JsonObject | None]] = field(
        default_factory=dict
    )
    """The requests that the server has sent and the client has not answered, by their IDs."""


class Exchange:
    """One request, until it is answered.

    The first call of `succeed`, `fail` or `cancel` ends it, from any thread. Later ones send
    nothing.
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

    def succeed(self, result: JsonObject | bytes, result_type: bytes = b"complete") -> None:
        """Send the result, which is a JSON object or its encoded bytes."""
        data = result if isinstance(result, bytes) else dumps(result)
        if self.is_modern:
            rest = b"}" if data == b"{}" else b"," + data[1:]
            data = b'{"resultType":"%b","_meta":%b%b' % (result_type, self.server_meta, rest)
        request_id = self.request.id
        written = b"%d" % request_id if type(request_id) is int else dumps(request_id)
        self._end(b'{"jsonrpc":"2.0","id":%b,"result":%b}' % (written, data), None)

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
            self.client.notify(_notification(method, params))

    @property
    def host(self) -> Host:
        about = self.request.meta.get(CLIENT_INFO_KEY)
        return host_named(about.get("name")) if isinstance(about, dict) else self.client.host

    @property
    def can_ask(self) -> bool:
        """Whether the client can show a form, and the transport can bring its answer back."""
        if self.version < FORMS_SINCE:
            return False
        modes = self.capabilities.get("elicitation")
        shows_forms = isinstance(modes, dict) and ("form" in modes or "url" not in modes)
        return shows_forms and (self.is_modern or self.client.send is not None)

    async def ask(self, method: str, params: JsonObject) -> JsonObject | None:
        """Send a request to a client from before 2026. None if it fails or gets no answer."""
        client, question_id = self.client, next(_question_ids)
        if (send := client.send) is None:
            return None
        client.questions[question_id] = asyncio.get_running_loop().create_future()
        send(dumps({"jsonrpc": "2.0", "id": question_id, "method": method, "params": params}))
        try:
            return await asyncio.wait_for(client.questions[question_id], limits.QUESTION_SECONDS)
        except TimeoutError:
            return None
        finally:
            if client.questions.pop(question_id, None):  # it is still open, so withdraw it
                send(_notification("notifications/cancelled", {"requestId": question_id}))


def _notification(method: str, params: JsonObject) -> bytes:
    return dumps({"jsonrpc": "2.0", "method": method, "params": params})
