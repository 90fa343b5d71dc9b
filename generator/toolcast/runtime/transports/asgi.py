"""The few pieces of ASGI that every call needs, at less cost than Starlette's objects."""

from collections.abc import Mapping
from dataclasses import dataclass

from starlette.types import Receive, Scope, Send

from ..context import Caller


@dataclass(slots=True)
class HttpRequest:
    """A request that has been let in, and whose body has been read."""

    scope: Scope
    receive: Receive
    headers: Mapping[str, str]
    body: bytes
    caller: Caller


@dataclass(slots=True)
class JsonResponse:
    body: bytes
    status: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        length = b"%d" % len(self.body)
        headers = [(b"content-length", length), (b"content-type", b"application/json")]
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        await send({"type": "http.response.body", "body": self.body})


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
