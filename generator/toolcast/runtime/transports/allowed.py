"""Checks the Host and Origin headers, and tells browsers which web pages may call the server."""

from collections.abc import Mapping, Sequence

from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp

from ...schema.values import cut
from ..support.log import log

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_EXPOSED_HEADERS = ("WWW-Authenticate", "Retry-After", "Idempotent-Replayed")


class _OriginSet:
    """A set of origins, in which an entry may be a pattern.

    `https://example.com:*` matches any port. `moz-extension://*` matches a whole scheme, which is
    not allowed for http and https.
    """

    def __init__(self, origins: Sequence[str]) -> None:
        self._listed = {origin.lower().removesuffix("/") for origin in origins}
        self._listed -= {"http://*", "https://*"}

    def __contains__(self, origin: str) -> bool:
        scheme, separator, rest = origin.lower().partition("://")
        has_scheme = f"{scheme}{separator}*" in self._listed and bool(rest) and "\n" not in origin
        return has_scheme or _is_listed(origin.lower(), self._listed)


class AllowList:
    """The hosts and origins that are served. A listed host is accepted on any port.

    Refusing all others keeps a web page from reaching a local server, as by DNS rebinding.
    """

    def __init__(self, hosts: Sequence[str], origins: Sequence[str]) -> None:
        self._hosts = _on_any_port([*_LOOPBACK, *hosts])
        local_origins = _on_any_port([f"http://{host}" for host in _LOOPBACK])
        self._origins = _OriginSet([*local_origins, *origins])

    def refusal(self, headers: Mapping[str, str]) -> Response | None:
        """The response that refuses a request with these headers, or None if it is allowed."""
        host, origin = headers.get("host", "").lower(), headers.get("origin", "").lower()
        if not _is_listed(host, self._hosts):
            log(problem=f"refused the Host {cut(host)!a}; --allow-host would accept it")
            return Response("Invalid Host header", 421)
        if origin and origin not in self._origins:
            log(problem=f"refused the Origin {cut(origin)!a}; --allow-origin would accept it")
            return Response("Invalid Origin header", 403)
        return None


class Cors(CORSMiddleware):
    """CORS for these origins. Cookies are not allowed, since callers sign in with a token."""

    def __init__(self, app: ASGIApp, origins: Sequence[str]) -> None:
        super().__init__(
            app,
            allow_methods=["*"],
            allow_headers=["*"],
            allow_private_network=True,
            expose_headers=_EXPOSED_HEADERS,
        )
        self._origins = _OriginSet(origins)

    def is_allowed_origin(self, origin: str) -> bool:
        return origin in self._origins


def _on_any_port(names: Sequence[str]) -> set[str]:
    return {form for name in names for form in (name.lower(), f"{name.lower()}:*")}


def _is_listed(name: str, listed: set[str]) -> bool:
    base, _, port = name.rpartition(":")
    return name in listed or (port.isascii() and port.isdigit() and f"{base}:*" in listed)
