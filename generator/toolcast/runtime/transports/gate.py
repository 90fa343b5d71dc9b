"""What is checked before MCP or REST: Host and Origin, then the token, then the body's size."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TypeAlias

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ...schema.values import cut
from .. import limits
from ..context import ANONYMOUS
from ..dispatch import Dispatcher
from ..errors import Refusal
from ..log import log
from ..reply import failure, refusal_for
from .asgi import HttpRequest, read_headers
from .rest import rest_response

Endpoint: TypeAlias = Callable[[HttpRequest], Awaitable[ASGIApp]]

METADATA_PATH = "/.well-known/oauth-protected-resource"
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class AllowList:
    """The hosts and origins that are served. Refusing others keeps web pages from a local server.

    A host is allowed on any port. An origin may end in `:*` for any port, and one such as
    `moz-extension://*` allows a whole scheme other than the web's own.
    """

    def __init__(self, hosts: Sequence[str], origins: Sequence[str]) -> None:
        local = [f"http://{host}" for host in _LOOPBACK]
        self._hosts = _on_any_port([*_LOOPBACK, *hosts])
        self._origins = _on_any_port(local) | {origin.lower() for origin in origins}
        self._origins -= {"http://*", "https://*"}

    def refusal(self, headers: Mapping[str, str]) -> Response | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin", "").lower()
        if not _is_listed(host, self._hosts):
            log(problem=f"refused the Host {cut(host)!a}; --allow-host would accept it")
            return Response("Invalid Host header", 421)
        if origin and not (_is_listed(origin, self._origins) or self._has_allowed_scheme(origin)):
            log(problem=f"refused the Origin {cut(origin)!a}; --allow-origin would accept it")
            return Response("Invalid Origin header", 403)
        return None

    def _has_allowed_scheme(self, origin: str) -> bool:
        scheme, separator, rest = origin.partition("://")
        return f"{scheme}{separator}*" in self._origins and bool(rest) and "\n" not in origin


def _on_any_port(names: Sequence[str]) -> set[str]:
    return {form for name in names for form in (name.lower(), f"{name.lower()}:*")}


def _is_listed(name: str, listed: set[str]) -> bool:
    base, _, port = name.rpartition(":")
    return name in listed or (port.isascii() and port.isdigit() and f"{base}:*" in listed)


class Gate:
    """An ASGI app for one endpoint. `tool` is the tool's name where that is a REST route."""

    def __init__(
        self, dispatcher: Dispatcher, allowed: AllowList, endpoint: Endpoint, tool: str = ""
    ) -> None:
        self._dispatcher = dispatcher
        self._allowed = allowed
        self._endpoint = endpoint
        self._tool = tool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._respond(scope, receive)
            await response(scope, receive, send)
        except ClientDisconnect:
            pass

    async def _respond(self, scope: Scope, receive: Receive) -> ASGIApp:
        headers, caller = read_headers(scope), ANONYMOUS
        if refused := self._allowed.refusal(headers):
            return refused
        if self._dispatcher.app.verifier:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            bearer = token.strip() if scheme.lower() == "bearer" else ""
            try:
                caller = await self._dispatcher.identify(bearer)
            except Exception as error:
                return self._refuse(scope, refusal_for(None, error))
        body = await _read_body(receive, headers)
        if body is None:
            message = f"The body is over the limit of {limits.MESSAGE_BYTES} bytes."
            response = self._refuse(scope, Refusal("INVALID_ARGUMENT", message))
            response.status_code = 413
            return response
        return await self._endpoint(HttpRequest(scope, receive, headers, body, caller))

    def _refuse(self, scope: Scope, refusal: Refusal) -> Response:
        contract = self._dispatcher.contract
        log(tool=self._tool or None, caller=None, outcome=refusal.code)
        response = rest_response(contract, failure(contract, self._tool, refusal))
        if refusal.code == "FORBIDDEN":
            challenge = "Bearer"
            if self._dispatcher.app.jwt:
                path = scope.get("root_path", "") + METADATA_PATH
                url = Request(scope).url.replace(path=path, query="")
                challenge += f' resource_metadata="{url}"'
            response.status_code = 401
            response.headers["WWW-Authenticate"] = challenge
        return response


async def _read_body(receive: Receive, headers: Mapping[str, str]) -> bytes | None:
    """None if it is over the limit, and then the rest of it is never read."""
    if int(headers.get("content-length", "0").partition("\n")[0]) > limits.MESSAGE_BYTES:
        return None
    body = bytearray()
    while len(body) <= limits.MESSAGE_BYTES:
        event = await receive()
        if event["type"] == "http.disconnect":
            raise ClientDisconnect
        body += event.get("body", b"")
        if not event.get("more_body"):
            break
    return bytes(body) if len(body) <= limits.MESSAGE_BYTES else None
