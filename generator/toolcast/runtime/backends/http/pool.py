"""The connections to the upstream, which all calls share, with limits on time and size."""

from __future__ import annotations

import asyncio
import sys
import time
from collections.abc import Callable, MutableMapping
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, urlsplit
from weakref import WeakKeyDictionary

from ....schema.values import JsonObject
from ...contract.server import Contract
from ...handlers.answer import Answer, links_in
from ...support import limits
from ...support.errors import InvalidArgumentError
from ...support.shares import Shares
from ...support.version import VERSION
from .api import Api
from .credential import Credential
from .memory import Hold, Memory
from .receiving import read_body, read_refusal
from .request import JSON, BareRequest, Request, encoded
from .urls import origin_of

if TYPE_CHECKING:
    import httpx2


class NoAnswerError(Exception):
    """No whole answer came. The text is for the operator's log."""

    def __init__(self, reason: object, *, was_sent: bool, timed_out: bool = False) -> None:
        super().__init__(f"{type(reason).__name__}: {reason}".removesuffix(": "))
        self.was_sent = was_sent
        self.timed_out = timed_out


class _Routes:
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


class Pool:
    """Sends one upstream's requests, each with the credential that it is given.

    It sends through httpx2's transports and not its client, which would keep cookies and log URLs.
    """

    def __init__(self, contract: Contract, api: Api, settings: JsonObject) -> None:
        self.contract, self.api = contract, api
        self.url = api.base_url(settings)
        self.download_origins = api.download_origins_for(settings)
        self.memory = Memory()
        self.stand_in: httpx2.AsyncBaseTransport | None = None
        """Tests set this, and then nothing reaches the network."""
        self.is_stood_in = False
        """Whether a test has replaced the API, in either way. No token is then fetched."""
        self.observer: Callable[[Request, Answer], None] | None = None
        """`verify` sets this, to be shown each request with its answer."""
        self.user_agent = f"{contract.name} toolcast/{VERSION}"
        self._plain_headers = {
            "accept": JSON,
            "accept-encoding": "gzip, deflate",
            "user-agent": self.user_agent,
        }
        self._connections = Shares(limits.UPSTREAM_CONNECTIONS)
        self._spare_connection = Shares(1)
        """For the call with the memory's pass. All the others may be waiting for that call."""
        self._routes: MutableMapping[object, _Routes] = WeakKeyDictionary()
        """One for each event loop. A server has one loop, but tests may call it from several."""

    def within_origin(self, link: str, base: str) -> str | None:
        """A link as a whole URL, or None if it leads where the credentials must not go."""
        found, own = origin_of(link, base), origin_of(self.url)
        return found[1] if found and own and found[0] == own[0] else None

    async def exchange(
        self, request: Request, credential: Credential, deadline: float, hold: Hold
    ) -> Answer:
        """One request and its answer, whatever its status. Nothing is ever sent a second time."""
        seconds, connections = _connect_seconds(deadline - time.monotonic()), self._connections
        if hold.has_pass and self._spare_connection.free:
            connections = self._spare_connection
        if not await connections.wait_async(hold.owner, seconds):
            busy = TimeoutError("all the connections that this caller may use are busy")
            raise NoAnswerError(busy, was_sent=False)
        try:
            return await self._exchange_with_span(request, credential, deadline, hold)
        finally:
            connections.give_back(hold.owner)

    async def _exchange_with_span(
        self, request: Request, credential: Credential, deadline: float, hold: Hold
    ) -> Answer:
        if "opentelemetry.trace" in sys.modules:
            from ...support import tracing

            if tracing.is_set_up():
                url, headers = self._url_of(request), request.headers
                with tracing.request_span(request.method, url, headers) as set_status:
                    answer = await self._exchange(request, credential, deadline, hold)
                    set_status(answer.status)
                    return answer
        return await self._exchange(request, credential, deadline, hold)

    async def _exchange(
        self, request: Request, credential: Credential, deadline: float, hold: Hold
    ) -> Answer:
        import httpx2

        remaining = deadline - time.monotonic()
        if remaining <= 0:
            raise NoAnswerError(TimeoutError(), was_sent=False, timed_out=True)
        transport = self.transport(request.target if isinstance(request, BareRequest) else None)
        sent = self._prepare(request, credential, remaining)
        response, body, memory = None, b"", 0
        has_begun = self.stand_in is not None

        async def note_step(step: str, _: object) -> None:
            nonlocal has_begun
            has_begun |= step.endswith("send_request_headers.started")

        sent.extensions["trace"] = note_step
        try:
            async with asyncio.timeout(remaining):
                response = await transport.handle_async_request(sent)
                try:
                    if response.is_success:
                        body, memory = await read_body(response, hold)
                    else:
                        body = await read_refusal(response)
                        if request.content and (line := response.extensions.get("network_stream")):
                            # A server that refused without reading the body may never answer again.
                            await line.aclose()
                finally:
                    await response.aclose()
        except (httpx2.HTTPError, TimeoutError, OSError) as error:
            if response is None or response.is_success:
                raise _no_answer(error, has_begun) from None
            # An error status is answer enough, even if its body was lost.
        assert response is not None
        status, headers, encoding = response.status_code, response.headers, response.encoding
        links = links_in(headers.get_list("link"))
        answer = Answer(status, headers, body, str(sent.url), links, encoding or "utf-8")
        answer.is_success, answer._memory = response.is_success, memory
        return answer

    async def close(self) -> None:
        if routes := self._routes.pop(asyncio.get_running_loop(), None):
            await routes.close()

    def _url_of(self, request: Request) -> str:
        return self.url + request.target if request.target.startswith("/") else request.target

    def _prepare(
        self, request: Request, credential: Credential, remaining: float
    ) -> httpx2.Request:
        import httpx2

        url, query = self._url_of(request), credential.query
        usual_headers = self._plain_headers | credential.headers
        if isinstance(request, BareRequest):
            query, usual_headers = {}, self._plain_headers | {"accept": "*/*"}
        if url == request.target:  # a link from the API, which may have these parameters already
            present = parse_qs(urlsplit(url).query, keep_blank_values=True)
            query = {name: text for name, text in query.items() if name not in present}
        if entries := [*request.query, *query.items()]:
            url += ("&" if "?" in url else "?") + encoded(entries)
        headers = [
            (name.encode(), text.strip().encode())
            for name, text in request.headers_with(usual_headers).items()
        ]
        timeouts = {"timeout": {"connect": _connect_seconds(remaining)}}
        try:
            return httpx2.Request(
                request.method, url, headers=headers, content=request.content, extensions=timeouts
            )
        except httpx2.InvalidURL:
            raise InvalidArgumentError("The arguments make a URL that is too long.") from None

    def transport(self, elsewhere: str | None = None) -> httpx2.AsyncBaseTransport:
        import httpx2

        if self.stand_in:
            return self.stand_in
        loop = asyncio.get_running_loop()
        if loop not in self._routes:
            self._routes[loop] = _Routes(self.url)
        try:
            routes = self._routes[loop]
            return routes.to(elsewhere) if elsewhere else routes.to_api
        except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:
            fault = ValueError(f"its URL or a proxy or certificate variable is wrong: {error}")
            raise NoAnswerError(fault, was_sent=False) from None


def _connect_seconds(remaining: float) -> float:
    """How long to wait for a connection: so briefly that the caller has time to try again."""
    return min(limits.CONNECT_SECONDS, remaining / 4)


def _no_answer(error: Exception, has_begun: bool) -> Exception:
    import httpx2

    # `has_begun` is also set by the CONNECT to a proxy, which these errors show to have failed.
    no_tunnel = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
    was_sent = has_begun and not isinstance(error, no_tunnel)
    return NoAnswerError(error, was_sent=was_sent, timed_out=isinstance(error, TimeoutError))
