"""The few pieces of ASGI that every call needs, at less cost than Starlette's objects."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.types import Receive, Scope, Send

from ..context import Caller
from .oauth import ProtectedResource

CONNECTION = "toolcast.connection"
_CREDENTIAL = re.compile(
    "authorization|auth$|cookie|token|secret|passw|credential|session|jwt|assertion|signature"
    "|(?<!idempotency-)key$"
)


@dataclass(slots=True)
class HttpRequest:
    """A request that has been let in, and whose body has been read."""

    scope: Scope
    receive: Receive
    headers: Mapping[str, str]
    body: bytes
    caller: Caller
    resource: ProtectedResource
    needed_scopes: list[str] = field(default_factory=list)
    """The scopes of a call that was refused for the lack of one."""

    def step_up(self) -> dict[str, str]:
        """The header that tells the client which scopes to ask for."""
        challenge = self.resource.step_up(self.scope, self.needed_scopes, self.caller.scopes)
        return {"WWW-Authenticate": challenge}

    def headers_without_credentials(self) -> Mapping[str, str]:
        """A proxy may repeat the token under a name of its own, so values are searched too."""
        token = self.headers.get("authorization", "").rpartition(" ")[2].encode("latin-1")
        kept = [
            (name, value)
            for name, value in self.scope["headers"]
            if not (_CREDENTIAL.search(name.decode("latin-1")) or (token and token in value))
        ]
        return Headers(raw=kept)


@dataclass(slots=True)
class JsonResponse:
    body: bytes
    status: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        length = b"%d" % len(self.body)
        headers = [(b"content-length", length), (b"content-type", b"application/json")]
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        await send({"type": "http.response.body", "body": self.body})


def serving(scope: Scope, more: int) -> None:
    """Tell a request's connection, unless the app is mounted in a server that keeps its own."""
    if connection := scope.get("state", {}).get(CONNECTION):
        connection.serving(more)


def restart_clock(scope: Scope) -> None:
    """For a request that is answered without being served, after which another may follow."""
    serving(scope, 0)


def read_headers(scope: Scope) -> dict[str, str]:
    """Names are in lower case. A repeated header's values are joined with line breaks.

    No single value can hold one, so a check for an expected value refuses a repeated header.
    """
    pairs = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in scope["headers"]]
    headers = dict(pairs)
    if len(headers) < len(pairs):
        values: dict[str, list[str]] = {}
        for name, value in pairs:
            values.setdefault(name, []).append(value)
        return {name: "\n".join(each) for name, each in values.items()}
    return headers
