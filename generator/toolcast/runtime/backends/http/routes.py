"""Chooses between a direct connection and a proxy, as the environment's variables say."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from ...support import limits

if TYPE_CHECKING:
    import httpx2


class Routes:
    """The transports of one event loop. Each is made when it is first needed."""

    def __init__(self, api_url: str) -> None:
        self._api_url = api_url
        self._clients: dict[bool, httpx2.AsyncClient] = {}

    @cached_property
    def to_api(self) -> httpx2.AsyncBaseTransport:
        return self.to(self._api_url)

    def to(self, url: str) -> httpx2.AsyncBaseTransport:
        """A host is reached directly if either httpx2 or Python finds it excluded from proxies.

        Only httpx2 knows networks such as 10.0.0.0/8. Only Python knows the system's own list,
        and takes `.example.com` to cover example.com, as curl does.
        """
        from urllib.request import proxy_bypass

        import httpx2

        parsed = httpx2.URL(url)
        is_excluded = bool(proxy_bypass(parsed.netloc.decode()))
        if is_excluded not in self._clients:
            most, idle = limits.UPSTREAM_CONNECTIONS, limits.UPSTREAM_IDLE_SECONDS
            sizes = httpx2.Limits(max_keepalive_connections=most, keepalive_expiry=idle)
            direct = httpx2.AsyncHTTPTransport(limits=sizes) if is_excluded else None
            self._clients[is_excluded] = httpx2.AsyncClient(transport=direct, limits=sizes)
        return self._clients[is_excluded]._transport_for_url(parsed)

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()
